package bnsql_test

import (
	"database/sql/driver"
	"fmt"
	"testing"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/sql/bnsql"
)

func TestNewRunIsSeenBetweenScansAndNeverInOne(t *testing.T) {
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
	expect(0.1)
	if err := rows.Each(func(chunk *duck.Chunk) error {
		if p := duck.Values[float64](chunk.Vector(0))[0]; p != 0.5 {
			return fmt.Errorf("the scan moved to a run that gives %v", p)
		}
		return nil
	}); err != nil {
		t.Error(err)
	}
	rows.Close()
	rebuild(4)
	expect(0.25)
}

// rebuilder is the SQL function rebuild(n), which publishes a run in which one row in n has a, and returns n.
type rebuilder struct{ model string }

func (r rebuilder) publish(every int64) {
	build(pipeline.Config{SQL: fmt.Sprintf("SELECT i %% %d = 0 AS a, i %% 3 AS b FROM range(3000) r(i)", every), Out: r.model})
}

func (rebuilder) Config() duckdb.ScalarFuncConfig {
	bigint := must(duckdb.NewTypeInfo(duckdb.TYPE_BIGINT))
	return duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{bigint}, ResultTypeInfo: bigint, Volatile: true}
}

func (r rebuilder) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: func(values []driver.Value) (any, error) {
		r.publish(values[0].(int64))
		return values[0], nil
	}}
}

func TestEveryStepOfAStatementSeesOneRun(t *testing.T) {
	s, r := open(t), rebuilder{"steps.bn"}
	must(0, duckdb.RegisterScalarUDF(s.conn, "rebuild", r))
	const ask = "round(bn_prob('steps.bn', 'a = true'), 2)"
	r.publish(2)
	s.want(`WITH a AS MATERIALIZED (SELECT `+ask+` AS p), b AS MATERIALIZED (SELECT p, rebuild((p * 20)::BIGINT) AS n FROM a)
		SELECT p, round(bn_score('steps.bn', 'a = true', {b: n % 3}), 1) FROM b`, "0.5|0.5")
	s.want("SELECT "+ask, "0.1")

	s.exec("BEGIN")
	s.want("SELECT "+ask, "0.1")
	r.publish(4)
	open(t).want("SELECT "+ask, "0.25")
	s.want("SELECT "+ask+", round(min(probability), 2) FROM bn_distribution('steps.bn', 'a')", "0.1|0.1")
	s.exec("COMMIT")
	s.want("SELECT "+ask, "0.25")
}
