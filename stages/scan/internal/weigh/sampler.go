// Package weigh samples a table whose rows have weights, and turns weighted rows into plain ones.
package weigh

import (
	"cmp"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
)

// A Sampler adds up a stream of weights, and samples their rows in memory that follows the sample.
//
// A uniform sample could miss the one row that holds half of the weight. So each row has the priority
// weight / draw, with draw even between 0 and 1, and the rows of highest priority are taken (the priority sampling
// of Duffield, Lund and Thorup). With t the highest priority that is left out, a row's chance is min(1, weight / t).
type Sampler struct {
	Rows  int64
	Total float64

	squares float64
	seed    uint64
	limit   int
	rows    []row
	// threshold is t so far. It is 0 while no row has been left out.
	threshold float64
}

type row struct {
	place            uint64
	weight, priority float64
}

// NewSampler returns a sampler of at most limit rows.
func NewSampler(seed uint64, limit int) *Sampler { return &Sampler{seed: seed, limit: limit} }

// Add takes a row whose weight is above zero.
func (s *Sampler) Add(at uint64, weight float64) {
	s.Rows++
	s.Total += weight
	s.squares += float64(weight * weight)
	priority := weight / place.Draw(s.seed, at)
	if priority <= s.threshold {
		return
	}
	s.rows = append(s.rows, row{place: at, weight: weight, priority: priority})
	if len(s.rows) > 2*s.limit {
		s.prune()
	}
}

func (s *Sampler) prune() {
	if len(s.rows) <= s.limit {
		return
	}
	slices.SortFunc(s.rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.place, b.place))
	})
	s.threshold, s.rows = s.rows[s.limit].priority, s.rows[:s.limit]
}

// EffectiveRows is Kish's effective sample size, (Σw)² / Σw².
func (s *Sampler) EffectiveRows() float64 {
	if s.squares == 0 {
		return float64(s.Rows)
	}
	return s.Total * s.Total / s.squares
}

// Sample returns the sampled rows in the order of their places. Repeats has their own weights, and Values what
// they stand for: a row that was certain stands for itself, and the others share the rest of the total evenly.
func (s *Sampler) Sample() (places []uint64, weights *arrowbn.Weights) {
	s.prune()
	slices.SortFunc(s.rows, func(a, b row) int { return cmp.Compare(a.place, b.place) })
	rest, uncertain := s.Total, 0.0
	for _, r := range s.rows {
		if r.weight >= s.threshold {
			rest -= r.weight
		} else {
			uncertain++
		}
	}
	weights = new(arrowbn.Weights)
	for _, r := range s.rows {
		value := r.weight
		if r.weight < s.threshold {
			value = max(r.weight, rest/uncertain)
		}
		places = append(places, r.place)
		weights.Values = append(weights.Values, value)
		weights.Repeats = append(weights.Repeats, r.weight)
	}
	return places, weights
}
