package english

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A calendar is the part of a date or time that a column holds.
type calendar int

const (
	years calendar = iota + 1
	quarters
	months
	days // of the month
	weekdays
	hours
	hhmm // a clock time as one number: 1730
)

// A column is a variable with what can be told of its meaning.
type column struct {
	*arrowbn.Variable
	sql   string
	names []name
	// categories lists its values, if they are text, and inCapitals is set if even the long ones are in capitals.
	categories []string
	inCapitals bool
	// low and high are the least and greatest value.
	low, high float64
	unit      *unit
	dimension dimension
	calendar  calendar
	// ordinals has, for months, quarters and weekdays, the literals of each, counting from 1.
	ordinals map[int][]string
	// yes and no are the literals that say so.
	yes, no []string
}

func newColumn(v *arrowbn.Variable) *column {
	c := &column{Variable: v, sql: predicate.QuoteName(v.Name), low: math.Inf(-1), high: math.Inf(1)}
	if n := len(v.Cells); n > 0 && v.Kind != arrowbn.Text {
		c.low, c.high = v.Cells[0].Low, v.Cells[n-1].High
	}
	c.categories = v.Categories()
	c.inCapitals = slices.ContainsFunc(c.categories, func(text string) bool {
		return len(text) > 4 && text == strings.ToUpper(text) && isEnglish(strings.ToLower(text))
	})
	for _, text := range c.spellings() {
		if n := newName(text); len(n) > 0 {
			c.names = append(c.names, n)
		}
	}
	c.findTruth()
	c.findNamedTruth()
	c.findCalendar()
	if c.isNumeric() && c.calendar == 0 {
		c.findUnit()
	}
	return c
}

func (c *column) isNumeric() bool { return c.Kind == arrowbn.Number || c.Kind == arrowbn.Integer }
func (c *column) isDated() bool   { return c.Kind == arrowbn.Date || c.Kind == arrowbn.Timestamp }

// isFlag reports whether the column only says yes or no.
func (c *column) isFlag() bool { return c.yes != nil }

// isOrdered reports whether the column holds numbers or dates, other than a yes and a no.
func (c *column) isOrdered() bool { return (c.isNumeric() || c.isDated()) && !c.isFlag() }

// isQuantity reports whether the column's numbers can be averaged.
func (c *column) isQuantity() bool { return c.isNumeric() && !c.isFlag() && c.ordinals == nil }

// isSigned reports whether the column has numbers on both sides of zero.
func (c *column) isSigned() bool {
	return c.isQuantity() && len(c.Cells) > 0 && c.low < 0 && c.high > 0
}

// isSummed reports whether the column is an amount that people add up, such as sales.
func (c *column) isSummed() bool {
	return c.isQuantity() && c.saysAny(set("summed")) && !c.says("rate ratio margin percent price average mean")
}

// isTest reports whether the column is the result of a test.
func (c *column) isTest() bool { return len(c.yes) == 1 && strings.EqualFold(c.yes[0], "'positive'") }

func (c *column) hasFewValues() bool { return len(c.Cells) <= fewCategories }

// isListed reports whether groups and distributions give the column's values one by one, and not in ranges.
func (c *column) isListed() bool {
	const few, fewWhole = 32, 128
	fractional := func(cell arrowbn.Cell) bool { return cell.Low != math.Trunc(cell.Low) }
	return !c.isOrdered() || len(c.Cells) <= few ||
		(len(c.Cells) <= fewWhole && !slices.ContainsFunc(c.Cells, fractional))
}

// isOftenZero reports whether a column is an amount of something that is often absent, such as rain.
func (c *column) isOftenZero() bool {
	var rows int64
	for _, cell := range c.Cells {
		rows += cell.Count
	}
	return c.low == 0 && c.Cells[0].High == 0 && 2*c.Cells[0].Count > rows
}

func (c *column) findTruth() {
	if c.Kind == arrowbn.Boolean {
		c.yes, c.no = []string{"TRUE"}, []string{"FALSE"}
	} else if c.isNumeric() && c.low == 0 && c.high == 1 && len(c.Cells) == 2 {
		c.yes, c.no = []string{"1"}, []string{"0"}
	}
	all := c.categories
	for _, text := range all {
		word, two := strings.ToLower(text), len(all) <= 2
		switch {
		case listed("yes true", word), two && listed("y t 1 positive present", word), len(all) == 1 && word == "x":
			c.yes = append(c.yes, predicate.Quote(text))
		case listed("no false none", word), two && listed("n 0 negative absent", word),
			word == "f" && slices.ContainsFunc(all, isT):
			c.no = append(c.no, predicate.Quote(text))
		}
	}
}

// findNamedTruth makes a flag of a column whose two values affirm and deny a word of its name: "low" and "not low"
// in low_weight.
func (c *column) findNamedTruth() {
	if len(c.categories) != 2 || c.yes != nil {
		return
	}
	for i, text := range c.categories {
		word, other := key(tokenize(text)), c.categories[1-i]
		denial, _ := strings.CutSuffix(key(tokenize(other)), word)
		if listed("no not non", denial) && c.says(word) {
			c.yes, c.no = []string{predicate.Quote(text)}, []string{predicate.Quote(other)}
		}
	}
}

func isT(text string) bool { return strings.EqualFold(text, "t") }

func (c *column) findCalendar() {
	if len(c.names) == 0 {
		return
	}
	own := c.names[0]
	within := func(low, high float64) bool { return c.isNumeric() && c.low >= low && c.high <= high }
	last := own[len(own)-1].word // in the singular: "hours" and "months" are spans
	switch {
	case c.findNamedOrdinals(), c.Kind == arrowbn.Text:
	case c.Derivation == arrowbn.Weekday:
		c.setOrdinals(weekdays, 7)
	case c.Derivation == arrowbn.Month, listed("month mo mth mnth", last) && within(1, 12):
		c.setOrdinals(months, 12)
	case listed("quarter qtr", last) && within(1, 4):
		c.setOrdinals(quarters, 4)
	case c.Derivation == arrowbn.Hour, (listed("hour hr", last) || own[0].word == "hour") && within(0, 24):
		c.calendar = hours
	case own.says([]string{"year", "season"}) && within(firstYear, lastYear):
		c.calendar = years
	case own.says([]string{"day"}) && within(1, 31) && c.high > 27:
		c.calendar = days
	case strings.EqualFold(c.Unit, "hhmm"),
		c.Unit == "" && own.says([]string{"time"}) && within(0, 2400) && c.high > 1300 && c.skipsSixtyToHundred():
		c.calendar = hhmm
	}
}

func (c *column) skipsSixtyToHundred() bool {
	return !slices.ContainsFunc(c.Cells, func(cell arrowbn.Cell) bool { return math.Mod(cell.Low, 100) >= 60 })
}

func (c *column) setOrdinals(part calendar, count int) {
	c.calendar, c.ordinals = part, map[int][]string{}
	for i := 1; i <= count; i++ {
		c.ordinals[i] = []string{c.literal(float64(i))}
	}
}

// findNamedOrdinals reports whether every category or label is a month, or every one a weekday, and records them if so.
func (c *column) findNamedOrdinals() bool {
	raws := c.categories
	if c.isNumeric() {
		raws = slices.Sorted(maps.Keys(c.Labels))
	}
	var part calendar
	ordinals := map[int][]string{}
	for _, raw := range raws {
		o := calendarWord(strings.ToLower(cmp.Or(c.Labels[raw], raw)))
		if o == nil || len(o.ordinals) != 1 || (part != 0 && part != o.calendar) {
			return false
		}
		part = o.calendar
		ordinals[o.ordinals[0]] = append(ordinals[o.ordinals[0]], c.rawLiteral(raw))
	}
	if len(raws) < 2 {
		return false
	}
	c.calendar, c.ordinals = part, ordinals
	return true
}

// rawLiteral writes a category, or a key of Labels, as SQL.
func (c *column) rawLiteral(raw string) string {
	if _, isNumber := parseDigits(strings.TrimPrefix(raw, "-")); isNumber && c.isNumeric() {
		return raw
	}
	return predicate.Quote(raw)
}

func (c *column) findUnit() {
	c.unit = units()[spaced(tokenize(c.Unit))]
	tokens := tokenize(splitCamel(c.Name))
	for i, t := range tokens {
		u := units()[t.text]
		switch {
		case u == nil || c.unit != nil || c.Unit != "":
		case i > 0 && listed("per of", tokens[i-1].text), listed("ft h second day week month year hour minute", t.text):
		case len(t.text) <= 3 && t.text != "pct" && t.text != "usd" && (i == 0 || i < len(tokens)-1):
		case len(t.text) == 1 && !strings.Contains(c.Name, "_"):
		default:
			c.unit = u
		}
	}
	if _, after, found := strings.Cut(" "+c.Description, " in "); found && c.unit == nil {
		c.unit = units()[spaced(tokenize(strings.Trim(after, ".) ")))]
	}
	if c.unit != nil {
		c.dimension = c.unit.dimension
		return
	}
	for _, d := range guessable {
		if c.dimension == "" && c.saysAny(set(string(d))) && !c.says("percentile rate") {
			c.dimension = d
		}
	}
}

// literal writes a number of the column's kind as SQL.
func (c *column) literal(x float64) string {
	text := c.Format(arrowbn.Value{Number: x + 0}) // adding zero turns -0 into 0
	switch c.Kind {
	case arrowbn.Date, arrowbn.Timestamp, arrowbn.Time:
		return predicate.Quote(text)
	}
	return text
}
