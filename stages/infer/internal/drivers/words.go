package drivers

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A Part is some of a column's values.
type Part struct {
	// Label words them without the column's name, and Condition selects them in SQL.
	Label, Condition string
}

// describe words rising levels: NULL alone, a run of ranges, some categories, or all the categories but one.
func (c *column) describe(levels []int) Part {
	first, last := c.levels[levels[0]], c.levels[levels[len(levels)-1]]
	switch {
	case levels[0] == nullLevel:
		return Part{"NULL", c.SQL + " IS NULL"}
	case first.first == last.last && !first.rest:
		return c.compare("", "=", c.Values.Value(first.first))
	case len(levels) == len(c.levels)-1:
		return Part{"not NULL", c.SQL + " IS NOT NULL"}
	case c.isText():
		return c.describeCategories(levels)
	}
	return c.describeRange(levels[0], levels[len(levels)-1])
}

func (c *column) compare(words, operator string, value arrowbn.Value) Part {
	field := &c.Values.Field
	label := field.Format(value)
	if field.Kind == arrowbn.Timestamp {
		label = strings.TrimSuffix(label, " 00:00:00")
	}
	return Part{words + label, c.SQL + " " + operator + " " + field.Literal(value)}
}

func (c *column) describeCategories(levels []int) Part {
	if len(levels) > mostListed || c.levels[levels[len(levels)-1]].rest {
		absent := 1
		for slices.Contains(levels, absent) {
			absent++
		}
		return c.compare("not ", "<>", c.Values.Value(c.levels[absent].first))
	}
	var names, literals []string
	for _, level := range levels {
		names = append(names, c.Values.Value(c.levels[level].first).Text)
	}
	slices.Sort(names)
	for _, name := range names {
		literals = append(literals, c.Values.Literal(arrowbn.Value{Text: name}))
	}
	return Part{strings.Join(names, ", "), c.SQL + " IN (" + strings.Join(literals, ", ") + ")"}
}

func (c *column) describeRange(first, last int) Part {
	field := &c.Values.Field
	low := arrowbn.Value{Number: c.levels[first].from}
	if last == len(c.levels)-1 {
		return c.compare("at least ", ">=", low)
	}
	end := arrowbn.Value{Number: c.levels[last+1].from}
	if first == 1 {
		return c.compare("under ", "<", end)
	}
	if field.Kind != arrowbn.Integer && field.Kind != arrowbn.Date {
		from, to := c.compare("", ">=", low), c.compare("under ", "<", end)
		return Part{from.Label + " to " + to.Label, from.Condition + " AND " + to.Condition}
	}
	high := c.Values.Value(c.levels[last].last)
	return Part{
		Label:     field.Format(low) + " to " + field.Format(high),
		Condition: c.SQL + " BETWEEN " + field.Literal(low) + " AND " + field.Literal(high),
	}
}
