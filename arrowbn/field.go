package arrowbn

import (
	"math"
	"strconv"
	"time"
)

// Kind says how a column's values are held and compared. Every kind but Text is held as a float64.
type Kind string

// The kinds of column.
const (
	Number    Kind = "number"
	Integer   Kind = "integer"   // whole numbers within ±2^53
	Boolean   Kind = "boolean"   // 0 or 1
	Text      Kind = "text"      // categories, compared byte by byte
	Date      Kind = "date"      // days since 1970-01-01
	Timestamp Kind = "timestamp" // microseconds since 1970-01-01 00:00
	Time      Kind = "time"      // microseconds since midnight
)

// Derivation names the part of a date or timestamp that a derived column holds.
type Derivation string

// The derivations. Each gives an Integer.
const (
	Month   Derivation = "month"   // 1 to 12
	Weekday Derivation = "weekday" // 1 is Monday and 7 is Sunday, as in SQL's isodow
	Hour    Derivation = "hour"    // 0 to 23
)

// Of takes the derivation's part of t, in t's own location.
func (d Derivation) Of(t time.Time) float64 {
	switch d {
	case Month:
		return float64(t.Month())
	case Weekday:
		return float64((t.Weekday()+6)%7 + 1)
	default:
		return float64(t.Hour())
	}
}

// A Field describes a column: its type, where it comes from, and what people call it.
type Field struct {
	Name string
	Kind Kind
	// SQLType is the column's DuckDB type, such as "SMALLINT" or "DECIMAL(9,2)". Sampled rows take this
	// type, and "FLOAT" makes literals compare at single precision.
	SQLType string
	// TimeZone is an IANA name, set only for a TIMESTAMP WITH TIME ZONE. Its values count from the epoch
	// in UTC, and are shown, derived from, and matched with literals that have no offset, in this zone.
	TimeZone string

	// Source is the table's column that the values come from: Name itself, unless Derivation is set.
	Source     string
	Derivation Derivation

	Description string
	Unit        string
	Synonyms    []string
	// Labels maps a raw value, as Format writes it, to what people call it.
	Labels map[string]string
	// Markers counts, by spelling, the cells that were read as NULL without being empty: "NA", "NaN", "T".
	Markers map[string]int64

	// Order lists a Text column's categories from least to greatest, if its file gave them an order.
	Order []string
	// List is set for a Boolean that says whether a column of lists holds some member.
	List *ListMember
	// Doubts names the numbers that were read as they stand, and may mean something else.
	Doubts []Doubt
}

// A ListMember is one of the values that the cells of a column list.
type ListMember struct {
	Column, Member string
	// Separator sets the members apart in a column of text. It is empty if the lists are in brackets, or are typed.
	Separator string
}

// A Doubt is about a column's values from Low to High, such as a lone -999 among ages.
type Doubt struct {
	Low, High float64
	// Hint follows the column's name in a message. It says what the values may be, and the setting that reads them so.
	Hint string
}

// A Value is one raw value. Its field's Kind says whether Number or Text holds it.
type Value struct {
	Null   bool
	Number float64
	Text   string
}

// Instant converts a Date, Timestamp or Time number to a time in the field's zone, or in UTC if it has none.
func (f *Field) Instant(x float64) time.Time {
	if f.Kind == Date {
		return time.Unix(int64(x)*24*60*60, 0).UTC()
	}
	return time.UnixMicro(int64(x)).In(location(f.TimeZone))
}

// Format writes a value as people and SQL read it, with no quotes.
func (f *Field) Format(v Value) string {
	if v.Null {
		return "NULL"
	}
	x := v.Number
	switch f.Kind {
	case Text:
		return v.Text
	case Boolean:
		return strconv.FormatBool(x != 0)
	case Date:
		return f.Instant(x).Format(time.DateOnly)
	case Timestamp:
		return f.Instant(x).Format("2006-01-02 15:04:05.999999")
	case Time:
		return f.Instant(x).Format("15:04:05.999999")
	}
	bits, style := 64, byte('f')
	if f.SQLType == "FLOAT" {
		bits = 32
	}
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		style = 'g'
	}
	return strconv.FormatFloat(x, style, -1, bits)
}
