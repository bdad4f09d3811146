package arrowbn

import (
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// ranked returns the categories that are less or greater than one, in the order that their file gave them.
func (b *binder) ranked(op predicate.Op, category string) (predicate.Set[string], error) {
	order := b.variable.Order
	rank := slices.Index(order, category)
	if rank < 0 {
		return predicate.Set[string]{}, fault.NoAnswer("column %q has ordered categories, and %q is not one of them%s",
			b.variable.Name, predicate.Shorten(category), suggest.Hint(category, order))
	}
	chosen := order[:rank]
	if op == predicate.Greater {
		chosen = order[rank+1:]
	}
	spans := []predicate.Set[string]{{}}
	for _, name := range chosen {
		spans = append(spans, predicate.Span(name, afterText(name)))
	}
	return predicate.Fold(spans, predicate.Set[string].Or), nil
}

// checkUnranked refuses to order a column of ranked categories inside an expression, which knows only the alphabet.
func checkUnranked(e *predicate.Expr, variableOf func(column string) *Variable) error {
	picks := e.Op == predicate.Call && (e.Name == "greatest" || e.Name == "least")
	orders := picks || e.Op == predicate.Less || e.Op == predicate.Greater
	for _, arg := range e.Args {
		value := arg
		for value.Op == predicate.Call && slices.Contains([]string{"coalesce", "ifnull", "nullif"}, value.Name) {
			value = value.Args[0]
		}
		if orders && value.Op == predicate.Column && value.Casts == nil && variableOf(value.Name).Order != nil {
			return fault.Input("column %q has ordered categories, so < and > compare it only with one of them, and not "+
				"as in `%s`; list them with IN", value.Name, predicate.Shorten(e.String()))
		}
		if err := checkUnranked(arg, variableOf); err != nil {
			return err
		}
	}
	return nil
}
