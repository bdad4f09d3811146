package discretize

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// listed is how many categories a group's label names.
const listed = 3

// Label words a variable's states from their bounds, members and cells. Table and Admit call it. Call it
// again once more rows have been counted, since a state labelled "0" may by then hold other values too.
func Label(v *arrowbn.Variable) {
	cells := make([][]arrowbn.Cell, len(v.States))
	whole := true
	for _, cell := range v.Cells {
		cells[cell.State] = append(cells[cell.State], cell)
		whole = whole && cell.Low == math.Trunc(cell.Low) && cell.High == math.Trunc(cell.High)
	}
	whole = whole || v.Kind == arrowbn.Integer || v.Kind == arrowbn.Date // though a concealed cell's ends are not
	for s := range v.States {
		switch state := &v.States[s]; {
		case state.Null:
			state.Label, state.Natural = "NULL", "missing"
		case state.Other && len(state.Members) == 0:
			state.Label, state.Natural = "other", "other"
		case v.Kind == arrowbn.Text:
			state.Label, state.Natural = groupLabels(v, *state, cells[s])
		default:
			state.Label = rangeLabel(&v.Field, *state, cells[s], whole)
		}
	}
	if v.Kind != arrowbn.Text {
		nameRanges(v, cells)
	}
	makeUnique(v.States, func(s *arrowbn.State) *string { return &s.Label })
	makeUnique(v.States, func(s *arrowbn.State) *string { return &s.Natural })
}

// groupLabels names a group by its commonest categories: "ATL, ORD, LAX or 5 more".
func groupLabels(v *arrowbn.Variable, s arrowbn.State, cells []arrowbn.Cell) (label, natural string) {
	counts := map[string]int64{}
	for _, cell := range cells {
		counts[cell.Text] = cell.Count
	}
	members := slices.Clone(s.Members)
	slices.SortStableFunc(members, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	shown := len(members)
	if shown > listed+1 {
		shown = listed
	}
	var labels, naturals []string
	for _, member := range members[:shown] {
		text := member
		if strings.TrimSpace(text) == "" || text == "NULL" {
			text = "'" + text + "'"
		}
		labels, naturals = append(labels, text), append(naturals, cmp.Or(v.Labels[member], text))
	}
	if more := len(members) - shown; more > 0 || s.Other {
		rest := fmt.Sprint(more, " more")
		if s.Other {
			rest = "others"
		}
		labels, naturals = append(labels, rest), append(naturals, rest)
	}
	return anyOf(labels), anyOf(naturals)
}

func anyOf(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}

// onlyValue returns the one value that some cells hold, if so it is.
func onlyValue(cells []arrowbn.Cell) (arrowbn.Value, bool) {
	if len(cells) != 1 || cells[0].Low != cells[0].High {
		return arrowbn.Value{}, false
	}
	return arrowbn.Value{Number: cells[0].Low}, true
}

// rangeLabel words a range so that both ends are exact: "30 to 59" for whole numbers and dates, and
// "0.3 to under 0.6" for the rest.
func rangeLabel(f *arrowbn.Field, s arrowbn.State, cells []arrowbn.Cell, whole bool) string {
	if value, ok := onlyValue(cells); ok {
		return f.Format(value)
	}
	if f.Kind == arrowbn.Boolean && len(cells) == 0 {
		return strconv.FormatBool(s.Low > 0)
	}
	format := func(x float64) string { return strings.TrimSuffix(f.Format(arrowbn.Value{Number: x}), " 00:00:00") }
	under, from := "under ", "at least "
	if temporal(f) {
		under, from = "before ", "from "
	}
	const exactIntegers = 1 << 53
	whole = whole && f.Kind != arrowbn.Timestamp && f.Kind != arrowbn.Time && max(-s.Low, s.High) < exactIntegers
	first, last := math.Floor(s.Low), math.Ceil(s.High)-1
	if first < s.Low {
		first++ // unlike Ceil, this never gives -0
	}
	switch openLow, openHigh := math.IsInf(s.Low, -1), math.IsInf(s.High, 1); {
	case openLow && openHigh:
		return "any value"
	case openLow:
		return under + format(s.High)
	case openHigh:
		return from + format(s.Low)
	case whole && first == last:
		return format(first)
	case whole && first < last:
		return format(first) + " to " + format(last)
	default:
		return format(s.Low) + " to " + under + format(s.High)
	}
}

// makeUnique numbers the repeats of a word. NULL and other keep theirs.
func makeUnique(states []arrowbn.State, word func(*arrowbn.State) *string) {
	taken := map[string]bool{}
	for _, reserved := range []bool{true, false} {
		for s := range states {
			if (states[s].Null || states[s].Other) != reserved {
				continue
			}
			w := word(&states[s])
			for n, stem := 2, *w; taken[*w]; n++ {
				*w = fmt.Sprintf("%s (%d)", stem, n)
			}
			taken[*w] = true
		}
	}
}
