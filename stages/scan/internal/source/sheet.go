package source

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// A record is a line of a CSV file, or a row of a worksheet.
type record struct {
	fields []string
	// line is its first, and spans is how many it takes up.
	line, spans int64
	// quoted counts the fields that were in quotes.
	quoted int
	// flaw says why it has no fields.
	flaw string
}

func (r record) blank() bool {
	return r.flaw == "" && !slices.ContainsFunc(r.fields, func(c string) bool { return strings.TrimSpace(c) != "" })
}

// first returns the first field that is not empty.
func (r record) first() string {
	for _, c := range r.fields {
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
	width   int   // how many fields a row has
	named   map[string]bool
	// held has the rows that look like totals or notes, until a row of data shows that they do not end the
	// table; gap counts blank lines in the same way.
	held []footer
	gap  int64
	// labels has the words for a total that have started a row. One that recurs is a category.
	labels                    map[string]bool
	blanks, remarks, repeated int64
	// hasSparseRows says that some row of data fills one field.
	hasSparseRows bool
	lastLine      int64
}

func (s *sheet) read() error {
	body, err := s.readHead()
	if err != nil || s.names == nil {
		return err
	}
	if s.targets, err = s.header(s.names); err != nil {
		return err
	}
	s.named = map[string]bool{}
	for _, name := range s.names {
		s.named[name] = true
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
	if s.ragged && len(s.names) > 1 && s.lastLine > 0 { // a worksheet does not store its empty rows
		s.gap += r.line - s.lastLine - 1
	}
	s.lastLine = r.line
	switch fits := s.fits(r); {
	case r.flaw != "":
		return s.reject(r.line, "%s", r.flaw)
	case r.blank():
		s.gap++
		return nil
	case !s.ragged && len(r.fields) < min(s.width, s.width/2+1) && strings.HasPrefix(r.fields[0], "#"):
		s.remarks++
		return nil
	case !fits:
		return s.rejectWidth(r)
	case s.repeatsHeader(r):
		s.repeated++
		return nil
	case s.in.spec.HeaderLine == 0 && s.reordersHeader(r):
		// Leaving the line out would not do: the rows below it would still be misread.
		at := s.at
		at.Number = r.line
		return fault.Input("%s repeats the header with the columns in another order (if it is data, set header_line); split the file there, and give both parts with a glob", at)
	case isRule(r):
		s.blanks++
		return nil
	}
	if what := s.footerKind(r); what != "" {
		s.held = append(s.held, footer{record{fields: slices.Clone(r.fields), line: r.line}, what})
		return nil
	}
	if err := s.release(r.line); err != nil {
		return err
	}
	return s.put(r)
}

func (s *sheet) rejectWidth(r record) error {
	s.skipped += max(0, r.spans-1) // a stray quote may have joined lines that were rows
	fields := counted(int64(len(r.fields)), "field")
	if len(r.fields) < s.width && !s.in.spec.SkipBadRows {
		return s.reject(r.line, "has %s where the table has %d (%s reads the missing ones as NULL)",
			fields, s.width, fault.Option("pad_rows"))
	}
	return s.reject(r.line, "has %s where the table has %d", fields, s.width)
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
	return s.putHeld()
}

func (s *sheet) putHeld() error {
	for _, f := range s.held {
		if err := s.put(f.record); err != nil {
			return err
		}
	}
	s.held = nil
	return nil
}

func (s *sheet) put(r record) error {
	for i, column := range s.targets {
		if i < len(r.fields) {
			s.set(column, r.fields[i])
		} else {
			s.set(column, "")
		}
	}
	s.hasSparseRows = s.hasSparseRows || r.filled() == 1
	return s.endRow(r.line)
}

// fits reports whether a record has the table's width, and nothing past the last name.
func (s *sheet) fits(r record) bool {
	if len(r.fields) > len(s.names) && !(record{fields: r.fields[len(s.names):]}).blank() {
		return false
	}
	return s.ragged || len(r.fields) == s.width || (s.in.spec.PadRows && len(r.fields) < s.width)
}

// repeatsHeader finds the headers within files that were joined end to end.
func (s *sheet) repeatsHeader(r record) bool {
	if len(s.names) < 2 || len(r.fields) < len(s.names) || s.in.spec.NoHeader || !strings.Contains(r.fields[1], s.names[1]) {
		return false
	}
	for i, name := range s.names {
		if text, _ := typing.Clean(r.fields[i]); text != name {
			return false
		}
	}
	return slices.ContainsFunc(s.names, typing.IsWord)
}

// reordersHeader finds the header of a joined file that has the same columns in other places.
func (s *sheet) reordersHeader(r record) bool {
	if len(r.fields) < len(s.names) || s.in.spec.NoHeader || !s.named[r.fields[0]] || len(s.names) < 2 || !s.named[r.fields[1]] {
		return false
	}
	names := cleaned(r).fields[:len(s.names)]
	return !slices.Equal(names, s.names) && slices.ContainsFunc(names, func(name string) bool { return len(name) > 1 && typing.IsWord(name) }) &&
		slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(s.names)))
}

// isRule finds a line drawn across the table with dashes.
func isRule(r record) bool {
	return len(r.fields) > 1 && !slices.ContainsFunc(r.fields, func(c string) bool { return len(c) < 3 || strings.Trim(c, "-= ") != "" })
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
	if s.in.spec.HeaderLine > 0 && !s.in.spec.SkipBadRows { // the user has vouched for the layout
		return s.putHeld()
	}
	for _, f := range s.held {
		if err := s.reject(f.line, "looks like %s (if it is data, set header_line)", f.what); err != nil {
			return err
		}
	}
	return nil
}
