package pipeline

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/elicit"
	"github.com/tablebayes/tablebayes/stages/infer"
)

var store = flag.Bool("store", false, "add a model of the current format version to testdata/formats")

// storedRows is the table of every stored model, with a column of each kind.
const storedRows = `SELECT IF(i % 4 = 0, 'storm', 'clear') AS sky, IF(i % 37 = 0, NULL, i % 7 + IF(i % 4 = 0, 30, 0)) AS delay,
	(i % 3) / 2 AS fare, i % 5 = 0 AS "is full", DATE '2024-01-01' + (i % 2)::INT AS sold, TIME '08:00' + to_hours(i % 3) AS leaves,
	TIMESTAMPTZ '2024-01-01 00:00:00Z' + to_hours(i % 6) AS booked FROM range(400) r(i)`

// storedNetwork is each stored model's P(delay > 32 | sky = 'storm'), as the release that wrote it gave it.
var storedNetwork = map[int]float64{1: 0.5697513494280781, 2: 0.5697513494280781}

func storedPath(version int) string { return fmt.Sprintf("testdata/formats/%d.bn", version) }

func TestStoredFormatsOpen(t *testing.T) {
	if *store {
		storeModel(t, storedPath(artifacts.FormatVersion))
	}
	for version := 1; version <= artifacts.FormatVersion; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			model := filepath.Join(t.TempDir(), "m.bn")
			if err := os.CopyFS(model, os.DirFS(storedPath(version))); err != nil {
				t.Fatalf("no stored model of this format: %v", err)
			}
			must(0, artifacts.Verify(t.Context(), model))
			c := contentsOf(t, model)
			if c.Manifest.FormatVersion != version || c.Manifest.ReportCard == nil || c.Rows.Rows() != 400 || len(c.Premises) == 0 ||
				len(c.Insights) == 0 || len(c.Trace) != 1 || c.Edges[0].Justification != "Storms delay flights." {
				t.Errorf("a part is missing from %+v", c)
			}
			if version >= 2 && (len(c.Manifest.Targets) != 1 || len(c.Trees) == 0) {
				t.Errorf("the declared target is missing from %+v", c.Manifest)
			}
			checkStoredAnswers(t, model, 1)
			if got := answerOf(t, model, "delay > 32", "sky = 'storm'").Network; math.Abs(got-storedNetwork[version]) > 1e-12 {
				t.Errorf("the network says %v", got)
			}
			x := must(index.Open(model))
			defer x.Close()
			server := llmtest.Script(t, llmtest.Reply{})
			for _, mode := range []index.Mode{index.BM25, index.Vector} {
				if hits := must(x.Search(t.Context(), index.Query{Text: "storm delay", Mode: mode, Embedder: server.Client(t)})); len(hits) == 0 {
					t.Errorf("%s found nothing", mode)
				}
			}
			must(Update(t.Context(), model, Config{Table: tableOf(t, storedRows+" ORDER BY i DESC"), LLM: server.Options(), TrustNew: true}))
			checkStoredAnswers(t, model, 2)
		})
	}
}

// checkStoredAnswers holds the counts of a model that has some copies of the rows to DuckDB's.
func checkStoredAnswers(t *testing.T, path string, copies int) {
	t.Helper()
	model := must(infer.Open(path))
	defer model.Close()
	if r := must(ask.New(model, ask.Options{}).Ask(t.Context(), "How likely is a trip to be late?")); r.Target != "delay > 32" {
		t.Errorf("the stored term was read as %q", r.Target)
	}
	for _, given := range []string{
		"sky = 'storm'", "fare > 0.2", `"is full" = TRUE`, "sold = DATE '2024-01-01'", "leaves < TIME '09:30'", "booked > TIMESTAMPTZ '2024-01-01 02:00:00Z'",
	} {
		a := must(model.Query(infer.Question{Target: "delay > 32", Given: given}))
		want := askDuckDB(t, "SELECT %d * count(*), %[1]d * count(*) FILTER (delay > 32) FROM (%s) WHERE %s", copies, storedRows, given)[0]
		if got := fmt.Sprint([]int64{*a.Matched, *a.Hits}); got != fmt.Sprint(want) {
			t.Errorf("%s: counted %s, want %s", given, got, want)
		}
	}
}

// storeModel builds a model with every optional part. It will not replace one that is stored.
func storeModel(t *testing.T, path string) {
	t.Helper()
	server := llmtest.Say(t, `{"reasoning": "It is right.", "action": -1, "confidence": 0.9}`)
	c := Config{Table: "-", Out: "m.bn", Init: "start.json", LLM: server.Options(), Embed: "words", Subject: "trip"}
	c.Structure.Search, c.Terms = elicit.ReActBN, map[string]string{"late": "delay > 32"}
	c.Targets = []Target{{Name: "very late", Condition: "delay > 32"}}
	path = must(filepath.Abs(path))
	t.Run("store", func(t *testing.T) {
		t.Chdir(t.TempDir())
		// The table comes by a pipe, so that the model names no path.
		table := must(os.Open(tableOf(t, storedRows)))
		defer table.Close()
		c.Stdin = table
		must(0, os.WriteFile(c.Init, []byte(`{"variables": ["sky", "delay"],
			"edges": [{"parent": "sky", "child": "delay", "justification": "Storms delay flights."}]}`), 0o600))
		id := built(t, c).RunID
		// As in an object store, current is a file: a Go module cannot hold a link.
		must(0, os.Remove("m.bn/current"))
		must(0, os.WriteFile("m.bn/current", []byte(id), 0o600))
		must(0, os.CopyFS(path, os.DirFS("m.bn")))
	})
}
