package english

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A test is a condition as SQL, with its opposite.
type test struct {
	sql, opposite string
	// members are its literals, if it only lists values.
	members []string
	// others are the literals of its opposite, if that only lists values.
	others []string
	// alternatives are its parts, if it joins some with OR.
	alternatives []string
}

func negatable(sql string) test { return test{sql: sql, opposite: "NOT (" + sql + ")"} }

func (t test) negated() test {
	return test{sql: t.opposite, opposite: t.sql, members: t.others, others: t.members}
}

func (c *column) oneOf(literals ...string) test {
	var list []string
	for _, literal := range literals {
		list = appendNew(list, literal)
	}
	if len(list) == 1 {
		return test{sql: c.sql + " = " + list[0], opposite: c.sql + " <> " + list[0], members: list}
	}
	in := " IN (" + strings.Join(list, ", ") + ")"
	return test{sql: c.sql + in, opposite: c.sql + " NOT" + in, members: list}
}

func (c *column) isNull() test {
	return test{sql: c.sql + " IS NULL", opposite: c.sql + " IS NOT NULL"}
}

var (
	contrary = map[string]string{">": "<=", ">=": "<", "<": ">=", "<=": ">"}
	mirrored = map[string]string{">": "<", ">=": "<=", "<": ">", "<=": ">="}
)

func (c *column) compared(op string, x float64) test {
	return test{sql: c.sql + " " + op + " " + c.literal(x), opposite: c.sql + " " + contrary[op] + " " + c.literal(x)}
}

// A span is the values from low to high, with high itself unless it is open.
type span struct {
	low, high float64
	open      bool
}

func (c *column) within(s span) test {
	switch {
	case math.IsInf(s.low, -1) && math.IsInf(s.high, 1):
		return c.isNull().negated()
	case math.IsInf(s.low, -1):
		return c.compared("<", s.high)
	case math.IsInf(s.high, 1):
		return c.compared(">=", s.low)
	case s.open:
		return negatable(c.compared(">=", s.low).sql + " AND " + c.compared("<", s.high).sql)
	case s.low == s.high:
		return c.oneOf(c.literal(s.low))
	}
	ends := " BETWEEN " + c.literal(s.low) + " AND " + c.literal(s.high)
	return test{sql: c.sql + ends, opposite: c.sql + " NOT" + ends}
}

func (c *column) anyOf(tests []test) test {
	var members []string
	listsValues := true
	for _, t := range tests {
		members = append(members, t.members...)
		listsValues = listsValues && t.members != nil
	}
	switch {
	case len(tests) == 1:
		return tests[0]
	case listsValues:
		return c.oneOf(members...)
	}
	return anyTest(tests...)
}

var errMismatch = errors.New("it holds another kind of value")

// apply writes a comparison as a test of the column, or says why it cannot be one. If early is set,
// its numbers count below zero.
func (c *column) apply(cmp *comparison, early bool) (test, error) {
	var tests []test
	for _, b := range cmp.bounds {
		t, err := c.applyBound(b, early)
		if err != nil {
			return test{}, err
		}
		tests = append(tests, t)
	}
	if cmp.either || len(tests) == 1 {
		return c.anyOf(tests), nil
	}
	return negatable(tests[0].sql + " AND " + tests[1].sql), nil
}

func (c *column) takes(cmp *comparison) bool {
	_, err := c.apply(cmp, false)
	return err == nil
}

// partsOf writes each value that a comparison lists as a test of its own, or returns nil if it is no such list.
func (c *column) partsOf(cmp *comparison, early bool) (parts []test) {
	if !cmp.either {
		return nil
	}
	for _, b := range cmp.bounds {
		t, _ := c.applyBound(b, early) // apply has tried it
		parts = append(parts, t)
	}
	return parts
}

func (c *column) applyBound(b bound, early bool) (test, error) {
	if b.low.ordinals != nil {
		return c.applyOrdinals(b)
	}
	if c.isFlag() && b.op != "=" && b.op != "<>" {
		return test{}, errMismatch
	}
	s, err := c.spanOf(b.low)
	if err != nil {
		return test{}, err
	}
	if b.op == "between" {
		end, err := c.spanOf(b.high)
		if err != nil {
			return test{}, err
		}
		if s.low > end.high && b.low.calendar == hhmm { // past midnight
			return c.anyOf([]test{c.compared(">=", s.low), c.compared("<", end.high)}), nil
		}
		s = span{min(s.low, end.low), max(s.high, end.high),
			end.open || (b.low.calendar == hhmm && c.calendar == hours)}
	}
	op := b.op
	if early {
		s, op = span{low: -s.high, high: -s.low}, cmp.Or(mirrored[op], op)
	}
	switch {
	case op == "=" || op == "between":
		return c.within(s), nil
	case op == "<>":
		return c.within(s).negated(), nil
	case op == ">" && (s.open || (b.low.calendar == hhmm && c.calendar == hours)): // 18:30 is after 6 pm
		return c.compared(">=", s.high), nil
	case op == "<=" && s.open:
		return c.compared("<", s.high), nil
	case op == ">" || op == "<=":
		return c.compared(op, s.high), nil
	}
	return c.compared(op, s.low), nil
}

// spanOf returns the column's values that an operand stands for.
func (c *column) spanOf(o *operand) (span, error) {
	point := func(x float64) (span, error) { return span{low: x, high: x}, nil }
	switch {
	case o.calendar == hhmm && c.calendar == hhmm:
		return point(math.Floor(o.number/60)*100 + math.Mod(o.number, 60))
	case o.calendar == hhmm && c.calendar == hours && math.Mod(o.number, 60) == 0:
		return point(o.number / 60)
	case o.calendar == hhmm && c.Kind == arrowbn.Time:
		return point(math.Round(o.number * 60e6))
	case !o.start.IsZero() && (c.Kind == arrowbn.Timestamp || (c.Kind == arrowbn.Date && o.end.After(o.start))):
		return c.dates(o.start, o.end), nil
	case o.isYear() && c.isDated():
		start := time.Date(int(o.number), 1, 1, 0, 0, 0, 0, time.UTC)
		return c.dates(start, start.AddDate(int(max(o.width, 1)), 0, 0)), nil
	case !o.isNumber() || !c.isNumeric(), c.calendar == years && !o.isYear(),
		c.isFlag() && o.number != 0 && o.number != 1:
		return span{}, errMismatch
	case o.width > 0:
		return span{o.number, o.number + o.width, true}, nil
	}
	x, err := c.inOwnUnit(o)
	return span{low: x, high: x}, err
}

func (o *operand) isYear() bool {
	return o.isNumber() && o.unit == nil && o.number >= firstYear && o.number <= lastYear &&
		o.number == math.Trunc(o.number)
}

func (c *column) dates(start, end time.Time) span {
	if c.Kind == arrowbn.Date {
		return span{low: float64(start.Unix() / daySeconds), high: float64(end.Unix()/daySeconds - 1)}
	}
	local := func(t time.Time) float64 {
		return float64(time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0,
			c.Instant(0).Location()).UnixMicro())
	}
	return span{local(start), local(end), end.After(start)}
}

// inOwnUnit converts a number. A column with no stated unit is taken to be in the question's, if that is plausible.
func (c *column) inOwnUnit(o *operand) (float64, error) {
	x, u := o.number, o.unit
	const million, farAbove = 1e6, 100
	switch {
	case c.unit == nil && x >= million && x > farAbove*c.high:
		return 0, errors.New("its values are far smaller, and may be in thousands or millions; give the number as it has them")
	case u == nil:
		return x, nil
	case (c.unit != nil && u.dimension != proportion) || (c.unit != nil && c.high > 1):
		if x, ok := u.convert(x, c.unit); ok {
			return x, nil
		}
		return 0, fmt.Errorf("it is in %s, not %s", c.unit, u)
	case c.calendar != 0, c.isFlag(), c.dimension != "" && !c.measures(u):
		return 0, fmt.Errorf("it is not in %s", u)
	case u.dimension == proportion && c.low >= -1 && c.high <= 1:
		return tidy(x / 100), nil
	case u.dimension == proportion && !c.mayBePercentage():
		return 0, errors.New("it is not a percentage")
	case u.dimension == money && u.size != 0.01, u.dimension == proportion, u.dimension == angle,
		u.String() == "years" && c.says("age") && c.high <= u.ceiling:
		return x, nil
	}
	// "2 years" on a column that runs to 72 is more likely asked of months.
	const smallerUnit = 12
	large := listed("hours weeks years", u.String())
	if (x != 0 && (x < c.low || x > c.high)) || (u.ceiling > 0 && c.high > u.ceiling) ||
		(large && x*smallerUnit < c.high) || (x == 0 && u.dimension == temperature) {
		return 0, fmt.Errorf("its unit is not stated, and may not be %s; give the bare number, or a unit in the model's config", u)
	}
	return x, nil
}

// mayBePercentage reports whether a column with no stated unit is named as a percentage is, or runs to near 100.
func (c *column) mayBePercentage() bool {
	return c.says("rate ratio share margin percentile discount") || (c.high > 60 && c.high <= 100)
}

func (c *column) measures(u *unit) bool {
	return c.dimension == u.dimension || (u.dimension == angle && c.dimension == temperature)
}

func (c *column) takesOrdinals(o *operand) bool {
	return c.calendar == o.calendar || (o.calendar == quarters && c.calendar == months)
}

// applyOrdinals lists the months or weekdays that meet a bound. A range may wrap: November to February.
func (c *column) applyOrdinals(b bound) (test, error) {
	if !c.takesOrdinals(b.low) {
		return test{}, errMismatch
	}
	expand := func(o *operand) []int {
		if q := o.ordinals[0]; o.calendar != c.calendar {
			return []int{3*q - 2, 3*q - 1, 3 * q}
		}
		return o.ordinals
	}
	named, ends := expand(b.low), expand(cmp.Or(b.high, b.low))
	first, last := named[0], ends[len(ends)-1]
	var literals []string
	for _, i := range slices.Sorted(maps.Keys(c.ordinals)) {
		inside := (i >= first && i <= last) || (first > last && (i >= first || i <= last))
		if map[string]bool{"=": inside, "between": inside, "<>": !inside, ">": i > last, ">=": i >= first,
			"<": i < first, "<=": i <= last}[b.op] {
			literals = append(literals, c.ordinals[i]...)
		}
	}
	if literals == nil {
		return test{}, errors.New("it has no such value")
	}
	return c.oneOf(literals...), nil
}
