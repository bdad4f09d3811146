package discretize

import (
	"fmt"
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

var timeWords = strings.NewReplacer("lower", "earlier", "upper", "later", "lowest", "earliest", "highest", "latest", "low", "early", "high", "late", "medium", "midway")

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
// a word only when the ladder runs out.
func rankWords(states []*arrowbn.State) []string {
	const sharing = 100 // costs more than any misfit
	n, total, below := len(states), 0.0, 0.0
	for _, s := range states {
		total += float64(s.Count) + 1
	}
	positions := make([]float64, n)
	for i, s := range states {
		rows := float64(s.Count) + 1
		positions[i], below = (below+rows/2)/total, below+rows
	}
	// costs[i] is the least cost of putting the first i states on the rungs so far, and sharers[r][i] how many
	// of those are then on rung r.
	costs, sharers := slices.Repeat([]float64{math.Inf(1)}, n+1), make([][]int, len(ladder))
	costs[0] = 0
	for r := range ladder {
		sharers[r] = make([]int, n+1)
		for i := n; i > 0; i-- {
			misfits := 0.0
			for k := 1; k <= min(i, n/len(ladder)+2); k++ {
				misfits += misfit(r, positions[i-k], i-k, n)
				if cost := costs[i-k] + misfits + float64(sharing*k*(k-1)); cost < costs[i] {
					costs[i], sharers[r][i] = cost, k
				}
			}
		}
	}
	words := make([]string, n)
	for r, end := len(ladder)-1, n; end > 0; r-- {
		k := sharers[r][end]
		end -= k
		for i := range k {
			words[end+i] = ladder[r].word + place(i, k)
		}
	}
	return words
}

// place tells apart the i-th of k states that share a word.
func place(i, k int) string {
	switch k {
	case 1:
		return ""
	case 2:
		return []string{" (lower)", " (upper)"}[i]
	default:
		return fmt.Sprintf(" (%d of %d)", i+1, k)
	}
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
