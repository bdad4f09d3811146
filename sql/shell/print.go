package shell

import (
	"bufio"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/tablebayes/tablebayes/internal/csvtext"
)

// A cell is one value as text, or for the JSON format as JSON. Its text may point into DuckDB's memory.
type cell struct {
	text string
	null bool
}

// A printer writes one result. Its writer keeps the first error, for the caller to find.
type printer interface {
	row(cells []cell)
	end()
}

func newPrinter(format Format, w *bufio.Writer, names []string) printer {
	header := make([]cell, len(names))
	for i, name := range names {
		header[i].text = name
	}
	switch format {
	case JSON:
		for i, name := range names {
			header[i].text = jsonString(name)
		}
		return jsonPrinter{w, header}
	case CSV:
		p := csvPrinter{w}
		p.row(header)
		return p
	}
	if slices.Equal(names, []string{"explain_key", "explain_value"}) {
		return planPrinter{w}
	}
	p := &tablePrinter{w: w}
	p.row(header)
	return p
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}

type jsonPrinter struct {
	w    *bufio.Writer
	keys []cell
}

func (p jsonPrinter) row(cells []cell) {
	opening := "{"
	for i, c := range cells {
		if c.null {
			c.text = "null"
		}
		put(p.w, opening, p.keys[i].text, ":", strictJSON(c.text))
		opening = ","
	}
	put(p.w, "}\n")
}

func (jsonPrinter) end() {}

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

func (p csvPrinter) row(cells []cell) {
	for i, c := range cells {
		if i > 0 {
			put(p.w, ",")
		}
		if !c.null {
			put(p.w, csvtext.Field(c.text))
		}
	}
	put(p.w, "\n")
}

func (csvPrinter) end() {}

// A planPrinter prints what EXPLAIN has drawn.
type planPrinter struct{ w *bufio.Writer }

func (p planPrinter) row(cells []cell) { put(p.w, cells[1].text) }
func (planPrinter) end()               {}

// measuredRows is how many rows settle a table's widths. The rest stream.
const measuredRows = 1000

type tablePrinter struct {
	w       *bufio.Writer
	pending [][]string // the header, then rows
	widths  []int
	numeric []bool
}

func (p *tablePrinter) row(cells []cell) {
	texts := make([]string, len(cells))
	for i, c := range cells {
		if texts[i] = visible(c.text); c.null {
			texts[i] = "NULL"
		}
	}
	if p.widths != nil {
		p.line(texts)
	} else if p.pending = append(p.pending, texts); len(p.pending) > measuredRows {
		p.end()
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

func (p *tablePrinter) end() {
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
