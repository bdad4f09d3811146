package bnsql_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/sql/bnsql"
)

func TestNewRunIsSeenBetweenScansAndNeverInOne(t *testing.T) {
	const longerThanTheGap = 1200 * time.Millisecond
	rebuild := func(every int) {
		build(pipeline.Config{SQL: fmt.Sprintf("SELECT i %% %d = 0 AS a, i %% 3 AS b FROM range(1000) r(i)", every), Out: "nightly.bn", KeepRuns: 1})
	}
	rebuild(2)
	prepared := must(open(t).conn.PrepareContext(t.Context(), "SELECT round(bn_prob('nightly.bn', 'a = true'), 2)"))
	defer prepared.Close()
	expect := func(want float64) {
		t.Helper()
		var got float64
		if err := prepared.QueryRowContext(t.Context()).Scan(&got); err != nil || got != want {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	}
	expect(0.5)

	// A streamed result stalls for as long as its reader does.
	db := must(duck.Open(t.Context(), duck.Options{Threads: 1}))
	defer db.Close()
	conn := must(db.Connect())
	defer conn.Close()
	must(0, bnsql.RegisterHandle(conn.Handle()))
	rows := must(conn.Query(t.Context(), "SELECT round(bn_prob('nightly.bn', 'a = true'), 2) FROM range(1000000)"))
	must(rows.Next()).Close()
	rebuild(10)
	time.Sleep(longerThanTheGap)
	if err := rows.Each(func(chunk *duck.Chunk) error {
		if p := duck.Values[float64](chunk.Vector(0))[0]; p != 0.5 {
			return fmt.Errorf("the scan moved to a run that gives %v", p)
		}
		return nil
	}); err != nil {
		t.Error(err)
	}
	rows.Close()
	time.Sleep(longerThanTheGap)
	expect(0.1)
}
