package predicate

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/suggest"
)

// ParseExpression reads one expression of any type, such as a - b or year(d).
func ParseExpression(text string) (*Expr, error) {
	if err := checkLength(text); err != nil {
		return nil, err
	}
	p := &parser{source: text}
	p.advance()
	e := p.or()
	if p.token.kind != endToken {
		p.unexpected("an operator or the end")
	}
	p.checkTerms(e.start, e.terms)
	return e, p.err
}

// IsLiteral reports whether text is one SQL value and nothing more: 2013-01-01 is a subtraction.
func IsLiteral(text string) bool {
	p := &parser{source: text}
	p.advance()
	e := p.operand()
	return p.err == nil && e.Op == Literal && e.String() == text && !strings.HasPrefix(text, "(")
}

// Join joins conditions with AND, and brackets those that have an OR outside brackets.
func Join(conditions ...string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	length := 0
	for _, text := range conditions {
		length += len(text) + len(" AND ")
	}
	var joined strings.Builder
	joined.Grow(length)
	for i, text := range conditions {
		if i > 0 {
			joined.WriteString(" AND ")
		}
		if HasLooseOr(text) {
			text = "(" + text + ")"
		}
		joined.WriteString(text)
	}
	return joined.String()
}

// HasLooseOr reports whether a condition has an OR outside brackets.
func HasLooseOr(text string) bool {
	if !hasOrLetters(text) {
		return false
	}
	p := parser{source: text}
	depth := 0
	for p.advance(); p.token.kind != endToken; p.advance() {
		switch {
		case p.at("("):
			depth++
		case p.at(")"):
			depth--
		case depth == 0 && p.at("OR"):
			return true
		}
	}
	return false
}

// hasOrLetters reports whether a text has the letters of OR, in either case. Looking is far quicker than lexing.
func hasOrLetters(text string) bool {
	for i := 1; i < len(text); i++ {
		if text[i-1]|0x20 == 'o' && text[i]|0x20 == 'r' {
			return true
		}
	}
	return false
}

func (p *parser) sum() *Expr {
	e := p.product()
	for p.at("+") || p.at("-") {
		symbol := p.token.text
		p.advance()
		e = p.operator(symbol, e, p.product())
	}
	return e
}

func (p *parser) product() *Expr {
	e := p.operand()
	for p.at("*") || p.at("/") || p.at("//") || p.at("%") {
		symbol := p.token.text
		p.advance()
		e = p.operator(symbol, e, p.operand())
	}
	return e
}

// atOperatorWord reports whether the token is a keyword that may follow a column's name.
func (p *parser) atOperatorWord() bool {
	words := []string{"AND", "OR", "NOT", "IN", "IS", "AS", "BETWEEN", "ISNULL", "NOTNULL", like, caselessLike}
	return slices.ContainsFunc(words, p.at)
}

func (p *parser) operator(symbol string, left, right *Expr) *Expr {
	e := p.node(Operator, left.start, left, right)
	e.Name = symbol
	return p.folded(e)
}

func (p *parser) call(name string, start int, args ...*Expr) *Expr {
	e := p.node(Call, start, args...)
	e.Name = name
	return p.folded(e)
}

// folded computes at once what needs no column and no time zone, so that x > 2 * 60 is as plain as x > 120.
func (p *parser) folded(e *Expr) *Expr {
	p.checkTerms(e.start, e.terms)
	waits := func(arg *Expr) bool { return arg.Op != Literal || arg.Casts != nil }
	if p.err != nil || slices.ContainsFunc(e.Args, waits) {
		return e
	}
	program, err := Compile(e, nil, nil)
	if err != nil {
		return e // binding reports it
	}
	result, err := program.Run(&Frame{})
	if err != nil || result.Null || math.IsNaN(result.Number) || program.Type.Kind == Text {
		return e // a Literal has no typed NULL, no NaN, and only text that takes the type of what it meets
	}
	return p.literal(e.start, Value{Type: program.Type, Number: result.Number})
}

// pattern reads what follows the text of a LIKE or an ILIKE.
func (p *parser) pattern(text *Expr) *Expr {
	name := strings.ToUpper(p.token.text)
	p.advance()
	args := []*Expr{text, p.sum()}
	if p.accept("ESCAPE") {
		args = append(args, p.sum())
	}
	if allLiterals(args) {
		p.checkOperands(text, args[1])
	}
	return p.call(name, text.start, args...)
}

// function reads a call, from its opening bracket on.
func (p *parser) function(start int, name string) *Expr {
	if known := functionNames(); !slices.Contains(known, name) {
		p.failAt(start, "the function %s is not supported%s; a column's name that has brackets takes double quotes",
			Shorten(name), strings.TrimSuffix(suggest.Hint(name, known), "?"))
	}
	p.expect("(")
	var args []*Expr
	if name == "extract" {
		args = append(args, p.literal(p.token.start, String(p.token.text)))
		p.advance()
		p.expect("FROM")
	}
	args = append(args, p.nested((*parser).or))
	for p.accept(",") {
		args = append(args, p.nested((*parser).or))
	}
	p.expect(")")

	switch name {
	case "extract", "date_part", "datepart":
		if len(args) != 2 || !isText(args[0]) {
			p.failAt(start, "%s takes the name of a part and a date, as in date_part('year', d) or extract(year FROM d)", name)
			return args[0]
		}
		return p.datePart(start, strings.ToLower(args[0].Value.Text), args[1])
	case "date":
		if len(args) == 1 {
			return p.cast(args[0], Type{Kind: Date})
		}
	default:
		if _, known := functions[name]; known {
			return p.call(name, start, args...)
		}
		if len(args) == 1 {
			return p.datePart(start, name, args[0])
		}
	}
	p.failAt(start, "%s takes one argument", name)
	return args[0]
}

func isText(e *Expr) bool { return e.Op == Literal && e.Value.Type.Kind == Text && e.Casts == nil }

// datePart writes each part that follows from the month or the weekday in terms of those. A model may have them as
// variables of their own, of which its network knows far more than of the date's long states.
func (p *parser) datePart(start int, part string, date *Expr) *Expr {
	whole := func(x float64) *Expr { return p.literal(start, Value{Type: Type{Kind: Integer}, Number: x}) }
	part = partNamed(part)
	switch part {
	case "dayofweek":
		return p.operator("%", p.call(WeekdayFunction, start, date), whole(7))
	case "quarter":
		return p.operator("//", p.operator("+", p.call(MonthFunction, start, date), whole(2)), whole(3))
	case "dayname":
		return p.call(nameOfDay, start, p.call(WeekdayFunction, start, date))
	case "monthname":
		return p.call(nameOfMonth, start, p.call(MonthFunction, start, date))
	}
	if _, known := dateParts[part]; !known {
		p.failAt(start, "the part %s is not supported; use quarter, dayofweek, %s", Shorten(Quote(part)),
			strings.Join(slices.Sorted(maps.Keys(dateParts)), ", "))
	}
	return p.call(part, start, date)
}

// functionNames lists what may be written before a bracket.
func functionNames() []string {
	names := []string{
		"extract", "date_part", "datepart", "date", "dayofweek", "weekday", "quarter", "dayname", "monthname",
		"dayofmonth", "weekofyear",
	}
	for name := range functions {
		if wordLength(name) == len(name) && name == strings.ToLower(name) {
			names = append(names, name)
		}
	}
	names = slices.AppendSeq(names, maps.Keys(dateParts))
	slices.Sort(names)
	return names
}
