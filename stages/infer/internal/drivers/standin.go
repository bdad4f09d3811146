package drivers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// findStandIn looks for a driver that the later ones have made needless. A column that blends several causes, as a
// total does its parts, is taken before any of them.
func (f *selection) findStandIn() bool {
	for i := range len(f.drivers) - 1 {
		if f.isNeedless(i) {
			f.standIns = append(f.standIns, f.drivers[i].Candidate)
			return true
		}
	}
	return false
}

// isNeedless reports whether the other terms, refitted without one, leave no more error than chance would. The rise in
// squared error, over the variance of one effect, then follows a chi-squared distribution.
func (f *selection) isNeedless(i int) bool {
	const progress = 0.7 // backfitting goes on while each pass cuts the rise to this part
	dropped := f.terms[i]
	residuals := slices.Clone(f.residuals)
	var whole moments
	for row, group := range dropped.groupOf {
		whole.add(f.rows[row], residuals[row])
		residuals[row] += dropped.effects[group]
	}
	var others []*term
	for _, t := range slices.Concat(f.terms[:i], f.terms[i+1:]) {
		others = append(others, &term{groupOf: t.groupOf, effects: slices.Clone(t.effects)})
	}
	freedom := max(1, float64(len(dropped.effects)-2)) // one group is NULL's, which is often empty
	left, last := f.squaredError(f.residuals), math.Inf(1)
	for {
		f.backfit(others, residuals)
		rise := f.squaredError(residuals) - left
		if rise <= f.leastGain || mathext.GammaIncRegComp(freedom/2, rise*whole.weight/whole.squares/2) > falseAlarms {
			return true
		}
		if rise > progress*last {
			return false
		}
		last = rise
	}
}
