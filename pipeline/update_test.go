package pipeline

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/validate"
)

// half is a seeded random half of some of the flights' columns.
func half(which string) string {
	return "SELECT month, hour, carrier, origin, distance, air_time, dep_delay, arr_delay FROM read_parquet(" + flights +
		", file_row_number = true) WHERE hash(file_row_number) % 2 = " + which
}

func TestUpdateEqualsFittingBoth(t *testing.T) {
	lake := t.TempDir()
	must(0, os.Rename(tableOf(t, half("0")), filepath.Join(lake, "a.parquet")))
	first := built(t, Config{Table: lake, Profile: "lucario", SampleRows: 20000})
	vars, parents := shapeOf(contentsOf(t, first.Model).Network.Nodes())
	must(0, os.Rename(tableOf(t, half("1")), filepath.Join(lake, "b.parquet")))
	second := must(Update(t.Context(), first.Model, Config{Table: lake}))
	got := contentsOf(t, second.Model)

	both := must(scan.Open(t.Context(), scan.Options{Table: lake, SampleRows: 20000}))
	defer both.Close()
	want := must(both.Count(t.Context(), vars, parents))
	kept, heaviest := must(tally.Encode(got.Rows, vars)), slices.Max(got.Rows.Weights.Values)
	for i, node := range got.Network.Nodes() {
		if !slices.Equal(node.Counts, want.Nodes[i].Counts) {
			t.Errorf("the counts of %s differ", node.Variable.Name)
		}
		weighted := make([]float64, len(vars[i].States))
		for row, state := range kept.States[i] {
			weighted[state] += got.Rows.Weights.Of(row)
		}
		for s, state := range want.Nodes[i].Variable.States {
			rows := float64(state.Count)
			if math.Abs(weighted[s]-rows) > 4*math.Sqrt(rows*heaviest) {
				t.Errorf("the kept rows stand for %v with %s %s, of %v", weighted[s], vars[i].Name, state.Label, rows)
			}
		}
	}
	if second.TotalRows != 336776 || second.KeptRows != 20000 || second.RunID == first.RunID {
		t.Errorf("%+v", second)
	}

	copied := filepath.Join(t.TempDir(), "copy.parquet")
	must(0, os.WriteFile(copied, must(os.ReadFile(filepath.Join(lake, "b.parquet"))), 0o600))
	wantRefusal(t, first.Model, Config{Table: copied}, "the same bytes")
	for _, table := range []string{lake, filepath.Join(lake, "b.parquet")} {
		if again := must(Update(t.Context(), first.Model, Config{Table: table})); !again.Unchanged || again.RunID != second.RunID {
			t.Errorf("%s was counted again: %+v", table, again)
		}
	}
}

func TestUpdateRefuses(t *testing.T) {
	const rows = "SELECT 'c' || i % 3 AS kind, i % 5 AS n FROM range(300) r(i)"
	table := tableOf(t, rows)
	r := built(t, Config{Table: table})
	for extra, want := range map[string]string{"SELECT 'new', 1": `'new' in "kind"`, "SELECT 'c1', NULL": `NULL in "n"`} {
		_, err := Update(t.Context(), r.Model, Config{Table: tableOf(t, rows+" UNION ALL "+extra)})
		if !errors.Is(err, arrowbn.ErrGate) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "Rebuild") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	must(0, os.Rename(tableOf(t, rows+" UNION ALL SELECT 'c1', 1"), table))
	if _, err := Update(t.Context(), r.Model, Config{Table: table}); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("a file that grew gave %v", err)
	}
	if contentsOf(t, r.Model).Manifest.RunID != r.RunID {
		t.Error("a refused update was published")
	}
	if forced := must(Update(t.Context(), r.Model, Config{Table: table, TrustNew: true})); forced.TotalRows != 601 {
		t.Errorf("%+v", forced)
	}
}

func TestDrift(t *testing.T) {
	model, other := built(t, Config{Table: tableOf(t, half("0"))}).Model, "("+half("1")+")"
	drift := func(query string, ignored ...string) *DriftReport {
		return must(Drift(t.Context(), model, Config{Table: tableOf(t, query), Drift: DriftOptions{Ignore: ignored}}))
	}
	if r := drift("FROM " + other); r.Err() != nil {
		t.Errorf("the other half: %+v", r)
	}
	r := drift("SELECT a.* REPLACE (x AS arr_delay) FROM " + other + " a POSITIONAL JOIN (SELECT arr_delay AS x FROM " + other + " t ORDER BY hash(t))")
	if top := r.Variables[0]; !errors.Is(r.Err(), arrowbn.ErrGate) || top.Name != "arr_delay" || top.Shifted || len(top.ChangedWith) == 0 {
		t.Errorf("shuffled: %+v", r)
	}
	summer := "FROM " + other + " WHERE month >= 7 OR hash(hour, distance, air_time, arr_delay) % 4 = 0"
	if r := drift(summer); !slices.Equal(r.Drifted, []string{"month"}) || len(r.Variables[0].ChangedWith) > 0 {
		t.Errorf("fewer early months: %+v", r)
	}
	if r := drift(summer, "MONTH"); r.Err() != nil {
		t.Errorf("with month ignored: %+v", r)
	}
	r = drift("SELECT * REPLACE (lower(origin) AS origin, distance * 100 AS distance) FROM " + other)
	if !slices.Contains(r.Drifted, "distance") {
		t.Errorf("a change of unit beside new values in every row: %+v", r)
	}
	r = drift("SELECT * EXCLUDE (distance) REPLACE (IF(dep_delay = 100, 'SWF', origin) AS origin), 1 AS extra FROM " + other)
	origin := r.Variables[slices.IndexFunc(r.Variables, func(v validate.VariableDrift) bool { return v.Name == "origin" })]
	if !slices.Equal(r.Drifted, []string{"origin", "distance"}) || !slices.Equal(r.NewColumns, []string{"extra"}) || !slices.Equal(origin.NewValues, []string{"'SWF'"}) {
		t.Errorf("another schema: %+v", r)
	}
}

func TestDriftOfTheNextDay(t *testing.T) {
	days := func(day, n string) Config {
		return Config{Table: tableOf(t, "SELECT DATE '2024-01-01' + ("+day+")::INT AS day, "+n+" AS n FROM range(900) r(i)")}
	}
	model, next := built(t, days("i // 10", "i % 5")).Model, days("95", "IF(i < 5, NULL, i % 5)")
	if r := must(Drift(t.Context(), model, next)); !slices.Contains(r.Drifted, "day_weekday") {
		t.Errorf("%+v", r)
	}
	next.Drift.Ignore = []string{"day"}
	if r := must(Drift(t.Context(), model, next)); !slices.Equal(r.Drifted, []string{"n"}) || r.FailedChecks[0].Check != "update" || r.Rows != 900 || r.ComparedRows != 895 {
		t.Errorf("with the day ignored: %+v", r)
	}
}

func TestConstantColumnsThatMove(t *testing.T) {
	rows := func(rest string) Config {
		return Config{Table: tableOf(t, "SELECT i % 3 AS a, i % 6 AS b, 9007199254740999 AS tenant, "+rest+" FROM range(300) r(i)")}
	}
	model := built(t, rows("'EUR' AS currency, 1.5 AS rate, NULL::INT AS refund")).Model
	for rest, want := range map[string][]string{
		"'EUR' AS currency, 1.5 AS rate, NULL::INT AS refund":              {},
		"'USD' AS currency, 1.5 AS rate":                                   {}, // the model does not store a skipped column's value
		"'EUR' AS currency, IF(i = 7, 2.5, 1.5) AS rate, 'full' AS refund": {"rate", "refund"},
	} {
		if r := must(Drift(t.Context(), model, rows(rest))); !slices.Equal(r.NoLongerConstant, want) || r.Err() != nil || len(r.SchemaChanges) > 0 {
			t.Errorf("%s: %+v", rest, r)
		}
	}
	dollars := rows("'USD' AS currency")
	dollars.TrustNew = true
	if r := must(Update(t.Context(), model, dollars)); r.SkippedColumns[1].Reason != "at the build, constant" {
		t.Errorf("%+v", r.SkippedColumns)
	}
	if r := must(Drift(t.Context(), model, rows("IF(i = 7, 'USD', 'EUR') AS currency"))); !slices.Equal(r.NoLongerConstant, []string{"currency"}) {
		t.Errorf("after an update: %+v", r)
	}
}
