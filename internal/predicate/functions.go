package predicate

import (
	"math"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// These are the names of calls that SQL writes in some other way. No function can be called so.
const (
	like         = "LIKE"
	caselessLike = "ILIKE"
	distinct     = "IS DISTINCT FROM"
	negative     = "a minus sign"
	nameOfDay    = "the name of a day"
	nameOfMonth  = "the name of a month"
)

// maxPattern bounds a pattern's bytes, since matching takes time in proportion to them.
const maxPattern = 1000

// A function takes from fewest to most arguments.
type function struct {
	fewest, most int
	compile      builder
}

// A builder makes the program of a call from those of its arguments.
type builder func(c compiler, e *Expr, args []Program) (Program, error)

// functions has every function but the parts of a date.
var functions = map[string]function{
	"abs":     {1, 1, ofNumber(math.Abs, sameType)},
	"floor":   {1, 1, ofNumber(math.Floor, withoutFraction)},
	"ceil":    {1, 1, ofNumber(math.Ceil, withoutFraction)},
	"ceiling": {1, 1, ofNumber(math.Ceil, withoutFraction)},
	"round":   {1, 2, round},
	negative:  {1, 1, ofNumber(func(x float64) float64 { return -x }, sameType)},

	"lower":      {1, 1, ofText(textType, func(s string) Datum { return Datum{Text: strings.ToLower(s)} })},
	"upper":      {1, 1, ofText(textType, upper)},
	"length":     {1, 1, ofText(integerType, length)},
	"len":        {1, 1, ofText(integerType, length)},
	like:         {2, 3, matchPattern},
	caselessLike: {2, 3, matchPattern},

	"coalesce": {1, MaxTerms, coalesce},
	"ifnull":   {2, 2, coalesce},
	"nullif":   {2, 2, nullIf},
	"greatest": {1, MaxTerms, extreme(1)},
	"least":    {1, MaxTerms, extreme(-1)},
	distinct:   {2, 2, isDistinct},

	"date_trunc": {2, 2, truncateDate},
	nameOfDay:    {1, 1, named(func(n int) string { return time.Weekday(n % 7).String() })},
	nameOfMonth:  {1, 1, named(func(n int) string { return time.Month(n).String() })},
}

func (c compiler) call(e *Expr, args []Program) (Program, error) {
	f, known := functions[e.Name]
	if !known {
		return c.datePart(e, args[0])
	}
	if len(args) < f.fewest || len(args) > f.most {
		return refuse(e, "%s cannot take %d arguments", e.Name, len(args))
	}
	return f.compile(c, e, args)
}

func sameType(t Type) Type { return t }

func withoutFraction(t Type) Type {
	if t.Kind == Integer {
		return Type{Kind: Double}
	}
	return Type{Kind: t.Kind}
}

func ofNumber(apply func(float64) float64, result func(Type) Type) builder {
	return func(_ compiler, e *Expr, args []Program) (Program, error) {
		t := args[0].Type
		if t.Kind != Null && (!t.Numeric() || t.Kind == Boolean) {
			return refuse(e, "%s takes a number, and not %v", e.Name, t.Kind)
		}
		t = result(t)
		return mapped(t, args[0], func(_ *Frame, x Datum) Datum {
			y := apply(x.Number)
			if y == 0 && t.Kind < Float {
				return Datum{} // an exact zero has no sign
			}
			return Datum{Number: y}
		}), nil
	}
}

// round takes halves away from zero.
func round(c compiler, e *Expr, args []Program) (Program, error) {
	const mostDigits = 400 // past what a DOUBLE has on either side of the point
	digits := 0
	if len(args) == 2 {
		if !args[1].literal || args[1].Type.Kind != Integer {
			return refuse(e, "the digits to round to must be written as a whole number")
		}
		digits = int(max(-mostDigits, min(args[1].run(nil).Number, mostDigits)))
	}
	t := args[0].Type
	apply := func(x float64) float64 { return roundFloat(x, digits) }
	switch {
	case t.Kind == Float:
		apply = func(x float64) float64 { return single(roundFloat(x, digits)) }
	case t.Kind == Double || digits < 0:
		t.Scale = 0
	case digits >= t.Scale:
		apply = func(x float64) float64 { return x }
	default:
		t.Scale = digits
		apply = func(x float64) float64 { return roundDecimal(x, digits) }
	}
	return ofNumber(apply, func(Type) Type { return t })(c, e, args)
}

func ofText(result Type, apply func(string) Datum) builder {
	return func(_ compiler, e *Expr, args []Program) (Program, error) {
		if kind := args[0].Type.Kind; kind != Text && kind != Null {
			return refuse(e, "%s takes text, and not %v", e.Name, kind)
		}
		return mapped(result, args[0], func(_ *Frame, x Datum) Datum { return apply(x.Text) }), nil
	}
}

// upper gives ß its capital, as DuckDB does and Go does not.
func upper(s string) Datum { return Datum{Text: strings.ReplaceAll(strings.ToUpper(s), "ß", "ẞ")} }

func length(s string) Datum { return Datum{Number: float64(utf8.RuneCountInString(s))} }

func named(name func(int) string) builder {
	return func(_ compiler, _ *Expr, args []Program) (Program, error) {
		return mapped(textType, args[0], func(_ *Frame, x Datum) Datum { return Datum{Text: name(int(x.Number))} }), nil
	}
}

// matchPattern is LIKE and ILIKE: % stands for any text and _ for one character, unless the ESCAPE comes first.
func matchPattern(c compiler, e *Expr, args []Program) (Program, error) {
	var texts [2]string
	for i, arg := range args[1:] {
		if arg.Type.Kind == Null {
			return constant(booleanType, null), nil
		}
		if !arg.literal || arg.Type.Kind != Text {
			return refuse(e, "a pattern and its escape must be text in single quotes")
		}
		texts[i] = arg.run(nil).Text
	}
	pattern, escape := texts[0], texts[1]
	if len(pattern) > maxPattern || len(escape) > 1 {
		return refuse(e, "a pattern has at most %d bytes, and its escape one", maxPattern)
	}
	fold := func(s string) string { return s }
	if e.Name == caselessLike {
		fold = strings.ToLower
	}
	var translated strings.Builder
	escaped := false
	for _, r := range fold(pattern) {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
		case !escaped && r == '%':
			translated.WriteString(".*")
		case !escaped && r == '_':
			translated.WriteString(".")
		default:
			translated.WriteString(regexp.QuoteMeta(string(r)))
			escaped = false
		}
	}
	matcher, err := regexp.Compile("(?s)^" + translated.String() + "$")
	if err != nil || escaped {
		return refuse(e, "the pattern must not end with its escape")
	}
	return ofText(booleanType, func(s string) Datum { return truthOf(matcher.MatchString(fold(s))) })(c, e, args)
}

func coalesce(c compiler, e *Expr, args []Program) (Program, error) {
	t, err := c.unify(e, args)
	return Program{Type: t, run: func(f *Frame) Datum {
		for _, arg := range args {
			if x := arg.run(f); !x.Null {
				return x
			}
		}
		return null
	}}, err
}

func nullIf(c compiler, e *Expr, args []Program) (Program, error) {
	first := args[0]
	common, err := c.unify(e, args)
	if err != nil {
		return Program{}, err
	}
	order := orderOf(common)
	return mapped(first.Type, first, func(f *Frame, x Datum) Datum {
		// Running the cast argument would compute the first one again, and nested calls would double the work.
		cast, err := Value{Type: first.Type, Number: x.Number, Text: x.Text}.Cast(common, c.zone)
		if err != nil {
			return f.fail(e, err)
		}
		compared := Datum{Number: cast.Number, Text: cast.Text}
		if y := args[1].run(f); !y.Null && order(compared, y) == 0 {
			return null
		}
		return x
	}), nil
}

// extreme is greatest for a sign of 1, and least for -1. Both pass over NULLs.
func extreme(sign int) builder {
	return func(c compiler, e *Expr, args []Program) (Program, error) {
		t, err := c.unify(e, args)
		order := orderOf(t)
		return Program{Type: t, run: func(f *Frame) Datum {
			best := null
			for _, arg := range args {
				x := arg.run(f)
				if !x.Null && (best.Null || order(x, best) == sign) {
					best = x
				}
			}
			return best
		}}, err
	}
}

func isDistinct(c compiler, e *Expr, args []Program) (Program, error) {
	t, err := c.unify(e, args)
	order := orderOf(t)
	return Program{Type: booleanType, run: func(f *Frame) Datum {
		a, b := args[0].run(f), args[1].run(f)
		if a.Null || b.Null {
			return truthOf(a.Null != b.Null)
		}
		return truthOf(order(a, b) != 0)
	}}, err
}
