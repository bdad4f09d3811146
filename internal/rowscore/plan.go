package rowscore

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// stepBytes is about what a step takes besides its offsets and its memo.
	stepBytes = 400
	// A step is not worth remembering if it takes fewer multiplications than leastWork, or fewer than
	// leastSparseWork while it has more than denseKeys combinations, since those seldom repeat.
	leastWork       = 32
	leastSparseWork = 400
	denseKeys       = 1 << 20
	turnAfter       = 1024
	// rescaleBelow keeps a product of maxFactors steps far from underflow.
	rescaleBelow = 0x1p-32
)

// A plan computes a goal for the rows of one pattern. Apart from its memos it never changes.
type plan struct {
	goal *goal
	root *step
	// tables is set if nothing is summed out, so that the root is just their product over the query variable.
	tables []*step
	query  int
	// turned replaces tables once the plan has had turnAfter rows, and so is worth the copies.
	rows    atomic.Int64
	turning sync.Once
	turned  []*step
	// scratch is the number of float64s that the steps' results take, side by side.
	scratch int
	bytes   int
	budget  *budget
}

// A step is a factor: for each row, a block of numbers over its hidden variables.
type step struct {
	scope
	// strides go with hidden, and place a number in the block.
	strides []int
	// radixes go with observed. They turn a row's states into a place in table, or else a key of memo.
	radixes []uint64

	// A leaf has the table of a node.
	table []float64
	node  int

	// Any other step has size numbers. Each is a sum of so many terms, and a term is a product over inputs.
	inputs      []input
	size, terms int
	keys        float64 // combinations of the observed states
	work        int     // multiplications, here and below
	at          int     // place in the scratch space
	memo        *memo
}

// An input is a step as its parent reads it: term t of number i is at offsets[i] + t*stride.
type input struct {
	*step
	offsets []int32
	stride  int
}

func (s *step) strideOf(variable int) int {
	if i := slices.Index(s.hidden, variable); i >= 0 {
		return s.strides[i]
	}
	return 0
}

// arrange gives the steps their scratch space and their memos. above is the nearest ancestor with a memo.
func (p *plan) arrange(s, above *step) {
	if s.table != nil {
		return
	}
	s.at, p.scratch = p.scratch, p.scratch+s.size
	covered := above != nil && len(above.observed) == len(s.observed)
	remember := s.work >= leastSparseWork || s.keys <= denseKeys && (s.work >= leastWork || s == p.root)
	if remember && !covered && s.keys < math.MaxInt64 {
		if s.memo, above = newMemo(s.keys, s.size), s; s == p.root {
			s.memo.size = 0 // it keeps finished results
		}
	}
	for _, in := range s.inputs {
		p.arrange(in.step, above)
	}
}

// A machine runs plans on one goroutine.
type machine struct {
	// states has, for each variable that was read, the state of each row of the batch.
	states   [][]uint8
	scratch  []float64
	keys     []uint64
	products productSpace
	terms    [256]float64
}

// run scores some rows of the batch.
func (m *machine) run(p *plan, rows []int32, out []Result) {
	m.scratch = resize(m.scratch, p.scratch)
	root := p.root
	if root.memo == nil && p.tables != nil {
		tables := p.tables
		if p.rows.Add(int64(len(rows))) >= turnAfter {
			p.turning.Do(p.turn)
			tables = p.turned
		}
		m.multiplyTables(p, tables, rows, out)
		return
	}
	if root.memo == nil {
		for _, row := range rows {
			out[row] = p.goal.result(m.compute(p, root, row))
		}
		return
	}
	m.keys = resize(m.keys, len(rows))
	m.placeAll(root, rows, m.keys)
	for i, key := range m.keys {
		known := root.memo.get(key)
		if known == nil {
			known = &entry{key: key, result: p.goal.result(m.compute(p, root, rows[i]))}
			root.memo.put(known, p.budget)
		}
		out[rows[i]] = known.result
	}
}

func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

func (m *machine) place(s *step, row int32) (place uint64) {
	for i, v := range s.observed {
		place += uint64(m.states[v][row]) * s.radixes[i]
	}
	return place
}

// placeAll is place for many rows, a column at a time.
func (m *machine) placeAll(s *step, rows []int32, places []uint64) {
	clear(places)
	places = places[:len(rows)]
	for i, v := range s.observed {
		states, radix := m.states[v], s.radixes[i]
		for j, row := range rows {
			places[j] += uint64(states[row]) * radix
		}
	}
}

// block returns a step's numbers for a row. They stand for themselves times 2^exponent.
func (m *machine) block(p *plan, s *step, row int32) (values []float64, exponent int) {
	if s.table != nil {
		return s.table[m.place(s, row):], 0
	}
	if s.memo == nil {
		return m.compute(p, s, row)
	}
	key := m.place(s, row)
	known := s.memo.get(key)
	if known == nil {
		values, exponent = m.compute(p, s, row)
		if !s.memo.usable(p.budget) {
			return values, exponent
		}
		known = &entry{key: key, values: slices.Clone(values), exponent: exponent}
		s.memo.put(known, p.budget)
	}
	return known.values, known.exponent
}

func (m *machine) compute(p *plan, s *step, row int32) (values []float64, exponent int) {
	var blocks [maxFactors][]float64
	for i := range s.inputs {
		block, scale := m.block(p, s.inputs[i].step, row)
		blocks[i], exponent = block, exponent+scale
	}
	values = m.scratch[s.at : s.at+s.size]
	switch {
	case s.terms == 1:
		multiply(values, s.inputs, blocks[:])
	case len(s.inputs) == 2:
		sumPairs(values, s.terms, &s.inputs[0], &s.inputs[1], blocks[0], blocks[1])
	default:
		sumProducts(values, m.terms[:s.terms], s.inputs, blocks[:])
	}
	return values, exponent + rescale(values)
}

func multiply(out []float64, inputs []input, blocks [][]float64) {
	for i := range out {
		out[i] = 1
	}
	for k := range inputs {
		block := blocks[k]
		for i, offset := range inputs[k].offsets[:len(out)] {
			out[i] *= block[offset]
		}
	}
}

func sumPairs(out []float64, terms int, a, b *input, first, second []float64) {
	firstStride, secondStride := a.stride, b.stride
	for i := range out {
		x, y, sum := int(a.offsets[i]), int(b.offsets[i]), 0.0
		for range terms {
			sum += first[x] * second[y]
			x, y = x+firstStride, y+secondStride
		}
		out[i] = sum
	}
}

func sumProducts(out, terms []float64, inputs []input, blocks [][]float64) {
	for i := range out {
		for t := range terms {
			terms[t] = 1
		}
		for k := range inputs {
			block, at, stride := blocks[k], int(inputs[k].offsets[i]), inputs[k].stride
			for t := range terms {
				terms[t] *= block[at]
				at += stride
			}
		}
		sum := 0.0
		for _, term := range terms {
			sum += term
		}
		out[i] = sum
	}
}

// rescale brings tiny values up by a power of two, which loses nothing, and returns the exponent that undoes it.
func rescale(values []float64) int {
	greatest := 0.0
	for _, x := range values {
		if x >= rescaleBelow {
			return 0
		}
		if x > greatest {
			greatest = x
		}
	}
	_, exponent := math.Frexp(greatest)
	exponent = max(exponent, -1000) // so that the factor is finite
	factor := math.Ldexp(1, -exponent)
	for i := range values {
		values[i] *= factor
	}
	return exponent
}
