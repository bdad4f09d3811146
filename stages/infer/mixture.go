package infer

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// The network takes evidence on each variable apart, which is a box. A given with clauses, such as a = 1 OR b = 2,
// is put to it as a mixture of boxes that do not overlap:
//
//	P(x | given) = Σ share(box) · P(x | box), where share(box) = P(box) / P(given).
//
// That is exact. Where a clause is no union of boxes, as a > b is not, the boxes come from mixture_estimate.go.

// maxBoxes bounds the inferences of one exact answer. Past it, the answer is estimated.
const maxBoxes = 1024

// A weightedBox is a part of a given, with its share of the given's probability.
type weightedBox struct {
	share    float64
	evidence []arrowbn.Finding
	// conditions are the box's own, beside the given's. An estimated box has none.
	conditions arrowbn.Box
}

// mixture returns the given as boxes, whose shares add up to 1.
func (q *inquiry) mixture() ([]weightedBox, error) {
	if q.givenClauses == nil {
		return []weightedBox{{share: 1, evidence: q.evidence}}, nil
	}
	if q.boxes != nil {
		return q.boxes, nil
	}
	boxes, chance, exact, err := q.exactBoxes(event{clauses: q.givenClauses})
	if err == nil && !exact {
		boxes, chance, err = q.estimatedBoxes()
	}
	if err != nil {
		return nil, err
	}
	if chance == 0 {
		return nil, q.noChance()
	}
	q.boxes, q.givenChance = boxes, chance
	return boxes, nil
}

// noChance refuses a given to which the network gives no probability.
func (q *inquiry) noChance() error {
	if log, err := q.network.LogProbability(q.evidence); err == nil && math.IsInf(log, -1) {
		return q.blame(arrowbn.ErrImpossible)
	}
	given := event{q.given[:q.stated], q.givenClauses}
	if q.estimated && !q.keepsAll() {
		return fault.NoAnswer("%s is too rare for the network to estimate, if it can happen at all", given.quoted())
	}
	return impossible("the network gives no chance to %s", given.quoted())
}

// exactBoxes splits an event, within the given's conditions, into boxes. It also returns the probability of them all.
func (q *inquiry) exactBoxes(e event) (boxes []weightedBox, chance float64, ok bool, err error) {
	split, ok := e.bound().Formula().Boxes(maxBoxes)
	if !ok {
		return nil, 0, false, nil
	}
	for _, box := range split {
		evidence, err := q.within(box)
		if err != nil {
			return nil, 0, false, err
		}
		log, err := q.network.LogProbability(evidence)
		if err != nil {
			return nil, 0, false, err
		}
		if p := math.Exp(log); p > 0 {
			boxes, chance = append(boxes, weightedBox{p, evidence, box}), chance+p
		}
	}
	for i := range boxes {
		boxes[i].share /= chance
	}
	return boxes, chance, true, nil
}

// within returns the evidence of the given's conditions, narrowed to a box.
func (q *inquiry) within(box arrowbn.Box) ([]arrowbn.Finding, error) {
	evidence := slices.Clone(q.evidence)
	for _, c := range box {
		j := on(q.given, c.Variable())
		if j < 0 {
			f, err := q.finding(c)
			if err != nil {
				return nil, err
			}
			evidence = append(evidence, f)
			continue
		}
		var err error
		if evidence[j], err = q.narrowed(j, c); err != nil {
			return nil, err
		}
	}
	return evidence, nil
}

// narrowed returns the finding that a condition and one of the given's, on the same variable, both hold.
func (q *inquiry) narrowed(j int, c arrowbn.Condition) (arrowbn.Finding, error) {
	g := q.given[j]
	if g.Implies(c) || q.holdsThroughout(g, c) {
		return q.evidence[j], nil
	}
	both := g.And(c)
	if !q.seen[j] && !both.Empty() && !q.holdsThroughout(g, c.Not()) {
		return arrowbn.Finding{}, fault.NoAnswer("no row meets %s, so nothing shows how often %s holds within it",
			describe(g), describe(c))
	}
	f, err := q.finding(both)
	for state, weight := range q.evidence[j].Weights {
		f.Weights[state] = min(f.Weights[state], weight)
	}
	return f, err
}

// holdsThroughout reports whether a given only lists values, and a function's condition is true of each.
func (q *inquiry) holdsThroughout(g, c arrowbn.Condition) bool {
	return c.Computed() && g.OnlyNamed() && !slices.ContainsFunc(g.Values(), func(v arrowbn.Value) bool {
		return g.Holds(v) && !c.Holds(v)
	})
}

// inferAcross asks the network where the target or the given has clauses.
func (q *inquiry) inferAcross() (float64, error) {
	_, given, exact, err := q.exactBoxes(event{clauses: q.givenClauses})
	if err != nil {
		return 0, err
	}
	if !exact {
		return q.estimateTarget()
	}
	if given == 0 {
		return 0, q.noChance()
	}
	_, both, exact, err := q.exactBoxes(event{q.target, slices.Concat(q.givenClauses, q.targetClauses)})
	if err == nil && !exact {
		return q.estimateTarget()
	}
	return min(1, both/given), err
}

// posterior returns the network's probability of each of a variable's states, given the inquiry's given.
func (q *inquiry) posterior(variable int) ([]float64, error) {
	boxes, err := q.mixture()
	if err != nil {
		return nil, err
	}
	mixed := make([]float64, len(q.network.Nodes()[variable].Variable.States))
	for _, box := range boxes {
		distribution, err := q.network.Distribution(variable, box.evidence)
		if err != nil {
			return nil, q.blame(err)
		}
		for state, p := range distribution {
			mixed[state] += float64(box.share * p)
		}
	}
	return mixed, nil
}

// chance returns the network's probability of the given itself.
func (q *inquiry) chance() (float64, error) {
	if q.givenClauses != nil {
		_, err := q.mixture()
		return q.givenChance, err
	}
	log, err := q.network.LogProbability(q.evidence)
	return math.Exp(log), err
}
