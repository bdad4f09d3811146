package exact

import (
	"math/bits"
	"slices"
)

// maxTreeEntries bounds all that a tree could ever keep, at 128 MB. A larger network has no tree.
const maxTreeEntries = 1 << 24

// A tree is a junction tree. The joint distribution of any connected cliques is the top one's marginal times
// each other's conditional on its separator, so a question needs only the cliques between its variables, and
// of each only a marginal. Marginals are computed when first needed, and kept.
type tree struct {
	cliques  []clique
	positive bool
	rank     []float64 // by variable: the greatest goes innermost
	tables   []memo    // by variable
}

type clique struct {
	variables []int  // the separator comes first
	separator uint32 // a bit for each of the variables that the parent has too
	inParent  uint32 // the same variables, by their places in the parent
	parent    int    // or -1
	children  []int
	memo      memo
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
	if least > maxTreeEntries {
		return nil
	}
	g.load(sources)
	order, _ := g.eliminate(nil, nil, best)
	t := &tree{positive: !slices.Contains(e.positive, false), tables: make([]memo, len(e.tables))}
	t.grow(g, order)
	t.rankVariables(e.sizes)
	entries := 0.0
	for _, table := range e.tables {
		entries += float64(layouts * len(table.Values))
	}
	for i := range t.cliques {
		subsets := 2.0 * (1 + layouts) // plain and conditional
		for _, v := range t.cliques[i].variables {
			subsets *= float64(e.sizes[v] + 1)
		}
		entries += subsets
	}
	if entries > maxTreeEntries {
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
			host := &t.cliques[parent]
			for place, u := range host.variables {
				if around.has(u) {
					shared, inParent = append(shared, u), inParent|1<<place
				}
			}
			if len(shared) == len(host.variables) {
				host.variables, home[v] = append(host.variables, v), parent
				continue
			}
			host.children = append(host.children, len(t.cliques))
		}
		home[v] = len(t.cliques)
		t.cliques = append(t.cliques, clique{variables: append(shared, v), separator: 1<<len(shared) - 1, inParent: inParent, parent: parent})
	}
}

// A visit is what one question wants of a clique, as bits for the clique's variables.
type visit struct {
	asked  uint32 // by the question, or by cliques that were hung here from above
	needed uint32 // by the children
	demand uint32 // what this clique needs in turn, by places in the parent
	busy   bool   // it, or a clique below it, has a variable asked that its parent lacks
	role   role
}

type role uint8

const (
	lower role = iota // gives a conditional on its separator
	top               // gives a marginal
	above             // gives nothing
)

// subtree lists the marginals that join the asked variables.
func (p *planner) subtree(t *tree, sources []source) []source {
	p.visits = append(p.visits[:0], make([]visit, len(t.cliques))...)
	for i := len(t.cliques) - 1; i >= 0; i-- { // children come after their parents
		c, at := &t.cliques[i], &p.visits[i]
		for place, v := range c.variables {
			if p.asked.has(v) {
				at.asked |= 1 << place
			}
		}
		// A clique that adds no variable only passes on its children's needs.
		if at.demand = deposit(at.needed, c.inParent); (at.asked|at.needed)&^c.separator != 0 {
			at.demand, at.busy = c.inParent, true
		}
		if c.parent < 0 {
			at.role = top
		} else if at.busy {
			p.visits[c.parent].needed |= at.demand
			p.visits[c.parent].busy = true
		}
	}
	for i := range t.cliques {
		c, at := &t.cliques[i], &p.visits[i]
		if at.role == top {
			p.descend(t, i)
		}
		key, known := memoKey{variables: at.asked | at.needed, conditional: at.role == lower}, uint32(0)
		if key.conditional {
			known = c.separator
		}
		if at.role == above || key.variables&^known == 0 {
			continue
		}
		key.variables |= known
		start := len(p.scopes)
		for rest := key.variables; rest != 0; rest &= rest - 1 {
			p.scopes = append(p.scopes, c.variables[bits.TrailingZeros32(rest)])
		}
		sources = append(sources, source{variables: p.scopes[start:], positive: t.positive, clique: c, key: key})
	}
	return sources
}

// descend makes a child the top in place of a clique, if it has all that the question and its siblings want there.
func (p *planner) descend(t *tree, i int) {
	var once, twice uint32
	for _, child := range t.cliques[i].children {
		demand := p.visits[child].demand
		once, twice = once|demand, twice|once&demand
	}
	for _, child := range t.cliques[i].children {
		at, shared := &p.visits[child], t.cliques[child].inParent
		if others := p.visits[i].asked | once&^at.demand | twice; at.busy && others&^shared == 0 {
			at.asked |= extract(others, shared)
			at.role, p.visits[i].role = top, above
			return
		}
	}
}

// deposit moves the low bits of x to the places that a mask has set, and extract moves them back.
func deposit(x, mask uint32) (spread uint32) {
	for ; mask != 0; x, mask = x>>1, mask&(mask-1) {
		spread |= (x & 1) << bits.TrailingZeros32(mask)
	}
	return spread
}

func extract(x, mask uint32) (packed uint32) {
	for place := 0; mask != 0; place, mask = place+1, mask&(mask-1) {
		packed |= (x >> bits.TrailingZeros32(mask) & 1) << place
	}
	return packed
}
