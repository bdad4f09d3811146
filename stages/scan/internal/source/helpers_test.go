package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A bench is a database, and a working directory for files.
type bench struct {
	testing.TB
	db *duck.DB
}

func newBench(t testing.TB) bench {
	t.Helper()
	t.Chdir(t.TempDir())
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return bench{t, db}
}

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) write(path, content string) Spec {
	b.Helper()
	b.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	return Spec{Table: path}
}

func (b bench) exec(statements string) {
	b.Helper()
	b.must(b.db.Exec(b.Context(), statements))
}

// show writes a table as "name TYPE,...; row; row", and then its notes in brackets; or the input error.
func (b bench) show(spec Spec) string {
	b.Helper()
	r, err := Open(b.Context(), b.db, spec)
	if errors.Is(err, fault.ErrInput) {
		return "error: " + err.Error()
	}
	b.must(err)
	rows, err := b.db.Strings(b.Context(), r.SQL)
	b.must(err)
	var total int64
	for _, n := range r.Rows {
		total += n
	}
	if total != int64(len(rows)) {
		b.Errorf("%d rows were promised, and %d came", total, len(rows))
	}
	var names []string
	for _, c := range r.Columns {
		names = append(names, c.Name+" "+c.SQLType)
	}
	lines := []string{strings.Join(names, ",")}
	for _, row := range rows {
		lines = append(lines, strings.Join(row, ","))
	}
	return fmt.Sprintf("%s %v", strings.Join(lines, "; "), r.Notes)
}

// check looks for want in what show writes.
func (b bench) check(what string, spec Spec, want string) {
	b.Helper()
	if got := b.show(spec); !strings.Contains(got, want) {
		b.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}
