package scan

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
)

// tripsSchema has two keys to one parent, a key that refers to its own table, a composite key, and grandchildren.
const tripsSchema = `
CREATE TABLE port (id INTEGER PRIMARY KEY, land VARCHAR);
CREATE TABLE pilot (id INTEGER PRIMARY KEY, grade VARCHAR, boss_id INTEGER REFERENCES pilot (id));
CREATE TABLE tide (zone VARCHAR, day INTEGER, height DOUBLE, PRIMARY KEY (zone, day));
CREATE TABLE trip (id INTEGER PRIMARY KEY, place INTEGER, start_id INTEGER REFERENCES port (id),
	end_id INTEGER REFERENCES port, pilot_id INTEGER REFERENCES pilot (id), zone VARCHAR, day INTEGER,
	FOREIGN KEY (zone, day) REFERENCES tide (zone, day));
CREATE TABLE crate (id INTEGER PRIMARY KEY, trip_id INTEGER REFERENCES trip (id), price DOUBLE);
CREATE TABLE seal (crate_id INTEGER REFERENCES crate (id), grams INTEGER);
INSERT INTO port VALUES (1, 'Peru'), (2, 'Chile');
INSERT INTO pilot VALUES (1, 'chief', NULL);
INSERT INTO pilot VALUES (2, 'mate', 1);
INSERT INTO tide VALUES ('north', 1, 0.5), ('north', 2, 1.5), ('south', 1, 2.5);
INSERT INTO trip VALUES (1, 1, 2, 1, 2, 'south', 1), (2, 2, 1, 2, 1, 'north', 2), (3, 3, 2, 2, NULL, 'north', 1);
INSERT INTO crate VALUES (1, 3, 0.99), (2, 1, 5), (3, 3, 0.99), (4, 3, 0.99);
INSERT INTO seal VALUES (1, 10), (3, 20), (3, 30);`

func tripsDatabases(t *testing.T) []string {
	t.Helper()
	lite, native := filepath.Join(t.TempDir(), "trips.sqlite"), filepath.Join(t.TempDir(), "trips.duckdb")
	conn, err := sql.Open("sqlite3", lite)
	if err != nil {
		t.Fatal(err)
	}
	_, err = conn.ExecContext(t.Context(), tripsSchema)
	if err := errors.Join(err, conn.Close()); err != nil {
		t.Fatal(err)
	}
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	err = db.Exec(t.Context(), "ATTACH "+duck.Literal(native)+" AS trips; USE trips;"+tripsSchema)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	return []string{lite, native}
}

// joinedColumns reads a table, and returns each column's values in order, joined by spaces, and the notes.
func joinedColumns(t *testing.T, o Options) (map[string]string, []string, error) {
	t.Helper()
	db, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	relation, err := OpenRelation(t.Context(), db, o)
	if err != nil {
		return nil, nil, err
	}
	rows, err := db.Strings(t.Context(), "SELECT coalesce(COLUMNS(*)::VARCHAR, '-') FROM ("+relation.SQL+")")
	if err != nil {
		t.Fatal(err)
	}
	columns := map[string]string{}
	for i, c := range relation.Columns {
		var values []string
		for _, row := range rows {
			values = append(values, row[i])
		}
		columns[c.Name] = strings.Join(values, " ")
	}
	return columns, relation.Notes, nil
}

func TestDeclaredKeysKeepTheGrain(t *testing.T) {
	for _, path := range tripsDatabases(t) {
		o := Options{Table: path, Dialect: Dialect{From: "trip"}, Related: Related{Declared: true}}
		got, notes, err := joinedColumns(t, o)
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]string{
			"place": "1 2 3", "start.land": "Chile Peru Chile", "end.land": "Peru Chile Chile",
			"pilot.grade": "mate chief -", "pilot.boss.grade": "chief - -", "pilot.pilot_by_boss.count": "0 1 -",
			"tide.height": "2.5 1.5 0.5", "crate.count": "1 0 3", "crate.price_sum": "5.0 0.0 2.97",
			"crate.price_mean": "5.0 - 0.99", "crate.seal.count": "0 0 3", "crate.seal.grams_sum": "0 0 60",
			"crate.id_sum": "", "pilot.trip.count": "",
		} {
			if got[name] != want {
				t.Errorf("%s: %s is %q, want %q", filepath.Base(path), name, got[name], want)
			}
		}
		want := `1 of the 3 rows found no partner in "pilot", whose columns are NULL there; the key is missing in 1 of them`
		if !slices.Contains(notes, want) {
			t.Errorf("the notes are %q", notes)
		}
		o.RelatedSteps = 1
		if got, _, err = joinedColumns(t, o); err != nil || got["pilot.boss.grade"] != "" || got["pilot.grade"] == "" {
			t.Errorf("one step gave %v, %v", got, err)
		}
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestListedTables(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"sales.csv":   "shop,paid\n2,5\n9,6\n1,7\n2,8\n",
		"shops.csv":   "code,town\n1,Leeds\n2,York\nX3,Hull\n",
		"towns.csv":   "town,size\nYork,200\nLeeds,800\n",
		"repeats.csv": "shop,staff\n1,3\n1,4\n7,1\n",
		"empty.csv":   "shop,staff\n",
	})
	read := func(tables ...RelatedTable) (map[string]string, []string, error) {
		for i := range tables {
			tables[i].Table = filepath.Join(dir, tables[i].Table)
		}
		return joinedColumns(t, Options{Table: filepath.Join(dir, "sales.csv"), Related: Related{Tables: tables}})
	}
	got, notes, err := read(
		RelatedTable{Table: "shops.csv", Key: Names{"code"}, On: Names{"shop"}},
		RelatedTable{Table: "towns.csv", Key: Names{"town"}, On: Names{"shops.town"}},
		RelatedTable{Table: "repeats.csv", Key: Names{"shop"}, Many: true},
		RelatedTable{Table: "empty.csv", Key: Names{"shop"}, Many: true})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"paid": "5 6 7 8", "towns.size": "200 - 800 200", "repeats.staff_mean": "- - 3.5 -", "empty.count": "0 0 0 0",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
	if !slices.Contains(notes, `"repeats" has rows that belong to none of the rows, and were left out (1)`) {
		t.Errorf("the notes are %q", notes)
	}
	for want, table := range map[string]RelatedTable{
		`key (shop) is not unique: "1" is in 2 rows`: {Table: "repeats.csv", Key: Names{"shop"}},
		`no column "shpo" for its key`:               {Table: "repeats.csv", Key: Names{"shpo"}},
		`joins has no column "code"`:                 {Table: "shops.csv", Key: Names{"code"}},
		"does not exist":                             {Table: "gone.csv", Key: Names{"shop"}},
	} {
		if _, _, err := read(table); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestJoinKeepsTheOrderOfATallTable(t *testing.T) {
	dir := t.TempDir()
	db, err := duck.Open(t.Context(), duck.Options{Threads: 4})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	base, parent := filepath.Join(dir, "base.parquet"), filepath.Join(dir, "parent.parquet")
	err = db.Exec(t.Context(), "COPY (SELECT i, (i * 7919) % 1000 AS k FROM range(300000) t(i)) TO "+duck.Literal(base)+
		" (ROW_GROUP_SIZE 20000); COPY (SELECT k, k + 1 AS next FROM range(500) t(k)) TO "+duck.Literal(parent))
	if err != nil {
		t.Fatal(err)
	}
	related := Related{Tables: []RelatedTable{{Table: parent, Key: Names{"k"}}}}
	relation, err := OpenRelation(t.Context(), db, Options{Table: base, Related: related})
	if err != nil {
		t.Fatal(err)
	}
	got, err := db.Strings(t.Context(), `SELECT count(*) FILTER (i = n - 1), count(*) FILTER ("parent.next" = k + 1)
		FROM (SELECT *, row_number() OVER () AS n FROM (`+relation.SQL+"))")
	if err != nil || !slices.Equal(got[0], []string{"300000", "150000"}) {
		t.Errorf("rows in place, and joined: %v, %v", got, err)
	}
}

func TestDifferentTablesAreNotStacked(t *testing.T) {
	different := writeFiles(t, map[string]string{"a.csv": "id,total,day\n1,5,3\n", "b.csv": "id,town\n1,York\n"})
	_, _, err := joinedColumns(t, Options{Table: different})
	if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), "are different tables") {
		t.Errorf("got %v", err)
	}
	if _, _, err := joinedColumns(t, Options{Table: different, SQL: "FROM source"}); err != nil {
		t.Error(err)
	}
	grown := writeFiles(t, map[string]string{"a.csv": "id,total\n1,5\n", "b.csv": "id,total,x,y,z\n2,6,1,1,1\n"})
	if got, _, err := joinedColumns(t, Options{Table: grown}); err != nil || got["x"] != "- 1" {
		t.Errorf("parts of one table gave %v, %v", got, err)
	}
}
