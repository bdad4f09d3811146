package infer

import (
	"slices"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// An event is a SQL condition that is bound to the model. It never changes, and the zero event always happens.
//
// Model.rowsOf gives its kept rows, and Model.inquire what the network says given it.
type event struct {
	// conditions has the conjuncts that name one column, joined into one for each variable.
	conditions []arrowbn.Condition
	// clauses has those that name several.
	clauses []*clause
}

// A clause keeps the rows on which it is true and false, so that the events that share it find them once.
type clause struct {
	*arrowbn.Clause
	reading sync.Once
	yes, no *rowset.Set
	err     error
}

func newEvent(bound arrowbn.Event) event {
	e := event{conditions: bound.Conditions}
	for _, c := range bound.Clauses {
		e.clauses = append(e.clauses, &clause{Clause: c})
	}
	return e
}

// bound returns the event as the network takes it.
func (e event) bound() arrowbn.Event {
	bound := arrowbn.Event{Conditions: e.conditions}
	for _, c := range e.clauses {
		bound.Clauses = append(bound.Clauses, c.Clause)
	}
	return bound
}

// eventOf is the event that all the conditions hold.
func eventOf(conditions ...arrowbn.Condition) event {
	return event{}.and(event{conditions: conditions})
}

// and returns the event that both happen.
func (e event) and(other event) event {
	both := event{conditions: slices.Clone(e.conditions), clauses: slices.Concat(e.clauses, other.clauses)}
	for _, c := range other.conditions {
		both.conditions = withCondition(both.conditions, c)
	}
	return both
}

// withCondition joins a condition to the one in a list that is on its variable, or else appends it.
func withCondition(conditions []arrowbn.Condition, c arrowbn.Condition) []arrowbn.Condition {
	i := on(conditions, c.Variable())
	if i < 0 {
		return append(conditions, c)
	}
	conditions[i] = conditions[i].And(c)
	return conditions
}

// conjuncts splits the event at its top-level ANDs. Those on one and the same column stay together.
func (e event) conjuncts() []event {
	var parts []event
	for _, c := range e.conditions {
		parts = append(parts, eventOf(c))
	}
	for _, c := range e.clauses {
		parts = append(parts, event{clauses: []*clause{c}})
	}
	return parts
}

// variables lists the variables that the event names, each once.
func (e event) variables() []int { return e.bound().Variables() }

// String writes the event as SQL. It is empty for the zero event.
func (e event) String() string {
	var texts []string
	for _, c := range e.conditions {
		texts = append(texts, c.String())
	}
	for _, c := range e.clauses {
		texts = append(texts, c.String())
	}
	return predicate.Join(texts...)
}

// quoted writes the event for a message.
func (e event) quoted() string { return "`" + predicate.Shorten(e.String()) + "`" }

// parseEvent binds a condition, which may be empty. Unlike parseGiven, it adds no interventions.
func (m *Model) parseEvent(text string) (event, error) {
	if e, plain := m.plainEvent(text); plain {
		return e, nil
	}
	p, err := arrowbn.ParsePredicate(text)
	if err != nil {
		return event{}, err
	}
	bound, err := m.columns().Event(p)
	return newEvent(bound), err
}

// parseGiven binds a given, with the interventions added.
func (m *Model) parseGiven(text string) (event, error) {
	given, err := m.parseEvent(text)
	return m.withForced(given), err
}

func (m *Model) withForced(given event) event {
	if m.forced == nil {
		return given
	}
	return eventOf(m.forced...).and(given)
}

// rowsOf returns the kept rows on which an event is true. The model must keep rows. Release the set when done.
func (m *Model) rowsOf(e event) (*rowset.Set, error) {
	if err := m.kept.read(e); err != nil {
		return nil, err
	}
	return m.kept.narrow(m.kept.table.All(), e), nil
}
