package rowfile

import (
	"bufio"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// A Field is one value as text. The text need last only until its row has been printed.
type Field struct {
	Text string
	Null bool
	// Quoted puts the text in quotes. Without it, CSV adds them only where it must, and JSON takes the text as JSON.
	Quoted bool
}

// A Printer writes rows in a text format. Its writer keeps the first error, for the caller to find.
type Printer interface {
	Row(fields []Field)
	End()
}

// NewPrinter starts a table with the names in header.
func NewPrinter(format Format, w *bufio.Writer, header []Field) Printer {
	var p Printer = &tablePrinter{w: w}
	switch {
	case format == JSON:
		keys := make([]string, len(header))
		for i, name := range header {
			keys[i] = jsonString(name.Text)
		}
		return jsonPrinter{w, keys}
	case format == CSV:
		p = csvPrinter{w}
	case slices.Equal(header, []Field{{Text: "explain_key"}, {Text: "explain_value"}}):
		return planPrinter{w}
	}
	p.Row(header)
	return p
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}

type jsonPrinter struct {
	w    *bufio.Writer
	keys []string
}

func (p jsonPrinter) Row(fields []Field) {
	opening := "{"
	for i, c := range fields {
		if c.Null {
			c.Text = "null"
		} else if c.Quoted {
			c.Text = jsonString(c.Text)
		}
		put(p.w, opening, p.keys[i], ":", strictJSON(c.Text))
		opening = ","
	}
	put(p.w, "}\n")
}

func (jsonPrinter) End() {}

func put(w *bufio.Writer, texts ...string) {
	for _, text := range texts {
		_, _ = w.WriteString(text) // the writer keeps its error
	}
}

// strictJSON mends what DuckDB lets through: NaN and the infinities become strings, and line breaks go.
func strictJSON(value string) string {
	if value == "" || value[0] == '"' || !strings.ContainsAny(value, "NI\r\n") {
		return value
	}
	var out strings.Builder
	for at := 0; at < len(value); {
		rest, length := value[at:], 1
		switch {
		case rest[0] == '"':
			for length < len(rest)-1 && rest[length] != '"' {
				if length++; rest[length-1] == '\\' {
					length++
				}
			}
			length = min(length+1, len(rest))
			out.WriteString(rest[:length])
		case strings.HasPrefix(rest, "NaN"), strings.HasPrefix(rest, "Infinity"), strings.HasPrefix(rest, "-Infinity"):
			length = len(rest) - len(strings.TrimLeft(rest, "-NaInfity"))
			out.WriteString(`"` + rest[:length] + `"`)
		case rest[0] != '\r' && rest[0] != '\n':
			out.WriteByte(rest[0])
		}
		at += length
	}
	return out.String()
}

// A csvPrinter leaves NULL empty and quotes the empty string, which encoding/csv cannot.
type csvPrinter struct{ w *bufio.Writer }

func (p csvPrinter) Row(fields []Field) {
	for i, c := range fields {
		if i > 0 {
			put(p.w, ",")
		}
		if c.Quoted {
			put(p.w, csvQuoted(c.Text))
		} else if !c.Null {
			put(p.w, csvField(c.Text))
		}
	}
	put(p.w, "\n")
}

func (csvPrinter) End() {}

// A planPrinter prints what EXPLAIN has drawn.
type planPrinter struct{ w *bufio.Writer }

func (p planPrinter) Row(fields []Field) { put(p.w, fields[1].Text) }
func (planPrinter) End()                 {}

// measuredRows is how many rows settle a table's widths. The rest stream.
const measuredRows = 1000

type tablePrinter struct {
	w       *bufio.Writer
	pending [][]string // the header, then rows
	widths  []int
	numeric []bool
}

func (p *tablePrinter) Row(fields []Field) {
	texts := make([]string, len(fields))
	for i, c := range fields {
		if texts[i] = visible(c.Text); c.Null {
			texts[i] = "NULL"
		}
	}
	if p.widths != nil {
		p.line(texts)
	} else if p.pending = append(p.pending, texts); len(p.pending) > measuredRows {
		p.End()
	}
}

// visible returns a copy of text that takes one line and cannot steer a terminal.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (p *tablePrinter) End() {
	if p.widths != nil {
		return
	}
	header, rows := p.pending[0], p.pending[1:]
	var rule []string
	for i, name := range header {
		width, numeric := uniseg.StringWidth(name), true
		for _, row := range rows {
			_, err := strconv.ParseFloat(row[i], 64)
			width, numeric = max(width, uniseg.StringWidth(row[i])), numeric && (err == nil || row[i] == "NULL")
		}
		p.widths, p.numeric, rule = append(p.widths, width), append(p.numeric, numeric), append(rule, strings.Repeat("-", width))
	}
	for _, texts := range append([][]string{header, rule}, rows...) {
		p.line(texts)
	}
}

func (p *tablePrinter) line(texts []string) {
	for i, text := range texts {
		if i > 0 {
			put(p.w, "  ")
		}
		switch padding := strings.Repeat(" ", max(0, p.widths[i]-uniseg.StringWidth(text))); {
		case p.numeric[i]:
			put(p.w, padding, text)
		case i == len(texts)-1:
			put(p.w, text)
		default:
			put(p.w, text, padding)
		}
	}
	put(p.w, "\n")
}
