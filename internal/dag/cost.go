package dag

// A Meter measures the cost of exact inference on graphs over one set of variables. It keeps scratch space,
// so each goroutine needs its own.
type Meter struct {
	sizes      []float64
	neighbours []Set
	stale      Set
	cells, key []float64
	covered    []bool // an earlier clique holds the variable and all its neighbours
	left       []int
	// Steps counts the variables weighed so far, as a measure of work.
	Steps int64
}

// NewMeter returns a meter for variables with these numbers of states.
func NewMeter(sizes []int) *Meter {
	n := len(sizes)
	m := &Meter{neighbours: NewSets(n), stale: NewSet(n), cells: make([]float64, n), key: make([]float64, n), covered: make([]bool, n)}
	for _, size := range sizes {
		m.sizes = append(m.sizes, float64(size))
	}
	return m
}

// Cost returns the cells in the cliques of a junction tree of g. The tree comes from greedy elimination, so
// the cost is an upper bound on the best tree's, and taking an edge away can, rarely, raise it.
func (m *Meter) Cost(g Graph) float64 {
	m.moralize(g)
	m.left = m.left[:0]
	for v := range g {
		m.weigh(v)
		m.left, m.covered[v] = append(m.left, v), false
	}
	total := 0.0
	for len(m.left) > 0 {
		at := m.cheapest()
		v := m.left[at]
		m.left[at] = m.left[len(m.left)-1]
		m.left = m.left[:len(m.left)-1]
		if !m.covered[v] {
			total += m.cells[v]
		}
		m.eliminate(v)
	}
	return total
}

func (m *Meter) moralize(g Graph) {
	for _, set := range m.neighbours {
		clear(set)
	}
	for child, parents := range g {
		for i, a := range parents {
			m.neighbours[a].Add(child)
			m.neighbours[child].Add(a)
			for _, b := range parents[:i] {
				m.neighbours[a].Add(b)
				m.neighbours[b].Add(a)
			}
		}
	}
}

// weigh ranks a variable by its clique's cells times the edges that eliminating it would add.
func (m *Meter) weigh(v int) {
	cells, fill, around := m.sizes[v], 0, m.neighbours[v]
	for u := range around.All() {
		cells *= m.sizes[u]
		fill += around.Outside(m.neighbours[u]) - 1
	}
	m.cells[v], m.key[v] = cells, 0
	if fill > 0 {
		m.key[v] = cells * float64(fill)
	}
	m.Steps++
}

func (m *Meter) cheapest() int {
	best := 0
	for i, v := range m.left {
		if m.key[v] == 0 {
			return i
		}
		if m.key[v] < m.key[m.left[best]] {
			best = i
		}
	}
	return best
}

func (m *Meter) eliminate(v int) {
	around := m.neighbours[v]
	copy(m.stale, around)
	for u := range around.All() {
		next := m.neighbours[u]
		grows := around.Outside(next) > 1
		next.Join(around)
		next.Remove(u)
		next.Remove(v)
		m.covered[u] = m.covered[u] && !grows || next.Outside(around) == 0
		if grows {
			m.stale.Join(next)
		}
	}
	for u := range m.stale.All() {
		m.weigh(u)
	}
}
