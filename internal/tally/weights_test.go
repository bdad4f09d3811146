package tally

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func TestScaledWeightsKeepTheirDistribution(t *testing.T) {
	const rows, unit = 500, 1000
	random := rand.New(rand.NewPCG(1, 2))
	v := &arrowbn.Variable{
		Field:  arrowbn.Field{Name: "x", Kind: arrowbn.Number},
		States: []arrowbn.State{{Low: math.Inf(-1), High: 100}, {Low: 100, High: math.Inf(1)}},
	}
	var values []float64
	var weights Weights
	var exact [2]float64
	for i := range rows {
		x, state := float64(i), min(i/100, 1)
		v.Cells = append(v.Cells, arrowbn.Cell{State: state, Low: x, High: x, Count: 1})
		values = append(values, x)
		weights = append(weights, 1+random.Int64N(int64(unit*(1+state))))
		exact[state] += float64(weights[i]) / unit
	}
	counter := New([]*arrowbn.Variable{v}, [][]int{nil})
	counter.AddWeighted(rows, []Vector{{Numbers: values}}, weights)
	counts := counter.Counts()
	Scale(counts, 1.0/unit)
	node := counts.Nodes[0]
	for state, want := range exact {
		entry, count := float64(node.Counts[state]), float64(node.Variable.States[state].Count)
		if math.Abs(entry-want) > 1 || math.Abs(count-want) > 2 {
			t.Errorf("state %d has the entry %v and the count %v, want %.1f", state, entry, count, want)
		}
	}
	for _, x := range values {
		if cell := node.Variable.CellOf(arrowbn.Value{Number: x}); cell < 0 || node.Variable.Cells[cell].Count == 0 {
			t.Fatalf("%v is no longer counted", x)
		}
	}
}
