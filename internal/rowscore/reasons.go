package rowscore

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/arrowbn/boost"
)

// A row's reasons share out the distance from the baseline, which is the network's probability with nothing known, to
// the row's score. They are Shapley values of the game in which some columns are worth the network's probability given
// only them. Where the columns are too many for exact values, only those that the score depends on take part.
//
// A declared target's score is a sum in log-odds, of its trees and the network, so both are shared out in log-odds,
// and the shares are then scaled to probability.

// A Reason is what one column's value adds to a row's probability.
type Reason struct {
	Column string
	// Value is nil for NULL.
	Value        *string
	Contribution float64
}

// shares has Shapley values by variable, for one row.
type shares struct{ probability, logOdds []float64 }

// Explain gives the reasons for each row's score, largest in size first. The scorer's measure must be Probability.
// A row that cannot happen has a nil list.
func (s *Scorer) Explain(batch Batch, rows []int32) ([][]Reason, error) {
	scores := make([]Result, len(rows))
	if err := s.Score(batch, rows, scores); err != nil {
		return nil, err
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.prepare(len(s.full), len(rows))
	reasons := make([][]Reason, len(rows))
	var variables []int
	for _, r := range s.readers {
		variables = append(variables, r.variable)
		if err := w.read(r, batch, rows); err != nil {
			return nil, err
		}
		for row, value := range w.shown(r, batch, rows) {
			reasons[row] = append(reasons[row], Reason{Column: r.field.Name, Value: value})
		}
	}
	w.split(variables)
	groups := s.patterns(w)
	groups[string(s.full)] = &w.whole
	for pattern, group := range groups {
		if len(*group) == 0 {
			continue
		}
		baseline, byNetwork, err := s.shareNetwork(w, []byte(pattern), *group)
		if err != nil {
			return nil, err
		}
		isUnobserved := func(variable int) bool { return pattern[variable] == 0 }
		hasTrees := s.trees != nil && !slices.ContainsFunc(s.trees.variables, isUnobserved)
		for i, row := range *group {
			contributions := byNetwork[i].probability
			if hasTrees {
				contributions = s.trees.share(w, row, byNetwork[i].logOdds, baseline, scores[row].Value)
			}
			reasons[row] = s.rank(reasons[row], contributions, scores[row].Value)
		}
	}
	return reasons, nil
}

// shown writes the values that a reader has just read: categories as the row has them, and numbers as the model does.
func (w *workspace) shown(r *reader, batch Batch, rows []int32) []*string {
	values := make([]*string, len(rows))
	field := &r.field.Field
	switch {
	case field.Kind != arrowbn.Text:
	case r.column.Kind == arrowbn.Text:
		batch.Texts(r.place, rows, w.texts, w.null)
		defer clear(w.texts) // they point into the batch
		for i, text := range w.texts {
			if !w.null[i] {
				values[i] = new(strings.Clone(text))
			}
		}
		return values
	default:
		batch.Numbers(r.place, rows, w.numbers)
		field = &arrowbn.Field{Kind: r.column.Kind}
	}
	for i, x := range w.numbers {
		if !notFinite(x) {
			values[i] = new(field.Format(arrowbn.Value{Number: x}))
		}
	}
	return values
}

// shareNetwork returns the baseline, and the network's Shapley values for some rows that have one pattern.
func (s *Scorer) shareNetwork(w *workspace, pattern []byte, rows []int32) (baseline float64, all []shares, err error) {
	players, err := s.players(pattern)
	if err != nil {
		return 0, nil, err
	}
	all = make([]shares, len(rows))
	for i := range all {
		all[i] = shares{make([]float64, len(pattern)), make([]float64, len(pattern))}
	}
	results := make([]Result, len(w.all))
	known := make([]byte, len(pattern))
	for place, coalition := range Coalitions(len(players)) {
		for player, variable := range players {
			known[variable] = toByte(coalition.Members[player])
		}
		if err := s.runPattern(w, known, rows, results); err != nil {
			return 0, nil, err
		}
		if place == 0 {
			baseline = results[rows[0]].Value
		}
		for i, row := range rows {
			p, logOdds := results[row].Value, 0.0
			if s.trees != nil {
				logOdds = boost.LogOdds(p)
			}
			for player, weight := range coalition.Weights {
				all[i].probability[players[player]] += weight * p
				all[i].logOdds[players[player]] += weight * logOdds
			}
		}
	}
	return baseline, all, nil
}

// players lists the variables among which the network's answer for a pattern is shared.
func (s *Scorer) players(pattern []byte) ([]int, error) {
	var observed []int
	for variable, seen := range pattern {
		if seen == 1 {
			observed = append(observed, variable)
		}
	}
	if len(observed) <= ExactPlayers {
		return observed, nil
	}
	p, err := s.engine.plan(s.goal, pattern)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(observed, func(v int) bool { return !slices.Contains(p.root.observed, v) }), nil
}

// share returns each variable's contribution to a row's blended score, given the network's shares of its log-odds.
//
// The blended shares lead from the mean log-odds to the row's, and the slope of the logistic curve between the two
// turns them into probability. The mean log-odds is not quite the baseline's, since the curve bends, and the variables
// share that gap by the size of their parts.
func (t *treeScorer) share(w *workspace, row int32, byNetwork []float64, baseline, score float64) []float64 {
	bins := make([]uint8, len(t.variables))
	for feature, variable := range t.variables {
		bins[feature] = w.bins[variable][row]
	}
	parts := make([]float64, len(byNetwork))
	for variable, part := range byNetwork {
		parts[variable] = t.networkShare * part
	}
	for feature, part := range t.forest.Shapley(bins) {
		parts[t.variables[feature]] += (1 - t.networkShare) * t.sign * part
	}
	var distance, size float64
	for _, part := range parts {
		distance += part
		size += math.Abs(part)
	}
	start := boost.Logistic(Blend(t.sign*t.meanLogOdds, baseline, t.networkShare))
	slope := start * (1 - start)
	if math.Abs(distance) > 1e-6 {
		slope = (score - start) / distance
	}
	gap := score - baseline - slope*distance
	for variable, part := range parts {
		if part != 0 {
			parts[variable] = slope*part + gap*math.Abs(part)/size
		}
	}
	return parts
}

// rank fills in a row's reasons, which are in the order of the readers, and sorts them.
func (s *Scorer) rank(reasons []Reason, contributions []float64, score float64) []Reason {
	if math.IsNaN(score) {
		return nil
	}
	for i, r := range s.readers {
		reasons[i].Contribution = Settle(contributions[r.variable])
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int {
		return cmp.Compare(math.Abs(b.Contribution), math.Abs(a.Contribution))
	})
	return append([]Reason{}, reasons...) // which is not nil, even with no evidence
}
