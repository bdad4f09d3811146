package typing

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// read types fields that are set apart by |, and writes the kind and values, or the error.
func read(fields string, rules Rules, setting Setting) string {
	rules.Zone = time.FixedZone("east", 3600)
	profile, err := NewProfile(rules)
	if err != nil {
		return err.Error()
	}
	var texts []string
	for raw := range strings.SplitSeq(fields, "|") {
		text, _ := Clean(raw)
		if texts = append(texts, text); text != "" {
			profile.Add(text, &Position{"line", int64(len(texts)), "f"})
		}
	}
	parser, err := profile.Settle(setting)
	if err != nil {
		return err.Error()
	}
	field := arrowbn.Field{Kind: parser.Kind}
	for i, text := range texts {
		value, err := parser.Parse(text, &Position{"line", int64(i + 1), "f"})
		if err != nil {
			return err.Error()
		}
		if parser.Kind != arrowbn.Number {
			value.Float = float64(value.Int)
		}
		texts[i] = field.Format(arrowbn.Value{Null: value.Null, Number: value.Float, Text: text})
	}
	shown := fmt.Sprintf("%s%s: %s %v", parser.Kind, parser.Unit, strings.Join(texts, "|"), parser.Markers)
	if parser.Doubtful {
		shown += " " + parser.Note
	}
	return shown
}

func TestColumns(t *testing.T) {
	const many = "1.5|2|3|4|5|6|7|8|9|10|11|12"
	for fields, want := range map[string]string{
		" 1 |+2||-3|4.0":                    "integer: 1|2|NULL|-3|4 ",
		"1,234.5|.5|1e3|1 000":              "number: 1234.5|0.5|1000|1000 ",
		"1.234,5|2,25|1.000":                "number: 1234.5|2.25|1000 ",
		"12,34,567|1'000|1\u202f000":        "integer: 1234567|1000|1000 ",
		"$1,200.50|($3)|-$4|$-5|6":          "number$: 1200.5|-3|-4|-5|6 ",
		"12%|7.5 %|0":                       "number%: 12|7.5|0 ",
		"5-|\u22126|１２":                     "integer: -5|-6|12 ",
		"0.1|T|0|NA|M|-|?|inf":              "number: 0.1|NULL|0|NULL|NULL|NULL|NULL|NULL map[-:1 ?:1 M:1 NA:1 T:1 inf:1]",
		many + "|refused":                   "|12|NULL map[refused:1]",
		many + "|<5":                        `"<5" on line 13 of f is not a number`,
		"NA|None|US|":                       "text: NA|None|US|NULL map[]",
		"1|1-|2":                            `"1-" on line 2 of f may be a negative number or a grade`,
		"1,2|3":                             "number: 1.2|3 map[] decimal comma",
		"3.1|3.9|3.10":                      `"3.10" on line 3 of f is written both with and without a last zero`,
		"2|3|4|5more":                       "text: 2|3|4|5more",
		"M|M|T|1":                           "text: M|M|T|1",
		"042.5|250.00|250.0":                "text: 042.5|250.00|250.0",
		"01089|94107":                       "text: 01089|94107",
		"9007199254740993|1":                "text: 9007199254740993|1",
		"1e999|9E|4-year|1.2.10":            "text: ",
		"1.234|2.5":                         "number: 1.234|2.5 ",
		"1.234|2.345":                       "number: 1.234|2.345 ",
		"987|2,500":                         "integer: 987|2500 ",
		"987|2.500":                         `"2.500" on line 2 of f may be a decimal mark or a thousands separator`,
		"8.700 €|1.200 €":                   "may be a decimal mark or a thousands separator",
		"$3.459|$3.50":                      "number$: 3.459|3.5",
		"2.5|2.50|2.05":                     "number: 2.5|2.5|2.05",
		"1.5|2,5":                           "have different decimal marks",
		"$5|€6":                             "not in one unit",
		"5%|0.06":                           "not in one unit",
		"TRUE|false|NA":                     "boolean: true|false|NULL",
		"1980s|1990s":                       "text: 1980s|1990s",
		"20s|30s":                           `"20s" on line 1 of f may be a decade`,
		"30s|45s":                           "integers: 30|45",
		"20 s|30 s":                         "integers: 20|30",
		"yes|no":                            "text: yes|no",
		"1/2/2024|13/2/2024":                "date: 2024-02-01|2024-02-13",
		"1/2/2024|2/13/24":                  "date: 2024-01-02|2024-02-13",
		"01.02.2024|03.04.2024":             `"01.02.2024" on line 1 of f may have the day or the month first`,
		"13/1/2024|1/13/2024":               "has the day first",
		"Jan 5th, 2013|05-SEPT-69|2013/1/5": "date: 2013-01-05|1969-09-05|2013-01-05",
		"2013-01-05|0000-00-00":             "date: 2013-01-05|NULL",
		"2013-01-05|2013-01-05 1:02 PM":     "timestamp: 2013-01-05 00:00:00|2013-01-05 13:02:00",
		"2013-01-05T10:00:00.25+05:30|Sat, 05 Jan 2013 10:00:00 GMT|2013-01-05 10:00": "timestamp: 2013-01-05 04:30:00.25|2013-01-05 10:00:00|2013-01-05 09:00:00",
		"9:05|12:00:01 am":   "time: 09:05:00|00:00:01",
		"caf\xe9|cafe\u0301": "text: café|café",
	} {
		if got := read(fields, Rules{}, Setting{Delimiter: ','}); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", fields, got, want)
		}
	}
}

// column joins n values with |.
func column(n int, value func(i int) string) string {
	values := make([]string, n)
	for i := range values {
		values[i] = value(i)
	}
	return strings.Join(values, "|")
}

func TestWordsAmongCodesAreCategories(t *testing.T) {
	for _, c := range []struct {
		format          string
		distinct, every int
		word            string
		want            arrowbn.Kind
	}{
		{"%d", 3, 3, "M", arrowbn.Text},
		{"%d", 8, 5, "T", arrowbn.Text},
		{"%d", 22, 25, "X", arrowbn.Text},
		{"%d", 22, 25, "M", arrowbn.Text},
		{"%d", 12, 500, "K", arrowbn.Text},
		{"%d.5", 6, 50, "M", arrowbn.Text},
		{"%d", 5, 7, "NA", arrowbn.Integer},
		{"%d", 60, 7, "M", arrowbn.Integer},
		{"%d.5", 20, 7, "T", arrowbn.Number},
		{"%d", 90, 101, "refused", arrowbn.Integer},
	} {
		got := read(column(2000, func(i int) string {
			if i%c.every == 0 {
				return c.word
			}
			return fmt.Sprintf(c.format, 1+i%c.distinct)
		}), Rules{}, Setting{Delimiter: ','})
		if !strings.HasPrefix(got, string(c.want)+":") || strings.Contains(got, "NULL") == (c.want == arrowbn.Text) {
			t.Errorf("%+v: got %.60q", c, got)
		}
	}
	if got := read("false|T|false", Rules{}, Setting{}); !strings.HasPrefix(got, "text: false|T|false") {
		t.Errorf("got %q", got)
	}
}

func TestShortYearsAreReadRightOrRefused(t *testing.T) {
	for _, c := range []struct {
		layout string
		year   int
		want   string
	}{
		{"06-01-02", 2020, "year first or last"},
		{"06/01/02", 2020, "year first or last"},
		{"06.01.02", 2013, "year first or last"},
		{"06-Jan-02", 2020, "year first or last"},
		{"01/02/06", 1940, "the 1900s or the 2000s"},
		{"02-Jan-06", 2050, "the 1900s or the 2000s"},
		{"02/01/06", 2020, "date: 2020-01-01|2020-01-02"},
		{"01/02/06", 2020, "date: 2020-01-01|2020-01-02"},
		{"02-Jan-06", 1998, "date: 1998-01-01|1998-01-02"},
	} {
		dates := column(1500, func(i int) string { return time.Date(c.year, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(c.layout) })
		if got := read(dates, Rules{}, Setting{}); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %.80q", c, got)
		}
	}
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		fields  string
		rules   Rules
		setting Setting
		want    string
	}{
		{"1.234|2.345", Rules{}, Setting{Delimiter: ';'}, "may be a decimal mark"},
		{"1.234|2.345", Rules{}, Setting{Delimiter: ';', shown: [2]bool{comma: true}}, "integer: 1234|2345"},
		{"1,234", Rules{Decimal: ","}, Setting{Decimal: "."}, "number: 1.234"},
		{"1.5", Rules{}, Setting{Decimal: ","}, "is not a number with"},
		{"1/2/2024", Rules{}, Setting{DateOrder: "mdy"}, "date: 2024-01-02"},
		{"13/2/2024", Rules{}, Setting{DateOrder: "mdy"}, "not a date in the order mdy"},
		{"20s|30s", Rules{Kind: arrowbn.Number}, Setting{}, "numbers: 20|30"},
		{"20s|30s", Rules{Prefer: arrowbn.Integer}, Setting{}, "integers: 20|30"},
		{"007|NA", Rules{Kind: arrowbn.Integer}, Setting{}, "integer: 7|NULL"},
		{"1|1.5", Rules{Kind: arrowbn.Integer}, Setting{}, `"1.5" on line 2 of f is not of type integer`},
		{"9007199254740993", Rules{Kind: arrowbn.Integer}, Setting{}, "is not of type integer"},
		{"Y|0|T", Rules{Kind: arrowbn.Boolean}, Setting{}, "boolean: true|false|true"},
		{"1|-999.0|2", Rules{Markers: []string{"-999"}}, Setting{}, "integer: 1|NULL|2 map[-999.0:1]"},
		{"a|NA", Rules{Markers: []string{"NA"}}, Setting{}, "text: a|NULL"},
		{"20130131", Rules{Kind: arrowbn.Date}, Setting{}, "date: 2013-01-31"},
		{"41320|41320.5", Rules{DateFormat: "excel"}, Setting{}, "timestamp: 2013-02-15 00:00:00|2013-02-15 12:00:00"},
		{"-1", Rules{DateFormat: "unix"}, Setting{}, "timestamp: 1969-12-31 23:59:59"},
		{"31012013", Rules{DateFormat: "%d%m%Y"}, Setting{}, "date: 2013-01-31"},
		{"13/1/5 07h", Rules{DateFormat: "%y/%m/%d %Hh"}, Setting{}, "timestamp: 2013-01-05 07:00:00"},
		{"x", Rules{DateFormat: "DD/MM/YYYY"}, Setting{}, "is unknown"},
	} {
		if got := read(c.fields, c.rules, c.setting); !strings.Contains(got, c.want) {
			t.Errorf("%q under %+v: got %q, want %q", c.fields, c.rules, got, c.want)
		}
	}
}

func TestWrittenValuesComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64().Draw(t, "x")
		text := Unambiguous(strconv.FormatFloat(x, 'g', -1, 64))
		if n, _ := parseNumber(text); !n.valid[point] || n.value[point] != x || n.ambiguous() || n.code {
			t.Fatalf("%q was read as %+v", text, n)
		}
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "offset"))
		at := time.Unix(rapid.Int64Range(-3e10, 2e11).Draw(t, "at"), 0).In(zone)
		for _, layout := range []string{time.RFC3339, time.RFC1123Z, "January 2, 2006 3:04:05 PM -07:00", "02.01.2006 15:04:05-0700"} {
			m, ok := parseMoment(at.Format(layout))
			if !ok || m.days[dayFirst]*microsPerDay+m.micros-m.offset*1e6 != at.UnixMicro() {
				t.Fatalf("%q was read as %+v", at.Format(layout), m)
			}
		}
	})
}

// Whatever the fields, none may panic, be refused by the kind inferred from it, or give an infinity.
func FuzzColumn(f *testing.F) {
	for _, seed := range []string{"1|2,5|NA", "($1,000.5)|1e5", "1/2/2024 3:04 PM|13 Jan 24", "12:00|T", "2024-01-01T00:00:00+01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, fields string) {
		if got := read(fields, Rules{}, Setting{}); strings.HasPrefix(got, `"`) && strings.Contains(got, "is not of type") && !strings.Contains(fields, "type") {
			t.Errorf("an inferred kind refused a field: %s", got)
		}
		n, _ := parseNumber(fields)
		for style, x := range n.value {
			if n.valid[style] && (math.IsNaN(x) || math.IsInf(x, 0)) {
				t.Errorf("%q was read as %v", fields, x)
			}
		}
	})
}
