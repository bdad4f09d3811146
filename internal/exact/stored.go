package exact

import (
	"cmp"
	"slices"
	"sync"
)

// The kernels are fastest when the innermost variables of a factor are summed last, since their entries then
// run on in long rows. So a dear question reads copies of the large factors with the variables that most
// cliques share innermost, except where a finding has left one of those a single state.

const (
	// layouts is how many copies a factor may have: each of its two innermost variables stays or goes first.
	layouts = 4
	// leastCopied is the size below which a factor has one layout only.
	leastCopied = 1024
)

// A stored factor depends on no finding, so all questions share it. It is a table, a clique's marginal, or a
// shortcut. Each of its layouts is computed when a plan first needs it.
type stored struct {
	variables  []int // by rising rank
	entries    int
	isShortcut bool
	compute    func() ([]float64, error) // gives the values in the order of variables
	copies     [layouts]storedCopy
}

type storedCopy struct {
	once      sync.Once
	variables []int
	values    []float64
	err       error
}

// A memo keeps stored factors by key. It is safe for concurrent use.
type memo[K comparable] struct {
	mu      sync.RWMutex
	factors map[K]*stored
}

// get returns the factor that is kept under a key, making it if there is none.
func (m *memo[K]) get(key K, create func() *stored) *stored {
	m.mu.RLock()
	f := m.factors[key]
	m.mu.RUnlock()
	if f != nil {
		return f
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.factors == nil {
		m.factors = map[K]*stored{}
	}
	if m.factors[key] == nil {
		m.factors[key] = create()
	}
	return m.factors[key]
}

func (m *memo[K]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.factors = nil
}

// rankVariables orders the variables from outermost to innermost.
func (t *tree) rankVariables() {
	const fullRow = 8 // states that fill two vectors
	t.rank = make([]float64, len(t.sizes))
	for i := range t.cliques {
		entries := float64(entriesOf(t.sizes, t.cliques[i].variables))
		for _, v := range t.cliques[i].variables {
			if t.sizes[v] >= vectorLanes {
				t.rank[v] += entries * float64(min(t.sizes[v], fullRow))
			}
		}
	}
}

func entriesOf(sizes, variables []int) int {
	entries := 1
	for _, v := range variables {
		entries *= sizes[v]
	}
	return entries
}

// newStored returns a factor on some variables, which lacks only its compute function.
func (t *tree) newStored(variables []int) *stored {
	f := &stored{variables: slices.Clone(variables), entries: entriesOf(t.sizes, variables)}
	slices.SortFunc(f.variables, func(u, v int) int { return cmp.Or(cmp.Compare(t.rank[u], t.rank[v]), u-v) })
	return f
}

func (t *tree) newTable(table Table) *stored {
	f := t.newStored(table.Variables)
	f.compute = func() ([]float64, error) { return t.transpose(table.Values, table.Variables, f.variables), nil }
	return f
}

// newMarginal is the distribution of some variables, given the first few of them.
func (t *tree) newMarginal(variables []int, given int) *stored {
	f := t.newStored(variables)
	f.compute = func() ([]float64, error) {
		if given == 0 {
			return t.Joint(f.variables)
		}
		values, err := t.Joint(variables)
		if err != nil {
			return nil, err
		}
		for row := range slices.Chunk(values, entriesOf(t.sizes, variables[given:])) {
			if total := sum(row); total > 0 {
				for i := range row {
					row[i] /= total
				}
			}
		}
		return t.transpose(values, variables, f.variables), nil
	}
	return f
}

// fetch gives each source that is stored, or is a large table, its values in the layout that suits the findings.
func (p *planner) fetch(t *tree, sources []source) error {
	for i := range sources {
		s := &sources[i]
		f := s.stored
		if len(s.values) >= leastCopied {
			f = t.storedTables[s.variables[len(s.variables)-1]]
		}
		if f == nil {
			continue
		}
		c := t.copyOf(f, p.layoutFor(f))
		if c.err != nil {
			return c.err
		}
		s.variables, s.values = c.variables, c.values
	}
	return nil
}

// layoutFor has a bit for each of a factor's two innermost variables that has one state left, the last one lowest.
func (p *planner) layoutFor(f *stored) (layout int) {
	if f.entries < leastCopied {
		return 0
	}
	for _, v := range f.variables[max(0, len(f.variables)-2):] {
		layout = layout<<1 | int(flag(p.extent[v] == 1))
	}
	return layout
}

// copyOf returns a factor in one of its layouts.
func (t *tree) copyOf(f *stored, layout int) *storedCopy {
	c := &f.copies[layout]
	c.once.Do(func() {
		if f.isShortcut {
			t.shortcutEntries.Add(int64(f.entries))
		}
		if layout == 0 {
			c.variables = f.variables
			c.values, c.err = f.compute()
			return
		}
		plain := t.copyOf(f, 0)
		if c.err = plain.err; c.err != nil {
			return
		}
		var outer, inner []int
		for i, v := range f.variables {
			if layout>>(len(f.variables)-1-i)&1 == 1 {
				outer = append(outer, v)
			} else {
				inner = append(inner, v)
			}
		}
		c.variables = slices.Concat(outer, inner)
		c.values = t.transpose(plain.values, plain.variables, c.variables)
	})
	return c
}

// transpose returns a factor's values with its variables in another order, or the same values if that is their order.
func (e *Engine) transpose(values []float64, from, to []int) []float64 {
	if slices.Equal(from, to) {
		return values
	}
	copying := step{}
	for i, v := range to {
		stride := entriesOf(e.sizes, from[slices.Index(from, v)+1:])
		copying.outer = append(copying.outer, axis{n: e.sizes[v], a: stride, c: entriesOf(e.sizes, to[i+1:])})
	}
	copying.nest()
	moved := make([]float64, len(values))
	copying.loop(copying.outer, moved, values, ones)
	return moved
}
