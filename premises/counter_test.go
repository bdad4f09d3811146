package premises

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func TestPairsCountedTogetherEqualPairsCountedAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	c := &counter{data: &arrowbn.Data{}}
	// The large variables are too large to share a pass.
	for _, size := range []int{3, 2, 5, 40, 4, 1, 30, 2} {
		v := &arrowbn.Variable{States: make([]arrowbn.State, size)}
		states := make([]uint8, 3000)
		for row := range states {
			states[row] = uint8(random.IntN(size))
		}
		c.nodes = append(c.nodes, arrowbn.Node{Variable: v})
		c.data.Variables, c.data.States = append(c.data.Variables, v), append(c.data.States, states)
	}
	pairs := distinctPairs(len(c.nodes), func(v int) []int { return everyOther(v, len(c.nodes)) })
	ties := make([]tie, len(pairs))
	if err := c.crossAll(t.Context(), pairs, func(i int, table *crosstab) { ties[i].table = table }); err != nil {
		t.Fatal(err)
	}
	for i, pair := range pairs {
		if want := c.count(pair[0], pair[1]); !reflect.DeepEqual(ties[i].table, want) {
			t.Errorf("the pair %v has %v, want %v", pair, ties[i].table, want)
		}
	}
	for v, got := range c.totals(ties[:3]) {
		if want := c.count(v).weights; !slices.Equal(got, want) {
			t.Errorf("variable %d has the totals %v, want %v", v, got, want)
		}
	}
}

func TestLikeliestAreTheFirstOfAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		weights := make([]float64, 1+random.IntN(12))
		order := make([]int, len(weights))
		for s := range weights {
			weights[s], order[s] = float64(int(1)<<random.IntN(7)), s
		}
		shares := normalized(weights)
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
		named := 0
		for covered := 0.0; named < min(mostWorded, len(order)) && covered < 0.9; named++ {
			covered += shares[order[named]]
		}
		if got := likeliest(new([mostWorded]int), shares); !slices.Equal(got, order[:named]) {
			t.Fatalf("of %v the likeliest are %v, want %v", weights, got, order[:named])
		}
	}
}
