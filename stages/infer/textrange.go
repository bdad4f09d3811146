package infer

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// weighRange corrects a finding from the kept rows, where the cells do not hold the values that decide it.
//
// A range or a function of text, such as code < 'M', may cut through categories that the model does not list, and the
// listed ones say little of those. A function of a number is tried on only some values within a cell, and so can miss
// one that is rare.
func (q *inquiry) weighRange(c arrowbn.Condition, f arrowbn.Finding) (changed bool, err error) {
	v := q.variable(c)
	unlisted := c.SplitsUnlisted()
	if unlisted && q.kept == nil {
		return false, needsKeptRows(v, describe(c))
	}
	isRange := func(cell arrowbn.Cell) bool { return cell.Low < cell.High }
	sampled := c.Computed() && q.kept != nil && slices.ContainsFunc(v.Cells, isRange)
	if !unlisted && !sampled {
		return false, nil
	}
	all := q.kept.byState(c.Variable(), event{})
	hits := q.kept.byState(c.Variable(), eventOf(c))
	for state := range v.States {
		doubtful := (unlisted && v.States[state].Other) || (sampled && (q.keepsAll() || f.Weights[state] == 0))
		if doubtful && all[state].Rows > 0 {
			f.Weights[state], changed = hits[state].Weight/all[state].Weight, true
		}
	}
	return changed, nil
}

func needsKeptRows(v *arrowbn.Variable, condition string) error {
	return fault.NoAnswer("%q has more categories than the model lists, so %s needs kept rows; "+
		"name the categories with IN, or build with rows kept", v.Name, condition)
}

// finding is a target's Finding, with a range of text weighed.
func (q *inquiry) finding(c arrowbn.Condition) (arrowbn.Finding, error) {
	f := c.Finding()
	_, err := q.weighRange(c, f)
	return f, err
}

// evidenceOf is a given's Evidence, with a range of text weighed.
func (q *inquiry) evidenceOf(c arrowbn.Condition) (f arrowbn.Finding, seen bool, err error) {
	if c.SplitsUnlisted() || c.Computed() {
		f = c.Finding()
		changed, err := q.weighRange(c, f)
		if err != nil || (changed && slices.Max(f.Weights) > 0) {
			return f, true, err
		}
	}
	f, seen = c.Evidence()
	return f, seen, nil
}

// checkOrder says what a range of text took, since 'HIGH' sorts before 'LOW', and '10' before '9'.
func (q *inquiry) checkOrder(c arrowbn.Condition, f arrowbn.Finding) {
	if !c.Alphabetical() {
		return
	}
	message := describe(c) + " compares text in alphabetical order, not by size or meaning"
	if states := labels(q.variable(c), f, func(w float64) bool { return w > 0 }); states != nil {
		message += ", and so takes " + few(states)
	}
	q.warn("text_order", message)
}
