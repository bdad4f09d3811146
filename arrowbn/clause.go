package arrowbn

import (
	"slices"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A Clause is a conjunct that names several variables, such as a > b or (a = 1 OR b = 2). It never changes.
type Clause struct {
	// True and False say where the clause is true, and where it is false. Elsewhere it is NULL.
	True, False *Formula
	// Variables lists the variables that it names, and Conditions its parts that name only one.
	Variables  []int
	Conditions []Condition
	text       string
}

// String returns the clause as it was written.
func (c *Clause) String() string { return c.text }

// A Formula is true or false of each row, and never NULL. It is a Condition, or a Test, or else joins its Parts.
type Formula struct {
	Condition *Condition
	Test      *Test
	Parts     []*Formula
	// Any makes the formula true where any part is. Otherwise all must be.
	Any bool
}

// A Test asks whether an expression of several variables, such as a > b, has a certain result.
type Test struct {
	*Expression
	wanted  verdict
	negated bool
}

// AllOf is true where all the parts are, and so everywhere if there are none.
func AllOf(parts ...*Formula) *Formula { return &Formula{Parts: parts} }

func anyOf(parts ...*Formula) *Formula { return &Formula{Parts: parts, Any: true} }

// Not returns the formula that is true wherever f is not.
func (f *Formula) Not() *Formula {
	switch {
	case f.Condition != nil:
		return &Formula{Condition: new(f.Condition.complement())}
	case f.Test != nil:
		return &Formula{Test: &Test{f.Test.Expression, f.Test.wanted, !f.Test.negated}}
	}
	not := &Formula{Any: !f.Any, Parts: make([]*Formula, len(f.Parts))}
	for i, part := range f.Parts {
		not.Parts[i] = part.Not()
	}
	return not
}

// complement holds wherever c does not, and so also where c is NULL.
func (c Condition) complement() Condition {
	c.text, c.truth = "("+c.text+") IS NOT TRUE", c.truth.is(isTrue).not()
	return c
}

// Evaluator returns a function that tries the formula on a row, which has a value for each node of the network.
// The function serves one goroutine.
func (f *Formula) Evaluator() func(row []Value) (bool, error) {
	if c := f.Condition; c != nil {
		return func(row []Value) (bool, error) { return c.Holds(row[c.index]), nil }
	}
	if t := f.Test; t != nil {
		evaluate := t.Evaluator()
		return func(row []Value) (bool, error) {
			result, err := evaluate(row)
			return (verdictIn(result) == t.wanted) != t.negated, err
		}
	}
	parts := make([]func([]Value) (bool, error), len(f.Parts))
	for i, part := range f.Parts {
		parts[i] = part.Evaluator()
	}
	return func(row []Value) (bool, error) {
		for _, part := range parts {
			if holds, err := part(row); err != nil || holds == f.Any {
				return holds, err
			}
		}
		return !f.Any, nil
	}
}

func (n *Network) bindClause(e *predicate.Expr, work *int) (*Clause, error) {
	variables, _, err := n.variablesIn(e)
	if err != nil {
		return nil, err
	}
	b := clauseBinder{network: n, work: work}
	clause := &Clause{Variables: variables, text: e.String()}
	clause.True, clause.False, err = b.bind(e)
	clause.Conditions = b.conditions
	return clause, err
}

type clauseBinder struct {
	network    *Network
	work       *int
	conditions []Condition
}

// bind gives the formulas for where an expression is true, and where it is false.
func (b *clauseBinder) bind(e *predicate.Expr) (yes, no *Formula, err error) {
	if columns := e.Columns(); len(columns) == 1 {
		c, err := b.network.bindCondition(e, columns[0], b.work)
		b.conditions = append(b.conditions, c)
		return &Formula{Condition: &c}, &Formula{Condition: new(c.Not())}, err
	}
	if !e.Logical() {
		return b.test(e)
	}
	yeses, noes := make([]*Formula, len(e.Args)), make([]*Formula, len(e.Args))
	for i, arg := range e.Args {
		if yeses[i], noes[i], err = b.bind(arg); err != nil {
			return nil, nil, err
		}
	}
	switch e.Op {
	case predicate.And:
		return AllOf(yeses...), anyOf(noes...), nil
	case predicate.Or:
		return anyOf(yeses...), AllOf(noes...), nil
	case predicate.IsTrue:
		return yeses[0], yeses[0].Not(), nil
	case predicate.IsNull:
		known := anyOf(yeses[0], noes[0])
		return known.Not(), known, nil
	}
	return noes[0], yeses[0], nil
}

func (b *clauseBinder) test(e *predicate.Expr) (yes, no *Formula, err error) {
	indexes, variables, err := b.network.variablesIn(e)
	if err != nil {
		return nil, nil, err
	}
	program, err := compileCondition(e, variables)
	if err != nil {
		return nil, nil, err
	}
	if indexes == nil { // a constant, for which all of no parts is true, and any of them false
		result, err := program.Run(&predicate.Frame{})
		found := verdictIn(Value(result))
		return &Formula{Any: found != isTrue}, &Formula{Any: found != isFalse}, err
	}
	bound := &Expression{Variable: -1, Variables: indexes, program: program}
	return &Formula{Test: &Test{Expression: bound, wanted: isTrue}},
		&Formula{Test: &Test{Expression: bound, wanted: isFalse}}, nil
}

// Formula is true where the event happens.
func (e Event) Formula() *Formula {
	all := AllOf()
	for i := range e.Conditions {
		all.Parts = append(all.Parts, &Formula{Condition: &e.Conditions[i]})
	}
	for _, clause := range e.Clauses {
		all.Parts = append(all.Parts, clause.True)
	}
	return all
}

// Variables lists the variables that the event names, each once.
func (e Event) Variables() []int {
	var variables []int
	for _, c := range e.Conditions {
		variables = append(variables, c.index)
	}
	for _, clause := range e.Clauses {
		for _, variable := range clause.Variables {
			if !slices.Contains(variables, variable) {
				variables = append(variables, variable)
			}
		}
	}
	return variables
}
