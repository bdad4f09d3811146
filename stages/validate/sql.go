package validate

import (
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// request writes a question as a user would.
func (e *Exam) request(q *question) infer.Request {
	given := make([]string, len(q.given))
	for i, c := range q.given {
		given[i] = e.columns[c.column].sql(c.first, c.last)
	}
	return infer.Request{
		Kind:   infer.KindProbability,
		Target: e.columns[q.target.column].sql(q.target.first, q.target.last),
		Given:  strings.Join(given, " AND "),
	}
}

// sql writes the condition that holds for a run of levels. NULL and each level of text stand alone.
func (c *column) sql(first, last int) string {
	name := predicate.QuoteName(c.Name)
	// A quoted value takes the column's type, whatever that is.
	literal := func(code uint32) string { return predicate.Quote(c.Format(c.Value(code))) }
	switch {
	case first == 0:
		return name + " IS NULL"
	case c.Kind != arrowbn.Text:
		return name + " BETWEEN " + literal(c.leastCode[first]) + " AND " + literal(c.greatestCode[last])
	case first < maxLevels:
		return name + " = " + literal(c.leastCode[first])
	}
	var commonest []string
	for _, code := range c.leastCode[1:maxLevels] {
		commonest = append(commonest, literal(code))
	}
	return name + " NOT IN (" + strings.Join(commonest, ", ") + ")"
}
