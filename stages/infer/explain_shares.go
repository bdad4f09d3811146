package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/internal/rowscore"
)

// effectsOf shares out, among the parts of a given, the distance from the probability with none of them to that with
// all. It also says what each does alone, and what it does when it is added last.
func effectsOf(parts []event, probability func(parts ...event) (float64, error)) ([]Effect, error) {
	effects := make([]Effect, len(parts))
	for _, coalition := range rowscore.Coalitions(len(parts)) {
		var known []event
		for i, part := range parts {
			if coalition.Members[i] {
				known = append(known, part)
			}
		}
		p, err := probability(known...)
		if err != nil {
			return nil, err
		}
		for i, weight := range coalition.Weights {
			effects[i].Contribution += weight * p
		}
	}
	whole, err := probability(parts...)
	if err != nil {
		return nil, err
	}
	for i, part := range parts {
		e := &effects[i]
		if e.Alone, err = probability(part); err != nil {
			return nil, err
		}
		if e.Without, err = probability(slices.Concat(parts[:i], parts[i+1:])...); err != nil {
			return nil, err
		}
		e.Condition, e.Change = part.String(), whole-e.Without
		e.Contribution = rowscore.Settle(e.Contribution)
	}
	slices.SortStableFunc(effects, func(a, b Effect) int {
		return cmp.Compare(math.Abs(b.Contribution), math.Abs(a.Contribution))
	})
	return effects, nil
}
