package rowscore

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// Options mirrors infer.ScoreOptions, which documents it.
type Options struct {
	Target       string
	Predict      string
	Surprise     bool
	GivenColumns []string
	Prefix       string
}

// ErrNothingToScore refuses options that ask for no column to be added.
var ErrNothingToScore = fault.Input("there is nothing to score; ask for a target, a column to predict or the surprise")

// A Job says what to add to a table, and from which of its columns.
type Job struct {
	Outputs  []Output
	Evidence []Pick
}

// An Output is a goal and the names of the columns that it adds: one, or for a Prediction its state,
// probability, value and number.
type Output struct {
	Goal  Goal
	Names []string
}

// Job checks the options against the model and the names of a table's columns.
func (e *Engine) Job(o Options, columns []string) (*Job, error) {
	outputs, err := e.Outputs(o)
	if err != nil {
		return nil, err
	}
	for _, output := range outputs {
		for _, name := range output.Names {
			if slices.ContainsFunc(columns, func(column string) bool { return strings.EqualFold(column, name) }) {
				return nil, fault.Input("the table already has a column %q; name the new columns apart with %s",
					name, fault.Option("prefix"))
			}
		}
	}
	evidence, err := e.pick(columns, o.GivenColumns)
	return &Job{outputs, evidence}, err
}

// Outputs is the part of Job that needs no table.
func (e *Engine) Outputs(o Options) ([]Output, error) {
	var outputs []Output
	if o.Target != "" {
		outputs = append(outputs, Output{Goal{Probability, o.Target}, []string{"probability"}})
	}
	if o.Predict != "" {
		outputs = append(outputs, Output{Goal{Prediction, o.Predict}, []string{"prediction", "prediction_probability", "prediction_value", "prediction_number"}})
	}
	if o.Surprise {
		outputs = append(outputs, Output{Goal{Measure: Surprise}, []string{"surprise"}})
		outputs = append(outputs, Output{Goal{Measure: Culprit}, []string{"surprise_column"}})
	}
	for _, output := range outputs {
		if _, err := e.bind(output.Goal); err != nil {
			return nil, err
		}
		for i, name := range output.Names {
			output.Names[i] = o.Prefix + name
		}
	}
	return outputs, nil
}

// A Pick is a column of a table, under the name by which it is evidence.
type Pick struct {
	Name  string
	Place int
}

// pick chooses the evidence among a table's columns: those wanted, or all if none is named.
func (e *Engine) pick(columns, wanted []string) ([]Pick, error) {
	var picks []Pick
	if len(wanted) == 0 {
		for place, name := range columns {
			picks = append(picks, Pick{name, place})
		}
		return picks, nil
	}
	find := func(name string) int {
		return slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, name) })
	}
	for _, name := range wanted {
		place := find(name)
		if !e.isSource(name) {
			index, err := e.columns().Find(name)
			if err != nil {
				return nil, err
			}
			v := e.variable(index)
			if name, place = v.Name, find(v.Name); v.Derivation != "" && find(v.Source) >= 0 {
				place = find(v.Source)
			}
		}
		if place < 0 {
			return nil, fault.Input("the table has no column %q%s", name, suggest.Hint(name, columns))
		}
		if !slices.ContainsFunc(picks, func(p Pick) bool { return strings.EqualFold(p.Name, name) }) {
			picks = append(picks, Pick{name, place})
		}
	}
	return picks, nil
}
