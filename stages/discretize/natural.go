package discretize

import (
	"fmt"
	"math"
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

var timeWords = strings.NewReplacer("lowest", "earliest", "highest", "latest", "low", "early", "high", "late", "medium", "midway")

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
		case exact || len(ranges) == 1:
			state.Natural = state.Label
		case single && value.Number == 0 && s == 0 && !temporal(&v.Field):
			state.Natural = "zero"
		default:
			ranked = append(ranked, state)
		}
	}
	for i, word := range rankWords(ranked) {
		if temporal(&v.Field) {
			word = timeWords.Replace(word)
		}
		ranked[i].Natural = word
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

// rankWords gives rising states rising words, as near as may be to where their middle rows lie. States share
// a word only when the ladder runs out, and are then numbered: "high (1 of 2)".
func rankWords(states []*arrowbn.State) []string {
	const sharing = 100 // costs more than any misfit
	total, below := 0.0, 0.0
	for _, s := range states {
		total += float64(s.Count) + 1
	}
	// costs[i][r] is the least misfit of the states up to i, when i stands on rung r.
	costs, previous := make([][]float64, len(states)), make([][]int, len(states))
	for i, s := range states {
		rows := float64(s.Count) + 1
		position := (below + rows/2) / total
		below += rows
		costs[i], previous[i] = make([]float64, len(ladder)), make([]int, len(ladder))
		for r := range ladder {
			if i > 0 {
				costs[i][r], previous[i][r] = costs[i-1][r]+sharing, r
				for lower, cost := range costs[i-1][:r] {
					if cost < costs[i][r] {
						costs[i][r], previous[i][r] = cost, lower
					}
				}
			}
			costs[i][r] += misfit(r, position, i, len(states))
		}
	}
	rungs, sharers := make([]int, len(states)), map[int]int{}
	for i := len(states) - 1; i >= 0; i-- {
		if i < len(states)-1 {
			rungs[i] = previous[i+1][rungs[i+1]]
		} else {
			for r, cost := range costs[i] {
				if cost < costs[i][rungs[i]] {
					rungs[i] = r
				}
			}
		}
		sharers[rungs[i]]++
	}
	words, seen := make([]string, len(states)), map[int]int{}
	for i, r := range rungs {
		words[i] = ladder[r].word
		if seen[r]++; sharers[r] > 1 {
			words[i] += fmt.Sprintf(" (%d of %d)", seen[r], sharers[r])
		}
	}
	return words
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
	if n > 1 && (first && r >= middle || last && r <= middle) || r == 0 && !first || r == len(ladder)-1 && !last {
		cost += wrong
	}
	return cost
}
