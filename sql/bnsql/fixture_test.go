package bnsql_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/sql/bnsql"
)

// root is the repository. The tests run in a scratch directory that has its fixtures.
var root = must(filepath.Abs("../.."))

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "bnsql"))
	defer os.RemoveAll(dir)
	must(0, os.Chdir(dir))
	must(0, os.Symlink(filepath.Join(root, "fixtures"), "fixtures"))
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func build(c pipeline.Config) { must(pipeline.Build(context.Background(), c)) }

var (
	needFlights = sync.OnceFunc(func() { build(pipeline.Config{Table: "fixtures/airlines.parquet"}) })
	needAsia    = sync.OnceFunc(func() {
		must(pipeline.Import(context.Background(), "fixtures/networks/asia.bif", pipeline.Config{Out: "asia.bn"}))
	})
)

// A session is one connection that has the functions.
type session struct {
	testing.TB
	conn *sql.Conn
}

func open(t testing.TB) session {
	t.Helper()
	db := must(sql.Open("duckdb", "?autoinstall_known_extensions=false"))
	conn := must(db.Conn(t.Context()))
	t.Cleanup(func() { conn.Close(); db.Close() })
	if err := bnsql.Register(conn); err != nil {
		t.Fatal(err)
	}
	return session{t, conn}
}

func (s session) exec(statements string) {
	s.Helper()
	if _, err := s.conn.ExecContext(s.Context(), statements); err != nil {
		s.Fatalf("%s\n%v", statements, err)
	}
}

// text returns a query's values as DuckDB words them, with "|" between columns and ";" between rows.
func (s session) text(query string) (string, error) {
	rows, err := s.conn.QueryContext(s.Context(), "SELECT concat_ws('|', *COLUMNS(*)) FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM ("+query+"))")
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		var line string
		if err := rows.Scan(&line); err != nil {
			return "", err
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ";"), rows.Err()
}

func (s session) want(query, want string) {
	s.Helper()
	if got, err := s.text(query); err != nil || got != want {
		s.Errorf("%s\ngave %q, %v\nwant %q", query, got, err, want)
	}
}

// same requires two expressions to be equal, and not NULL, in every row of a table.
func (s session) same(a, b, from string) {
	s.Helper()
	s.want(fmt.Sprintf("SELECT bool_and(coalesce(abs(x - y) < 1e-9, false)) FROM (SELECT %s AS x, %s AS y FROM %s)", a, b, from), "true")
}

func (s session) fails(query, message string) {
	s.Helper()
	if got, err := s.text(query); err == nil || !strings.Contains(err.Error(), message) {
		s.Errorf("%s\ngave %q, %v\nwant an error with %q", query, got, err, message)
	}
}
