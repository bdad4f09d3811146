package validate

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/artifacts"
)

const (
	// DefaultNetworkWeight is how many matching rows the network's answer is worth where none were held out
	// to tell.
	DefaultNetworkWeight = 20
	// commonRows is how many held-out rows make a frequency that is worth comparing with.
	commonRows = 20
	bands      = 10
)

// An answer is a question, the network's answer to it, and its target's share of the training rows.
type answer struct {
	*question
	network, base float64
}

func (a answer) truth() float64 { return a.heldOut.hits / a.heldOut.matched }

func (a answer) estimate(weight float64) float64 {
	return (a.train.hits + weight*a.network) / (a.train.matched + weight)
}

func (a answer) counting() float64 {
	if a.train.matched == 0 {
		return a.base
	}
	return a.train.hits / a.train.matched
}

// brier is the mean squared error of a guess on the held-out rows that match.
func (a answer) brier(guess float64) float64 { return guess*guess - 2*guess*a.truth() + a.truth() }

// bestWeight returns the network weight under which the held-out hits are likeliest, if each question's true
// answer has the beta distribution that the weight implies, updated by the training rows. A weak prior holds
// the choice near the default where the questions say little.
func bestWeight(answers []answer) float64 {
	// The questions share rows, so each is worth far less than an independent trial.
	const priorStrength = 2
	best, bestScore := 0.0, math.Inf(-1)
	for _, weight := range []float64{3, 5, 7, 10, 14, DefaultNetworkWeight, 28, 40, 56, 80, 120} {
		score := -priorStrength * math.Pow(math.Log(weight/DefaultNetworkWeight), 2)
		for _, a := range answers {
			const margin = 1e-4
			p := min(max(a.network, margin), 1-margin)
			yes, no := a.train.hits+weight*p, a.train.matched-a.train.hits+weight*(1-p)
			score += logBeta(yes+a.heldOut.hits, no+a.heldOut.matched-a.heldOut.hits) - logBeta(yes, no)
		}
		if score > bestScore {
			best, bestScore = weight, score
		}
	}
	return best
}

func logBeta(a, b float64) float64 {
	x, _ := math.Lgamma(a)
	y, _ := math.Lgamma(b)
	sum, _ := math.Lgamma(a + b)
	return x + y - sum
}

func gradeAnswers(answers []answer, weight float64) (card artifacts.QuestionCard) {
	for _, a := range answers {
		share := 1 / float64(len(answers))
		card.Brier += share * a.brier(a.estimate(weight))
		card.NetworkBrier += share * a.brier(a.network)
		card.CountingBrier += share * a.brier(a.counting())
	}
	common := slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return a.heldOut.matched < commonRows })
	if len(common) == 0 {
		common = answers
	}
	for _, a := range common {
		share := 1 / float64(len(common))
		card.Error += share * math.Abs(a.estimate(weight)-a.truth())
		card.NetworkError += share * math.Abs(a.network-a.truth())
		card.CountingError += share * math.Abs(a.counting()-a.truth())
	}
	card.Count, card.Asked = len(common), len(answers)
	return card
}

// calibrate groups the best estimates by tenths, and leaves out the empty groups.
func calibrate(answers []answer, weight float64) []artifacts.CalibrationBand {
	all := make([]artifacts.CalibrationBand, bands)
	for _, a := range answers {
		p := a.estimate(weight)
		band := &all[min(int(p*bands), bands-1)]
		band.Count++
		band.Predicted += (p - band.Predicted) / float64(band.Count)
		band.Observed += (a.truth() - band.Observed) / float64(band.Count)
	}
	return slices.DeleteFunc(all, func(band artifacts.CalibrationBand) bool { return band.Count == 0 })
}
