package exact

import (
	"math"
	"math/bits"
	"slices"
)

// A set has a bit for each variable.
type set []uint64

func newSet(n int) set { return make(set, (n+63)/64) }

func (s set) has(v int) bool { return s[v>>6]>>(v&63)&1 != 0 }
func (s set) add(v int)      { s[v>>6] |= 1 << (v & 63) }
func (s set) remove(v int)   { s[v>>6] &^= 1 << (v & 63) }

func (s set) appendTo(list []int) []int {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			list = append(list, i<<6+bits.TrailingZeros64(word))
		}
	}
	return list
}

// A heuristic scores a variable as the next to eliminate; the least wins.
type heuristic int

const (
	// leastSize is the size of the factor that eliminating the variable leaves.
	leastSize heuristic = iota
	// leastFill is the weight of the links that it adds between its neighbours.
	leastFill
	// leastWork is the size of the product that it is summed out of.
	leastWork
	// byRank is the graph's own rank function.
	byRank
)

// A graph links the variables that share a factor.
type graph struct {
	extent  []int
	words   int
	links   []uint64
	members set

	rank         func(v int, neighbours []int) float64
	score        []float64
	open, around []int
}

func newGraph(extent []int) *graph {
	n := len(extent)
	members := newSet(n)
	return &graph{extent: extent, words: len(members), links: make([]uint64, n*len(members)), members: members, score: make([]float64, n)}
}

func (g *graph) neighbours(v int) set { return g.links[v*g.words:][:g.words] }

// load links the variables of each source, leaving out those that have one state left.
func (g *graph) load(sources []source) {
	clear(g.members)
	for i := range sources {
		g.around = g.around[:0]
		for _, v := range sources[i].variables {
			if g.extent[v] > 1 {
				g.join(v)
			}
		}
	}
}

// join links a variable to those of its factor that came before it, which are in around.
func (g *graph) join(v int) {
	if !g.members.has(v) {
		g.members.add(v)
		clear(g.neighbours(v))
	}
	for _, u := range g.around {
		g.neighbours(u).add(v)
		g.neighbours(v).add(u)
	}
	g.around = append(g.around, v)
}

// keepReached drops the members that no path joins to one of the starts. It uses reached as scratch.
func (g *graph) keepReached(starts []int, reached set) {
	clear(reached)
	for _, v := range starts {
		reached.add(v)
	}
	queue := g.open[:0]
	queue = append(queue, starts...)
	for next := 0; next < len(queue); next++ {
		for i, word := range g.neighbours(queue[next]) {
			for fresh := word &^ reached[i]; fresh != 0; fresh &= fresh - 1 {
				queue = append(queue, i<<6+bits.TrailingZeros64(fresh))
			}
			reached[i] |= word
		}
	}
	g.open = queue
	copy(g.members, reached)
}

// Order eliminates the variables of some factors, all but the kept ones, each time taking the one of least rank. It
// returns their order, and the neighbours that each had when its turn came.
func Order(sizes []int, factors [][]int, keep []int, rank func(v int, neighbours []int) float64) ([]int, [][]int) {
	g := newGraph(sizes)
	g.rank = rank
	for _, variables := range factors {
		g.around = g.around[:0]
		for _, v := range variables {
			g.join(v)
		}
	}
	order, _ := g.eliminate(nil, keep, byRank)
	neighbours := make([][]int, len(order))
	for i, v := range order {
		neighbours[i] = g.neighbours(v).appendTo(nil)
	}
	return order, neighbours
}

// eliminate appends a greedy order of all but the kept variables, and returns the entries of all the products.
// Afterwards each variable's neighbours are those that it had when its turn came.
func (g *graph) eliminate(order, keep []int, h heuristic) ([]int, float64) {
	for _, v := range keep {
		g.members.remove(v)
	}
	open := g.members.appendTo(g.open[:0])
	g.open = open
	for _, v := range open {
		g.rate(v, h)
	}
	cost := 0.0
	for len(open) > 0 {
		best, least := 0, g.score[open[0]]
		for i, v := range open {
			if g.score[v] < least {
				best, least = i, g.score[v]
			}
		}
		v := open[best]
		open = slices.Delete(open, best, best+1)
		order = append(order, v)
		around := g.neighbours(v)
		cost += g.size(around) * float64(g.extent[v])
		g.around = around.appendTo(g.around[:0])
		for _, u := range g.around {
			links := g.neighbours(u)
			for i, word := range around {
				links[i] |= word
			}
			links.remove(u)
			links.remove(v)
		}
		stale := g.around
		if h == leastFill && g.score[v] >= 1 {
			stale = open // a new link changes the fill of any variable next to both its ends
		}
		for _, u := range stale {
			g.rate(u, h)
		}
	}
	return order, cost
}

func (g *graph) size(s set) float64 {
	size := 1.0
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			size *= float64(g.extent[i<<6+bits.TrailingZeros64(word)])
		}
	}
	return size
}

func (g *graph) rate(v int, h heuristic) {
	around := g.neighbours(v)
	size := g.size(around)
	switch {
	case h == byRank:
		if g.members.has(v) {
			g.score[v] = g.rank(v, around.appendTo(nil))
		}
	case h == leastSize:
		g.score[v] = size
	case h == leastWork:
		g.score[v] = size * float64(g.extent[v])
	case size > maxEntries:
		g.score[v] = math.Inf(1)
	default:
		g.score[v] = g.fill(around) + size/(2*maxEntries) // the size only breaks ties
	}
}

// fill sums, over the pairs in a set that have no link, the product of their extents.
func (g *graph) fill(s set) float64 {
	var buffer [32]int
	list, fill := s.appendTo(buffer[:0]), 0
	for i, u := range list {
		links := g.neighbours(u)
		for _, w := range list[:i] {
			if !links.has(w) {
				fill += g.extent[u] * g.extent[w]
			}
		}
	}
	return float64(fill)
}
