package pipeline

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// grownBy builds a model of a folder of one table, and returns a config for the folder once it has the others too.
func grownBy(t *testing.T, first string, others ...string) Config {
	t.Helper()
	c := Config{Table: t.TempDir(), Out: filepath.Join(t.TempDir(), "m.bn")}
	addTable(t, c, first)
	built(t, c)
	for _, query := range others {
		addTable(t, c, query)
	}
	return c
}

func addTable(t *testing.T, c Config, query string) {
	t.Helper()
	name := fmt.Sprintf("%d.parquet", len(must(os.ReadDir(c.Table))))
	must(0, os.Rename(tableOf(t, query), filepath.Join(c.Table, name)))
}

func TestNewCodesGetStates(t *testing.T) {
	const plans = "SELECT 10 * (1 + i % 3) AS plan, i // 3 % 10 < [1, 3, 9][1 + i % 3] AS churn FROM range(3000) r(i)"
	c := grownBy(t, plans, "SELECT [5, 25, 40][1 + i % 3] AS plan, i // 3 % 10 < [8, 6, 2][1 + i % 3] AS churn FROM range(3000) r(i)")
	must(Update(t.Context(), c.Out, c))
	checkCountsAreTheTables(t, "new codes", c)
	for plan, want := range map[int]float64{5: 0.8, 10: 0.1, 20: 0.3, 25: 0.6, 30: 0.9, 40: 0.2} {
		if got := answerOf(t, c.Out, "churn = TRUE", fmt.Sprint("plan = ", plan)).Network; math.Abs(got-want) > 0.02 {
			t.Errorf("plan %d: the network says %v, want %v", plan, got, want)
		}
	}
}

func TestAValueThatWouldTakeOverAStateIsRefused(t *testing.T) {
	c := grownBy(t, "SELECT i % 100 AS store, i % 100 < 50 AS churn FROM range(3000) r(i)",
		"SELECT 100 AS store, true AS churn FROM range(4000)")
	if _, err := Update(t.Context(), c.Out, c); !errors.Is(err, arrowbn.ErrGate) || !strings.Contains(err.Error(), `100 in "store"`) {
		t.Errorf("got %v", err)
	}
}

func TestOutliersDoNotSpreadTheTail(t *testing.T) {
	night := func(from, outlier int) string {
		return fmt.Sprintf("SELECT i %% 3 AS site, IF(i = 7, %d, %d + i / 6) AS reading FROM range(6000) r(i)", outlier, from)
	}
	c := grownBy(t, night(0, 1))
	for n, outlier := range []int{999_999, 500_000} { // the second lies in the gap that the first left
		addTable(t, c, night(200*(n+1), outlier))
		must(Update(t.Context(), c.Out, c))
		got, want := answerOf(t, c.Out, "reading > 5000", "").Network, float64(n+1)/float64(6000*(n+2))
		if math.Abs(got-want) > want/4 {
			t.Errorf("night %d: the network says %v, want %v", n+1, got, want)
		}
	}
}

func TestARenamedColumnIsRefused(t *testing.T) {
	named := func(name string) string {
		return "SELECT i % 2 AS z, i % 5 AS a, nullif(i % 10, 0) AS " + name + " FROM range(100) r(i)"
	}
	c := grownBy(t, named("b"), "SELECT 1 AS z, 1 AS a, NULL::BIGINT AS b", named("b"))
	wantTotal(t, c.Out, c, 201)
	addTable(t, c, named("b"))
	addTable(t, c, named("b_new"))
	wantRefusal(t, c.Out, c, `4.parquet does not fit the model: column "b"`)
}

func TestUpdateKeepsTheBuildsRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDay("lake/0.csv", 10)
	built(t, Config{Table: "lake", Out: "lake.bn"})
	if built(t, Config{Table: "lake", Out: "lake.bn", KeepRuns: 5}).Unchanged {
		t.Fatal("a higher keep_runs was not recorded")
	}
	for day := 1; day <= 4; day++ {
		writeDay(fmt.Sprintf("lake/%d.csv", day), 10)
		wantTotal(t, "lake.bn", Config{Table: "lake"}, int64(20*(day+1)))
	}
	if runs := must(os.ReadDir("lake.bn/runs")); len(runs) != 5 {
		t.Errorf("%d runs are left, want 5", len(runs))
	}
}
