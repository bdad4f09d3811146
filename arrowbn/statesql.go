package arrowbn

import (
	"math"
	"strings"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Condition returns the SQL condition that selects exactly the rows in one state.
func (v *Variable) Condition(state int) string {
	name, s := predicate.Identifier(v.Name), &v.States[state]
	switch {
	case s.Null:
		return name + " IS NULL"
	case v.Kind != Text:
		return v.rangeCondition(name, s.Low, s.High)
	case len(s.Members) == 1 && !s.Other:
		return name + " = " + v.Literal(Value{Text: s.Members[0]})
	}
	var members []string
	for i, other := range v.States {
		if (i == state) != s.Other { // the other state is told by what it lacks
			for _, member := range other.Members {
				members = append(members, v.Literal(Value{Text: member}))
			}
		}
	}
	switch {
	case len(members) == 0:
		return name + " IS NOT NULL"
	case s.Other:
		return name + " NOT IN (" + strings.Join(members, ", ") + ")"
	default:
		return name + " IN (" + strings.Join(members, ", ") + ")"
	}
}

func (v *Variable) rangeCondition(name string, low, high float64) string {
	// A cut just above a value is written with that value, and the other comparison.
	bound := func(cut float64, at, above string) string {
		if v.Kind != Number {
			return name + at + v.Literal(Value{Number: math.Ceil(cut)})
		}
		below := math.Nextafter(cut, math.Inf(-1))
		if v.SQLType == "FLOAT" { // literals are rounded to the column's precision, so use its own neighbours
			up := float32(cut)
			if float64(up) < cut {
				up = math.Nextafter32(up, float32(math.Inf(1)))
			}
			cut, below = float64(up), float64(math.Nextafter32(up, float32(math.Inf(-1))))
		}
		if plain, lower := v.Literal(Value{Number: cut}), v.Literal(Value{Number: below}); len(lower) >= len(plain) {
			return name + at + plain
		}
		return name + above + v.Literal(Value{Number: below})
	}
	switch openLow, openHigh := math.IsInf(low, 0), math.IsInf(high, 0); {
	case openLow && openHigh:
		return name + " IS NOT NULL"
	case v.Kind == Boolean:
		return name + " = " + v.Literal(Value{Number: math.Max(0, math.Ceil(low))})
	case openLow:
		return bound(high, " < ", " <= ")
	case openHigh:
		return bound(low, " >= ", " > ")
	case v.Kind != Number && math.Ceil(high)-math.Ceil(low) == 1:
		return name + " = " + v.Literal(Value{Number: math.Ceil(low)})
	default:
		return bound(low, " >= ", " > ") + " AND " + bound(high, " < ", " <= ")
	}
}

// Literal writes a value as SQL.
func (f *Field) Literal(v Value) string {
	switch {
	case v.Null || f.Kind == Number || f.Kind == Integer || f.Kind == Boolean:
		return strings.ToUpper(f.Format(v))
	case f.Kind == Text:
		return predicate.Quote(v.Text)
	case f.TimeZone != "":
		return "TIMESTAMPTZ '" + f.Instant(v.Number).Format("2006-01-02 15:04:05.999999-07:00") + "'"
	default:
		return strings.ToUpper(string(f.Kind)) + " '" + f.Format(v) + "'"
	}
}
