package typing

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

var monthLayouts = []string{
	"2006-01", "2006/01", "2006M01", "01/2006", "1/2006", "01-2006",
	"Jan 2006", "January 2006", "Jan-2006", "January-2006", "2006 Jan", "2006-Jan", "2006 January",
}

// parseMonth reads a month of a year, such as 2024-01 or Jan 2024, as its first day.
func parseMonth(text string) (m moment, ok bool) {
	if len(text) < len("1/2006") || len(text) > len("September 2006") {
		return m, false
	}
	if !strings.Contains(text, "19") && !strings.Contains(text, "20") && !strings.Contains(text, "18") {
		return m, false // which spares most words the layouts
	}
	for _, layout := range monthLayouts {
		t, err := time.Parse(layout, text)
		if err == nil && 1800 <= t.Year() && t.Year() < 2100 {
			m.hasDate, m.wholeMonth = true, true
			m.maySpanYears = (layout == "2006-01" || layout == "2006/01") && int(t.Month()) == (t.Year()+1)%100
			m.setDate(t.Year(), int(t.Month()), 1)
			return m, true
		}
	}
	return m, false
}

// zoneHours has the offsets of the abbreviations that stand for one zone.
var zoneHours = map[string]float64{
	"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
	"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2,
	"HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11,
	"NZST": 12, "NZDT": 13,
}

// zonesByName holds the IANA zones that have been loaded.
var zonesByName sync.Map

func zoneNamed(name string) *time.Location {
	if zone, ok := zonesByName.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zonesByName.Store(strings.Clone(name), zone)
	return zone
}

// placeInZone gives an offset to a timestamp that names its zone. An abbreviation is looked up first in the
// table's own zone, since CST is in both Chicago and Shanghai. It returns false if the name is not known.
func (m *moment) placeInZone(home *time.Location) bool {
	wall := time.UnixMicro(m.days[0]*microsPerDay + m.micros).UTC()
	for _, month := range []time.Month{time.January, time.July} {
		name, offset := time.Date(max(wall.Year(), 1970), month, 1, 0, 0, 0, 0, home).Zone()
		if name == m.zoneName {
			m.offset = int64(offset)
			return true
		}
	}
	hours, ok := zoneHours[m.zoneName]
	m.offset = int64(hours * 3600)
	return ok
}

// yearLast matches the timestamps of C, Java and the date command: Tue Jan  5 10:00:00 EST 2024.
var yearLast = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$`)
})

// parseField reads what parseMoment does, and the spellings that count only within a column: a header may well
// have the names of months.
func parseField(text string) (moment, bool) {
	if m, ok := parseMoment(text); ok {
		return m, true
	}
	if len(text) >= len("Tue Jan 5 10:00:00 2024") && len(text) <= maxValueBytes && text[3] == ' ' {
		return parseMoment(yearLast().ReplaceAllString(text, "$1 $3 $2"))
	}
	return parseMonth(text)
}

// inZones makes a reader of timestamps give offsets to those that name their zone by an abbreviation.
func inZones(parse func(string) (moment, bool), home *time.Location) func(string) (moment, bool) {
	return func(text string) (moment, bool) {
		m, ok := parse(text)
		if ok && m.zoneName != "" && m.placeInZone(home) {
			m.zoneName = ""
		}
		return m, ok
	}
}
