package snapshot

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// A run is neighbouring files that one SELECT can read, since they store their columns alike.
type run struct {
	files  []*File
	locals []string
	// stored is nil for copies, which have the snapshot's columns already.
	stored *storedFile
}

// Select returns a query for the live rows of some of the snapshot's files, in order, and each file's number of them.
// A file with deleted rows is first copied without them, so that memory does not grow with the table.
func (t *Table) Select(ctx context.Context, files []*File) (query string, rows []int64, err error) {
	query, rows, err = t.selectFiles(ctx, files)
	return query, rows, lake.Reword(err, func(text string) string {
		return strings.ReplaceAll(text, t.downloads(), t.folder.Show("."))
	})
}

// ReadsInPlace reports whether a query from Select reads the data file at an absolute path. All its rows are live.
func (t *Table) ReadsInPlace(local string) bool { return t.inPlace[local] }

func (t *Table) selectFiles(ctx context.Context, files []*File) (query string, rows []int64, err error) {
	places := make([]string, len(files))
	for i, f := range files {
		places[i] = f.place
	}
	locals, err := t.fetch(ctx, places...)
	if err != nil {
		return "", nil, err
	}
	footers, err := readFooters(ctx, t.db, locals)
	if err != nil {
		return "", nil, fmt.Errorf("cannot read %s: %w", t.Name(), err)
	}
	deletes := deleteReader{t, map[string]map[string]*roaring.Bitmap{}}
	var runs []*run
	for i, f := range files {
		next := &run{files: []*File{f}, locals: []string{locals[i]}, stored: footers[locals[i]]}
		if next.stored == nil {
			return "", nil, t.damaged("%s is not a Parquet file", f.Path)
		}
		deleted, err := deletes.deleted(ctx, f)
		if err != nil {
			return "", nil, err
		}
		rows = append(rows, next.stored.rows-int64(deleted.GetCardinality()))
		t.inPlace[locals[i]] = deleted.IsEmpty()
		if !deleted.IsEmpty() {
			if next, err = t.copyLiveRows(ctx, next, deleted); err != nil {
				return "", nil, err
			}
		}
		if last := len(runs) - 1; last >= 0 && runs[last].takes(next) {
			runs[last].files = append(runs[last].files, f)
			runs[last].locals = append(runs[last].locals, next.locals...)
		} else {
			runs = append(runs, next)
		}
	}
	selects := make([]string, len(runs))
	for i, r := range runs {
		if selects[i], err = t.selectRun(r); err != nil {
			return "", nil, err
		}
	}
	return unionAll(selects), rows, nil
}

func (r *run) takes(next *run) bool {
	if r.stored == nil || next.stored == nil {
		return r.stored == next.stored
	}
	keys := func(f *File) []string { return slices.Sorted(maps.Keys(f.partition)) }
	return r.stored.signature == next.stored.signature && slices.Equal(keys(r.files[0]), keys(next.files[0]))
}

// unionAll nests the queries by halves, since DuckDB limits how deep a statement may be.
func unionAll(selects []string) string {
	if len(selects) == 1 {
		return selects[0]
	}
	half := len(selects) / 2
	return "(" + unionAll(selects[:half]) + ") UNION ALL (" + unionAll(selects[half:]) + ")"
}

// copyLiveRows writes a run of one file without its deleted rows, and returns the run of the copy.
func (t *Table) copyLiveRows(ctx context.Context, r *run, deleted *roaring.Bitmap) (*run, error) {
	f := r.files[0]
	if int64(deleted.Maximum()) >= r.stored.rows {
		return nil, t.damaged("it deletes row %d of %s, which has %d", deleted.Maximum(), f.Path, r.stored.rows)
	}
	mask := make([]byte, (r.stored.rows+7)/8)
	deleted.Iterate(func(row uint32) bool {
		mask[row/8] |= 0x80 >> (row % 8)
		return true
	})
	query, err := t.selectRun(r)
	if err != nil {
		return nil, err
	}
	local := filepath.Join(t.scratch, f.Digest+".parquet")
	err = t.db.Exec(ctx, fmt.Sprintf("COPY (%s WHERE get_bit(from_hex('%x')::BIT, file_row_number::INTEGER) = 0) TO %s",
		query, mask, duck.Literal(local)))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.Path, err)
	}
	return &run{files: r.files, locals: []string{local}}, nil
}

// readParquet writes the table function for some files. Their folders' names give no columns.
func readParquet(locals ...string) string {
	return "read_parquet(" + fileList(locals) + ", hive_partitioning = false)"
}

func fileList(locals []string) string {
	literals := make([]string, len(locals))
	for i, local := range locals {
		literals[i] = duck.FileLiteral(local)
	}
	return "[" + strings.Join(literals, ", ") + "]"
}

func literal(value *string) string {
	if value == nil {
		return "NULL"
	}
	return duck.Literal(*value)
}

// selectRun writes the query that gives a run's rows the snapshot's columns.
func (t *Table) selectRun(r *run) (string, error) {
	if r.stored == nil {
		return "FROM " + readParquet(r.locals...), nil
	}
	top := r.stored.root.children
	p := projection{Table: t, run: r, hasIDs: slices.ContainsFunc(top, func(n *node) bool { return n.id != 0 })}
	if !p.hasIDs && !slices.ContainsFunc(t.columns, func(f *field) bool { return len(f.stored) > 0 }) {
		return "", t.unhandled("a file with neither field ids nor a name mapping, %s", r.files[0].Path)
	}
	// The file's columns are named by position, so that none can hide file_index or file_row_number.
	aliases := make([]string, len(top))
	for i := range aliases {
		aliases[i] = fmt.Sprint("c", i)
	}
	items := make([]string, len(t.columns))
	for i, column := range t.columns {
		value, err := p.member(column, top, func(at int) string { return aliases[at] })
		if err != nil {
			return "", err
		}
		items[i] = value + " AS " + duck.Quote(column.name)
	}
	return fmt.Sprintf("SELECT %s FROM %s stored(%s)",
		strings.Join(items, ", "), readParquet(r.locals...), strings.Join(aliases, ", ")), nil
}
