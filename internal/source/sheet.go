package source

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/cell"
)

// A record is a line of a CSV file, or a row of a worksheet.
type record struct {
	cells []string
	// line is its first, and spans is how many it takes up.
	line, spans int64
	// flaw says why it has no cells.
	flaw string
}

func (r record) blank() bool {
	return r.flaw == "" && !slices.ContainsFunc(r.cells, func(c string) bool { return strings.TrimSpace(c) != "" })
}

// first returns the first cell that is not empty.
func (r record) first() string {
	for _, c := range r.cells {
		if c = strings.TrimSpace(c); c != "" {
			return c
		}
	}
	return ""
}

// A sheet is a table as people lay one out: perhaps with a title above it, gaps within, and totals below.
type sheet struct {
	*grid
	// next returns io.EOF at the end.
	next func() (record, error)
	// ragged says that a record ends at its last value, as a worksheet's rows do.
	ragged bool

	names   []string
	targets []int // the grid's column for each name
	width   int   // how many cells a row has
	// held is a row that starts with "Total", until it is known not to be the last; gap counts blank lines
	// in the same way.
	held                      *record
	totals, gap               int64
	blanks, remarks, repeated int64
}

func (s *sheet) read() error {
	body, err := s.readHead()
	if err != nil || s.names == nil {
		return err
	}
	if s.targets, err = s.header(s.names); err != nil {
		return err
	}
	for _, r := range body {
		if err := s.take(r); err != nil {
			return err
		}
	}
	for {
		r, err := s.next()
		if errors.Is(err, io.EOF) {
			return s.end()
		}
		if err == nil {
			err = s.take(r)
		}
		if err != nil {
			return err
		}
	}
}

// take passes a record to the grid, unless it is not a row of the table.
func (s *sheet) take(r record) error {
	switch fits := s.fits(r); {
	case r.flaw != "":
		return s.reject(r.line, "%s", r.flaw)
	case r.blank():
		s.gap++
		return nil
	case !fits && strings.HasPrefix(r.cells[0], "#") && len(r.cells) < s.width/2+1:
		s.remarks++
		return nil
	case !fits:
		s.skipped += max(0, r.spans-1) // a stray quote may have joined lines that were rows
		return s.reject(r.line, "has %s where the table has %d", counted(int64(len(r.cells)), "cell"), s.width)
	case s.repeatsHeader(r):
		s.repeated++
		return nil
	case isRule(r):
		s.blanks++
		return nil
	}
	if err := s.release(r.line); err != nil {
		return err
	}
	if isTotal(r.first()) {
		if s.totals++; s.totals == 1 && len(s.names) > 1 {
			s.held = &record{cells: slices.Clone(r.cells), line: r.line}
			return nil
		}
	}
	return s.put(r)
}

// release settles what was waiting for another row to follow. In a table of one column, a blank line
// between rows is how NULL is written.
func (s *sheet) release(line int64) error {
	for ; len(s.names) == 1 && s.gap > 0; s.gap-- {
		if err := s.endRow(line - s.gap); err != nil {
			return err
		}
	}
	s.blanks, s.gap = s.blanks+s.gap, 0
	if held := s.held; held != nil {
		s.held = nil
		return s.put(*held)
	}
	return nil
}

func (s *sheet) put(r record) error {
	for i, text := range r.cells[:min(len(r.cells), len(s.targets))] {
		s.set(s.targets[i], text)
	}
	return s.endRow(r.line)
}

// fits reports whether a record has the table's width, and nothing past the last name.
func (s *sheet) fits(r record) bool {
	if len(r.cells) > len(s.names) && !(record{cells: r.cells[len(s.names):]}).blank() {
		return false
	}
	return s.ragged || len(r.cells) == s.width
}

// repeatsHeader finds the headers within files that were joined end to end.
func (s *sheet) repeatsHeader(r record) bool {
	if len(s.names) < 2 || len(r.cells) < len(s.names) || s.in.spec.NoHeader || !strings.Contains(r.cells[1], s.names[1]) {
		return false
	}
	for i, name := range s.names {
		if text, _ := cell.Clean(r.cells[i]); text != name {
			return false
		}
	}
	return slices.ContainsFunc(s.names, cell.IsWord)
}

// isRule finds a line drawn across the table with dashes.
func isRule(r record) bool {
	return len(r.cells) > 1 && !slices.ContainsFunc(r.cells, func(c string) bool { return len(c) < 3 || strings.Trim(c, "-= ") != "" })
}

func isTotal(text string) bool {
	if len(text) < 3 || len(text) > 14 || text[0] <= '9' {
		return false
	}
	text = strings.TrimSuffix(text, ":")
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale"},
		func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}

func (s *sheet) end() error {
	for _, passed := range []struct {
		count int64
		what  string
	}{{s.blanks, "blank row"}, {s.remarks, "comment line"}, {s.repeated, "repeated header"}} {
		if passed.count > 0 {
			s.in.note("passed over %s in %s", counted(passed.count, passed.what), s.at.File)
		}
	}
	switch {
	case s.held == nil:
		return nil
	case s.in.spec.HeaderLine > 0 && !s.in.spec.SkipBadRows: // the user has vouched for the layout
		return s.put(*s.held)
	}
	return s.reject(s.held.line, "looks like a row of totals (if it is data, set header_line)")
}
