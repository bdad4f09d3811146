package dag

import "slices"

// A Meter measures the cost of exact inference on graphs over one set of variables. It keeps scratch space,
// so each goroutine needs its own.
type Meter struct {
	// Steps counts the variables weighed so far, as a measure of work.
	Steps int64

	nodes       []node
	gone, stale Set
	ready       []int // variables whose neighbours were last seen to be a clique
	left        []int
}

// A node is a variable of the moral graph while others are being eliminated.
type node struct {
	size    float64
	around  Set
	entries float64 // of the clique that eliminating it would make
	gaps    int     // ordered pairs of its neighbours that are not joined
	earlier []int   // its neighbours that have been eliminated
}

// NewMeter returns a meter for variables with these numbers of states.
func NewMeter(sizes []int) *Meter {
	m := &Meter{gone: NewSet(len(sizes)), stale: NewSet(len(sizes))}
	for v, around := range NewSets(len(sizes)) {
		m.nodes = append(m.nodes, node{size: float64(sizes[v]), around: around})
	}
	return m
}

// Cost returns the entries in the cliques of a junction tree of g. The tree comes from greedy elimination, so
// the cost is an upper bound on the best tree's, and taking an edge away can, rarely, raise it.
func (m *Meter) Cost(g Graph) float64 {
	m.moralize(g)
	clear(m.gone)
	m.ready, m.left = m.ready[:0], m.left[:0]
	for v := range g {
		m.weigh(v)
		m.left, m.nodes[v].earlier = append(m.left, v), m.nodes[v].earlier[:0]
	}
	total := 0.0
	for range g {
		v := m.cheapest()
		n := &m.nodes[v]
		if !slices.ContainsFunc(n.earlier, func(u int) bool { return n.around.Outside(m.nodes[u].around) == 0 }) {
			total += n.entries // no earlier clique holds this one
		}
		m.eliminate(v)
	}
	return total
}

// Triangulation copies out the edges within the cliques last measured, each from one of its ends.
func (m *Meter) Triangulation(into []Set) {
	for v := range m.nodes {
		copy(into[v], m.nodes[v].around)
	}
}

func (m *Meter) moralize(g Graph) {
	for v := range m.nodes {
		clear(m.nodes[v].around)
	}
	for child, parents := range g {
		for i, a := range parents {
			m.nodes[a].around.Add(child)
			m.nodes[child].around.Add(a)
			for _, b := range parents[:i] {
				m.nodes[a].around.Add(b)
				m.nodes[b].around.Add(a)
			}
		}
	}
}

func (m *Meter) weigh(v int) {
	n := &m.nodes[v]
	entries, gaps := n.size, 0
	for u := range n.around.All() {
		entries *= m.nodes[u].size
		gaps += n.around.Outside(m.nodes[u].around) - 1
	}
	n.entries, n.gaps = entries, gaps
	if gaps == 0 {
		m.ready = append(m.ready, v)
	}
	m.Steps++
}

// cheapest picks a variable whose elimination adds no edge, or else the least entries times edges added.
func (m *Meter) cheapest() int {
	for len(m.ready) > 0 {
		v := m.ready[len(m.ready)-1]
		m.ready = m.ready[:len(m.ready)-1]
		if !m.gone.Has(v) && m.nodes[v].gaps == 0 {
			return v
		}
	}
	m.left = slices.DeleteFunc(m.left, m.gone.Has)
	best, least := -1, 0.0
	for _, v := range m.left {
		if key := m.nodes[v].entries * float64(m.nodes[v].gaps); best < 0 || key < least {
			best, least = v, key
		}
	}
	return best
}

func (m *Meter) eliminate(v int) {
	n := &m.nodes[v]
	m.gone.Add(v)
	clear(m.stale)
	for u := range n.around.All() {
		next := &m.nodes[u]
		grows := n.gaps > 0 && n.around.Outside(next.around) > 1
		if grows {
			next.around.Join(n.around)
			next.around.Remove(u)
		}
		next.around.Remove(v)
		next.earlier = append(next.earlier, v)
		if grows {
			m.stale.Join(next.around)
		}
		next.entries /= n.size
		if next.gaps -= 2 * next.around.Outside(n.around); next.gaps == 0 {
			m.ready = append(m.ready, u)
		}
	}
	for u := range m.stale.All() {
		m.weigh(u)
	}
}
