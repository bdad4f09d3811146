package exact

import (
	"math/bits"
	"slices"
	"sync/atomic"
)

// maxTreeEntries bounds all the tables and marginals that a tree could keep, at 100 MB. A larger network has
// no tree.
const maxTreeEntries = 100 << 17

// A tree is a junction tree. The joint distribution of any connected cliques is the top one's marginal times
// each other's conditional on its separator, so a question needs only the cliques between its variables, and
// of each only a marginal. Marginals are computed when first needed, and kept.
type tree struct {
	*Engine
	cliques      []clique
	allPositive  bool
	rank         []float64 // by variable: the greatest goes innermost
	storedTables []*stored // by variable, for the large tables
	marginals    memo[marginalKey]

	shortcuts       memo[shortcutKey]
	shortcutEntries atomic.Int64 // what they have taken since they were last dropped
	shortcutWidth   int
}

// A marginalKey picks some of a clique's variables, and those of them that are given: its separator, or none.
type marginalKey struct{ clique, variables, given uint32 }

type clique struct {
	variables []int  // the separator comes first
	separator uint32 // a bit for each of the variables that the parent has too
	inParent  uint32 // the same variables, by their places in the parent
	parent    int    // or -1
	children  []int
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
	t := &tree{Engine: e, allPositive: !slices.Contains(e.positive, false), storedTables: make([]*stored, len(e.tables))}
	t.grow(g, order)
	t.rankVariables()
	t.shortcutWidth = t.widestShortcut()
	entries := 0.0
	for v, table := range e.tables {
		entries += float64(layouts * len(table.Values))
		if len(table.Values) >= leastCopied {
			t.storedTables[v] = t.newTable(table)
		}
	}
	for i := range t.cliques {
		subsets := 2.0 * layouts // plain and conditional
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
		key := marginalKey{clique: uint32(i), variables: at.asked | at.needed}
		if at.role == lower {
			key.given = c.separator
		}
		if at.role == above || key.variables&^key.given == 0 {
			continue
		}
		key.variables |= key.given
		sources = append(sources, t.sourceOf(t.marginal(key)))
	}
	return sources
}

func (t *tree) marginal(key marginalKey) *stored {
	return t.marginals.get(key, func() *stored {
		var variables []int
		for rest := key.variables; rest != 0; rest &= rest - 1 {
			variables = append(variables, t.cliques[key.clique].variables[bits.TrailingZeros32(rest)])
		}
		return t.newMarginal(variables, bits.OnesCount32(key.given))
	})
}

func (t *tree) sourceOf(f *stored) source {
	return source{variables: f.variables, positive: t.allPositive, stored: f}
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
