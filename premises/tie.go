package premises

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A tie is what the crosstab of two variables shows of how the table was made, which is no news to its owner.
type tie struct {
	table *crosstab
	// settled says that one variable follows from the other, and same that they measure one thing.
	settled, same bool
	// links pairs the states that are the same rows, the target's first: "no contract" and "fee is NULL".
	links [][2]int
}

func tieOf(nodes []arrowbn.Node, t *crosstab) tie {
	const (
		inStep   = 0.85 // rank correlation
		siblings = 0.4  // the same, where the names are built alike
		mutual   = 0.6  // the share of each one's entropy that the other removes
	)
	a, b := nodes[t.target].Variable, nodes[t.by[0]].Variable
	known := t.known(nodes)
	ofA, ofB := known.explained(), known.transposed().explained()
	result := tie{table: t, links: linksOf(t), same: min(ofA, ofB) > mutual}
	if isOrdered(a) && isOrdered(b) {
		correlation := math.Abs(known.rankCorrelation())
		result.same = result.same || correlation > inStep || (correlation > siblings && builtAlike(a.Name, b.Name))
	}
	// Two members of one list may well go together, but each follows from the list.
	oneSource := sourceOf(a) == sourceOf(b) && (a.List == nil || b.List == nil)
	result.settled = result.same || oneSource || follows(a, b, ofA) || follows(b, a, ofB)
	return result
}

// sourceOf names the table's column that a variable comes from.
func sourceOf(v *arrowbn.Variable) string {
	if v.List != nil {
		return v.List.Column
	}
	return cmp.Or(v.Source, v.Name)
}

// follows reports whether a is settled by b, which explains that share of its entropy. The states of two
// measures never line up exactly, so less will do for a variable with many.
func follows(a, b *arrowbn.Variable, explained float64) bool {
	const nearlyAll, most = 0.95, 0.7
	if slices.Contains(a.FunctionOf, b.Name) {
		return true
	}
	return explained > nearlyAll || (explained > most && len(a.States) > fewValues)
}

var nameWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{N}+`)

// builtAlike reports whether two names share half of their words, as the least and the greatest of one quantity do.
func builtAlike(a, b string) bool {
	first, second := nameWord.FindAllString(a, -1), nameWord.FindAllString(b, -1)
	shared := 0
	for _, word := range first {
		if slices.ContainsFunc(second, func(other string) bool { return strings.EqualFold(word, other) }) {
			shared++
		}
	}
	return shared > 0 && 2*shared >= min(len(first), len(second))
}

func linksOf(t *crosstab) (links [][2]int) {
	const overlap = 0.85
	totals := t.totals()
	rows := sum(totals)
	for row := range t.rows() {
		rowTotal := sum(t.row(row))
		for state, both := range t.row(row) {
			// Two states that each hold most rows overlap by chance, so the rows outside them must agree too.
			either := rowTotal + totals[state] - both
			if both > overlap*either && rows-either > overlap*(rows-both) {
				links = append(links, [2]int{state, row})
			}
		}
	}
	return links
}

// seenBy returns the tie with one of its two variables as the target.
func (t tie) seenBy(target int) tie {
	if t.table.target == target {
		return t
	}
	t.table = t.table.transposed()
	t.links = slices.Clone(t.links)
	for i, link := range t.links {
		t.links[i] = [2]int{link[1], link[0]}
	}
	return t
}

// applicable returns the table without the rows to which either variable does not apply: those in a linked state,
// and those in the given NULL states. Such rows make any two other states seem to go together.
func (t tie) applicable(nullState, nullRow int) *crosstab {
	states, rows := []int{nullState}, []int{nullRow}
	for _, link := range t.links {
		states, rows = append(states, link[0]), append(rows, link[1])
	}
	return t.table.without(states, rows)
}

// subjectsOf numbers each variable by the first that measures the same thing.
func subjectsOf(variables int, ties []tie) []int {
	earlier := make([][]int, variables)
	for _, t := range ties {
		if a, b := t.table.target, t.table.by[0]; t.same {
			earlier[max(a, b)] = append(earlier[max(a, b)], min(a, b))
		}
	}
	subjects := make([]int, variables)
	for v := range subjects {
		subjects[v] = v
		for _, other := range earlier[v] {
			// Only the first of a subject takes others in, or a chain of likenesses would join unlike things.
			if subjects[other] == other {
				subjects[v] = min(subjects[v], other)
			}
		}
	}
	return subjects
}

// echoesOf returns the states that only repeat a state of an earlier variable.
func echoesOf(ties []tie) map[setting]bool {
	echoes := map[setting]bool{}
	for _, t := range ties {
		for _, link := range t.links {
			echo := setting{t.table.target, link[0]}
			if t.table.by[0] > t.table.target {
				echo = setting{t.table.by[0], link[1]}
			}
			echoes[echo] = true
		}
	}
	return echoes
}
