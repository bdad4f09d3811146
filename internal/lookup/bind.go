package lookup

import (
	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Bind gives one condition for each variable that a predicate names.
func (c Columns) Bind(p *arrowbn.Predicate) ([]arrowbn.Condition, error) {
	conditions, err := p.Bind(c.Network)
	if err == nil {
		return conditions, nil
	}
	for _, name := range p.Columns() {
		if !c.has(name) {
			return nil, c.Missing(name)
		}
	}
	return nil, err
}

// BindTarget binds a target that must have one probability, and so be neither empty nor only a column's name.
func (c Columns) BindTarget(p *arrowbn.Predicate) ([]arrowbn.Condition, error) {
	if name, ok := p.Name(); ok && c.has(name) {
		v := c.Network.Nodes()[c.Network.Index(name)].Variable
		return nil, fault.Input("the target %q is only a column's name, which has a distribution and no one "+
			"probability; compare it with a value, as in %s = %s", name, predicate.QuoteName(name), exampleValue(v))
	}
	target, err := c.Bind(p)
	if err == nil && len(target) == 0 {
		return nil, fault.Input("the target names no column; write a condition or a column's name")
	}
	return target, err
}

// TargetFindings reads a target for a caller that has the network alone, and no kept rows.
func (c Columns) TargetFindings(text string) ([]arrowbn.Finding, error) {
	parsed, err := arrowbn.ParsePredicate(text)
	if err != nil {
		return nil, err
	}
	target, err := c.BindTarget(parsed)
	if err != nil {
		return nil, err
	}
	findings := make([]arrowbn.Finding, len(target))
	for i, condition := range target {
		if condition.SplitsUnlisted() {
			return nil, fault.NoAnswer("`%s` is a range over categories that the model does not all list; "+
				"name the categories with IN", condition)
		}
		findings[i] = condition.Finding()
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
