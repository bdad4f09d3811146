// Package shell runs SQL scripts in a fresh DuckDB that has the bn_ functions, and prints their results.
package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/sql/bnsql"
)

// A Format is a way to write results.
type Format string

// The formats.
const (
	Table   Format = "table"
	CSV     Format = "csv"
	JSON    Format = "json" // one object a line
	Parquet Format = "parquet"
)

// Options says where a script runs and where its results go.
type Options struct {
	// Model, if set, makes a view of each file of that model's current run.
	Model string
	// Format defaults to the one that Out's extension names, and to Table if it has none.
	Format Format
	// Out is a file that takes the results in one atomic step. If it is empty, they go to Stdout.
	Out    string
	Stdout io.Writer
	// Threads and MemoryLimit, in bytes, bound DuckDB. Zero leaves its defaults.
	Threads     int
	MemoryLimit int64
}

// Run runs a script's statements in order, and writes the rows of each that has some. A Parquet file takes
// those of the last statement.
func Run(ctx context.Context, script string, o Options) (err error) {
	if o.Format, err = o.format(); err != nil {
		return err
	}
	statements := split(strings.TrimPrefix(script, "\uFEFF"))
	if len(statements) == 0 {
		return fault.Input("the SQL holds no statement")
	}
	s, err := open(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if o.Out == "" {
		return s.print(ctx, statements, o.Format, o.Stdout)
	}
	return atomicfile.Write(o.Out, func(file *os.File) error {
		if o.Format == Parquet {
			return s.copyLast(ctx, statements, file.Name())
		}
		return s.print(ctx, statements, o.Format, file)
	})
}

func (o *Options) format() (Format, error) {
	named := map[string]Format{"": Table, ".txt": Table, ".csv": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON, ".parquet": Parquet}
	format := cmp.Or(o.Format, named[strings.ToLower(filepath.Ext(o.Out))])
	switch {
	case format == "":
		return "", fault.Input("the output %q must end in .csv, .json, .jsonl, .parquet or .txt; or give --format", o.Out)
	case !slices.Contains([]Format{Table, CSV, JSON, Parquet}, format):
		return "", fault.Input("the format is %q; the choices are table, csv, json and parquet", format)
	case format == Parquet && o.Out == "":
		return "", fault.Input("Parquet needs a file; name one with --out")
	}
	return format, nil
}

// A session is a database and the connection on which the script runs.
type session struct {
	db   *duck.DB
	conn *duck.Conn
	run  *artifacts.Run // behind the views, if any
}

func open(ctx context.Context, o Options) (*session, error) {
	db, err := duck.Open(ctx, duck.Options{Threads: o.Threads, MemoryLimit: o.MemoryLimit})
	if err != nil {
		return nil, err
	}
	s := &session{db: db}
	if s.conn, err = db.Connect(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if err = bnsql.RegisterHandle(s.conn.Handle()); err == nil {
		err = s.addSearch(ctx)
	}
	if err == nil && o.Model != "" {
		err = s.addViews(ctx, o.Model)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *session) close() error {
	s.conn.Close()
	if s.run == nil {
		return s.db.Close()
	}
	return errors.Join(s.db.Close(), s.run.Close())
}

func (s *session) print(ctx context.Context, statements []string, format Format, out io.Writer) error {
	w := bufio.NewWriterSize(out, 64<<10)
	printed := false
	for _, statement := range statements {
		err := s.each(ctx, statement, format, w, func(names []string) printer {
			if printed && format != JSON {
				put(w, "\n")
			}
			printed = true
			return newPrinter(format, w, names)
		})
		if flushed := w.Flush(); err != nil || flushed != nil {
			return cmp.Or(err, flushed)
		}
	}
	return nil
}

func (s *session) copyLast(ctx context.Context, statements []string, path string) error {
	last := len(statements) - 1
	for _, statement := range statements[:last] {
		if err := s.conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	query, ok := s.subquery(statements[last])
	if !ok && s.parses(statements[last]) {
		return fault.Input("the last statement is not a query, so there are no rows to write as Parquet")
	}
	if !ok {
		return s.conn.Exec(ctx, statements[last]) // for DuckDB's own account of the syntax error
	}
	return s.conn.Exec(ctx, "COPY (FROM "+query+") TO "+duck.Literal(path)+" (FORMAT parquet, USE_TMP_FILE false)")
}
