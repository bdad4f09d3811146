package infer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A function is one of SQL's aggregate functions.
type function int

const (
	countFunction function = iota
	distinctFunction
	sumFunction
	avgFunction
	quantileFunction
	minFunction
	maxFunction
)

var functionsByName = map[string]function{
	"count": countFunction, "sum": sumFunction, "avg": avgFunction, "mean": avgFunction,
	"median": quantileFunction, "quantile_cont": quantileFunction, "min": minFunction, "max": maxFunction,
}

// otherAggregates are common aggregate functions of SQL that a target cannot use. They are known so as to say so.
var otherAggregates = []string{
	"stddev", "stddev_pop", "stddev_samp", "variance", "var_pop", "var_samp", "corr", "mode", "quantile",
	"quantile_disc", "percentile_cont", "count_if", "countif", "arg_min", "arg_max", "average",
}

// An aggregation is a call of an aggregate function that is bound to the model.
type aggregation struct {
	function function
	// name is the function's, as it was called.
	name string
	// argument is nil for count(*).
	argument *scalar
	// level is a quantile's, from 0 to 1.
	level float64
}

// startsWithAggregate cuts text after the opening bracket of an aggregate function, if it starts with one.
func startsWithAggregate(text string) (name, rest string, ok bool) {
	name, rest, found := strings.Cut(text, "(")
	if !found {
		return "", "", false
	}
	name = strings.ToLower(strings.TrimSpace(name))
	_, ok = functionsByName[name]
	return name, rest, ok || slices.Contains(otherAggregates, name)
}

// isAggregate reports whether a target is meant as an aggregate. A table may have a column called "count (weekly)".
func (m *Model) isAggregate(target string) bool {
	_, _, ok := startsWithAggregate(target)
	return ok && m.network.Index(target) < 0
}

// splitList cuts SQL at the commas that are in no brackets or quotes, and trims the items. It stops at a closing
// bracket that was not opened, and returns the text from that bracket on.
func splitList(text string) (items []string, rest string) {
	var quote byte
	depth, start := 0, 0
	for at := range len(text) {
		switch c := text[at]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ')':
			return append(items, strings.TrimSpace(text[start:at])), text[at:]
		case c == ',' && depth == 0:
			items = append(items, strings.TrimSpace(text[start:at]))
			start = at + 1
		}
	}
	return append(items, strings.TrimSpace(text[start:])), ""
}

// parseAggregation binds a target such as avg(a - b).
func (m *Model) parseAggregation(text string) (*aggregation, error) {
	shown := predicate.Shorten(text)
	name, inside, _ := startsWithAggregate(text)
	if _, ok := functionsByName[name]; !ok {
		return nil, fault.Input("the target `%s` is no aggregate that a model can answer; the choices are count, sum, "+
			"avg, median, quantile_cont, min and max", shown)
	}
	arguments, rest := splitList(inside)
	if rest == "" {
		return nil, fault.Input("the target `%s` lacks a closing bracket or quote", shown)
	}
	if strings.TrimSpace(rest) != ")" {
		return nil, fault.Input("the target `%s` goes on after its aggregate; ask for the aggregate alone, with any "+
			"arithmetic inside its brackets, and any filter in the given", shown)
	}
	a := &aggregation{function: functionsByName[name], name: name, level: 0.5}
	if name == "quantile_cont" {
		level, err := strconv.ParseFloat(arguments[len(arguments)-1], 64)
		isLevel := err == nil && level >= 0 && level <= 1
		if len(arguments) != 2 || !isLevel {
			return nil, fault.Input("quantile_cont takes a value and a level from 0 to 1, as in quantile_cont(x, 0.9)")
		}
		a.level = level
	} else if len(arguments) != 1 {
		return nil, fault.Input("%s takes one argument, and `%s` gives it %d", name, shown, len(arguments))
	}
	return a, m.bindArgument(a, arguments[0])
}

func (m *Model) bindArgument(a *aggregation, text string) error {
	if a.function == countFunction && slices.Contains([]string{"*", "1", ""}, text) {
		return nil
	}
	if rest, ok := cutDistinct(text); ok && m.network.Index(text) < 0 {
		if a.function != countFunction {
			return fault.Input("DISTINCT goes only with count; leave it out of %s", a.name)
		}
		a.function, text = distinctFunction, rest
	}
	if text == "" || text == "*" {
		return fault.Input("%s needs a column or an expression in its brackets", a.name)
	}
	var err error
	if a.argument, err = m.parseScalar(text); err != nil {
		return err
	}
	kind := a.argument.field.Kind
	switch {
	case a.counts():
	case kind == arrowbn.Text:
		return fault.Input("%s needs numbers, and `%s` is text; give it alone as the target to list its values",
			a.name, predicate.Shorten(text))
	case a.function == sumFunction && isTemporal(kind):
		return fault.Input("`%s` is a %s, which has no sum", predicate.Shorten(text), kind)
	}
	return nil
}

// cutDistinct takes the keyword DISTINCT off the front of an argument.
func cutDistinct(text string) (rest string, ok bool) {
	const keyword = "distinct"
	if len(text) <= len(keyword) || !strings.EqualFold(text[:len(keyword)], keyword) {
		return "", false
	}
	rest = text[len(keyword):]
	return strings.TrimSpace(rest), strings.ContainsAny(rest[:1], " \t\r\n(\"")
}

// counts reports whether the result is a number of rows or of values, whatever the argument's type.
func (a *aggregation) counts() bool {
	return a.function == countFunction || a.function == distinctFunction
}

// totals reports whether the result grows with the table, and is zero of no rows.
func (a *aggregation) totals() bool { return a.counts() || a.function == sumFunction }

// describesRows reports whether the result is a fact about the table's own rows. The others, means and quantiles,
// also describe rows like them, and so are estimated even from a whole table.
func (a *aggregation) describesRows() bool {
	return a.function != avgFunction && a.function != quantileFunction
}

func isTemporal(kind arrowbn.Kind) bool {
	return kind == arrowbn.Date || kind == arrowbn.Timestamp || kind == arrowbn.Time
}
