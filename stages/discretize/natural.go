package discretize

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A rung is a word, and the share of rows that lie below a state which the word fits best.
type rung struct {
	word     string
	position float64
	plain    bool // preferred, where it fits nearly as well
}

var ladder = []rung{
	{"lowest", 0.002, false}, {"extremely low", 0.02, false}, {"very low", 0.1, true}, {"quite low", 0.19, false},
	{"low", 0.28, true}, {"fairly low", 0.36, false}, {"slightly low", 0.43, false},
	{"medium", 0.5, true},
	{"slightly high", 0.57, false}, {"fairly high", 0.64, false}, {"high", 0.72, true},
	{"quite high", 0.81, false}, {"very high", 0.9, true}, {"extremely high", 0.98, false}, {"highest", 0.998, false},
}

var timeWords = strings.NewReplacer("lowest", "earliest", "highest", "latest", "low", "early", "high", "late", "medium",
	"midway")

// nameRanges sets the natural labels of a variable of numbers. A state with one value is called by it where
// that is clearer, and any other by where it lies among the rows.
func nameRanges(v *arrowbn.Variable, cells [][]arrowbn.Cell) {
	ranges := v.States
	if s := v.NullState(); s >= 0 {
		ranges = ranges[:s]
	}
	exact := true
	for s := range ranges {
		_, single := onlyValue(cells[s])
		exact = exact && single
	}
	var ranked []*arrowbn.State
	for s := range ranges {
		state := &ranges[s]
		value, single := onlyValue(cells[s])
		switch first, last := endNames(v, cells[s]); {
		case single && first != "":
			state.Natural = first
		case first != "" && last != "":
			state.Natural = first + " to " + last
		case exact || len(ranges) == 1 || v.Kind == arrowbn.Boolean:
			state.Natural = state.Label
		case single && value.Number == 0 && s == 0 && !temporal(&v.Field):
			state.Natural = "zero"
		default:
			ranked = append(ranked, state)
		}
	}
	signed := !temporal(&v.Field) && len(v.Cells) > 0 && v.Cells[0].Low < 0 && v.Cells[len(v.Cells)-1].High > 0
	rungs := rankStates(ranked, signed)
	for i, state := range ranked {
		state.Natural = ladder[rungs[i]].word
		if temporal(&v.Field) {
			state.Natural = timeWords.Replace(state.Natural)
		}
		shared := (i > 0 && rungs[i-1] == rungs[i]) || (i+1 < len(rungs) && rungs[i+1] == rungs[i])
		if shared {
			state.Natural += " (" + state.Label + ")"
		}
	}
}

// endNames returns what people call the least and greatest value in some cells, where they have names.
func endNames(v *arrowbn.Variable, cells []arrowbn.Cell) (first, last string) {
	if len(cells) == 0 {
		return "", ""
	}
	name := func(x float64) string {
		switch label := v.Labels[v.Format(arrowbn.Value{Number: x})]; {
		case label == "" && v.Derivation == arrowbn.Month:
			return time.Month(x).String()
		case label == "" && v.Derivation == arrowbn.Weekday:
			return time.Weekday(int(x) % 7).String()
		default:
			return label
		}
	}
	return name(cells[0].Low), name(cells[len(cells)-1].High)
}

// rankStates gives rising states rising rungs, as near as may be to where their middle rows lie. A few states each
// get a word of their own. Many share words, since a word that is far from a state's place would mislead. In a
// signed column, a state at or below zero is no kind of high, unless it is the last.
func rankStates(states []*arrowbn.State, signed bool) []int {
	const few, forbidden = 7, 100
	n := len(states)
	sharing := 0.002
	if n <= few {
		sharing = forbidden / 10
	}
	total, below := 0.0, 0.0
	for _, s := range states {
		total += float64(s.Count) + 1
	}
	// costs[r] is the least cost of the states so far with the last on rung r, and previous[i][r] is then the rung
	// of the state before the i-th.
	costs := make([]float64, len(ladder))
	previous := make([][]int, n)
	for i, s := range states {
		rows := float64(s.Count) + 1
		position := (below + rows/2) / total
		below += rows
		next := make([]float64, len(ladder))
		previous[i] = make([]int, len(ladder))
		for r := range ladder {
			reach := slices.Clone(costs[:r+1])
			if i > 0 {
				reach[r] += sharing
			}
			previous[i][r] = slices.Index(reach, slices.Min(reach))
			next[r] = slices.Min(reach) + misfit(r, position, i, n)
			if signed && r > len(ladder)/2 && s.High <= 1 && s.Low <= 0 && i < n-1 {
				next[r] += forbidden
			}
		}
		costs = next
	}
	rungs := make([]int, n)
	r := slices.Index(costs, slices.Min(costs))
	for i := n - 1; i >= 0; i-- {
		rungs[i] = r
		r = previous[i][r]
	}
	return rungs
}

// misfit says how badly a rung suits the i-th of n states. The first state is always some kind of low, the
// last some kind of high, and no other is lowest or highest.
func misfit(r int, position float64, i, n int) float64 {
	const unusual, wrong = 0.015, 10
	cost := math.Pow(math.Asin(math.Sqrt(position))-math.Asin(math.Sqrt(ladder[r].position)), 2)
	if !ladder[r].plain {
		cost += unusual
	}
	first, last, middle := i == 0, i == n-1, len(ladder)/2
	if (n > 1 && ((first && r >= middle) || (last && r <= middle))) || (r == 0 && !first) ||
		(r == len(ladder)-1 && !last) {
		cost += wrong
	}
	return cost
}
