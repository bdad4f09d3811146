package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/structure"
)

const flights = "'../fixtures/airlines.parquet'"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// askDuckDB runs SQL in a DuckDB that knows nothing of this project.
func askDuckDB(t *testing.T, format string, args ...any) [][]string {
	t.Helper()
	db := must(duck.Open(t.Context(), duck.Options{}))
	defer db.Close()
	rows, err := db.Strings(t.Context(), fmt.Sprintf(format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// tableOf writes a query's result to a new Parquet file.
func tableOf(t *testing.T, query string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.parquet")
	db := must(duck.Open(t.Context(), duck.Options{}))
	defer db.Close()
	must(0, db.Exec(t.Context(), fmt.Sprintf("COPY (%s) TO '%s'", query, path)))
	return path
}

func built(t *testing.T, c Config) *Result {
	t.Helper()
	if c.Out == "" {
		c.Out = filepath.Join(t.TempDir(), "m.bn")
	}
	result, err := Build(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func contentsOf(t *testing.T, model string) *artifacts.Contents {
	t.Helper()
	run := must(artifacts.Open(model))
	defer run.Close()
	return must(run.Contents())
}

func answerOf(t *testing.T, model, target, given string) *infer.Answer {
	t.Helper()
	m := must(infer.Open(model))
	defer m.Close()
	return must(m.Query(infer.Question{Target: target, Given: given}))
}

func TestFlightsWithNoOptions(t *testing.T) {
	r := built(t, Config{Table: "../fixtures/airlines.parquet"})
	a := answerOf(t, r.Model, "arr_delay > 60", "dep_delay > 120")
	if *a.Matched != 9723 || *a.Hits != 9596 || a.Network < 0.9 || r.TotalRows != 336776 || r.ReportCard.Gain < 0.3 {
		t.Errorf("answer %+v of %+v", a, r)
	}
	for _, file := range must(filepath.Glob(r.Model + "/current/*.parquet")) {
		if rows := askDuckDB(t, "SELECT count(*), sum(hash(t)) FROM '%s' t", file); rows[0][0] == "0" {
			t.Errorf("%s is empty", file)
		}
	}
	// An analyst's GROUP BY confirms each insight.
	net := contentsOf(t, r.Model).Network
	condition := func(name, label string) string {
		v := net.Nodes()[net.Index(name)].Variable
		return v.Condition(slices.IndexFunc(v.States, func(s arrowbn.State) bool { return s.Label == label }))
	}
	for _, insight := range r.TopInsights {
		var given []string
		for i, c := range insight.Conditions {
			if i > 0 && c.Variable == insight.Conditions[i-1].Variable {
				last := &given[len(given)-1]
				*last = "(" + *last + " OR " + condition(c.Variable, c.State) + ")"
			} else {
				given = append(given, condition(c.Variable, c.State))
			}
		}
		first := insight.Distribution[0]
		got := askDuckDB(t, "SELECT count(*), count(*) FILTER (%s) FROM (SELECT *, isodow(time_hour) AS time_hour_weekday FROM %s) WHERE %s",
			condition(insight.Target, first.State), flights, strings.Join(given, " AND "))[0]
		if want := []string{fmt.Sprint(insight.Support), fmt.Sprintf("%.0f", first.Probability*float64(insight.Support))}; !slices.Equal(got, want) {
			t.Errorf("%s: SQL counts %v, the insight %v", insight.TextNumeric, got, want)
		}
	}
}

func TestThreadsChangeNoParquetByte(t *testing.T) {
	table := tableOf(t, "FROM "+flights+" WHERE day = 5")
	var models []string
	for _, threads := range []int{1, 3} {
		before := runtime.GOMAXPROCS(threads)
		models = append(models, built(t, Config{Table: table, SampleRows: 4000, Threads: threads}).Model)
		runtime.GOMAXPROCS(before)
	}
	files := must(filepath.Glob(models[0] + "/current/*.parquet"))
	for _, file := range files {
		if !bytes.Equal(must(os.ReadFile(file)), must(os.ReadFile(filepath.Join(models[1], "current", filepath.Base(file))))) {
			t.Errorf("%s differs", filepath.Base(file))
		}
	}
	if len(files) < 8 {
		t.Errorf("only %d files", len(files))
	}
}

func TestValuesOutsideTheSampleAreCounted(t *testing.T) {
	table := tableOf(t, `SELECT CASE WHEN i = 777 THEN 'rare' ELSE 'c' || i % 3 END AS kind, CASE WHEN i = 778 THEN NULL ELSE i % 7 END AS n FROM range(50000) r(i)`)
	r := built(t, Config{Table: table, SampleRows: 200})
	got := askDuckDB(t, "SELECT variable, sum(count) FROM '%s/current/states.parquet' GROUP BY 1 ORDER BY 1", r.Model)
	if want := [][]string{{"kind", "50000"}, {"n", "50000"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("counted %v", got)
	}
	for _, target := range []string{"kind = 'rare'", "n IS NULL"} {
		if a := answerOf(t, r.Model, target, ""); a.Network <= 0 || a.Network > 1e-3 {
			t.Errorf("P(%s) = %v", target, a.Network)
		}
	}
}

func edgeNames(c *artifacts.Contents) (names []string) {
	for _, e := range c.Edges {
		names = append(names, e.Parent+">"+e.Child)
	}
	slices.Sort(names)
	return names
}

func TestPlantedStructuresAreFound(t *testing.T) {
	table := func(states int, j string) string {
		var columns []string
		for _, name := range strings.Split("ABCDEFGHI", "") {
			columns = append(columns, fmt.Sprintf("(md5_number_lower(i || '%s') %% %d)::INT AS %[1]s", name, states))
		}
		return tableOf(t, "SELECT *, "+j+" AS J FROM (SELECT "+strings.Join(columns, ", ")+" FROM range(5000) r(i))")
	}
	product, either := table(5, "A * B"), table(2, "xor(A, B)")
	for _, profile := range []string{"default", "structure"} {
		if got := edgeNames(contentsOf(t, built(t, Config{Table: product, Profile: profile}).Model)); !slices.Equal(got, []string{"A>J", "B>J"}) {
			t.Errorf("%s: A * B gave %v", profile, got)
		}
		got := strings.Join(edgeNames(contentsOf(t, built(t, Config{Table: either, Profile: profile}).Model)), " ")
		if !slices.Contains([]string{"A>J B>J", "A>B J>B", "B>A J>A"}, got) {
			t.Errorf("%s: A xor B gave %v", profile, got)
		}
	}
}

func TestUnchangedBuildDoesNothing(t *testing.T) {
	c := Config{Table: tableOf(t, "SELECT i % 3 AS a, i % 6 AS b FROM range(300) r(i)"), Out: filepath.Join(t.TempDir(), "m.bn")}
	first := built(t, c)
	if again := built(t, c); !again.Unchanged || again.RunID != first.RunID || again.Variables != 2 {
		t.Errorf("%+v", again)
	}
	for _, step := range []struct {
		want   string
		change func()
	}{
		{"options changed (structure.max_parents)", func() { c.Structure.MaxParents = 1 }},
		{"table.parquet differs", func() {
			must(0, os.Rename(tableOf(t, "SELECT i % 4 AS a, i % 8 AS b FROM range(300) r(i)"), c.Table))
		}},
		{"cannot be read", func() { must(0, os.Remove(c.Out+"/current/cpts.parquet")) }},
		{"forced", func() { c.Force = true }},
	} {
		step.change()
		if r := built(t, c); r.Unchanged || len(r.Changes) != 1 || !strings.Contains(r.Changes[0], step.want) {
			t.Errorf("changes %q, want %q", r.Changes, step.want)
		}
	}
}

func TestFailedGateKeepsTheLastRun(t *testing.T) {
	c := Config{Table: tableOf(t, "SELECT hash(i) % 3 AS a, hash(i, 1) % 3 AS b FROM range(2000) r(i)"), Out: filepath.Join(t.TempDir(), "m.bn")}
	first := built(t, c)
	c.MinGain = new(0.2)
	if _, err := Build(t.Context(), c); !errors.Is(err, arrowbn.ErrGate) || contentsOf(t, c.Out).Manifest.RunID != first.RunID {
		t.Errorf("got %v", err)
	}
}

func TestValidateReportsEveryFault(t *testing.T) {
	c := Config{Profile: "fast", KeepRows: new(-1), Structure: structure.Options{Search: "reactbn"}, Terms: map[string]string{"late": "a >"}}
	err := c.Validate()
	for _, want := range []string{"no table", `no profile "fast"`, "keep_rows is -1", "needs an LLM", `the term "late"`} {
		if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in %v", want, err)
		}
	}
}

func TestDefaultOut(t *testing.T) {
	for table, want := range map[string]string{
		"data/airlines.parquet": "airlines.bn", "a.v2.csv.gz": "a.v2.bn", "lake/trips/": "trips.bn", "lake/trips/*/*.parquet": "trips.bn",
		"s3://bucket/sales.csv?region=eu": "sales.bn", "-": "", ".": "",
	} {
		if got, _ := (&Config{Table: table}).out(); got != want {
			t.Errorf("%s gave %q, want %q", table, got, want)
		}
	}
}
