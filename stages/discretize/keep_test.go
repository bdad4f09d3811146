package discretize

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func TestKeptConditionsStraddleNoState(t *testing.T) {
	table := &arrowbn.Table{Columns: []*arrowbn.Column{
		{Field: arrowbn.Field{Name: "price", Source: "price", Kind: arrowbn.Number, SQLType: "DOUBLE"}},
		{Field: arrowbn.Field{Name: "city", Source: "city", Kind: arrowbn.Text, SQLType: "VARCHAR"}},
	}}
	price, city := table.Columns[0], table.Columns[1]
	for i := range 400 {
		price.Numbers, city.Texts = append(price.Numbers, float64(i)/4), append(city.Texts, fmt.Sprintf("c%03d", i))
		for range 6 {
			price.Codes, city.Codes = append(price.Codes, uint32(i+1)), append(city.Codes, uint32(i+1))
		}
	}
	bind := func(text string, o Options) (arrowbn.Condition, *arrowbn.Variable) {
		t.Helper()
		variables, err := Table(t.Context(), table, o)
		if err != nil {
			t.Fatal(err)
		}
		var nodes []arrowbn.Node
		for _, v := range variables {
			even := slices.Repeat([]float64{1 / float64(len(v.States))}, len(v.States))
			nodes = append(nodes, arrowbn.Node{Variable: v, Probabilities: even})
		}
		network, err := arrowbn.NewNetwork(nodes)
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := arrowbn.ParsePredicate(text)
		if err != nil {
			t.Fatal(err)
		}
		conditions, err := parsed.Bind(network)
		if err != nil {
			t.Fatal(err)
		}
		return conditions[0], variables[conditions[0].Variable()]
	}
	for text, cut := range map[string]float64{
		"price >= 37.1": 37.1, "price > 37.1": 37.1, "price < 37.25": 37.25, "price > 37.25": 37.5, "price = 51": 51,
		"city = 'c377'": 0, "city NOT IN ('c001', 'c399')": 0,
	} {
		for _, least := range []int64{0, LeastShared} {
			conceal := least > 0
			o := Options{Binning: Quantile, MaxCategories: 8, ConcealBelow: least}
			condition, v := bind(text, o)
			o.Keep = map[string][]arrowbn.Condition{v.Name: {condition}}
			condition, v = bind(text, o)
			if shares := condition.Finding().Weights; slices.ContainsFunc(shares, func(w float64) bool { return w > 0 && w < 1 }) {
				t.Errorf("%s takes the shares %v", text, shares)
			}
			if !conceal && !slices.ContainsFunc(v.States, func(s arrowbn.State) bool { return s.Low == cut }) {
				t.Errorf("%s gives no state that begins at %v", text, cut)
			}
		}
	}
}
