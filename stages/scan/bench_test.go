package scan_test

import (
	"path/filepath"
	"testing"

	"github.com/tablebayes/tablebayes/stages/scan"
)

const flights = "../../fixtures/airlines.parquet"

func benchmarkSample(b *testing.B, table string) {
	var values int
	for b.Loop() {
		source, err := scan.Open(b.Context(), scan.Options{Table: table})
		if err != nil {
			b.Fatal(err)
		}
		if _, err := source.Describe(b.Context()); err != nil {
			b.Fatal(err)
		}
		s, err := source.Sample(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		values += s.Table.Rows() * len(s.Table.Columns)
		source.Close()
	}
	b.ReportMetric(float64(values)/b.Elapsed().Seconds(), "values/s")
}

func BenchmarkSampleParquet(b *testing.B) { benchmarkSample(b, flights) }

func BenchmarkSampleCSV(b *testing.B) {
	path := filepath.Join(b.TempDir(), "flights.csv")
	run(b, "COPY (FROM '"+flights+"') TO '"+path+"'")
	benchmarkSample(b, path)
}
