package validate

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/infer"
)

const (
	// commonRows is how many held-out rows make a frequency that is worth comparing with.
	commonRows = 20
	bands      = 10
)

// An answer is a question, the network's answer to it, and its target's share of the training rows.
type answer struct {
	*question
	network, base float64
	// prior is what the counts are blended with.
	prior float64
}

func (a answer) truth() float64 { return a.heldOut.hits / a.heldOut.matched }

// estimate is what a model that kept the training rows would answer. The exam has counted them already.
func (a answer) estimate(weight float64) float64 {
	return infer.BestEstimate(a.prior, a.train.hits, a.train.matched, weight)
}

func (a answer) counting() float64 {
	if a.train.matched == 0 {
		return a.base
	}
	return a.train.hits / a.train.matched
}

// brier is the mean squared error of a guess on the held-out rows that match.
func (a answer) brier(guess float64) float64 { return guess*guess - 2*guess*a.truth() + a.truth() }

// bestWeight returns the network weight with the least Brier score, which the rare questions settle, since the
// weight hardly touches the rest. A penalty holds the choice near the default where the questions say little.
func bestWeight(answers []answer) float64 {
	const penalty = 0.5 // about what chance alone moves the sum by
	best, least := 0.0, math.Inf(1)
	for _, weight := range []float64{3, 5, 7, infer.DefaultNetworkWeight, 14, 20, 28, 40, 56, 80} {
		score := penalty * math.Pow(math.Log(weight/infer.DefaultNetworkWeight), 2)
		for _, a := range answers {
			score += a.brier(a.estimate(weight))
		}
		if score < least {
			best, least = weight, score
		}
	}
	return best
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
