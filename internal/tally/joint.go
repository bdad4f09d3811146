package tally

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A Joint is a table over the states of some of a network's variables, the last of which varies fastest.
type Joint[T int64 | float64] struct {
	Variables []int
	Entries   []T
}

// FamilyOf returns a node's counts, as a table over its parents and then itself.
func FamilyOf(nodes []arrowbn.Node, child int) Joint[int64] {
	return Joint[int64]{Variables: append(slices.Clone(nodes[child].Parents), child), Entries: nodes[child].Counts}
}

// Marginal sums out all the variables but those in keep, and puts those in keep's order.
func (j Joint[T]) Marginal(nodes []arrowbn.Node, keep ...int) Joint[T] {
	// One step in the state of the i-th variable moves strides[i] cells in the result.
	strides := make([]int, len(j.Variables))
	size := 1
	for _, v := range slices.Backward(keep) {
		strides[slices.Index(j.Variables, v)] = size
		size *= len(nodes[v].Variable.States)
	}
	sums := make([]T, size)
	states := make([]int, len(j.Variables))
	into := 0
	for _, entry := range j.Entries {
		sums[into] += entry
		for i := len(states) - 1; i >= 0; i-- {
			states[i]++
			into += strides[i]
			if states[i] < len(nodes[j.Variables[i]].Variable.States) {
				break
			}
			into -= states[i] * strides[i]
			states[i] = 0
		}
	}
	return Joint[T]{Variables: keep, Entries: sums}
}

// Spread lays the table out for variables that have gained states. State s of variable v becomes moved[v][s], and
// the new states' cells are zero.
func (j Joint[T]) Spread(vars []*arrowbn.Variable, moved [][]int) Joint[T] {
	size := 1
	for _, v := range j.Variables {
		size *= len(vars[v].States)
	}
	spread := make([]T, size)
	for from, entry := range j.Entries {
		into, stride := 0, 1
		for _, v := range slices.Backward(j.Variables) {
			into += moved[v][from%len(moved[v])] * stride
			from /= len(moved[v])
			stride *= len(vars[v].States)
		}
		spread[into] = entry
	}
	return Joint[T]{Variables: j.Variables, Entries: spread}
}
