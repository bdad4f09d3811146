package functions

import (
	"context"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func effectTable() *capi.Table {
	const text = capi.Varchar
	named := map[string]capi.ID{"given": text, "adjust": text, "versus": text}
	return &capi.Table{Name: "bn_effect", Parameters: []capi.ID{text, text, text}, Named: named, Bind: effect}
}

// effect is bn_effect, which has the columns of bn_versus, and one row unless there is something to compare with.
func effect(arguments capi.Arguments) ([]capi.Field, capi.Start, error) {
	return sideColumns(), func() (fill capi.Fill, err error) {
		if arguments.Null {
			return fillLines(nil, nil), nil
		}
		request, err := effectRequest(arguments)
		if err != nil {
			return nil, err
		}
		err = use(arguments.Session, arguments.Positional[0], func(r *run) error {
			result, err := r.model.Answer(context.Background(), request)
			if err != nil {
				return err
			}
			lines, err := effectLines(result)
			fill = fillLines(lines, result.Support().Warnings)
			return err
		})
		return fill, err
	}, nil
}

func effectRequest(arguments capi.Arguments) (r infer.Request, err error) {
	r = infer.Request{Target: arguments.Positional[1], Given: arguments.Named["given"], Versus: arguments.Named["versus"]}
	if r.Do, err = infer.ParseItems("do", arguments.Positional[2]); err != nil {
		return r, err
	}
	if len(r.Do) == 0 {
		return r, fault.Input("there is nothing to impose; write COLUMN=VALUE as the third argument")
	}
	// As on the command line, an empty list of columns says that nothing need be adjusted for.
	adjust, named := arguments.Named["adjust"]
	if named && strings.TrimSpace(adjust) == "" {
		r.Adjust = []string{""}
		return r, nil
	}
	r.Adjust, err = infer.ParseItems("adjust", adjust)
	return r, err
}

func effectLines(result infer.Result) ([]line, error) {
	imposed := []arrowbn.Value{{Text: "do"}}
	switch r := result.(type) {
	case *infer.Comparison:
		lines := comparisonLines(r)
		lines[0].labels = imposed
		return lines, nil
	case *infer.Aggregate:
		return []line{{imposed, infer.Group{Measure: r.Measure, Matched: r.Matched, TargetNulls: r.TargetNulls}}}, nil
	case *infer.Answer:
		return []line{{imposed, r.AsGroup()}}, nil
	}
	return nil, fault.Input("the target is only a column's name; write a condition or an avg")
}
