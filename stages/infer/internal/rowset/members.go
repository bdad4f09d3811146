package rowset

import (
	"iter"
	"math/bits"
)

// Members visits the set's rows in order, each with its own weight and variance.
func (s *Set) Members() iter.Seq2[int, Sum] {
	return func(yield func(int, Sum) bool) {
		for i, word := range s.rows {
			for ; word != 0; word &= word - 1 {
				row := i*64 + bits.TrailingZeros64(word)
				if !yield(row, s.table.sumOf(row)) {
					return
				}
			}
		}
	}
}
