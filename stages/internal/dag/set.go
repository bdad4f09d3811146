package dag

import (
	"iter"
	"math/bits"
)

// A Set holds variables, one bit each. Sets that meet in one call must be of one size.
type Set []uint64

// NewSet returns an empty set with room for n variables.
func NewSet(n int) Set { return make(Set, (n+63)/64) }

// NewSets returns an empty set for each of n variables.
func NewSets(n int) []Set {
	words := (n + 63) / 64
	all, sets := make(Set, n*words), make([]Set, n)
	for i := range sets {
		sets[i] = all[i*words : (i+1)*words]
	}
	return sets
}

// Has reports whether v is in the set.
func (s Set) Has(v int) bool { return s[v>>6]&(1<<(v&63)) != 0 }

// Add puts v in the set.
func (s Set) Add(v int) { s[v>>6] |= 1 << (v & 63) }

// Remove takes v out of the set.
func (s Set) Remove(v int) { s[v>>6] &^= 1 << (v & 63) }

// Join adds the members of t.
func (s Set) Join(t Set) {
	for i, word := range t {
		s[i] |= word
	}
}

// Outside counts the members that t lacks.
func (s Set) Outside(t Set) int {
	n := 0
	for i, word := range s {
		n += bits.OnesCount64(word &^ t[i])
	}
	return n
}

// All yields the members in rising order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
