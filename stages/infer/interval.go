package infer

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// An answer has two sources. Counting the matching rows has no bias, but is noisy where they are few. The network
// pools all the rows, so it is steady, but it is biased wherever its graph or its states leave something out.
// This file combines the two, and puts an interval round the result.
//
// Every interval is the Jeffreys interval of an imagined sample whose frequency is the estimate p: the 5% and 95%
// points of Beta(p·n + ½, (1-p)·n + ½). Unlike p ± z·σ it stays within 0 and 1, and keeps its width when there
// are no hits. So all that is left to choose is n, the effective sample size.

const (
	// DefaultNetworkWeight is how many matching rows the network's answer counts as, where none were held out to tell.
	DefaultNetworkWeight = 10
	// tail is the probability outside each end of the interval, and tailZ its normal quantile.
	tail  = 0.05
	tailZ = 1.6448536269514722
	// unconfirmedRows bounds the effective sample size of a network's answer that no matching row bears out.
	unconfirmedRows = 8
	// usualNetworkError stands in for the mean error of a network that has no report card.
	usualNetworkError = 0.04
)

// BestEstimate is an answer's probability: (hits + weight·network) / (rows + weight). That is the posterior mean
// under a Beta prior that is centred on the network's answer and counts as weight rows.
func BestEstimate(network, hits, rows, weight float64) float64 {
	if rows == 0 {
		return network
	}
	return min(1, (hits+weight*network)/(rows+weight))
}

// blend gives the best estimate and its interval. With m the network's weight, the effective sample size is
//
//	n = rows + 1 / (1/m + 1/(rows + unconfirmedRows))
//
// The network is right only on average, so it counts for its full m once enough rows could have shown it wrong.
// If they do show it wrong, the estimate has the bias b = excess · m/(rows + m). Then n shrinks until the
// variance s/n takes that in too: s/n' = s/n + b², where s is p(1-p), kept off zero by half a row.
func (m *Model) blend(network float64, found counts) Estimate {
	hits, rows := found.sampleHits, found.sampleRows
	weight := m.networkWeight()
	p := BestEstimate(network, hits, rows, weight)
	size := rows + combined(weight, rows+unconfirmedRows)
	bias := excess(network, hits, rows, 1) * weight / (rows + weight)
	if bias > 0 {
		spread := (p*(1-p)*size + 0.5) / (size + 1)
		size = spread / (spread/size + bias*bias)
	}
	e := Estimate{Probability: p, Network: network, Hits: new(found.hits)}
	e.setInterval(size)
	return e
}

// excess is how far a frequency lies from p, beyond that many standard errors and a continuity correction of
// half a row: |hits/rows - p| - errors·√(p(1-p)/rows) - ½/rows. It is negative where chance explains the gap.
func excess(p, hits, rows, errors float64) float64 {
	if rows == 0 {
		return 0
	}
	return math.Abs(hits/rows-p) - errors*math.Sqrt(p*(1-p)/rows) - 0.5/rows
}

// combined is the size of a sample that has the errors of two samples of sizes a and b together. Variances add,
// and each is in inverse proportion to its sample's size, so 1/combined = 1/a + 1/b.
func combined(a, b float64) float64 { return a * b / (a + b) }

// alone is the network's answer with the interval of a sample of that size, or none if the size is zero.
func alone(network, size float64) Estimate {
	e := Estimate{Probability: network, Network: network}
	if size > 0 {
		e.setInterval(size)
	}
	return e
}

// networkRows is the effective sample size without kept rows: the rows that it expects to have met
// the given, limited by its own error on held-out rows. It is zero where no sample says anything.
func (q *inquiry) networkRows() float64 {
	if q.manifest.TotalRows <= 0 || q.forced != nil {
		return 0
	}
	expected := 0.0
	if chance, err := q.chance(); err == nil && !q.anyUnseen() {
		expected = q.manifest.EffectiveRows() * chance
	}
	meanError := usualNetworkError
	if card := q.manifest.ReportCard; card != nil && card.Questions.Count > 0 && card.Questions.NetworkError > 0 {
		meanError = card.Questions.NetworkError
	}
	// A normal error's variance is pi/2 times its mean size squared, and p(1-p) is about 0.16 on most questions.
	return combined(0.16/(math.Pi/2*meanError*meanError), expected+combined(q.networkWeight(), unconfirmedRows))
}

// setInterval gives the Jeffreys interval of a sample of that size, stretched at 0 and 1 to hold the estimate.
func (e *Estimate) setInterval(size float64) {
	p := e.Probability
	a, b := p*size+0.5, (1-p)*size+0.5
	ends := &[2]float64{min(p, lowerQuantile(a, b)), max(p, 1-lowerQuantile(b, a))}
	e.Low, e.High = &ends[0], &ends[1]
}

// lowerQuantile returns the point of Beta(a, b) that has probability tail below it, for a and b of 0.5 or more.
// It works on the log odds, which are nearly normal: a Cornish-Fisher expansion is close enough
// for large a and b, and starts Newton's method otherwise. The cumulants of the log odds are ψ(a) - ψ(b),
// ψ'(a) + ψ'(b) and ψ"(a) - ψ"(b), here from the first terms of their series. A general inverse of the incomplete
// beta function would take longer than the rest of the answer.
func lowerQuantile(a, b float64) float64 {
	const large, mostSteps = 20, 30
	mean := math.Log(a/b) - 0.5/a + 0.5/b - 1/(12*a*a) + 1/(12*b*b)
	variance := 1/a + 1/b + 0.5/(a*a) + 0.5/(b*b)
	skew := 1/(b*b) - 1/(a*a)
	odds := mean - tailZ*math.Sqrt(variance) + skew/variance*(tailZ*tailZ-1)/6
	x := 1 / (1 + math.Exp(-odds))
	if min(a, b) >= large {
		return x
	}
	logBeta := mathext.Lbeta(a, b)
	for range mostSteps {
		below := mathext.RegIncBeta(a, b, x)
		density := math.Exp(a*math.Log(x) + b*math.Log1p(-x) - logBeta)
		step := math.Log(below/tail) * below / density // the log of the tail is concave, so this converges
		odds -= step
		x = 1 / (1 + math.Exp(-odds))
		if math.Abs(step) < 0.01 {
			break
		}
	}
	return x
}
