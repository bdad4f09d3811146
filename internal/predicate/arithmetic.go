package predicate

import (
	"errors"
	"math"
	"math/big"
	"strconv"
)

var errInexact = errors.New("a whole number passes 2^53, where its last digits would be lost; cast an operand to DOUBLE")

// arithmetic follows DuckDB. Whole numbers and decimals are exact, and a FLOAT makes the result one. The operator /
// always gives a fraction, and x / 0 is infinite. The operator // drops the fraction only between whole numbers.
// x // 0 is NULL, and so is x % 0 between exact numbers.
func (c compiler) arithmetic(e *Expr, left, right Program) (Program, error) {
	symbol := e.Name
	t, ok := resultType(symbol, left.Type, right.Type)
	if !ok {
		advice := ""
		switch {
		case left.Type.Dated() || right.Type.Dated():
			advice = "; cast timestamps to DATE, and add or subtract whole days"
		case left.Type.Kind == Boolean || right.Type.Kind == Boolean:
			advice = "; cast the boolean to INTEGER"
		}
		return refuse(e, "%s does not apply to %v and %v%s", symbol, left.Type.Kind, right.Type.Kind, advice)
	}
	apply := func(a, b float64) float64 { return floating(symbol[0], a, b) }
	switch t.Kind {
	case Float:
		apply = func(a, b float64) float64 { return single(floating(symbol[0], single(a), single(b))) }
	case Decimal:
		apply = func(a, b float64) float64 { return decimal(symbol[0], a, b, left.Type.Scale, right.Type.Scale) }
	case Integer:
		if symbol == "//" {
			apply = func(a, b float64) float64 { return (a - math.Mod(a, b)) / b }
		}
	}
	exact := t.Kind != Float && t.Kind != Double
	whole := t.Kind == Integer || t.Kind == Date
	nullByZero := symbol == "//" || (symbol == "%" && exact)
	return Program{Type: t, run: func(f *Frame) Datum {
		a, b := left.run(f), right.run(f)
		if a.Null || b.Null || (nullByZero && b.Number == 0) {
			return null
		}
		x := apply(a.Number, b.Number)
		if whole && !(math.Abs(x) < ExactIntegers) {
			return f.fail(e, errInexact)
		}
		if exact && x == 0 {
			return Datum{} // an exact zero has no sign
		}
		return Datum{Number: x}
	}}, nil
}

func resultType(symbol string, a, b Type) (t Type, ok bool) {
	isNumber := func(t Type) bool { return t.Kind == Null || (t.Numeric() && t.Kind != Boolean) }
	isDays := func(t Type) bool { return t.Kind == Null || t.Kind == Integer }
	switch {
	case a.Kind == Date && b.Kind == Date:
		return integerType, symbol == "-"
	case a.Kind == Date && isDays(b):
		return a, symbol == "+" || symbol == "-"
	case isDays(a) && b.Kind == Date:
		return b, symbol == "+"
	case !isNumber(a) || !isNumber(b):
		return Type{}, false
	}
	t, _ = Common(a, b)
	divides := symbol == "/" || (symbol == "//" && t.Kind == Decimal)
	switch {
	case divides && t.Kind != Float:
		return Type{Kind: Double}, true
	case symbol == "*" && t.Kind == Decimal:
		return Type{Kind: Decimal, Scale: a.Scale + b.Scale}, a.Scale+b.Scale <= maxScale
	case t.Kind == Null:
		return integerType, true
	}
	return t, true
}

func single(x float64) float64 { return float64(float32(x)) }

func floating(symbol byte, a, b float64) float64 {
	switch symbol {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return float64(a * b) // the conversion forbids fusing it with a later sum
	case '%':
		return math.Mod(a, b)
	}
	return a / b
}

// decimal computes with numbers as they are written, so that 0.1 + 0.2 is 0.3, and returns the nearest float64.
// It works on whole numbers of the last digit's unit while those are exact, and otherwise on fractions.
func decimal(symbol byte, a, b float64, scaleA, scaleB int) float64 {
	const exactPowers, exactUnits = 22, 1e15
	scale := scaleA + scaleB
	if symbol != '*' {
		scale = max(scaleA, scaleB)
		scaleA, scaleB = scale, scale
	}
	unitsA, unitsB := math.Round(a*math.Pow10(scaleA)), math.Round(b*math.Pow10(scaleB))
	units := floating(symbol, unitsA, unitsB)
	if scale <= exactPowers && max(math.Abs(unitsA), math.Abs(unitsB), math.Abs(units)) < exactUnits {
		return units / math.Pow10(scale)
	}
	x, finiteA := asWritten(a)
	y, finiteB := asWritten(b)
	if !finiteA || !finiteB {
		return floating(symbol, a, b)
	}
	switch symbol {
	case '+':
		x.Add(x, y)
	case '-':
		x.Sub(x, y)
	case '*':
		x.Mul(x, y)
	default:
		ratio := new(big.Rat).Quo(x, y)
		times := new(big.Rat).SetInt(new(big.Int).Quo(ratio.Num(), ratio.Denom()))
		x.Sub(x, times.Mul(times, y))
	}
	nearest, _ := x.Float64()
	return nearest
}

func asWritten(x float64) (written *big.Rat, finite bool) {
	return new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
}

// roundFloat is DuckDB's round of a DOUBLE, which scales it in floating point: 1.005 gives 1.
func roundFloat(x float64, digits int) float64 {
	unit := math.Pow10(max(digits, -digits))
	rounded, overflowed := math.Round(x*unit)/unit, x
	if digits < 0 {
		rounded, overflowed = math.Round(x/unit)*unit, 0
	}
	if math.IsNaN(rounded) || math.IsInf(rounded, 0) {
		return overflowed
	}
	return rounded
}
