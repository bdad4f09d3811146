package infer

import (
	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// A scalar is a SQL expression that is bound to the model, such as a column's name, a - b or year(d).
type scalar struct {
	// field has the expression's text as its name, and the kind of its values.
	field arrowbn.Field
	// variable is the variable that the expression is, or -1 if it is computed.
	variable int
	// variables lists those that it reads.
	variables []int
	// of computes it from a row that has a value for each node of the network. Only its variables' are read.
	of func(row []arrowbn.Value) (arrowbn.Value, error)
}

// parseScalar binds an expression.
func (m *Model) parseScalar(text string) (*scalar, error) {
	index, err := m.columns().Find(text)
	if err != nil {
		return nil, err
	}
	return &scalar{
		field:     m.network.Nodes()[index].Variable.Field,
		variable:  index,
		variables: []int{index},
		of:        func(row []arrowbn.Value) (arrowbn.Value, error) { return row[index], nil },
	}, nil
}

// valuesOf returns a scalar's value in each kept row, and the same codes as a column for a rowset.Set.
// The model must keep rows.
func (m *Model) valuesOf(s *scalar) (*arrowbn.Column, *rowset.Column, error) {
	if err := m.kept.load([]int{s.variable}); err != nil {
		return nil, nil, err
	}
	column := &m.kept.columns[s.variable]
	return column.values, column.rows, nil
}
