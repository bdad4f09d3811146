package infer_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/fit"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// columnOf encodes raw values.
func columnOf(field arrowbn.Field, values []arrowbn.Value) *arrowbn.Column {
	field.Source = cmp.Or(field.Source, field.Name)
	c := &arrowbn.Column{Field: field, Codes: make([]uint32, len(values))}
	order := func(a, b arrowbn.Value) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Text, b.Text))
	}
	distinct := slices.DeleteFunc(slices.Clone(values), func(v arrowbn.Value) bool { return v.Null })
	slices.SortFunc(distinct, order)
	distinct = slices.Compact(distinct)
	for _, v := range distinct {
		if field.Kind == arrowbn.Text {
			c.Texts = append(c.Texts, v.Text)
		} else {
			c.Numbers = append(c.Numbers, v.Number)
		}
	}
	for row, v := range values {
		if place, _ := slices.BinarySearchFunc(distinct, v, order); !v.Null {
			c.Codes[row] = uint32(place + 1)
		}
	}
	return c
}

// contentsOf fits a network to a table, with the parents given by column index.
func contentsOf(t testing.TB, table *arrowbn.Table, parents map[int][]int) *artifacts.Contents {
	t.Helper()
	vars, err := discretize.Table(t.Context(), table, discretize.Options{})
	if err != nil {
		t.Fatal(err)
	}
	lists := make([][]int, len(vars))
	for child, list := range parents {
		lists[child] = list
	}
	counts, err := tally.Table(t.Context(), table, vars, lists)
	if err != nil {
		t.Fatal(err)
	}
	network, err := fit.Network(t.Context(), counts, fit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &artifacts.Contents{Network: network, Rows: table,
		Manifest: artifacts.Manifest{RunID: "run", TotalRows: int64(table.Rows()), NetworkWeight: 20}}
}

func modelOf(t testing.TB, c *artifacts.Contents) *infer.Model {
	t.Helper()
	m, err := infer.New(c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}
