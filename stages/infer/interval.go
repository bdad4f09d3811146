package infer

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

const (
	// tail is the probability outside each end of the interval, and tailZ its normal quantile.
	tail  = 0.05
	tailZ = 1.6448536269514722
	// unconfirmedRows is the most that the network is worth, in the interval, when no row bears it out.
	unconfirmedRows = 8
	// usualNetworkError stands in for the mean error of a network that has no report card.
	usualNetworkError = 0.04
)

// blend weighs the count against the network. The interval is that of a sample whose frequency is the
// estimate. Its size is the matched rows plus the network's worth, which grows with the rows that could have
// shown it wrong, and the size shrinks if they do.
func (m *Model) blend(network float64, hits, matched int64) Estimate {
	weight, rows := m.networkWeight(), float64(matched)
	p := network
	if matched > 0 {
		p = min(1, (float64(hits)+weight*network)/(rows+weight))
	}
	size := rows + combined(weight, rows+unconfirmedRows)
	if bias := excess(network, hits, matched, 1) * weight / (rows + weight); bias > 0 {
		spread := (p*(1-p)*size + 0.5) / (size + 1)
		size = spread / (spread/size + bias*bias)
	}
	e := Estimate{Probability: p, Network: network, Hits: &hits}
	e.setInterval(size)
	return e
}

// excess is how far a frequency lies from p, beyond that many standard errors and half a row.
func excess(p float64, hits, matched int64, errors float64) float64 {
	if matched == 0 {
		return 0
	}
	rows := float64(matched)
	return math.Abs(float64(hits)/rows-p) - errors*math.Sqrt(p*(1-p)/rows) - 0.5/rows
}

// combined is the size of a sample that has the errors of two samples of sizes a and b together.
func combined(a, b float64) float64 { return a * b / (a + b) }

// alone is the network's answer with the interval of a sample of that size, or none if the size is zero.
func alone(network, size float64) Estimate {
	e := Estimate{Probability: network, Network: network}
	if size > 0 {
		e.setInterval(size)
	}
	return e
}

// networkRows is what the network's answer is worth without kept rows: the rows that it expects to have met
// the given, limited by its own error on held-out rows. It is zero where no sample says anything.
func (q *inquiry) networkRows() float64 {
	if q.manifest.TotalRows <= 0 || q.forced != nil {
		return 0
	}
	expected := 0.0
	if log, err := q.network.LogProbability(q.evidence); err == nil && !q.anyUnseen() {
		expected = float64(q.manifest.TotalRows) * math.Exp(log)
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
// for large a and b, and starts Newton's method otherwise.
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
		if x = 1 / (1 + math.Exp(-odds)); math.Abs(step) < 0.01 {
			break
		}
	}
	return x
}
