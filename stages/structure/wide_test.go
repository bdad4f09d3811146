package structure

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/stages/internal/dag"
)

// The effect has more close kin than a shortlist holds, so its weak cause shows only beside its strong one.
func TestWideSearchFindsAParentThatOthersHide(t *testing.T) {
	const rows = 3000
	data, random := tangle(1, wideVariables, rows, 3), rand.New(rand.NewPCG(3, 3))
	first := len(data.States)
	addColumn(data, "strong", 8, rows, func(int) int { return random.IntN(8) })
	addColumn(data, "weak", 2, rows, func(int) int { return random.IntN(2) })
	strong, weak := data.States[first], data.States[first+1]
	addColumn(data, "effect", 8, rows, func(row int) int { return int(strong[row]+weak[row]) % 8 })
	for i := range 2 * leastShortlist {
		addColumn(data, fmt.Sprint("kin", i), 8, rows, func(row int) int {
			return (int(strong[row]) + random.IntN(3)) % 8
		})
	}
	found := learn(t, data, Options{Effort: 0.1, Tiers: [][]string{{"strong", "weak"}, {"effect"}}})
	if got := found.Parents[first+2]; !slices.Equal(got, []int{first, first + 1}) {
		t.Errorf("the effect's parents are %v, want %d and %d", got, first, first+1)
	}
}

func TestWideGraphsKeepToTheBoundOnAnyThreads(t *testing.T) {
	data := tangle(2, wideVariables+10, 1500, 4)
	o := Options{MaxCost: 9000, Effort: 0.1}
	var graphs [][]string
	for _, threads := range []int{1, 3} {
		before := runtime.GOMAXPROCS(threads)
		refined, err := Refine(t.Context(), data, learn(t, data, o), o, 1e9)
		runtime.GOMAXPROCS(before)
		graphs = append(graphs, arrows(must(t, refined, err).Graph))

		// The greedy order breaks ties by name, so the cost is measured with the variables in that order.
		var names []string
		for _, v := range data.Variables {
			names = append(names, v.Name)
		}
		slices.Sort(names)
		g, sizes := make(dag.Graph, len(names)), make([]int, len(names))
		for _, v := range data.Variables {
			sizes[slices.Index(names, v.Name)] = len(v.States)
		}
		for _, e := range refined.Graph.Edges {
			child := slices.Index(names, e.Child)
			g[child] = dag.With(g[child], slices.Index(names, e.Parent))
		}
		if cost := dag.NewMeter(sizes).Cost(g); cost > float64(o.MaxCost) || cost < float64(o.MaxCost)/2 {
			t.Errorf("the graph costs %v, and should come near the bound of %d", cost, o.MaxCost)
		}
	}
	if !slices.Equal(graphs[0], graphs[1]) {
		t.Errorf("one thread finds %v, and three find %v", graphs[0], graphs[1])
	}
}
