package infer

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A graph leaves out ties that are too weak to pay for an edge, though several of them together may matter. A question
// that few rows match has sub-questions that many do, and these show where the network errs. For each,
//
//	d = logit((hits + 20·network) / (rows + 20)) - logit(network).
//
// The prior of the question is the network's answer, with its log-odds moved by 0.67 of the sum of d over each
// condition alone, and by 0.6 of the mean of d over all the conditions but one. The shares are below 1 because the
// sub-questions overlap. Since d only changes sign for the opposite target, complements still sum to one.

const (
	subQuestionWeight          = 20
	aloneShare, allButOneShare = 0.67, 0.6
	// leastChance keeps log-odds finite, and mostShift bounds what many overlapping conditions can add up to.
	leastChance, mostShift = 0.002, 4
	// The move fades between these numbers of matching rows, past which the prior hardly counts.
	thinRows, plentyOfRows = 50, 150
	// mostLeftOut bounds the conditions that are left out in turn, each of which takes an inference on all the others.
	mostLeftOut = 12
)

// A Tally is the network's answer to a question, with the rows that match it and the hits among those.
type Tally struct{ Network, Hits, Rows float64 }

// Prior returns what a question's matching rows are blended with. Ask gives the tally of the same target under only
// some of the conditions, which are numbered from 0, or the zero Tally if there is none.
func Prior(whole Tally, conditions int, ask func(kept []int) Tally) float64 {
	if !whole.isThin() {
		return whole.Network
	}
	var tallies []Tally
	for _, kept := range subsetsToAsk(conditions) {
		tallies = append(tallies, ask(kept))
	}
	return whole.corrected(conditions, tallies)
}

// isThin reports whether sub-questions could move a question's prior.
func (t Tally) isThin() bool { return t.Rows < plentyOfRows && 0 < t.Network && t.Network < 1 }

// subsetsToAsk lists the conditions of each sub-question: each one alone, and then any sets of all but one.
func subsetsToAsk(conditions int) (subsets [][]int) {
	if conditions < 2 {
		return nil
	}
	all := make([]int, conditions)
	for i := range all {
		all[i] = i
		subsets = append(subsets, all[i:i+1])
	}
	if 2 < conditions && conditions <= mostLeftOut {
		for out := range all {
			subsets = append(subsets, slices.Concat(all[:out], all[out+1:]))
		}
	}
	return subsets
}

// corrected is a question's prior, from the tallies of its subsetsToAsk.
func (t Tally) corrected(conditions int, tallies []Tally) float64 {
	if len(tallies) == 0 || !t.isThin() {
		return t.Network
	}
	var alone, allButOne float64
	for _, sub := range tallies[:conditions] {
		alone += sub.networkError()
	}
	for _, sub := range tallies[conditions:] {
		allButOne += sub.networkError()
	}
	if conditions == 2 {
		allButOne = alone
	}
	fade := min(1, (plentyOfRows-t.Rows)/(plentyOfRows-thinRows))
	shift := aloneShare*alone + allButOneShare*allButOne/float64(conditions)
	odds := t.Network / (1 - t.Network) * math.Exp(fade*within(shift, -mostShift, mostShift))
	return odds / (1 + odds)
}

// networkError is d.
func (t Tally) networkError() float64 {
	logit := func(p float64) float64 {
		p = within(p, leastChance, 1-leastChance)
		return math.Log(p / (1 - p))
	}
	return logit(BestEstimate(t.Network, t.Hits, t.Rows, subQuestionWeight)) - logit(t.Network)
}

// subQuestions finds priors for one target, and remembers the sub-questions that they share.
type subQuestions struct {
	*Model
	target event
	known  map[string]Tally
}

// estimate gives the best estimate of the target, from the network's answer and the counts under a given.
func (s *subQuestions) estimate(given event, network float64, found counts) Estimate {
	if found.sampleRows >= plentyOfRows {
		return s.blend(network, found)
	}
	parts := given.conjuncts()
	prior := Prior(Tally{network, found.sampleHits, found.sampleRows}, len(parts), func(kept []int) Tally {
		return s.tally(someOf(parts, kept))
	})
	return s.blendPrior(prior, network, found)
}

func someOf(parts []event, kept []int) (some event) {
	for _, i := range kept {
		some = some.and(parts[i])
	}
	return some
}

// blendPrior is blend where the network's answer may have been corrected.
func (m *Model) blendPrior(prior, network float64, found counts) Estimate {
	e := m.blend(prior, found)
	if prior != network {
		e.Network, e.Prior = network, &prior
	}
	return e
}

func (s *subQuestions) tally(given event) Tally {
	text := given.String()
	t, known := s.known[text]
	if known {
		return t
	}
	// A sub-question that has no answer shows no error.
	if network, err := s.networkAnswer(s.target, given); err == nil {
		found := s.kept.counts(s.target, given)
		t = Tally{network, found.sampleHits, found.sampleRows}
	}
	if s.known == nil {
		s.known = map[string]Tally{}
	}
	s.known[text] = t
	return t
}

// networkAnswer is the network's own probability of a target.
func (m *Model) networkAnswer(target, given event) (float64, error) {
	q, err := m.inquire(target, given)
	if err != nil {
		return 0, err
	}
	return q.infer()
}

// withGroup adds a group's values to a given. Keys that are computed add nothing.
func (m *Model) withGroup(given event, keys []key, classes []arrowbn.Value) event {
	for i, k := range keys {
		text := predicate.QuoteName(k.field.Name) + " IS NOT DISTINCT FROM " + k.field.Literal(classes[i])
		if k.ranges != nil && !classes[i].Null {
			text = k.ranges.Condition(int(classes[i].Number))
		}
		if k.variable < 0 {
			continue
		}
		if group, err := m.parseEvent(text); err == nil {
			given = given.and(group)
		}
	}
	return given
}
