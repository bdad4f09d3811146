package lucario

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
	"github.com/tablebayes/tablebayes/pipeline"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func flights(t *testing.T) *infer.Model {
	t.Helper()
	built := must(pipeline.Build(t.Context(), pipeline.Config{
		SQL: "SELECT origin, carrier, hour, distance, air_time, dep_delay, arr_delay FROM '../../../../fixtures/airlines.parquet' WHERE day = 1",
		Out: filepath.Join(t.TempDir(), "m.bn"), Profile: "lucario", Embed: "words", LLM: llmtest.Script(t, llmtest.Reply{}).Options(),
	}))
	model := must(infer.Open(built.Model))
	t.Cleanup(func() { _ = model.Close() })
	return model
}

func TestDefaultMethodsNeedNoKeptRows(t *testing.T) {
	built := must(pipeline.Build(t.Context(), pipeline.Config{
		SQL: "SELECT i % 2 AS a, i % 4 AS b FROM range(200) r(i)", Out: filepath.Join(t.TempDir(), "m.bn"), KeepRows: new(0),
	}))
	model := must(infer.Open(built.Model))
	defer model.Close()
	o := Options{LLM: llmtest.Say(t, `{"columns": ["a"], "probability": 0.25}`).Client(t), Progress: quiet}
	if _, err := Evaluate(t.Context(), model, must(Generate(t.Context(), model, 1, 1, nil)), o); err != nil {
		t.Error(err)
	}
}

func quiet(string, int64, int64) {}

func TestGenerate(t *testing.T) {
	model := flights(t)
	items := must(Generate(t.Context(), model, 40, 1, nil))
	if len(items) != 160 || !reflect.DeepEqual(items, must(Generate(t.Context(), model, 40, 1, nil))) {
		t.Fatalf("%d items, or another set from the same seed", len(items))
	}
	kinds := map[string]int{}
	for _, item := range items {
		kinds[item.Type]++
		for _, c := range statesIn(model.Network(), item) {
			v := model.Network().Nodes()[c.variable].Variable
			if state := v.States[c.state]; item.Wording == "natural" && v.Kind != arrowbn.Text &&
				(strings.Contains(item.Question, " "+state.Natural) || strings.Contains(item.Question, state.Label)) {
				t.Errorf("%q reuses the label %q", item.Question, state.Natural)
			}
		}
	}
	if len(kinds) < 4 {
		t.Errorf("types %v", kinds)
	}
	scores := must(Evaluate(t.Context(), model, items, Options{Progress: quiet}))
	if exact := scores[1]; exact.Method != "auto-bn" || exact.Group != "exact" || exact.MAE > 1e-9 {
		t.Errorf("the built-in translator on exact wording: %+v", exact)
	}
	recalls := must(MeasureRecall(t.Context(), model, items, llmtest.Script(t, llmtest.Reply{}).Client(t)))
	if len(recalls) != 3 || recalls[0].Wordings["exact"] < 0.3 {
		t.Errorf("recall %v", recalls)
	}
	items[0].Truth += 0.1
	if _, err := Evaluate(t.Context(), model, items, Options{Progress: quiet}); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("another model's benchmark gave %v", err)
	}
}

func TestParaphraseMustKeepTheNumbers(t *testing.T) {
	items := []Item{{Question: "Is x over 5?"}, {Question: "Is x over 6?"}}
	server := llmtest.Say(t, `{"question": "Does x exceed 5?"}`)
	must(0, paraphrase(t.Context(), server.Client(t), nil, items))
	if items[0].Question != "Does x exceed 5?" || items[1].Question != "Is x over 6?" {
		t.Errorf("%+v", items)
	}
}

func TestScoreFallsBackOnUniform(t *testing.T) {
	items := []Item{{Truth: 0.5, States: 4}, {Truth: 0.5, States: 4}, {Truth: 0.2, States: 5}}
	s := measure("m", "all", items, []*float64{new(0.51), nil, new(0.24)})
	want := []float64{1.0 / 3, 2.0 / 3, 0.1, math.Sqrt((0.0001 + 0.0625 + 0.0016) / 3), 1.0 / 3}
	for i, got := range []float64{s.Acc02, s.Acc05, s.MAE, s.RMSE, s.ErrorRate} {
		if math.Abs(got-want[i]) > 1e-12 {
			t.Errorf("%+v, want %v", s, want)
		}
	}
}

func TestEveryBaselineRunsAndResumes(t *testing.T) {
	model := flights(t)
	items := must(Generate(t.Context(), model, 1, 1, nil))
	server := llmtest.Serve(t, func(r llmtest.Request) llmtest.Reply {
		if r.Input != nil {
			return llmtest.Reply{}
		}
		return llmtest.Reply{Content: `{"columns": ["hour", "nothing"], "sql": "SELECT count(*) AS n FROM t;", "probability": 0.25}`}
	})
	o := Options{Methods: Methods[3:], LLM: server.Client(t), Embedder: server.Client(t), Progress: quiet, Journal: filepath.Join(t.TempDir(), "p.jsonl")}
	first := must(Evaluate(t.Context(), model, items, o))
	sent := server.Requests()
	for _, s := range first {
		if s.ErrorRate != 0 {
			t.Errorf("%+v", s)
		}
	}
	if rows, result := sent[0].Last(), sent[5].Last(); strings.Count(rows, "|") != 6*rowsShown || !strings.Contains(result, `n\":11036`) {
		t.Errorf("the table's prompt:\n%s\nthe SQL's:\n%s", rows, result)
	}
	saved := must(os.ReadFile(o.Journal))
	must(0, os.WriteFile(o.Journal, saved[:len(saved)-9], 0o600))
	if again := must(Evaluate(t.Context(), model, items, o)); !reflect.DeepEqual(again, first) || len(server.Requests()) > len(sent)+4 {
		t.Errorf("resuming sent %d more requests", len(server.Requests())-len(sent))
	}
	o.Journal = "lucario_test.go"
	if _, err := Evaluate(t.Context(), model, items, o); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("another file as the journal gave %v", err)
	}
}

func TestSQLCanOnlyReadTheTable(t *testing.T) {
	e := &evaluation{model: flights(t)}
	db, file := must(e.table(t.Context())), filepath.Join(t.TempDir(), "x.csv")
	defer db.Close()
	must(0, os.WriteFile(file, []byte("a\n1\n"), 0o600))
	for _, statement := range []string{"DROP TABLE t", "SELECT 1; DELETE FROM t", "FROM '" + file + "'", "COPY t TO '" + file + "'", "SET enable_external_access = true"} {
		if rows, err := run(t.Context(), db, statement, 1); err == nil {
			t.Errorf("%s gave %v", statement, rows)
		}
	}
	if rows := must(run(t.Context(), db, "FROM t", 3)); len(rows) != 3 {
		t.Errorf("the table gave %v", rows)
	}
}
