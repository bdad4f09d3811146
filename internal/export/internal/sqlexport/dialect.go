package sqlexport

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A dialect holds what differs between engines.
type dialect struct {
	name, literal func(string) string
	// The names of types. An engine with no type for a time of day has none.
	text, timestamp, instant, time string
	// explode turns the list of scores into rows of place, from 0, and score.
	explode, hint string
	// These are formats of an expression: whether a date is NULL or infinite, its ISO weekday, and, with a
	// zone as well, an instant's wall clock.
	noDate, weekday, wallClock string
	// clean is a format of some text: without its padding, and composed where the engine can do that.
	clean string
}

// Spark reads escapes in a string, and substitutes ${name} anywhere in a statement.
var sparkEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "$", `\u0024`, "\n", `\n`, "\r", `\r`, "\x00", `\u0000`)

var dialects = map[string]*dialect{
	"duckdb": {
		name: duck.Quote, literal: duck.Literal,
		text: "VARCHAR", timestamp: "TIMESTAMP", instant: "TIMESTAMPTZ", time: "TIME",
		explode: "unnest(range(len(scores))) AS place, unnest(scores) AS score",
		noDate:  "isfinite(%s) IS NOT TRUE", weekday: "isodow(%s)", wallClock: "timezone(%[2]s, %[1]s)",
		clean: "nfc_normalize(trim(%s))",
	},
	"spark": {
		name:    func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" },
		literal: func(text string) string { return "'" + sparkEscapes.Replace(text) + "'" },
		text:    "STRING", timestamp: "TIMESTAMP_NTZ", instant: "TIMESTAMP_LTZ",
		explode: "posexplode(scores) AS (place, score)", hint: "/*+ BROADCAST(bn_scores) */ ",
		noDate: "%s IS NULL", weekday: "(weekday(%s) + 1)",
		wallClock: "convert_timezone('UTC', %[2]s, TIMESTAMP_NTZ '1970-01-01 00:00:00' + unix_micros(%[1]s) * INTERVAL 1 MICROSECOND)",
		clean:     "trim(%s)",
	},
}

// A digit is SQL for one variable's state. The number after its last state stands for unobserved.
type digit struct {
	variable int
	base     int
	sql      string
}

// cases builds a digit's CASE.
type cases struct {
	digit
	unobserved int
}

// when adds a branch. A state of -1 is unobserved, and an empty condition is the ELSE.
func (c *cases) when(condition string, state int) {
	if state < 0 {
		state, c.base = c.unobserved, c.unobserved+1
	}
	if condition == "" {
		c.sql += fmt.Sprintf("\n      ELSE %d END", state)
	} else {
		c.sql += fmt.Sprintf("\n      WHEN %s THEN %d", condition, state)
	}
}

func (d *dialect) digit(n *arrowbn.Network, manifest artifacts.Manifest, variable int) (digit, error) {
	v := n.Nodes()[variable].Variable
	c := &cases{digit{variable, len(v.States), "CASE"}, len(v.States)}
	column := "bn_row." + d.name(v.Name)
	switch {
	case v.Derivation != "":
		d.numbers(c, v, d.part(v, sourceZone(n, manifest, v.Source)))
	case v.Kind == arrowbn.Text:
		d.categories(c, v, column)
	case v.Kind == arrowbn.Time && d.time == "":
		return digit{}, fault.Input("column %q holds times of day, for which this dialect has no type; leave it out", v.Name)
	case v.Kind == arrowbn.Date, v.Kind == arrowbn.Timestamp, v.Kind == arrowbn.Time:
		d.dates(c, v, column)
	case v.SQLType == "FLOAT":
		d.markers(c, v, column)
		d.numbers(c, v, cast(column, "FLOAT"))
	default:
		d.markers(c, v, column)
		d.numbers(c, v, column)
	}
	return c.digit, nil
}

func cast(expression, to string) string { return "CAST(" + expression + " AS " + to + ")" }

// sourceZone returns the zone in which a column of instants is read, or "" for dates and wall clocks.
func sourceZone(n *arrowbn.Network, manifest artifacts.Manifest, source string) string {
	if i := n.Index(source); i >= 0 {
		return n.Nodes()[i].Variable.TimeZone
	}
	if slices.ContainsFunc(manifest.Columns, func(t artifacts.Treatment) bool { return t.Column == source && t.SQLType == predicate.Zoned }) {
		return cmp.Or(manifest.TimeZone, "UTC")
	}
	return ""
}

// part computes a derived variable from its source.
func (d *dialect) part(v *arrowbn.Variable, zone string) string {
	column := "bn_row." + d.name(v.Source)
	clock := cast(column, d.timestamp)
	if zone != "" {
		clock = fmt.Sprintf(d.wallClock, cast(column, d.instant), d.literal(zone))
	}
	if v.Derivation == arrowbn.Weekday {
		return fmt.Sprintf(d.weekday, clock)
	}
	return string(v.Derivation) + "(" + clock + ")"
}

func (d *dialect) numbers(c *cases, v *arrowbn.Variable, x string) {
	x = cast(x, "DOUBLE")
	// Both engines take NaN as greater than any number.
	c.when(fmt.Sprintf("(abs(%s) <= %v) IS NOT TRUE", x, math.MaxFloat64), v.NullState())
	ranges(c, v, x, double)
}

// double writes a literal with an exponent, which is a double in both engines.
func double(x float64) string { return strconv.FormatFloat(x, 'e', -1, 64) }

func (d *dialect) dates(c *cases, v *arrowbn.Variable, column string) {
	name, missing, layout := d.timestamp, d.noDate, "2006-01-02 15:04:05.999999"
	switch {
	case v.Kind == arrowbn.Date:
		name, layout = "DATE", "2006-01-02"
	case v.Kind == arrowbn.Time:
		name, missing, layout = d.time, "%s IS NULL", "15:04:05.999999"
	case v.TimeZone != "":
		name, layout = d.instant, layout+"-07:00"
	}
	x := cast(column, name)
	c.when(fmt.Sprintf(missing, x), v.NullState())
	ranges(c, v, x, func(cut float64) string { return name + " '" + v.Instant(math.Ceil(cut)).UTC().Format(layout) + "'" })
}

func ranges(c *cases, v *arrowbn.Variable, x string, literal func(float64) string) {
	last := v.StateOf(arrowbn.Value{Number: math.Inf(1)})
	for s := range last {
		c.when(x+" < "+literal(v.States[s].High), s)
	}
	c.when("", last)
}

// in tests an expression against some texts.
func (d *dialect) in(x string, texts []string) string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = d.literal(text)
	}
	return x + " IN (" + strings.Join(literals, ", ") + ")"
}

// markers adds branches for what the build read as NULL in a column of numbers, such as NA or -999.
func (d *dialect) markers(c *cases, v *arrowbn.Variable, column string) {
	var numbers []string
	markers := slices.Sorted(maps.Keys(v.Markers))
	for _, marker := range markers {
		if x, err := strconv.ParseFloat(marker, 64); err == nil && math.Abs(x) <= math.MaxFloat64 {
			numbers = append(numbers, double(x))
		}
	}
	if len(markers) > 0 {
		c.when(d.in("trim("+cast(column, d.text)+")", markers), v.NullState())
	}
	if len(numbers) > 0 {
		c.when(cast(column, "DOUBLE")+" IN ("+strings.Join(numbers, ", ")+")", v.NullState())
	}
}

// spelled adds branches for a column of booleans or numbers that stand for categories. An engine that reads
// the model's own CSV file makes true of 'yes', and 2134 of '02134'.
func (d *dialect) spelled(c *cases, v *arrowbn.Variable, column string, kind predicate.Kind, test string) {
	chosen := map[float64]string{}
	for _, text := range v.Categories() {
		x, err := predicate.String(text).Cast(predicate.Type{Kind: kind}, time.UTC)
		plainest := text == strconv.FormatFloat(x.Number, 'f', -1, 64)
		if _, taken := chosen[x.Number]; err == nil && math.Abs(x.Number) < predicate.ExactIntegers && (!taken || plainest) {
			chosen[x.Number] = text
		}
	}
	members := make([][]string, len(v.States))
	for _, x := range slices.Sorted(maps.Keys(chosen)) {
		literal := double(x)
		if kind == predicate.Boolean {
			literal = d.literal(strconv.FormatBool(x != 0))
		}
		state := v.StateOf(arrowbn.Value{Text: chosen[x]})
		members[state] = append(members[state], literal)
	}
	for state, literals := range members {
		if literals != nil {
			c.when("lower(typeof("+column+")) "+test+" IN ("+strings.Join(literals, ", ")+")", state)
		}
	}
}

func (d *dialect) categories(c *cases, v *arrowbn.Variable, column string) {
	x := cast(column, d.text)
	c.when(x+" IS NULL", v.NullState())
	members := make([][]string, len(v.States))
	for _, text := range v.Categories() {
		state := v.StateOf(arrowbn.Value{Text: text})
		members[state] = append(members[state], text)
	}
	// Only a row that matches nothing as it stands pays for being cleaned, as a build cleans a CSV's cells.
	for _, form := range []string{x, fmt.Sprintf(d.clean, x)} {
		for state, texts := range members {
			if texts != nil {
				c.when(d.in(form, texts), state)
			}
		}
	}
	d.spelled(c, v, column, predicate.Boolean, "= 'boolean' AND "+x)
	d.spelled(c, v, column, predicate.Double, "<> '"+strings.ToLower(d.text)+"' AND TRY_"+cast(x, "DOUBLE"))
	if len(v.Markers) > 0 {
		c.when(d.in("trim("+x+")", slices.Sorted(maps.Keys(v.Markers))), v.NullState())
	}
	// A category that the model does not list was seen only if the table had more than are listed.
	if len(v.Cells) == 0 || v.Cells[len(v.Cells)-1].Rest {
		c.when("", v.OtherState())
	} else {
		c.when("", -1)
	}
}
