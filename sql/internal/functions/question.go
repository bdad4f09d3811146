package functions

import (
	"errors"
	"math"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/stages/infer"
)

const (
	// maxAnswerBytes bounds a run's remembered answers: some thirty thousand short ones.
	maxAnswerBytes = 16 << 20
	// answerBytes is about what an answer takes besides its question.
	answerBytes = 512
)

// answers remembers a run's answers, since a table's rows ask the same few questions in every chunk.
type answers struct {
	mu    sync.Mutex
	known map[infer.Question]*infer.Answer
	bytes int
}

func (as *answers) get(question infer.Question) *infer.Answer {
	as.mu.Lock()
	defer as.mu.Unlock()
	return as.known[question]
}

func (as *answers) put(question infer.Question, a *infer.Answer) {
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.known == nil || as.bytes > maxAnswerBytes {
		as.known, as.bytes = map[infer.Question]*infer.Answer{}, 0
	}
	as.known[question] = a
	as.bytes += answerBytes + len(question.Target) + len(question.Given)
}

// ask answers a group's question.
func ask(r *run, g group) (*infer.Answer, error) {
	question := infer.Question{Target: g.texts[1], Given: g.texts[2]}
	if a := r.answers.get(question); a != nil {
		return a, nil
	}
	a, err := query(r.model, question)
	if err == nil {
		r.answers.put(question, a)
	}
	return a, err
}

// query gives a given that cannot happen a probability of NaN, and a warning.
func query(model *infer.Model, question infer.Question) (*infer.Answer, error) {
	a, err := model.Query(question)
	if !errors.Is(err, arrowbn.ErrImpossible) {
		return a, err
	}
	manifest := model.Manifest()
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
			err = use(arguments.Session, arguments.Positional[0], func(r *run) error {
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
