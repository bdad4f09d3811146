package premises

import (
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A role says how much a reader cares for a variable as an outcome, and as a condition that someone could
// choose or select by. Both run from 0 to 1, and are judged from the values alone, never from the name.
type role struct{ outcome, condition float64 }

var (
	yesOrNoRole  = role{1, 0.75}
	amountRole   = role{0.8, 0.65} // numbers with a long upper tail: delays, prices, losses
	twoValueRole = role{0.55, 1}
	fewValueRole = role{0.45, 1}
	measureRole  = role{0.4, 0.7}
	scaleRole    = role{0.2, 1} // whole numbers with no long tail: hours, months, ages
	nameRole     = role{0.12, 0.9}
	codeRole     = role{0.1, 0.3} // numbers whose neighbours have nothing in common
	cycleRole    = role{0, 1}     // a part of a date
	momentRole   = role{0, 0.5}
	missingRole  = role{0.7, 0.4} // of any variable's NULL state
)

const (
	fewValues   = 5
	scaleValues = 100
	// largestGroup is the most categories that a reader can take in as one state.
	largestGroup = 3
)

func roleOf(v *arrowbn.Variable) role {
	values := max(len(v.Cells), len(knownStates(v)))
	switch {
	case v.Derivation != "":
		return cycleRole
	case v.Kind == arrowbn.Date || v.Kind == arrowbn.Timestamp:
		return momentRole
	case values <= 2 && isYesOrNo(v):
		return yesOrNoRole
	case values <= 2:
		return twoValueRole
	case values <= fewValues:
		return fewValueRole
	case v.Kind == arrowbn.Text:
		return nameRole
	case v.Kind == arrowbn.Time:
		return scaleRole
	case v.Kind == arrowbn.Integer && values > scaleValues && isJagged(v.Cells):
		return codeRole
	case hasLongTail(v.Cells):
		return amountRole
	case v.Kind == arrowbn.Integer && values <= scaleValues:
		return scaleRole
	}
	return measureRole
}

// knownStates returns the states other than NULL.
func knownStates(v *arrowbn.Variable) []arrowbn.State {
	if null := v.NullState(); null >= 0 {
		return v.States[:null]
	}
	return v.States
}

func isYesOrNo(v *arrowbn.Variable) bool {
	answers := []string{"yes", "no", "y", "n", "true", "false", "0", "1"}
	return !slices.ContainsFunc(knownStates(v), func(s arrowbn.State) bool {
		return !slices.Contains(answers, strings.ToLower(s.Label))
	})
}

// isJagged reports whether neighbouring values differ in frequency by far more than chance makes them. A measure's
// histogram is smooth, and a code's is not.
func isJagged(cells []arrowbn.Cell) bool {
	const jagged = 0.3
	var steps, total float64
	for i := 1; i < len(cells); i++ {
		a, b := float64(cells[i-1].Count), float64(cells[i].Count)
		steps += max(0, math.Abs(a-b)-2*math.Sqrt(a+b))
		total += a + b
	}
	return steps > jagged*total
}

// hasLongTail reports whether the 97th percentile lies much further from the median than the 3rd.
func hasLongTail(cells []arrowbn.Cell) bool {
	const tail, longer = 0.03, 3
	var total int64
	for _, cell := range cells {
		total += cell.Count
	}
	quantile := func(share float64) float64 {
		var below int64
		for _, cell := range cells {
			below += cell.Count
			if float64(below) >= share*float64(total) {
				return cell.High
			}
		}
		return 0
	}
	median := quantile(0.5)
	return quantile(1-tail)-median > longer*(median-quantile(tail))
}

// An option is a span that an insight may name, with how much a reader cares for it.
type option struct {
	span
	appeal float64
}

func isOrdered(v *arrowbn.Variable) bool { return v.Kind != arrowbn.Text && len(knownStates(v)) > 2 }

func isReadable(s arrowbn.State) bool { return !s.Other && len(s.Members) <= largestGroup }

// eventsOf lists what an insight may say of a variable: a category, a tail of its numbers, or that it is missing.
// Shares are the base rates of its states.
func eventsOf(index int, v *arrowbn.Variable, r role, shares []float64) (events []option) {
	const (
		rarestCategory = 0.02
		lowTail        = 0.7 // people watch the high end more
		commoner       = 0.9 // of two values, the rarer is the news
	)
	known := knownStates(v)
	last := len(known) - 1
	switch {
	case r.outcome == 0 || len(known) < 2:
	case len(known) == 2:
		for s, state := range known {
			if isReadable(state) && shares[s] <= shares[1-s] {
				events = append(events, option{span{index, s, s}, r.outcome})
			} else if isReadable(state) && shares[s] <= 2*shares[1-s] {
				events = append(events, option{span{index, s, s}, commoner * r.outcome})
			}
		}
	case isOrdered(v):
		var upper, lower []span
		for cut := 1; cut <= last; cut++ {
			upper = append(upper, span{index, cut, last})
			lower = append(lower, span{index, 0, cut - 1})
		}
		events = append(events, option{nearestShare(upper, shares, 0.22), r.outcome},
			option{nearestShare(lower, shares, 0.22), lowTail * r.outcome})
	default:
		for s, state := range known {
			if isReadable(state) && shares[s] >= rarestCategory {
				events = append(events, option{span{index, s, s}, r.outcome})
			}
		}
	}
	if null := v.NullState(); null >= 0 {
		// Where most values are missing, the gaps are how the table is laid out, and not something that went wrong.
		events = append(events, option{span{index, null, null}, missingRole.outcome * (1 - shares[null])})
	}
	return events
}

func nearestShare(spans []span, shares []float64, wanted float64) span {
	best := spans[0]
	for _, s := range spans {
		if math.Abs(s.of(shares)-wanted) < math.Abs(best.of(shares)-wanted) {
			best = s
		}
	}
	return best
}

// contextsOf lists the conditions that an insight may put on a variable: a category, a range, or NULL.
func contextsOf(index int, v *arrowbn.Variable, r role, shares []float64) (contexts []option) {
	const (
		widest    = 0.6 // a wider range is better told by the rest
		commonest = 0.8 // and so is a commoner category
		closed    = 0.9 // "at least 60" is easier to use than "60 to 180", so it wins a near tie
	)
	known := knownStates(v)
	for first, state := range known {
		if !isOrdered(v) {
			if isReadable(state) && shares[first] <= commonest {
				contexts = append(contexts, option{span{index, first, first}, r.condition})
			}
			continue
		}
		for last := first; last < len(known); last++ {
			run := option{span{index, first, last}, r.condition}
			if last > first && run.of(shares) > widest {
				break
			}
			if first > 0 && last < len(known)-1 {
				run.appeal *= closed
			}
			contexts = append(contexts, run)
		}
	}
	if null := v.NullState(); null >= 0 {
		contexts = append(contexts, option{span{index, null, null}, missingRole.condition})
	}
	return contexts
}
