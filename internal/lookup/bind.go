package lookup

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Event binds a predicate.
func (c Columns) Event(p *arrowbn.Predicate) (arrowbn.Event, error) {
	event, err := p.Event(c.Network)
	if err != nil {
		return event, c.explain(err, p.Columns())
	}
	return event, nil
}

// Bind is Event for a caller that takes only conditions on one column each.
func (c Columns) Bind(p *arrowbn.Predicate) ([]arrowbn.Condition, error) {
	conditions, err := p.Bind(c.Network)
	return conditions, c.explain(err, p.Columns())
}

// explain replaces a failure to bind by what is known of a column that the model lacks, if one of those named is.
func (c Columns) explain(err error, names []string) error {
	if err == nil {
		return nil
	}
	at := slices.IndexFunc(names, func(name string) bool { return !c.has(name) })
	if at < 0 {
		return err
	}
	for _, other := range names {
		index := c.Network.Index(other)
		if index >= 0 && slices.Contains(c.Network.Nodes()[index].Variable.Categories(), names[at]) {
			return fault.Input("there is no column %q; for the category of %q, write %s",
				predicate.Shorten(names[at]), other, predicate.Shorten(predicate.Quote(names[at])))
		}
	}
	return c.Missing(names[at])
}

// Expression binds SQL that gives a value for each row. An unusual column's name may go without its double quotes.
func (c Columns) Expression(text string) (*arrowbn.Expression, error) {
	if name := strings.TrimSpace(text); c.has(name) {
		text = predicate.Identifier(name)
	}
	parsed, err := predicate.ParseExpression(text)
	if err != nil {
		return nil, err
	}
	if parsed.Columns() == nil {
		return nil, fault.Input("`%s` names no column; a column's name takes double quotes or none", predicate.Shorten(text))
	}
	bound, err := c.Network.Expression(parsed)
	return bound, c.explain(err, parsed.Columns())
}

// TargetEvent binds a target that must have one probability, and so be neither empty nor only a column's name.
func (c Columns) TargetEvent(p *arrowbn.Predicate) (arrowbn.Event, error) {
	if name, ok := p.Name(); ok && c.has(name) {
		v := c.Network.Nodes()[c.Network.Index(name)].Variable
		return arrowbn.Event{}, fault.Input("the target %q is only a column's name, which has a distribution and no one "+
			"probability; compare it with a value, as in %s = %s", name, predicate.QuoteName(name), exampleValue(v))
	}
	target, err := c.Event(p)
	if err == nil && len(target.Conditions)+len(target.Clauses) == 0 {
		return target, fault.Input("the target names no column; write a condition or a column's name")
	}
	return target, err
}

// maxTargetBoxes bounds a scored target's boxes, since each is inferred for every row.
const maxTargetBoxes = 64

// TargetBoxes reads a target for a caller that has the network alone, and no kept rows. The target's probability is
// the sum of the boxes'. There is at least one, and each has a finding for every variable of the target, in one order.
func (c Columns) TargetBoxes(text string) ([][]arrowbn.Finding, error) {
	parsed, err := arrowbn.ParsePredicate(text)
	if err != nil {
		return nil, err
	}
	target, err := c.TargetEvent(parsed)
	if err != nil {
		return nil, err
	}
	boxes, ok := target.Formula().Boxes(maxTargetBoxes)
	if !ok {
		return nil, fault.NoAnswer("rows cannot be scored for `%s`, which computes with several columns at once or has "+
			"more than %d cases; build with %s, and make a column of it there",
			predicate.Shorten(text), maxTargetBoxes, fault.Option("sql"))
	}
	variables := target.Variables()
	if len(boxes) == 0 {
		return [][]arrowbn.Finding{c.evenFindings(variables, 0)}, nil
	}
	all := make([][]arrowbn.Finding, len(boxes))
	for i, box := range boxes {
		all[i] = c.evenFindings(variables, 1)
		for _, condition := range box {
			if condition.SplitsUnlisted() {
				return nil, fault.NoAnswer("`%s` takes some of the categories that the model does not all list; "+
					"name the categories with IN", condition)
			}
			all[i][slices.Index(variables, condition.Variable())] = condition.Finding()
		}
	}
	return all, nil
}

// evenFindings gives every state of the variables one weight.
func (c Columns) evenFindings(variables []int, weight float64) []arrowbn.Finding {
	findings := make([]arrowbn.Finding, len(variables))
	for i, variable := range variables {
		states := len(c.Network.Nodes()[variable].Variable.States)
		findings[i] = arrowbn.Finding{Variable: variable, Weights: slices.Repeat([]float64{weight}, states)}
	}
	return findings
}

// TargetFindings is TargetBoxes with one finding for each variable, which has the weights of each box in turn.
func (c Columns) TargetFindings(text string) ([]arrowbn.Finding, error) {
	boxes, err := c.TargetBoxes(text)
	if err != nil {
		return nil, err
	}
	findings := boxes[0]
	for _, box := range boxes[1:] {
		for i, f := range box {
			findings[i].Weights = append(findings[i].Weights, f.Weights...)
		}
	}
	return findings, nil
}

func exampleValue(v *arrowbn.Variable) string {
	categories := v.Categories()
	switch {
	case v.Kind == arrowbn.Boolean:
		return "TRUE"
	case len(categories) > 0:
		return Literal(v, arrowbn.Value{Text: categories[0]})
	case len(v.Cells) > 0:
		return Literal(v, arrowbn.Value{Number: v.Cells[0].Low})
	}
	return "1"
}

// Literal writes a value for a message, as it would stand in a question. Long text is shortened.
func Literal(v *arrowbn.Variable, value arrowbn.Value) string {
	if v.Kind == arrowbn.Number || v.Kind == arrowbn.Integer || v.Kind == arrowbn.Boolean {
		return v.Format(value)
	}
	return predicate.Shorten(predicate.Quote(v.Format(value)))
}
