package arrowbn

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// An Expression is SQL that computes a value from a row, such as a - b or year(d). It never changes.
type Expression struct {
	// Field has the expression's text as its name, and the type of its values.
	Field Field
	// Variable is the variable that the expression amounts to, or -1 if it is computed.
	Variable int
	// Variables lists those that it reads.
	Variables []int
	program   predicate.Program
}

// Expression binds a parsed expression.
func (n *Network) Expression(e *predicate.Expr) (*Expression, error) {
	e = n.withDerivedParts(e)
	indexes, variables, err := n.variablesIn(e)
	if err != nil {
		return nil, err
	}
	program, err := compile(e, variables)
	if err != nil {
		return nil, err
	}
	bound := &Expression{Field: fieldOf(program.Type, zoneOf(variables)), Variable: -1, Variables: indexes}
	bound.program, bound.Field.Name = program, e.String()
	if e.Op == predicate.Column && e.Casts == nil {
		bound.Variable, bound.Field = indexes[0], variables[0].Field
	}
	return bound, nil
}

// Evaluator returns a function that computes the expression from a row, which has a value for each node of the
// network. The function serves one goroutine. A number that it returns may be infinite or NaN.
func (e *Expression) Evaluator() func(row []Value) (Value, error) {
	frame := &predicate.Frame{Inputs: make([]predicate.Datum, len(e.Variables))}
	return func(row []Value) (Value, error) {
		for place, variable := range e.Variables {
			frame.Inputs[place] = predicate.Datum(row[variable])
		}
		result, err := e.program.Run(frame)
		if e.Field.Kind != Text {
			result.Text = "" // a number as it was written
		}
		return Value(result), err
	}
}

func (n *Network) variablesIn(e *predicate.Expr) (indexes []int, variables []*Variable, err error) {
	for _, name := range e.Columns() {
		index := n.Index(name)
		if index < 0 {
			return nil, nil, n.NoColumn(name)
		}
		indexes, variables = append(indexes, index), append(variables, n.nodes[index].Variable)
	}
	return indexes, variables, nil
}

// compile makes a program whose inputs are the variables, which are those of e.Columns in that order.
func compile(e *predicate.Expr, variables []*Variable) (predicate.Program, error) {
	names := e.Columns()
	placeOf := func(column string) int {
		return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
	}
	variableOf := func(column string) *Variable { return variables[placeOf(column)] }
	if err := checkUnranked(e, variableOf); err != nil {
		return predicate.Program{}, err
	}
	input := func(column string) (int, predicate.Type) { return placeOf(column), variableOf(column).sqlType() }
	return predicate.Compile(e, input, zoneOf(variables))
}

func compileCondition(e *predicate.Expr, variables []*Variable) (predicate.Program, error) {
	program, err := compile(e, variables)
	if kind := program.Type.Kind; err == nil && kind != predicate.Boolean && kind != predicate.Null {
		return program, fault.Input("`%s` is %v and no condition; compare it with a value",
			predicate.Shorten(e.String()), kind)
	}
	return program, err
}

// zoneOf returns the model's time zone if any of the variables has it, and otherwise UTC.
func zoneOf(variables []*Variable) *time.Location {
	for _, v := range variables {
		if v.TimeZone != "" {
			return location(v.TimeZone)
		}
	}
	return time.UTC
}

func fieldOf(t predicate.Type, zone *time.Location) Field {
	switch t.Kind {
	case predicate.Text:
		return Field{Kind: Text, SQLType: "VARCHAR"}
	case predicate.Boolean:
		return Field{Kind: Boolean, SQLType: "BOOLEAN"}
	case predicate.Integer:
		return Field{Kind: Integer, SQLType: "BIGINT"}
	case predicate.Decimal:
		return Field{Kind: Number, SQLType: "DECIMAL(38," + strconv.Itoa(t.Scale) + ")"}
	case predicate.Float:
		return Field{Kind: Number, SQLType: "FLOAT"}
	case predicate.Date:
		return Field{Kind: Date, SQLType: "DATE"}
	case predicate.Timestamp:
		return Field{Kind: Timestamp, SQLType: "TIMESTAMP"}
	case predicate.Instant:
		return Field{Kind: Timestamp, SQLType: predicate.Zoned, TimeZone: zone.String()}
	case predicate.Time:
		return Field{Kind: Time, SQLType: "TIME"}
	}
	return Field{Kind: Number, SQLType: "DOUBLE"}
}

var derivations = map[string]Derivation{
	predicate.MonthFunction: Month, predicate.WeekdayFunction: Weekday, predicate.HourFunction: Hour,
}

// withDerivedParts replaces month(d) and its like by the variables that were derived from d, where there are any.
// The values are the same, and the network knows what depends on a month, as it cannot from d's long states.
func (n *Network) withDerivedParts(e *predicate.Expr) *predicate.Expr {
	if e.Args == nil {
		return e
	}
	changed := *e
	if date := e.Args[0]; e.Op == predicate.Call && date.Op == predicate.Column && date.Casts == nil {
		for _, node := range n.nodes {
			v := node.Variable
			if v.Derivation != "" && v.Derivation == derivations[e.Name] && strings.EqualFold(v.Source, date.Name) {
				changed.Op, changed.Name = predicate.Column, v.Name
				changed.Args = nil
				return &changed
			}
		}
	}
	changed.Args = make([]*predicate.Expr, len(e.Args))
	for i, arg := range e.Args {
		changed.Args[i] = n.withDerivedParts(arg)
	}
	if e.Peer != nil {
		changed.Peer = n.withDerivedParts(e.Peer)
		if e.Args[1].Op == predicate.Literal && n.haveOneType(changed.Args[0], changed.Peer) {
			changed.Peer = nil // so that each half of 5 BETWEEN low AND high is on one column
		}
	}
	return &changed
}

// haveOneType reports whether two expressions are columns of the same type.
func (n *Network) haveOneType(a, b *predicate.Expr) bool {
	if a.Op != predicate.Column || b.Op != predicate.Column || a.Casts != nil || b.Casts != nil {
		return false
	}
	i, j := n.Index(a.Name), n.Index(b.Name)
	return i >= 0 && j >= 0 && n.nodes[i].Variable.sqlType() == n.nodes[j].Variable.sqlType()
}
