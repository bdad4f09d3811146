package source

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A numberFormat is what a cell's format says of its number.
type numberFormat struct {
	date, clock, percent bool
	// zeros is how many digits a code such as 00000 is padded to.
	zeros int
}

// formatOfCode reads a custom format's code, or knows a built-in one by its id.
func formatOfCode(id int, code string) numberFormat {
	if code == "" {
		return numberFormat{
			date:    14 <= id && id <= 17 || id == 22 || 27 <= id && id <= 31 || id == 36 || 50 <= id && id <= 58,
			clock:   18 <= id && id <= 22 || 32 <= id && id <= 35 || 45 <= id && id <= 47,
			percent: id == 9 || id == 10,
		}
	}
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return numberFormat{zeros: len(code)}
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
	switch {
	case (f.date || f.clock) && 0 <= x && x < lastDay:
		t := time.UnixMilli(int64(math.Round((x - epoch) * dayMillis))).UTC()
		switch {
		case !f.date && x < 1:
			return t.Format("15:04:05.999")
		case !f.date && x < 10000: // a duration
			return floatField(x, digits)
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
}

func (b *workbook) openSheet(name string) (*sheetRows, error) {
	part, err := b.archive.Open(name)
	if err != nil {
		return nil, err
	}
	limit := &io.LimitedReader{R: contextReader{b.ctx, part}}
	return &sheetRows{book: b, part: part, limit: limit, decoder: xml.NewDecoder(limit)}, nil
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
	case c.Formula != nil && (c.Value == nil || *c.Value == "" && c.Type != "str"):
		return "", errors.New("has a formula that was never calculated; open the workbook in a spreadsheet and save it")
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
