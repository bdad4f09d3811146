package source

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/duck"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inspect locates a table in a database of its own, which lasts until it is closed.
func inspect(t *testing.T, spec Spec) (*Input, *duck.DB) {
	t.Helper()
	db, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	check(t, err)
	in, err := Locate(t.Context(), db, spec)
	check(t, err)
	return in, db
}

// identity returns a table's digest, and whether the same digest means the same rows.
func identity(t *testing.T, spec Spec) (digest string, repeatable bool) {
	t.Helper()
	in, db := inspect(t, spec)
	defer db.Close()
	digest, err := in.Digest(t.Context(), in.Files[0])
	check(t, err)
	return digest, in.Repeatable
}

func TestDigestCoversEveryByteOfALargeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	file, err := os.Create(path)
	check(t, err)
	defer file.Close()
	check(t, file.Truncate(fastDigestBytes+1000))
	seen := map[string]bool{}
	for _, at := range []int64{0, 100_001, fastDigestBytes/2 + 77_777, fastDigestBytes + 999} {
		_, err := file.WriteAt([]byte{1}, at)
		check(t, err)
		digest, _ := identity(t, Spec{Table: path, Dialect: Dialect{Format: formatParquet}})
		if seen[digest] {
			t.Errorf("a change at byte %d left the digest as it was", at)
		}
		seen[digest] = true
	}
}

func TestViewsAndQueriesAreNeverUpToDate(t *testing.T) {
	t.Chdir(t.TempDir())
	const schema = "CREATE TABLE t AS SELECT 1 AS x; CREATE VIEW v AS SELECT x, random() AS y FROM t"
	lite, err := sql.Open("sqlite3", "w.sqlite")
	check(t, err)
	defer lite.Close()
	_, err = lite.ExecContext(t.Context(), schema)
	check(t, err)
	db, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	check(t, err)
	check(t, db.Exec(t.Context(), "ATTACH 'w.duckdb'; USE w; "+schema))
	check(t, db.Close())
	for _, file := range []string{"w.sqlite", "w.duckdb"} {
		if digest, repeatable := identity(t, Spec{Table: file, Dialect: Dialect{From: "t"}}); digest == "" || !repeatable {
			t.Errorf("%s: a table has no identity", file)
		}
		if digest, repeatable := identity(t, Spec{Table: file, Dialect: Dialect{From: "v"}}); digest != "" || repeatable {
			t.Errorf("%s: a view is known by its file", file)
		}
		if _, repeatable := identity(t, Spec{Table: file, SQL: "SELECT * FROM v"}); repeatable {
			t.Errorf("%s: a query is known by its file", file)
		}
	}
}

func TestDigestFindsTheLogBesideALinksTarget(t *testing.T) {
	t.Chdir(t.TempDir())
	lite, err := sql.Open("sqlite3", "real.sqlite?_journal_mode=WAL")
	check(t, err)
	defer lite.Close()
	check(t, os.Symlink("real.sqlite", "link.sqlite"))
	seen := map[string]bool{}
	for _, statement := range []string{"CREATE TABLE t(x)", "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)"} {
		_, err := lite.ExecContext(t.Context(), statement)
		check(t, err)
		digest, _ := identity(t, Spec{Table: "link.sqlite"})
		if seen[digest] {
			t.Errorf("%s left the digest as it was", statement)
		}
		seen[digest] = true
	}
}

func TestSQLiteColumnsWithAnApplicationsCollation(t *testing.T) {
	t.Chdir(t.TempDir())
	lite, err := sql.Open("sqlite3", "app.sqlite")
	check(t, err)
	_, err = lite.ExecContext(t.Context(), `
		CREATE TABLE t(a TEXT COLLATE NOCASE, b TEXT COLLATE RTRIM);
		CREATE INDEX by_a ON t(a);
		INSERT INTO t VALUES ('x', 'p'), ('X', 'q');
		PRAGMA writable_schema = ON;
		UPDATE sqlite_master SET sql = replace(replace(sql, 'NOCASE', 'LOCALIZED'), 'RTRIM', 'PHONEBOOK')`)
	check(t, err)
	check(t, lite.Close())
	for query, refused := range map[string]bool{"": false, "SELECT b FROM t": false, "SELECT * FROM t WHERE b > 'a'": true} {
		in, db := inspect(t, Spec{Table: "app.sqlite", SQL: query})
		relation, err := in.Open(t.Context())
		switch {
		case refused && (err == nil || !strings.Contains(err.Error(), "collation PHONEBOOK")):
			t.Errorf("%q: got %v, want a refusal", query, err)
		case !refused && (err != nil || relation.Rows[0] != 2):
			t.Errorf("%q: got %v, %v", query, relation, err)
		}
		check(t, db.Close())
	}
}
