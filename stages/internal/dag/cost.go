package dag

import (
	"math"
	"slices"
)

// A Meter measures the cost of exact inference on graphs over one set of variables. It keeps scratch space,
// so each goroutine needs its own.
//
// It eliminates the variables of the moral graph one by one, and joins each one's neighbours as it goes. Every
// variable's count of missing edges is kept up to date as edges come and go, so the time is about proportional to
// the edges of the triangulated graph.
type Meter struct {
	// Steps counts the variables and edges handled so far, as a measure of work.
	Steps int64

	nodes  []node
	joined []Set
	ready  []int // variables whose neighbours were last seen to be a clique
	prices least // of eliminating each variable: its entries times its gaps
}

// WorkPerStep is about how many nanoseconds a meter's step takes.
const WorkPerStep = 30

// exactEntries is a number of entries below which multiplying and dividing by sizes loses nothing.
const exactEntries = 1 << 50

// A node is a variable of the moral graph while others are being eliminated.
type node struct {
	size       float64
	neighbours []int   // with those that have gone, until it goes itself
	degree     int     // its neighbours that remain
	entries    float64 // of the clique that eliminating it would make
	gaps       int     // pairs of its neighbours that are not joined
	gone       bool
	// linked is set once one of its neighbours has been eliminated after it.
	linked bool
}

// NewMeter returns a meter for variables with these numbers of states.
func NewMeter(sizes []int) *Meter {
	m := &Meter{joined: NewSets(len(sizes)), prices: newLeast(len(sizes))}
	for _, size := range sizes {
		m.nodes = append(m.nodes, node{size: float64(size)})
	}
	return m
}

// Cost returns the entries in the cliques of a junction tree of g. The tree comes from greedy elimination, so
// the cost is an upper bound on the best tree's, and taking an edge away can, rarely, raise it.
func (m *Meter) Cost(g Graph) float64 {
	m.moralize(g)
	m.ready = m.ready[:0]
	for v := range m.nodes {
		m.changed(v)
	}
	total := 0.0
	for range g {
		total += m.eliminate(m.cheapest())
	}
	return total
}

// A Triangulation holds the edges within the cliques of a junction tree, each in the set of one of its ends.
type Triangulation []Set

// Joins reports whether two variables share a clique.
func (t Triangulation) Joins(a, b int) bool { return t[a].Has(b) || t[b].Has(a) }

// Near reports whether v shares a clique with a child or with one of its parents. If not, an edge from v to the child
// either joins two separate parts of the graph, or closes a long loop and enlarges every clique along it.
func (t Triangulation) Near(v, child int, parents []int) bool {
	return t.Joins(v, child) || slices.ContainsFunc(parents, func(parent int) bool { return t.Joins(v, parent) })
}

// Triangulation copies out the one that was last measured.
func (m *Meter) Triangulation(into Triangulation) {
	for v := range m.nodes {
		clear(into[v])
		for _, u := range m.nodes[v].neighbours {
			into[v].Add(u)
		}
	}
}

func (m *Meter) moralize(g Graph) {
	for v := range m.nodes {
		n := &m.nodes[v]
		*n = node{size: n.size, entries: n.size, neighbours: n.neighbours[:0]}
		clear(m.joined[v])
	}
	for child, parents := range g {
		for i, a := range parents {
			m.join(a, child)
			for _, b := range parents[:i] {
				m.join(a, b)
			}
		}
	}
}

// join adds an edge, unless it is there. That closes a gap for each neighbour that its ends share, and opens one at
// each end for each neighbour that they do not.
func (m *Meter) join(a, b int) {
	if m.joined[a].Has(b) {
		return
	}
	if len(m.nodes[a].neighbours) > len(m.nodes[b].neighbours) {
		a, b = b, a
	}
	shared, ofB := 0, m.joined[b]
	for _, u := range m.nodes[a].neighbours {
		if ofB.Has(u) && !m.nodes[u].gone {
			shared++
			m.nodes[u].gaps--
			m.changed(u)
		}
	}
	m.addNeighbour(a, b, shared)
	m.addNeighbour(b, a, shared)
	m.Steps++
}

func (m *Meter) addNeighbour(v, u, shared int) {
	n := &m.nodes[v]
	n.gaps += n.degree - shared
	n.degree++
	n.entries *= m.nodes[u].size
	n.neighbours = append(n.neighbours, u)
	m.joined[v].Add(u)
}

// changed takes note that a variable's gaps or entries may have changed.
func (m *Meter) changed(v int) {
	n := &m.nodes[v]
	if n.gaps == 0 {
		m.ready = append(m.ready, v)
		return
	}
	price := n.entries * float64(n.gaps)
	if price > math.MaxFloat64 {
		price = math.MaxFloat64
	}
	m.prices.set(v, price)
}

// cheapest picks a variable whose elimination adds no edge, or else the least entries times edges added.
func (m *Meter) cheapest() int {
	for len(m.ready) > 0 {
		v := m.ready[len(m.ready)-1]
		m.ready = m.ready[:len(m.ready)-1]
		if !m.nodes[v].gone && m.nodes[v].gaps == 0 {
			return v
		}
	}
	return m.prices.find()
}

// eliminate takes a variable out of the graph. It returns the entries of its clique, or 0 if an earlier one holds that.
func (m *Meter) eliminate(v int) (entries float64) {
	n := &m.nodes[v]
	entries = n.entries
	// An earlier clique holds this one if it has one variable more, and this is the first of them to go after it.
	n.neighbours = slices.DeleteFunc(n.neighbours, func(u int) bool {
		earlier := &m.nodes[u]
		if earlier.gone && !earlier.linked {
			earlier.linked = true
			if earlier.degree == n.degree+1 {
				entries = 0
			}
		}
		return earlier.gone
	})
	for i := 1; n.gaps > 0; i++ {
		for _, u := range n.neighbours[:i] {
			m.join(u, n.neighbours[i])
		}
	}
	n.gone = true
	m.prices.set(v, math.Inf(1))
	for _, u := range n.neighbours {
		next := &m.nodes[u]
		next.gaps -= next.degree - n.degree
		next.degree--
		m.shrink(next, n.size)
		m.changed(u)
	}
	m.Steps++
	return entries
}

// shrink mends a node's entries when it has lost a neighbour of some size. A hub's may have been rounded or have
// overflowed, and are multiplied out again once it has few enough neighbours for them to matter.
func (m *Meter) shrink(n *node, lost float64) {
	const few = 50
	if n.entries < exactEntries || n.degree > few {
		n.entries /= lost
		return
	}
	n.entries = n.size
	for _, u := range n.neighbours {
		if !m.nodes[u].gone {
			n.entries *= m.nodes[u].size
		}
	}
}
