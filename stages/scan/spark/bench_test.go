//go:build integration

package spark_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/scan/internal/rarity"
	"github.com/tablebayes/tablebayes/stages/scan/spark"
)

var benchRows = flag.Int("rows", 4_000_000, "the rows of the benchmark's table")

const (
	// benchFiles is how many files the table has. Each is one task, so they can be shared out evenly.
	benchFiles = 4
	// benchSample is the size of the sample, and the number of rows kept.
	benchSample = 100_000

	// tallFlights is the flights over and over, with a twentieth column and each copy's delays moved a little.
	tallFlights = `SELECT f.* REPLACE (2000 + copy %% 24 AS year, dep_delay + %[1]s AS dep_delay,
	arr_delay + %[1]s AS arr_delay), round(distance * 0.11 + hash(copy, flight, day) %% 9000 / 100, 2) AS fare
FROM '../../../fixtures/airlines.parquet' f, range(%[2]d, %[3]d) r(copy) LIMIT %[4]d`
	flightRows = 336_776
)

// A workload is a table, and the counts that the local engine gives for its model.
type workload struct {
	table   string
	vars    []*arrowbn.Variable
	parents [][]int
	want    *arrowbn.Counts
}

func newWorkload(b *testing.B) *workload {
	w := &workload{table: b.TempDir()}
	const noise = "(hash(copy, flight, dep_time) % 7)::INT - 3"
	rows := *benchRows / benchFiles
	copies := rows/flightRows + 1
	for file := range benchFiles {
		query := fmt.Sprintf(tallFlights, noise, file*copies, (file+1)*copies, rows)
		program(b, "sql", fmt.Sprintf("COPY (%s) TO '%s/%d.parquet'", query, w.table, file))
	}
	c := pipeline.Config{Table: w.table, Out: filepath.Join(b.TempDir(), "m.bn"), SampleRows: benchSample}
	w.vars, w.parents = shapeOf(b, must(pipeline.Build(b.Context(), c)).Model)
	local := must(scan.Open(b.Context(), scan.Options{Table: w.table}))
	defer local.Close()
	w.want = must(local.Count(b.Context(), w.vars, w.parents))
	return w
}

var passNames = []string{
	"A plain `GROUP BY` of three columns", "Profiling and sampling", "Counting", "Drawing the rare rows",
}

// time runs each of the passes on a new cluster, and returns the seconds that it took.
func (w *workload) time(b *testing.B, executors int) (seconds []float64) {
	ctx := b.Context()
	// With this cost of opening a file, no task takes two.
	url, stop := startServer(executors, "", "sql.files.openCostInBytes=128m")
	defer stop()
	source := must(spark.Open(ctx, url, scan.Options{Table: w.table, SampleRows: benchSample}))
	defer source.Close()
	groupBy := func() {
		must(spark.Strings(ctx, url, "SELECT carrier, origin, month, count(*) FROM parquet.`"+w.table+"` GROUP BY ALL"))
	}
	sample := func() { must(source.Sample(ctx)) }
	count := func() {
		if !reflect.DeepEqual(must(source.Count(ctx, w.vars, w.parents)), w.want) {
			b.Error("the counts differ from the local engine's")
		}
	}
	rare := func() { must(source.(scan.RareSource).Rare(ctx, rarity.NewPlan(w.want, benchSample))) }

	// A cluster that is in use has loaded and compiled Spark's own code.
	groupBy()
	count()
	for _, pass := range []func(){groupBy, sample, count, rare} {
		start := time.Now()
		pass()
		seconds = append(seconds, time.Since(start).Seconds())
	}
	return seconds
}

// BenchmarkPasses prints a table of the wall time of each pass of a build, with one executor and with two.
func BenchmarkPasses(b *testing.B) {
	w := newWorkload(b)
	one, two := w.time(b, 1), w.time(b, 2)
	rows := float64(w.want.Rows)
	fmt.Printf("\n| Spark, on %d rows and %d variables | One executor | Rows a second a core "+
		"| Two executors | Rows a second a core |\n|---|---|---|---|---|\n", w.want.Rows, len(w.vars))
	for i, name := range passNames {
		fmt.Printf("| %s | %.1f s | %.0f | %.1f s | %.0f |\n", name, one[i], rows/one[i], two[i], rows/two[i]/2)
	}
	fmt.Println()
}
