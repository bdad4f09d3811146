package discretize

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

const secondsPerDay = 24 * 60 * 60

func temporal(f *arrowbn.Field) bool {
	return f.Kind == arrowbn.Date || f.Kind == arrowbn.Timestamp || f.Kind == arrowbn.Time
}

// roundest returns the number x with low < x <= high that people find easiest to read.
func roundest(f *arrowbn.Field, low, high float64) float64 {
	if temporal(f) {
		return roundestInstant(f, low, high)
	}
	if low < 0 && high >= 0 {
		return 0
	}
	size := max(math.Abs(low), math.Abs(high))
	if !(low < high) || math.IsInf(size, 0) {
		return high
	}
	const digits = 16 // about all that a float64 has
	top := int(math.Floor(math.Log10(size))) + 1
	for exponent := top; exponent >= top-digits; exponent-- {
		for _, step := range []float64{10, 5, 2} {
			// The quotient may come out just under a whole number, so the next multiple is tried too.
			multiple := math.Floor(high / (step * math.Pow10(exponent-1)))
			for _, m := range []float64{multiple + 1, multiple} {
				if x := decimal(f, m*step, exponent-1); low < x && x <= high {
					return x
				}
			}
		}
	}
	return high
}

// decimal returns the number nearest to mantissa * 10^exponent at the field's precision, or NaN.
func decimal(f *arrowbn.Field, mantissa float64, exponent int) float64 {
	x, err := strconv.ParseFloat(strconv.FormatFloat(mantissa, 'f', 0, 64)+"e"+strconv.Itoa(exponent), precision(f))
	if err != nil {
		return math.NaN()
	}
	return x
}

func precision(f *arrowbn.Field) int {
	if f.SQLType == "FLOAT" {
		return 32
	}
	return 64
}

// roundestInstant prefers the start of a year, then of a month, a day, an hour and so on.
func roundestInstant(f *arrowbn.Field, low, high float64) float64 {
	t := f.Instant(math.Floor(high))
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	at := func(month time.Month, day, hour, minute, second int) time.Time {
		return time.Date(year, month, day, hour, minute, second, 0, t.Location())
	}
	for _, candidate := range []time.Time{
		at(1, 1, 0, 0, 0), at(month, 1, 0, 0, 0), at(month, day, 0, 0, 0), at(month, day, hour, 0, 0),
		at(month, day, hour, minute/15*15, 0), at(month, day, hour, minute, 0), at(month, day, hour, minute, second),
	} {
		if x := numberOf(f, candidate); low < x && x <= high {
			return x
		}
	}
	return high
}

// numberOf undoes Field.Instant.
func numberOf(f *arrowbn.Field, t time.Time) float64 {
	if f.Kind == arrowbn.Date {
		return math.Floor(float64(t.Unix()) / secondsPerDay)
	}
	return float64(t.UnixMicro())
}

// parseCuts reads the user's cuts for a column.
func parseCuts(f *arrowbn.Field, texts []string) ([]float64, error) {
	if f.Kind == arrowbn.Text || f.Kind == arrowbn.Boolean {
		return nil, fault.Input("column %q is %s, and only numbers, dates and times take cuts", f.Name, f.Kind)
	}
	cuts := make([]float64, len(texts))
	for i, text := range texts {
		cut, ok := parseCut(f, strings.TrimSpace(text))
		if !ok {
			return nil, fault.Input("cut %q of column %q is not a %s; write it like %s", text, f.Name, f.Kind, f.Format(arrowbn.Value{}))
		}
		if i > 0 && cut <= cuts[i-1] {
			return nil, fault.Input("the cuts of column %q must rise, but %s follows %s", f.Name, text, texts[i-1])
		}
		cuts[i] = cut
	}
	return cuts, nil
}

func parseCut(f *arrowbn.Field, text string) (float64, bool) {
	layouts := []string{time.DateOnly}
	switch f.Kind {
	case arrowbn.Date:
	case arrowbn.Time:
		text, layouts = "1970-01-01 "+text, []string{time.DateTime, "2006-01-02 15:04"}
	case arrowbn.Timestamp:
		layouts = append(layouts, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", time.RFC3339)
	default:
		x, err := strconv.ParseFloat(text, precision(f))
		if f.Kind == arrowbn.Integer {
			x = math.Ceil(x)
		}
		return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, f.Instant(0).Location()); err == nil {
			return numberOf(f, t), true
		}
	}
	return 0, false
}
