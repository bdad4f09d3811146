package exact

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
)

// The kernels are fastest when the innermost variables of a factor are summed last, since their entries then
// run on in long rows. So a dear question reads copies of the large factors with the variables that most
// cliques share innermost, except where a finding has left one of those a single state.

const (
	// layouts is how many copies a factor may have: each of its two innermost variables stays or goes first.
	layouts = 4
	// leastCopied is the size below which a factor is read as it is.
	leastCopied = 1024
)

// A memo keeps what has been computed from one table or clique.
type memo struct {
	mu     sync.RWMutex
	values map[memoKey][]float64
}

// A memoKey picks some of a clique's variables, and says whether to condition on its separator. Layout is
// zero for the variables' own order.
type memoKey struct {
	variables   uint32
	conditional bool
	layout      uint8
}

// get returns what is kept under a key, computing it if need be. Callers who race compute the same bits.
func (s *memo) get(key memoKey, compute func() ([]float64, error)) ([]float64, error) {
	s.mu.RLock()
	values := s.values[key]
	s.mu.RUnlock()
	if values != nil {
		return values, nil
	}
	values, err := compute()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[memoKey][]float64{}
	}
	if s.values[key] == nil {
		s.values[key] = values
	}
	return s.values[key], nil
}

// rankVariables orders the variables from outermost to innermost.
func (t *tree) rankVariables(sizes []int) {
	const fullRow = 8 // states that fill two vectors
	t.rank = make([]float64, len(sizes))
	for i := range t.cliques {
		entries := float64(entriesOf(sizes, t.cliques[i].variables))
		for _, v := range t.cliques[i].variables {
			t.rank[v] += entries * float64(min(sizes[v], fullRow))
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

// fetch fills in the sources that are marginals, and lays the large sources out for the findings.
func (p *planner) fetch(t *tree, sources []source) (err error) {
	for i := range sources {
		s := &sources[i]
		var kept *memo
		switch {
		case s.clique != nil:
			kept = &s.clique.memo
			if s.values, err = kept.get(s.key, func() ([]float64, error) { return p.marginal(s) }); err != nil {
				return err
			}
		case s.values != nil:
			kept = &t.tables[s.variables[len(s.variables)-1]]
		}
		if len(s.values) < leastCopied {
			continue
		}
		var order []int
		if order, s.key.layout = p.layout(t, s.variables); !slices.Equal(order, s.variables) {
			s.values, _ = kept.get(s.key, func() ([]float64, error) { return p.transpose(s, order), nil })
			s.variables = order
		}
	}
	return nil
}

func (p *planner) layout(t *tree, variables []int) (order []int, layout uint8) {
	start := len(p.scopes)
	p.scopes = append(p.scopes, variables...)
	order = p.scopes[start:]
	slices.SortFunc(order, func(u, v int) int { return cmp.Or(cmp.Compare(t.rank[u], t.rank[v]), u-v) })
	for i := max(0, len(order)-2); i < len(order); i++ {
		layout <<= 1
		if v := order[i]; p.extent[v] == 1 {
			copy(order[1:], order[:i])
			order[0], layout = v, layout|1
		}
	}
	return order, layout + 1
}

func (e *Engine) transpose(s *source, order []int) []float64 {
	copying := step{}
	for i, v := range order {
		from := entriesOf(e.sizes, s.variables[slices.Index(s.variables, v)+1:])
		copying.outer = append(copying.outer, axis{n: e.sizes[v], a: from, c: entriesOf(e.sizes, order[i+1:])})
	}
	copying.nest()
	values := make([]float64, len(s.values))
	copying.loop(copying.outer, values, s.values, ones)
	return values
}

func (e *Engine) marginal(s *source) ([]float64, error) {
	values, err := e.Joint(s.variables)
	if err != nil || !s.key.conditional {
		return values, err
	}
	for row := range slices.Chunk(values, entriesOf(e.sizes, s.variables[bits.OnesCount32(s.clique.separator):])) {
		if total := sum(row); total > 0 {
			for i := range row {
				row[i] /= total
			}
		}
	}
	return values, nil
}
