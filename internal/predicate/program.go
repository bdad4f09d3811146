package predicate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A Datum is a value whose type is known from elsewhere. A boolean is 0 or 1.
type Datum struct {
	Null   bool
	Number float64
	Text   string
}

var null = Datum{Null: true}

func truthOf(b bool) Datum { return Datum{Number: boolean(b).Number} }

// A Frame holds one row's inputs to a program. It serves one goroutine.
type Frame struct {
	Inputs []Datum
	err    error
}

// fail records why a row has no value, where DuckDB would stop or the result would be inexact.
func (f *Frame) fail(e *Expr, err error) Datum {
	if f.err == nil {
		f.err = fault.Input("in `%s`, %w", Shorten(e.String()), err)
	}
	return null
}

// A Program computes an expression for one row at a time, by DuckDB's rules. It never changes.
type Program struct {
	Type Type
	run  func(*Frame) Datum
	// literal marks a constant. Text that is one takes the type of whatever it meets.
	literal bool
}

// Run computes the expression from a frame's inputs.
func (p Program) Run(f *Frame) (Datum, error) {
	f.err = nil
	result := p.run(f)
	return result, f.err
}

// An Input gives a column's place among a frame's inputs, and its type.
type Input func(column string) (place int, t Type)

type compiler struct {
	input Input
	zone  *time.Location
}

// Compile checks an expression's types, and returns its program. Instants are read in the zone.
func Compile(e *Expr, input Input, zone *time.Location) (Program, error) {
	return compiler{input, zone}.compile(e)
}

func refuse(e *Expr, format string, args ...any) (Program, error) {
	return Program{}, fault.Input("in `%s`, %s", Shorten(e.String()), fmt.Sprintf(format, args...))
}

func constant(t Type, d Datum) Program {
	return Program{Type: t, literal: true, run: func(*Frame) Datum { return d }}
}

// mapped applies a function to what a program gives. NULL stays NULL.
func mapped(t Type, arg Program, apply func(*Frame, Datum) Datum) Program {
	return Program{Type: t, run: func(f *Frame) Datum {
		x := arg.run(f)
		if x.Null {
			return null
		}
		return apply(f, x)
	}}
}

func (c compiler) compile(e *Expr) (Program, error) {
	args := make([]Program, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = c.compile(arg); err != nil {
			return Program{}, err
		}
	}
	switch e.Op {
	case Column:
		place, t := c.input(e.Name)
		return c.cast(e, Program{Type: t, run: func(f *Frame) Datum { return f.Inputs[place] }}, e.Casts...)
	case Literal:
		value := Datum{Null: e.Value.Type.Kind == Null, Number: e.Value.Number, Text: e.Value.Text}
		return c.cast(e, constant(e.Value.Type, value), e.Casts...)
	case Cast:
		return c.cast(e, args[0], e.Casts...)
	case IsNull:
		return Program{Type: booleanType, run: func(f *Frame) Datum { return truthOf(args[0].run(f).Null) }}, nil
	case In, Less, Greater:
		return c.comparison(e, args)
	case Operator:
		return c.arithmetic(e, args[0], args[1])
	case Call:
		return c.call(e, args)
	}
	return logic(e, args)
}

var (
	booleanType = Type{Kind: Boolean}
	integerType = Type{Kind: Integer}
	textType    = Type{Kind: Text}
)

func (c compiler) cast(e *Expr, p Program, path ...Type) (Program, error) {
	for _, to := range path {
		from := p.Type
		convert := func(f *Frame, x Datum) Datum {
			if (math.IsNaN(x.Number) || math.IsInf(x.Number, 0)) && (to.Kind == Integer || to.Kind == Decimal) {
				return f.fail(e, fmt.Errorf("%v cannot be cast to %v", x.Number, to.Kind))
			}
			value, err := Value{Type: from, Number: x.Number, Text: x.Text}.Cast(to, c.zone)
			if err != nil {
				return f.fail(e, err)
			}
			return Datum{Number: value.Number, Text: value.Text}
		}
		switch {
		case from == to:
		case p.literal:
			value, err := mapped(to, p, convert).Run(&Frame{})
			if err != nil {
				return Program{}, err
			}
			p = constant(to, value)
		case from.Kind == Null || widens(from, to):
			p.Type = to
		default:
			if _, err := (Value{Type: from}).Cast(to, c.zone); err != nil && from.Kind != Text {
				return refuse(e, "%v", err)
			}
			p = mapped(to, p, convert)
		}
	}
	return p, nil
}

// widens reports whether a cast leaves every number as it is.
func widens(from, to Type) bool {
	larger := to.Kind > from.Kind || (to.Kind == from.Kind && to.Scale > from.Scale)
	return from.Numeric() && to.Numeric() && to.Kind != Float && larger
}

// unify casts programs to the one type in which DuckDB would compare them.
func (c compiler) unify(e *Expr, args []Program) (Type, error) {
	var common Type
	for _, arg := range args {
		wider, ok := Common(common, arg.Type)
		if !ok {
			_, err := refuse(e, "%v cannot be compared with %v; write a date or time in single quotes, and a number "+
				"with none", common.Kind, arg.Type.Kind)
			return Type{}, err
		}
		common = wider
	}
	for i, arg := range args {
		if arg.Type.Kind == Text && common.Kind != Text && !arg.literal {
			_, err := refuse(e, "text cannot be compared with %v; cast one of them", common.Kind)
			return Type{}, err
		}
		var err error
		if args[i], err = c.cast(e, arg, common); err != nil {
			return Type{}, err
		}
	}
	return common, nil
}

// orderOf returns the order of a type's values. As in DuckDB, NaN equals itself and is above all other numbers.
func orderOf(t Type) func(a, b Datum) int {
	if t.Kind == Text {
		return func(a, b Datum) int { return cmp.Compare(a.Text, b.Text) }
	}
	return func(a, b Datum) int { return cmp.Compare(-b.Number, -a.Number) } // cmp puts NaN first
}

func (c compiler) comparison(e *Expr, args []Program) (Program, error) {
	operands := len(args)
	if e.Peer != nil {
		peer, err := c.compile(e.Peer)
		if err != nil {
			return Program{}, err
		}
		args = append(args, peer)
	}
	common, err := c.unify(e, args)
	if err != nil {
		return Program{}, err
	}
	order := orderOf(common)
	if operands > 2 {
		return membership(args[0], args[1:operands], order), nil
	}
	wanted := map[Op]int{Less: -1, In: 0, Greater: 1}[e.Op]
	left, right := args[0].run, args[1].run
	return Program{Type: booleanType, run: func(f *Frame) Datum {
		a, b := left(f), right(f)
		if a.Null || b.Null {
			return null
		}
		return truthOf(order(a, b) == wanted)
	}}, nil
}

// membership is IN. It is NULL, and not false, where the list has a NULL.
func membership(item Program, list []Program, order func(a, b Datum) int) Program {
	var constants []Datum
	var computed []Program
	otherwise := truthOf(false)
	for _, entry := range list {
		switch {
		case !entry.literal:
			computed = append(computed, entry)
		case entry.run(nil).Null:
			otherwise = null
		default:
			constants = append(constants, entry.run(nil))
		}
	}
	slices.SortFunc(constants, order)
	return mapped(booleanType, item, func(f *Frame, x Datum) Datum {
		if _, found := slices.BinarySearchFunc(constants, x, order); found {
			return truthOf(true)
		}
		result := otherwise
		for _, entry := range computed {
			y := entry.run(f)
			if y.Null {
				result = null
			} else if order(x, y) == 0 {
				return truthOf(true)
			}
		}
		return result
	})
}

// logic is AND, OR, NOT and IS TRUE, with three values.
func logic(e *Expr, args []Program) (Program, error) {
	for i, arg := range args {
		if kind := arg.Type.Kind; kind != Boolean && kind != Null {
			return refuse(e, "%s is %v and no condition; compare it with a value", Shorten(e.Args[i].String()), kind)
		}
	}
	switch e.Op {
	case Not:
		return mapped(booleanType, args[0], func(_ *Frame, x Datum) Datum { return truthOf(x.Number == 0) }), nil
	case IsTrue:
		return Program{Type: booleanType, run: func(f *Frame) Datum {
			x := args[0].run(f)
			return truthOf(!x.Null && x.Number != 0)
		}}, nil
	}
	settling := truthOf(e.Op == Or)
	return Program{Type: booleanType, run: func(f *Frame) Datum {
		result := truthOf(e.Op == And)
		for _, arg := range args {
			x := arg.run(f)
			if x.Null {
				result = null
			} else if x.Number == settling.Number {
				return settling
			}
		}
		return result
	}}, nil
}
