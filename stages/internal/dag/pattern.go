package dag

import "slices"

// A Pattern is a graph in which some edges have no direction. Every graph that implies the same
// independences has the same completed pattern, or CPDAG.
type Pattern struct {
	// Parents holds the directed edges. Neighbours holds the others, from both ends.
	Parents, Neighbours []Set
}

// NewPattern returns a pattern of n variables with no edges.
func NewPattern(n int) Pattern { return Pattern{NewSets(n), NewSets(n)} }

// Adjacent reports whether any edge joins a and b.
func (p Pattern) Adjacent(a, b int) bool {
	return p.Parents[a].Has(b) || p.Parents[b].Has(a) || p.Neighbours[a].Has(b)
}

// Link joins a and b with no direction.
func (p Pattern) Link(a, b int) {
	p.Neighbours[a].Add(b)
	p.Neighbours[b].Add(a)
}

// Cut takes away any edge between a and b.
func (p Pattern) Cut(a, b int) {
	p.Neighbours[a].Remove(b)
	p.Neighbours[b].Remove(a)
	p.Parents[a].Remove(b)
	p.Parents[b].Remove(a)
}

// Direct makes the edge between the two point at child.
func (p Pattern) Direct(parent, child int) {
	p.Cut(parent, child)
	p.Parents[child].Add(parent)
}

// Pattern returns the CPDAG of a graph with no cycle, by Chickering's labelling (1995).
func (g Graph) Pattern() Pattern {
	p := NewPattern(len(g))
	order, _ := g.Sort()
	place := make([]int, len(g))
	for i, v := range order {
		place[v] = i
	}
	for _, child := range order {
		if len(g[child]) == 0 {
			continue
		}
		last := slices.MaxFunc(g[child], func(a, b int) int { return place[a] - place[b] })
		all := slices.ContainsFunc(g[child], func(v int) bool { return v != last && !g.Has(v, last) })
		for v := range p.Parents[last].All() {
			all = all || !g.Has(v, child)
		}
		for _, v := range g[child] {
			if all || p.Parents[last].Has(v) {
				p.Parents[child].Add(v)
			} else {
				p.Link(v, child)
			}
		}
	}
	return p
}

// Complete directs every edge that Meek's first three rules compel.
func (p Pattern) Complete() {
	for changed := true; changed; {
		changed = false
		for a := range p.Neighbours {
			for _, b := range slices.Collect(p.Neighbours[a].All()) {
				if p.compels(a, b) {
					p.Direct(a, b)
					changed = true
				}
			}
		}
	}
}

func (p Pattern) compels(a, b int) bool {
	for v := range p.Parents[a].All() {
		if !p.Adjacent(v, b) {
			return true
		}
	}
	var between []int
	for v := range p.Parents[b].All() {
		if p.Parents[v].Has(a) {
			return true
		}
		if p.Neighbours[a].Has(v) {
			between = append(between, v)
		}
	}
	return !p.Clique(between)
}

// Clique reports whether every two of the variables are adjacent.
func (p Pattern) Clique(variables []int) bool {
	for i, a := range variables {
		for _, b := range variables[:i] {
			if !p.Adjacent(a, b) {
				return false
			}
		}
	}
	return true
}

// Extend directs the remaining edges so as to add no cycle and no collider (Dor and Tarsi, 1992). Where that
// cannot be done it still returns a graph with no cycle and the same adjacencies, and false.
func (p Pattern) Extend() (g Graph, exact bool) {
	n := len(p.Parents)
	g, exact = make(Graph, n), true
	gone, children := NewSet(n), make([]int, n)
	for _, parents := range p.Parents {
		for v := range parents.All() {
			children[v]++
		}
	}
	for range n {
		sink, clean := p.sink(gone, children)
		exact = exact && clean
		gone.Add(sink)
		for v := range n {
			if !gone.Has(v) && p.Adjacent(v, sink) {
				g[sink] = append(g[sink], v)
			}
		}
		for v := range p.Parents[sink].All() {
			children[v]--
		}
	}
	return g, exact
}

// sink picks a variable to put last among those not gone, and reports whether that adds no collider.
func (p Pattern) sink(gone Set, children []int) (v int, clean bool) {
	fallback := -1
	for v := len(children) - 1; v >= 0; v-- {
		if gone.Has(v) {
			continue
		}
		if children[v] == 0 && p.shielded(v, gone) {
			return v, true
		}
		if fallback < 0 || children[v] < children[fallback] {
			fallback = v
		}
	}
	return fallback, false
}

// shielded reports whether each undirected neighbour of v is adjacent to all else that v is adjacent to.
func (p Pattern) shielded(v int, gone Set) bool {
	for a := range p.Neighbours[v].All() {
		if gone.Has(a) {
			continue
		}
		for _, others := range [...]Set{p.Neighbours[v], p.Parents[v]} {
			for b := range others.All() {
				if b != a && !gone.Has(b) && !p.Adjacent(a, b) {
					return false
				}
			}
		}
	}
	return true
}
