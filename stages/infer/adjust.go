package infer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// An adjustment is a question about an effect, on the user's word as to which columns come before the imposed ones.
// This file settles what is asked; strata.go estimates it.
type adjustment struct {
	*Model
	question Question
	// imposed is the settings, and given the part of the table that they are imposed on.
	imposed, given event
	// keys are the columns that are adjusted for.
	keys []key
	// tierOf gives each variable's tier, or -1, where the columns come from tiers.
	tierOf []int
	// The target is a condition, or else an average.
	target   event
	average  *aggregation
	warnings []Warning
}

// adjusts reports whether a request's settings are to be imposed by adjustment, and not by cutting arrows: the user
// has named the columns, or has declared tiers and no whole graph.
func (m *Model) adjusts(r Request) bool {
	if len(r.Do) == 0 || len(r.Adjust) > 0 {
		return len(r.Adjust) > 0
	}
	o, err := m.graphOptions()
	if err != nil || len(o.Tiers) == 0 {
		return false
	}
	_, err = m.worldOf(r)
	return err != nil
}

// effect answers a request that adjusts.
func (m *Model) effect(ctx context.Context, r Request, kind Kind) (Result, error) {
	if len(r.Do) == 0 {
		return nil, fault.Input("%s needs a value to impose, with %s", fault.Option("adjust"), fault.Option("do"))
	}
	if kind == KindComparison {
		return asResult(m.compareEffects(ctx, r))
	}
	if kind != KindProbability && kind != KindValue {
		return nil, errNoSuchEffect()
	}
	g, basis, err := m.adjusted(ctx, r)
	if err != nil {
		return nil, err
	}
	question := Question{Target: r.Target, Given: r.Given}
	if g.Probability == nil {
		return &Aggregate{Question: question, Measure: g.Measure, TargetNulls: g.TargetNulls, Basis: basis}, nil
	}
	e := Estimate{Probability: *g.Value, Low: g.Low, High: g.High, Network: *g.Network, Hits: g.Hits}
	return &Answer{Question: question, Estimate: e, TargetNulls: g.TargetNulls, Basis: basis}, nil
}

func errNoSuchEffect() error {
	return fault.NoAnswer("an adjusted effect is one probability or one avg; ask for each value or group in turn, with %s",
		fault.Option("given"))
}

// otherSide returns the request for the second side of a comparison. If Versus sets an imposed column, that value is
// imposed in its place; otherwise Versus takes the place of the given.
func (m *Model) otherSide(r Request) (other Request, imposes bool) {
	other = r
	other.Versus = ""
	if versus, err := m.parseSetting(r.Versus); err == nil {
		for i, setting := range r.Do {
			if c, err := m.parseSetting(setting); err == nil && c.Variable() == versus.Variable() {
				other.Do = slices.Replace(slices.Clone(r.Do), i, i+1, r.Versus)
				return other, true
			}
		}
	}
	other.Given = r.Versus
	return other, false
}

// compareEffects compares two imposed values, or the effect of one on two parts of the table.
func (m *Model) compareEffects(ctx context.Context, r Request) (*Comparison, error) {
	other, imposes := m.otherSide(r)
	side := func(r Request) (Group, Basis, error) {
		if m.adjusts(r) {
			return m.adjusted(ctx, r)
		}
		world, err := m.worldOf(r)
		if err != nil {
			return Group{}, Basis{}, err
		}
		return world.Number(Question{Target: r.Target, Given: r.Given})
	}
	first, firstBasis, firstErr := side(r)
	second, secondBasis, secondErr := side(other)
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return nil, err
	}
	if imposes {
		first.Given = "do(" + strings.Join(r.Do, ", ") + ")"
		second.Given = "do(" + strings.Join(other.Do, ", ") + ")"
	}
	return compare(r, first, second, joinBases(firstBasis, secondBasis)), nil
}

func (m *Model) adjusted(ctx context.Context, r Request) (Group, Basis, error) {
	a, err := m.parseAdjustment(r)
	if err != nil {
		return Group{}, Basis{}, err
	}
	if err := a.parseTarget(); err != nil {
		return Group{}, Basis{}, err
	}
	if !slices.ContainsFunc(a.targetVariables(), func(v int) bool { return !a.comesBefore(v) }) {
		g, basis, err := m.Number(a.question)
		basis.Warnings = append(basis.Warnings, Warning{"no_causal_path",
			"the target comes before the imposed column, so imposing it changes nothing"})
		return g, basis, err
	}
	// What the rows show with no adjustment gives the counts, and refuses what has no answer at all.
	g, basis, err := m.Number(Question{Target: r.Target, Given: a.given.and(a.imposed).String()})
	if err != nil {
		return Group{}, Basis{}, err
	}
	if g.Network == nil || (g.Matched != nil && *g.Matched == 0) {
		return Group{}, Basis{}, fault.NoAnswer("no row shows the target under %s, so nothing tells what imposing it would do",
			a.given.and(a.imposed).quoted())
	}
	if err := a.estimate(ctx, &g); err != nil {
		return Group{}, Basis{}, err
	}
	g.Given = strings.TrimSpace(r.Given)
	for _, k := range a.keys {
		basis.AdjustedFor = append(basis.AdjustedFor, k.field.Name)
	}
	claim := "this is an effect only if nothing moves both the imposed column and the target"
	if len(a.keys) > 0 {
		claim += ", apart from " + abridgedNames(basis.AdjustedFor) + ", and if those come before it"
	}
	basis.Warnings = slices.Concat(basis.Warnings, a.warnings, []Warning{{"intervention", claim}})
	return g, basis, nil
}

func abridgedNames(names []string) string {
	const shown = 6
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func (m *Model) parseAdjustment(r Request) (*adjustment, error) {
	a := &adjustment{Model: m, question: Question{Target: r.Target, Given: r.Given}}
	for _, setting := range r.Do {
		if err := a.impose(setting); err != nil {
			return nil, err
		}
	}
	var err error
	if a.given, err = m.parseEvent(r.Given); err != nil {
		return nil, err
	}
	if len(r.Adjust) > 0 {
		err = a.adjustFor(r.Adjust)
	} else {
		err = a.adjustForTiers()
	}
	if err != nil {
		return nil, err
	}
	for _, v := range a.given.variables() {
		if a.isImposed(v) || a.comesAfter(v) {
			return nil, fault.NoAnswer("the given names %q, which imposing would change; it may only name columns that come before",
				a.nameOf(v))
		}
	}
	return a, nil
}

func (a *adjustment) nameOf(variable int) string  { return a.network.Nodes()[variable].Variable.Name }
func (a *adjustment) isImposed(variable int) bool { return on(a.imposed.conditions, variable) >= 0 }

// impose adds a setting. Few rows have any one value of a fine measure, so there its neighbours stand in.
func (a *adjustment) impose(setting string) error {
	c, err := a.parseSetting(setting)
	if err != nil {
		return err
	}
	if a.isImposed(c.Variable()) {
		return fault.Input("column %q is set twice; give it one value, and another with %s", a.nameOf(c.Variable()), fault.Option("versus"))
	}
	value := eventOf(c)
	if _, err := a.inquire(event{}, value); err != nil {
		return err
	}
	isRare := a.kept != nil && hasManyValues(a.variable(c)) && a.kept.count(c) < fewestImposed
	if !isRare {
		a.imposed = a.imposed.and(value)
		return nil
	}
	if near, ok := a.neighbours(c); ok {
		if value, err = a.parseEvent(near); err != nil {
			return err
		}
		a.warnings = append(a.warnings, Warning{"coarse_state",
			fmt.Sprintf("few rows have %s, so those with %s stand in for them", describe(c), value.quoted())})
	}
	a.imposed = a.imposed.and(value)
	return nil
}

// fewestImposed is how many rows must have a value of a fine measure, for it to need no others.
const fewestImposed = 30

// neighbours writes the range of the kept values that are nearest to a setting, which must lie among them. It takes
// n^0.6 of the n rows, so that the range narrows as the table grows, while the rows in it still increase.
func (a *adjustment) neighbours(c arrowbn.Condition) (condition string, ok bool) {
	column, values := a.kept.columns[c.Variable()].values, c.Values()
	if len(values) != 1 || values[0].Null {
		return "", false
	}
	numbers, x := column.Numbers, values[0].Number
	if len(numbers) == 0 || x < numbers[0] || x > numbers[len(numbers)-1] {
		return "", false
	}
	rowsByCode := make([]int, len(numbers)+1)
	for _, code := range column.Codes {
		rowsByCode[code]++
	}
	wanted := max(fewestImposed, int(math.Pow(float64(len(column.Codes)), 0.6)))
	// The range is numbers[from:to], and a number's code is its index plus one.
	from, _ := slices.BinarySearch(numbers, x)
	to := from
	for rows := 0; rows < wanted && to-from < len(numbers); {
		lowerIsNearer := to == len(numbers) || (from > 0 && x-numbers[from-1] < numbers[to]-x)
		if lowerIsNearer {
			rows += rowsByCode[from]
			from--
		} else {
			to++
			rows += rowsByCode[to]
		}
	}
	v := a.variable(c)
	low, high := v.Literal(arrowbn.Value{Number: numbers[from]}), v.Literal(arrowbn.Value{Number: numbers[to-1]})
	return predicate.QuoteName(v.Name) + " BETWEEN " + low + " AND " + high, true
}

// adjustFor binds the columns that the user named. One blank item says that there are none, as in an experiment.
func (a *adjustment) adjustFor(items []string) (err error) {
	named := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return strings.TrimSpace(item) == "" })
	if a.keys, err = a.parseKeysOf("adjust", named); err != nil {
		return err
	}
	for _, k := range a.keys {
		switch {
		case k.variable < 0:
			return fault.Input("%s takes columns, and `%s` is none", fault.Option("adjust"), predicate.Shorten(k.field.Name))
		case a.isImposed(k.variable):
			return fault.Input("%q is imposed, so leave it out of %s", k.field.Name, fault.Option("adjust"))
		}
	}
	return nil
}

// adjustForTiers takes every column of the tiers before that of the imposed ones.
func (a *adjustment) adjustForTiers() error {
	o, err := a.graphOptions()
	if err != nil {
		return err
	}
	a.tierOf = slices.Repeat([]int{-1}, len(a.network.Nodes()))
	for tier, names := range o.Tiers {
		for _, name := range names {
			if v := a.network.Index(name); v >= 0 {
				a.tierOf[v] = tier
			}
		}
	}
	for _, c := range a.imposed.conditions {
		if tier := a.tierOf[c.Variable()]; tier < 0 || tier != a.imposedTier() {
			return fault.NoAnswer("the tiers do not tell what comes before %q, which must be in one tier with all that is imposed; "+
				"name those columns with %s", a.nameOf(c.Variable()), fault.Option("adjust"))
		}
	}
	for v, tier := range a.tierOf {
		if tier < 0 || tier >= a.imposedTier() {
			continue
		}
		k, err := a.parseKey(predicate.QuoteName(a.nameOf(v)))
		if err != nil {
			return err
		}
		a.keys = append(a.keys, k)
	}
	return nil
}

func (a *adjustment) imposedTier() int { return a.tierOf[a.imposed.conditions[0].Variable()] }

func (a *adjustment) comesBefore(variable int) bool {
	return slices.ContainsFunc(a.keys, func(k key) bool { return k.variable == variable })
}

func (a *adjustment) comesAfter(variable int) bool {
	return a.tierOf != nil && a.tierOf[variable] > a.imposedTier()
}

func (a *adjustment) parseTarget() (err error) {
	switch a.kindOfTarget(a.question.Target) {
	case KindProbability:
		a.target, _, err = a.parseQuestion(Question{Target: a.question.Target})
	case KindValue:
		a.average, err = a.parseAggregation(a.question.Target)
		if err == nil && (a.average.function != avgFunction || isTemporal(a.average.argument.field.Kind)) {
			err = errNoSuchEffect()
		}
	default:
		err = errNoSuchEffect()
	}
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(a.targetVariables(), a.isImposed); i >= 0 {
		return fault.Input("%q is imposed, so it cannot be in the target too", a.nameOf(a.targetVariables()[i]))
	}
	return nil
}

func (a *adjustment) targetVariables() []int {
	if a.average != nil {
		return a.average.argument.variables
	}
	return a.target.variables()
}
