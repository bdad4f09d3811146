package functions

import (
	"context"
	"strings"

	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A finding is a row of bn_why, with a value for each column that applies to its kind.
type finding struct {
	texts   map[string]string
	numbers map[string]float64
}

func whyColumns() []capi.Field {
	return []capi.Field{
		field("kind", varchar), field("rank", bigint),
		field("column", varchar), field("importance", double), field("alone", double),
		field("echoes", varchar), field("only_with", varchar),
		field("highest", varchar), field("highest_rate", double),
		field("lowest", varchar), field("lowest_rate", double),
		field("condition", varchar), field("rate", double), field("rows", bigint), field("share", double),
		field("overall", double), field("outcome", varchar), field("warnings", varchar),
	}
}

func whyTable() *capi.Table {
	const text = capi.Varchar
	named := map[string]capi.ID{"given": text, "only_columns": text, "exclude": text}
	return &capi.Table{Name: "bn_why", Parameters: []capi.ID{text, text}, Named: named, Bind: why}
}

func why(arguments capi.Arguments) ([]capi.Field, capi.Start, error) {
	columns := whyColumns()
	write := func(out []*capi.Vector, row int, f finding) {
		for i, column := range columns {
			if number, ok := f.numbers[column.Name]; ok {
				out[i].SetNumber(row, number)
			} else if text := f.texts[column.Name]; text != "" {
				out[i].SetText(row, text)
			} else {
				out[i].SetNull(row)
			}
		}
	}
	return columns, func() (capi.Fill, error) {
		if arguments.Null {
			return capi.FillFrom(nil, write), nil
		}
		request := infer.Request{
			Kind: infer.KindWhy, Target: arguments.Positional[1], Given: arguments.Named["given"],
			Columns: splitNames(arguments.Named["only_columns"]), Exclude: splitNames(arguments.Named["exclude"]),
		}
		var findings []finding
		err := use(arguments.Session, arguments.Positional[0], func(r *run) error {
			result, err := infer.As[*infer.Why](r.model.Answer(context.Background(), request))
			if err == nil {
				findings = findingsOf(result)
			}
			return err
		})
		return capi.FillFrom(findings, write), err
	}, nil
}

func splitNames(list string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func findingsOf(w *infer.Why) []finding {
	var findings []finding
	for i, d := range w.Drivers {
		findings = append(findings, finding{
			texts: map[string]string{
				"kind": "driver", "column": d.Column, "echoes": d.Echoes, "only_with": d.OnlyWith,
				"highest": d.Highest.Condition, "lowest": d.Lowest.Condition,
			},
			numbers: map[string]float64{
				"rank": float64(i + 1), "importance": d.Importance, "alone": d.Alone,
				"highest_rate": d.Highest.Rate, "lowest_rate": d.Lowest.Rate,
			},
		})
	}
	for i, s := range w.Segments {
		findings = append(findings, finding{
			texts: map[string]string{"kind": "segment", "condition": s.Condition},
			numbers: map[string]float64{
				"rank": float64(i + 1), "rate": s.Rate, "rows": orNull(s.Rows), "share": s.Share,
			},
		})
	}
	var warnings []string
	for _, warning := range w.Warnings {
		warnings = append(warnings, warning.Message)
	}
	for _, f := range findings {
		f.numbers["overall"] = w.Overall
		f.texts["outcome"] = w.Outcome
		f.texts["warnings"] = strings.Join(warnings, "\n")
	}
	return findings
}
