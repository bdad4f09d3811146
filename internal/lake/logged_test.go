package lake

import (
	"errors"
	"testing"

	"github.com/tablebayes/tablebayes/internal/fault"
)

func TestLogsInBuckets(t *testing.T) {
	m := newMemory(t)
	m.put("x", "w/delta/_delta_log/0.json", "w/delta/k=1/a.parquet", "w/ice/metadata/v1.metadata.json", "w/ice/data/a.parquet",
		"w/hudi/.hoodie/hoodie.properties", "w/hudi/a.parquet", "w/day1.parquet", "w/delta2/a.parquet",
		"w/docs/a.parquet", "w/docs/metadata/a.pdf.metadata.json")
	open := func(key string) error {
		table, err := OpenTable(t.Context(), "s3://b/"+key)
		if err == nil {
			table.Close()
		}
		return err
	}
	for _, key := range []string{"w/delta", "w/delta/", "w/ice", "w/ice/metadata/v1.metadata.json"} {
		m.equal(key, open(key), ErrLogged)
	}
	for _, key := range []string{"w/*.parquet", "w/d*1.parquet", "w/delta2", "w/day1.parquet", "w/docs"} {
		m.equal(key, open(key), nil)
	}
	for _, key := range []string{"", "w", "w/delta/k=1", "w/delta/k=1/a.parquet", "w/delta/*/*.parquet", "w/del*", "*/*/k=1"} {
		m.refused(open(key), "the Delta table s3://b/w/delta,")
	}
	m.refused(open("w/ice/data"), "the Iceberg table s3://b/w/ice,")
	m.refused(open("w/hudi"), "Hudi")
	m.refused(open("w/hudi/*.parquet"), "Hudi")

	logged, err := OpenLogged(t.Context(), "s3://b/w/delta")
	m.must(err)
	defer logged.Close()
	key, err := logged.Resolve("s3a://b/w/day1.parquet")
	m.must(err)
	m.equal("a file elsewhere in the bucket", key, "w/day1.parquet")
	for _, uri := range []string{"s3://other/a.parquet", "gs://b/a.parquet", "file:///a.parquet", "/a.parquet"} {
		_, err := logged.Resolve(uri)
		m.refused(err, "outside its own")
	}
	_, err = logged.Fetch(t.Context(), t.TempDir(), "w/delta/gone.parquet")
	m.refused(err, "is missing")
}

func TestAbsentPrefixIsNotAnEmptyOne(t *testing.T) {
	m := newMemory(t)
	m.put("", "done/_SUCCESS", "marked/")
	for key, empty := range map[string]bool{"done": true, "done/*.csv": true, "marked/": true, "dnoe": false, "dnoe/*.csv": false, "don": false} {
		_, err := OpenTable(t.Context(), "s3://b/"+key)
		m.equal(key+" is empty, and absent", []bool{errors.Is(err, fault.ErrNoRows), errors.Is(err, ErrAbsent)}, []bool{empty, !empty})
	}
}
