package functions

import (
	"errors"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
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
	known map[infer.Question]*reply
	bytes int
}

func (as *answers) get(question infer.Question) *reply {
	as.mu.Lock()
	defer as.mu.Unlock()
	return as.known[question]
}

func (as *answers) put(question infer.Question, a *reply) {
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.known == nil || as.bytes > maxAnswerBytes {
		as.known, as.bytes = map[infer.Question]*reply{}, 0
	}
	as.known[question] = a
	as.bytes += answerBytes + len(question.Target) + len(question.Given)
}

// A reply is a probability or an aggregate, with its basis.
type reply struct {
	infer.Group
	question infer.Question
	basis    infer.Basis
	// isAggregate tells a reply with no probability from one whose given cannot happen.
	isAggregate bool
}

// ask answers a group's question.
func ask(r *run, g group) (*reply, error) {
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

// query answers a given that cannot happen with no numbers, and a warning.
func query(model *infer.Model, question infer.Question) (*reply, error) {
	group, basis, err := model.Number(question)
	if errors.Is(err, arrowbn.ErrImpossible) {
		manifest := model.Manifest()
		return &reply{question: question, basis: infer.Basis{
			KeptRows: manifest.KeptRows, TotalRows: manifest.TotalRows, RunID: manifest.RunID,
			Warnings: []infer.Warning{{Code: "impossible_given", Message: err.Error()}},
		}}, nil
	}
	return &reply{Group: group, question: question, basis: basis, isAggregate: group.Probability == nil}, err
}

func prob(call *capi.Call) error { return bestEstimate(call, false) }

func value(call *capi.Call) error { return bestEstimate(call, true) }

func bestEstimate(call *capi.Call, takesAggregates bool) error {
	return eachGroup(call, len(call.Arguments), func(r *run, g group) error {
		a, err := ask(r, g)
		if err != nil {
			return err
		}
		if a.isAggregate && !takesAggregates {
			return fault.Input("the target %q is an aggregate, and has no probability; use bn_value", a.question.Target)
		}
		for _, row := range g.rows {
			call.Result.SetNumber(int(row), orNull(a.Value))
		}
		return nil
	})
}

func answerType() capi.Type {
	return structOf(
		field("probability", double), field("low", double), field("high", double), field("network", double),
		field("matched", bigint), field("hits", bigint), field("target_nulls", bigint),
		field("kept_rows", bigint), field("total_rows", bigint), field("value", double), field("counted", double),
		field("run_id", varchar), field("target", varchar), field("given", varchar), field("warnings", warningsType()),
	)
}

func warningsType() capi.Type {
	return listOf(structOf(field("code", varchar), field("message", varchar)))
}

func setWarnings(out *capi.Vector, byRow [][]infer.Warning) {
	capi.SetLists(out, byRow, func(element []*capi.Vector, at int, w infer.Warning) {
		element[0].SetText(at, w.Code)
		element[1].SetText(at, w.Message)
	})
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
			orNull(a.Probability), orNull(a.Low), orNull(a.High), orNull(a.Network),
			orNull(a.Matched), orNull(a.Hits), orNull(a.TargetNulls),
			float64(a.basis.KeptRows), float64(a.basis.TotalRows), orNull(a.Value), orNull(a.Counted),
		}
		for _, row := range g.rows {
			for i, x := range numbers {
				fields[i].SetNumber(int(row), x)
			}
			for i, text := range [...]string{a.basis.RunID, a.question.Target, a.question.Given} {
				fields[len(numbers)+i].SetText(int(row), text)
			}
			warnings[row] = a.basis.Warnings
		}
		return nil
	})
	if err == nil {
		setWarnings(fields[len(fields)-1], warnings)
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
