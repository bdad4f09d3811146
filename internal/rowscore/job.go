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
	Reasons      int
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
	// Reasons, if it is not zero, asks for a list of that many of a Probability's reasons in place of the Probability.
	Reasons int
}

// CheckNames refuses an output that would repeat the name of one of a table's columns.
func (o Output) CheckNames(columns []string) error {
	for _, name := range o.Names {
		if slices.ContainsFunc(columns, func(column string) bool { return strings.EqualFold(column, name) }) {
			return fault.Input("the table already has a column %q; name the new columns apart with %s",
				name, fault.Option("prefix"))
		}
	}
	return nil
}

// Job checks the options against the model and the names of a table's columns.
func (e *Engine) Job(o Options, columns []string) (*Job, error) {
	outputs, err := e.Outputs(o)
	if err != nil {
		return nil, err
	}
	for _, output := range outputs {
		if err := output.CheckNames(columns); err != nil {
			return nil, err
		}
	}
	evidence, err := e.pick(columns, o.GivenColumns)
	return &Job{outputs, evidence}, err
}

// Outputs is the part of Job that needs no table.
func (e *Engine) Outputs(o Options) ([]Output, error) {
	switch reasons := fault.Option("reasons"); {
	case o.Reasons < 0:
		return nil, fault.Input("%s is %d; it must be 1 or more", reasons, o.Reasons)
	case o.Reasons > 0 && o.Target == "":
		return nil, fault.Input("%s explains a target's probability; add %s", reasons, fault.Option("target"))
	}
	var outputs []Output
	add := func(goal Goal, names ...string) { outputs = append(outputs, Output{Goal: goal, Names: names}) }
	if o.Target != "" {
		add(Goal{Probability, o.Target}, "probability")
	}
	if o.Reasons > 0 {
		add(Goal{Probability, o.Target}, "reasons")
		outputs[len(outputs)-1].Reasons = min(o.Reasons, len(e.net.Nodes()))
	}
	if o.Predict != "" {
		add(Goal{Prediction, o.Predict}, "prediction", "prediction_probability", "prediction_value", "prediction_number")
	}
	if o.Surprise {
		add(Goal{Measure: Surprise}, "surprise")
		add(Goal{Measure: Culprit}, "surprise_column")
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
