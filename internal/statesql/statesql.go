// Package statesql writes the SQL that turns a variable's values into its states, as Variable.StateOf does.
package statesql

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A Dialect holds what differs between engines.
type Dialect struct {
	Name, Literal func(string) string
	// The names of types. An engine with no type for a time of day has none.
	text, timestamp, instant, time string
	// These are formats of an expression: whether a date is NULL or infinite, its ISO weekday, and, with a
	// zone as well, an instant's wall clock.
	noDate, weekday, wallClock string
	// clean is a format of some text: without its padding, and composed where the engine can do that.
	clean string
}

// Spark reads escapes in a string, and substitutes ${name} anywhere in a statement.
var sparkEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "$", `\u0024`, "\n", `\n`, "\r", `\r`, "\x00", `\u0000`)

// The dialects.
var (
	DuckDB = &Dialect{
		Name: duck.Quote, Literal: duck.Literal,
		text: "VARCHAR", timestamp: "TIMESTAMP", instant: "TIMESTAMPTZ", time: "TIME",
		noDate: "isfinite(%s) IS NOT TRUE", weekday: "isodow(%s)", wallClock: "timezone(%[2]s, %[1]s)",
		clean: "nfc_normalize(trim(%s))",
	}
	Spark = &Dialect{
		Name:    func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" },
		Literal: func(text string) string { return "'" + sparkEscapes.Replace(text) + "'" },
		text:    "STRING", timestamp: "TIMESTAMP_NTZ", instant: "TIMESTAMP_LTZ",
		noDate: "%s IS NULL", weekday: "(weekday(%s) + 1)",
		wallClock: "convert_timezone('UTC', %[2]s, " +
			"TIMESTAMP_NTZ '1970-01-01 00:00:00' + unix_micros(%[1]s) * INTERVAL 1 MICROSECOND)",
		clean: "trim(%s)",
	}
)

// Supports reports whether the engine has a type for the variable's values.
func (d *Dialect) Supports(v *arrowbn.Variable) bool { return v.Kind != arrowbn.Time || d.time != "" }

// A Branch is one arm of a CASE. An empty When is the ELSE, and a State of -1 means that no state holds the value.
type Branch struct {
	When  string
	State int
}

// Case joins branches, with result's SQL for each state.
func Case(branches []Branch, result func(state int) string) string {
	var sql strings.Builder
	for _, b := range branches {
		if b.When == "" {
			sql.WriteString("\n      ELSE " + result(b.State))
		} else {
			sql.WriteString("\n      WHEN " + b.When + " THEN " + result(b.State))
		}
	}
	return "CASE" + sql.String() + " END"
}

// Part computes a derived variable from its source. Without a zone, the source is read as a wall clock.
func (d *Dialect) Part(v *arrowbn.Variable, source, zone string) string {
	clock := cast(source, d.timestamp)
	if zone != "" {
		clock = fmt.Sprintf(d.wallClock, cast(source, d.instant), d.Literal(zone))
	}
	if v.Derivation == arrowbn.Weekday {
		return fmt.Sprintf(d.weekday, clock)
	}
	return string(v.Derivation) + "(" + clock + ")"
}

// Exact gives the states of x, whose values are typed and cleaned as a build's are.
func (d *Dialect) Exact(v *arrowbn.Variable, x string) []Branch {
	switch v.Kind {
	case arrowbn.Text:
		x = cast(x, d.text)
		return slices.Concat([]Branch{{x + " IS NULL", v.NullState()}}, d.Listed(v, x), []Branch{{"", v.OtherState()}})
	case arrowbn.Date, arrowbn.Timestamp, arrowbn.Time:
		return d.dates(v, x)
	}
	if v.SQLType == "FLOAT" {
		x = cast(x, "FLOAT")
	}
	x = cast(x, "DOUBLE")
	// Both engines take NaN as greater than any number.
	notFinite := fmt.Sprintf("(abs(%s) <= %v) IS NOT TRUE", x, math.MaxFloat64)
	return ranges(v, x, notFinite, double)
}

// Listed has a branch for each state in which the variable names some categories, and no ELSE.
func (d *Dialect) Listed(v *arrowbn.Variable, x string) []Branch {
	literals := map[string]string{}
	for _, category := range v.Categories() {
		literals[d.Literal(category)] = category
	}
	return byState(v, x, literals)
}

// Lenient gives the states of x by the rules for a row to score, whose values may be written in other ways.
func (d *Dialect) Lenient(v *arrowbn.Variable, x string) []Branch {
	switch v.Kind {
	case arrowbn.Text:
		return d.categories(v, x)
	case arrowbn.Date, arrowbn.Timestamp, arrowbn.Time:
		return d.dates(v, x)
	}
	branches := d.markers(v, x)
	var numbers []string
	for _, marker := range slices.Sorted(maps.Keys(v.Markers)) {
		if number, err := strconv.ParseFloat(marker, 64); err == nil && math.Abs(number) <= math.MaxFloat64 {
			numbers = append(numbers, double(number))
		}
	}
	if len(numbers) > 0 {
		branches = append(branches, Branch{in(cast(x, "DOUBLE"), numbers), v.NullState()})
	}
	return append(branches, d.Exact(v, x)...)
}

func (d *Dialect) categories(v *arrowbn.Variable, column string) []Branch {
	x := cast(column, d.text)
	// An engine that reads the model's own CSV file makes true of 'yes', and 2134 of '02134'.
	booleans, numbers := map[string]string{}, map[string]string{}
	for value, category := range v.Spellings(predicate.Type{Kind: predicate.Boolean}, time.UTC) {
		booleans[d.Literal(strconv.FormatBool(value != 0))] = category
	}
	for value, category := range v.Spellings(predicate.Type{Kind: predicate.Double}, time.UTC) {
		if math.Abs(value) < predicate.ExactIntegers {
			numbers[double(value)] = category
		}
	}
	caseless := map[string]string{}
	for lower, category := range v.Caseless() {
		caseless[d.Literal(lower)] = category
	}
	unlisted := -1
	if v.HasUnlisted() {
		unlisted = v.OtherState()
	}
	typeName := "lower(typeof(" + column + "))"
	cleaned := fmt.Sprintf(d.clean, x)
	// Only a row that matches nothing as it stands pays for being cleaned, as a build cleans a CSV's cells.
	return slices.Concat(
		[]Branch{{x + " IS NULL", v.NullState()}},
		d.Listed(v, x),
		d.Listed(v, cleaned),
		byState(v, typeName+" = 'boolean' AND "+x, booleans),
		byState(v, typeName+" <> '"+strings.ToLower(d.text)+"' AND TRY_"+cast(x, "DOUBLE"), numbers),
		d.markers(v, column),
		byState(v, typeName+" <> 'boolean' AND lower("+cleaned+")", caseless),
		[]Branch{{"", unlisted}},
	)
}

// markers matches the texts that the build read as NULL, such as NA.
func (d *Dialect) markers(v *arrowbn.Variable, x string) []Branch {
	var literals []string
	for _, marker := range slices.Sorted(maps.Keys(v.Markers)) {
		literals = append(literals, d.Literal(marker))
	}
	if literals == nil {
		return nil
	}
	return []Branch{{in("trim("+cast(x, d.text)+")", literals), v.NullState()}}
}

// byState tests x against literals, each of which stands for a category.
func byState(v *arrowbn.Variable, x string, categories map[string]string) []Branch {
	members := make([][]string, len(v.States))
	for _, literal := range slices.Sorted(maps.Keys(categories)) {
		state := v.StateOf(arrowbn.Value{Text: categories[literal]})
		members[state] = append(members[state], literal)
	}
	var branches []Branch
	for state, literals := range members {
		if literals != nil {
			branches = append(branches, Branch{in(x, literals), state})
		}
	}
	return branches
}

func (d *Dialect) dates(v *arrowbn.Variable, x string) []Branch {
	name, layout := d.timestamp, "2006-01-02 15:04:05.999999"
	missing := d.noDate
	switch {
	case v.Kind == arrowbn.Date:
		name, layout = "DATE", "2006-01-02"
	case v.Kind == arrowbn.Time:
		name, layout = d.time, "15:04:05.999999"
		missing = "%s IS NULL"
	case v.TimeZone != "":
		name, layout = d.instant, layout+"-07:00"
	}
	x = cast(x, name)
	return ranges(v, x, fmt.Sprintf(missing, x), func(cut float64) string {
		return name + " '" + v.Instant(math.Ceil(cut)).UTC().Format(layout) + "'"
	})
}

func ranges(v *arrowbn.Variable, x, missing string, literal func(cut float64) string) []Branch {
	branches := []Branch{{missing, v.NullState()}}
	last := v.StateOf(arrowbn.Value{Number: math.Inf(1)})
	for s := range last {
		branches = append(branches, Branch{x + " < " + literal(v.States[s].High), s})
	}
	return append(branches, Branch{"", last})
}

func cast(x, to string) string { return "CAST(" + x + " AS " + to + ")" }

func in(x string, literals []string) string { return x + " IN (" + strings.Join(literals, ", ") + ")" }

// double writes a literal with an exponent, which is a double in both engines.
func double(x float64) string { return strconv.FormatFloat(x, 'e', -1, 64) }
