//go:build integration

package spark_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/scan/spark"
)

var url string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMain(m *testing.M) {
	flag.Parse()
	url = os.Getenv("SPARK_URL")                                  // a server that the developer keeps running
	isBenchmark := flag.Lookup("test.bench").Value.String() != "" // which starts its own
	if url == "" && !isBenchmark {
		var stop func()
		url, stop = startServer(2, os.Getenv("SPARK_JARS"),
			"sql.catalog.lake=org.apache.iceberg.spark.SparkCatalog", "sql.catalog.lake.type=hadoop",
			"sql.extensions=io.delta.sql.DeltaSparkSessionExtension", "databricks.delta.snapshotPartitions=1",
			"sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog")
		defer stop()
	}
	m.Run()
}

// program runs the built command, and returns what it prints.
func program(t testing.TB, args ...string) string {
	t.Helper()
	cmd := exec.Command("../../../bin/pipeline", append(args, "--quiet")...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("pipeline %q: %v", args, err)
	}
	return string(out)
}

// awkward has NULLs, NaN, decimals, time zones, a struct, many categories and odd names and values.
const awkward = `SELECT i % 12 + 1 AS "month", CASE i % 41 WHEN 0 THEN 'NaN' WHEN 1 THEN NULL WHEN 2 THEN '-inf' WHEN 3 THEN '-0.0' ELSE sqrt(i % 9001) + i % 12 END::DOUBLE AS "+/-",
	((i % 700) / 7)::FLOAT AS "single", ((i % 3001) * 0.01 + i % 12)::DECIMAL(9,2) AS "a b` + "`" + `c", IF(i % 13 = 0, NULL, i % 3 = 0) AS "${flag}",
	['it''s', 'back\slash', '', '東京', NULL, '${x}'][i % 6 + 1] AS "sé""lect", 'k' || (i * i) % 19997 AS many, {'x': i % 4, 'y': [i]} AS nested,
	TIMESTAMPTZ '2024-03-01 00:00:00+00' + INTERVAL (i * 7) MINUTE AS zoned, TIMESTAMP '1969-12-01' + INTERVAL (i % 1999) HOUR AS plain,
	DATE '2020-01-01' + (i % 400)::INT AS "when" FROM range(%d, %d) r(i)`

func awkwardTable(t *testing.T, path string, from, to int) {
	t.Helper()
	query := strings.Replace(awkward, "%d, %d", fmt.Sprintf("%d, %d", from, to), 1)
	program(t, "sql", "COPY ("+query+") TO '"+path+"'")
}

func networkOf(t testing.TB, model string) *arrowbn.Network {
	t.Helper()
	run := must(artifacts.Open(model))
	defer run.Close()
	return must(run.Network())
}

func shapeOf(t testing.TB, model string) (vars []*arrowbn.Variable, parents [][]int) {
	t.Helper()
	for _, node := range networkOf(t, model).Nodes() {
		vars, parents = append(vars, node.Variable), append(parents, node.Parents)
	}
	return vars, parents
}

func TestCountsEqualDuckDBs(t *testing.T) {
	dir := t.TempDir()
	table := filepath.Join(dir, "t.parquet")
	awkwardTable(t, table, 0, 40000)
	c := pipeline.Config{Table: table, Out: filepath.Join(dir, "m.bn"), SampleRows: 6000, TimeZone: "America/New_York", Include: []string{"many", "zoned"}}
	vars, parents := shapeOf(t, must(pipeline.Build(t.Context(), c)).Model)
	if len(vars) < 17 {
		t.Fatalf("only %d variables", len(vars))
	}
	// The second table has a new category and a first NULL, whose rows both engines must set aside,
	// and dates beyond all that the model has seen.
	strays := filepath.Join(dir, "strays.parquet")
	program(t, "sql", `COPY (SELECT * REPLACE (nullif("month", 3) AS "month", replace("sé""lect", '東', '') AS "sé""lect", many || 'x' AS many, "when" + 300 AS "when") FROM '`+table+`') TO '`+strays+`'`)
	for _, path := range []string{table, strays} {
		o := scan.Options{Table: path, TimeZone: c.TimeZone}
		local, remote := must(scan.Open(t.Context(), o)), must(spark.Open(t.Context(), url, o))
		want, got := must(local.Count(t.Context(), vars, parents)), must(remote.Count(t.Context(), vars, parents))
		must(0, errors.Join(local.Close(), remote.Close()))
		if got.Rows != want.Rows || !reflect.DeepEqual(got.Strays, want.Strays) || (path == strays) != (len(want.Strays) == 2) {
			t.Errorf("%d rows and strays %v, want %d and %v", got.Rows, got.Strays, want.Rows, want.Strays)
		}
		for i, node := range want.Nodes {
			if !reflect.DeepEqual(got.Nodes[i], node) {
				t.Errorf("%s: the counts of %q differ", filepath.Base(path), node.Variable.Name)
			}
		}
	}
}

func TestBuildAndUpdateOnTheCluster(t *testing.T) {
	lake := t.TempDir()
	awkwardTable(t, filepath.Join(lake, "part 1+.parquet"), 0, 20000)
	c := pipeline.Config{Table: lake, Out: filepath.Join(t.TempDir(), "m.bn"), SampleRows: 5000, Engine: "spark", SparkURL: url, OpenSpark: spark.Open}
	r := must(pipeline.Build(t.Context(), c))
	net := networkOf(t, r.Model)
	if markers := net.Nodes()[net.Index("+/-")].Variable.Markers; r.TotalRows != 20000 || r.KeptRows != 5000 || markers["NaN"] != 488 || net.Index("nested.x") < 0 {
		t.Errorf("%+v, markers %v", r, markers)
	}
	if !must(pipeline.Build(t.Context(), c)).Unchanged {
		t.Error("an unchanged table was built again")
	}
	awkwardTable(t, filepath.Join(lake, "part 2+.parquet"), 20000, 23000)
	if r := must(pipeline.Update(t.Context(), r.Model, c)); r.TotalRows != 23000 {
		t.Errorf("after the update, %d rows", r.TotalRows)
	}
	c.Table = "no_such_table"
	if _, err := pipeline.Build(t.Context(), c); !errors.Is(err, arrowbn.ErrInput) || strings.Contains(err.Error(), "\n") {
		t.Errorf("a missing table gave %v", err)
	}
}

func TestIcebergTableBuildsAndExportedSQLAgrees(t *testing.T) {
	flights, model := must(filepath.Abs("../../../fixtures/airlines.parquet")), filepath.Join(t.TempDir(), "m.bn")
	must(spark.Strings(t.Context(), url, "CREATE OR REPLACE TABLE lake.db.flights USING iceberg AS SELECT * FROM parquet.`"+flights+"` WHERE day <= 3"))
	args := []string{"build", "--engine", "spark", "--spark-url", url, "--table", "lake.db.flights", "--sample-rows", "20000", "--out", model}
	if out := program(t, args...); !strings.Contains(out, "33,055 rows") {
		t.Fatal(out)
	}
	if out := program(t, args...); !strings.Contains(out, "up to date") {
		t.Error(out)
	}
	const target, given = "arr_delay > 15", "carrier,dep_delay,time_hour_weekday"
	const key, slice = "flight, carrier, day, origin, sched_dep_time", " WHERE month = 2 AND day <= 3 "
	want := strings.Fields(program(t, "sql", "--format", "csv", fmt.Sprintf("SELECT bn_score('%s', '%s', {carrier: carrier, dep_delay: dep_delay, time_hour_weekday: isodow(time_hour)}) AS p FROM '%s'%sORDER BY %s",
		model, target, flights, slice, key)))[1:]
	for _, dialect := range []string{"spark", "duckdb"} {
		scoring := program(t, "export", model, "--format", "sql", "--dialect", dialect, "--from", "flights", "--target", target, "--given-columns", given)
		query := "SELECT probability FROM (" + strings.TrimRight(scoring, ";\n") + "\n)" + slice + "ORDER BY " + key
		var got []string
		if dialect == "spark" {
			for _, row := range must(spark.Strings(t.Context(), url, "CREATE TEMP VIEW flights AS SELECT * FROM lake.db.flights", query)) {
				got = append(got, row[0])
			}
		} else {
			script := filepath.Join(t.TempDir(), "score.sql")
			must(0, os.WriteFile(script, []byte("CREATE VIEW flights AS FROM '"+flights+"'; "+query), 0o600))
			got = strings.Fields(program(t, "sql", "--format", "csv", "--file", script))[1:]
		}
		if len(got) != len(want) || len(want) < 2000 {
			t.Fatalf("%s scored %d rows of %d", dialect, len(got), len(want))
		}
		for i := range want {
			if math.Abs(must(strconv.ParseFloat(got[i], 64))-must(strconv.ParseFloat(want[i], 64))) > 1e-9 {
				t.Fatalf("%s, row %d: %s, and bn_score %s", dialect, i, got[i], want[i])
			}
		}
	}
}

func TestCancellingStopsTheJob(t *testing.T) {
	source := must(spark.Open(t.Context(), url, scan.Options{SQL: "SELECT xxhash64(id) % 7 AS a FROM range(0, 100000000000000, 1, 2)"}))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if _, err := source.Sample(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	// The job would hold both executors for days. The session stays open, so only the interrupt frees them.
	ctx, cancel = context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if _, err := spark.Strings(ctx, url, "SELECT sum(id) FROM range(0, 1000, 1, 2)"); err != nil {
		t.Errorf("the cluster is still busy: %v", err)
	}
	must(0, source.Close())
}
