package exact

import (
	"math/bits"
	"slices"
)

// maxTreeCells bounds all that a tree could ever keep, at 128 MB. A larger network has no tree.
const maxTreeCells = 1 << 24

// A tree is a junction tree. The joint distribution of any connected cliques is the top one's marginal times
// each other's conditional on its separator, so a question needs only the cliques between its variables, and
// of each only a marginal. Marginals are computed when first needed, and kept.
type tree struct {
	cliques  []clique
	positive bool
	rank     []float64 // by variable: the greatest goes innermost
	tables   []shelf   // by variable
}

type clique struct {
	variables []int  // the separator comes first
	separator uint32 // a bit for each of the variables that the parent has too
	inParent  uint32 // the same variables, by their places in the parent
	parent    int    // or -1
	children  []int
	shelf     shelf
}

func newTree(e *Engine) *tree {
	sources := make([]source, len(e.tables))
	for v, table := range e.tables {
		sources[v].variables = table.Variables
	}
	g := newGraph(e.sizes)
	best, least := leastSize, 0.0
	for _, h := range [...]heuristic{leastSize, leastFill, leastWork} {
		g.load(sources)
		if _, cost := g.eliminate(nil, nil, h); h == leastSize || cost < least {
			best, least = h, cost
		}
	}
	if least > maxTreeCells {
		return nil
	}
	g.load(sources)
	order, _ := g.eliminate(nil, nil, best)
	t := &tree{positive: !slices.Contains(e.positive, false), tables: make([]shelf, len(e.tables))}
	t.grow(g, order)
	t.rankVariables(e.sizes)
	cells := 0.0
	for _, table := range e.tables {
		cells += float64(layouts * len(table.Values))
	}
	for i := range t.cliques {
		subsets := 2.0 * (1 + layouts) // plain and conditional
		for _, v := range t.cliques[i].variables {
			subsets *= float64(e.sizes[v] + 1)
		}
		cells += subsets
	}
	if cells > maxTreeCells {
		return nil
	}
	return t
}

// grow adds the variables in reverse order of elimination, each to the clique that is exactly its neighbours
// or else in a new one below the clique that holds them.
func (t *tree) grow(g *graph, order []int) {
	home := make([]int, len(g.extent))
	for i, v := range slices.Backward(order) {
		around, parent := g.neighbours(v), -1
		if next := slices.IndexFunc(order[i+1:], around.has); next >= 0 {
			parent = home[order[i+1+next]]
		}
		var shared []int
		var inParent uint32
		if parent >= 0 {
			above := &t.cliques[parent]
			for place, u := range above.variables {
				if around.has(u) {
					shared, inParent = append(shared, u), inParent|1<<place
				}
			}
			if len(shared) == len(above.variables) {
				above.variables, home[v] = append(above.variables, v), parent
				continue
			}
			above.children = append(above.children, len(t.cliques))
		}
		home[v] = len(t.cliques)
		t.cliques = append(t.cliques, clique{variables: append(shared, v), separator: 1<<len(shared) - 1, inParent: inParent, parent: parent})
	}
}

// A visit is what one question wants of a clique, as bits for the clique's variables.
type visit struct {
	asked, needed uint32
	below         int // children in use
	used          bool
}

// subtree lists the marginals of the least connected cliques that hold the asked variables.
func (p *planner) subtree(t *tree, sources []source) []source {
	p.visits = append(p.visits[:0], make([]visit, len(t.cliques))...)
	visits := p.visits
	for i := len(t.cliques) - 1; i >= 0; i-- { // children come after their parents
		c, at := &t.cliques[i], &visits[i]
		for place, v := range c.variables {
			if p.asked.has(v) {
				at.asked |= 1 << place
			}
		}
		if at.used = at.below > 0 || at.asked&^c.separator != 0; at.used && c.parent >= 0 {
			visits[c.parent].below++
			visits[c.parent].needed |= c.inParent
		}
	}
	for i := range t.cliques {
		c, at := &t.cliques[i], &visits[i]
		if !at.used {
			continue
		}
		top := c.parent < 0 || !visits[c.parent].used
		if top && at.below == 1 && at.asked&^at.needed == 0 {
			at.used = false // its one child has all that is asked of it
			continue
		}
		key := shelfKey{variables: at.asked | at.needed, conditional: !top}
		if !top {
			if key.variables |= c.separator; key.variables == c.separator {
				continue
			}
		}
		start := len(p.scopes)
		for rest := key.variables; rest != 0; rest &= rest - 1 {
			p.scopes = append(p.scopes, c.variables[bits.TrailingZeros32(rest)])
		}
		sources = append(sources, source{variables: p.scopes[start:], positive: t.positive, clique: c, key: key})
	}
	return sources
}
