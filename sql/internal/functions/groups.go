package functions

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A line is a row of bn_groups or bn_versus: what it is of, and its numbers.
type line struct {
	labels []arrowbn.Value
	group  infer.Group
}

// measureColumns are the columns that follow a line's labels.
func measureColumns() []capi.Field {
	return []capi.Field{
		field("value", double), field("low", double), field("high", double), field("network", double),
		field("counted", double), field("matched", bigint), field("hits", bigint), field("target_nulls", bigint),
		field("warnings", warningsType()),
	}
}

// fillLines writes lines, each with all of the answer's warnings.
func fillLines(lines []line, warnings []infer.Warning) capi.Fill {
	fill := capi.FillFrom(lines, func(out []*capi.Vector, row int, l line) {
		for i, label := range l.labels {
			setValue(out[i], row, label)
		}
		g := l.group
		numbers := [...]float64{
			orNull(g.Value), orNull(g.Low), orNull(g.High), orNull(g.Network),
			orNull(g.Counted), orNull(g.Matched), orNull(g.Hits), orNull(g.TargetNulls),
		}
		for i, x := range numbers {
			out[len(l.labels)+i].SetNumber(row, x)
		}
	})
	return func(out []*capi.Vector, room int) (int, error) {
		rows, err := fill(out, room)
		last := out[len(out)-1]
		last.Type = warningsType() // a table's vectors come without the types of their lists' elements
		setWarnings(last, slices.Repeat([][]infer.Warning{warnings}, rows))
		return rows, err
	}
}

// groupsTable is bn_groups. Its first columns are those that the rows are grouped by, in their own types.
func groupsTable(arguments capi.Arguments) ([]capi.Field, capi.Start, error) {
	if arguments.Null {
		return measureColumns(), func() (capi.Fill, error) { return fillLines(nil, nil), nil }, nil
	}
	model := arguments.Positional[0]
	request := infer.Request{Target: arguments.Positional[1], Given: arguments.Named["given"]}
	request.By = []string{arguments.Positional[2]}
	var columns []capi.Field
	err := use(arguments.Session, model, func(r *run) (err error) {
		columns, err = groupColumns(r.model, request)
		return err
	})
	return columns, func() (fill capi.Fill, err error) {
		err = use(arguments.Session, model, func(r *run) error {
			now, err := groupColumns(r.model, request)
			if err != nil {
				return err
			}
			if !slices.EqualFunc(columns, now, sameColumn) {
				return errColumnsChanged
			}
			result, err := infer.As[*infer.Groups](r.model.Answer(context.Background(), request))
			if err == nil {
				fill = fillLines(groupLines(result.Groups), result.Warnings)
			}
			return err
		})
		return fill, err
	}, err
}

var errColumnsChanged = fault.Input("the model's columns have changed since the statement was prepared; prepare it again")

// groupColumns names and types the columns of bn_groups. A name that is taken gets "by_" before it.
func groupColumns(model *infer.Model, request infer.Request) ([]capi.Field, error) {
	keys, hasDistributions, err := model.GroupFields(request)
	if err != nil {
		return nil, err
	}
	columns := measureColumns()
	if hasDistributions {
		columns = slices.Insert(columns, 0, field("state", varchar))
	}
	for i, key := range keys {
		name := key.Name
		for slices.ContainsFunc(columns, func(c capi.Field) bool { return strings.EqualFold(c.Name, name) }) {
			name = "by_" + name
		}
		columns = slices.Insert(columns, i, field(name, sourceType(&key)))
	}
	return columns, nil
}

// groupLines gives a line to each group, or to each value of its distribution.
func groupLines(groups []infer.Group) []line {
	var lines []line
	for _, g := range groups {
		if g.Distribution == nil {
			lines = append(lines, line{g.Values, g})
		}
		for _, state := range g.Distribution {
			within := infer.Group{Measure: state.AsMeasure(g.Matched), Hits: state.Hits, Matched: g.Matched}
			lines = append(lines, line{append(slices.Clip(g.Values), arrowbn.Value{Text: state.State}), within})
		}
	}
	return lines
}

// versusTable is bn_versus, which has a row for each side, one for the difference and one for the ratio.
func versusTable(arguments capi.Arguments) ([]capi.Field, capi.Start, error) {
	return sideColumns(), func() (fill capi.Fill, err error) {
		if arguments.Null {
			return fillLines(nil, nil), nil
		}
		texts := arguments.Positional
		request := infer.Request{Kind: infer.KindComparison, Target: texts[1], Given: texts[2], Versus: texts[3]}
		err = use(arguments.Session, texts[0], func(r *run) error {
			c, err := infer.As[*infer.Comparison](r.model.Answer(context.Background(), request))
			if err == nil {
				fill = fillLines(comparisonLines(c), c.Warnings)
			}
			return err
		})
		return fill, err
	}, nil
}

func sideColumns() []capi.Field { return slices.Insert(measureColumns(), 0, field("side", varchar)) }

func comparisonLines(c *infer.Comparison) []line {
	named := func(name string, g infer.Group) line { return line{[]arrowbn.Value{{Text: name}}, g} }
	contrast := func(c infer.Contrast) infer.Group {
		return infer.Group{Measure: infer.Measure{Value: c.Value, Low: c.Low, High: c.High, Counted: c.Counted}}
	}
	return []line{
		named("given", c.Groups[0]), named("versus", c.Groups[1]),
		named("difference", contrast(c.Difference)), named("ratio", contrast(c.Ratio)),
	}
}

func orNull[T int64 | float64](x *T) float64 {
	if x == nil {
		return math.NaN()
	}
	return float64(*x)
}
