//go:build unix

package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func mustBuild(t *testing.T, c Config) *Result {
	t.Helper()
	result, err := Build(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func walkModel(t *testing.T, model string, visit func(path string, info fs.FileInfo)) {
	t.Helper()
	err := filepath.Walk(model, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&fs.ModeSymlink == 0 {
			visit(path, info)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// checkAbsent looks for a secret in every file of a model, and in what its Parquet files decode to.
func checkAbsent(t *testing.T, model, secret string) {
	t.Helper()
	walkModel(t, model, func(path string, info fs.FileInfo) {
		content, _ := os.ReadFile(path)
		text := string(content)
		if strings.HasSuffix(path, "values.parquet") || strings.HasSuffix(path, "states.parquet") {
			text += fmt.Sprint(duckRows(t, "SELECT t::VARCHAR FROM '%s' t", path))
		}
		if !info.IsDir() && strings.Contains(text, secret) {
			t.Errorf("%s holds %q", path, secret)
		}
	})
}

func writeStaff(t *testing.T, path string, from, to int) {
	t.Helper()
	duckRows(t, `COPY (SELECT i %% 3 AS site, 'HUSH_token' AS token,
		if(i %% 4 = 0, 'HUSH' || i || '@example.org', 'none') AS contact,
		CASE i WHEN 7 THEN 'HUSH' WHEN 8 THEN 'hush' WHEN 1507 THEN 'HUSH too' ELSE 'd' || i %% 4 END AS dept,
		if(i = 5, 'HUSH stray', (i %% 9)::VARCHAR) AS grade,
		30000 + md5_number_lower('s' || i) %% 9000000 / 100 AS salary,
		if(i %% 500 = 1, 1000 + i, i %% 2 * 10) AS bonus,
		DATE '1960-01-01' + (md5_number_lower('b' || i) %% 14000)::INT AS born
		FROM range(%d, %d) t(i)) TO '%s'`, from, to, path)
}

func TestNoRareValueIsStoredWithoutRows(t *testing.T) {
	for _, sampleRows := range []int{0, 300} {
		dir := t.TempDir()
		table, model := filepath.Join(dir, "*.csv"), filepath.Join(dir, "m.bn")
		// A bound that was chosen from a sample may be the value of another row, but cannot have come from it.
		withBounds := "UNION"
		if sampleRows > 0 {
			withBounds = "EXCEPT"
		}
		check := func() {
			t.Helper()
			checkAbsent(t, model, "HUSH")
			found := duckRows(t, `WITH
				rare AS (SELECT name, x FROM (UNPIVOT (SELECT salary, bonus, born - DATE '1970-01-01' AS born
					FROM read_csv('%s', types = {grade: 'VARCHAR'})) ON * INTO NAME name VALUE x) GROUP BY ALL HAVING count(*) < 5),
				bounds AS (SELECT variable, unnest([low, high]) AS x FROM '%[2]s/current/states.parquet'),
				ends AS (SELECT variable, unnest([low, high]) AS x FROM '%[2]s/current/values.parquet')
				FROM rare INTERSECT (FROM ends %[3]s FROM bounds)`, table, model, withBounds)
			if len(found) > 0 {
				t.Errorf("with a sample of %d, rare values are stored: %v", sampleRows, found)
			}
		}
		writeStaff(t, filepath.Join(dir, "a.csv"), 0, 1500)
		mustBuild(t, Config{Table: table, Out: model, KeepRows: new(0), SampleRows: sampleRows, HoldOut: new(0.0)})
		check()
		writeStaff(t, filepath.Join(dir, "b.csv"), 0, 1200)
		if _, err := Update(t.Context(), model, Config{Table: table, TrustNew: true}); err != nil {
			t.Fatal(err)
		}
		check()
	}
}

func TestOlderRunsWithRowsAreNamed(t *testing.T) {
	dir := t.TempDir()
	c := Config{Table: filepath.Join(dir, "t.csv"), Out: filepath.Join(dir, "m.bn"), HoldOut: new(0.0)}
	writeStaff(t, c.Table, 0, 200)
	first := mustBuild(t, c)
	checkAbsent(t, c.Out, "HUSH_token")
	c.KeepRows = new(0)
	for range 2 { // the second has nothing to do
		if notes := mustBuild(t, c).Notes; !strings.Contains(fmt.Sprint(notes), first.RunID) {
			t.Errorf("the notes do not name run %s: %q", first.RunID, notes)
		}
	}
}

func TestAModelIsAsPrivateAsItsSource(t *testing.T) {
	dir := t.TempDir()
	private, public := filepath.Join(dir, "a.csv"), filepath.Join(dir, "b.csv")
	writeStaff(t, private, 0, 200)
	check := func(model string) {
		t.Helper()
		walkModel(t, model, func(path string, info fs.FileInfo) {
			if info.Mode()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
		})
	}
	c := Config{Table: filepath.Join(dir, "*.csv"), Out: filepath.Join(dir, "m.bn"), HoldOut: new(0.0)}
	mustBuild(t, c)
	if err := os.Chmod(private, 0o600); err != nil {
		t.Fatal(err)
	}
	mustBuild(t, c)
	check(c.Out)

	writeStaff(t, public, 200, 400)
	if _, err := Update(t.Context(), c.Out, Config{Table: public, TrustNew: true}); err != nil {
		t.Fatal(err)
	}
	check(c.Out)

	query := Config{SQL: fmt.Sprintf("SELECT site, bonus FROM '%s'", private), Out: filepath.Join(dir, "q.bn")}
	mustBuild(t, query)
	check(query.Out)
}

func TestAQuerysLiteralsAreNotStored(t *testing.T) {
	dir := t.TempDir()
	table := filepath.Join(dir, "t.csv")
	writeStaff(t, table, 0, 200)
	const query = "SELECT site, md5('%s' || bonus) %s FROM %s"
	for i, c := range []Config{{}, {Table: table}} {
		from := []string{"'" + table + "'", "source"}[i]
		c.Out, c.SQL = filepath.Join(t.TempDir(), "m.bn"), fmt.Sprintf(query, "PEPPER1", "AS who", from)
		mustBuild(t, c)
		c.SQL = fmt.Sprintf(query, "PEPPER2", "AS who", from)
		if result := mustBuild(t, c); result.Unchanged || !strings.Contains(fmt.Sprint(result.Changes), "sql") {
			t.Errorf("a changed query gave %+v", result.Changes)
		}
		c.SQL = fmt.Sprintf(query, "PEPPER3", "", from)
		if _, err := Build(t.Context(), c); !errors.Is(err, arrowbn.ErrInput) {
			t.Errorf("a column that is named after a literal gave %v", err)
		}
		checkAbsent(t, c.Out, "PEPPER")
	}
}

// writeDatabase runs a statement on a new database w, in the file w.duckdb.
func writeDatabase(t *testing.T, statement string) {
	t.Helper()
	db := must(duck.Open(t.Context(), duck.Options{}))
	defer db.Close()
	must(0, db.Exec(t.Context(), "ATTACH 'w.duckdb'; "+statement))
}

func TestAModelIsAsPrivateAsTheFilesBehindAView(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, os.MkdirAll("lake/2024/01", 0o755))
	writeStaff(t, "lake/2024/01/a.csv", 0, 100)
	must(0, os.Chmod("lake/2024/01/a.csv", 0o600))
	writeDatabase(t, "CREATE VIEW w.staff AS SELECT site, bonus FROM 'lake/**/*.csv'")
	for i, query := range []string{"", "FROM staff"} {
		model := built(t, Config{Table: "w.duckdb", SQL: query, Out: fmt.Sprint(i, ".bn")}).Model
		if mode := must(os.Stat(model + "/current/rows.parquet")).Mode(); mode != 0o600 {
			t.Errorf("with the query %q, the rows have mode %v", query, mode)
		}
	}
}

func TestTheValuesOfAnExcludedListOrEnumAreNotStored(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDatabase(t, `CREATE TABLE w.staff AS SELECT i % 3 AS site,
		[['HUSH a', 'HUSH b'], ['HUSH b']][1 + i % 2] AS illnesses,
		['HUSH c', 'HUSH''d'][1 + i % 2]::ENUM('HUSH c', 'HUSH''d') AS faith FROM range(100) t(i)`)
	checkAbsent(t, built(t, Config{Table: "w.duckdb", Exclude: []string{"illnesses", "faith"}}).Model, "HUSH")
}

func TestNoRareMemberOrLoneCodeIsStoredWithoutRows(t *testing.T) {
	table := tableOf(t, `SELECT if(i < 3, ['a', 'HUSH'], [['a', 'b'], ['b']][1 + i % 2]) AS tags,
		if(i = 7, 7777777, 100 + i % 30) AS pay, i % 2 AS gone FROM range(200) t(i)`)
	model := built(t, Config{Table: table, KeepRows: new(0), Targets: []Target{{Condition: "gone = 1"}}}).Model
	checkAbsent(t, model, "HUSH")
	checkAbsent(t, model, "7777777,")
	network := contentsOf(t, model).Network
	if network.Index("tags.a") < 0 {
		t.Error("the common member has no variable")
	}
	if doubts := network.Nodes()[network.Index("pay")].Variable.Doubts; doubts != nil {
		t.Errorf("one row's pay is stored in %v", doubts)
	}
}

func TestAHeavyRowOfASurveyIsStillOneRow(t *testing.T) {
	table := tableOf(t, `SELECT if(i < 4, 'HUSH', 'town' || i % 3) AS town, if(i < 4, 'HUSH too', 'east' || i % 3) AS area,
		if(i < 4, 54321.25, 100 + i % 4) AS pay, if(i < 4, 30.5, 1) AS w FROM range(2000) t(i)`)
	model := built(t, Config{Table: table, Weight: "w", KeepRows: new(0)}).Model
	checkAbsent(t, model, "HUSH")
	checkAbsent(t, model, "54321.25")
	if got := answerOf(t, model, "town = 'town1'", "").Probability; math.Abs(got-666.0/2118) > 0.005 {
		t.Errorf("a common town's share is %v, want 666 of 2,118", got)
	}
}

func TestARareLevelOfAnOrderedColumnIsNotStoredWithoutRows(t *testing.T) {
	levels := func(rare int) Config {
		kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String, Ordered: true}
		names, _, err := array.FromJSON(memory.DefaultAllocator, kind.ValueType, strings.NewReader(`["low", "high", "HUSH"]`))
		must(0, err)
		codes := "[" + strings.Repeat("2, ", rare) + strings.Repeat("0, 1, ", 20) + "0]"
		indices, _, err := array.FromJSON(memory.DefaultAllocator, kind.IndexType, strings.NewReader(codes))
		must(0, err)
		schema := arrow.NewSchema([]arrow.Field{{Name: "level", Type: kind}}, nil)
		column := array.NewDictionaryArray(kind, indices, names)
		batch := array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))
		return Config{Records: must(array.NewRecordReader(schema, []arrow.RecordBatch{batch})), KeepRows: new(0)}
	}
	for rare, want := range [][]string{{"low", "high"}, nil} {
		model := built(t, levels(rare)).Model
		if got := contentsOf(t, model).Network.Nodes()[0].Variable.Order; !slices.Equal(got, want) {
			t.Errorf("with %d rows at the top level, the order is %q, want %q", rare, got, want)
		}
		m := must(infer.Open(model))
		_, err := m.Query(infer.Question{Target: "level > 'low'"})
		if refused := errors.Is(err, arrowbn.ErrNoAnswer); refused != (want == nil) {
			t.Errorf("with %d rows at the top level, a range gives the error %v", rare, err)
		}
		must(0, m.Close())
	}
	c := levels(1)
	c.Out, c.Targets = filepath.Join(t.TempDir(), "m.bn"), []Target{{Condition: "level > 'low'"}}
	if _, err := Build(t.Context(), c); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), "with IN") {
		t.Errorf("a target that cannot be scored gives the error %v", err)
	}
}
