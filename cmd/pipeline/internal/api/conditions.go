package api

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A ConditionsRequest has SQL conditions that are all to hold. Each is read alone, so a comment ends with it.
type ConditionsRequest struct {
	Conditions []string `json:"conditions"`
}

// A Given is some conditions as one, and in parts that a client can offer to edit.
type Given struct {
	Given string `json:"given"`
	Parts []Part `json:"parts"`
}

// A Part is all that a given says of one column alone, or one condition on several.
type Part struct {
	SQL string `json:"sql"`
	// Column is empty where the part is on several columns.
	Column string `json:"column,omitempty"`
	// States lists the places of the column's states that the part selects. It is empty if the part cuts one.
	States []int `json:"states,omitempty"`
	// Impossible is set where no value of the column can meet the part.
	Impossible bool `json:"impossible,omitempty"`
}

// Conditions checks some conditions, joins them, and splits the whole by column.
func (s *Service) Conditions(_ context.Context, r ConditionsRequest) (*Given, error) {
	parts := []Part{}
	for _, text := range r.Conditions {
		conjuncts, err := predicate.Parse(text)
		if err != nil {
			return nil, err
		}
		for _, conjunct := range conjuncts {
			if parts, err = s.addPart(parts, conjunct.Text); err != nil {
				return nil, err
			}
		}
	}
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.SQL)
	}
	return &Given{Given: predicate.Join(texts...), Parts: parts}, nil
}

// addPart joins a conjunct to the part on its column, or else makes it a part of its own.
func (s *Service) addPart(parts []Part, conjunct string) ([]Part, error) {
	part, err := s.partOf(conjunct)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(parts, func(p Part) bool {
		return p.SQL == part.SQL || (p.Column != "" && p.Column == part.Column)
	})
	switch {
	case at < 0:
		parts = append(parts, part)
	case parts[at].SQL != part.SQL:
		parts[at], err = s.partOf(predicate.Join(parts[at].SQL, part.SQL))
	}
	return parts, err
}

func (s *Service) partOf(sql string) (Part, error) {
	parsed, err := arrowbn.ParsePredicate(sql)
	if err != nil {
		return Part{}, err
	}
	network := s.model.Network()
	event, err := lookup.Columns{Network: network, Treatments: s.model.Manifest().Columns}.Event(parsed)
	if err != nil || len(event.Conditions) != 1 || event.Clauses != nil {
		return Part{SQL: sql}, err
	}
	condition := event.Conditions[0]
	return Part{
		SQL:        sql,
		Column:     network.Nodes()[condition.Variable()].Variable.Name,
		States:     wholeStates(condition.Finding().Weights),
		Impossible: condition.Empty(),
	}, nil
}

// wholeStates lists the states whose rows all meet a condition, or none if only some of a state's rows do.
func wholeStates(shares []float64) []int {
	var states []int
	for state, share := range shares {
		if share >= 1 {
			states = append(states, state)
		} else if share > 0 {
			return nil
		}
	}
	return states
}
