// Package predicate reads the part of DuckDB's WHERE clause that questions are written in, and holds the
// rules by which DuckDB casts and compares values. It knows nothing of networks.
package predicate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// MaxLength bounds a predicate's bytes. It leaves room for an IN list of every category of a variable.
	MaxLength = 1 << 20
	// MaxDepth bounds nesting, and so the stack. Generated SQL seldom goes past ten.
	MaxDepth = 200
	// MaxTerms bounds the columns, values and operators of what is computed for each row, and so the time that
	// counting takes. A list of values is one term, and a plain Conjunct has no such limit.
	MaxTerms = 500
)

// An Op says what an Expr does.
type Op uint8

// The operations. In, Less and Greater compare Args[0] with the rest, and have a Literal first only if they must.
const (
	Column Op = iota
	Literal
	And
	Or
	Not
	IsNull
	IsTrue
	In
	Less
	Greater
	Call     // of the function that Name names
	Operator // arithmetic, with its symbol as the Name
	Cast     // of anything but a Column or a Literal
)

// An Expr is a node of a parsed predicate.
type Expr struct {
	Op   Op
	Args []*Expr
	// Name is a Column's name, and Value a Literal's value. Casts apply to either, or to a Cast's argument, in order.
	Name  string
	Value Value
	Casts []Type
	// Peer is, in each half of a BETWEEN, the other half's bound. DuckDB gives all three operands one type.
	Peer *Expr

	source     string
	start, end int
	terms      int
}

// String returns the expression as it was written.
func (e *Expr) String() string { return e.source[e.start:e.end] }

// Columns lists the columns that an expression names, each once, as first written.
func (e *Expr) Columns() []string { return e.appendColumns(nil) }

func (e *Expr) appendColumns(names []string) []string {
	if e.Op == Column && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, e.Name) }) {
		return append(names, e.Name)
	}
	for _, arg := range e.Args {
		names = arg.appendColumns(names)
	}
	if e.Peer != nil {
		names = e.Peer.appendColumns(names)
	}
	return names
}

// Logical reports whether the expression is an AND, an OR, a NOT, or a test of another condition's result.
func (e *Expr) Logical() bool {
	if e.Op == IsNull {
		return And <= e.Args[0].Op && e.Args[0].Op <= Greater
	}
	return And <= e.Op && e.Op <= IsTrue
}

// Direct reports whether the expression is a column, a value, or a comparison of a column with values.
func (e *Expr) Direct() bool {
	switch e.Op {
	case Column, Literal:
		return true
	case IsNull:
		return e.Args[0].Op == Column
	case In, Less, Greater:
		return e.Args[0].Op == Column && allLiterals(e.Args[1:]) && (e.Peer == nil || e.Peer.Op == Literal)
	}
	return false
}

func allLiterals(list []*Expr) bool {
	return !slices.ContainsFunc(list, func(e *Expr) bool { return e.Op != Literal })
}

// plain reports whether an expression only compares one column with values. It sets column at the first that it meets.
func (e *Expr) plain(column *string) bool {
	if e.Op == Column {
		*column = cmp.Or(*column, e.Name)
		return strings.EqualFold(*column, e.Name)
	}
	if !e.Logical() && !e.Direct() {
		return false
	}
	for _, arg := range e.Args {
		if !arg.plain(column) {
			return false
		}
	}
	return true
}

// A Conjunct is one of the conditions that AND joins at the top of a predicate.
type Conjunct struct {
	// Column is set if the conjunct is plain: it compares that one column with values, and computes nothing.
	Column string
	Text   string
	Expr   *Expr
}

// parser keeps its first error and then sees only the end of the text, so that its methods need not check.
type parser struct {
	source      string
	token       token
	previousEnd int
	depth       int
	terms       int // in the conjuncts that are not plain
	err         error
}

// Parse splits a predicate into its conjuncts. Blank text has none.
func Parse(text string) ([]Conjunct, error) {
	if err := checkLength(text); err != nil {
		return nil, err
	}
	p := &parser{source: text}
	if p.advance(); p.token.kind == endToken {
		return nil, p.err
	}
	root := p.or()
	if p.token.kind != endToken {
		p.unexpected("AND, OR or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	conjuncts := p.split(root, make([]Conjunct, 0, 4))
	if p.err != nil {
		return nil, p.err
	}
	return conjuncts, nil
}

func (p *parser) split(e *Expr, conjuncts []Conjunct) []Conjunct {
	if e.Op == Literal && e.Value == boolean(true) && e.Casts == nil {
		return conjuncts
	}
	// The two halves of a BETWEEN share their text, and stay together.
	if e.Op == And && e.Args[0].end != e.Args[1].end {
		for _, arg := range e.Args {
			conjuncts = p.split(arg, conjuncts)
		}
		return conjuncts
	}
	c := Conjunct{Text: e.String(), Expr: e}
	if !e.plain(&c.Column) {
		c.Column = ""
		p.terms += e.terms
		p.checkTerms(e.start, p.terms)
	}
	switch {
	case p.err != nil:
	case e.Op == Operator || (e.Op == Call && e.Name == negative):
		p.failAt(e.start, "%s is a value and no condition; compare it with another, and put an unusual column name "+
			"in double quotes", Shorten(c.Text))
	case c.Column == "" && e.Columns() == nil:
		p.failAt(e.start, "%s names no column; a column's name takes double quotes or none", Shorten(c.Text))
	}
	return append(conjuncts, c)
}

func checkLength(text string) error {
	if len(text) > MaxLength {
		return fault.Input("the condition is %d bytes long, and the limit is %d", len(text), MaxLength)
	}
	return nil
}

func (p *parser) checkTerms(start, terms int) {
	if terms > MaxTerms {
		p.failAt(start, "there are more than %d terms in functions, arithmetic and conditions across columns; "+
			"list values with IN (...), or make a column of it when you build", MaxTerms)
	}
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.token.start, format, args...) }

func (p *parser) failAt(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = fault.Input("syntax error at character %d of `%s`: %s",
			utf8.RuneCountInString(p.source[:offset])+1, Shorten(p.source), fmt.Sprintf(format, args...))
	}
	p.token.kind = endToken
}

func (p *parser) unexpected(want string) {
	switch {
	case p.token.kind == endToken:
		p.fail("expected %s, but the text ends", want)
	case p.at("SIMILAR") || p.at("GLOB"):
		p.fail("%s is not supported; use LIKE or ILIKE", strings.ToUpper(p.token.text))
	default:
		p.fail("expected %s, but found %s", want, Shorten(p.source[p.token.start:p.token.end]))
	}
}

// at reports whether the token is that keyword or symbol.
func (p *parser) at(text string) bool {
	t := &p.token
	return len(t.text) == len(text) && (t.kind == wordToken || t.kind == symbolToken) && strings.EqualFold(t.text, text)
}

func (p *parser) accept(text string) bool {
	if !p.at(text) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(text)
	}
}

// node makes an expression whose text runs from start to the last token read.
func (p *parser) node(op Op, start int, args ...*Expr) *Expr {
	e := &Expr{Op: op, Args: args, source: p.source, start: start, end: max(start, p.previousEnd), terms: 1}
	if op == In && allLiterals(args[1:]) {
		args = args[:1]
	}
	for _, arg := range args {
		e.terms += arg.terms
	}
	if op == IsNull && e.Logical() {
		e.terms *= 2 // it asks both where its argument is true, and where it is false
	}
	e.terms = min(e.terms, MaxTerms+1)
	return e
}

func (p *parser) negate(negated bool, e *Expr) *Expr {
	if negated {
		return p.node(Not, e.start, e)
	}
	return e
}

func (p *parser) nested(parse func(*parser) *Expr) *Expr {
	if p.depth++; p.depth > MaxDepth {
		p.fail("the condition is nested more than %d deep", MaxDepth)
	}
	e := parse(p)
	p.depth--
	return e
}

func (p *parser) or() *Expr  { return p.chain(Or, "OR", (*parser).and) }
func (p *parser) and() *Expr { return p.chain(And, "AND", (*parser).not) }

func (p *parser) chain(op Op, keyword string, parse func(*parser) *Expr) *Expr {
	first := parse(p)
	if !p.at(keyword) {
		return first
	}
	args := append(make([]*Expr, 0, 4), first)
	for p.accept(keyword) {
		args = append(args, parse(p))
	}
	return p.node(op, first.start, args...)
}

func (p *parser) not() *Expr {
	if start := p.token.start; p.accept("NOT") {
		return p.node(Not, start, p.nested((*parser).not))
	}
	e := p.comparison()
	switch {
	case p.accept("IS"):
		negated := p.accept("NOT")
		return p.negate(negated, p.is(e))
	case p.accept("ISNULL"):
		return p.node(IsNull, e.start, e)
	case p.accept("NOTNULL"):
		return p.negate(true, p.node(IsNull, e.start, e))
	}
	return e
}

func (p *parser) is(e *Expr) *Expr {
	switch {
	case p.accept("NULL") || p.accept("UNKNOWN"):
		return p.node(IsNull, e.start, e)
	case p.accept("TRUE"):
		return p.node(IsTrue, e.start, e)
	case p.accept("FALSE"):
		return p.node(IsTrue, e.start, p.negate(true, e))
	case p.accept("DISTINCT"):
		p.expect("FROM")
		equal := p.compare(In, e, p.membership())
		if equal.Op == In && equal.Args[1].Op != Literal {
			return p.call(distinct, e.start, equal.Args...)
		}
		if equal.Op == In && equal.Args[1].Value.Type.Kind == Null {
			return p.negate(true, p.node(IsNull, e.start, equal.Args[0]))
		}
		return p.negate(true, p.node(IsTrue, e.start, equal))
	}
	p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")
	return e
}

// comparisons spells each operator with three operations: in three-valued logic too, <= is NOT >.
var comparisons = []struct {
	symbol  string
	op      Op
	negated bool
}{
	{"=", In, false}, {"==", In, false}, {"<>", In, true}, {"!=", In, true},
	{"<", Less, false}, {">=", Less, true}, {">", Greater, false}, {"<=", Greater, true},
}

func (p *parser) comparison() *Expr {
	left := p.membership()
	for _, c := range comparisons {
		if p.accept(c.symbol) {
			e := p.negate(c.negated, p.compare(c.op, left, p.membership()))
			if p.at("<") || p.at("<=") || p.at(">") || p.at(">=") {
				p.fail("comparisons do not chain; use BETWEEN, or join two with AND")
			}
			return e
		}
	}
	return left
}

// membership reads BETWEEN, IN and LIKE, which bind more tightly than comparisons do.
func (p *parser) membership() *Expr {
	left := p.sum()
	if p.token.kind != wordToken {
		return left
	}
	negated := p.accept("NOT")
	switch {
	case p.at(like) || p.at(caselessLike):
		return p.negate(negated, p.pattern(left))
	case p.accept("BETWEEN"):
		return p.negate(negated, p.between(left))
	case p.accept("IN"):
		return p.negate(negated, p.list(left))
	case negated && p.accept("NULL"):
		return p.negate(true, p.node(IsNull, left.start, left))
	case negated:
		p.unexpected("BETWEEN, IN, LIKE or ILIKE")
	}
	return left
}

func (p *parser) between(middle *Expr) *Expr {
	low := p.sum()
	p.expect("AND")
	high := p.sum()
	if low.Op == Literal {
		p.checkOperands(middle, high)
	}
	below, above := p.ordered(Less, middle, low), p.ordered(Greater, middle, high)
	below.Peer, above.Peer = high, low
	below.terms += high.terms
	above.terms += low.terms
	both := p.node(And, middle.start, p.negate(true, below), p.negate(true, above))
	p.checkTerms(middle.start, both.terms) // each operand is in it twice, so nesting would double the work
	return both
}

func (p *parser) compare(op Op, left, right *Expr) *Expr {
	if left.Op == Literal && right.Op == Literal && op == In && left.Value.Type.Kind == Integer &&
		left.Casts == nil && right.Casts == nil && left.Value == right.Value {
		return p.literal(left.start, boolean(true)) // the 1 = 1 that generated SQL starts with
	}
	p.checkOperands(left, right)
	return p.ordered(op, left, right)
}

// ordered makes a comparison with a value last, whichever side it was written on.
func (p *parser) ordered(op Op, left, right *Expr) *Expr {
	start := left.start
	if left.Op == Literal && right.Op != Literal {
		left, right = right, left
		if op != In {
			op = Less + Greater - op
		}
	}
	return p.node(op, start, left, right)
}

func (p *parser) checkOperands(left, right *Expr) {
	if left.Op == Literal && right.Op == Literal {
		p.failAt(left.start, "a comparison needs a column; a column's name takes double quotes or none")
	}
}

func (p *parser) list(column *Expr) *Expr {
	closing := "]"
	if !p.accept("[") {
		closing = ")"
		p.expect("(")
	}
	args := []*Expr{column}
	for {
		value := p.sum()
		if args = append(args, value); !p.accept(",") || p.at(closing) {
			break
		}
	}
	p.expect(closing)
	if allLiterals(args) {
		p.checkOperands(column, args[1])
	}
	return p.node(In, column.start, args...)
}

var reserved = []string{"AND", "OR", "NOT", "IN", "IS", "NULL", "TRUE", "FALSE", "CAST", "AS", "WHERE", "SELECT"}

func isReserved(word string) bool {
	return slices.ContainsFunc(reserved, func(r string) bool { return len(r) == len(word) && strings.EqualFold(r, word) })
}
