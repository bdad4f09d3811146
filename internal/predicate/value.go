package predicate

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Kind is a family of DuckDB's types. Of two numeric kinds, or two from Date to Instant, the later wins.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Text
	Boolean
	Integer
	Decimal
	Float
	Double
	Date      // days since 1970
	Timestamp // microseconds since 1970, on a wall clock
	Instant   // microseconds since 1970, in UTC
	Time      // microseconds since midnight
)

var kindNames = [...]string{"NULL", "text", "a boolean", "a whole number", "a number", "a number", "a number",
	"a date", "a timestamp", "a timestamp", "a time"}

// String names the kind for a message: "a date".
func (k Kind) String() string { return kindNames[k] }

// A Type is a kind, and for a Decimal the digits after the point.
type Type struct {
	Kind  Kind
	Scale int
}

// maxScale is the most digits that DuckDB's DECIMAL has.
const maxScale = 38

// Numeric reports whether the type is a number or a boolean, which compares as 0 or 1.
func (t Type) Numeric() bool { return Boolean <= t.Kind && t.Kind <= Double }

// Dated reports whether the type is a date or a timestamp.
func (t Type) Dated() bool { return Date <= t.Kind && t.Kind <= Instant }

// Common returns the type in which a and b are compared. Text takes the other side's type.
func Common(a, b Type) (t Type, ok bool) {
	if a.Kind > b.Kind || a.Kind == b.Kind && a.Scale > b.Scale {
		a, b = b, a
	}
	return b, a.Kind <= Text || a.Kind == b.Kind || a.Numeric() && b.Numeric() || a.Dated() && b.Dated()
}

// A Value is a typed value. Text also keeps the spelling of a number, where that is known.
type Value struct {
	Type   Type
	Number float64
	Text   string
}

// String makes a text value.
func String(text string) Value { return Value{Type: Type{Kind: Text}, Text: text} }

func boolean(b bool) Value {
	if b {
		return Value{Type: Type{Kind: Boolean}, Number: 1}
	}
	return Value{Type: Type{Kind: Boolean}}
}

// Cast converts a value as DuckDB does. The zone is needed only to or from an Instant.
func (v Value) Cast(to Type, zone *time.Location) (Value, error) {
	from, x := v.Type, v.Number
	var err error
	switch {
	case from == to || from.Kind == Null:
		return v, nil
	case from.Kind == Text:
		x, err = readText(v.Text, to, zone)
	case from.Kind == Integer && to.Kind == Text:
		return String(strconv.FormatFloat(x, 'f', -1, 64)), nil
	case from.Numeric() && to.Numeric():
		x = castNumber(x, from, to)
	case from.Dated() && (to.Dated() || to.Kind == Time && from.Kind != Date):
		x = castDated(x, from.Kind, to.Kind, zone)
	default:
		err = fmt.Errorf("%v cannot be cast to %v", from.Kind, to.Kind)
	}
	return Value{Type: to, Number: x}, err
}

func castNumber(x float64, from, to Type) float64 {
	switch {
	case to.Kind == Boolean:
		return boolean(x != 0).Number
	case to.Kind == Integer && from.Kind >= Float:
		return math.RoundToEven(x)
	case to.Kind == Integer:
		return math.Round(x)
	case to.Kind == Decimal && from.Kind > Decimal:
		return roundFloat(x, to.Scale)
	case to.Kind == Decimal && from.Kind == Decimal && from.Scale > to.Scale:
		return roundDecimal(x, to.Scale)
	case to.Kind == Float:
		return float64(float32(x))
	}
	return x
}

// roundDecimal rounds the number as written, halves away from zero: 1.005 gives 1.01, though its float is lower.
func roundDecimal(x float64, scale int) float64 {
	written, finite := asWritten(x)
	if !finite {
		return x
	}
	rounded, _ := strconv.ParseFloat(written.FloatString(scale), 64) // FloatString writes a valid number
	return rounded
}

var errUnreadable = errors.New("unreadable")

func readText(text string, to Type, zone *time.Location) (x float64, err error) {
	example := ""
	switch trimmed := strings.TrimSpace(text); {
	case to.Kind == Boolean:
		x, err = readBoolean(trimmed)
	case to.Numeric():
		x, err = readNumber(trimmed, to)
	case to.Kind == Time:
		x, err = readTime(trimmed)
		example = "; write it as '13:30:00'"
	default:
		x, err = readDated(trimmed, to.Kind, zone)
		example = "; write it as '2013-12-31' or '2013-12-31 13:30:00'"
	}
	if err != nil {
		return 0, fmt.Errorf("%s is not %v%s", Shorten(Quote(text)), to.Kind, example)
	}
	return x, nil
}

func readBoolean(text string) (float64, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return 1, nil
	case "false", "f", "no", "n", "0":
		return 0, nil
	}
	return 0, errUnreadable
}

func readNumber(text string, to Type) (float64, error) {
	x, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || math.IsNaN(x) || strings.ContainsAny(text, "xX") || strings.Trim(text, "_") != text {
		return 0, errUnreadable
	}
	return castNumber(x, Type{Kind: Decimal, Scale: math.MaxInt}, to), nil
}
