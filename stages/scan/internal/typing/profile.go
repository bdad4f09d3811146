package typing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Rules are what is known of a column before it is read.
type Rules struct {
	// Name is the column's, which may tell a code from a measure.
	Name string
	// Kind is forced, and a field that does not fit it is an error. Prefer is taken if the fields allow.
	Kind, Prefer arrowbn.Kind
	// DateFormat is one that CheckDateFormat accepts. Decimal is "." or ",".
	DateFormat, Decimal string
	// Unit is the one that the numbers must be in, if their fields name any.
	Unit string
	// Spelling is that of the model's own table.
	Spelling string
	// Markers are read as NULL, in a column of any kind.
	Markers []string
	// Zone is that of a timestamp with no offset among some that have one.
	Zone *time.Location
}

// A Position says where a field is, for messages.
type Position struct {
	// Unit is "line" or "row".
	Unit   string
	Number int64
	File   string
}

func (p Position) String() string { return fmt.Sprintf("%s %d of %s", p.Unit, p.Number, p.File) }

// A witness counts the fields of some sort, and remembers the first.
type witness struct {
	count int64
	text  string
	at    Position
}

func (w *witness) see(text string, at *Position) {
	if w.count == 0 {
		w.text, w.at = strings.Clone(text), *at
	}
	w.count++
}

func (w *witness) String() string { return fmt.Sprintf("%.60q on %s", w.text, w.at) }

// styles gathers the evidence between two readings: of numbers, or of the day and month.
type styles struct {
	only      [2]witness
	ambiguous witness
}

func (s *styles) see(valid [2]bool, ambiguous bool, text string, at *Position) {
	switch {
	case ambiguous:
		s.ambiguous.see(text, at)
	case !valid[1]:
		s.only[0].see(text, at)
	case !valid[0]:
		s.only[1].see(text, at)
	}
}

const (
	// maxSpellings is more words than any column of numbers has as markers.
	maxSpellings = 32
	// fewNumbers is the most distinct numbers that may well be categories beside a word: 2, 3, 4, "more".
	fewNumbers = 15
	// Whole numbers may be codes, such as chromosomes or sizes, up to so many distinct ones: fewCodes beside a
	// letter that often marks a missing measurement, and manyCodes beside any other word.
	fewCodes  = 25
	manyCodes = 50
)

// A Profile gathers what a column's fields could be.
type Profile struct {
	rules  Rules
	marked markerSet
	moment func(string) (moment, bool)

	numbers, booleans, dates, times witness
	// words holds the other fields by spelling, and prose those past maxSpellings.
	words map[string]*witness
	prose witness

	decimal     styles
	fraction    [2]bool
	code, large witness
	bookkept    witness
	decades     witness // fields such as 1990s and 20s, which would otherwise be seconds
	huge        bool    // a number in scientific form is past the exact integers
	unit, other witness
	unitName    string
	bare        witness // numbers other than zero that have no unit
	// hundreds says that some number from 100 to 999 has no mark, thousands that a larger one has none, and
	// padded that an ambiguous one ends in zero.
	hundreds, thousands, padded bool
	distinct                    []float64
	// spellings has the first of each of distinct, and respelled the fields that differ from it by a last zero.
	spellings []string
	respelled witness
	// hundredths says that some number is written like 2.05, as no version is.
	hundredths bool

	padding padding

	durations, dottedClocks wholeForm
	// months counts the dates that have no day, and seasons those of them that may be two years.
	months, seasons witness
	// unknownZone counts the timestamps whose zone's abbreviation has no one meaning.
	unknownZone witness

	// years has the evidence on dates whose year has two digits.
	years shortYears

	order                styles
	hasTime              bool
	zonedTime, plainTime bool
}

// NewProfile starts on a column.
func NewProfile(rules Rules) (*Profile, error) {
	p := &Profile{rules: rules, marked: newMarkerSet(rules.Markers), words: map[string]*witness{}}
	var err error
	p.moment, err = momentParser(rules.DateFormat)
	if temporal(rules.Kind) && rules.DateFormat == "" {
		p.moment = parseMomentOrDigits
	}
	p.moment = inZones(p.moment, cmp.Or(rules.Zone, time.UTC))
	return p, err
}

// knownKind is the kind that the user or a model gave the column, if any.
func (p *Profile) knownKind() arrowbn.Kind { return cmp.Or(p.rules.Kind, p.rules.Prefer) }

func isNumeric(kind arrowbn.Kind) bool { return kind == arrowbn.Number || kind == arrowbn.Integer }

func temporal(kind arrowbn.Kind) bool {
	return kind == arrowbn.Date || kind == arrowbn.Timestamp || kind == arrowbn.Time
}

// parseMomentOrDigits also reads 20130131, in a column that is known to hold dates.
func parseMomentOrDigits(text string) (moment, bool) {
	if _, ok := plainInteger(text); ok && len(text) == 8 {
		text = text[:4] + "-" + text[4:6] + "-" + text[6:]
	}
	return parseField(text)
}

// Add takes a clean field that is not empty.
func (p *Profile) Add(text string, at *Position) {
	if p.rules.Kind == arrowbn.Text || p.marked.has(text) {
		return
	}
	p.durations.see(text, isDuration)
	p.dottedClocks.see(text, isDottedClock)
	if p.prose.count > 1000+10*(p.numbers.count+p.dates.count) {
		return // plainly text, and not worth a remark
	}
	if text[0] > '9' {
		if w := p.words[text]; w != nil {
			w.count++
			return
		}
	}
	if p.rules.DateFormat == "" && !temporal(p.rules.Kind) {
		if n, ok := parseNumber(text); ok {
			p.addNumber(&n, text, at)
			return
		}
	}
	if m, ok := p.moment(text); ok {
		p.addMoment(&m, text, at)
	} else if _, ok := parseBoolean(text); ok {
		p.booleans.see(text, at)
	} else {
		p.addWord(text, at)
	}
}

func (p *Profile) addWord(text string, at *Position) {
	w := p.words[text]
	if w == nil && len(p.words) >= maxSpellings && !slices.Contains(programMarkers, text) {
		w = &p.prose
	} else if w == nil {
		w = new(witness)
		p.words[strings.Clone(text)] = w
	}
	w.see(text, at)
}

func (p *Profile) addNumber(n *number, text string, at *Position) {
	p.numbers.see(text, at)
	x := n.value[point]
	if !n.valid[point] {
		x = n.value[comma]
	}
	size := math.Abs(x)
	if n.marked || n.exponent {
		p.decimal.see(n.valid, n.ambiguous(), text, at)
		p.padded = p.padded || n.ambiguous() && math.Mod(math.Round(max(math.Abs(n.value[point]), math.Abs(n.value[comma]))), 10) == 0
		for style, value := range n.value {
			p.fraction[style] = p.fraction[style] || n.valid[style] && value != math.Trunc(value)
		}
	} else {
		p.hundreds, p.thousands = p.hundreds || 100 <= size && size < 1000, p.thousands || size >= 1000
	}
	p.padding.see(n, text)
	if n.code {
		p.code.see(text, at)
	}
	if n.unit == "s" && !n.marked && strings.HasSuffix(text, "0s") {
		p.decades.see(text, at)
	}
	if n.bookkept {
		p.bookkept.see(text, at)
	}
	if size >= predicate.ExactIntegers && n.exponent {
		p.huge = true
	} else if size >= predicate.ExactIntegers {
		p.large.see(text, at)
	}
	switch {
	case n.unit == "":
		if x != 0 {
			p.bare.see(text, at)
		}
	case p.unit.count == 0:
		p.unitName = strings.Clone(n.unit)
		p.unit.see(text, at)
	case n.unit != p.unitName:
		p.other.see(text, at)
	}
	p.addDistinct(x, text, at)
}

// addDistinct keeps the column's first distinct numbers, and looks among them for a pair such as 3.1 and 3.10.
func (p *Profile) addDistinct(x float64, text string, at *Position) {
	if len(p.distinct) > manyCodes {
		return
	}
	i := slices.Index(p.distinct, x)
	if i < 0 {
		p.distinct = append(p.distinct, x)
		p.spellings = append(p.spellings, strings.Clone(text))
		p.hundredths = p.hundredths || (x != math.Trunc(x) && strings.Contains(text, ".0"))
		return
	}
	short, long := p.spellings[i], text
	if x == math.Trunc(x) || len(short) == len(long) {
		return
	}
	if len(short) > len(long) {
		short, long = long, short
	}
	hasOneDecimal := strings.IndexByte(short, '.') == len(short)-2
	if hasOneDecimal && long == short+"0" {
		p.respelled.see(text, at)
	}
}

func (p *Profile) addMoment(m *moment, text string, at *Position) {
	if !m.hasDate {
		p.times.see(text, at)
		return
	}
	p.dates.see(text, at)
	if m.wholeMonth {
		p.months.see(text, at)
	}
	if m.maySpanYears {
		p.seasons.see(text, at)
	}
	if m.zoneName != "" {
		p.unknownZone.see(text, at)
	}
	p.order.see(m.valid, m.ambiguous(), text, at)
	p.years.see(m, text, at)
	p.hasTime = p.hasTime || m.hasTime
	p.zonedTime, p.plainTime = p.zonedTime || m.zoned, p.plainTime || !m.zoned
}

// A markerSet holds the user's markers. One that is a number matches however the number is spelled.
type markerSet struct {
	texts   []string
	numbers []float64
}

func newMarkerSet(markers []string) markerSet {
	set := markerSet{texts: markers}
	for _, marker := range markers {
		if n, _ := parseNumber(marker); n.valid[point] && !n.code {
			set.numbers = append(set.numbers, n.value[point])
		}
	}
	return set
}

func (s *markerSet) has(text string) bool {
	if len(s.numbers) > 0 {
		if n, ok := parseNumber(text); ok && !n.code && !n.ambiguous() {
			return n.valid[point] && slices.Contains(s.numbers, n.value[point]) || n.valid[comma] && slices.Contains(s.numbers, n.value[comma])
		}
	}
	return slices.Contains(s.texts, text)
}
