package infer

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// A scalar is a SQL expression that is bound to the model, such as a column's name, a - b or year(d). It serves
// one goroutine.
type scalar struct {
	// field has the expression's text as its name, and the kind of its values.
	field arrowbn.Field
	// variable is the variable that the expression is, or -1 if it is computed.
	variable int
	// variables lists those that it reads.
	variables []int
	// of computes it from a row that has a value for each node of the network. Only its variables' are read.
	// A division by zero gives a number that is not finite.
	of func(row []arrowbn.Value) (arrowbn.Value, error)

	// values and rows hold what valuesOf computed.
	values *arrowbn.Column
	rows   *rowset.Column
}

// parseScalar binds an expression. An unusual column's name may go without its double quotes.
func (m *Model) parseScalar(text string) (*scalar, error) {
	e, err := m.columns().Expression(text)
	if err != nil {
		return nil, err
	}
	return &scalar{field: e.Field, variable: e.Variable, variables: e.Variables, of: e.Evaluator()}, nil
}

// valuesOf returns a scalar's value in each kept row, and the same codes as a column for a rowset.Set.
// The model must keep rows.
func (m *Model) valuesOf(s *scalar) (*arrowbn.Column, *rowset.Column, error) {
	if err := m.kept.load(slices.Clone(s.variables)); err != nil {
		return nil, nil, err
	}
	if s.variable >= 0 {
		column := &m.kept.columns[s.variable]
		return column.values, column.rows, nil
	}
	if s.values == nil {
		values, err := m.kept.computeColumn(s)
		if err != nil {
			return nil, nil, err
		}
		s.values, s.rows = values, rowset.NewColumn(values.Codes, values.Distinct()+1)
	}
	return s.values, s.rows, nil
}

// computeColumn numbers the values as they come, and then again in their order.
func (k *keptRows) computeColumn(s *scalar) (*arrowbn.Column, error) {
	column := &arrowbn.Column{Field: s.field, Codes: make([]uint32, k.rows)}
	inputs := make([]arrowbn.Value, len(k.columns))
	numbers, texts := map[float64]uint32{}, map[string]uint32{}
	for row := range column.Codes {
		k.fill(inputs, row, s.variables)
		value, err := s.of(inputs)
		switch {
		case err != nil:
			return nil, err
		case value.Null:
		case s.field.Kind == arrowbn.Text:
			column.Codes[row] = codeOf(texts, value.Text)
		case math.IsNaN(value.Number) || math.IsInf(value.Number, 0):
			return nil, fault.NoAnswer("`%s` is %v in some rows; to leave out a division by zero, write a / nullif(b, 0)",
				predicate.Shorten(s.field.Name), value.Number)
		case value.Number == 0:
			column.Codes[row] = codeOf(numbers, 0) // and not -0
		default:
			column.Codes[row] = codeOf(numbers, value.Number)
		}
	}
	if s.field.Kind == arrowbn.Text {
		column.Texts = sortCodes(texts, column.Codes)
	} else {
		column.Numbers = sortCodes(numbers, column.Codes)
	}
	return column, nil
}

func codeOf[T comparable](known map[T]uint32, value T) uint32 {
	code, found := known[value]
	if !found {
		code = uint32(len(known) + 1)
		known[value] = code
	}
	return code
}

// sortCodes returns the values in order, and changes each code to its value's place among them, counted from 1.
func sortCodes[T cmp.Ordered](known map[T]uint32, codes []uint32) []T {
	sorted := slices.Sorted(maps.Keys(known))
	places := make([]uint32, len(sorted)+1)
	for i, value := range sorted {
		places[known[value]] = uint32(i + 1)
	}
	for row, code := range codes {
		codes[row] = places[code]
	}
	return sorted
}
