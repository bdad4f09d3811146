package source

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// A batch ends at either bound, so that its memory is small whatever the width of a row.
const (
	batchFields = 1 << 17
	batchBytes  = 8 << 20
)

// A grid gathers the rows of untyped files into batches of columns, which it joins by name. Each file is
// read into it twice, and must give the same rows both times.
type grid struct {
	in *Input
	// visit takes a batch whose columns are all as long as its lines.
	visit func() error

	columns []*gridColumn
	byName  map[string]int // in lower case
	// delimiter is the last that a file had.
	delimiter byte
	// sharesMarkers says that the format has no NULL of its own, so that a file writes a word for it.
	sharesMarkers bool

	// at names the current file, and what its rows are counted in.
	at        typing.Position
	partition map[int]string
	lines     []int64
	bytes     int

	rows, skipped int64
	firstSkip     string
}

type gridColumn struct {
	name   string
	fields []string
	// opaque is JSON or BLOB once a field has been one.
	opaque string
	// nameless columns are dropped if they have no values.
	nameless, filled bool
	// unpadded says that some field is not spaced as a spreadsheet's accounting format spaces it.
	unpadded bool
}

// A fileReader puts one file's rows into a grid.
type fileReader func(ctx context.Context, f File, g *grid) error

// column returns the index of the column with a name in any letter case, which it adds if need be.
func (g *grid) column(name string) (int, error) {
	key := strings.ToLower(name)
	i, ok := g.byName[key]
	if !ok {
		if i = len(g.columns); i == MaxColumns {
			return 0, g.in.tooWide()
		}
		g.byName[key], g.columns = i, append(g.columns, &gridColumn{name: strings.Clone(name)})
	}
	return i, nil
}

// header returns the column for each of a file's names, which may be empty or repeated.
func (g *grid) header(names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range distinctNames(names) {
		var err error
		if columns[i], err = g.column(name); err != nil {
			return nil, err
		}
		g.columns[columns[i]].nameless = names[i] == ""
	}
	return columns, nil
}

// isSet reports whether the current row has a field in a column.
func (g *grid) isSet(column int) bool { return len(g.columns[column].fields) > len(g.lines) }

// set gives the current row a field, which must stay unchanged until the batch has been visited.
func (g *grid) set(column int, text string) {
	c := g.columns[column]
	for len(c.fields) < len(g.lines) {
		c.fields = append(c.fields, "")
	}
	c.fields, g.bytes = append(c.fields, text), g.bytes+len(text)
}

// endRow closes the current row.
func (g *grid) endRow(line int64) error {
	for column, value := range g.partition {
		if !g.isSet(column) {
			g.set(column, value)
		}
	}
	g.lines, g.rows = append(g.lines, line), g.rows+1
	if len(g.lines)*len(g.columns) >= batchFields || g.bytes >= batchBytes {
		return g.flush()
	}
	return nil
}

// reject drops the current row as malformed, if the user allows that.
func (g *grid) reject(line int64, format string, args ...any) error {
	for _, c := range g.columns {
		c.fields = c.fields[:min(len(c.fields), len(g.lines))]
	}
	at := g.at
	at.Number = line
	cause := fault.Input("%s "+format, append([]any{at}, args...)...)
	if !g.in.spec.SkipBadRows {
		return fault.Input("%w; correct it, or leave such rows out with %s", cause, fault.Option("skip_bad_rows"))
	}
	if g.skipped++; g.skipped == 1 {
		g.firstSkip = cause.Error()
	}
	return nil
}

func (g *grid) flush() error {
	if len(g.lines) == 0 {
		return nil
	}
	for _, c := range g.columns {
		c.fields = append(c.fields, make([]string, len(g.lines)-len(c.fields))...)
	}
	err := g.visit()
	for _, c := range g.columns {
		c.fields = c.fields[:0]
	}
	g.lines, g.bytes = g.lines[:0], 0
	return err
}

// pass reads the files through, and returns the number of rows in each.
func (g *grid) pass(ctx context.Context, files []File, read fileReader, visit func() error) ([]int64, error) {
	g.visit, g.skipped = visit, 0
	lengths := make([]int64, len(files))
	for i, f := range files {
		g.at, g.rows, g.partition = typing.Position{Unit: "line", File: f.Path}, 0, map[int]string{}
		if len(files) == 1 && f.Path == "-" {
			g.at.File = g.in.Name
		}
		for _, key := range slices.Backward(f.partition) {
			column, err := g.column(key.name)
			if err != nil {
				return nil, err
			}
			if _, inner := g.partition[column]; !inner {
				g.partition[column] = key.value
			}
		}
		if err := read(ctx, f, g); err != nil {
			return nil, cmp.Or(ctx.Err(), err) // a row that cancelling cut short is not malformed
		}
		if err := g.flush(); err != nil {
			return nil, err
		}
		lengths[i] = g.rows
	}
	return lengths, ctx.Err()
}
