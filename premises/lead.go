package premises

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// leads holds the variables that declared outcomes name. Each has the outcomes that are one of its spans; insights
// on any other outcome fall back on the variable's usual events.
type leads map[int][]option

func leadsOf(net *arrowbn.Network, outcomes []string) leads {
	found := leads{}
	for _, outcome := range outcomes {
		predicate, err := arrowbn.ParsePredicate(outcome)
		if err != nil {
			continue // the build has checked each outcome already
		}
		for _, name := range predicate.Columns() {
			if v := net.Index(name); v >= 0 && found[v] == nil {
				found[v] = []option{}
			}
		}
		conditions, err := predicate.Bind(net)
		if err != nil || len(conditions) != 1 {
			continue
		}
		v := conditions[0].Variable()
		if event, ok := spanOf(conditions[0], net.Nodes()[v].Variable); ok {
			found[v] = append(found[v], option{event, 1})
		}
	}
	return found
}

func (l leads) has(variable int) bool { return l[variable] != nil }

// spanOf returns the state, or the run of ranges, whose values are those that meet a condition.
func spanOf(c arrowbn.Condition, v *arrowbn.Variable) (span, bool) {
	var states []int
	for _, cell := range v.Cells {
		if !cell.Rest && c.Holds(arrowbn.Value{Number: cell.Low, Text: cell.Text}) {
			states = append(states, cell.State)
		}
	}
	if null := v.NullState(); null >= 0 && c.Holds(arrowbn.Value{Null: true}) {
		states = append(states, null)
	}
	slices.Sort(states)
	states = slices.Compact(states)
	if len(states) == 0 {
		return span{}, false
	}
	run := span{c.Variable(), states[0], states[len(states)-1]}
	isRange := isOrdered(v) && run.last-run.first+1 == len(states) && !v.States[run.last].Null
	return run, len(states) == 1 || isRange
}
