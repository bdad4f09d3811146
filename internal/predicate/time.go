package predicate

import (
	"math"
	"strings"
	"time"
)

const (
	second = 1e6
	day    = 24 * 60 * 60 * second
)

// Micros holds a timestamp in a float64. Far from 1970 that rounds it by some microseconds, but never up into
// the next second: 9999-12-31 23:59:59.999999, with which warehouses mark a current row, keeps its day.
func Micros(micros int64) float64 {
	x := float64(micros)
	if math.Abs(x) >= ExactIntegers && int64(x) > micros && int64(x)%int64(second) == 0 {
		return math.Nextafter(x, math.Inf(-1))
	}
	return x
}

// castDated converts between dates, wall-clock timestamps and instants, or takes the time of day.
func castDated(x float64, from, to Kind, zone *time.Location) float64 {
	if math.IsInf(x, 0) && to != Time {
		return x
	}
	switch from {
	case Date:
		x *= day
	case Instant:
		x += offsetAt(x, zone)
	}
	switch to {
	case Date:
		return dayOf(x)
	case Instant:
		return instantOf(x, zone)
	case Time:
		return x - dayOf(x)*day
	}
	return x
}

// dayOf corrects the division, which rounds the last microsecond of a day up to the next.
func dayOf(x float64) float64 {
	days := math.Floor(x / day)
	if days*day > x {
		days--
	}
	return days
}

func offsetAt(instant float64, zone *time.Location) float64 {
	_, offset := time.UnixMicro(int64(instant)).In(zone).Zone()
	return float64(offset) * second
}

// instantOf follows DuckDB where clocks change: a repeated time is the later one, and a skipped time keeps
// the earlier offset.
func instantOf(wall float64, zone *time.Location) float64 {
	if later := offsetAt(wall+day, zone); offsetAt(wall-later, zone) == later {
		return wall - later
	}
	return wall - offsetAt(wall-day, zone)
}

// A clockReader reads the parts of a date or time. Once bad is set, its results mean nothing.
type clockReader struct {
	rest string
	bad  bool
}

func (r *clockReader) accept(chars string) bool {
	if r.rest == "" || strings.IndexByte(chars, r.rest[0]) < 0 {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *clockReader) expect(chars string) { r.bad = !r.accept(chars) || r.bad }

func (r *clockReader) number(fewestDigits, mostDigits, limit int) int {
	n, digits := 0, 0
	for ; digits < min(mostDigits, len(r.rest)) && isDigit(r.rest[digits]); digits++ {
		n = n*10 + int(r.rest[digits]-'0')
	}
	r.rest, r.bad = r.rest[digits:], r.bad || digits < fewestDigits || n > limit
	return n
}

// date wants four digits of year, or '01/02/03' would be read as a day in the year 1.
func (r *clockReader) date() float64 {
	year := r.number(4, 4, 9999)
	r.expect("-/")
	month := time.Month(r.number(1, 2, 12))
	r.expect("-/")
	t := time.Date(year, month, r.number(1, 2, 31), 0, 0, 0, 0, time.UTC)
	r.bad = r.bad || t.Month() != month
	return float64(t.UnixMicro())
}

func (r *clockReader) time() float64 {
	seconds := r.number(1, 2, 24) * 3600
	r.expect(":")
	seconds += r.number(1, 2, 59) * 60
	micros := 0
	if r.accept(":") {
		seconds += r.number(1, 2, 59)
		if r.accept(".") {
			for unit := 100_000; r.rest != "" && isDigit(r.rest[0]); unit /= 10 {
				micros += r.number(1, 1, 9) * unit
			}
		}
	}
	x := float64(seconds)*second + float64(micros)
	r.bad = r.bad || x > day
	return x
}

// zone reads what ends a timestamp: nothing, Z, an offset or a zone's name.
func (r *clockReader) zone() *time.Location {
	if r.rest == "" {
		return nil
	}
	if r.rest == "Z" {
		return time.UTC
	}
	if name, named := strings.CutPrefix(r.rest, " "); named {
		zone, err := time.LoadLocation(name)
		r.bad = r.bad || err != nil || name == "Local"
		return zone
	}
	west := r.rest[0] == '-'
	r.expect("+-")
	offset := r.number(2, 2, 23) * 3600
	if r.accept(":") || r.rest != "" {
		offset += r.number(2, 2, 59) * 60
	}
	if r.bad = r.bad || r.rest != ""; west {
		offset = -offset
	}
	return time.FixedZone("", offset)
}

// readDated reads a date or timestamp. As in DuckDB, only an Instant heeds an offset, and a Date drops the time.
func readDated(text string, to Kind, zone *time.Location) (float64, error) {
	switch strings.ToLower(text) {
	case "infinity":
		return math.Inf(1), nil
	case "-infinity":
		return math.Inf(-1), nil
	case "epoch":
		return 0, nil
	}
	r := clockReader{rest: text}
	midnight, clock := r.date(), 0.0
	if r.rest != "" {
		r.expect(" T")
		clock = r.time()
		if written := r.zone(); written != nil {
			zone = written
		}
	}
	if r.bad {
		return 0, errUnreadable
	}
	if to == Date {
		clock = 0
	}
	return castDated(Micros(int64(midnight)+int64(clock)), Timestamp, to, zone), nil
}

func readTime(text string) (float64, error) {
	r := clockReader{rest: text}
	x := r.time()
	if r.zone(); r.bad {
		return 0, errUnreadable
	}
	return x, nil
}
