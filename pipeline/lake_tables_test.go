package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/tabletest"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/scan"
)

func inLakeTables(t *testing.T) { t.Chdir(tabletest.Unzip(t, "../"+tabletest.LakeTables)) }

func atSnapshot(table, snapshot string) Config {
	return Config{Table: table, Dialect: scan.Dialect{Snapshot: snapshot}, Out: "m.bn", Exclude: []string{"id"}}
}

func TestNightsOfLakeTables(t *testing.T) {
	for table, first := range map[string]string{"delta_nights": "0", "iceberg_nights": "first"} {
		t.Run(table, func(t *testing.T) {
			inLakeTables(t)
			second := "1"
			var metadata string // the file that the table's catalog names
			if table == "iceberg_nights" {
				metadata = strings.TrimPrefix(must(filepath.Glob(table + "/metadata/00006-*.json"))[0], table)
				rows := must(filepath.Glob("rows/iceberg_nights@[0-9]*"))[0]
				_, second, _ = strings.Cut(strings.TrimSuffix(rows, ".parquet"), "@")
			}
			wantCounts := func(rows string) {
				t.Helper()
				want := askDuckDB(t, "SELECT count(*) FILTER (status = 'bad'), count(*) FROM 'rows/%s.parquet' WHERE region = 'a b/c=%%'", rows)
				a := answerOf(t, "m.bn", "status = 'bad'", "region = 'a b/c=%'")
				if got := fmt.Sprint([][]int64{{*a.Hits, *a.Matched}}); got != fmt.Sprint(want) {
					t.Errorf("%s: counted %s, want %s", rows, got, want)
				}
			}
			built(t, atSnapshot(table+metadata, first))
			wantCounts(table + "@" + first)
			if report := must(Drift(t.Context(), "m.bn", atSnapshot(table+metadata, second))); report.Rows != 900 || report.Err() != nil {
				t.Errorf("drift: %+v", report)
			}

			// The table is known wherever it lies.
			must(0, os.Rename(table, "moved"))
			moved := "moved" + metadata
			wantTotal(t, "m.bn", atSnapshot(moved, second), 900)
			wantTotal(t, "m.bn", atSnapshot(moved, second), 900)
			wantCounts(table + "@" + second)
			if id := contentsOf(t, "m.bn").Manifest.Source.Snapshot.ID; id != second {
				t.Errorf("the manifest names snapshot %s", id)
			}
			wantRefusal(t, "m.bn", Config{Table: moved}, "cannot be taken out of the counts")

			rebuilt := built(t, atSnapshot(moved, ""))
			wantCounts(table)
			scored := must(Score(t.Context(), "m.bn", ScoreConfig{
				Table: moved, Out: "scores.parquet", ScoreOptions: infer.ScoreOptions{Surprise: true},
			}))
			if scored.Rows != rebuilt.TotalRows {
				t.Errorf("scored %d rows of %d", scored.Rows, rebuilt.TotalRows)
			}

			// An unchanged table is known without its checkpoint, manifests or data.
			for _, glob := range []string{"moved/*/*.parquet", "moved/metadata/*.avro"} {
				for _, path := range must(filepath.Glob(glob)) {
					must(0, os.WriteFile(path, nil, 0o600))
				}
			}
			if again := must(Build(t.Context(), atSnapshot(moved, ""))); !again.Unchanged {
				t.Errorf("rebuilt, since %q", again.Changes)
			}
		})
	}
}

func TestUpdateNoticesDeletionVectorsAndReplacedColumns(t *testing.T) {
	inLakeTables(t)
	built(t, atSnapshot("spark_delta_vectors", "0"))
	wantRefusal(t, "m.bn", Config{Table: "spark_delta_vectors", TrustNew: true}, "rows have been deleted")

	built(t, atSnapshot("spark_delta_mapped", ""))
	const log = "spark_delta_mapped/_delta_log/0000000000000000000"
	physical := contentsOf(t, "m.bn").Manifest.Source.Snapshot.Columns["status"]
	replaced := strings.ReplaceAll(string(must(os.ReadFile(log+"0.json"))), physical, "col-new")
	must(0, os.WriteFile(log+"1.json", []byte(replaced), 0o600))
	wantRefusal(t, "m.bn", Config{Table: "spark_delta_mapped"}, `column "status" of the Delta table has been replaced`)
}

func TestPartsOfLakeTablesAreRefused(t *testing.T) {
	inLakeTables(t)
	must(0, os.Symlink("delta_nights/region=north", "link"))
	must(0, os.MkdirAll("rows/.hoodie/metadata", 0o700))
	for table, words := range map[string]string{
		"delta_nights/*/*.parquet":  "the Delta table",
		"delta_nights/region=north": "the Delta table",
		"delta_n*":                  "the Delta table",
		"link":                      "the Delta table",
		"iceberg_nights/data":       "the Iceberg table",
		"iceberg_nights":            "metadata_location",
		".":                         "the Delta table",
		"rows":                      "Hudi",
		"rows/delta_typed.parquet":  "Hudi",
	} {
		_, err := Build(t.Context(), Config{Table: table, Out: "m.bn"})
		if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", table, err, words)
		}
	}
	writeDay("delta_nights/notes.csv", 10)
	built(t, Config{Table: "delta_nights/notes.csv"})
	if _, err := Build(t.Context(), atSnapshot("delta_nights/notes.csv", "1")); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("a snapshot of a plain file: %v", err)
	}
}

func TestQueriesDoNotGoRoundALog(t *testing.T) {
	inLakeTables(t)
	must(0, os.Symlink("delta_nights/region=north", `a "link"`))
	db := must(duck.Open(t.Context(), duck.Options{}))
	must(0, db.Exec(t.Context(), "ATTACH 'views.duckdb'; CREATE VIEW views.orders AS FROM 'delta_nights/*/*.parquet'"))
	must(0, db.Close())
	const vectors = "spark_delta_vectors"
	for _, c := range []struct{ table, sql, words string }{
		{"", "FROM 'delta_nights/*/*.parquet'", "the Delta table"},
		{"", "FROM read_parquet('delta_nights/region=north/')", "the Delta table"},
		{"", "FROM read_parquet(concat_ws(chr(47), 'delta_nights', '**', '*' || 'parquet'))", "the Delta table"},
		{"", `FROM 'a "link"/*.parquet'`, "the Delta table"},
		{"", "FROM read_parquet('iceberg_nights/data/**/*.parquet', union_by_name = true)", "the Iceberg table"},
		{"", "SELECT absent FROM 'iceberg_nights/data/**/*.parquet'", "the Iceberg table"},
		{"views.duckdb", "", "the Delta table"},
		{"views.duckdb", "SELECT status, region FROM orders", "the Delta table"},
		{vectors, "SELECT status FROM source UNION ALL SELECT status FROM '" + vectors + "/*/*.parquet'", "the Delta table"},
	} {
		_, err := Build(t.Context(), Config{Table: c.table, SQL: c.sql, Out: "m.bn"})
		if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), "input holds files of "+c.words) {
			t.Errorf("%s %s: got %v, want %q", c.table, c.sql, err, c.words)
		}
	}
	// A table's own rows may be chosen, and a path that is only text is not read.
	for _, table := range []string{"delta_nights", "spark_iceberg_positions"} {
		const query = "SELECT id %% 2 AS odd, region FROM %s WHERE region IS DISTINCT FROM 'delta_nights/*/*.parquet'"
		result := built(t, Config{Table: table, SQL: fmt.Sprintf(query, "source"), Out: table + ".bn"})
		want := askDuckDB(t, "SELECT count(*) FROM 'rows/%s.parquet'", table)
		if got := fmt.Sprint([][]int64{{result.TotalRows}}); got != fmt.Sprint(want) {
			t.Errorf("%s: counted %s rows, want %s", table, got, want)
		}
	}
}

func TestUpdateTellsAMistypedFolderFromAnEmptyNight(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDay("days/a.csv", 10)
	must(0, os.Mkdir("inbox", 0o700))
	model := built(t, Config{Table: "days"}).Model
	for _, table := range []string{"inbox", "inbox/*.csv"} {
		wantTotal(t, model, Config{Table: table}, 20)
	}
	for _, table := range []string{"inbxo", "inbxo/*.csv", "days/inbxo/**/*.csv"} {
		wantRefusal(t, model, Config{Table: table}, "does not exist")
	}
}
