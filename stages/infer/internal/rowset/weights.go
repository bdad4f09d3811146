package rowset

import (
	"math/bits"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// mostClasses is the most distinct weights that get a bitmap each. A stratified sample has one for each stratum.
const mostClasses = 32

// A Sum adds up some rows: their number, their weights, and the variance of that weighted count. All three are
// equal where the table has no weights.
type Sum struct {
	Rows             int64
	Weight, Variance float64
}

// Add adds other rows to the sum.
func (s *Sum) Add(other Sum) {
	s.Rows += other.Rows
	s.Weight += other.Weight
	s.Variance += other.Variance
}

// Less returns the sum without a part of its rows.
func (s Sum) Less(part Sum) Sum {
	if part.Rows == s.Rows {
		return Sum{}
	}
	return Sum{Rows: s.Rows - part.Rows, Weight: s.Weight - part.Weight, Variance: s.Variance - part.Variance}
}

func (s Sum) times(n int64) Sum {
	return Sum{Rows: s.Rows * n, Weight: s.Weight * float64(n), Variance: s.Variance * float64(n)}
}

var plainRow = Sum{Rows: 1, Weight: 1, Variance: 1}

// A class is the rows that weigh alike.
type class struct {
	each Sum
	rows bitmap
}

// Weigh gives the table's rows weights, which may be nil. It must come before any other use of the table.
func (t *Table) Weigh(weights *arrowbn.Weights) {
	t.weights = weights
	if weights == nil {
		return
	}
	for row := range t.rows {
		each := t.sumOf(row)
		i := slices.IndexFunc(t.classes, func(c class) bool { return c.each == each })
		if i < 0 {
			i = len(t.classes)
			if i == mostClasses {
				t.classes = nil
				return
			}
			t.classes = append(t.classes, class{each: each, rows: make(bitmap, len(t.all))})
		}
		t.classes[i].rows[row/64] |= 1 << (row % 64)
	}
}

func (t *Table) sumOf(row int) Sum {
	return Sum{Rows: 1, Weight: t.weights.Of(row), Variance: t.weights.Variance(row)}
}

// Sum adds up the set's rows.
func (s *Set) Sum() Sum {
	t := s.table
	if t.weights == nil {
		return plainRow.times(s.Count())
	}
	var sum Sum
	if t.classes == nil {
		for i, word := range s.rows {
			for ; word != 0; word &= word - 1 {
				sum.Add(t.sumOf(i*64 + bits.TrailingZeros64(word)))
			}
		}
		return sum
	}
	shared := s.buffers[0] // which never holds the set's own rows
	for _, c := range t.classes {
		shared.intersect(s.rows, c.rows)
		sum.Add(c.each.times(shared.count()))
	}
	return sum
}

// Sums adds up the set's rows that have each of a column's codes, and visits the codes that have any, in order.
func (s *Set) Sums(c *Column, visit func(code uint32, sum Sum)) {
	if s.table.weights == nil {
		for code, count := range s.Frequencies(c) {
			if count > 0 {
				visit(uint32(code), plainRow.times(count))
			}
		}
		return
	}
	sums := make([]Sum, c.limit)
	for i, word := range s.rows {
		for ; word != 0; word &= word - 1 {
			row := i*64 + bits.TrailingZeros64(word)
			sums[c.codes[row]].Add(s.table.sumOf(row))
		}
	}
	for code, sum := range sums {
		if sum.Rows > 0 {
			visit(uint32(code), sum)
		}
	}
}
