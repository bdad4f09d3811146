//go:build integration

package spark_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/scan/spark"
)

func sampleOf(t *testing.T, o scan.Options) (*scan.Sample, error) {
	t.Helper()
	source := must(spark.Open(t.Context(), url, o))
	defer source.Close()
	return source.Sample(t.Context())
}

func wantRows(t *testing.T, o scan.Options, rows int64) {
	t.Helper()
	sample, err := sampleOf(t, o)
	if err != nil {
		t.Errorf("%s: %v", o.Table, err)
	} else if sample.TotalRows != rows || sample.Table.Column("a") == nil || sample.Table.Column("b") == nil {
		t.Errorf("%s has %d rows and the columns %v, want %d rows of a and b", o.Table, sample.TotalRows, sample.Treatments, rows)
	}
}

func wantRefusal(t *testing.T, table, words string) {
	t.Helper()
	if _, err := sampleOf(t, scan.Options{Table: table}); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), words) {
		t.Errorf("%s gave %v, want a refusal with %q", table, err, words)
	}
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, text := range files {
		data := bytes.NewBufferString(text)
		if strings.HasSuffix(name, ".gz") {
			data = new(bytes.Buffer)
			packer := gzip.NewWriter(data)
			must(packer.Write([]byte(text)))
			must(0, packer.Close())
		}
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(dir, name), data.Bytes(), 0o600))
	}
	return dir
}

func TestPathsOfDeltaTables(t *testing.T) {
	table := filepath.Join(t.TempDir(), "day=1")
	fingerprint := func() string {
		source := must(spark.Open(t.Context(), url, scan.Options{Table: table}))
		defer source.Close()
		return must(source.Describe(t.Context())).Fingerprint
	}
	name := "delta.`" + table + "`"
	must(spark.Strings(t.Context(), url,
		"CREATE TABLE "+name+" USING delta PARTITIONED BY (b) AS SELECT id % 5 AS a, id % 2 AS b FROM range(0, 1000, 1, 1)"))
	before := fingerprint()
	if again := fingerprint(); before == "" || again != before {
		t.Errorf("an unchanged table has the fingerprints %q and %q", before, again)
	}
	must(spark.Strings(t.Context(), url, "DELETE FROM "+name+" WHERE a = 0"))
	if fingerprint() == before {
		t.Error("a delete left the fingerprint as it was")
	}
	wantRows(t, scan.Options{Table: table + "/"}, 800)
	for _, part := range []string{table + "/b=1", table + "/*/*.parquet", filepath.Dir(table), filepath.Dir(table) + "/*"} {
		wantRefusal(t, part, "Delta table file:"+table+",")
	}
	wantRows(t, scan.Options{SQL: "SELECT * FROM delta.`file:" + table + "`"}, 800)
	for _, part := range []string{table, table + "/*/*.parquet", filepath.Dir(table)} {
		_, err := sampleOf(t, scan.Options{SQL: "SELECT * FROM parquet.`" + part + "`"})
		if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), "select from delta.`file:"+table+"`") {
			t.Errorf("a query of %s gave %v", part, err)
		}
	}
}

func TestPathsOfOtherLogs(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"iceberg/metadata/v1.metadata.json": "{}", "iceberg/data/a.parquet": "x",
		"hudi/.hoodie/hoodie.properties": "x", "hudi/a.parquet": "x",
		"broken/_delta_log/00000000000000000000.json": "{}", "broken/a.parquet": "x",
	})
	wantRefusal(t, dir+"/iceberg/data", "catalog")
	wantRefusal(t, dir+"/hudi", "catalog")
	wantRefusal(t, dir+"/broken", "cannot read it as one")
}

func TestPathsOfTextFiles(t *testing.T) {
	rows := strings.Repeat("1,x\n2,y\n", 20)
	indexed := strings.Repeat("0,1,x\n1,2,y\n", 20)
	dir := writeFiles(t, map[string]string{
		"t.tsv.gz":       strings.ReplaceAll("a,b\n"+rows, ",", "\t"),
		"semicolons.csv": strings.ReplaceAll("a,b\n"+rows, ",", ";"),
		"same/1.csv":     ",a,b\n" + indexed, "same/2.csv": `"","a","b"` + "\n" + indexed,
		"swapped/1.csv": "a,b\n" + rows, "swapped/2.csv": "b,a\n" + rows,
		"nested/1.csv": "a,b\n" + rows, "nested/more/2.csv": "a,b\n" + rows,
	})
	wantRows(t, scan.Options{Table: dir + "/t.tsv.gz"}, 40)
	wantRows(t, scan.Options{Table: dir + "/same"}, 80)
	isFirst := func(f artifacts.File) bool { return strings.HasSuffix(f.Path, "1.csv") }
	wantRows(t, scan.Options{Table: dir + "/same", SkipFile: isFirst}, 40)
	wantRefusal(t, dir+"/swapped", "different headers")
	wantRefusal(t, dir+"/semicolons.csv", "`delimiter: ;`")
	wantRefusal(t, dir+"/nested", "more/2.csv")
	wantRefusal(t, dir+"/absent", "PATH_NOT_FOUND")
}
