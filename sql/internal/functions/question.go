package functions

import (
	"errors"
	"math"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// ask answers a group's question. A given that cannot happen gets a probability of NaN, and a warning.
func ask(r *run, g group) (*infer.Answer, error) {
	question := infer.Question{Target: g.texts[1], Given: g.texts[2]}
	a, err := r.model.Query(question)
	if !errors.Is(err, arrowbn.ErrImpossible) {
		return a, err
	}
	manifest := r.model.Manifest()
	return &infer.Answer{
		Question: question,
		Estimate: infer.Estimate{Probability: math.NaN(), Network: math.NaN()},
		Basis: infer.Basis{
			KeptRows: manifest.KeptRows, TotalRows: manifest.TotalRows, RunID: manifest.RunID,
			Warnings: []infer.Warning{{Code: "impossible_given", Message: err.Error()}},
		},
	}, nil
}

func prob(call *capi.Call) error {
	return eachGroup(call, len(call.Arguments), func(r *run, g group) error {
		a, err := ask(r, g)
		if err != nil {
			return err
		}
		for _, row := range g.rows {
			call.Result.SetNumber(int(row), a.Probability)
		}
		return nil
	})
}

func answerType() capi.Type {
	return structOf(
		field("probability", double), field("low", double), field("high", double), field("network", double),
		field("matched", bigint), field("hits", bigint), field("target_nulls", bigint), field("kept_rows", bigint), field("total_rows", bigint),
		field("run_id", varchar), field("target", varchar), field("given", varchar),
		field("warnings", listOf(structOf(field("code", varchar), field("message", varchar)))),
	)
}

func orNull[T int64 | float64](x *T) float64 {
	if x == nil {
		return math.NaN()
	}
	return float64(*x)
}

func answer(call *capi.Call) error {
	fields := call.Result.Fields()
	warnings := make([][]infer.Warning, call.Rows)
	err := eachGroup(call, len(call.Arguments), func(r *run, g group) error {
		a, err := ask(r, g)
		if err != nil {
			return err
		}
		numbers := []float64{
			a.Probability, orNull(a.Low), orNull(a.High), a.Network,
			orNull(a.Matched), orNull(a.Hits), orNull(a.TargetNulls), float64(a.KeptRows), float64(a.TotalRows),
		}
		for _, row := range g.rows {
			for i, x := range numbers {
				fields[i].SetNumber(int(row), x)
			}
			for i, text := range [...]string{a.RunID, a.Target, a.Given} {
				fields[len(numbers)+i].SetText(int(row), text)
			}
			warnings[row] = a.Warnings
		}
		return nil
	})
	if err == nil {
		capi.SetLists(fields[len(fields)-1], warnings, func(element []*capi.Vector, at int, w infer.Warning) {
			element[0].SetText(at, w.Code)
			element[1].SetText(at, w.Message)
		})
	}
	return err
}

func distribution(arguments capi.Arguments) ([]capi.Field, capi.Start, error) {
	columns := []capi.Field{field("state", varchar), field("probability", double), field("network", double)}
	return columns, func() (capi.Fill, error) {
		var states []infer.StateEstimate
		var err error
		if !arguments.Null {
			err = models.use(arguments.Positional[0], func(r *run) error {
				d, err := r.model.Distribution(arguments.Positional[1], arguments.Named["given"])
				if err == nil {
					states = d.States
				}
				return err
			})
		}
		return capi.FillFrom(states, func(out []*capi.Vector, row int, s infer.StateEstimate) {
			out[0].SetText(row, s.State)
			out[1].SetNumber(row, s.Probability)
			out[2].SetNumber(row, s.Network)
		}), err
	}, nil
}
