package infer

import (
	"cmp"
	"errors"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A Distribution gives the probability of each state of the column that its Target names.
type Distribution struct {
	Question
	// Column is that column's name as the table has it.
	Column string          `json:"-"`
	States []StateEstimate `json:"distribution"`
	Basis
}

// A StateEstimate is the estimate for the state with that label.
type StateEstimate struct {
	State string `json:"state"`
	Estimate
}

func (m *Model) distribution(question Question) (*Distribution, error) {
	given, givenErr := m.parseGiven(question.Given)
	if errors.Is(givenErr, arrowbn.ErrInput) {
		return nil, givenErr // a syntax error is always the one reported
	}
	index, columnErr := m.columns().Find(question.Target)
	if err := cmp.Or(columnErr, givenErr); err != nil {
		return nil, err
	}
	q, err := m.inquire(event{}, given, index)
	if err != nil {
		return nil, err
	}
	network, err := q.posterior(index)
	if err != nil {
		return nil, err
	}
	v := q.network.Nodes()[index].Variable
	d := &Distribution{Question: question, Column: v.Name, States: make([]StateEstimate, len(v.States))}
	var found *counts
	if q.kept != nil {
		matched, hits := q.kept.byState(index, given)
		found = new(countsOf(matched, matched))
		for i, state := range v.States {
			d.States[i] = StateEstimate{state.Label, q.blend(min(1, network[i]), countsOf(matched, hits[i]))}
		}
	} else {
		rows := q.networkRows()
		for i, state := range v.States {
			d.States[i] = StateEstimate{state.Label, alone(min(1, network[i]), rows)}
		}
	}
	q.checkMarkers(v)
	q.checkReach(index)
	d.Basis = q.basis(found)
	return d, nil
}
