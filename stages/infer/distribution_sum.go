package infer

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// sumToOne reconciles the estimates of a group's classes.
//
// Where rows have weights, each class has its own effective sample size n, and so leans on the network by its own
// amount. The estimates then need not sum to 1. Each is multiplied by exp(λ/(n+m)), where m is the network's
// weight, for the λ at which they do. So those that the rows settle best move least.
func (m *Model) sumToOne(list []StateEstimate, classes []arrowbn.Value, group groupTally) {
	if m.kept == nil || group.matched.Variance == group.matched.Weight || len(list) < 3 {
		return // the sizes are equal
	}
	slack := make([]float64, len(list))
	for i, class := range classes {
		slack[i] = 1 / (countsOf(group.matched, group.byClass[class]).sampleRows + m.networkWeight())
	}
	const steps, tolerance = 50, 1e-14
	for range steps { // of Newton's method, on the log of the sum
		var sum, slope float64
		for i, s := range list {
			sum += s.Probability
			slope += s.Probability * slack[i]
		}
		if !(math.Abs(sum-1) > tolerance && slope > 0) {
			break
		}
		step := min(-math.Log(sum)*sum/slope, 1/slices.Max(slack)) // a longer one could overflow
		for i := range list {
			list[i].Probability *= math.Exp(step * slack[i])
		}
	}
	for i := range list {
		e := &list[i].Estimate
		e.Probability = min(e.Probability, 1)
		e.Low, e.High = new(min(*e.Low, e.Probability)), new(max(*e.High, e.Probability))
	}
}
