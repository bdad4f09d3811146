package predicate

import (
	"math"
	"strings"
	"time"
)

// These name the calls that take the parts of a date which a model may also have as variables.
const (
	MonthFunction   = "month"
	WeekdayFunction = "isodow"
	HourFunction    = "hour"
)

// dateParts takes each part from a time on a wall clock.
var dateParts = map[string]func(time.Time) int{
	"decade":        func(t time.Time) int { return t.Year() / 10 },
	"year":          time.Time.Year,
	"isoyear":       func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	MonthFunction:   func(t time.Time) int { return int(t.Month()) },
	"week":          func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"day":           time.Time.Day,
	"dayofyear":     time.Time.YearDay,
	WeekdayFunction: isoWeekday,
	HourFunction:    time.Time.Hour,
	"minute":        time.Time.Minute,
	"second":        time.Time.Second,
}

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

var partAliases = map[string]string{
	"dow": "dayofweek", "weekday": "dayofweek", "doy": "dayofyear", "dayofmonth": "day", "weekofyear": "week",
}

// partNamed returns the usual name of a part, which may be plural or an alias.
func partNamed(name string) string {
	if usual, isAlias := partAliases[name]; isAlias {
		return usual
	}
	return strings.TrimSuffix(name, "s")
}

// ofClock applies a function to the wall-clock time of a date or timestamp. An infinite one gives NULL.
func (c compiler) ofClock(result Type, arg Program, apply func(time.Time) float64) Program {
	return mapped(result, arg, func(_ *Frame, x Datum) Datum {
		if math.IsInf(x.Number, 0) {
			return null
		}
		wall := castDated(x.Number, arg.Type.Kind, Timestamp, c.zone)
		return Datum{Number: apply(time.UnixMicro(int64(wall)).UTC())}
	})
}

func (c compiler) datePart(e *Expr, arg Program) (Program, error) {
	part := dateParts[e.Name]
	ofTime := e.Name == HourFunction || e.Name == "minute" || e.Name == "second"
	switch {
	case arg.Type.Kind == Time && e.Name == HourFunction: // 24:00 has the hour 24
		part = func(t time.Time) int { return int(t.Unix() / 3600) }
	case arg.Type.Kind == Time && ofTime, arg.Type.Dated(), arg.Type.Kind == Null:
	default:
		return refuse(e, "that part can be taken of a date or a timestamp, and not of %v", arg.Type.Kind)
	}
	return c.ofClock(integerType, arg, func(t time.Time) float64 { return float64(part(t)) }), nil
}

// periodStarts gives the first day of the period that holds a time. Days outside a month carry over.
var periodStarts = map[string]func(t time.Time) (time.Month, int){
	"year":    func(time.Time) (time.Month, int) { return time.January, 1 },
	"quarter": func(t time.Time) (time.Month, int) { return t.Month() - (t.Month()-1)%3, 1 },
	"month":   func(t time.Time) (time.Month, int) { return t.Month(), 1 },
	"week":    func(t time.Time) (time.Month, int) { return t.Month(), t.Day() + 1 - isoWeekday(t) },
	"day":     func(t time.Time) (time.Month, int) { return t.Month(), t.Day() },
}

// truncateDate is date_trunc. A date gives a timestamp.
func truncateDate(c compiler, e *Expr, args []Program) (Program, error) {
	var start func(time.Time) (time.Month, int)
	if isText(e.Args[0]) {
		start = periodStarts[partNamed(strings.ToLower(e.Args[0].Value.Text))]
	}
	if start == nil || !args[1].Type.Dated() {
		return refuse(e, "date_trunc takes 'year', 'quarter', 'month', 'week' or 'day', and then a date or a timestamp")
	}
	result := Type{Kind: max(args[1].Type.Kind, Timestamp)}
	return c.ofClock(result, args[1], func(t time.Time) float64 {
		month, day := start(t)
		wall := time.Date(t.Year(), month, day, 0, 0, 0, 0, time.UTC)
		return castDated(float64(wall.UnixMicro()), Timestamp, result.Kind, c.zone)
	}), nil
}
