package rowset

import "math/bits"

// Intersect drops the rows that are not in another set of the same table, which it only reads.
func (s *Set) Intersect(other *Set) {
	s.buffers[0].intersect(s.rows, other.rows)
	s.takeSpare()
}

// Subtract drops the rows that are in another set of the same table, which it only reads.
func (s *Set) Subtract(other *Set) {
	s.buffers[0].merge(s.table.none, s.rows, other.rows, s.table.all)
	s.takeSpare()
}

// Filter drops the rows that fail a test, trying each in order.
func (s *Set) Filter(passes func(row int) bool) {
	kept := s.buffers[0]
	for i, word := range s.rows {
		kept[i] = word
		for ; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word)
			if !passes(i*64 + bit) {
				kept[i] &^= 1 << bit
			}
		}
	}
	s.takeSpare()
}

// Has reports whether a row is in the set.
func (s *Set) Has(row int) bool { return s.rows[row/64]>>(row%64)&1 == 1 }

// EachWeight visits the set's rows in order, with their weights.
func (s *Set) EachWeight(visit func(row int, weight float64)) {
	for i, word := range s.rows {
		for ; word != 0; word &= word - 1 {
			row := i*64 + bits.TrailingZeros64(word)
			visit(row, s.table.weights.Of(row))
		}
	}
}
