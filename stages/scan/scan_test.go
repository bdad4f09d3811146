package scan_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
)

func TestFlights(t *testing.T) {
	s := sample(t, scan.Options{Table: flights})
	checkTreatments(t, s, map[string]string{
		"year": "skipped: constant: 2013", "tailnum": "skipped: 4,043 distinct values", "flight": "modelled", "dest": "modelled",
		"time_hour_weekday": "derived", "time_hour_month": `skipped: the table has "month"`, "time_hour_hour": `skipped: the table has "hour"`,
	})
	departure, arrival := s.Table.Column("dep_delay"), s.Table.Column("arr_delay")
	var matched, hits int
	for row, code := range departure.Codes {
		if departure.Value(code).Number > 120 {
			if matched++; arrival.Value(arrival.Codes[row]).Number > 60 {
				hits++
			}
		}
	}
	if s.TotalRows != 336776 || matched != 9723 || hits != 9596 {
		t.Errorf("got %d rows, %d matched and %d hits; GROUP BY gives 336776, 9723 and 9596", s.TotalRows, matched, hits)
	}
}

func TestTreatments(t *testing.T) {
	table := parquetOf(t, `SELECT i AS n, i * 7919 AS customer_id, i * 13 AS price, i / 7 AS ratio, 'k' || i AS sku, i % 40 AS flight,
		'a remark of many words, number ' || i AS remark, 5 AS five, NULL::INT AS nothing, if(i % 9 = 0, 'X', NULL) AS flag,
		[i % 2] AS list, {a: i % 2, b: {c: i % 3, d: [1]}} AS s, unhex('ff0' || i % 2) AS bytes, encode('x' || i % 2) AS old,
		INTERVAL (i % 3) MINUTE AS wait, 'nan'::DOUBLE AS broken FROM range(200) r(i)`)
	checkTreatments(t, sample(t, scan.Options{Table: table}), map[string]string{
		"n": "skipped: an id", "customer_id": "skipped: an id", "sku": "skipped: an id", "remark": "skipped: free text",
		"five": "skipped: constant: 5", "nothing": "skipped: all NULL", "broken": "skipped: all NULL", "bytes": "skipped: binary",
		"list": "skipped: nested", "s.b.d": "skipped: nested",
		"price": "modelled", "ratio": "modelled", "flight": "modelled", "flag": "modelled", "s.a": "modelled", "s.b.c": "modelled",
		"old": "modelled", "wait": "modelled",
	})
	checkTreatments(t, sample(t, scan.Options{
		Table: table, Include: []string{"SKU", "s.a", "five"}, Exclude: []string{"s", "*ice"},
		Columns: map[string]scan.Column{"list": {Type: arrowbn.Text}, "n": {Type: arrowbn.Number}},
	}), map[string]string{
		"sku": "modelled", "s.a": "modelled", "list": "modelled", "n": "modelled",
		"s.b.c": "skipped: excluded", "price": "skipped: excluded", "five": "skipped: constant",
	})
	if s := sample(t, scan.Options{Table: table, Exclude: []string{"*"}, Include: []string{"flag"}}); len(s.Table.Columns) != 1 {
		t.Errorf("excluding all but one left %d columns", len(s.Table.Columns))
	}
	refused(t, scan.Options{Table: table, Exclude: []string{"prise"}}, `did you mean "price"`)
	refused(t, scan.Options{Table: table, Columns: map[string]scan.Column{"ratoi": {Unit: "m"}}}, `no column "ratoi"`)
	refused(t, scan.Options{Table: table, Include: []string{"n"}, Exclude: []string{"N"}}, "both included and excluded")
}

func TestHardTables(t *testing.T) {
	refused(t, scan.Options{SQL: "SELECT 1 AS a WHERE false"}, "no rows")
	refused(t, scan.Options{SQL: "SELECT 1 AS a, 'x' AS b"}, "only one row")
	refused(t, scan.Options{SQL: "SELECT 1 AS a, NULL AS b FROM range(5)"}, `"a" (constant: 1), "b" (all NULL)`)
	refused(t, scan.Options{Table: write(t, filepath.Join(t.TempDir(), "wide.csv"), strings.Repeat("a,", 2000)+"a\n"+strings.Repeat(strings.Repeat("1,", 2000)+"1\n", 2))}, "the limit is 2000")
	err := failure(t, scan.Options{Table: flights, TimeZone: "Mars", SampleRows: -1, Columns: map[string]scan.Column{"a": {Type: "int", DateFormat: "%Q"}}})
	if faults := strings.Count(err.Error(), "\n") + 1; faults != 4 {
		t.Errorf("got %d faults, want 4: %v", faults, err)
	}
}

func TestSpecialValues(t *testing.T) {
	s := sample(t, scan.Options{Table: parquetOf(t, `FROM (VALUES
		('-0.0'::DOUBLE, 9007199254740993, DATE 'infinity', 0.1::FLOAT, 1.10::DECIMAL(9,2), 'a'),
		(0, 9007199254740992, DATE '1969-12-31', 0.2, 2.25, 'A'),
		('nan', 9007199254740993, NULL, 0.1, NULL, ''),
		('-inf', NULL, DATE '2024-02-29', NULL, 1.10, NULL)) v(x, big, d, f, money, "it's ""odd""")`)})
	checkColumns(t, s, map[string]string{
		"x": "number: 0|0|NULL|NULL", "big": "text: 9007199254740993|9007199254740992|9007199254740993|NULL",
		"d": "date: NULL|1969-12-31|NULL|2024-02-29", "d_weekday": "integer: NULL|3|NULL|4", "d_hour": "absent",
		"f": "number: 0.1|0.2|0.1|NULL", "money": "number: 1.1|2.25|NULL|1.1", `it's "odd"`: "text: a|A||NULL",
	})
	if got, want := s.Table.Column("x").Markers, map[string]int64{"NaN": 1, "-Infinity": 1}; !reflect.DeepEqual(got, want) {
		t.Errorf("markers are %v, want %v", got, want)
	}
	if notes := strings.Join(s.Notes, "\n"); !strings.Contains(notes, `"NaN" (1)`) || !strings.Contains(notes, `both "A" and "a"`) {
		t.Errorf("notes are %q", notes)
	}
}

func TestDerivedColumnsFollowTheZone(t *testing.T) {
	o := scan.Options{
		SQL:      "FROM (VALUES (TIMESTAMPTZ '2024-03-01 03:00:00+00', TIMESTAMP '2024-03-01 03:00:00'), ('2024-07-01 12:00:00+00', '2024-07-01 12:00:00')) v(seen, wall)",
		TimeZone: "America/New_York", Columns: map[string]scan.Column{"SEEN_month": {Description: "when", Labels: map[string]string{"7": "high summer"}}},
	}
	s := sample(t, o)
	checkColumns(t, s, map[string]string{
		"seen": "timestamp: 2024-02-29 22:00:00|2024-07-01 08:00:00", "seen_month": "integer: 2|7", "seen_weekday": "integer: 4|1",
		"seen_hour": "integer: 22|8", "wall_month": "integer: 3|7", "wall_hour": "integer: 3|12",
	})
	if month := s.Table.Column("seen_month"); month.Description != "when" || month.Labels["2"] != "February" || month.Labels["7"] != "high summer" {
		t.Errorf("the month's field is %+v", month.Field)
	}
	o.Exclude, o.Include = []string{"seen"}, []string{"seen_hour"}
	s = sample(t, o)
	checkColumns(t, s, map[string]string{"seen": "absent", "seen_month": "absent", "seen_hour": "integer: 22|8"})
	o.Fields = fieldsOf(s)
	checkColumns(t, sample(t, o), map[string]string{"seen_hour": "integer: 22|8"})
}

// parts writes two files of several chunks each, in which i counts the rows of both.
func parts(t *testing.T) string {
	dir := t.TempDir()
	for name, rows := range map[string]string{"a": "0, 70000", "b": "70000, 100000"} {
		run(t, fmt.Sprintf(`COPY (SELECT i + 0.5 AS i, if(i %% 11 = 0, NULL, i %% 7) AS n, 'c' || i %% 3 AS c, if(i = 77777, 'late', 'usual') AS rare
			FROM range(%s) r(i)) TO '%s/%s.parquet' (ROW_GROUP_SIZE 10000)`, rows, dir, name))
	}
	return dir
}

func TestSampleIsChosenByPlace(t *testing.T) {
	o := scan.Options{Table: parts(t), SampleRows: 500, Seed: 3}
	s := sample(t, o)
	for row, p := range s.Table.Places {
		column := s.Table.Column("i")
		if got, want := column.Value(column.Codes[row]).Number, float64(p>>40*70000+p%place.MaxRows)+0.5; got != want {
			t.Fatalf("place %x holds row %v, want %v", p, got, want)
		}
	}
	if rare := s.Table.Column("rare"); s.TotalRows != 100000 || s.Table.Rows() != 500 || rare == nil || rare.Distinct() != 1 {
		t.Errorf("got %d of %d rows; a column that varies only outside the sample is %.40s", s.Table.Rows(), s.TotalRows, show(rare))
	}
	for _, threads := range []int{1, 5} {
		before := runtime.GOMAXPROCS(threads)
		other := sample(t, o)
		runtime.GOMAXPROCS(before)
		if !reflect.DeepEqual(other, s) {
			t.Errorf("the sample differs on %d threads", threads)
		}
	}

	o.Fields, o.SkipFile = fieldsOf(s), func(f artifacts.File) bool { return strings.HasSuffix(f.Path, "b.parquet") }
	first := sample(t, o)
	o.FirstFile, o.SkipFile = 1, func(f artifacts.File) bool { return strings.HasSuffix(f.Path, "a.parquet") }
	both := slices.Concat(first.Table.Places, sample(t, o).Table.Places)
	if slices.ContainsFunc(s.Table.Places, func(p uint64) bool { return !slices.Contains(both, p) }) {
		t.Error("the parts' samples do not hold the whole's")
	}
}

func TestCountAgreesWithTheRows(t *testing.T) {
	dir := parts(t)
	whole := sample(t, scan.Options{Table: dir}).Table
	if i := whole.Column("i"); i.Distinct() != 100000 || !slices.IsSorted(i.Codes) || i.Numbers[99999] != 99999.5 {
		t.Errorf("a column of 100,000 numbers has %d", i.Distinct())
	}
	vars := []*arrowbn.Variable{
		{Field: whole.Column("n").Field, States: []arrowbn.State{{Low: math.Inf(-1), High: 3}, {Low: 3, High: math.Inf(1)}, {Null: true}}},
		{Field: whole.Column("c").Field, States: []arrowbn.State{{Members: []string{"c0"}}, {Other: true}}},
		{Field: whole.Column("rare").Field, States: []arrowbn.State{{Members: []string{"usual"}}}},
	}
	parents := [][]int{{1}, nil, {0, 1}}
	want, err := tally.Table(t.Context(), whole, vars, parents)
	if err != nil {
		t.Fatal(err)
	}
	var done, total int64
	got, err := open(t, scan.Options{Table: dir, Progress: func(d, n int64) { done, total = d, n }}).Count(t.Context(), vars, parents)
	if err != nil || !reflect.DeepEqual(got, want) || done != 100000 || total != 100000 {
		t.Fatalf("got %+v, %v after %d of %d rows; want %+v", got, err, done, total, want)
	}
	if strays := []arrowbn.Stray{{Variable: 2, Value: arrowbn.Value{Text: "late"}, Count: 1}}; !reflect.DeepEqual(got.Strays, strays) {
		t.Errorf("strays are %v, want %v", got.Strays, strays)
	}
}

func TestManyCategories(t *testing.T) {
	table := parquetOf(t, "SELECT 'c' || i % 100000 AS c, 'u' || i AS u, i % 2 AS n FROM range(210000) r(i)")
	checkTreatments(t, sample(t, scan.Options{Table: table}), map[string]string{"c": "skipped: 100,000 distinct values", "u": "skipped: an id or free text"})
	if got := sample(t, scan.Options{Table: table, Include: []string{"c"}}).Table.Column("c").Distinct(); got != 100000 {
		t.Errorf("got %d categories", got)
	}
}

func TestStoredFields(t *testing.T) {
	fields := fieldsOf(sample(t, scan.Options{SQL: `SELECT i % 2 AS n, i / 4 AS x, 'z' || i % 2 AS zip, 9007199254740993 + i % 2 AS big,
		DATE '2024-01-31' + i::INT AS d FROM range(4) r(i)`}))
	o := scan.Options{Fields: fields, Table: write(t, filepath.Join(t.TempDir(), "new.csv"), "extra,D,big,zip,x,n\n1/2/2024,2024-05-01,1,94107,2,NA\n")}
	checkColumns(t, sample(t, o), map[string]string{
		"n": "integer: NULL", "x": "number: 2", "zip": "text: 94107", "big": "text: 1", "d_month": "integer: 5", "extra": "absent",
	})

	o = scan.Options{Fields: fields, SQL: "SELECT 0.5::DOUBLE AS n, NULL::VARCHAR AS x, 7 AS zip, 9007199254740995 AS big"}
	var schema *scan.SchemaError
	refused(t, o, `column "d" was DATE and is now missing`)
	if err := failure(t, o); !errors.As(err, &schema) || len(schema.Changes) != 3 {
		t.Fatalf("got %v, want changes to zip, d and n", err)
	}
	o.AllowChanges = true
	s := sample(t, o)
	checkColumns(t, s, map[string]string{"n": "absent", "x": "number: NULL", "zip": "absent", "big": "text: 9007199254740995"})
	if !reflect.DeepEqual(s.Changes, schema.Changes) {
		t.Errorf("changes are %v, want %v", s.Changes, schema.Changes)
	}
}

func TestDigestFollowsContent(t *testing.T) {
	dir := t.TempDir()
	describe := func(path, content string) artifacts.Source {
		described, err := open(t, scan.Options{Table: write(t, filepath.Join(dir, path), content)}).Describe(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return described
	}
	original := describe("a.csv", "x\n1\n2\n")
	if moved := describe("elsewhere/b.csv", "x\n1\n2\n"); moved.Fingerprint != original.Fingerprint || moved.Files[0].Digest != original.Files[0].Digest {
		t.Error("moving a file changed its digest")
	}
	if describe("a.csv", "x\n2\n1\n").Fingerprint == original.Fingerprint || describe("day=2/a.csv", "x\n1\n2\n").Fingerprint == original.Fingerprint {
		t.Error("other rows have the same fingerprint")
	}
	piped, err := open(t, scan.Options{Table: "-", Stdin: strings.NewReader("x\n1\n2\n")}).Describe(t.Context())
	if err != nil || piped.Fingerprint != "" || piped.Files[0].Digest != original.Files[0].Digest {
		t.Errorf("a pipe is described as %+v, %v", piped, err)
	}
}

func TestCancel(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	source := open(t, scan.Options{Table: flights, Progress: func(int64, int64) { cancel() }})
	if _, err := source.Sample(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	source.Close()
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("%s was left behind", left[0].Name())
	}
}
