package infer

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// An Aggregate answers a question whose target is an aggregate, such as avg(x).
type Aggregate struct {
	Question
	Measure
	// TargetNulls counts the matched rows on which the argument is NULL, which SQL leaves out. It is nil without
	// kept rows.
	TargetNulls *int64 `json:"target_nulls"`
	Basis
}

func (m *Model) aggregate(question Question) (*Aggregate, error) {
	groups, basis, err := m.aggregateGroups(question, nil)
	if err != nil {
		return nil, err
	}
	return &Aggregate{Question: question, Measure: groups[0].Measure, TargetNulls: groups[0].TargetNulls, Basis: basis}, nil
}

// aggregateGroups computes an aggregate for each group. With no keys there is one.
func (m *Model) aggregateGroups(question Question, keys []key) ([]Group, Basis, error) {
	a, targetErr := m.parseAggregation(question.Target)
	given, givenErr := m.parseGiven(question.Given)
	if err := cmp.Or(targetErr, givenErr); err != nil {
		return nil, Basis{}, err
	}
	if err := m.checkAggregation(a); err != nil {
		return nil, Basis{}, err
	}
	census := m.censusFor(a, given, keys)
	if census == nil {
		return m.aggregateRows(a, given, keys)
	}
	groups, basis, err := census.aggregateRows(a, given, keys)
	basis.KeptRows = m.manifest.KeptRows
	return groups, basis, err
}

func (m *Model) aggregateRows(a *aggregation, given event, keys []key) ([]Group, Basis, error) {
	variables := variablesOfKeys(keys)
	if a.argument != nil {
		variables = append(variables, a.argument.variables...)
	}
	q, err := m.inquire(event{}, given, variables...)
	var f *forecast
	if err == nil {
		f, err = q.forecastFor(a, keys)
	}
	if errors.Is(err, arrowbn.ErrImpossible) && a.totals() {
		return m.totalOfNothing(a, given, keys, err)
	}
	if err != nil {
		return nil, Basis{}, err
	}
	e := estimator{Model: m, aggregation: a, whole: m.keepsAll(), weight: meanWeight}
	var tallies []groupTally
	if m.kept != nil {
		tallies, err = m.tallyValues(given, keys, a.argument)
	} else {
		tallies, err = q.expectedGroups(keys, f)
	}
	if err != nil {
		return nil, Basis{}, err
	}
	groups, err := q.measureGroups(e, keys, tallies, f)
	if err != nil {
		return nil, Basis{}, err
	}
	return groups, q.aggregateBasis(e, keys, tallies, groups), nil
}

// checkAggregation refuses what only rows could tell, if the model has none.
func (m *Model) checkAggregation(a *aggregation) error {
	switch {
	case m.kept != nil || !a.describesRows():
		return nil
	case m.forced != nil:
		return fault.NoAnswer("%s describes the table's own rows, in which nothing was imposed; with %s, ask for a "+
			"probability, avg, median or quantile_cont", a.name, fault.Option("do"))
	case m.manifest.TotalRows <= 0:
		return fault.NoAnswer("%s needs a table, and this network was not learned from one; ask for a probability",
			a.name)
	case a.function == countFunction || a.function == sumFunction:
		return nil
	case a.function == distinctFunction:
		return fault.NoAnswer("count(DISTINCT) needs rows, and this model keeps none; build with %s above 0",
			fault.Option("keep_rows"))
	}
	return fault.NoAnswer("%s needs rows, and this model keeps none; ask for quantile_cont, or build with %s above 0",
		a.name, fault.Option("keep_rows"))
}

// forecastFor asks the network about an aggregation. It returns nil where the network has nothing to say, and there
// are kept rows to answer without it.
func (q *inquiry) forecastFor(a *aggregation, keys []key) (*forecast, error) {
	if a.function == minFunction || a.function == maxFunction || a.function == distinctFunction {
		return nil, nil
	}
	err := q.checkForecast(a, keys)
	var f *forecast
	if err == nil {
		f, err = q.forecast(keys, a.argument)
	}
	isTooHard := errors.Is(err, arrowbn.ErrNoAnswer) && !errors.Is(err, arrowbn.ErrImpossible)
	if isTooHard && q.kept != nil {
		q.warn("rows_alone", "the answer is the matching rows' alone, since the network has none: "+err.Error())
		return nil, nil
	}
	return f, err
}

// checkForecast refuses an argument whose values the network cannot tell.
func (q *inquiry) checkForecast(a *aggregation, keys []key) error {
	if a.argument == nil {
		return nil
	}
	for _, variable := range a.argument.variables {
		v := q.network.Nodes()[variable].Variable
		if len(v.Cells) == 0 && v.Kind != arrowbn.Text && v.Kind != arrowbn.Boolean {
			return fault.NoAnswer("the model knows %q only by its ranges, and not by its values", v.Name)
		}
		if a.argument.variable < 0 && v.HasUnlisted() && q.kept == nil {
			return fault.NoAnswer("the model does not list all the categories of %q", v.Name)
		}
		for _, k := range keys {
			if k.ranges == nil && slices.Contains(k.variables, variable) {
				return fault.NoAnswer("%q is both aggregated and grouped by", v.Name)
			}
		}
	}
	return nil
}

// totalOfNothing answers a count or a sum whose given cannot happen.
func (m *Model) totalOfNothing(a *aggregation, given event, keys []key, cause error) ([]Group, Basis, error) {
	basis := Basis{TotalRows: m.manifest.TotalRows, RunID: m.manifest.RunID}
	basis.Warnings = []Warning{{"impossible_given", cause.Error()}}
	group := Group{Measure: exactly(0)}
	if !m.keepsAll() {
		group.Measure = Measure{Value: new(0.0), Counted: new(0.0)}
	}
	if m.kept != nil {
		matching, err := m.rowsOf(given)
		if err != nil {
			return nil, Basis{}, err
		}
		defer matching.Release()
		if matching.Count() > 0 {
			return nil, Basis{}, cause // the network is wrong, and zero would be too
		}
		basis.Matched, basis.KeptRows = new(int64(0)), m.manifest.KeptRows
		basis.Weighted = m.isSurvey()
		group.Matched, group.TargetNulls = basis.Matched, basis.Matched
	}
	if m.kept == nil || a.function == sumFunction {
		group.Counted = nil
	}
	if len(keys) > 0 {
		return []Group{}, basis, nil
	}
	return []Group{group}, basis, nil
}

// tallyValues groups the kept rows that meet the given, with the histogram of an argument, if any, in each group.
func (m *Model) tallyValues(given event, keys []key, argument *scalar) ([]groupTally, error) {
	table, err := m.newCrosstab(keys)
	if err != nil {
		return nil, err
	}
	matching, err := m.rowsOf(given)
	if err != nil {
		return nil, err
	}
	defer matching.Release()
	if argument == nil {
		return table.tallies(matching, func(t *groupTally, _ []uint32, sum rowset.Sum) { t.add(arrowbn.Value{}, "", sum) })
	}
	values, rows, err := m.valuesOf(argument)
	if err != nil {
		return nil, err
	}
	add := func(t *groupTally, codes []uint32, sum rowset.Sum) { t.add(values.Value(codes[0]), values.Kind, sum) }
	return table.tallies(matching, add, rowset.AxisOf(rows))
}

// add records the rows that have one value of the argument. Values must come in rising order.
func (t *groupTally) add(value arrowbn.Value, kind arrowbn.Kind, sum rowset.Sum) {
	if value.Null {
		t.nulls.Add(sum)
		return
	}
	t.values = append(t.values, bar{inSeconds(kind, value.Number), sum.Weight, sum.Variance})
}

// measureGroups estimates the aggregate in each group. The forecast may be nil.
func (q *inquiry) measureGroups(e estimator, keys []key, tallies []groupTally, f *forecast) ([]Group, error) {
	shared := sources{hasNetwork: f != nil}
	if f != nil && e.totals() {
		var err error
		if shared.givenRows, err = q.expectedRows(); err != nil {
			return nil, err
		}
		if weight := q.manifest.Weight; weight != nil {
			shared.givenRows *= weight.Total / weight.EffectiveRows // from a survey's sample to its population
		}
	}
	all := sourcesOf(tallies, f, shared, e.argument == nil)
	if !e.describesRows() && len(tallies) > 1 {
		e.weight = weightAmong(all, overallMean(tallies))
	}
	groups := make([]Group, 0, len(tallies))
	for s := range all {
		g := q.newGroup(keys, tallies[len(groups)], e.measure(s))
		if !g.isFinite() {
			return nil, fault.NoAnswer("the values are too large to compute their %s; divide them by a constant", e.name)
		}
		groups = append(groups, g)
	}
	return groups, nil
}

// sourcesOf adds each group's rows and forecast to what the groups share. Each is valid until the next.
func sourcesOf(tallies []groupTally, f *forecast, shared sources, countsRows bool) iter.Seq[sources] {
	return func(yield func(sources) bool) {
		s := shared
		for _, t := range tallies {
			s.rows, s.nulls = t.values, t.nulls.Weight
			if f != nil {
				s.chance = f.chance(t.classes)
				s.network = f.histogram(s.network[:0], t.classes)
			}
			if countsRows && s.chance > 0 {
				s.network = append(s.network, bar{weight: s.chance})
			}
			if !yield(s) {
				return
			}
		}
	}
}

// overallMean is the mean of all the groups' rows, or zero if there are none.
func overallMean(tallies []groupTally) float64 {
	var sum, weight float64
	for _, t := range tallies {
		sum += t.values.sum()
		weight += t.values.weight()
	}
	if weight == 0 {
		return 0
	}
	return sum / weight
}

// aggregateBasis gathers an aggregate's warnings.
func (q *inquiry) aggregateBasis(e estimator, keys []key, tallies []groupTally, groups []Group) Basis {
	if e.argument != nil {
		for _, variable := range e.argument.variables {
			q.checkMarkers(q.network.Nodes()[variable].Variable)
		}
		q.checkReach(e.argument.variables...)
	}
	b := q.groupBasis(keys, tallies)
	onlyBounded := e.describesRows() && e.function != countFunction && e.function != sumFunction
	leansOnNetwork := slices.ContainsFunc(groups, func(g Group) bool {
		return g.Value != nil && !g.Exact() && (g.Counted == nil || *g.Counted != *g.Value)
	})
	if q.kept != nil && !leansOnNetwork {
		b.Warnings = withoutNetwork(b.Warnings, *b.Matched > 0, e.whole)
	}
	isThin := func(t groupTally) bool { return fading(t.values.rows()) > 0 }
	if (e.whole && e.describesRows()) || !slices.ContainsFunc(tallies, isThin) {
		b.Warnings = slices.DeleteFunc(b.Warnings, func(w Warning) bool { return w.Code == "rows_alone" })
	}
	noRows := b.Matched != nil && *b.Matched == 0
	switch {
	case onlyBounded && !e.whole && !noRows:
		b.Warnings = append(b.Warnings, Warning{"sampled_bound", boundMessage(e)})
	case len(keys) == 0 && groups[0].Value == nil && !noRows:
		b.Warnings = append(b.Warnings, Warning{"no_values", fmt.Sprintf(
			"`%s` is NULL, or not known, wherever the given holds, so it has no %s", e.argument.field.Name, e.name)})
	}
	return b
}

func boundMessage(e estimator) string {
	const sampled = "only a sample of the rows is kept, so the table "
	switch e.function {
	case minFunction:
		return sampled + "may have a lower value"
	case maxFunction:
		return sampled + "may have a higher value"
	}
	return sampled + "may have more distinct values"
}

// withoutNetwork mends the warnings of an answer in which the network had no part.
func withoutNetwork(warnings []Warning, anyRows, whole bool) []Warning {
	aboutNetwork := []string{"merged_category", "coarse_state", "estimated", "no_matching_rows"}
	if !anyRows {
		aboutNetwork = append(aboutNetwork, "unseen_value", "violates_dependency")
	}
	warnings = slices.DeleteFunc(warnings, func(w Warning) bool { return slices.Contains(aboutNetwork, w.Code) })
	switch {
	case anyRows:
		return warnings
	case whole:
		return append(warnings, Warning{"no_matching_rows", "no row meets the given"})
	}
	return append(warnings, Warning{"no_matching_rows", "no kept row meets the given, though others may"})
}
