package rowscore

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
)

// A Measure is what is computed for each row.
type Measure int

// The measures.
const (
	Probability Measure = iota // of a target, given the row
	Prediction                 // a column's likeliest state other than NULL, its probability, and the median
	Surprise                   // -ln P(row)
	Imputation                 // a Prediction that takes the row's NULLs as unobserved
	Culprit                    // the column that adds most to the Surprise, and how much
	posterior                  // a variable's weights, which are read from its plan directly
)

// A Goal is a measure, with the target of a Probability or the column of a Prediction.
type Goal struct {
	Measure Measure
	Text    string
}

// A Result is one row's score.
type Result struct {
	// Value is NaN where the row cannot happen, except that its surprise is then +Inf.
	Value float64
	// State is a Prediction's state or a Culprit's column, as an index of the Scorer's Outcomes.
	State int
	// Median is that of a Prediction's whole posterior but NULL, in the variable's units. It is NaN for categories.
	Median float64
}

// A goal is a Goal bound to the network.
type goal struct {
	Goal
	// targets are the variables asked about, with weights only for a Probability.
	targets  []arrowbn.Finding
	outcomes []Outcome
	// spread is a Prediction's, unless its variable is one of categories.
	spread *spread
	// declared is the build's target that a Probability asks about, if any, or with a sign of -1 denies.
	declared *declared
	sign     float64
}

func (e *Engine) bind(g Goal) (*goal, error) {
	bound := &goal{Goal: g}
	switch g.Measure {
	case Probability:
		return bound, e.bindProbability(bound)
	case Culprit:
		bound.outcomes = e.culprits()
	case Prediction, Imputation:
		index, err := e.columns().Find(g.Text)
		if err != nil {
			return nil, err
		}
		bound.targets, bound.spread = []arrowbn.Finding{{Variable: index}}, e.spreads[index]()
		if bound.outcomes = outcomes(e.variable(index)); len(bound.outcomes) == 0 {
			return nil, fault.NoAnswer("column %q is always NULL, so there is nothing to predict", g.Text)
		}
	}
	return bound, nil
}

// columns finds the model's variables by name.
func (e *Engine) columns() lookup.Columns {
	return lookup.Columns{Network: e.net, Treatments: e.manifest.Columns}
}

func (g *goal) asksAbout(variable int) bool {
	return slices.ContainsFunc(g.targets, func(f arrowbn.Finding) bool { return f.Variable == variable })
}

// result reads the root's values, which are in proportion to P(query variable, row), times 2^-exponent.
func (g *goal) result(values []float64, exponent int) Result {
	if g.Measure == Surprise {
		return Result{Value: max(0, -math.Log(values[0])-float64(exponent)*math.Ln2)}
	}
	if len(g.targets) > 1 {
		// A target on several variables is planned as one more variable. Its first state is the row with no target,
		// and each other state is one of the target's boxes.
		boxes := 0.0
		for _, p := range values[1:] {
			boxes += p
		}
		return Result{Value: min(1, boxes/values[0])}
	}
	var total, part float64
	for _, p := range values {
		total += p
	}
	if g.Measure == Probability {
		for s, weight := range g.targets[0].Weights {
			part += weight * values[s]
		}
		return Result{Value: min(1, part/total)}
	}
	best := 0
	for s := range g.outcomes {
		if values[s] > values[best] {
			best = s
		}
	}
	result := Result{Value: values[best] / total, State: best, Median: math.NaN()}
	if g.spread != nil {
		result.Median = g.spread.median(values)
	}
	return result
}

// Number returns a Prediction's median if its column holds numbers or booleans, and otherwise NaN.
func (s *Scorer) Number(r Result) float64 {
	switch s.engine.variable(s.goal.targets[0].Variable).Kind {
	case arrowbn.Number, arrowbn.Integer, arrowbn.Boolean:
		return r.Median
	}
	return math.NaN()
}

// Fill returns the value that an Imputation puts in place of a NULL, as text: the median, or else the likeliest
// state's commonest category. It is nil if there is none on record.
func (s *Scorer) Fill(r Result) *string {
	switch {
	case math.IsNaN(r.Value):
		return nil
	case math.IsNaN(r.Median):
		return s.goal.outcomes[r.State].Value
	}
	return new(s.engine.variable(s.goal.targets[0].Variable).Format(arrowbn.Value{Number: r.Median}))
}

// An Outcome is a state that can be predicted, or a column that can be blamed.
type Outcome struct {
	Label string
	// Value is the state's commonest category or median number, as text. It is nil if there is none on record.
	Value *string
}

func outcomes(v *arrowbn.Variable) []Outcome {
	var all []Outcome
	for s, state := range v.States {
		if state.Null {
			break
		}
		outcome := Outcome{Label: state.Label}
		if value := typical(v, s); !value.Null {
			outcome.Value = new(v.Format(value))
		}
		all = append(all, outcome)
	}
	return all
}

// typical returns a value that was seen in a state and stands for it, or NULL.
func typical(v *arrowbn.Variable, s int) arrowbn.Value {
	var cells []arrowbn.Cell
	var total int64
	for _, cell := range v.Cells {
		if cell.State == s && !cell.Rest {
			cells, total = append(cells, cell), total+cell.Count
		}
	}
	if len(cells) == 0 {
		if members := v.States[s].Members; len(members) > 0 {
			return arrowbn.Value{Text: members[0]}
		}
		return arrowbn.Value{Null: true}
	}
	if v.Kind == arrowbn.Text {
		return arrowbn.Value{Text: slices.MaxFunc(cells, func(a, b arrowbn.Cell) int { return int(a.Count - b.Count) }).Text}
	}
	left := total // twice the rows between the cell's start and the median
	for len(cells) > 1 && left > 2*cells[0].Count {
		left, cells = left-2*cells[0].Count, cells[1:]
	}
	if left > cells[0].Count {
		return arrowbn.Value{Number: cells[0].High}
	}
	return arrowbn.Value{Number: cells[0].Low}
}
