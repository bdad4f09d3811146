package tally

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func testVariables() []*arrowbn.Variable {
	inf := math.Inf(1)
	return []*arrowbn.Variable{
		{
			Field:  arrowbn.Field{Name: "x", Kind: arrowbn.Number},
			States: []arrowbn.State{{Low: -inf, High: 3}, {Low: 3, High: inf}, {Null: true}},
			Cells:  []arrowbn.Cell{{Low: 1, High: 1}, {State: 1, Low: 5, High: 7}},
		},
		{
			Field:  arrowbn.Field{Name: "c", Kind: arrowbn.Text},
			States: []arrowbn.State{{Members: []string{"a"}}, {Members: []string{"b"}}},
			Cells:  []arrowbn.Cell{{Text: "a"}, {State: 1, Text: "b"}},
		},
	}
}

var testParents = [][]int{{1}, nil}

func TestUnsampledValuesGetTheirOwnCells(t *testing.T) {
	c := New(testVariables(), testParents)
	c.Add(7, []Vector{
		{Numbers: []float64{1, 1, 2, 4, 6, math.NaN(), 9}},
		{Texts: []string{"b", "a", "new"}, Codes: []uint32{2, 2, 1, 1, 2, 1, 3}},
	})
	got := c.Counts()
	cells := []arrowbn.Cell{{Low: 1, High: 1, Count: 2}, {Low: 2, High: 2, Count: 1}, {State: 1, Low: 4, High: 4, Count: 1}, {State: 1, Low: 6, High: 6, Count: 1}}
	if !reflect.DeepEqual(got.Nodes[0].Variable.Cells, cells) {
		t.Errorf("cells = %v, want %v", got.Nodes[0].Variable.Cells, cells)
	}
	if want := []int64{2, 1, 0, 1, 1, 1}; !reflect.DeepEqual(got.Nodes[0].Counts, want) || got.Rows != 6 {
		t.Errorf("counts = %v of %d rows, want %v of 6", got.Nodes[0].Counts, got.Rows, want)
	}
	if want := []arrowbn.Stray{{Variable: 1, Value: arrowbn.Value{Text: "new"}, Count: 1}}; !reflect.DeepEqual(got.Strays, want) {
		t.Errorf("strays = %v, want %v", got.Strays, want)
	}
}

func randomBatch(rng *rand.Rand, rows int) []Vector {
	batch := make([]Vector, 2)
	for row := range rows {
		batch[0].Numbers = append(batch[0].Numbers, math.Round(rng.NormFloat64()*40)/8)
		batch[1].Texts = append(batch[1].Texts, fmt.Sprint(rng.IntN(40000)))
		batch[1].Codes = append(batch[1].Codes, uint32(row+1))
	}
	return batch
}

func TestSharingRowsOutChangesNothing(t *testing.T) {
	vars := testVariables()
	vars[1].States = append(vars[1].States, arrowbn.State{Other: true})
	rng := rand.New(rand.NewPCG(1, 2))
	whole, parts := New(vars, testParents), []*Counter{New(vars, testParents), New(vars, testParents)}
	for range 60 {
		batch := randomBatch(rng, 1000)
		whole.Add(1000, batch)
		parts[rng.IntN(2)].Add(1000, batch)
	}
	parts[1].Merge(parts[0])
	want := whole.Counts()
	if !reflect.DeepEqual(parts[1].Counts(), want) {
		t.Error("two counters disagree with one")
	}
	text := want.Nodes[1].Variable
	if len(text.Cells) > arrowbn.MaxCells || text.States[2].Count != 60000 {
		t.Errorf("%d cells count %d rows, want at most %d cells and 60000 rows", len(text.Cells), text.States[2].Count, arrowbn.MaxCells)
	}
	resumed := New(vars, testParents)
	resumed.AddNodes(want.Rows, want.Nodes)
	if !reflect.DeepEqual(resumed.Counts(), want) {
		t.Error("adding a result to an empty counter changed it")
	}
}

func TestTableAgreesWithStream(t *testing.T) {
	table := &arrowbn.Table{Columns: []*arrowbn.Column{
		{Field: arrowbn.Field{Name: "c", Kind: arrowbn.Text}, Texts: []string{"a", "b"}, Codes: []uint32{1, 2, 2, 1}},
		{Field: arrowbn.Field{Name: "x", Kind: arrowbn.Number}, Numbers: []float64{-1e308, 3, 1e308}, Codes: []uint32{0, 1, 2, 3}},
	}}
	got, err := Table(t.Context(), table, testVariables(), testParents)
	if err != nil {
		t.Fatal(err)
	}
	stream := New(testVariables(), testParents)
	stream.addColumns([]*arrowbn.Column{table.Columns[1], table.Columns[0]})
	if want := []int64{0, 1, 1, 1, 1, 0}; !reflect.DeepEqual(got, stream.Counts()) || !reflect.DeepEqual(got.Nodes[0].Counts, want) {
		t.Errorf("in memory %v, streamed %v, want %v", got.Nodes[0].Counts, stream.Counts().Nodes[0].Counts, want)
	}
}
