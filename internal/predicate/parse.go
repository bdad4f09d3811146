// Package predicate reads the part of DuckDB's WHERE clause that questions are written in, and holds the
// rules by which DuckDB casts and compares values. It knows nothing of networks.
package predicate

import (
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
)

// An Op says what an Expr does.
type Op uint8

// The operations. Those from In on compare Args[0], a Column, with the Literals that follow it.
const (
	Column Op = iota
	Literal
	And
	Or
	Not
	IsNull // of a column or a condition
	IsTrue
	In
	Less
	Greater
)

// An Expr is a node of a parsed predicate.
type Expr struct {
	Op   Op
	Args []*Expr
	// Name is a Column's name, and Value a Literal's value. Casts apply to either, in order.
	Name  string
	Value Value
	Casts []Type
	// Peer is, in each half of a BETWEEN, the other half's Literal. DuckDB gives all three operands one type.
	Peer *Expr

	start, end int
}

// A Conjunct is one of the conditions that AND joins at the top of a predicate.
type Conjunct struct {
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
	err         error
}

// Parse splits a predicate into its conjuncts. Blank text has none.
func Parse(text string) ([]Conjunct, error) {
	if len(text) > MaxLength {
		return nil, fault.Input("the condition is %d bytes long, and the limit is %d", len(text), MaxLength)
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
	c := Conjunct{Text: p.source[e.start:e.end], Expr: e}
	if p.findColumn(e, &c.Column); c.Column == "" {
		p.failAt(e.start, "%s names no column; a column's name takes double quotes or none", Shorten(c.Text))
	}
	return append(conjuncts, c)
}

func (p *parser) findColumn(e *Expr, name *string) {
	if e.Op == Column && *name == "" {
		*name = e.Name
	} else if e.Op == Column && !strings.EqualFold(*name, e.Name) {
		p.failAt(e.start, "OR and NOT work within one column, and this joins %q and %q; only AND joins different columns",
			Shorten(*name), Shorten(e.Name))
	}
	for _, arg := range e.Args {
		p.findColumn(arg, name)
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
	case p.at("+") || p.at("-"):
		p.fail("arithmetic is not supported; compare a column with a value, and put an unusual name in double quotes")
	case p.at("LIKE") || p.at("ILIKE") || p.at("SIMILAR") || p.at("GLOB"):
		p.fail("patterns are not supported; list the values with IN (...)")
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
	return &Expr{Op: op, Args: args, start: start, end: max(start, p.previousEnd)}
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
		equal := p.compare(In, e, p.operand())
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
	left := p.operand()
	for _, c := range comparisons {
		if p.accept(c.symbol) {
			e := p.negate(c.negated, p.compare(c.op, left, p.operand()))
			if p.at("<") || p.at("<=") || p.at(">") || p.at(">=") {
				p.fail("comparisons do not chain; use BETWEEN, or join two with AND")
			}
			return e
		}
	}
	negated := p.accept("NOT")
	switch {
	case p.accept("BETWEEN"):
		return p.negate(negated, p.between(left))
	case p.accept("IN"):
		return p.negate(negated, p.list(left))
	case negated && p.accept("NULL"):
		return p.negate(true, p.node(IsNull, left.start, left))
	case negated:
		p.unexpected("BETWEEN or IN")
	}
	return left
}

func (p *parser) between(middle *Expr) *Expr {
	low := p.operand()
	p.expect("AND")
	high := p.operand()
	below, above := p.compare(Less, middle, low), p.compare(Greater, middle, high)
	below.Peer, above.Peer = above.Args[1], below.Args[1]
	return p.node(And, middle.start, p.negate(true, below), p.negate(true, above))
}

// compare puts the column first, whichever side it was written on.
func (p *parser) compare(op Op, left, right *Expr) *Expr {
	start := left.start
	if left.Op == Literal && right.Op == Literal && op == In && left.Value.Type.Kind == Integer &&
		left.Casts == nil && right.Casts == nil && left.Value == right.Value {
		return p.literal(start, boolean(true)) // the 1 = 1 that generated SQL starts with
	}
	if left.Op == Literal && right.Op == Column {
		left, right = right, left
		if op != In {
			op = Less + Greater - op
		}
	}
	p.checkOperands(left, right)
	return p.node(op, start, left, right)
}

func (p *parser) checkOperands(left, right *Expr) {
	switch {
	case left.Op == Column && right.Op == Column:
		p.failAt(right.start, "a column is compared with a value, not with another column; if %s is text, write %s",
			Shorten(p.source[right.start:right.end]), Shorten(Quote(right.Name)))
	case left.Op != Column || right.Op != Literal:
		p.failAt(left.start, "a comparison needs a column and a value; a column's name takes double quotes or none")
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
		value := p.operand()
		p.checkOperands(column, value)
		if args = append(args, value); !p.accept(",") || p.at(closing) {
			break
		}
	}
	p.expect(closing)
	return p.node(In, column.start, args...)
}

var reserved = []string{"AND", "OR", "NOT", "IN", "IS", "NULL", "TRUE", "FALSE", "CAST", "AS", "WHERE", "SELECT"}

func isReserved(word string) bool {
	return slices.ContainsFunc(reserved, func(r string) bool { return len(r) == len(word) && strings.EqualFold(r, word) })
}
