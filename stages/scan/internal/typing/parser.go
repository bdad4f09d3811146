package typing

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A Parser reads the fields that its profile saw. It serves one goroutine.
type Parser struct {
	Kind arrowbn.Kind
	// Zoned says that timestamps are instants.
	Zoned bool
	// Monthly says that the dates are months, which have no weekday.
	Monthly bool
	Unit    string
	// Spelling is the decimal mark or the order of dates, if any field depends on it, or the markers of text.
	Spelling string
	// Note says how the column is read, where that is not plain. Doubtful says that the user should see it.
	Note     string
	Doubtful bool
	// DropsWords says that some words will be read as NULL that need not mean a missing value.
	DropsWords bool
	// Markers counts the fields read as NULL so far.
	Markers map[string]int64

	forced    bool
	durations bool
	style     int
	marked    markerSet
	moment    func(string) (moment, bool)
	zone      *time.Location
}

// Verbatim returns a parser that keeps every field as text.
func Verbatim() *Parser { return &Parser{Kind: arrowbn.Text} }

func (p *Parser) note(format string, args ...any) {
	p.Note = strings.TrimPrefix(p.Note+"; "+fmt.Sprintf(format, args...), "; ")
}

// A Value is a field that has been read. A Number is in Float, Text is the field itself, and every other
// kind is in Int, in that kind's unit.
type Value struct {
	Null  bool
	Int   int64
	Float float64
}

// Parse reads a clean field. It fails only where the kind was forced.
func (p *Parser) Parse(text string, at *Position) (Value, error) {
	if text == "" {
		return Value{Null: true}, nil
	}
	if !p.marked.has(text) {
		if value, ok := p.read(text); ok {
			return value, nil
		}
		if p.forced && markerStrength(text) == notMarker {
			return Value{}, fmt.Errorf("%.60q on %s is not of type %s; correct it, list it under the column's markers, or change its type or date_format", text, at, p.Kind)
		}
	}
	if p.Markers == nil {
		p.Markers = map[string]int64{}
	}
	p.Markers[strings.Clone(text)]++
	return Value{Null: true}, nil
}

func (p *Parser) read(text string) (Value, bool) {
	switch p.Kind {
	case arrowbn.Text:
		return Value{}, true
	case arrowbn.Boolean:
		return p.readBoolean(text)
	case arrowbn.Integer, arrowbn.Number:
		if p.durations {
			seconds, ok := parseDuration(text)
			return Value{Float: seconds}, ok
		}
		if x, ok := plainInteger(text); ok {
			return Value{Int: x, Float: float64(x)}, true
		}
		n, _ := parseNumber(text)
		x := n.value[p.style]
		fits := p.Kind == arrowbn.Number || x == math.Trunc(x) && math.Abs(x) < predicate.ExactIntegers
		return Value{Int: int64(x), Float: x}, n.valid[p.style] && fits
	}
	m, ok := p.moment(text)
	if !ok || !m.valid[p.style] {
		return Value{}, false
	}
	switch p.Kind {
	case arrowbn.Time:
		return Value{Int: m.micros}, m.hasTime && m.micros < microsPerDay
	case arrowbn.Date:
		return Value{Int: m.days[p.style]}, m.hasDate
	}
	micros := m.days[p.style]*microsPerDay + m.micros - m.offset*1_000_000
	zone := m.location
	if p.Zoned && !m.zoned {
		zone = p.zone
	}
	if zone != nil {
		t := time.UnixMicro(micros).UTC()
		micros = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UnixMicro()
	}
	return Value{Int: micros}, m.hasDate
}

func (p *Parser) readBoolean(text string) (Value, bool) {
	value, ok := parseBoolean(text)
	if !ok && p.forced {
		switch strings.ToLower(text) {
		case "1", "1.0", "yes", "y", "t":
			value, ok = true, true
		case "0", "0.0", "no", "n", "f":
			ok = true
		}
	}
	if value {
		return Value{Int: 1}, ok
	}
	return Value{}, ok
}
