package source

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// A numberFormat is what a cell's format says of its number.
type numberFormat struct {
	date, clock, percent bool
	// elapsed marks a length of time, such as [h]:mm or mm:ss.
	elapsed bool
	// zeros is how many digits a code such as 00000 is padded to.
	zeros int
}

var elapsedCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\[(h+|m+|s+)\]|^m+:ss`) })

// formatOfCode reads a custom format's code, or knows a built-in one by its id.
func formatOfCode(id int, code string) numberFormat {
	if code == "" {
		return numberFormat{
			date:    14 <= id && id <= 17 || id == 22 || 27 <= id && id <= 31 || id == 36 || 50 <= id && id <= 58,
			clock:   18 <= id && id <= 22 || 32 <= id && id <= 35 || 45 <= id && id <= 47,
			elapsed: 45 <= id && id <= 47,
			percent: id == 9 || id == 10,
		}
	}
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return numberFormat{zeros: len(code)}
	}
	if elapsedCode().MatchString(code) {
		return numberFormat{elapsed: true}
	}
	var letters []byte // outside quotes, brackets and escapes
	for i := 0; i < len(code); i++ {
		switch c := code[i]; c {
		case '\\', '_', '*':
			i++
		case '"':
			i += strings.IndexByte(code[i+1:], '"') + 1
		case '[':
			i += strings.IndexByte(code[i+1:], ']') + 1
		default:
			letters = append(letters, c)
		}
	}
	shown := strings.ToLower(string(letters))
	clock := strings.ContainsAny(shown, "hs") || strings.Contains(shown, ":m")
	return numberFormat{date: strings.ContainsAny(shown, "dy") || !clock && strings.Contains(shown, "m"), clock: clock, percent: strings.Contains(shown, "%")}
}

// show writes a number as the cell of a CSV file would hold it.
func (f numberFormat) show(x, epoch float64) string {
	const (
		digits    = 15 // all that a spreadsheet keeps; the rest is noise
		lastDay   = 2958466
		dayMillis = 24 * 60 * 60 * 1000
	)
	// Excel takes 1900 for a leap year, and so counts the days before March from a day later.
	const falseLeapDay = 60
	if f.date && epoch == typing.ExcelEpoch && 1 <= x && x < falseLeapDay {
		x++
	}
	switch {
	case f.elapsed, f.clock && !f.date && 1 <= x && x < 10000:
		seconds := "PT" + strconv.FormatFloat(math.Round(math.Abs(x)*dayMillis)/1000, 'f', -1, 64) + "S"
		if x < 0 {
			return "-" + seconds
		}
		return seconds
	case f.date && x == 0 && epoch == typing.ExcelEpoch: // what a formula gives for an empty cell
		return "0000-00-00"
	case (f.date || f.clock) && 0 <= x && x < lastDay:
		t := time.UnixMilli(int64(math.Round((x - epoch) * dayMillis))).UTC()
		switch {
		case !f.date && x < 1:
			return t.Format("15:04:05.999")
		case x == math.Trunc(x) && !f.clock:
			return t.Format(time.DateOnly)
		}
		return t.Format("2006-01-02 15:04:05.999")
	case f.percent:
		return floatField(100*x, digits) + "%"
	case f.zeros > 0 && x == math.Trunc(x) && x >= 0:
		return fmt.Sprintf("%0*.0f", f.zeros, x)
	}
	return floatField(x, digits)
}

// sheetRows streams one sheet.
type sheetRows struct {
	book    *workbook
	part    io.Closer
	limit   *io.LimitedReader
	decoder *xml.Decoder
	line    int64
	// merged is the first range that is merged across rows. A sheet lists them after its rows.
	merged string
	// formulas has, by column, what its formulas' saved values show.
	formulas map[int]*formulaCells
}

// formulaCells names a column's first formula with no saved value, and its first whose value is zero.
type formulaCells struct {
	unsaved, zero string
	hasOthers     bool
}

func (s *sheetRows) seeFormula(column int, c sheetCell) {
	if s.formulas[column] == nil {
		s.formulas[column] = new(formulaCells)
	}
	seen, reference := s.formulas[column], cmp.Or(c.Reference, "?")
	switch {
	case c.Value == nil, *c.Value == "" && c.Type != "str":
		seen.unsaved = cmp.Or(seen.unsaved, reference)
	case *c.Value == "0":
		seen.zero = cmp.Or(seen.zero, reference)
	default:
		seen.hasOthers = true
	}
}

// uncalculated returns a cell of a column whose formula was never calculated, or "". Some libraries save no value
// for a formula, and some save zero for all.
func (s *sheetRows) uncalculated(column int) string {
	seen := s.formulas[column]
	if s.book.stale && !seen.hasOthers {
		return cmp.Or(seen.unsaved, seen.zero)
	}
	return seen.unsaved
}

func (b *workbook) openSheet(name string) (*sheetRows, error) {
	part, err := b.archive.Open(name)
	if err != nil {
		return nil, err
	}
	limit := &io.LimitedReader{R: contextReader{b.ctx, part}}
	return &sheetRows{book: b, part: part, limit: limit, decoder: xml.NewDecoder(limit), formulas: map[int]*formulaCells{}}, nil
}

type sheetCell struct {
	Reference string   `xml:"r,attr"`
	Type      string   `xml:"t,attr"`
	Style     uint     `xml:"s,attr"`
	Value     *string  `xml:"v"`
	Formula   *string  `xml:"f"`
	Inline    richText `xml:"is"`
}

// next returns the next row that the sheet stores, or io.EOF.
func (s *sheetRows) next() (record, error) {
	for {
		s.limit.N = maxRowBytes
		token, err := s.decoder.Token()
		if err != nil {
			return record{}, err
		}
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "row":
			return s.row(&start)
		case "mergeCell":
			for _, ref := range start.Attr {
				first, last, _ := strings.Cut(ref.Value, ":")
				if s.merged == "" && last != "" && strings.TrimFunc(first, unicode.IsLetter) != strings.TrimFunc(last, unicode.IsLetter) {
					s.merged = ref.Value
				}
			}
		}
	}
}

func (s *sheetRows) row(start *xml.StartElement) (record, error) {
	var row struct {
		Number int64       `xml:"r,attr"`
		Cells  []sheetCell `xml:"c"`
	}
	if err := s.decoder.DecodeElement(&row, start); err != nil {
		return record{}, err
	}
	s.line = max(s.line+1, row.Number)
	r := record{line: s.line, spans: 1}
	column := -1
	for _, c := range row.Cells {
		column = max(column+1, columnOf(c.Reference))
		text, err := s.book.text(c)
		if err != nil || column >= sheetColumns {
			return record{}, fmt.Errorf("cell %q of row %d %w", c.Reference, s.line, cmp.Or(err, errDamagedCell))
		}
		if c.Formula != nil && c.Type != "inlineStr" {
			s.seeFormula(column, c)
		}
		if text != "" {
			r.fields = append(append(r.fields, make([]string, column-len(r.fields))...), text)
		}
	}
	return r, nil
}

// columnOf turns a reference such as AB7 into a column's index, or -1 if it has no letters.
func columnOf(reference string) int {
	column := 0
	for i := 0; i < min(len(reference), 4) && 'A' <= reference[i] && reference[i] <= 'Z'; i++ {
		column = 26*column + int(reference[i]-'A') + 1
	}
	return column - 1
}

var errDamagedCell = errors.New("is damaged")

func (b *workbook) text(c sheetCell) (string, error) {
	switch {
	case c.Type == "inlineStr":
		return c.Inline.String(), nil
	case c.Value == nil || *c.Value == "":
		return "", nil
	}
	switch c.Type {
	case "s":
		i, err := strconv.Atoi(*c.Value)
		if err != nil || i < 0 || i >= len(b.strings) {
			return "", errDamagedCell
		}
		return b.strings[i], nil
	case "b":
		return strconv.FormatBool(*c.Value == "1" || *c.Value == "true"), nil
	case "", "n":
		x, err := strconv.ParseFloat(strings.TrimSpace(*c.Value), 64)
		if err != nil {
			return "", errDamagedCell
		}
		if math.Abs(x) >= 1e15 && !strings.ContainsAny(*c.Value, ".eE") {
			return *c.Value, nil // another program wrote more digits than a spreadsheet would
		}
		var format numberFormat
		if c.Style < uint(len(b.formats)) {
			format = b.formats[c.Style]
		}
		return format.show(x, b.epoch), nil
	}
	return *c.Value, nil
}
