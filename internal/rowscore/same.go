package rowscore

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// sameEvent reports whether two targets hold in the same combinations of states or, if sign is -1, in opposite ones.
//
// One event can be cut into boxes in many ways, so the boxes are not compared. Each target is taken as a function of
// the combinations, and the mean of (a − b)², or of (a + b − 1)², is worked out from the boxes' overlaps.
func (e *Engine) sameEvent(a, b []arrowbn.Finding, sign float64) bool {
	const rounding = 1e-13
	byVariable := func(f, g arrowbn.Finding) int { return f.Variable - g.Variable }
	a, b = slices.SortedFunc(slices.Values(a), byVariable), slices.SortedFunc(slices.Values(b), byVariable)
	if slices.CompareFunc(a, b, byVariable) != 0 {
		return false
	}
	squares := e.overlap(a, a) + e.overlap(b, b)
	if sign > 0 {
		return squares-2*e.overlap(a, b) <= rounding*squares
	}
	var always []arrowbn.Finding
	for _, f := range a {
		ones := slices.Repeat([]float64{1}, len(e.variable(f.Variable).States))
		always = append(always, arrowbn.Finding{Variable: f.Variable, Weights: ones})
	}
	return squares+2*e.overlap(a, b)-2*e.overlap(a, always)-2*e.overlap(b, always)+1 <= rounding
}

// overlap is the mean product of two targets over all combinations of states. They have the same variables in the
// same order, and a finding has the weights of each of its target's boxes in turn.
func (e *Engine) overlap(a, b []arrowbn.Finding) (sum float64) {
	size := func(f arrowbn.Finding) int { return len(e.variable(f.Variable).States) }
	for i := range len(a[0].Weights) / size(a[0]) {
		for j := range len(b[0].Weights) / size(b[0]) {
			product := 1.0
			for v := range a {
				states, shared := size(a[v]), 0.0
				for s := range states {
					shared += a[v].Weights[i*states+s] * b[v].Weights[j*states+s]
				}
				product *= shared / float64(states)
			}
			sum += product
		}
	}
	return sum
}
