package infer

import (
	"cmp"
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer/internal/drivers"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// drawnRows is how many rows are drawn from the network for a Why, where the model keeps none.
const drawnRows = 30_000

// A population is the rows that meet a given, each with its outcome.
type population struct {
	// asked is the model that was asked. source holds the rows: the same model, or one whose rows were drawn from it.
	asked, source *Model
	outcome       *outcome
	given         event
	rows          []drivers.Row
	weight        float64
	// found is nil where the rows were drawn.
	found *counts
}

func (q *inquiry) population(ctx context.Context, o *outcome, given event) (*population, error) {
	p := &population{asked: q.Model, source: q.Model, outcome: o, given: given}
	if o.number == nil {
		// The plain answer has the warnings about the target, such as a misspelt value.
		a, err := q.answer(Question{}, o.holds, given)
		if err != nil {
			return nil, err
		}
		for _, warning := range a.Warnings {
			if warning.Code != "network_disagrees" { // the network has no part in counted rates
				q.warn(warning.Code, warning.Message)
			}
		}
	}
	if q.kept == nil {
		var err error
		if p.source, err = q.withDrawnRows(ctx, given); err != nil {
			return nil, err
		}
		q.warn("network_only", "no kept rows apply, so this describes the network, through rows drawn from it")
	}
	matching, err := p.source.rowsOf(given)
	if err != nil {
		return nil, err
	}
	defer matching.Release()
	if err := p.read(matching); err != nil {
		return nil, err
	}
	if matching.Count() == 0 {
		return nil, fault.NoAnswer("no kept row meets the given, so there is nothing to compare; widen it")
	}
	if len(p.rows) == 0 {
		return nil, fault.NoAnswer("%s is NULL: no row that meets the given has a value", predicate.Shorten(o.text))
	}
	if q.kept != nil {
		p.found = new(countsOf(matching.Sum(), matching.Sum()))
	}
	return p, nil
}

// read finds the outcome of each matching row. An average leaves out the rows in which its number is NULL.
func (p *population) read(matching *rowset.Set) error {
	outcomeOf, err := p.outcomeReader()
	if err != nil {
		return err
	}
	p.rows = make([]drivers.Row, 0, matching.Count())
	for place, sum := range matching.Members() {
		value := outcomeOf(place)
		if value.Null && p.outcome.number != nil {
			continue
		}
		p.weight += sum.Weight
		p.rows = append(p.rows, drivers.Row{
			Place: int32(place), Outcome: value.Number, Unknown: value.Null, Weight: sum.Weight, Variance: sum.Variance,
		})
	}
	return nil
}

// outcomeReader returns a function that gives a kept row's number, or 1, 0 or NULL for a condition.
func (p *population) outcomeReader() (func(place int) arrowbn.Value, error) {
	if number := p.outcome.number; number != nil {
		values, _, err := p.source.valuesOf(number)
		return func(place int) arrowbn.Value { return values.Value(values.Codes[place]) }, err
	}
	holds, err := p.source.marksOf(p.outcome.holds)
	if err != nil {
		return nil, err
	}
	fails, err := p.source.marksOf(p.outcome.fails)
	return func(place int) arrowbn.Value {
		if holds[place] {
			return arrowbn.Value{Number: 1}
		}
		return arrowbn.Value{Null: !fails[place]}
	}, err
}

// marksOf says of each kept row whether an event is true on it.
func (m *Model) marksOf(e event) ([]bool, error) {
	set, err := m.rowsOf(e)
	if err != nil {
		return nil, err
	}
	defer set.Release()
	marks := make([]bool, m.kept.rows)
	for place := range set.Members() {
		marks[place] = true
	}
	return marks, nil
}

func (p *population) varies() bool {
	return slices.ContainsFunc(p.rows, func(row drivers.Row) bool { return row.Outcome != p.rows[0].Outcome })
}

// candidates reads the variables' columns.
func (p *population) candidates(variables []int) ([]drivers.Candidate, error) {
	if err := p.source.kept.load(slices.Clone(variables)); err != nil {
		return nil, err
	}
	candidates := make([]drivers.Candidate, len(variables))
	for i, variable := range variables {
		values := *p.source.kept.columns[variable].values
		values.Field = p.source.network.Nodes()[variable].Variable.Field
		candidates[i] = drivers.Candidate{Values: &values, SQL: tableSQL(&values.Field)}
	}
	return candidates, nil
}

// tableSQL gives a variable's values in SQL over the table itself, which lacks the derived columns.
func tableSQL(f *arrowbn.Field) string {
	switch f.Derivation {
	case "":
		return predicate.QuoteName(f.Name)
	case arrowbn.Weekday:
		return predicate.WeekdayFunction + "(" + predicate.QuoteName(f.Source) + ")"
	}
	return string(f.Derivation) + "(" + predicate.QuoteName(f.Source) + ")"
}

// extremes measures the highest and the lowest of a driver's parts, which come in rising order. Drawn rows rank them
// only roughly, so the network then measures them all.
func (p *population) extremes(parts []drivers.Part) (highest, lowest DriverValue, err error) {
	if p.found != nil {
		parts = []drivers.Part{parts[0], parts[len(parts)-1]}
	}
	values := make([]DriverValue, len(parts))
	for i, part := range parts {
		values[i].Value = part.Label
		if values[i].Subgroup, err = p.subgroup(part.Condition); err != nil {
			return highest, lowest, err
		}
	}
	slices.SortStableFunc(values, func(a, b DriverValue) int { return cmp.Compare(a.Rate, b.Rate) })
	return values[len(values)-1], values[0], nil
}

// subgroup measures the rows that meet a condition, which may be empty.
func (p *population) subgroup(condition string) (Subgroup, error) {
	e, err := p.asked.parseEvent(condition)
	if err != nil {
		return Subgroup{}, err
	}
	meets, err := p.source.marksOf(e)
	if err != nil {
		return Subgroup{}, err
	}
	var size rowset.Sum
	total := 0.0
	for _, row := range p.rows {
		if meets[row.Place] {
			size.Add(rowset.Sum{Rows: 1, Weight: row.Weight})
			total += row.Weight * row.Outcome
		}
	}
	s := Subgroup{Condition: condition, Rate: total / size.Weight, Share: size.Weight / p.weight}
	if p.found != nil {
		s.Rows = new(tableRows(size))
		return s, nil
	}
	// The network's own answer is exact, where drawn rows only come near it.
	if p.outcome.number == nil {
		a, err := p.asked.answer(Question{}, p.outcome.holds, p.given.and(e))
		if err == nil {
			s.Rate = a.Probability
		}
		return s, err
	}
	if p.outcome.number.variable < 0 {
		return s, nil // an expression's average would be drawn again for each condition
	}
	a, err := p.asked.aggregate(Question{Target: p.outcome.text, Given: p.given.and(e).String()})
	if err == nil && a.Value != nil {
		s.Rate = *a.Value
	}
	return s, err
}

// withDrawnRows returns a model that keeps rows drawn from the network, all of which meet the given. Together they
// weigh as much as the table's rows that would meet it, so that they show no more than those could have.
func (q *inquiry) withDrawnRows(ctx context.Context, given event) (*Model, error) {
	sampler, err := q.network.NewEventSampler(1, given.bound())
	if err != nil {
		return nil, q.blame(err)
	}
	nodes := q.network.Nodes()
	values := make([][]arrowbn.Value, len(nodes))
	for range drawnRows {
		row, err := sampler.Next()
		if err != nil {
			return nil, err
		}
		for i, value := range row {
			values[i] = append(values[i], value)
		}
	}
	table := new(arrowbn.Table)
	for i, node := range nodes {
		table.Columns = append(table.Columns, columnOfValues(node.Variable.Field, values[i]))
	}
	chance, err := q.chance()
	if err != nil {
		return nil, err
	}
	// A draw that stands for less than one row is taken as that part of an observation.
	weight := 1.0
	if q.manifest.TotalRows > 0 {
		weight = min(1, max(1, chance*float64(q.manifest.TotalRows))/drawnRows)
	}
	weights := slices.Repeat([]float64{weight}, drawnRows)
	table.Weights = &arrowbn.Weights{Values: weights, Repeats: weights}
	drawn, err := New(&artifacts.Contents{Network: q.network, Manifest: *q.manifest, Rows: table})
	if err != nil {
		return nil, err
	}
	return drawn, ctx.Err()
}

// columnOfValues gives each value its code.
func columnOfValues(field arrowbn.Field, values []arrowbn.Value) *arrowbn.Column {
	c := &arrowbn.Column{Field: field, Codes: make([]uint32, len(values))}
	for _, value := range values {
		switch {
		case value.Null:
		case field.Kind == arrowbn.Text:
			c.Texts = append(c.Texts, value.Text)
		default:
			c.Numbers = append(c.Numbers, value.Number)
		}
	}
	slices.Sort(c.Texts)
	slices.Sort(c.Numbers)
	c.Texts, c.Numbers = slices.Compact(c.Texts), slices.Compact(c.Numbers)
	for row, value := range values {
		place, _ := slices.BinarySearch(c.Numbers, value.Number)
		if field.Kind == arrowbn.Text {
			place, _ = slices.BinarySearch(c.Texts, value.Text)
		}
		if !value.Null {
			c.Codes[row] = uint32(place + 1)
		}
	}
	return c
}
