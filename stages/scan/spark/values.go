package spark

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// The sample is typed by the local engine and counted on the cluster, so both must read each value alike, to the
// last bit. Otherwise a value would miss the cell that the sample made for it.

// valueSQL reads a field as the local engine does: as text, or as a DOUBLE that is NULL unless it is finite.
func (s *source) valueSQL(f *arrowbn.Field) (string, error) {
	name := cmp.Or(f.Source, f.Name)
	i := slices.IndexFunc(s.columns, func(c column) bool { return strings.EqualFold(c.name, name) })
	if i < 0 {
		return "", fault.Input("the table has no column %q", name)
	}
	c := s.columns[i]
	x := c.expression
	switch {
	case f.Derivation != "":
		return ifFinite(c, s.partSQL(c, f.Derivation)), nil
	case f.Kind == arrowbn.Text && c.is("decimal"): // long codes, which are read as integers
		return fmt.Sprintf("IF(%[1]s %% 1 = 0, STRING(CAST(%[1]s AS DECIMAL(38, 0))), STRING(%[1]s))", x), nil
	case f.Kind == arrowbn.Text:
		return "STRING(" + x + ")", nil
	case f.Kind == arrowbn.Date:
		return ifFinite(c, "unix_date("+x+")"), nil
	case f.Kind == arrowbn.Timestamp:
		return ifFinite(c, roundedSQL(microsSQL(x))), nil
	case c.floating(): // adding zero turns -0 into 0
		return ifFinite(c, "DOUBLE("+x+") + 0D"), nil
	case c.is("decimal"):
		return decimalSQL(c)
	}
	return "DOUBLE(" + x + ")", nil
}

// ifFinite gives a value as a DOUBLE, or NULL where the column is not finite. Spark takes NaN as greater than
// infinity. It has no infinite dates, and reads those that DuckDB writes as the extremes of their integers.
func ifFinite(c column, value string) string {
	finite := "abs(" + c.expression + ") < DOUBLE('Infinity')"
	if c.is("date") {
		finite = fmt.Sprintf("unix_date(%s) NOT IN (%d, -%[2]d)", c.expression, math.MaxInt32)
	} else if c.is("timestamp") {
		// Spark computes the microseconds once for all their uses only if the condition itself has them twice.
		finite = fmt.Sprintf("greatest(%s, ~%[1]s) < %d", microsSQL(c.expression), int64(math.MaxInt64-1))
	}
	return fmt.Sprintf("IF(%s, DOUBLE(%s), NULL)", finite, value)
}

func (s *source) partSQL(c column, part arrowbn.Derivation) string {
	clock := c.expression
	if c.sparkType == "timestamp" {
		clock = fmt.Sprintf("from_utc_timestamp(%s, %s)", clock, literal(cmp.Or(s.options.TimeZone, "UTC")))
	}
	if part == arrowbn.Weekday {
		return "weekday(" + clock + ") + 1"
	}
	return string(part) + "(" + clock + ")"
}

// microsSQL counts a timestamp's microseconds. The session's zone is UTC, so one with no zone keeps its reading.
func microsSQL(x string) string { return "unix_micros(TIMESTAMP(" + x + "))" }

// roundedSQL is predicate.Micros: the nearest DOUBLE, or the one below if the nearest starts the next second.
// Taking 1.2e-16 of a DOUBLE from it takes between 0.54 and 1.08 of a step, and so rounds to one step.
func roundedSQL(micros string) string {
	return fmt.Sprintf("IF(BIGINT(%[1]s) > %[2]s AND BIGINT(%[1]s) %% 1000000 = 0, %[1]s - abs(%[1]s) * 1.2e-16D, %[1]s)",
		"DOUBLE("+micros+")", micros)
}

// decimalSQL casts a decimal as DuckDB does. Spark gives the nearest DOUBLE, and so does DuckDB while the digits
// and the power of ten are both exact as DOUBLEs. Past that, DuckDB converts the whole part and the fraction's
// digits apart, and computes whole + digits / 10^scale. That differs for some values as plain as prices in a
// DECIMAL(38, 18).
func decimalSQL(c column) (string, error) {
	const (
		exactDigits = 15 // any integer of so many digits is an exact DOUBLE
		exactPower  = 22 // and so is any power of ten up to this
		int64Digits = 18
	)
	var precision, scale int
	if _, err := fmt.Sscanf(c.sparkType, "decimal(%d,%d)", &precision, &scale); err != nil {
		return "", fmt.Errorf("column %q has the unknown type %s: %w", c.name, c.sparkType, err)
	}
	x := c.expression
	nearest := "DOUBLE(" + x + ")"
	if precision <= exactDigits {
		return nearest, nil
	}
	convert := hugeintSQL
	if precision <= int64Digits {
		convert = func(integer string) string { return "DOUBLE(" + integer + ")" }
	}
	inParts := convert(x)
	if scale > 0 {
		digits := fmt.Sprintf("replace(to_char(fraction, 'S.%s'), '.')", strings.Repeat("0", scale))
		sum := fmt.Sprintf("%s + %s / 1e%dD", convert("x - fraction"), convert(digits), scale)
		inParts = let("x", x, let("fraction", "x % 1", sum))
	}
	if scale > exactPower {
		return inParts, nil
	}
	return fmt.Sprintf("IF(abs(%s) <= %de-%dBD, %s, %s)", x, int64(predicate.ExactIntegers), scale, nearest, inParts), nil
}

// hugeintSQL converts an integer of 128 bits as DuckDB does: as lower + upper · 2^64, with each half rounded by
// itself, or by its complement if it is negative and fits the lower half.
func hugeintSQL(integer string) string {
	const half = "18446744073709551616" // 2^64
	return let("n", "CAST("+integer+" AS DECIMAL(38, 0))", fmt.Sprintf(`CASE
WHEN n >= 0 AND n < %[1]s THEN DOUBLE(n)
WHEN n < 0 AND n >= -%[1]s THEN -DOUBLE(-n - 1) - 1
ELSE DOUBLE(pmod(n, %[1]s)) + DOUBLE(n DIV %[1]s - IF(n %% %[1]s < 0, 1, 0)) * %[1]sD END`, half))
}

// let computes a value once, for a body that calls it by name. Spark interprets the body, which costs little
// beside arithmetic on long decimals.
func let(name, value, body string) string {
	return fmt.Sprintf("transform(array(%s), %s -> %s)[0]", value, name, body)
}
