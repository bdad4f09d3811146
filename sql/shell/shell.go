// Package shell runs SQL scripts in a fresh DuckDB that has the bn_ functions, and prints their results.
package shell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/rowfile"
	"github.com/tablebayes/tablebayes/sql/bnsql"
	"github.com/tablebayes/tablebayes/sql/internal/functions"
)

// A Format is a way to write results.
type Format = rowfile.Format

// The formats.
const (
	Table       = rowfile.Table
	CSV         = rowfile.CSV
	JSON        = rowfile.JSON // one object a line
	Parquet     = rowfile.Parquet
	ArrowFile   = rowfile.ArrowFile
	ArrowStream = rowfile.ArrowStream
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
	// Fetch, if set, lets a function's model be a URL, and returns the local copy of its current run. It serves
	// the whole process from then on.
	Fetch func(url string) (string, error)
}

// Run runs a script's statements in order, and writes the rows of each that has some. A Parquet or Arrow
// file takes those of the last statement.
func Run(ctx context.Context, script string, o Options) (err error) {
	if o.Format, err = o.format(); err != nil {
		return err
	}
	statements := split(strings.TrimPrefix(script, "\uFEFF"))
	if len(statements) == 0 {
		return fault.Input("the SQL holds no statement")
	}
	if o.Fetch != nil {
		functions.FetchWith(o.Fetch)
	}
	s, err := open(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if o.Out == "" {
		return rowfile.Print(ctx, s.conn, statements, o.Format, o.Stdout)
	}
	inputs := atomicfile.Inputs{Paths: []string{o.Model}, SQL: script}
	return inputs.Write(o.Out, func(file *os.File) error {
		if o.Format.IsText() {
			return rowfile.Print(ctx, s.conn, statements, o.Format, file)
		}
		return s.copyLast(ctx, statements, o.Format, file)
	})
}

func (o *Options) format() (Format, error) {
	if o.Format == "" && filepath.Ext(o.Out) != "" {
		return rowfile.FormatOf(o.Out)
	}
	format := cmp.Or(o.Format, Table)
	if err := format.Validate(); err != nil {
		return "", err
	}
	if !format.IsText() && o.Out == "" {
		return "", fault.Input("the format %s needs a file; name one with %s", format, fault.Option("out"))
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

func (s *session) copyLast(ctx context.Context, statements []string, format Format, out *os.File) error {
	last := len(statements) - 1
	for _, statement := range statements[:last] {
		if err := s.conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	query, ok := rowfile.Subquery(s.conn, statements[last])
	if !ok && rowfile.Parses(s.conn, statements[last]) {
		return fault.Input("the last statement is not a query, so there are no rows to write as %s", format)
	}
	if !ok {
		return s.conn.Exec(ctx, statements[last]) // for DuckDB's own account of the syntax error
	}
	return rowfile.Query{DB: s.db, Conn: s.conn, SQL: "FROM " + query}.Write(ctx, format, out)
}
