package english

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (s *sentence) readClock(i int) (*operand, int) {
	clock := func(minutes float64, end int) (*operand, int) { return &operand{calendar: hhmm, number: minutes}, end }
	if listed("noon midday", s.word(i)) {
		return clock(12*60, i+1)
	}
	h, m, hasColon := strings.Cut(s.word(i), ":")
	hour, ok := parseDigits(h)
	if word, isWord := numberWords()[h]; isWord {
		hour, ok = word.number, true
	}
	m, sec, _ := strings.Cut(m, ":")
	minute, _ := parseDigits(m)
	second, _ := parseDigits(sec)
	minute += second / 60
	if !ok || hour > 24 || minute >= 60 || hour != math.Trunc(hour) {
		return nil, 0
	}
	end := i + 1
	if s.word(end) == "oclock" {
		end++
	}
	for half, endings := range []string{"am,a m,in the morning", "pm,p m,in the afternoon,in the evening"} {
		for ending := range strings.SplitSeq(endings, ",") {
			if s.has(end, ending) && hour <= 12 {
				return clock((math.Mod(hour, 12)+float64(12*half))*60+minute, end+len(strings.Fields(ending)))
			}
		}
	}
	if hasColon || (end > i+1 && hour > 12) {
		return clock(hour*60+minute, end)
	}
	return nil, 0
}

// calendarWord reads a month, a weekday or a group of them, in full or shortened.
func calendarWord(word string) *operand {
	for part, names := range map[calendar]string{months: monthNames, weekdays: dayNames} {
		for i, name := range strings.Fields(names) {
			if word == name || word == name+"s" ||
				(strings.HasPrefix(name, word) && (len(word) == 3 || listed("sept tues thur thurs", word))) {
				return &operand{calendar: part, ordinals: []int{i + 1}}
			}
		}
	}
	season := func(span string, ordinals ...int) *operand {
		return &operand{calendar: months, ordinals: ordinals, note: strconv.Quote(word) + " is taken to be " + span}
	}
	switch singular(word) {
	case "weekend":
		return &operand{calendar: weekdays, ordinals: []int{6, 7}}
	case "weekday":
		return &operand{calendar: weekdays, ordinals: []int{1, 2, 3, 4, 5}}
	case "spring":
		return season("March to May", 3, 4, 5)
	case "summer":
		return season("June to August", 6, 7, 8)
	case "autumn", "fall":
		return season("September to November", 9, 10, 11)
	case "winter":
		return season("December to February", 12, 1, 2)
	}
	return nil
}

func (s *sentence) readCalendarWord(i int) (*operand, int) {
	word := s.word(i)
	if half := numberWords()[word]; half.ordinal && half.number <= 2 && s.has(i+1, "half of the year") {
		first := 6*int(half.number) - 5
		return &operand{calendar: months,
			ordinals: []int{first, first + 1, first + 2, first + 3, first + 4, first + 5}}, i + 5
	}
	if n, ok := parseDigits(s.word(i + 1)); word == "q" && ok && n >= 1 && n <= 4 {
		return &operand{calendar: quarters, ordinals: []int{int(n)}}, i + 2
	}
	o := calendarWord(word)
	switch {
	case o == nil:
		return nil, 0
	case listed("may fall falls", word) && s.text[s.tokens[i].from] != 'M' &&
		!listed("in of during the is or and to through from between , =", s.word(i-1)):
		return nil, 0
	case len(word) == 3 && word != "may" && s.byStem[word] != nil, word == "weekday" && !listed("a on", s.word(i-1)):
		return nil, 0
	case !slices.ContainsFunc(s.columns, func(c *column) bool { return c.takesOrdinals(o) }) &&
		(s.entries[singular(word)] != nil || s.byStem[stem(word)] != nil):
		return nil, 0 // a season or a weekend that the table has as a value or a flag
	case o.note != "" && s.entries[word] != nil:
		return nil, 0
	}
	if listed("months month", s.word(i+1)) && o.note != "" {
		i++
	}
	return o, i + 1
}

// readDate reads "2014-03-05", "3/25/2014", "March 5, 2014", "5th of March" and "March 2014".
func (s *sentence) readDate(i int) (*operand, int) {
	day := func(t time.Time, end int) (*operand, int) {
		at := end
		if listed("t at", s.word(at)) {
			at++
		}
		if clock, after := s.readClock(at); clock != nil {
			t = t.Add(time.Duration(math.Round(clock.number*60)) * time.Second)
			return &operand{start: t, end: t}, after
		}
		return &operand{start: t, end: t.AddDate(0, 0, 1)}, end
	}
	if t, err := time.Parse(time.DateOnly, s.word(i)); err == nil {
		return day(t, i+1)
	}
	american, err1 := time.Parse("1/2/2006", s.word(i))
	european, err2 := time.Parse("2/1/2006", s.word(i))
	switch {
	case err1 == nil && err2 == nil && !american.Equal(european):
		return &operand{problem: "may have the day or the month first; write it as YYYY-MM-DD"}, i + 1
	case err1 == nil:
		return day(american, i+1)
	case err2 == nil:
		return day(european, i+1)
	}
	dayOfMonth, end := s.readDayOfMonth(i)
	if dayOfMonth > 0 && s.word(end) == "of" {
		end++
	}
	o := calendarWord(s.word(end))
	if o == nil || o.calendar != months || len(o.ordinals) > 1 {
		return nil, 0
	}
	if end++; dayOfMonth == 0 {
		dayOfMonth, end = s.readDayOfMonth(end)
	}
	at := end
	if listed(", of", s.word(at)) {
		at++
	}
	year, _ := strconv.Atoi(s.word(at))
	hasYear := year >= firstYear && year <= lastYear && slices.ContainsFunc(s.columns, (*column).isDated)
	start := time.Date(year, time.Month(o.ordinals[0]), max(dayOfMonth, 1), 0, 0, 0, 0, time.UTC)
	switch {
	case dayOfMonth > 0 && start.Day() != dayOfMonth:
		return &operand{problem: "is not a date"}, end
	case hasYear && dayOfMonth > 0:
		return day(start, at+1)
	case hasYear:
		return &operand{start: start, end: start.AddDate(0, 1, 0)}, at + 1
	case dayOfMonth > 0:
		return &operand{calendar: days, ordinals: o.ordinals, number: float64(dayOfMonth)}, end
	}
	return nil, 0
}

func (s *sentence) readDayOfMonth(i int) (day, end int) {
	day, _ = strconv.Atoi(s.word(i))
	if o := numberWords()[s.word(i)]; o.ordinal {
		day = int(o.number)
	}
	if day < 1 || day > 31 || units()[s.word(i+1)] != nil {
		return 0, i
	}
	if listed("st nd rd th", s.word(i+1)) {
		i++
	}
	return day, i + 1
}
