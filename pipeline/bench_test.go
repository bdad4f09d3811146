package pipeline

import (
	"path/filepath"
	"testing"
)

// BenchmarkBuild is for profiling. `make bench` sets the same builds beside the peers'.
func BenchmarkBuild(b *testing.B) {
	for name, c := range map[string]Config{"default": {}, "lucario": {Profile: "lucario", Exclude: []string{"year", "tailnum", "time_hour*"}}} {
		b.Run(name, func(b *testing.B) {
			c.Table, c.Out, c.Force = "../fixtures/airlines.parquet", filepath.Join(b.TempDir(), "m.bn"), true
			var rows int64
			for b.Loop() {
				rows += must(Build(b.Context(), c)).TotalRows
			}
			b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
