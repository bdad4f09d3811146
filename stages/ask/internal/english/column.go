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

// A name is one way to call a column: its own name, its description or a synonym.
type name []slot

// A slot is one word of a name.
type slot struct {
	word string
	// fits says how well each stem stands for the word.
	fits     map[string]int
	optional bool
}

const (
	hinted = iota + 1
	spelledOut
	same
)

// idleWords may be left out of a name.
const idleWords = "id value amount val count cnt ct num number no code name flag ind type status is has was of the per in at on for to by or and a an played"

func newColumn(v *arrowbn.Variable) *column {
	c := &column{Variable: v, sql: predicate.QuoteName(v.Name), low: math.Inf(-1), high: math.Inf(1)}
	if n := len(v.Cells); n > 0 && v.Kind != arrowbn.Text {
		c.low, c.high = v.Cells[0].Low, v.Cells[n-1].High
	}
	for _, text := range c.spellings() {
		if n := newName(text); len(n) > 0 {
			c.names = append(c.names, n)
		}
	}
	c.findTruth()
	c.findCalendar()
	if c.isNumeric() && c.calendar == 0 {
		c.findUnit()
	}
	return c
}

// spellings lists the texts that name the column.
func (c *column) spellings() []string {
	own := splitCamel(c.Name)
	whole := tokenize(c.Name)
	expanded := tokenize(own)
	if len(whole) == 1 && words().long[whole[0].text] != nil {
		expanded = whole
	}
	for i, t := range expanded {
		// A lone letter is a word only where it is the name, or ends it as a capital.
		if long := words().long[t.text]; long != nil && (len(t.text) > 1 || i == len(expanded)-1 && !strings.Contains(c.Name, "_")) {
			expanded[i].text = long[0]
		}
	}
	description, _, _ := strings.Cut(c.Description, "(")
	all := []string{own, spaced(expanded), description}
	if strings.Contains(own, "+/-") {
		all = append(all, strings.ReplaceAll(own, "+/-", " plus minus"), strings.ReplaceAll(own, "+/-", " plus/minus"))
	}
	return append(all, c.Synonyms...)
}

func newName(text string) name {
	var n name
	tokens := tokenize(text)
	for i, t := range tokens {
		s := slot{word: t.text, fits: map[string]int{}}
		isUnit := i > 0 && units()[t.text] != nil && (i == len(tokens)-1) && !listed("g month year day hour week", t.text)
		s.optional = listed(idleWords, t.text) && (t.text != "a" || i < len(tokens)-1) || isUnit || listed(", . ; : ( )", t.text)
		forms := []string{t.text}
		for _, long := range words().long[t.text] {
			if len(t.text) > 1 && !strings.Contains(long, " ") {
				forms = append(forms, long)
			}
		}
		for _, form := range forms {
			for _, word := range words().related[stem(form)] {
				s.fits[stem(word)] = hinted
			}
		}
		for _, form := range forms {
			s.fits[stem(form)] = spelledOut
		}
		s.fits[stem(t.text)] = same
		n = append(n, s)
	}
	if !slices.ContainsFunc(n, func(s slot) bool { return !s.optional }) {
		for i := range n {
			n[i].optional = false
		}
	}
	return n
}

// says reports whether a word of the list is in one of the column's names, perhaps shortened.
func (c *column) says(list string) bool {
	return slices.ContainsFunc(c.names, func(n name) bool { return n.says(list) })
}

func (n name) says(list string) bool {
	for word := range strings.FieldsSeq(list) {
		if root := stem(word); slices.ContainsFunc(n, func(s slot) bool { return s.fits[root] > hinted }) {
			return true
		}
	}
	return false
}

func (c *column) isNumeric() bool { return c.Kind == arrowbn.Number || c.Kind == arrowbn.Integer }
func (c *column) isDated() bool   { return c.Kind == arrowbn.Date || c.Kind == arrowbn.Timestamp }

// isFlag reports whether the column only says yes or no.
func (c *column) isFlag() bool { return c.yes != nil }

// Categories lists a text variable's known values.
func Categories(v *arrowbn.Variable) []string {
	var all []string
	for _, cell := range v.Cells {
		if !cell.Rest && v.Kind == arrowbn.Text {
			all = append(all, cell.Text)
		}
	}
	for _, state := range v.States {
		all = append(all, state.Members...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c *column) findTruth() {
	if c.Kind == arrowbn.Boolean {
		c.yes, c.no = []string{"TRUE"}, []string{"FALSE"}
	} else if c.isNumeric() && c.low == 0 && c.high == 1 && len(c.Cells) == 2 {
		c.yes, c.no = []string{"1"}, []string{"0"}
	}
	all := Categories(c.Variable)
	for _, text := range all {
		switch word := strings.ToLower(text); {
		case listed("yes true", word), len(all) <= 2 && listed("y t 1", word), len(all) == 1 && word == "x":
			c.yes = append(c.yes, predicate.Quote(text))
		case listed("no false none", word), len(all) <= 2 && listed("n 0", word), word == "f" && slices.ContainsFunc(all, isT):
			c.no = append(c.no, predicate.Quote(text))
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
	case own.says("year season") && within(firstYear, lastYear):
		c.calendar = years
	case own.says("day") && within(1, 31) && c.high > 27:
		c.calendar = days
	case strings.EqualFold(c.Unit, "hhmm"), c.Unit == "" && own.says("time") && within(0, 2400) && c.high > 1300 && c.skipsSixtyToHundred():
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
	raws := Categories(c.Variable)
	if c.isNumeric() {
		raws = slices.Sorted(maps.Keys(c.Labels))
	}
	var part calendar
	ordinals := map[int][]string{}
	for _, raw := range raws {
		o := calendarWord(strings.ToLower(cmp.Or(c.Labels[raw], raw)))
		if o == nil || len(o.ordinals) != 1 || part != 0 && part != o.calendar {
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
	for _, m := range measured {
		if c.dimension == "" && c.says(m.words) && !c.says("percentile rate") {
			c.dimension = m.dimension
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
