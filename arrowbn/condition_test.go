package arrowbn_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// bindTo binds a predicate to a network of one variable, x.
func bindTo(t *testing.T, v arrowbn.Variable, text string) (arrowbn.Condition, error) {
	t.Helper()
	v.Name, v.Source = "x", "x"
	even := slices.Repeat([]float64{1 / float64(len(v.States))}, len(v.States))
	network, err := arrowbn.NewNetwork([]arrowbn.Node{{Variable: &v, Probabilities: even}})
	if err != nil {
		t.Fatal(err)
	}
	p, err := arrowbn.ParsePredicate(text)
	if err != nil {
		t.Fatal(err)
	}
	conditions, err := p.Bind(network)
	if err != nil {
		return arrowbn.Condition{}, err
	}
	return conditions[0], nil
}

func sameShares(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) < 1e-9 })
}

func rangedVariable(kind arrowbn.Kind) arrowbn.Variable {
	return arrowbn.Variable{
		Field: arrowbn.Field{Kind: kind},
		States: []arrowbn.State{{Label: "a", Natural: "a", Low: math.Inf(-1), High: 20, Count: 100},
			{Label: "b", Natural: "b", Low: 20, High: math.Inf(1), Count: 9}, {Label: "NULL", Natural: "missing", Null: true, Count: 5}},
		Cells: []arrowbn.Cell{{Low: 0, High: 0, Count: 60}, {Low: 10, High: 19, Count: 40}, {State: 1, Low: 30, High: 30, Count: 9}},
	}
}

func groupedVariable(rest int64) arrowbn.Variable {
	v := arrowbn.Variable{
		Field: arrowbn.Field{Kind: arrowbn.Text},
		States: []arrowbn.State{{Label: "a", Natural: "a", Members: []string{"01", "2.6"}, Count: 40},
			{Label: "other", Natural: "other", Other: true, Count: 10 + rest}},
		Cells: []arrowbn.Cell{{Text: "01", Count: 30}, {Text: "2.6", Count: 10}, {State: 1, Text: "4+", Count: 10}},
	}
	if rest > 0 {
		v.Cells = append(v.Cells, arrowbn.Cell{State: 1, Rest: true, Count: rest})
	}
	return v
}

func TestSharesOfStates(t *testing.T) {
	whole, fractional := rangedVariable(arrowbn.Integer), rangedVariable(arrowbn.Number)
	for _, c := range []struct {
		variable         arrowbn.Variable
		text             string
		finding, ifGiven []float64 // ifGiven is nil where some row meets the condition
	}{
		{whole, "x = 0", []float64{0.6, 0, 0}, nil},
		{whole, "x <> 0", []float64{0.4, 1, 0}, nil},
		{whole, "x = 12 OR x IS NULL", []float64{0.04, 0, 1}, nil},
		{whole, "x > 14", []float64{0.2, 1, 0}, nil},
		{whole, "x >= 14.5 AND x < 19", []float64{0.16, 0, 0}, nil},
		{fractional, "x > 14.5", []float64{0.2, 1, 0}, nil},
		{whole, "x = 5", []float64{0, 0, 0}, []float64{1, 0, 0}},
		{whole, "x > 1000", []float64{0, 0, 0}, []float64{0, 1, 0}},
		{whole, "x IN (5, 25)", []float64{0, 0, 0}, []float64{10.0 / 101, 1, 0}},
		{whole, "x > 5 AND x < 6", []float64{0, 0, 0}, []float64{0, 0, 0}},
		{fractional, "x > 5 AND x < 6", []float64{0, 0, 0}, []float64{1, 0, 0}},
		{groupedVariable(0), "x = 1", []float64{0.75, 0}, nil},
		{groupedVariable(90), "x = '4+'", []float64{0, 0.1}, nil},
		{groupedVariable(90), "x <> '4+'", []float64{1, 0.9}, nil},
		{groupedVariable(90), "x IN ('01', 'rare', 'rarer')", []float64{0.75, 0.02}, nil},
		{groupedVariable(90), "x NOT IN ('01', 'rare', 'rarer')", []float64{0.25, 0.98}, nil},
		{groupedVariable(90), "x > '3'", []float64{0, 0.4}, nil},
	} {
		condition, err := bindTo(t, c.variable, c.text)
		if err != nil {
			t.Fatal(err)
		}
		evidence, seen := condition.Evidence()
		if got := condition.Finding().Weights; !sameShares(got, c.finding) || seen != (c.ifGiven == nil) ||
			seen && !sameShares(evidence.Weights, got) || !seen && !sameShares(evidence.Weights, c.ifGiven) {
			t.Errorf("%s: finding %v, evidence %v, seen %v", c.text, got, evidence.Weights, seen)
		}
	}
}

func TestNumbersAgainstCategoriesAreNeverGuessed(t *testing.T) {
	for _, c := range []struct {
		rest int64
		text string
		kind error
	}{
		{0, "x = 3", arrowbn.ErrInput}, // SQL would round '2.6'
		{0, "x = 4", arrowbn.ErrNoAnswer},
		{0, "x > 1", arrowbn.ErrInput},
		{0, "x::INT > 1", arrowbn.ErrInput},
		{0, "x = TRUE", arrowbn.ErrInput},
		{90, "x = 1", arrowbn.ErrInput}, // '001' may be among the rest
	} {
		if _, err := bindTo(t, groupedVariable(c.rest), c.text); !errors.Is(err, c.kind) {
			t.Errorf("%s: got %v", c.text, err)
		}
	}
}
