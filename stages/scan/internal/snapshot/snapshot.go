// Package snapshot reads Delta and Iceberg tables. It finds in a table's log the Parquet files of one snapshot, and
// writes the SELECT that gives their live rows under the snapshot's columns. Whatever it does not handle, it refuses.
//
// It follows Delta's PROTOCOL.md, to reader version 3, and Iceberg's table spec, to format version 3.
package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// A Table is one snapshot of a table.
type Table struct {
	// Fingerprint tells the snapshot from any other, wherever the table lies.
	Fingerprint string

	// Files and Notes are set by List. The files are in the order in which they were written.
	Files []*File
	Notes []string

	folder *lake.Logged
	db     *duck.DB
	// scratch holds downloads, and copies of files less their deleted rows.
	scratch string
	// inPlace has the local paths of the data files that Select's queries read as they are.
	inPlace map[string]bool
	// list reads the rest of the log.
	list func(context.Context) error

	tableID, id string
	columns     []*field
}

// A File is a Parquet file of a snapshot.
type File struct {
	// Path is as the user would write it.
	Path string
	Size int64
	// Digest identifies the rows that the file gives. A data file never changes, so its content is not read.
	Digest string

	// place is where the folder finds it, and logged is the log's name for it.
	place, logged string
	// written orders the files by age.
	written int64
	// partition has the values, as text, that the log gives for whole columns, by their fields' keys. Nil is NULL.
	partition map[string]*string
	deletes   []deletion
}

// A field is a column, or a part of a nested one.
type field struct {
	name string
	// key stays the same when the field is renamed.
	key string
	// id finds the field in a file that has field ids, unless it is zero. Otherwise stored has its names in files.
	id     int
	stored []string
	// initial is its value in the files that lack it. Nil is NULL.
	initial *string

	// sqlType is DuckDB's name for a primitive type, or one of the nested types below.
	sqlType string
	// parts has a struct's fields, a list's element, or a map's key and value.
	parts []*field
}

const (
	structType = "STRUCT"
	listType   = "LIST"
	mapType    = "MAP"
)

// Open finds the snapshot that choice names, or the current one, with one look at the log. The table is valid as
// long as the database and the folder are open.
func Open(ctx context.Context, db *duck.DB, folder *lake.Logged, choice string) (*Table, error) {
	scratch, err := os.MkdirTemp(db.TempDir(), "snapshot")
	if err != nil {
		return nil, err
	}
	t := &Table{folder: folder, db: db, scratch: scratch, inPlace: map[string]bool{}}
	if folder.Format == lake.Delta {
		return t, t.openDelta(ctx, choice)
	}
	return t, t.openIceberg(ctx, choice)
}

// Name is the path or URL of the table's folder.
func (t *Table) Name() string { return t.folder.Show(t.folder.Root) }

// List reads the snapshot's columns and its list of files.
func (t *Table) List(ctx context.Context) error {
	if err := t.list(ctx); err != nil {
		return err
	}
	if len(t.columns) == 0 {
		return t.damaged("it lists no columns")
	}
	slices.SortFunc(t.Files, func(a, b *File) int {
		return cmp.Or(cmp.Compare(a.written, b.written), strings.Compare(a.logged, b.logged))
	})
	seen := map[string]bool{}
	for _, f := range t.Files {
		if seen[f.place] {
			return t.damaged("it lists %s twice", f.logged)
		}
		seen[f.place] = true
		f.Path = t.folder.Show(f.place)
		parts := []string{t.tableID, f.logged}
		for _, d := range f.deletes {
			parts = append(parts, d.id)
		}
		slices.Sort(parts[2:])
		f.Digest = digest(parts...)
	}
	return nil
}

// Describe says which snapshot this is, once it has been listed.
func (t *Table) Describe() *artifacts.Snapshot {
	described := &artifacts.Snapshot{Format: t.folder.Format, TableID: t.tableID, ID: t.id}
	described.Columns = map[string]string{}
	var add func(prefix string, fields []*field)
	add = func(prefix string, fields []*field) {
		for _, f := range fields {
			described.Columns[prefix+f.name] = f.key
			if f.sqlType == structType {
				add(prefix+f.name+".", f.parts)
			}
		}
	}
	add("", t.columns)
	return described
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// read returns the bytes of one of the log's files.
func (t *Table) read(ctx context.Context, place string) ([]byte, error) {
	locals, err := t.fetch(ctx, place)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(locals[0])
}

func (t *Table) fetch(ctx context.Context, places ...string) ([]string, error) {
	return t.folder.Fetch(ctx, t.downloads(), places...)
}

func (t *Table) downloads() string { return t.scratch + "/downloads" }

func (t *Table) note(text string) {
	if !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

func (t *Table) damaged(format string, args ...any) error {
	return fault.Input("the %s table %s is damaged: %s", t.folder.Format, t.Name(), fmt.Sprintf(format, args...))
}

// unhandled refuses a feature by name.
func (t *Table) unhandled(format string, args ...any) error {
	return fault.Input("the %s table %s uses %s, which only its own engines read; use %s, or export it to Parquet",
		t.folder.Format, t.Name(), fmt.Sprintf(format, args...), fault.Option("engine").Set("spark"))
}

// primitive returns DuckDB's name for a type of either format, given the format's own names.
func (t *Table) primitive(column, name string, names map[string]string) (string, error) {
	if sqlType := names[name]; sqlType != "" {
		return sqlType, nil
	}
	var precision, scale int
	if _, err := fmt.Sscanf(strings.ReplaceAll(name, " ", ""), "decimal(%d,%d)", &precision, &scale); err == nil {
		return fmt.Sprintf("DECIMAL(%d,%d)", precision, scale), nil
	}
	return "", t.unhandled("the type %s, in column %q", strconv.Quote(name), column)
}
