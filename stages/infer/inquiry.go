package infer

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// An inquiry is a question on its way to an answer.
type inquiry struct {
	*Model
	// target and given have the conjuncts on one column each, and the clauses those across columns.
	target, given               []arrowbn.Condition
	targetClauses, givenClauses []*clause
	// stated counts the given's first conditions, which are the user's. The rest follow from their dates.
	stated int
	// evidence and seen have an entry for each condition of the given.
	evidence []arrowbn.Finding
	seen     []bool
	// findings has one for each condition of the target, once infer has run.
	findings []arrowbn.Finding
	// boxes and givenChance keep what mixture found, and estimated says whether anything was not exact.
	boxes       []weightedBox
	givenChance float64
	estimated   bool
	warnings    []Warning
}

// on returns the index of the condition on a variable, or -1.
func on(conditions []arrowbn.Condition, variable int) int {
	for i := range conditions {
		if conditions[i].Variable() == variable {
			return i
		}
	}
	return -1
}

func variablesOf(conditions []arrowbn.Condition) []int {
	variables := make([]int, len(conditions))
	for i, c := range conditions {
		variables[i] = c.Variable()
	}
	return variables
}

// inquire reads the kept columns of the conditions and of any other variables, and turns the given into evidence.
func (m *Model) inquire(targetEvent, givenEvent event, others ...int) (*inquiry, error) {
	given := m.withDerived(givenEvent.conditions)
	q := &inquiry{Model: m, target: targetEvent.conditions, given: given, stated: len(givenEvent.conditions)}
	q.targetClauses, q.givenClauses = targetEvent.clauses, givenEvent.clauses
	q.warnings = []Warning{}
	if m.kept != nil {
		variables := slices.Concat(others, targetEvent.variables(), givenEvent.variables(), variablesOf(given[q.stated:]))
		if err := m.kept.load(variables); err != nil {
			return nil, err
		}
		if err := cmp.Or(m.kept.compute(targetEvent), m.kept.compute(givenEvent)); err != nil {
			return nil, err
		}
	}
	q.evidence, q.seen = make([]arrowbn.Finding, len(given)), make([]bool, len(given))
	for i, c := range given {
		var err error
		if q.evidence[i], q.seen[i], err = q.evidenceOf(c); err != nil {
			return nil, err
		}
		if slices.Max(q.evidence[i].Weights) == 0 {
			return nil, m.neverMet(c)
		}
		if err := q.checkValues(c, q.evidence[i], q.seen[i]); err != nil {
			return nil, err
		}
	}
	return q, q.checkClauses()
}

// withDerived adds the month, weekday and hour that the given's dates imply, as scoring a row does.
func (m *Model) withDerived(given []arrowbn.Condition) []arrowbn.Condition {
	all := slices.Clip(given)
	for _, c := range given {
		if m.isForced(c.Variable()) {
			continue // observing its parts would tell of the causes that were cut
		}
		for _, part := range c.Derived(m.network) {
			if on(given, part.Variable()) < 0 {
				all = append(all, part)
			}
		}
	}
	return all
}

// impossibleError matches arrowbn.ErrImpossible, whichever step found that the given cannot happen.
type impossibleError struct{ error }

func (e impossibleError) Is(target error) bool { return target == arrowbn.ErrImpossible }
func (e impossibleError) Unwrap() error        { return e.error }

func impossible(format string, args ...any) error {
	return impossibleError{fault.NoAnswer("the given cannot happen: "+format, args...)}
}

func (m *Model) neverMet(c arrowbn.Condition) error {
	v := m.variable(c)
	switch {
	case c.Empty() && c.Not().Empty():
		return impossible("%s is NULL for every value; to ask about missing values, write IS NULL", describe(c))
	case c.Empty():
		return impossible("no value of %q meets %s", v.Name, describe(c))
	case c.Holds(arrowbn.Value{Null: true}):
		return impossible("%q is never NULL, so nothing meets %s", v.Name, describe(c))
	}
	return impossible("no known value of %q meets %s", v.Name, describe(c))
}

// blame replaces the network's report that the given cannot happen by one that names the conditions at fault.
func (q *inquiry) blame(err error) error {
	if !errors.Is(err, arrowbn.ErrImpossible) {
		return err
	}
	given, evidence := slices.Clone(q.given), slices.Clone(q.evidence)
	for i := len(given) - 1; i >= 0; i-- {
		rest := slices.Delete(slices.Clone(evidence), i, i+1)
		if log, err := q.network.LogProbability(rest); err == nil && math.IsInf(log, -1) {
			given, evidence = slices.Delete(given, i, i+1), rest
		}
	}
	return impossible("the network gives no chance to %s", describe(given...))
}

// describe quotes conditions for a message.
func describe(conditions ...arrowbn.Condition) string {
	texts := make([]string, len(conditions))
	for i, c := range conditions {
		texts[i] = c.String()
	}
	return "`" + predicate.Shorten(predicate.Join(texts...)) + "`"
}

// Sampler draws rows that meet a given, which may be empty, and that keep the rules of the table.
// The same seed gives the same rows.
func (m *Model) Sampler(given string, seed uint64) (*arrowbn.Sampler, error) {
	e, err := m.parseGiven(given)
	if err != nil {
		return nil, err
	}
	q, err := m.inquire(event{}, e)
	if err != nil {
		return nil, err
	}
	if _, err := q.mixture(); err != nil {
		return nil, err
	}
	sampler, err := m.network.NewEventSampler(seed, e.bound())
	if err != nil {
		return nil, q.blame(err)
	}
	rules, err := m.rules()
	if rules == nil || err != nil {
		return sampler, err
	}
	return sampler, sampler.Keep(rules)
}
