package infer

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// weighRange corrects the finding of a range of text, such as code < 'M', where the model does not list every
// category. The listed ones say little of where the others sort, so their share is counted in the kept rows.
func (q *inquiry) weighRange(c arrowbn.Condition, f arrowbn.Finding) (changed bool, err error) {
	v := q.variable(c)
	if !c.SplitsUnlisted() {
		return false, nil
	}
	if q.kept == nil {
		return false, fault.NoAnswer("%q has more categories than the model lists, so %s needs kept rows; name the categories with IN, or build with rows kept",
			v.Name, describe(c))
	}
	state := v.OtherState()
	_, all := q.kept.byState(c.Variable(), event{})
	_, hits := q.kept.byState(c.Variable(), eventOf(c))
	if state < 0 || all[state].Rows == 0 {
		return false, nil
	}
	f.Weights[state] = hits[state].Weight / all[state].Weight
	return true, nil
}

// finding is a target's Finding, with a range of text weighed.
func (q *inquiry) finding(c arrowbn.Condition) (arrowbn.Finding, error) {
	f := c.Finding()
	_, err := q.weighRange(c, f)
	return f, err
}

// evidenceOf is a given's Evidence, with a range of text weighed.
func (q *inquiry) evidenceOf(c arrowbn.Condition) (f arrowbn.Finding, seen bool, err error) {
	if c.SplitsUnlisted() {
		f = c.Finding()
		if changed, err := q.weighRange(c, f); err != nil || changed && slices.Max(f.Weights) > 0 {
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
