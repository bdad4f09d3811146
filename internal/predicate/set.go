package predicate

import (
	"cmp"
	"iter"
	"slices"
)

// A Set is a union of ranges of numbers or of text. The zero Set is empty, and a Set never changes.
type Set[T cmp.Ordered] struct {
	// Below says whether the values before the first edge are in the set.
	Below bool
	// Edges rise strictly. Membership flips at each: an edge belongs with the values above it.
	Edges []T
}

// Span returns the values from low up to, but not including, high.
func Span[T cmp.Ordered](low, high T) Set[T] {
	if low >= high {
		return Set[T]{}
	}
	return Set[T]{Edges: []T{low, high}}
}

// Has reports whether x is in the set.
func (s Set[T]) Has(x T) bool {
	passed, onEdge := slices.BinarySearch(s.Edges, x)
	return s.Below != (passed%2 == 1) != onEdge
}

// Empty reports whether the set has no range.
func (s Set[T]) Empty() bool { return !s.Below && len(s.Edges) == 0 }

// Not returns the complement.
func (s Set[T]) Not() Set[T] { return Set[T]{!s.Below, s.Edges} }

// Or returns the union.
func (s Set[T]) Or(t Set[T]) Set[T] { return s.Not().And(t.Not()).Not() }

// And returns the intersection.
func (s Set[T]) And(t Set[T]) Set[T] {
	if len(s.Edges) == 0 {
		s, t = t, s
	}
	if len(t.Edges) == 0 {
		if t.Below {
			return s
		}
		return t
	}
	a, b, inA, inB := s.Edges, t.Edges, s.Below, t.Below
	both := Set[T]{inA && inB, make([]T, 0, len(a)+len(b))}
	for len(a)+len(b) > 0 {
		was := inA && inB
		stepA, stepB := len(b) == 0 || len(a) > 0 && a[0] <= b[0], len(a) == 0 || len(b) > 0 && b[0] <= a[0]
		var edge T
		if stepA {
			edge, a, inA = a[0], a[1:], !inA
		}
		if stepB {
			edge, b, inB = b[0], b[1:], !inB
		}
		if was != (inA && inB) {
			both.Edges = append(both.Edges, edge)
		}
	}
	return both
}

// Within yields the set's ranges, cut to those from low up to high, in order. Each excludes its upper end.
func (s Set[T]) Within(low, high T) iter.Seq2[T, T] {
	return func(yield func(T, T) bool) {
		i, onEdge := slices.BinarySearch(s.Edges, low)
		if onEdge {
			i++
		}
		for from := low; from < high; i++ {
			to := high
			if i < len(s.Edges) {
				to = min(to, s.Edges[i])
			}
			if s.Below != (i%2 == 1) && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// Fold joins items in pairs, which keeps a long chain of ORs from taking quadratic time. It needs one or more.
func Fold[T any](items []T, join func(a, b T) T) T {
	if len(items) == 1 {
		return items[0]
	}
	half := len(items) / 2
	return join(Fold(items[:half], join), Fold(items[half:], join))
}
