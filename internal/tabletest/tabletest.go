// Package tabletest makes tables in memory for tests.
package tabletest

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// NullText stands for NULL among texts, as NaN does among numbers.
const NullText = "\x00"

// Numbers returns a column of any kind but text, with a value for each row.
func Numbers(name string, kind arrowbn.Kind, rows int, value func(row int) float64) *arrowbn.Column {
	c := &arrowbn.Column{Field: arrowbn.Field{Name: name, Source: name, Kind: kind}}
	c.Numbers, c.Codes = encode(rows, value, math.IsNaN)
	return c
}

// Texts returns a column of text, with a value for each row.
func Texts(name string, rows int, value func(row int) string) *arrowbn.Column {
	c := &arrowbn.Column{Field: arrowbn.Field{Name: name, Source: name, Kind: arrowbn.Text}}
	c.Texts, c.Codes = encode(rows, value, func(text string) bool { return text == NullText })
	return c
}

// Of returns a table of the columns.
func Of(columns ...*arrowbn.Column) *arrowbn.Table { return &arrowbn.Table{Columns: columns} }

// At returns a row's number, or NaN for NULL.
func At(c *arrowbn.Column, row int) float64 {
	if c.Codes[row] == 0 {
		return math.NaN()
	}
	return c.Numbers[c.Codes[row]-1]
}

func encode[T cmp.Ordered](rows int, value func(int) T, null func(T) bool) (distinct []T, codes []uint32) {
	values := make([]T, rows)
	for row := range values {
		values[row] = value(row)
	}
	distinct = slices.DeleteFunc(slices.Clone(values), null)
	slices.Sort(distinct)
	distinct, codes = slices.Compact(distinct), make([]uint32, rows)
	for row, v := range values {
		if !null(v) {
			i, _ := slices.BinarySearch(distinct, v)
			codes[row] = uint32(i + 1)
		}
	}
	return distinct, codes
}
