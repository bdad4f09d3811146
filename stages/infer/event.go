package infer

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// An event is a SQL condition that is bound to the model. It never changes, and the zero event always happens.
//
// Model.rowsOf gives its kept rows, and Model.inquire what the network says given it.
type event struct {
	// conditions has the conjuncts that name one column, joined into one for each variable.
	conditions []arrowbn.Condition
}

// eventOf is the event that all the conditions hold.
func eventOf(conditions ...arrowbn.Condition) event {
	return event{}.and(event{conditions: conditions})
}

// and returns the event that both happen.
func (e event) and(other event) event {
	both := event{conditions: slices.Clone(e.conditions)}
	for _, c := range other.conditions {
		if i := on(both.conditions, c.Variable()); i >= 0 {
			both.conditions[i] = both.conditions[i].And(c)
		} else {
			both.conditions = append(both.conditions, c)
		}
	}
	return both
}

// conjuncts splits the event at its top-level ANDs. Those on one and the same column stay together.
func (e event) conjuncts() []event {
	parts := make([]event, len(e.conditions))
	for i, c := range e.conditions {
		parts[i] = eventOf(c)
	}
	return parts
}

// variables lists the variables that the event names, each once.
func (e event) variables() []int { return variablesOf(e.conditions) }

// String writes the event as SQL. It is empty for the zero event.
func (e event) String() string {
	texts := make([]string, len(e.conditions))
	for i, c := range e.conditions {
		texts[i] = c.String()
	}
	return strings.Join(texts, " AND ")
}

// parseEvent binds a condition, which may be empty. Unlike parseGiven, it adds no interventions.
func (m *Model) parseEvent(text string) (event, error) {
	p, err := arrowbn.ParsePredicate(text)
	if err != nil {
		return event{}, err
	}
	conditions, err := m.columns().Bind(p)
	return event{conditions: conditions}, err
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
