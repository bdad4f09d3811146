package predicate

import (
	"strconv"
	"strings"
)

// operand reads a column, a value or a bracketed condition, with its sign and casts.
func (p *parser) operand() *Expr {
	start := p.token.start
	if minus := p.at("-"); minus || p.at("+") {
		p.advance()
		return p.signed(start, minus, p.nested((*parser).operand))
	}
	e := p.primary()
	for p.accept("::") {
		e = p.cast(e, p.typeName())
	}
	e.start, e.end = start, max(start, p.previousEnd)
	return e
}

func (p *parser) signed(start int, minus bool, e *Expr) *Expr {
	isNumber := e.Op == Literal && e.Value.Type.Numeric() && e.Casts == nil
	if !isNumber {
		if minus {
			return p.call(negative, start, e)
		}
		return p.operator("+", p.literal(start, Value{Type: integerType}), e)
	}
	if minus {
		e.Value.Number, e.Value.Text = 0-e.Value.Number, "" // 0 - x, so that no zero is negative
	}
	e.start = start
	return e
}

// cast applies at once where it can. What depends on a time zone or a column waits for them.
func (p *parser) cast(e *Expr, to Type) *Expr {
	if e.Op != Column && e.Op != Literal && e.Op != Cast {
		e = p.node(Cast, e.start, e)
	}
	switch {
	case len(e.Casts) >= maxCasts:
		p.failAt(e.start, "there are more than %d casts in a row", maxCasts)
	case e.Op != Literal || e.Casts != nil || to.Kind == Instant:
		e.Casts = append(e.Casts, to)
	default:
		value, err := e.Value.Cast(to, nil)
		if err != nil {
			p.failAt(e.start, "%v", err)
		}
		e.Value = value
	}
	return e
}

// maxCasts bounds the work of each comparison, which may run a column's casts on every category.
const maxCasts = 8

func (p *parser) literal(start int, value Value) *Expr {
	e := p.node(Literal, start)
	e.Value = value
	return e
}

func (p *parser) primary() *Expr {
	t := p.token
	switch {
	case t.kind == numberToken:
		value := p.number(t.text)
		p.advance()
		return p.literal(t.start, value)
	case t.kind == stringToken:
		p.advance()
		return p.literal(t.start, String(t.text))
	case t.kind == nameToken && t.text != "", t.kind == wordToken && !isReserved(t.text):
		return p.named()
	case p.accept("NULL"):
		return p.literal(t.start, Value{})
	case p.accept("TRUE"):
		return p.literal(t.start, boolean(true))
	case p.accept("FALSE"):
		return p.literal(t.start, boolean(false))
	case p.accept("CAST"):
		p.expect("(")
		e := p.nested((*parser).or)
		p.expect("AS")
		e = p.cast(e, p.typeName())
		p.expect(")")
		return e
	case p.accept("("):
		e := p.nested((*parser).or)
		p.expect(")")
		return e
	}
	p.unexpected("a column or a value")
	return p.literal(t.start, Value{})
}

// named reads a column, or a typed literal such as DATE '2013-01-01'. A column may be called "date" too.
func (p *parser) named() *Expr {
	t := p.token
	p.advance()
	if t.kind == wordToken && (p.token.kind == stringToken || p.at("WITH") || p.at("WITHOUT") || p.at("PRECISION")) {
		if _, known := typeNames[strings.ToUpper(t.text)]; known {
			return p.typedLiteral(t)
		}
	}
	if strings.EqualFold(t.text, "INTERVAL") && (p.token.kind == stringToken || p.token.kind == numberToken) {
		p.failAt(t.start, "intervals are not supported; write the date or time itself, or add days to a date")
	}
	startsOperand := p.token.kind != endToken && p.token.kind != symbolToken
	if t.kind == wordToken && strings.EqualFold(t.text, "CASE") && startsOperand && !p.atOperatorWord() {
		p.failAt(t.start, "CASE is not supported; use AND and OR, or coalesce")
	}
	// A struct's field is the column "parent.field", and DuckDB takes it with no quotes too.
	var name strings.Builder
	for name.WriteString(t.text); p.accept("."); p.advance() {
		if p.token.kind != wordToken && p.token.kind != nameToken {
			p.unexpected("a field's name")
		}
		name.WriteString("." + p.token.text)
	}
	if p.at("(") {
		return p.function(t.start, strings.ToLower(name.String()))
	}
	e := p.node(Column, t.start)
	e.Name = name.String()
	return e
}

func (p *parser) typedLiteral(name token) *Expr {
	to := p.typeAfter(name)
	if p.token.kind != stringToken {
		p.unexpected("a value in single quotes")
	}
	value := String(p.token.text)
	p.advance()
	return p.cast(p.literal(name.start, value), to)
}

// number types a literal as DuckDB does: with an exponent it is a DOUBLE, and with only a point a DECIMAL.
func (p *parser) number(text string) Value {
	text = strings.ReplaceAll(text, "_", "")
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		p.fail("%s is too large a number", Shorten(text))
	}
	value := Value{Type: Type{Kind: Integer}, Number: x, Text: text}
	if strings.ContainsAny(text, "eE") {
		value.Type.Kind = Double
	} else if _, fraction, found := strings.Cut(text, "."); found {
		value.Type = Type{Kind: Decimal, Scale: len(fraction)}
	}
	return value
}

func (p *parser) typeName() Type {
	name := p.token
	if name.kind != wordToken {
		p.unexpected("a type")
	}
	p.advance()
	return p.typeAfter(name)
}

// typeAfter reads what follows a type's first word.
func (p *parser) typeAfter(name token) Type {
	t, known := typeNames[strings.ToUpper(name.text)]
	if !known {
		p.failAt(name.start, "the type %s is not supported; use BOOLEAN, INTEGER, DECIMAL, FLOAT, DOUBLE, VARCHAR, DATE, TIME, TIMESTAMP or TIMESTAMPTZ",
			Shorten(name.text))
	}
	switch {
	case t.Kind == Double:
		p.accept("PRECISION")
	case (t.Kind == Decimal || t.Kind == Text) && p.accept("("):
		p.typeSize()
		if t.Scale = 0; t.Kind == Decimal && p.accept(",") {
			t.Scale = min(p.typeSize(), maxScale)
		}
		p.expect(")")
	case t.Kind == Timestamp && p.accept("WITH"):
		t.Kind = Instant
		p.expect("TIME")
		p.expect("ZONE")
	case (t.Kind == Timestamp || t.Kind == Time) && p.accept("WITHOUT"):
		p.expect("TIME")
		p.expect("ZONE")
	}
	return t
}

func (p *parser) typeSize() int {
	size, err := strconv.Atoi(p.token.text)
	if err != nil || p.token.kind != numberToken {
		p.unexpected("a whole number")
		return 0
	}
	p.advance()
	return size
}

// ParseType reads the name of a DuckDB type, such as "DECIMAL(9,2)".
func ParseType(name string) (t Type, ok bool) {
	if t, ok = typeNames[name]; ok || !strings.Contains(name, "(") {
		return t, ok
	}
	p := &parser{source: name}
	p.advance()
	t = p.typeName()
	return t, p.err == nil
}
