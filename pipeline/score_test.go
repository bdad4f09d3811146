package pipeline

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"gocloud.dev/blob"
	"gocloud.dev/blob/memblob"

	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/scan"
)

func TestScoreReadsABucketAsTheBuildReadItsTable(t *testing.T) {
	// The marker comes only with a, so a row that has it must score high, and not as a low number would.
	table := []byte("y,x\n")
	for range 200 {
		table = append(table, "a,-999\nb,1\nb,2\n"...)
	}
	drivers := lake.Drivers
	t.Cleanup(func() { lake.Drivers = drivers })
	lake.Drivers = map[string]lake.Driver{"s3": {Open: func(ctx context.Context, _ string, _ url.Values) (*blob.Bucket, error) {
		bucket := memblob.OpenBucket(nil)
		return bucket, bucket.WriteAll(ctx, "t.csv", table, nil)
	}}}
	dir := t.TempDir()
	model, out := filepath.Join(dir, "m.bn"), filepath.Join(dir, "scored.arrows")
	var x Column
	x.Markers = []string{"-999"}
	if _, err := Build(t.Context(), Config{Table: "s3://lake/t.csv", Out: model, Columns: map[string]Column{"x": x}}); err != nil {
		t.Fatal(err)
	}
	result, err := Score(t.Context(), model, ScoreConfig{Table: "s3://lake/t.csv", Out: out, ScoreOptions: infer.ScoreOptions{Target: "y = 'a'"}})
	if err != nil || result.Rows != 600 || !slices.Equal(result.Given, []string{"x"}) {
		t.Fatalf("got %+v, %v", result, err)
	}
	file, err := os.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := ipc.NewReader(file)
	if err != nil || !records.Next() {
		t.Fatal("no records", err)
	}
	defer records.Release()
	record := records.RecordBatch()
	if p := record.Column(2).(*array.Float64).Values(); !record.Column(1).IsNull(0) || p[0] < 0.95 || p[1] > 0.05 {
		t.Errorf("x is %s, with probabilities %v", record.Column(1).ValueStr(0), p[:3])
	}
}

func TestLaterRowsAreSpelledAsTheBuildsWere(t *testing.T) {
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "t.txt")
		must(0, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	table := file("weight;day\n" + strings.Repeat("1,5;28/02/2024\n1.200,5;01/03/2024\n", 50))
	found, told := built(t, Config{Table: table}).Model, built(t, Config{Table: table, Dialect: scan.Dialect{Decimal: ","}}).Model
	for _, c := range []struct{ model, rows, want string }{
		{found, "weight;day\n1.200;01/03/2024\n", "1200.0 2024-03-01"},
		{told, "weight\tday\n1.200\t01/03/2024\n", "1200.0 2024-03-01"},
		{found, "weight,day\n1.25,03/13/2024\n", "1.25 2024-03-13"},
		{found, "weight,day\n1.200,01/03/2024\n", "may be a decimal mark or a thousands separator"},
	} {
		o := ScoreConfig{Table: file(c.rows), Out: filepath.Join(t.TempDir(), "out.parquet"), ScoreOptions: infer.ScoreOptions{Surprise: true}}
		_, err := Score(t.Context(), c.model, o)
		got := fmt.Sprint(err)
		if err == nil {
			got = askDuckDB(t, "SELECT weight || ' ' || day FROM '%s'", o.Out)[0][0]
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s", c.rows, got)
		}
	}
	must(Update(t.Context(), found, Config{Table: file("weight;day\n1.200;01/03/2024\n")}))
	if a := answerOf(t, found, "weight > 1000", "day = DATE '2024-03-01'"); *a.Hits != 51 {
		t.Errorf("%d hits after an update", *a.Hits)
	}
}

func TestScoreTakesAWideTable(t *testing.T) {
	const rows, unused = 2500, 600
	columns := []string{"i % 2 AS y", "i % 4 AS x"}
	model := built(t, Config{Table: tableOf(t, "SELECT "+strings.Join(columns, ", ")+" FROM range(200) t(i)")}).Model
	for k := range unused {
		columns = append(columns, fmt.Sprintf("'v' || (i + %d) %% 20 AS c%[1]d", k))
	}
	c := ScoreConfig{Out: filepath.Join(t.TempDir(), "scored.parquet"), Threads: 2}
	c.Table = tableOf(t, fmt.Sprintf("SELECT %s FROM range(%d) t(i)", strings.Join(columns, ", "), rows))
	c.Target = "y = 1"
	if _, err := Score(t.Context(), model, c); err != nil {
		t.Fatal(err)
	}
	got := askDuckDB(t, `SELECT count(*) FROM '%s' s POSITIONAL JOIN '%s' t
		WHERE round(probability) = t.y AND s.c599 = t.c599`, c.Out, c.Table)
	if got[0][0] != fmt.Sprint(rows) {
		t.Errorf("%s of %d rows are scored in their places", got[0][0], rows)
	}
}
