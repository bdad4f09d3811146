package typing

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The two orders of a date that starts with its day and month in digits.
const (
	dayFirst = iota
	monthFirst
)

const microsPerDay = 24 * 60 * 60 * 1_000_000

// A moment is a date, a time of day, or both.
type moment struct {
	// days counts from 1970-01-01, in each order in which the date is valid.
	days             [2]int64
	valid            [2]bool
	hasDate, hasTime bool
	micros           int64 // since midnight
	zoned            bool
	offset           int64 // seconds east of UTC
	// shortYear says that the date's last part has two digits, and was read as its year. parts are then as written.
	shortYear bool
	parts     [3]datePart
	// zoneName is an abbreviation whose offset is yet to be found, and location a zone that the field names in full.
	zoneName string
	location *time.Location
	// wholeMonth marks a month with no day, and maySpanYears one such as 2005-06, which is also a season.
	wholeMonth, maySpanYears bool
}

func (m *moment) ambiguous() bool {
	return m.valid[dayFirst] && m.valid[monthFirst] && m.days[dayFirst] != m.days[monthFirst]
}

// A scanner reads a field from left to right.
type scanner struct{ rest string }

// digits reads up to most digits, and returns how many there were.
func (s *scanner) digits(most int) (value, count int) {
	for count < most && count < len(s.rest) && isDigit(s.rest[count]) {
		value, count = 10*value+int(s.rest[count]-'0'), count+1
	}
	s.rest = s.rest[count:]
	return value, count
}

// take reads a prefix in any letter case, if it is there.
func (s *scanner) take(prefix string) bool {
	found := len(s.rest) >= len(prefix) && strings.EqualFold(s.rest[:len(prefix)], prefix)
	if found {
		s.rest = s.rest[len(prefix):]
	}
	return found
}

// skip reads any run of the given characters, and returns it.
func (s *scanner) skip(set string) string {
	n := 0
	for n < len(s.rest) && strings.IndexByte(set, s.rest[n]) >= 0 {
		n++
	}
	run := s.rest[:n]
	s.rest = s.rest[n:]
	return run
}

var (
	monthNames = strings.Fields("january february march april may june july august september october november december")
	dayNames   = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// name reads one of names, or three or more of its first letters, and returns its position from 1, or 0.
func (s *scanner) name(names []string) int {
	n := 0
	for n < len(s.rest) && 'a' <= s.rest[n]|0x20 && s.rest[n]|0x20 <= 'z' {
		n++
	}
	for i, name := range names {
		if n >= 3 && n <= len(name) && s.take(name[:n]) {
			return i + 1
		}
	}
	return 0
}

func parseMoment(text string) (m moment, ok bool) {
	if len(text) < 4 || len(text) > maxValueBytes {
		return m, false
	}
	text = plainForms(text)
	s := scanner{text}
	if strings.Contains(text[:min(3, len(text))], ":") {
		m.valid = [2]bool{true, true}
		return m, s.clock(&m) && s.rest == ""
	}
	if !s.date(&m) {
		return m, false
	}
	if s.rest == "" {
		return m, true
	}
	if !s.take("T") && s.skip(", -") == "" {
		return m, false
	}
	return m, s.clock(&m) && s.zone(&m) && s.rest == ""
}

// A datePart is a run of digits, or a month's name, which has none.
type datePart struct{ value, digits int }

func (s *scanner) date(m *moment) bool {
	if s.name(dayNames) > 0 {
		s.skip(",. ")
	}
	var parts [3]datePart
	var between [2]string
	for i := range parts {
		p := &parts[i]
		if p.value, p.digits = s.digits(4); p.digits == 0 {
			if p.value = s.name(monthNames); p.value == 0 {
				return false
			}
		}
		if i < 2 {
			_ = p.digits > 0 && (s.take("st") || s.take("nd") || s.take("rd") || s.take("th"))
			between[i] = s.skip("-/., ")
		}
	}
	a, b, c := parts[0], parts[1], parts[2]
	if a.digits > 0 && b.digits > 0 && (between[0] != between[1] || strings.Trim(between[0], "-/.") != "" && between[0] != ". " || between[0] == "") {
		return false
	}
	m.hasDate = true
	if a.digits == 4 {
		m.setDate(a.value, b.value, c.value)
		return m.valid[0] && b.digits <= 2 && (c.digits == 1 || c.digits == 2)
	}
	// 1.2.10 is a version and 1-2-10 a score, but 01.02.10 and 1/2/10 are dates.
	padded := a.digits != 1 && b.digits != 1
	namesMonth := a.digits == 0 || b.digits == 0
	m.shortYear = c.digits == 2 && (between[0] == "/" || padded || namesMonth)
	if m.shortYear {
		m.parts = parts
		c.value += 1900 + 100*((168-c.value)/100) // 69 is 1969, and 68 is 2068
	} else if c.digits != 4 {
		return false
	}
	switch {
	case a.digits > 2 || b.digits > 2 || a.digits+b.digits == 0:
		return false
	case a.digits == 0:
		m.setDate(c.value, a.value, b.value)
	case b.digits == 0:
		m.setDate(c.value, b.value, a.value)
	default:
		m.days[dayFirst], m.valid[dayFirst] = daysOf(c.value, b.value, a.value)
		m.days[monthFirst], m.valid[monthFirst] = daysOf(c.value, a.value, b.value)
	}
	return m.valid[dayFirst] || m.valid[monthFirst]
}

func (m *moment) setDate(year, month, day int) {
	days, valid := daysOf(year, month, day)
	m.days, m.valid = [2]int64{days, days}, [2]bool{valid, valid}
}

func daysOf(year, month, day int) (days int64, valid bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.Unix() / (24 * 60 * 60), 1 <= month && month <= 12 && t.Day() == day
}

func (s *scanner) clock(m *moment) bool {
	hour, n := s.digits(2)
	mark := ":"
	if m.hasDate && strings.HasPrefix(s.rest, ".") {
		mark = "."
	}
	if n == 0 || !s.take(mark) {
		return false
	}
	minute, n := s.digits(2)
	var second, micros int
	if n == 2 && s.take(mark) {
		if second, n = s.digits(2); s.take(".") || s.take(",") {
			var places int
			micros, places = s.digits(6)
			micros *= int(math.Pow10(6 - places))
			s.skip("0123456789")
		}
	}
	s.skip(" ")
	if pm := s.take("pm") || s.take("p.m."); pm || s.take("am") || s.take("a.m.") {
		if hour > 12 {
			return false
		}
		if hour %= 12; pm {
			hour += 12
		}
	}
	m.hasTime, m.micros = true, int64(hour*3600+minute*60+second)*1_000_000+int64(micros)
	return n == 2 && minute < 60 && second < 60 && (hour < 24 || m.hasDate && m.micros == microsPerDay)
}

func (s *scanner) zone(m *moment) bool {
	s.skip(" ")
	m.zoned = s.take("Z") || s.take("UTC") || s.take("GMT")
	west := s.take("-")
	if !west && !s.take("+") {
		return s.zoneName(m)
	}
	hours, n := s.digits(2)
	s.take(":")
	minutes, k := s.digits(2)
	if s.skip(" "); isAbbreviation(s.rest) || (strings.HasPrefix(s.rest, "[") && strings.HasSuffix(s.rest, "]")) {
		s.rest = "" // the offset says it all
	}
	if m.zoned, m.offset = true, int64(hours*3600+minutes*60); west {
		m.offset = -m.offset
	}
	return n > 0 && k != 1 && hours <= 18 && minutes < 60
}

// zoneName reads EST or America/New_York, if either ends the field.
func (s *scanner) zoneName(m *moment) bool {
	name := strings.Trim(s.rest, "[]")
	switch {
	case name == "":
		return true
	case m.zoned: // Z[UTC]
		if name != "UTC" {
			return false
		}
	case isAbbreviation(name):
		m.zoneName = name
	case strings.Contains(name, "/"):
		if m.location = zoneNamed(name); m.location == nil {
			return false
		}
	default:
		return false
	}
	m.zoned, s.rest = true, ""
	return true
}

func isAbbreviation(text string) bool {
	_, known := zoneHours[text]
	endsAsZonesDo := strings.HasSuffix(text, "T") && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	return known || text == "UTC" || (endsAsZonesDo && 3 <= len(text) && len(text) <= 4)
}

// momentAt returns the moment that lies so many microseconds after 1970-01-01 00:00.
func momentAt(micros int64) moment {
	days := micros / microsPerDay
	if micros%microsPerDay < 0 {
		days--
	}
	m := moment{days: [2]int64{days, days}, valid: [2]bool{true, true}, hasDate: true, micros: micros - days*microsPerDay}
	m.hasTime = m.micros != 0
	return m
}

// ExcelEpoch is the serial number of 1970-01-01 in a spreadsheet that counts days from 1900.
const ExcelEpoch = 25569

// momentParser returns the reader for a date format.
func momentParser(format string) (func(string) (moment, bool), error) {
	switch format {
	case "", "dmy", "mdy":
		return parseField, nil
	case "excel":
		return countParser(ExcelEpoch, microsPerDay/1000, false), nil
	case "unix":
		return countParser(0, 1000, true), nil
	case "unix_ms":
		return countParser(0, 1, true), nil
	}
	return patternParser(format)
}

// countParser reads a count of units, each so many milliseconds long, in which 1970 starts at epoch.
func countParser(epoch, millis float64, instant bool) func(string) (moment, bool) {
	const year10000 = 253402300800000
	return func(text string) (moment, bool) {
		x, err := strconv.ParseFloat(text, 64)
		x = math.Round((x - epoch) * millis)
		if err != nil || !(math.Abs(x) < year10000) {
			return moment{}, false
		}
		m := momentAt(int64(x) * 1000)
		m.zoned, m.hasTime = instant, m.hasTime || instant
		return m, true
	}
}

var directives = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'j': "002", 'b': "Jan", 'B': "January", 'a': "Mon", 'A': "Monday",
	'H': "15", 'I': "03", 'M': "04", 'S': "05", 'f': "999999", 'p': "PM", 'z': "Z0700", '%': "%",
}

// patternParser reads by a strptime pattern, in which a number that stands apart may lack its leading zero.
func patternParser(pattern string) (func(string) (moment, bool), error) {
	var layout strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] != '%' && !isDigit(pattern[i]) {
			layout.WriteByte(pattern[i])
			continue
		}
		if i++; pattern[i-1] != '%' || i == len(pattern) || directives[pattern[i]] == "" {
			return nil, fmt.Errorf("date format %q may hold no digits, and only %%Y %%y %%m %%d %%j %%b %%B %%a %%A %%H %%I %%M %%S %%f %%p %%z", pattern)
		}
		part := directives[pattern[i]]
		apart := !strings.HasPrefix(pattern[i+1:], "%") && (i < 3 || pattern[i-3] != '%') && !strings.HasSuffix(pattern[:i-1], "_")
		if apart && strings.IndexByte("mdI", pattern[i]) >= 0 {
			part = part[1:]
		}
		layout.WriteString(part)
	}
	has := func(letters string) bool {
		return strings.ContainsFunc(letters, func(r rune) bool { return strings.Contains(pattern, "%"+string(r)) })
	}
	hasDate, hasTime, zoned := has("Yy"), has("HI"), has("z")
	if !hasDate && (!hasTime || has("mdjbB")) {
		return nil, fmt.Errorf("date format %q is unknown; use dmy, mdy, excel, unix, unix_ms, or a pattern with a year such as %%d/%%m/%%Y", pattern)
	}
	layouts := []string{layout.String(), strings.Replace(layout.String(), "Z0700", "Z07:00", 1)}
	return func(text string) (moment, bool) {
		for _, layout := range layouts {
			if t, err := time.Parse(layout, text); err == nil {
				_, offset := t.Zone()
				m := momentAt(t.UnixMicro() + int64(offset)*1_000_000)
				m.hasDate, m.hasTime, m.zoned, m.offset = hasDate, hasTime, zoned, int64(offset)
				return m, true
			}
		}
		return moment{}, false
	}, nil
}

// CheckDateFormat returns what is wrong with a date format, or nil.
func CheckDateFormat(format string) error {
	_, err := momentParser(format)
	return err
}
