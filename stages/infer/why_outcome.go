package infer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// An outcome is what a Why is about: how often a condition holds, or a number's average.
type outcome struct {
	text      string
	variables []int
	// number is nil for a condition, which is true on holds and false on fails.
	number       *scalar
	holds, fails event
}

func (o *outcome) measure() string {
	if o.number != nil {
		return MeasureAverage
	}
	return MeasureRate
}

// parseOutcome binds a condition, an average, a column or a declared target's name.
func (q *inquiry) parseOutcome(target string) (*outcome, error) {
	for _, declared := range q.manifest.Targets {
		if declared.Name == strings.TrimSpace(target) {
			return q.rateOf(declared.Condition)
		}
	}
	switch q.kindOfTarget(target) {
	case KindDistribution:
		index, err := q.columns().Find(target)
		if err != nil {
			return nil, err
		}
		return q.outcomeOfColumn(q.network.Nodes()[index].Variable)
	case KindValue:
		return q.averageOf(target)
	}
	return q.rateOf(target)
}

func (m *Model) rateOf(condition string) (*outcome, error) {
	holds, _, err := m.parseQuestion(Question{Target: condition})
	if err != nil {
		return nil, err
	}
	o := &outcome{text: condition, variables: holds.variables(), holds: holds}
	o.fails, err = m.parseEvent("NOT (" + holds.String() + ")")
	return o, err
}

func (m *Model) averageOf(call string) (*outcome, error) {
	a, err := m.parseAggregation(call)
	if err != nil {
		return nil, err
	}
	if a.function != avgFunction {
		return nil, fault.Input("why explains a condition or an average, and not %s; ask about avg(...)", a.name)
	}
	if isTemporal(a.argument.field.Kind) {
		return nil, fault.Input("why does not average a %s; ask about a condition on it", a.argument.field.Kind)
	}
	return &outcome{text: call, variables: a.argument.variables, number: a.argument}, nil
}

// outcomeOfColumn takes a flag as its being set, and any other number as its average. Of two categories it takes the
// rarer, which is usually the event, and of more the commonest.
func (q *inquiry) outcomeOfColumn(v *arrowbn.Variable) (*outcome, error) {
	name := predicate.QuoteName(v.Name)
	equals := func(value arrowbn.Value) string { return name + " = " + v.Literal(value) }
	cells := v.Cells
	isFlag := len(cells) == 2 && cells[0].Low == 0 && cells[0].High == 0 && cells[1].Low == 1 && cells[1].High == 1
	switch {
	case v.Kind == arrowbn.Boolean, v.Kind == arrowbn.Integer && isFlag:
		return q.rateOf(equals(arrowbn.Value{Number: 1}))
	case v.Kind != arrowbn.Text:
		return q.averageOf("avg(" + name + ")")
	}
	categories := categoriesOf(v)
	if len(categories) == 0 {
		return nil, fault.NoAnswer("the model lists no value of %q; ask about a condition on it", v.Name)
	}
	chosen := categories[0]
	if len(categories) == 2 {
		chosen = categories[1]
	}
	condition := equals(arrowbn.Value{Text: chosen})
	if len(categories) > 2 {
		q.warn("one_category", "this is about the commonest value, `"+condition+"`; for another, give it as the target")
	}
	return q.rateOf(condition)
}

// categoriesOf lists a variable's categories from the commonest down, or in its own order if it has no counts.
func categoriesOf(v *arrowbn.Variable) []string {
	cells := slices.Clone(v.Cells)
	slices.SortStableFunc(cells, func(a, b arrowbn.Cell) int { return cmp.Compare(b.Count, a.Count) })
	var categories []string
	for _, cell := range cells {
		if !cell.Rest {
			categories = append(categories, cell.Text)
		}
	}
	if len(cells) == 0 {
		for _, state := range v.States {
			categories = append(categories, state.Members...)
		}
	}
	return categories
}
