package family

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// Rows is a table made ready for counting: a byte a value, with states that no row has left out, and repeated
// rows folded into one with a weight.
type Rows struct {
	columns   [][]uint8
	weights   []uint32
	sizes     []int
	marginals [][]uint32
	total     int
	states    int       // of all the variables
	packings  []packing // the widest first
	bands     []*band   // by variable
}

// NewRows prepares columns of states, all of one length. It does not change them.
func NewRows(ctx context.Context, columns [][]uint8) (*Rows, error) {
	r := &Rows{columns: slices.Clone(columns)}
	if len(columns) > 0 {
		r.total = len(columns[0])
	}
	if r.repetitive() {
		var kept []int32
		kept, r.weights = r.fold(1)
		r.keep(kept)
	} else {
		r.weights = slices.Repeat([]uint32{1}, r.total)
	}
	return r, r.summarize(ctx)
}

// Total returns the number of rows, with repeats.
func (r *Rows) Total() int { return r.total }

func (r *Rows) unweighted() bool { return len(r.weights) == r.total }

// Sizes returns the number of states that each variable takes in the rows.
func (r *Rows) Sizes() []int { return r.sizes }

// repetitive guesses from a few thousand rows whether folding would repay its cost.
func (r *Rows) repetitive() bool {
	const probe = 4096
	step := r.total/probe + 1
	kept, _ := r.fold(step)
	return len(kept)*step < r.total*9/10
}

// fold finds the distinct rows among every step-th one, and how often each occurs.
func (r *Rows) fold(step int) (kept []int32, weights []uint32) {
	hashes := make([]uint64, (r.total+step-1)/step)
	for _, column := range r.columns {
		for i, hash := range hashes {
			hashes[i] = (hash ^ hash>>29 + uint64(column[i*step]) + 1) * 0x9e3779b97f4a7c15
		}
	}
	seen := map[uint64]int{}
	for i, hash := range hashes {
		if at, ok := seen[hash]; ok && r.same(int(kept[at]), i*step) {
			weights[at]++
			continue
		}
		seen[hash] = len(kept)
		kept, weights = append(kept, int32(i*step)), append(weights, 1)
	}
	return kept, weights
}

func (r *Rows) same(a, b int) bool {
	return !slices.ContainsFunc(r.columns, func(column []uint8) bool { return column[a] != column[b] })
}

func (r *Rows) keep(rows []int32) {
	for v, column := range r.columns {
		kept := make([]uint8, len(rows))
		for i, row := range rows {
			kept[i] = column[row]
		}
		r.columns[v] = kept
	}
}

func (r *Rows) summarize(ctx context.Context) error {
	r.sizes, r.marginals = make([]int, len(r.columns)), make([][]uint32, len(r.columns))
	err := parallel.For(ctx, len(r.columns), func(_, v int) error {
		r.renumber(v)
		return nil
	})
	for _, size := range r.sizes {
		r.states += size
	}
	r.packings = []packing{r.pack(256), r.pack(40)}
	r.bands = r.newBands()
	return err
}

// renumber counts a variable's states, and closes the gaps left by those that no row has.
func (r *Rows) renumber(v int) {
	counts := r.countStates(r.columns[v])
	var renamed [256]uint8
	gaps := false
	for state := range renamed {
		if n := counts[state]; n > 0 {
			renamed[state] = uint8(len(r.marginals[v]))
			gaps = gaps || state != len(r.marginals[v])
			r.marginals[v] = append(r.marginals[v], n)
		}
	}
	if len(r.marginals[v]) == 0 {
		r.marginals[v] = []uint32{0}
	}
	r.sizes[v] = len(r.marginals[v])
	if gaps {
		column := make([]uint8, len(r.columns[v]))
		for i, state := range r.columns[v] {
			column[i] = renamed[state]
		}
		r.columns[v] = column
	}
}

func (r *Rows) countStates(column []uint8) (counts [256]uint32) {
	if !r.unweighted() {
		for i, state := range column {
			counts[state] += r.weights[i]
		}
		return counts
	}
	// A search for each state reads dozens of rows an instruction, so for the usual few it beats one plain loop.
	for part := range slices.Chunk(column, 16*block) {
		for state, left := 0, len(part); left > 0; state++ {
			n := bytes.Count(part, []byte{uint8(state)})
			counts[state] += uint32(n)
			left -= n
		}
	}
	return counts
}

// A pack is several variables coded in one byte, so that one pass over the rows counts them all.
type pack struct {
	members []int // the last changes fastest
	size    int
	codes   func() []uint8
}

// A packing gives each variable's pack.
type packing []*pack

// bySize returns the variables, those with the fewest states first.
func (r *Rows) bySize() []int {
	bySize := make([]int, len(r.sizes))
	for v := range bySize {
		bySize[v] = v
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return cmp.Compare(r.sizes[a], r.sizes[b]) })
	return bySize
}

func (r *Rows) pack(limit int) packing {
	packs := make(packing, len(r.sizes))
	var last *pack
	for _, v := range r.bySize() {
		if last == nil || last.size*r.sizes[v] > limit {
			p := &pack{size: 1}
			p.codes = sync.OnceValue(func() []uint8 { return r.code(p.members) })
			last = p
		}
		last.members, last.size = append(last.members, v), last.size*r.sizes[v]
		packs[v] = last
	}
	return packs
}

// code works on eight rows at a time. No code passes 255, so none carries into the next.
func (r *Rows) code(members []int) []uint8 {
	codes := slices.Clone(r.columns[members[0]])
	for _, v := range members[1:] {
		to, from, size := codes, r.columns[v], uint64(r.sizes[v])
		for ; len(to) >= 8; to, from = to[8:], from[8:] {
			binary.LittleEndian.PutUint64(to, binary.LittleEndian.Uint64(to)*size+binary.LittleEndian.Uint64(from))
		}
		for i := range to {
			to[i] = to[i]*uint8(size) + from[i]
		}
	}
	return codes
}

// index numbers the combination of the variables' states in each row from low on, the last changing fastest.
func (r *Rows) index(index []uint32, variables []int, low int) {
	if len(variables) == 0 {
		clear(index)
	}
	for i, v := range variables {
		// A size of zero wipes what the index held.
		tally.ShiftIn(index, index, r.columns[v][low:], uint32(min(i, 1)*r.sizes[v]))
	}
}

func (r *Rows) combinations(variables []int) int {
	n := 1
	for _, v := range variables {
		n *= r.sizes[v]
	}
	return n
}
