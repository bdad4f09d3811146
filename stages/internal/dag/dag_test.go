package dag

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func randomGraph(random *rand.Rand, n int, density float64) Graph {
	g, order := make(Graph, n), random.Perm(n)
	for i, child := range order {
		for _, parent := range order[:i] {
			if random.Float64() < density {
				g[child] = With(g[child], parent)
			}
		}
	}
	return g
}

func colliders(g Graph) (all []string) {
	for child, parents := range g {
		for i, a := range parents {
			for _, b := range parents[:i] {
				if !g.Adjacent(a, b) {
					all = append(all, fmt.Sprint(a, child, b))
				}
			}
		}
	}
	return all
}

// equivalents finds, by trying every direction of every edge, the graphs with g's skeleton and colliders.
func equivalents(g Graph) (all []Graph) {
	var edges [][2]int
	for child, parents := range g {
		for _, parent := range parents {
			edges = append(edges, [2]int{parent, child})
		}
	}
	for flips := range 1 << len(edges) {
		h := make(Graph, len(g))
		for i, e := range edges {
			flip := flips >> i & 1
			h[e[1-flip]] = With(h[e[1-flip]], e[flip])
		}
		if _, cycle := h.Sort(); cycle == nil && slices.Equal(colliders(h), colliders(g)) {
			all = append(all, h)
		}
	}
	return all
}

func TestPatternAgreesWithEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 150 {
		g := randomGraph(random, 6, 0.45)
		p, class, byRules := g.Pattern(), equivalents(g), NewPattern(len(g))
		for child, parents := range g {
			for _, parent := range parents {
				free := slices.ContainsFunc(class, func(h Graph) bool { return h.Has(child, parent) })
				if p.Neighbours[child].Has(parent) != free || p.Parents[child].Has(parent) == free {
					t.Fatalf("%v: %d -> %d is free: %v", g, parent, child, free)
				}
				byRules.Link(parent, child)
				if slices.ContainsFunc(parents, func(v int) bool { return v != parent && !g.Adjacent(v, parent) }) {
					byRules.Direct(parent, child)
				}
			}
		}
		if byRules.Complete(); !reflect.DeepEqual(byRules, p) {
			t.Fatalf("%v: Meek's rules give %v, want %v", g, byRules, p)
		}
		if h, exact := p.Extend(); !exact || !reflect.DeepEqual(h.Pattern(), p) {
			t.Fatalf("%v extends to %v", g, h)
		}
	}
}

func TestExtendOfAChordlessRing(t *testing.T) {
	p := NewPattern(4)
	for v := range 4 {
		p.Link(v, (v+1)%4)
	}
	g, exact := p.Extend()
	if _, cycle := g.Sort(); exact || cycle != nil || len(slices.Concat(g...)) != 4 {
		t.Errorf("got %v, %v", g, exact)
	}
}

func TestSortNamesACycle(t *testing.T) {
	if _, cycle := (Graph{{1}, {3}, {1}, {2}}).Sort(); !slices.Equal(cycle, []int{2, 3, 1}) {
		t.Errorf("got %v", cycle)
	}
}

func TestCostOfKnownGraphs(t *testing.T) {
	for _, c := range []struct {
		g    Graph
		want float64
	}{
		{Graph{nil, nil, nil, nil, nil}, 2 + 3 + 4 + 5 + 6},
		{Graph{nil, {0}, {1}, {2}, {3}}, 6 + 12 + 20 + 30},
		{Graph{nil, nil, {0, 1}, {2}, nil}, 24 + 20 + 6},
		{Graph{nil, {0}, {0}, {1}, {2, 3}}, 24 + 60 + 120}, // a ring, which needs a chord
	} {
		if got := NewMeter([]int{2, 3, 4, 5, 6}).Cost(c.g); got != c.want {
			t.Errorf("%v costs %v, want %v", c.g, got, c.want)
		}
	}
}

// The product of the sizes of a hub's neighbours is far past what a float holds.
func TestCostOfAHub(t *testing.T) {
	const n = 500
	g := slices.Repeat(Graph{{0}}, n)
	g[0] = nil
	if got, want := NewMeter(slices.Repeat([]int{21}, n)).Cost(g), float64((n-1)*21*21); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCostSumsTheMaximalCliquesOfACover(t *testing.T) {
	const n = 70
	random, sizes := rand.New(rand.NewPCG(2, 2)), make([]int, n)
	for v := range sizes {
		sizes[v] = 2 + random.IntN(3)
	}
	meter, cliques := NewMeter(sizes), NewSets(n)
	for range 100 {
		g := randomGraph(random, n, 0.04)
		got, want := meter.Cost(g), 0.0
		meter.Triangulation(cliques)
		for v := range cliques {
			cliques[v].Add(v)
		}
		for v, clique := range cliques {
			family, cells := NewSet(n), 1.0
			for _, u := range With(g[v], v) {
				family.Add(u)
			}
			if !slices.ContainsFunc(cliques, func(c Set) bool { return family.Outside(c) == 0 }) {
				t.Fatalf("no clique holds the family of %d in %v", v, g)
			}
			for u := range clique.All() {
				cells *= float64(sizes[u])
			}
			if !slices.ContainsFunc(cliques, func(c Set) bool { return clique.Outside(c) == 0 && c.Outside(clique) > 0 }) {
				want += cells
			}
		}
		if got != want {
			t.Fatalf("%v costs %v, want %v", g, got, want)
		}
	}
}
