package pipeline

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"gocloud.dev/blob"
	"gocloud.dev/blob/memblob"

	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/stages/infer"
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
	result, err := Score(t.Context(), ScoreConfig{Model: model, Table: "s3://lake/t.csv", Out: out, ScoreOptions: infer.ScoreOptions{Target: "y = 'a'"}})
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
