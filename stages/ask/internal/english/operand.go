package english

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// An operand is what a column is compared with: a number, a clock time, a stretch of dates, or months or weekdays.
type operand struct {
	number  float64
	unit    *unit
	ordinal bool
	// width is 10 for "the 1980s" and "their 30s".
	width float64

	// calendar is hhmm for a clock time, whose number counts minutes; months, quarters or weekdays with
	// ordinals; and days for a day with no year, which has both.
	calendar calendar
	ordinals []int
	// start and end bound a stretch of dates: start <= t < end. They are equal for an instant.
	start, end time.Time
	// note is an assumption, and problem a reason to refuse.
	note, problem string
}

func (o *operand) isNumber() bool { return o.calendar == 0 && o.start.IsZero() }

const (
	monthNames = "january february march april may june july august september october november december"
	dayNames   = "monday tuesday wednesday thursday friday saturday sunday"

	// A whole number between these, on a column of dates, is a year.
	firstYear, lastYear = 1700, 2200
)

var numberWords = sync.OnceValue(func() map[string]operand {
	all := map[string]operand{}
	add := func(list string, first, step int, ordinal bool) {
		for i, word := range strings.Fields(list) {
			all[word] = operand{number: float64(first + i*step), ordinal: ordinal}
		}
	}
	add("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 0, 1, false)
	add("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10, false)
	add("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1, 1, true)
	return all
})

var multiples = map[string]float64{"dozen": 12, "hundred": 100, "thousand": 1e3, "k": 1e3, "grand": 1e3, "million": 1e6,
	"billion": 1e9, "bn": 1e9}

func (s *sentence) word(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].text
}

// glued reports whether token i follows the one before with no space.
func (s *sentence) glued(i int) bool {
	return i > 0 && i < len(s.tokens) && s.tokens[i-1].to == s.tokens[i].from
}

// has reports whether the tokens from i on are these words.
func (s *sentence) has(i int, phrase string) bool {
	for word := range strings.FieldsSeq(phrase) {
		if s.word(i) != word {
			return false
		}
		i++
	}
	return true
}

func (s *sentence) numberFollows(i int) bool {
	_, n := s.readOperand(i)
	return n > 0
}

// readOperand returns the operand that starts at token i and its length, which is zero if there is none.
func (s *sentence) readOperand(i int) (*operand, int) {
	for _, read := range []func(int) (*operand, int){s.readDate, s.readClock, s.readCalendarWord, s.readFraction,
		s.readNumber} {
		if o, end := read(i); o != nil {
			return o, end - i
		}
	}
	return nil, 0
}

func parseDigits(text string) (float64, bool) {
	if !isDigits(strings.TrimPrefix(text, ".")) {
		return 0, false
	}
	x, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return x, err == nil && x < 1e18
}

func (s *sentence) readNumber(i int) (*operand, int) {
	sign := 1.0
	_, afterNumber := parseDigits(s.word(i - 1))
	if w := s.word(i); (w == "minus" && s.word(i-1) != "plus") || w == "negative" ||
		(w == "-" && s.glued(i+1) && (!afterNumber || !s.glued(i))) {
		sign, i = -1, i+1
	} else if w == "+" && s.glued(i+1) && !s.glued(i) {
		i++
	}
	var currency *unit
	if listed("$ € £", s.word(i)) {
		currency, i = units()[s.word(i)], i+1
	}
	o, i := s.readMagnitude(i)
	if o == nil {
		return nil, 0
	}
	switch w := s.word(i); {
	case s.glued(i) && listed("st nd rd th", w):
		o.ordinal, i = true, i+1
	case s.glued(i) && w == "s" && math.Mod(o.number, 10) == 0:
		o.width, i = 10, i+1
	case s.glued(i) && w == "m" && currency != nil:
		o.number, i = o.number*1e6, i+1
	case s.has(i, "and a half"):
		o.number, i = o.number+0.5, i+3
	}
	if o.ordinal && s.word(i) == "quarter" && o.number >= 1 && o.number <= 4 {
		return &operand{calendar: quarters, ordinals: []int{int(o.number)}}, i + 1
	}
	o.number, o.unit = sign*o.number, currency
	return o, i
}

// readMagnitude reads "1,500", "2.5 million", "twenty-five" and "a hundred and ten".
func (s *sentence) readMagnitude(i int) (*operand, int) {
	var total, part float64
	digits, inDigits := parseDigits(s.word(i))
	switch word, inWords := numberWords()[s.word(i)]; {
	case inDigits:
		part = digits
	case word.ordinal:
		return &word, i + 1
	case inWords:
		part = word.number
	case s.word(i) == "a" && len(s.word(i+1)) > 2 && multiples[s.word(i+1)] > 0:
		part = 1
	default:
		return nil, 0
	}
	// room is what the next word must be less than: "twenty five", but not "five twenty".
	room := 0.0
	if s.tokens[i].isWord() && part >= 20 {
		room = 10
	}
	for i++; ; i++ {
		next, isWord := numberWords()[s.word(i)]
		switch size := multiples[s.word(i)]; {
		case size >= 1000:
			total, part, room = total+part*size, 0, size
		case size > 0:
			part, room = part*size, size
		case isWord && !next.ordinal && next.number < room:
			part, room = part+next.number, 0
			if next.number >= 20 {
				room = 10
			}
		case s.word(i) == "and" && room == 100 && numberWords()[s.word(i+1)].number > 0 && multiples[s.word(i+2)] == 0:
		default:
			return &operand{number: tidy(total + part)}, i
		}
	}
}

// readFraction reads the amounts that come before a unit with no number: "half an", "an".
func (s *sentence) readFraction(i int) (*operand, int) {
	for _, f := range []struct {
		words string
		size  float64
	}{
		{"half an", 0.5}, {"half a", 0.5}, {"a half", 0.5}, {"a quarter of an", 0.25}, {"a quarter of a", 0.25},
		{"a quarter", 0.25},
		{"three quarters of an", 0.75}, {"a tenth of an", 0.1}, {"a full", 1},
	} {
		if end := i + len(strings.Fields(f.words)); s.has(i, f.words) && units()[s.word(end)] != nil {
			return &operand{number: f.size}, end
		}
	}
	if s.word(i) == "single" && s.entries["single"] == nil && s.namesQuantityAt(i+1) {
		return &operand{number: 1}, i + 1
	}
	if s.word(i) == "freezing" {
		return &operand{unit: units()["celsius"]}, i + 1
	}
	if decade := slices.Index(strings.Fields("twenties thirties forties fifties sixties seventies eighties"),
		s.word(i)); decade >= 0 {
		return &operand{number: float64(20 + 10*decade), width: 10}, i + 1
	}
	if !listed("a an", s.word(i)) || units()[s.word(i+1)] == nil || units()[s.word(i-1)] != nil {
		return nil, 0
	}
	if listed("than over under above below least most exceeds exceed between within", s.word(i-1)) ||
		s.word(i+1) == "hour" || s.word(i+2) == "or" {
		return &operand{number: 1}, i + 1
	}
	return nil, 0
}

// namesQuantityAt reports whether token i is the whole name of a column of numbers, and no word for a row.
func (s *sentence) namesQuantityAt(i int) bool {
	stems := []string{stem(s.word(i))}
	named := func(c *column) bool { return c.isQuantity() && c.isWhollyNamed(stems) }
	return !isCommonWord(s.word(i)) && slices.ContainsFunc(s.columnsWith(stems), named)
}
