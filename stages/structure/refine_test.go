package structure

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// sums returns few rows of many states, in which total depends on a and b, and noise on nothing.
func sums() *arrowbn.Data {
	d, random := &arrowbn.Data{States: make([][]uint8, 4)}, rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"total", "noise", "b", "a"} {
		d.Variables = append(d.Variables, &arrowbn.Variable{Field: arrowbn.Field{Name: name, Kind: arrowbn.Number}, States: make([]arrowbn.State, 16)})
	}
	for range 400 {
		a, b := random.IntN(16), random.IntN(16)
		for i, state := range []int{(a + b + random.IntN(5)) * 16 / 35, random.IntN(16), b, a} {
			d.States[i] = append(d.States[i], uint8(state))
		}
	}
	return d
}

func TestRefineKeepsToTheOptions(t *testing.T) {
	noise, tiers := []arrowbn.Edge{{Parent: "noise", Child: "a"}}, [][]string{{"a", "b"}, {"total"}}
	for name, c := range map[string]struct {
		o     Options
		edges int
		has   []string
	}{
		"free":      {Options{Tiers: tiers}, 2, []string{"a>total", "b>total"}},
		"required":  {Options{Tiers: tiers, Required: noise}, 3, []string{"noise>a"}},
		"forbidden": {Options{Tiers: tiers, Forbidden: []arrowbn.Edge{{Parent: "a", Child: "total"}}}, 1, []string{"b>total"}},
		"parents":   {Options{Tiers: tiers, MaxParents: 1}, 1, nil},
		"cost":      {Options{Tiers: tiers, MaxCost: 1000}, 1, nil},
	} {
		data := sums()
		result, err := Refine(t.Context(), data, &Result{Graph: &arrowbn.Graph{Edges: noise}}, c.o, 1e9)
		if err != nil {
			t.Fatal(err)
		}
		var edges []string
		for child, parents := range result.Parents {
			for _, parent := range parents {
				edges = append(edges, data.Variables[parent].Name+">"+data.Variables[child].Name)
			}
		}
		missing := slices.ContainsFunc(c.has, func(edge string) bool { return !slices.Contains(edges, edge) })
		if missing || len(edges) != c.edges || len(result.Graph.Edges) != c.edges {
			t.Errorf("%s: got %v, want %d edges with %v", name, edges, c.edges, c.has)
		}
	}
}
