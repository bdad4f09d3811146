package infer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer/internal/drivers"
)

// settlingImportance is the importance past which a driver may be the target in other words.
const settlingImportance = 0.95

// A Why says which columns bear on a target, and in which rows it is highest.
type Why struct {
	Question
	// Outcome is what is measured, in SQL: a condition, or an average. It differs from a Target that is only a column.
	Outcome string `json:"outcome"`
	// Measure is "rate" for a condition and "average" for a number. It says what Overall and each Rate hold.
	Measure string  `json:"measure"`
	Overall float64 `json:"overall"`
	// Drivers has the most important first, and the echoes last. Columns that tell nothing are left out.
	Drivers []Driver `json:"drivers"`
	// Segments has the one that stands out most first.
	Segments []Segment `json:"segments"`
	Basis
}

// The measures of a Why.
const (
	MeasureRate    = "rate"
	MeasureAverage = "average"
)

// A Driver is a column that bears on a target.
type Driver struct {
	Column string `json:"column"`
	// Importance is the share of the target's variance that the column explains on held-out rows, beyond the stronger
	// drivers. Alone is the share that it explains by itself.
	Importance float64 `json:"importance"`
	Alone      float64 `json:"alone"`
	// Echoes names the driver that this column only repeats, if there is one. Its Importance is then zero.
	Echoes string `json:"echoes,omitempty"`
	// OnlyWith names the column without which this one tells nothing, if there is one.
	OnlyWith string      `json:"only_with,omitempty"`
	Highest  DriverValue `json:"highest"`
	Lowest   DriverValue `json:"lowest"`
}

// A DriverValue is a value of a driver, or a range of them.
type DriverValue struct {
	Value string `json:"value"`
	Subgroup
}

// A Segment is a subgroup in which the target stands out from its Overall rate.
type Segment struct {
	Subgroup
	Overall float64 `json:"overall"`
}

// A Subgroup is the rows that meet the given and a further SQL condition.
type Subgroup struct {
	Condition string `json:"condition"`
	// Rate is the share of them that meet the target, or their average.
	Rate float64 `json:"rate"`
	// Rows counts them, as Matched does, less those that an average leaves out. It is nil without kept rows.
	Rows *int64 `json:"rows"`
	// Share is their part of the rows that meet the given.
	Share float64 `json:"share"`
}

func (m *Model) why(ctx context.Context, r Request) (*Why, error) {
	given, err := m.parseGiven(r.Given)
	if err != nil {
		return nil, err
	}
	q, err := m.inquire(event{}, given)
	if err != nil {
		return nil, err
	}
	o, err := q.parseOutcome(r.Target)
	if err != nil {
		return nil, err
	}
	variables, err := m.candidates(o, r)
	if err != nil {
		return nil, err
	}
	p, err := q.population(ctx, o, given)
	if err != nil {
		return nil, err
	}
	w := &Why{Question: Question{r.Target, r.Given}, Outcome: o.text, Measure: o.measure()}
	w.Drivers, w.Segments = []Driver{}, []Segment{}
	overall, err := p.subgroup("")
	if err != nil {
		return nil, err
	}
	w.Overall = overall.Rate
	if math.IsInf(w.Overall, 0) || math.IsNaN(w.Overall) {
		return nil, fault.NoAnswer("the values of %s are too large to add up", predicate.Shorten(o.text))
	}
	if p.varies() {
		err = w.search(ctx, p, variables)
	} else {
		q.warn("constant_target", "the target is the same in every row that meets the given, so nothing drives it")
	}
	if err != nil {
		return nil, err
	}
	if len(w.Drivers) > 0 && w.Drivers[0].Alone > settlingImportance {
		q.warn("settled_by_column", fmt.Sprintf("%q all but settles the target; if it only restates it, exclude it",
			w.Drivers[0].Column))
	}
	w.Basis = q.basis(p.found)
	return w, nil
}

// search fills in the drivers and the segments. Their figures are counted afresh from the SQL that describes them, so
// that the two cannot disagree.
func (w *Why) search(ctx context.Context, p *population, variables []int) error {
	candidates, err := p.candidates(variables)
	if err != nil {
		return err
	}
	study, err := drivers.New(ctx, p.rows, candidates, w.Measure == MeasureRate)
	if err != nil {
		return err
	}
	found, err := study.Drivers(ctx)
	if err != nil {
		return err
	}
	for _, d := range found {
		driver := Driver{Column: d.Column, Importance: d.Importance, Alone: d.Alone, Echoes: d.Echoes, OnlyWith: d.With}
		if driver.Highest, driver.Lowest, err = p.extremes(d.Parts); err != nil {
			return err
		}
		w.Drivers = append(w.Drivers, driver)
	}
	conditions, err := study.Segments(ctx, found)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		subgroup, err := p.subgroup(condition)
		if err != nil {
			return err
		}
		// The search leaves out some rows, and pulls in outliers, so all the rows have the last word.
		if subgroup.Rate > w.Overall {
			w.Segments = append(w.Segments, Segment{subgroup, w.Overall})
		}
	}
	return nil
}

// candidates lists the variables that may be drivers: those that the request allows, less the outcome's own.
func (m *Model) candidates(o *outcome, r Request) ([]int, error) {
	allowed, err := m.allowedVariables(o, r)
	if err != nil {
		return nil, err
	}
	excluded, err := m.variablesNamed(r.Exclude)
	if err != nil {
		return nil, err
	}
	var variables []int
	for i := range m.network.Nodes() {
		isAllowed := slices.Contains(allowed, i) && !slices.Contains(excluded, i)
		if isAllowed && !slices.ContainsFunc(o.variables, func(own int) bool { return m.restates(i, own) }) {
			variables = append(variables, i)
		}
	}
	return variables, nil
}

// allowedVariables lists the columns that the request names, or else a declared target's evidence, or else all.
func (m *Model) allowedVariables(o *outcome, r Request) ([]int, error) {
	if len(r.Columns) > 0 {
		return m.variablesNamed(r.Columns)
	}
	engine, err := m.RowEngine()
	if err != nil {
		return nil, err
	}
	declared := cmp.Or(engine.Declared(r.Target), engine.Declared(o.text))
	var variables []int
	for i, node := range m.network.Nodes() {
		if declared == nil || slices.Contains(declared.Evidence, node.Variable.Name) {
			variables = append(variables, i)
		}
	}
	return variables, nil
}

// variablesNamed finds columns by name. A date stands for the parts that are derived from it too.
func (m *Model) variablesNamed(names []string) ([]int, error) {
	var variables []int
	for _, name := range names {
		before := len(variables)
		index, err := m.columns().Find(name)
		if err == nil {
			name = m.network.Nodes()[index].Variable.Name
			variables = append(variables, index)
		}
		for i, node := range m.network.Nodes() {
			if node.Variable.Derivation != "" && node.Variable.Source == name {
				variables = append(variables, i)
			}
		}
		if len(variables) == before {
			return nil, err
		}
	}
	return variables, nil
}

// restates reports whether two variables come from one column, or each settles the other.
func (m *Model) restates(i, j int) bool {
	a, b := m.network.Nodes()[i].Variable, m.network.Nodes()[j].Variable
	sameSource := a.Source != "" && a.Source == b.Source
	return i == j || sameSource || (slices.Contains(a.FunctionOf, b.Name) && slices.Contains(b.FunctionOf, a.Name))
}
