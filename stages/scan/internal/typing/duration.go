package typing

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A durationForm is one way to write a length of time. Its pattern's groups are the sign, days, hours, minutes and
// seconds.
type durationForm struct {
	pattern *regexp.Regexp
	// signsDays says that the sign is the days' alone, as in "-1 days +23:00:00", which is minus an hour.
	signsDays bool
}

var durationForms = sync.OnceValue(func() []durationForm {
	const amount = `(\d+(?:\.\d+)?)`
	part := func(unit string) string { return `(?:` + amount + unit + `)?` }
	return []durationForm{
		{pattern: regexp.MustCompile(`^(-?)()(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)},
		{pattern: regexp.MustCompile(`^(-?)P` + part("D") + `(?:T` + part("H") + part("M") + part("S") + `)?$`)},
		{pattern: regexp.MustCompile(`^P(-)(\d+)DT` + part("H") + part("M") + part("S") + `$`), signsDays: true},
		{pattern: regexp.MustCompile(`^(-?)(\d+) days?(?:,? \+?(\d\d?):(\d\d):(\d\d(?:\.\d+)?))?$`), signsDays: true},
		{pattern: regexp.MustCompile(`^(-?)` + part(" ?(?:d|days?) ?") + part(" ?(?:h|hrs?|hours?) ?") +
			part(" ?(?:m|mins?|minutes?) ?") + part(" ?(?:s|secs?|seconds?)") + `$`)},
	}
})

// parseDuration reads 27:15:00, PT1H30M, "2 days 01:30:00" or "1h 30m" as seconds.
func parseDuration(text string) (seconds float64, ok bool) {
	if len(text) > maxValueBytes || !strings.ContainsAny(text, "0123456789") {
		return 0, false
	}
	for _, form := range durationForms() {
		groups := form.pattern.FindStringSubmatch(text)
		if groups == nil {
			continue
		}
		for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
			amount, _ := strconv.ParseFloat(groups[2+i], 64) // zero if the part is left out
			if groups[1] == "-" && (i == 0 || !form.signsDays) {
				amount = -amount
			}
			seconds += amount * unit.Seconds()
		}
		return seconds, true
	}
	return 0, false
}

// parseDottedClock reads 18.30.00 as a time of day.
func parseDottedClock(text string) (moment, bool) {
	if len(text) > len("18.30.00") || strings.Count(text, ".") != 2 {
		return moment{}, false
	}
	return parseMoment(strings.ReplaceAll(text, ".", ":"))
}

// A wholeForm is a spelling that overlaps with others, as 01:30:00 may be a duration and 10.11.12 a time. It is
// taken only if all of a column's fields have it.
type wholeForm struct {
	ruledOut bool
	// fits counts the fields that have the form, and needs those that are no value otherwise.
	fits, needs int64
}

func (f *wholeForm) see(text string, has func(string) bool) {
	switch {
	case f.ruledOut:
	case has(text):
		f.fits++
		if !IsValue(text) && len(text) > len("3d") {
			f.needs++
		}
	case markerStrength(text) != sureMarker:
		f.ruledOut = true
	}
}

func (f *wholeForm) possible() bool { return !f.ruledOut && f.fits > 0 }

func (f *wholeForm) needed() bool { return f.possible() && f.needs > 0 }

func isDuration(text string) bool {
	_, ok := parseDuration(text)
	return ok
}

func isDottedClock(text string) bool {
	_, ok := parseDottedClock(text)
	return ok
}

// settleWholeForm reads the column as durations or as times with dots, if that is what all of its fields are.
func (p *Profile) settleWholeForm(parser *Parser) bool {
	known := p.knownKind()
	asNumbers := isNumeric(known) && p.durations.possible() && p.numbers.count < p.durations.fits
	switch {
	case asNumbers, known == "" && p.durations.needed():
		parser.Kind, parser.Unit, parser.durations = arrowbn.Number, "seconds", true
		parser.Doubtful = known == ""
		parser.note("durations were read as seconds")
	case known == arrowbn.Time && p.dottedClocks.possible(), known == "" && p.dottedClocks.needed():
		parser.Kind, parser.moment = arrowbn.Time, parseDottedClock
	default:
		return false
	}
	return true
}
