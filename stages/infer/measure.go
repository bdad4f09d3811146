package infer

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A Measure is a number with its interval and its two sources. A date or a time is in seconds, as SQL's epoch
// gives it.
type Measure struct {
	// Value is the best estimate. It is nil where there is no value to aggregate.
	Value *float64 `json:"value"`
	// Low and High bound a 90% interval that holds Value, and equal it where it is exact. They are nil where
	// nothing tells how far off it may be.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// Network is the network's own answer. It is nil for what the network cannot tell, such as a maximum.
	Network *float64 `json:"network"`
	// Counted is what SQL gives on the matching rows. It is nil without kept rows, and where SQL gives NULL.
	Counted *float64 `json:"counted"`
	// Text writes Value out, if it is a date or a time.
	Text string `json:"text,omitempty"`

	// clock is the field of a date or a time, and otherwise nil.
	clock *arrowbn.Field
	exact bool
}

// Exact reports whether the value is a fact that was counted on every row, and no estimate.
func (m Measure) Exact() bool { return m.exact }

// Format writes one of the measure's numbers for people.
func (m Measure) Format(x *float64) string {
	switch {
	case x == nil:
		return "NULL"
	case m.clock == nil:
		return FormatNumber(*x, m.Exact() && x != m.Network)
	case m.clock.Kind == arrowbn.Date:
		return m.clock.Format(arrowbn.Value{Number: math.Floor(*x / secondsInDay)})
	case m.Exact() && x != m.Network:
		return m.clock.Format(arrowbn.Value{Number: math.Round(*x * microsInSecond)})
	}
	return m.clock.Format(arrowbn.Value{Number: math.Round(*x) * microsInSecond})
}

// FormatNumber writes a number with commas between its thousands. It gives an estimate two decimals or four
// significant digits, whichever is more, and an exact number all the digits that adding up leaves sound.
func FormatNumber(x float64, exact bool) string {
	const estimateDigits, exactDigits = 4, 12
	size := math.Abs(x)
	if size == 0 {
		return "0"
	}
	digits, leastDecimals := estimateDigits, 2
	if exact {
		digits = exactDigits
	}
	if size < 1e-6 || size >= 1e18 {
		return strconv.FormatFloat(x, 'g', digits, 64)
	}
	if size >= 1e5 && !exact {
		leastDecimals = 0
	}
	decimals := max(leastDecimals, digits-1-int(math.Floor(math.Log10(size))))
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', decimals, 64), ".")
	units, _ := strconv.ParseInt(whole, 10, 64) // it has at most 18 digits
	text := strings.TrimSuffix(humanize.Comma(units)+"."+strings.TrimRight(fraction, "0"), ".")
	if x < 0 {
		return "-" + text
	}
	return text
}

const (
	secondsInDay   = 24 * 60 * 60
	microsInSecond = 1e6
)

// inSeconds converts a date or a time to seconds, and leaves any other number alone.
func inSeconds(kind arrowbn.Kind, x float64) float64 {
	switch kind {
	case arrowbn.Date:
		return x * secondsInDay
	case arrowbn.Timestamp, arrowbn.Time:
		return x / microsInSecond
	}
	return x
}

// exactly is the measure of a number that was counted on every row.
func exactly(x float64) Measure {
	return Measure{Value: new(x), Low: new(x), High: new(x), Counted: new(x), exact: true}
}

// setInterval gives the measure an interval, stretched to hold its value.
func (m *Measure) setInterval(low, high float64) {
	m.Low, m.High = new(min(low, *m.Value)), new(max(high, *m.Value))
}

// isFinite reports whether each of the measure's numbers is absent or finite.
func (m Measure) isFinite() bool {
	for _, x := range []*float64{m.Value, m.Low, m.High, m.Network, m.Counted} {
		if x != nil && !isFinite(*x) {
			return false
		}
	}
	return true
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// AsMeasure writes a probability as a measure, given the number of rows that its hits are among, which may be nil.
func (e Estimate) AsMeasure(matched *int64) Measure {
	m := Measure{Value: &e.Probability, Low: e.Low, High: e.High, Network: &e.Network}
	if matched != nil && *matched > 0 && e.Hits != nil {
		m.Counted = new(float64(*e.Hits) / float64(*matched))
	}
	return m
}
