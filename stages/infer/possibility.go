package infer

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// The network gives probabilities to states, but groups and aggregates are about values. This file lists the values
// that a scalar can take in each state, by the table's own counts of the values inside it.

const (
	// mostCombinations bounds the combinations of states over which an expression of several columns is drawn.
	mostCombinations = 1 << 15
	// drawsInAll is about how many values are drawn for such an expression, and leastDraws for each combination.
	drawsInAll, leastDraws = 1 << 15, 4
)

// unlisted stands for all the categories that a model does not name.
var unlisted = arrowbn.Value{Null: true, Text: "others"}

// A possibility is a value that a scalar takes, in some share of one combination of its variables' states.
// Combinations are numbered as in a joint table, so for one variable they are its states.
type possibility struct {
	combination int
	value       arrowbn.Value
	share       float64
}

// combinations counts the combinations of some variables' states.
func (m *Model) combinations(variables []int) float64 {
	product := 1.0
	for _, variable := range variables {
		product *= float64(len(m.network.Nodes()[variable].Variable.States))
	}
	return product
}

// possibilities lists a scalar's values, as far as the given's conditions on its columns allow them. They are
// exact for one column, and seeded draws for several.
func (q *inquiry) possibilities(s *scalar) ([]possibility, error) {
	if s.variable >= 0 {
		return q.possibleValues(s.variable), nil
	}
	if len(s.variables) != 1 {
		return q.drawnPossibilities(s)
	}
	var list []possibility
	row := make([]arrowbn.Value, len(q.network.Nodes()))
	for _, p := range q.possibleValues(s.variables[0]) {
		if p.value != unlisted {
			row[s.variables[0]] = p.value
			list = append(list, possibility{p.combination, imagine(s, row), p.share})
		}
	}
	return list, nil
}

// imagine computes a scalar of a row that need not be in the table. Such a row may overflow, or divide by zero,
// where no real one does, and then gives NULL.
func imagine(s *scalar, row []arrowbn.Value) arrowbn.Value {
	value, err := s.of(row)
	if err != nil || value.Null || !isFinite(value.Number) {
		return arrowbn.Value{Null: true}
	}
	return value
}

// possibleValues lists a variable's values that the given allows. The shares in each state add up to one.
func (q *inquiry) possibleValues(variable int) []possibility {
	list := q.listedValues(variable)
	if i := on(q.given, variable); i >= 0 {
		given := q.given[i]
		list = slices.DeleteFunc(list, func(p possibility) bool {
			if p.value == unlisted {
				// It stays unless the given takes only the categories that it names.
				return !given.Alphabetical() && !given.Holds(arrowbn.Value{Text: "\x00"})
			}
			return !given.Holds(p.value)
		})
		list = q.withNamedValues(list, given)
	}
	var totals [arrowbn.MaxStates]float64
	for _, p := range list {
		totals[p.combination] += p.share
	}
	for i := range list {
		list[i].share /= totals[list[i].combination]
	}
	return list
}

// withNamedValues adds the values that a condition names, in those states where it allows no other.
func (q *inquiry) withNamedValues(list []possibility, given arrowbn.Condition) []possibility {
	var filled [arrowbn.MaxStates]bool
	for _, p := range list {
		filled[p.combination] = true
	}
	for _, value := range given.Values() {
		state := q.variable(given).StateOf(value)
		if state >= 0 && !filled[state] && given.Holds(value) {
			list = append(list, possibility{state, value, 1})
		}
	}
	return list
}

// listedValues lists all of a variable's values, with their counts of rows as shares.
func (q *inquiry) listedValues(variable int) []possibility {
	v := q.network.Nodes()[variable].Variable
	list := make([]possibility, 0, len(v.Cells)+len(v.States))
	var filled [arrowbn.MaxStates]bool
	for _, cell := range v.Cells {
		if cell.Count == 0 {
			continue
		}
		filled[cell.State] = true
		count := float64(cell.Count)
		switch {
		case cell.Rest:
			list = append(list, q.unlistedValues(variable, cell)...)
		case cell.Low == cell.High:
			list = append(list, possibility{cell.State, arrowbn.Value{Number: cell.Low, Text: cell.Text}, count})
		default:
			// Simpson's rule: the two ends and the middle have the mean and the variance of an even range.
			middle := cell.Low/2 + cell.High/2
			if v.Kind != arrowbn.Number {
				middle = math.RoundToEven(middle)
			}
			list = append(list,
				possibility{cell.State, arrowbn.Value{Number: cell.Low}, count / 6},
				possibility{cell.State, arrowbn.Value{Number: middle}, count * 4 / 6},
				possibility{cell.State, arrowbn.Value{Number: cell.High}, count / 6})
		}
	}
	for state := range v.States {
		if !filled[state] {
			for _, value := range uncountedValues(v, state) {
				list = append(list, possibility{state, value, 1})
			}
		}
	}
	return list
}

// unlistedValues names the categories of a Rest cell, as far as the kept rows have them.
func (q *inquiry) unlistedValues(variable int, rest arrowbn.Cell) []possibility {
	var list []possibility
	if q.kept != nil {
		v, column := q.network.Nodes()[variable].Variable, &q.kept.columns[variable]
		all := q.kept.table.All()
		defer all.Release()
		all.Sums(column.rows, func(code uint32, sum rowset.Sum) {
			value := column.values.Value(code)
			if !value.Null && v.CellOf(value) < 0 && v.StateOf(value) == rest.State {
				list = append(list, possibility{rest.State, value, sum.Weight})
			}
		})
	}
	if list == nil {
		return []possibility{{rest.State, unlisted, float64(rest.Count)}}
	}
	return list
}

// uncountedValues lists what a state without cells can hold. It has none for a range of numbers.
func uncountedValues(v *arrowbn.Variable, index int) []arrowbn.Value {
	var values []arrowbn.Value
	switch state := v.States[index]; {
	case state.Null:
		values = append(values, arrowbn.Value{Null: true})
	case v.Kind == arrowbn.Boolean:
		for _, value := range []arrowbn.Value{{Number: 0}, {Number: 1}} {
			if v.StateOf(value) == index {
				values = append(values, value)
			}
		}
	case len(state.Members) == 0 && state.Other:
		values = append(values, unlisted)
	default:
		for _, member := range state.Members {
			values = append(values, arrowbn.Value{Text: member})
		}
	}
	return values
}

// drawnPossibilities computes an expression of several columns on a Latin hypercube in each combination of their
// states: each column takes evenly spaced quantiles of its state, and they are paired at random. So a sum or a
// difference gets very nearly its exact mean.
func (q *inquiry) drawnPossibilities(s *scalar) ([]possibility, error) {
	if q.combinations(s.variables) > mostCombinations {
		return nil, fault.NoAnswer("`%s` names too many columns for the network: they have over %d combinations "+
			"of states", predicate.Shorten(s.field.Name), mostCombinations)
	}
	combinations := int(q.combinations(s.variables))
	draws := min(max(leastDraws, drawsInAll/combinations), 256)
	random := rand.New(rand.NewPCG(1, 1))
	quantiles := make([][][]arrowbn.Value, len(s.variables))
	for i, variable := range s.variables {
		quantiles[i] = q.shuffledQuantiles(variable, draws, random)
	}
	list := make([]possibility, 0, combinations*draws)
	row := make([]arrowbn.Value, len(q.network.Nodes()))
	chosen := make([][]arrowbn.Value, len(s.variables))
	for combination := range combinations {
		rest := combination
		for i, byState := range slices.Backward(quantiles) {
			chosen[i], rest = byState[rest%len(byState)], rest/len(byState)
		}
		if slices.ContainsFunc(chosen, func(values []arrowbn.Value) bool { return values == nil }) {
			continue
		}
		for draw := range draws {
			for i, variable := range s.variables {
				row[variable] = chosen[i][draw]
			}
			list = append(list, possibility{combination, imagine(s, row), 1 / float64(draws)})
		}
	}
	return list, nil
}

// shuffledQuantiles returns that many evenly spaced quantiles of each of a variable's states, in random order.
// It has none for a state whose values are not known.
func (q *inquiry) shuffledQuantiles(variable, count int, random *rand.Rand) [][]arrowbn.Value {
	byState := make([][]possibility, len(q.network.Nodes()[variable].Variable.States))
	for _, p := range q.possibleValues(variable) {
		if p.value != unlisted {
			byState[p.combination] = append(byState[p.combination], p)
		}
	}
	quantiles := make([][]arrowbn.Value, len(byState))
	for state, list := range byState {
		if len(list) == 0 {
			continue
		}
		total := 0.0
		for _, p := range list {
			total += p.share
		}
		quantiles[state] = make([]arrowbn.Value, count)
		below := list[0].share
		for i, place := range random.Perm(count) {
			for len(list) > 1 && below < total*(float64(i)+0.5)/float64(count) {
				list = list[1:]
				below += list[0].share
			}
			quantiles[state][place] = list[0].value
		}
	}
	return quantiles
}
