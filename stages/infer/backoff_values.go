package infer

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Each value of a thin distribution gets the prior that it would have if it were asked about alone. Those priors
// are corrected apart, so with three values or more they need not add up to what the network's answers do. They
// are scaled by one factor so that they do. With two values the factor is 1.

// subDistributions finds priors for the values of one column, and remembers the sub-questions that they share.
type subDistributions struct {
	*Model
	target  key
	table   *crosstab // by the target
	classes []arrowbn.Value
	known   map[string][]Tally
}

// estimates gives the best estimate of each class, from the network's answers and the counts under a given.
func (s *subDistributions) estimates(given event, network []float64, group groupTally) []Estimate {
	parts := given.conjuncts()
	var subs [][]Tally
	for _, kept := range subsetsToAsk(len(parts)) {
		subs = append(subs, s.tallies(someOf(parts, kept)))
	}
	found, priors := make([]counts, len(network)), make([]float64, len(network))
	ofClass := make([]Tally, len(subs))
	var before, after float64
	for i, class := range s.classes {
		for j := range subs {
			ofClass[j] = subs[j][i]
		}
		found[i] = countsOf(group.matched, group.byClass[class])
		priors[i] = Tally{network[i], found[i].sampleHits, found[i].sampleRows}.corrected(len(parts), ofClass)
		before += network[i]
		after += priors[i]
	}
	scale := 1.0
	if !slices.Equal(priors, network) {
		scale = before / after
	}
	estimates := make([]Estimate, len(network))
	for i := range estimates {
		estimates[i] = s.blendPrior(min(1, priors[i]*scale), network[i], found[i])
	}
	return estimates
}

// isThin reports whether too few of a group's rows bear on any of the classes.
func (s *subDistributions) isThin(group groupTally) bool {
	return slices.ContainsFunc(s.classes, func(class arrowbn.Value) bool {
		return countsOf(group.matched, group.byClass[class]).sampleRows < plentyOfRows
	})
}

// tallies gives each class's tally under a given.
func (s *subDistributions) tallies(given event) []Tally {
	text := given.String()
	tallies, known := s.known[text]
	if known {
		return tallies
	}
	if s.known == nil {
		s.known = map[string][]Tally{}
		if portions, err := (&inquiry{Model: s.Model}).portions(s.target); err == nil {
			s.target.portions = portions
		}
	}
	tallies = make([]Tally, len(s.classes))
	// A sub-question that has no answer shows no error.
	expected, forecastErr := s.forecastGiven(given, []key{s.target})
	counted, countErr := s.tallyClasses(given, nil, s.table)
	if expected != nil && forecastErr == nil && countErr == nil {
		for i, class := range s.classes {
			found := countsOf(counted[0].matched, counted[0].byClass[class])
			tallies[i] = Tally{expected.chance(s.classes[i : i+1]), found.sampleHits, found.sampleRows}
		}
	}
	s.known[text] = tallies
	return tallies
}
