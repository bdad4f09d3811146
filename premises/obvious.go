package premises

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// restates reports whether a table by one variable only says its target again in other terms.
func restates(nodes []arrowbn.Node, target int, t *crosstab) bool {
	const (
		inStep   = 0.9 // rank correlation
		siblings = 0.4 // the same, where the names say that both measure one thing
	)
	a, b := nodes[target].Variable, nodes[t.by[0]].Variable
	if slices.Contains(a.FunctionOf, b.Name) || slices.Contains(b.FunctionOf, a.Name) || (a.Source != "" && a.Source == b.Source) {
		return true
	}
	if isMeasure(a) && isMeasure(b) {
		correlation := math.Abs(t.known(nodes, target).rankCorrelation())
		if correlation > inStep || (correlation > siblings && quantity(a.Name) == quantity(b.Name)) {
			return true
		}
	}
	// A route's length only names the route again.
	const named = 0.8
	known := t.known(nodes, target)
	if (isMeasure(a) && known.explained() > named) || (isMeasure(b) && known.transposed(target).explained() > named) {
		return true
	}
	return settles(nodes, target, t)
}

// settles reports whether a table's variables leave little of the target to tell, or are, with it, just the calendar.
func settles(nodes []arrowbn.Node, target int, t *crosstab) bool {
	const (
		settled        = 0.95 // of the target's entropy
		settledMeasure = 0.5  // the same between measures, whose states never line up exactly
	)
	all := func(is func(*arrowbn.Variable) bool) bool {
		return is(nodes[target].Variable) && !slices.ContainsFunc(t.by, func(m int) bool { return !is(nodes[m].Variable) })
	}
	if all(isCalendar) {
		return true
	}
	explained := t.known(nodes, target).explained()
	return explained > settled || (explained > settledMeasure && all(isMeasure))
}

func isMeasure(v *arrowbn.Variable) bool { return v.Kind != arrowbn.Text && len(v.States) > 3 }

func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func isCalendar(v *arrowbn.Variable) bool {
	parts := []string{"year", "quarter", "month", "week", "day", "weekday", "dow", "of"}
	return v.Kind == arrowbn.Date || v.Kind == arrowbn.Timestamp || v.Derivation != "" ||
		!slices.ContainsFunc(nameWords(v.Name), func(word string) bool { return !slices.Contains(parts, word) })
}

// quantity is a name without the words for a statistic: max_humidity and mean_humidity give the same.
func quantity(name string) string {
	statistics := []string{"min", "max", "minimum", "maximum", "mean", "avg", "average", "median", "total", "sum", "value", "percentile", "rank", "log"}
	return strings.Join(slices.DeleteFunc(nameWords(name), func(word string) bool { return slices.Contains(statistics, word) }), " ")
}

// isCode reports whether a variable's numbers are names, so that a range of them tells a reader nothing.
func isCode(v *arrowbn.Variable) bool {
	for _, name := range []string{v.Name, v.Description} {
		if words := nameWords(name); len(words) > 0 && slices.Contains([]string{"id", "key", "code", "no", "number", "zip"}, words[len(words)-1]) {
			return v.Kind == arrowbn.Integer && len(v.Cells) > len(v.States)
		}
	}
	return false
}
