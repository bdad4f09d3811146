// Package source turns files, pipes and SQL into one typed relation in DuckDB.
//
// Parquet and DuckDB files are read where they lie. Arrow is copied to a temporary Parquet file. So are
// CSV, JSON, xlsx and SQLite, after a first pass has settled each column's type from all of its fields.
package source

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// MaxColumns bounds a table's columns, struct fields included. A wider file is nearly always transposed
// or split on the wrong separator.
const MaxColumns = 10_000

// A Spec names a table and says how to read it.
type Spec struct {
	// Table is a file, a glob, a folder, or "-" for Stdin.
	Table string
	// SQL is a SELECT. With Table, it runs in that database, or sees that file's rows as "source".
	SQL     string
	Records array.RecordReader
	// Stdin is os.Stdin if nil.
	Stdin io.Reader
	Dialect
	// Hints are the user's word on columns, by name in any letter case.
	Hints map[string]Hint
	// Fields are a model's. Where the format has no types, their columns take their kinds if they can.
	Fields []arrowbn.Field
	// Unused, if set, names columns that the caller will not read. They stay text where they are ambiguous.
	Unused func(column string) bool
	// PassThrough keeps the values of unused columns as they were written.
	PassThrough bool
	// AllText keeps every field as text where the format has no types.
	AllText bool
}

// A Dialect holds what a file may leave unclear. Package scan documents the fields.
type Dialect struct {
	Format      string
	From        string
	Snapshot    string
	Delimiter   string
	Encoding    string
	Decimal     string
	DateOrder   string
	HeaderLine  int
	NoHeader    bool
	SkipBadRows bool
	PadRows     bool
	Quote       string
}

// A Hint overrides how one column is read.
type Hint struct {
	Kind       arrowbn.Kind
	DateFormat string
	Decimal    string
	Markers    []string
	// Spelling is how the model's own table wrote it.
	Spelling string
}

// A Relation is a table ready to be queried, for as long as its database is open.
type Relation struct {
	// SQL is a SELECT that yields the rows in the source's order. Struct fields are columns named
	// parent.field. NaN and infinities in typed files are left as they are.
	SQL     string
	Columns []Column
	// Rows has the number of rows of each file.
	Rows []int64
	// Skipped counts the malformed rows that were left out.
	Skipped int64
	Notes   []string

	// parquetFile is the one Parquet file that was read, if so, and parquetSQL selects it as it stands.
	parquetFile, parquetSQL string
}

// ParquetFile returns the path of a Parquet file whose rows and columns are the relation's, unchanged, or else "".
func (r *Relation) ParquetFile() string {
	if r.SQL != r.parquetSQL {
		return ""
	}
	return r.parquetFile
}

// A Column is one column of a relation. Names differ by more than letter case.
type Column struct {
	Name, SQLType string
	// Unit is the sign or word that the fields were written with.
	Unit     string
	Spelling string // the decimal mark or the order of dates, if any field depends on it
	Markers  map[string]int64
	// Note says how the column was read, where that is not plain.
	Note string
	// Monthly marks dates that stand for months.
	Monthly bool
	// Order and List are as in a field. A column with a List is made from another, and is not in the file.
	Order []string
	List  *arrowbn.ListMember

	expression string // what selects it from the table beneath
}

// Open finds a table and reads it.
func Open(ctx context.Context, db *duck.DB, spec Spec) (*Relation, error) {
	in, err := Locate(ctx, db, spec)
	if err != nil {
		return nil, err
	}
	return in.Open(ctx)
}

// Open reads the input's files, which the caller may have thinned.
func (in *Input) Open(ctx context.Context) (*Relation, error) {
	if err := in.List(ctx); err != nil {
		return nil, err
	}
	if in.Snapshot != nil && len(in.Snapshot.Files) == 0 {
		return nil, fault.NoRows("%s has no rows", in.Name)
	}
	if len(in.Files) == 0 {
		return nil, fault.Input("%s has no file left to read", in.Name)
	}
	hasParts := slices.Contains([]string{formatDuckDB, formatSQLite, formatXLSX, formatJSON}, in.Format)
	if in.spec.From != "" && !hasParts {
		return nil, fault.Input("%s chooses a part of a database, a workbook, a zip or a JSON object, and %s is none of those",
			fault.Option("from"), in.Name)
	}
	if in.spec.SQL != "" && in.Format != formatSQLite {
		return in.openSQL(ctx)
	}
	return in.openTable(ctx)
}

func (in *Input) openTable(ctx context.Context) (*Relation, error) {
	if in.Snapshot != nil {
		return in.openSnapshot(ctx)
	}
	switch in.Format {
	case formatParquet:
		return in.openParquet(ctx)
	case formatDuckDB:
		return in.openDuckDB(ctx)
	case formatArrow:
		return in.openArrow(ctx)
	case formatSQLite:
		return in.openSQLite(ctx)
	case formatXLSX:
		return in.untyped(ctx, in.readXLSX)
	}
	return in.untyped(ctx, in.readText)
}

var scratchCount atomic.Int64

// scratch returns a name that no other relation uses, and a temporary file's path made from it.
func (in *Input) scratch() (name, path string) {
	name = fmt.Sprintf("source_%d", scratchCount.Add(1))
	return name, filepath.Join(in.db.TempDir(), name)
}

// hint returns the user's word on a column.
func (s *Spec) hint(column string) Hint {
	for name, hint := range s.Hints {
		if strings.EqualFold(name, column) {
			return hint
		}
	}
	return Hint{}
}

// Recall adds to a column's hint how the model's own table spelled it.
func (s *Spec) Recall(column, spelling string) {
	if spelling == "" {
		return
	}
	hint := s.hint(column)
	hint.Spelling = spelling
	maps.DeleteFunc(s.Hints, func(name string, _ Hint) bool { return strings.EqualFold(name, column) })
	s.Hints[column] = hint
}

// selectFrom writes the query that gives the columns their names.
func selectFrom(columns []Column, from string) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = c.expression + " AS " + duck.Quote(c.Name)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + from
}

// distinctNames names the nameless by position, and numbers the repeats. A name that is taken stays
// with the column that has it.
func distinctNames(names []string) []string {
	given, used := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		given[strings.ToLower(name)] = true
	}
	distinct, repeats := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		stem := strings.ReplaceAll(name, "\x00", "")
		if stem == "" {
			stem = fmt.Sprintf("column_%d", i+1)
		}
		candidate := stem
		for used[strings.ToLower(candidate)] || candidate != name && given[strings.ToLower(candidate)] {
			repeats[stem]++
			candidate = fmt.Sprintf("%s_%d", stem, repeats[stem]+1)
		}
		distinct[i], used[strings.ToLower(candidate)] = candidate, true
	}
	return distinct
}

func (in *Input) tooWide() error {
	return fault.Input("%s has more than %d columns, which is the limit; check the delimiter, or select fewer with %s",
		in.Name, MaxColumns, fault.Option("sql"))
}
