package pipeline

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
	"github.com/tablebayes/tablebayes/stages/elicit"
)

// writeDay writes a CSV file of twice so many rows.
func writeDay(path string, pairs int) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte("sky,arrival\n"+strings.Repeat("storm,late\nclear,prompt\n", pairs)), 0o600))
}

func wantTotal(t *testing.T, model string, c Config, total int64) {
	t.Helper()
	if r, err := Update(t.Context(), model, c); err != nil || r.TotalRows != total {
		t.Fatalf("%s %s: got %+v and %v, want %d rows", c.Table, c.SQL, r, err, total)
	}
}

func wantRefusal(t *testing.T, model string, c Config, words string) {
	t.Helper()
	if r, err := Update(t.Context(), model, c); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), words) {
		t.Fatalf("%s %s: got %+v and %v, want %q", c.Table, c.SQL, r, err, words)
	}
}

func TestGrownFileUnderAnotherSpelling(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	writeDay("lake/a.csv", 10)
	model := built(t, Config{Table: "lake/a.csv"}).Model
	writeDay("lake/a.csv", 11)
	must(0, os.Symlink("lake", "link"))
	for _, table := range []string{"./lake/../lake/a.csv", filepath.Join(dir, "lake"), "link/*.csv"} {
		wantRefusal(t, model, Config{Table: table}, "has counted")
	}
	t.Chdir("lake")
	wantRefusal(t, model, Config{Table: "a.csv"}, "has counted")
	writeDay("lake/a.csv", 3) // another file, though spelt as the first was
	wantTotal(t, model, Config{Table: "lake/a.csv"}, 26)
}

func TestCompactedFilesAreNotCountedAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDay("lake/1/a.csv", 10)
	writeDay("lake/2/a.csv", 11)
	writeDay("lake/2/b.csv", 12)
	model := built(t, Config{Table: "lake"}).Model

	must(0, os.RemoveAll("lake/1")) // an old partition expires, and a file is renamed
	must(0, os.Rename("lake/2/b.csv", "lake/2/renamed.csv"))
	writeDay("lake/2/c.csv", 1)
	var log bytes.Buffer
	wantTotal(t, model, Config{Table: "lake", Log: slog.New(slog.NewTextHandler(&log, nil))}, 68)
	if !strings.Contains(log.String(), "passed over lake/2/renamed.csv") {
		t.Errorf("logged %q", &log)
	}

	must(0, os.RemoveAll("lake/2"))
	writeDay("lake/2/all.csv", 24)
	for _, table := range []string{"lake", "lake/2/", "lake/*/*.csv"} {
		wantRefusal(t, model, Config{Table: table}, "has gone")
	}
	wantTotal(t, model, Config{Table: "lake", TrustNew: true}, 116)
}

func TestUpdateThroughAQuery(t *testing.T) {
	t.Chdir(t.TempDir())
	const query = "FROM source WHERE sky <> 'fog'"
	writeDay("lake/a.csv", 10)
	model := built(t, Config{Table: "lake/a.csv", SQL: query}).Model
	writeDay("lake/b.csv", 2)
	wantRefusal(t, model, Config{Table: "lake/b.csv"}, query)
	wantRefusal(t, model, Config{Table: "lake", SQL: query}, "a.csv before")
	wantRefusal(t, model, Config{Table: "lake/a.csv", SQL: "FROM source"}, "a.csv before")
	wantTotal(t, model, Config{Table: "lake/b.csv", SQL: query}, 24)
	wantRefusal(t, model, Config{Table: "lake/b.csv", SQL: query}, "b.csv before")
	wantTotal(t, model, Config{SQL: "SELECT 'storm' AS sky, 'late' AS arrival"}, 25)
	wantRefusal(t, model, Config{SQL: "SELECT 'storm' AS sky,\n  'late' AS arrival\n"}, "has counted")
}

func TestUpdateFromPipes(t *testing.T) {
	table := filepath.Join(t.TempDir(), "a.csv")
	writeDay(table, 10)
	model := built(t, Config{Table: table}).Model
	for _, step := range []struct {
		rows  string
		total int64
	}{{"storm,late\n", 21}, {"clear,late\n", 22}, {"storm,late\n", 22}} {
		wantTotal(t, model, Config{Table: "-", Stdin: strings.NewReader("sky,arrival\n" + step.rows)}, step.total)
	}
}

func TestEndpointIsPartOfTheJob(t *testing.T) {
	c := Config{Table: tableOf(t, weather), Out: filepath.Join(t.TempDir(), "m.bn")}
	c.Structure.Search = elicit.PromptBN
	for range 2 { // with no model named, another endpoint is another model
		c.LLM = llmtest.Say(t, proposal).Options()
		c.LLM.Model = ""
		if built(t, c).Unchanged {
			t.Error("another endpoint's graph was taken as up to date")
		}
	}

	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("OPENAI_BASE_URL", "")
	endpoint := llmtest.Script(t, llmtest.Reply{}).Options()
	model := built(t, Config{Table: c.Table, Embed: "words", LLM: endpoint}).Model
	more := tableOf(t, weather+" LIMIT 50")
	wantRefusal(t, model, Config{Table: more}, "vectors came from")
	wantTotal(t, model, Config{Table: more, LLM: endpoint}, 450)
}

// An option that a job file can set and the manifest does not record would be ignored until the table changed.
func TestEveryOptionIsRecorded(t *testing.T) {
	harmless := []string{"Out", "LLMFallback", "SparkURL", "KeepRuns", "Force", "TrustNew", "Drift", "Metadata", "Init", "LLM"} // the last three are recorded by content
	var visit func(reflect.Type)
	visit = func(options reflect.Type) {
		for field := range options.Fields() {
			switch {
			case field.Tag.Get("yaml") == "-" || !field.IsExported():
			case field.Tag.Get("json") == "-":
				if options != reflect.TypeFor[Config]() || !slices.Contains(harmless, field.Name) {
					t.Errorf("%v.%s is not recorded", options, field.Name)
				}
			case field.Type.Kind() == reflect.Struct:
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[Config]())
	visit(reflect.TypeFor[Column]())
}
