// Package dag holds the graph theory that the searches share: orders, cycles, equivalence classes and
// the size of a junction tree.
package dag

import "slices"

// A Graph lists each variable's parents in rising order. A list is replaced and never changed in place, so
// slices.Clone copies a Graph.
type Graph [][]int

// With returns a new sorted list that also has v.
func With(list []int, v int) []int {
	i, _ := slices.BinarySearch(list, v)
	with := make([]int, len(list)+1)
	copy(with, list[:i])
	with[i] = v
	copy(with[i+1:], list[i:])
	return with
}

// Without returns a new list that lacks v.
func Without(list []int, v int) []int {
	return slices.DeleteFunc(slices.Clone(list), func(u int) bool { return u == v })
}

// Has reports whether the graph has the edge.
func (g Graph) Has(parent, child int) bool { return slices.Contains(g[child], parent) }

// Adjacent reports whether an edge joins a and b, either way.
func (g Graph) Adjacent(a, b int) bool { return g.Has(a, b) || g.Has(b, a) }

// Sort returns the variables with parents before children or, if there is no such order, a cycle in which
// each variable is a parent of the next and the last of the first.
func (g Graph) Sort() (order, cycle []int) {
	const open, closed = 1, 2
	marks := make([]uint8, len(g))
	order = make([]int, 0, len(g))
	var path []int
	var visit func(v int) bool
	visit = func(v int) bool {
		switch marks[v] {
		case closed:
			return true
		case open:
			cycle = path[slices.Index(path, v):]
			slices.Reverse(cycle)
			return false
		}
		marks[v], path = open, append(path, v)
		for _, parent := range g[v] {
			if !visit(parent) {
				return false
			}
		}
		marks[v], path, order = closed, path[:len(path)-1], append(order, v)
		return true
	}
	for v := range g {
		if !visit(v) {
			return nil, cycle
		}
	}
	return order, nil
}

// Ancestors returns each variable's ancestors. The graph must have no cycle.
func (g Graph) Ancestors() []Set {
	ancestors := NewSets(len(g))
	order, _ := g.Sort()
	for _, v := range order {
		for _, parent := range g[v] {
			ancestors[v].Add(parent)
			ancestors[v].Join(ancestors[parent])
		}
	}
	return ancestors
}
