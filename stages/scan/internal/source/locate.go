package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/scan/internal/snapshot"
)

// An Input is a table whose files have been found, and not yet read.
type Input struct {
	// Name is what messages call the table.
	Name   string
	Format string
	// Files are sorted by path. A pipe, a query or a record reader counts as one file.
	Files []File
	// Repeatable says that the files settle the rows, which is not so for a pipe, nor for a query or a view,
	// which may read other files or the clock.
	Repeatable bool
	// Snapshot is set for a Delta or Iceberg table, whose Files are empty until it has been listed.
	Snapshot *snapshot.Table
	listed   bool

	db    *duck.DB
	spec  Spec
	notes []string

	// table is the SQL name of the table or view that was chosen from a database. A DuckDB file is attached as catalog.
	table, catalog string
	isView         bool
}

// A File is one part of an input.
type File struct {
	// Path is as the user would write it.
	Path string
	Size int64

	local     string // absolute, and empty if there is no file
	partition []partitionKey
	logged    *snapshot.File // in place of both, for a file of a snapshot
}

// Locate lists a table's files and tells their format. It copies a pipe to a temporary file.
func Locate(ctx context.Context, db *duck.DB, spec Spec) (*Input, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	in := &Input{Name: spec.Table, db: db, spec: spec}
	switch {
	case spec.Records != nil && spec.Table != "":
		return nil, fault.Input("both a table and a record reader were given; give one")
	case spec.Records != nil:
		in.Name, in.Format, in.Files = "the Arrow records", formatArrow, []File{{Path: "records"}}
		return in, nil
	case spec.Table == "" && spec.SQL == "":
		return nil, fault.Input("no table was given; name one with %s or %s", fault.Option("table"), fault.Option("sql"))
	case spec.Table == "":
		in.Name, in.Files = "the query", []File{{Path: "sql"}}
		return in, in.checkNoSnapshot()
	}
	if err := in.findSnapshot(ctx); err != nil {
		return nil, err
	}
	if in.Snapshot == nil {
		if err := in.findFiles(ctx); err != nil {
			return nil, err
		}
	}
	if spec.SQL != "" && in.Format != formatSQLite && in.Format != formatDuckDB && !spec.namesTable() {
		return nil, fault.Input(`the query does not read %s, which it would know as "source"; select FROM source, or give only one of table and sql`, in.Name)
	}
	if spec.SQL != "" {
		in.Repeatable = false
		return in, nil
	}
	if err := in.chooseTable(ctx); err != nil {
		return nil, err
	}
	return in, nil
}

// findFiles lists a table that has no log, and settles its format.
func (in *Input) findFiles(ctx context.Context) error {
	if err := in.find(ctx); err != nil {
		return err
	}
	if err := in.unzip(ctx); err != nil {
		return err
	}
	return in.settleFormat()
}

// chooseTable settles which of a database's tables is read.
func (in *Input) chooseTable(ctx context.Context) (err error) {
	switch in.Format {
	case formatDuckDB:
		err = in.chooseDuckDBTable(ctx)
	case formatSQLite:
		err = in.chooseSQLiteTable(ctx)
	}
	if in.isView {
		in.Repeatable = false
	}
	return err
}

// stem is the second name under which a query sees the table.
func (s *Spec) stem() string {
	stem, _, _ := strings.Cut(filepath.Base(s.Table), ".")
	return stem
}

// namesTable reports whether the query has one of the table's names. The file's own name does not count,
// since DuckDB would read that by itself.
func (s *Spec) namesTable() bool {
	query := s.SQL
	if file := filepath.Base(s.Table); file != s.stem() {
		query = strings.ReplaceAll(query, file, "")
	}
	names := regexp.QuoteMeta(strings.ToValidUTF8(cmp.Or(s.stem(), "source"), ""))
	return regexp.MustCompile(`(?i)(^|[^\pL\pN_])(source|` + names + `)($|[^\pL\pN_])`).MatchString(query)
}

// Buffered reports whether DuckDB holds the rows in its own storage, and so caches them up to its limit.
func (in *Input) Buffered() bool { return in.spec.SQL != "" || in.Format == formatDuckDB }

func (in *Input) find(ctx context.Context) error {
	table := in.spec.Table
	if err := fault.CheckURL("the table", table); err != nil {
		return err
	}
	if table == "-" {
		in.Name = "standard input"
		return in.copyPipe(ctx, func() (io.ReadCloser, error) {
			return io.NopCloser(cmp.Or[io.Reader](in.spec.Stdin, os.Stdin)), nil
		})
	}
	paths := []string{table}
	info, err := os.Stat(table)
	switch {
	case err == nil && !info.IsDir() && !info.Mode().IsRegular():
		return in.copyPipe(ctx, func() (io.ReadCloser, error) { return os.Open(table) })
	case err != nil && strings.ContainsAny(table, textutil.Wildcards):
		if err := checkGlobFolder(table); err != nil {
			return err
		}
		paths, err = textutil.Glob(table)
		if err != nil {
			return fault.Input("cannot expand %s: %w", table, err)
		}
	case errors.Is(err, fs.ErrNotExist):
		return fault.Input("table %s does not exist; give the path of a file or a folder, or a quoted glob", table)
	}
	for _, path := range paths {
		if err := in.add(ctx, path, nil); err != nil {
			return err
		}
	}
	if len(in.Files) == 0 {
		return fault.NoRows("%s holds no files; check the path", table)
	}
	slices.SortFunc(in.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	in.Files = slices.CompactFunc(in.Files, func(a, b File) bool { return a.Path == b.Path })
	in.Repeatable = true
	return in.checkPlain(ctx)
}

// checkGlobFolder tells a mistyped folder from one that holds no matching file yet.
func checkGlobFolder(glob string) error {
	folder, _ := filepath.Split(glob[:strings.IndexAny(glob, textutil.Wildcards)])
	if _, err := os.Stat(filepath.Clean(folder)); err != nil {
		return fault.Input("the folder %s of table %s does not exist; check the path", folder, glob)
	}
	return nil
}

// add lists a file, or those beneath a folder. It follows links, but not back to a folder above.
func (in *Input) add(ctx context.Context, path string, above []fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return fault.Input("cannot read the table: %w", err)
	}
	if !info.IsDir() {
		local, err := filepath.Abs(path)
		in.Files = append(in.Files, File{Path: path, Size: info.Size(), local: local, partition: partitionOf(local)})
		return err
	}
	if slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return fault.Input("cannot read the table: %w", err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if !textutil.Hidden(name) {
			if err := in.add(ctx, filepath.Join(path, name), append(above, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyPipe saves what can be read only once. The copy runs apart, since a silent pipe blocks for ever.
func (in *Input) copyPipe(ctx context.Context, open func() (io.ReadCloser, error)) error {
	_, path := in.scratch()
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer out.Close()
	var size int64
	done := make(chan error, 1)
	go func() {
		pipe, err := open()
		if err == nil {
			size, err = io.Copy(out, pipe)
			pipe.Close()
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err != nil {
			return fmt.Errorf("copying %s: %w", in.Name, err)
		}
	}
	in.Files = []File{{Path: in.spec.Table, Size: size, local: path}}
	return out.Close()
}
