package arrowbn

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// maxSampledBoxes bounds the samplers that one given takes, each with its own lists of values.
	maxSampledBoxes = 32
	// clauseTries is how many rows are drawn in search of one that meets the clauses: about a second of them.
	clauseTries = 500_000
)

// A clauseSampler draws rows that meet clauses. Where those are a few boxes, it picks one by its probability and
// draws from it, however rare it is. Otherwise it draws rows until one meets them.
type clauseSampler struct {
	meets    func([]Value) (bool, error)
	samplers []*Sampler
	sums     []float64 // the probability of each sampler's box, and of those before it
}

// NewEventSampler returns a sampler of rows in which an event happens. It must be bound to this network.
func (n *Network) NewEventSampler(seed uint64, given Event) (*Sampler, error) {
	s, err := n.NewSampler(seed, given.Conditions...)
	if err != nil || given.Clauses == nil {
		return s, err
	}
	formula := given.Formula()
	s.clauses = &clauseSampler{meets: formula.Evaluator()}
	boxes, ok := formula.Boxes(maxSampledBoxes)
	if !ok {
		return s, nil
	}
	total := 0.0
	for _, box := range boxes {
		findings := make([]Finding, len(box))
		for i, c := range box {
			findings[i] = c.Finding()
		}
		log, err := n.LogProbability(findings)
		if err != nil {
			return nil, err
		}
		if math.Exp(log) == 0 {
			continue
		}
		sampler, err := n.NewSampler(s.random.Uint64(), box...)
		if errors.Is(err, ErrImpossible) {
			continue
		}
		if err != nil {
			return nil, err
		}
		total += math.Exp(log)
		s.clauses.samplers, s.clauses.sums = append(s.clauses.samplers, sampler), append(s.clauses.sums, total)
	}
	return s, nil
}

func (c *clauseSampler) next(s *Sampler) ([]Value, error) {
	for range clauseTries {
		from := s
		if c.samplers != nil {
			at, _ := slices.BinarySearch(c.sums, s.random.Float64()*c.sums[len(c.sums)-1])
			from = c.samplers[at]
		}
		row, err := from.nextMeetingConditions()
		if err != nil {
			return nil, err
		}
		if meets, err := c.meets(row); meets || err != nil {
			return row, err
		}
	}
	return nil, fault.NoAnswer("none of %d rows that were drawn meets the given, so it is too rare to sample; "+
		"narrow it with conditions on single columns", clauseTries)
}

// Draws returns a function that draws a value from one of the variable's states, by the counts of its cells. If a
// condition is given, the value meets it.
func (v *Variable) Draws(given *Condition) func(state int, random *rand.Rand) Value {
	mixtures := v.mixtures(valueSet{}.not())
	if given != nil {
		for state, meeting := range given.mixtures() {
			if len(meeting) > 0 {
				mixtures[state] = meeting
			}
		}
	}
	return func(state int, random *rand.Rand) Value { return mixtures[state].draw(random, &v.Field) }
}
