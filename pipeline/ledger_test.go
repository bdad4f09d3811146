package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gocloud.dev/blob"
	"gocloud.dev/blob/memblob"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/lake"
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
}

func TestFilesThatHaveGone(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDay("lake/1/a.csv", 10)
	writeDay("lake/2/x/a.csv", 11)
	model := built(t, Config{Table: "lake"}).Model

	must(0, os.Rename("lake", "moved"))
	writeDay("moved/3/same.csv", 10) // a new day with an old day's bytes
	wantTotal(t, model, Config{Table: "moved"}, 62)

	must(0, os.RemoveAll("moved/2"))
	wantRefusal(t, model, Config{Table: "moved"}, "has gone")
	writeDay("moved/all/compacted.csv", 12)
	for _, table := range []string{"moved", "moved/", "moved/**/*.csv"} {
		wantRefusal(t, model, Config{Table: table}, "has gone")
	}
	wantTotal(t, model, Config{Table: "moved", TrustNew: true}, 86)
}

func TestACopyByAnotherWay(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"1.csv", "2.csv", "3/part.csv"} {
		writeDay(path, 10)
	}
	model := built(t, Config{Table: "1.csv"}).Model
	for i, table := range []string{"2.csv", "3"} {
		wantRefusal(t, model, Config{Table: table}, "the same bytes")
		for range 2 { // a retry adds nothing
			wantTotal(t, model, Config{Table: table, TrustNew: true}, int64(40+20*i))
		}
	}
}

func TestATableThatMovedToABucketIsNotTrustedAsNew(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDay("lake/1.csv", 10)
	writeDay("lake/2.csv", 11)
	drivers := lake.Drivers
	t.Cleanup(func() { lake.Drivers = drivers })
	open := func(ctx context.Context, _ string, _ url.Values) (*blob.Bucket, error) {
		bucket := memblob.OpenBucket(nil)
		for _, key := range []string{"lake/1.csv", "lake/2.csv"} {
			must(0, bucket.WriteAll(ctx, key, must(os.ReadFile(key)), nil))
		}
		return bucket, nil
	}
	lake.Drivers = map[string]lake.Driver{"s3": {Open: open}}

	const local, remote = "lake/", "s3://bucket/lake/"
	for from, to := range map[string]string{local: remote, remote: local} {
		model := built(t, Config{Table: from + "1.csv"}).Model
		wantRefusal(t, model, Config{Table: to, TrustNew: true}, "another store")
		wantTotal(t, model, Config{Table: to + "2.csv", TrustNew: true}, 42)
	}
}

func TestANightWithNoRowsChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	writeDay("lake/1.csv", 10)
	first := built(t, Config{Table: "lake"})
	writeDay("header.csv", 0)
	writeDay("lake/2.csv", 0)
	must(0, os.Mkdir("inbox", 0o700))
	must(0, os.WriteFile("empty.csv", nil, 0o600))
	noRows := tableOf(t, "SELECT 'storm' AS sky, 'late' AS arrival LIMIT 0")
	for _, table := range []string{"lake", "header.csv", "empty.csv", noRows, "inbox", "inbox/*.csv"} {
		r, err := Update(t.Context(), first.Model, Config{Table: table})
		if err != nil || !r.Unchanged || r.RunID != first.RunID {
			t.Errorf("%s: got %+v and %v", table, r, err)
		}
	}
	wantRefusal(t, first.Model, Config{Table: "inbx/*.csv"}, "inbx")
}

func TestAModelIsNotBuiltInsideARun(t *testing.T) {
	table := tableOf(t, trips(0, 30))
	model := built(t, Config{Table: table}).Model
	for _, place := range []string{"current/inner.bn", "runs/inner.bn"} {
		_, err := Build(t.Context(), Config{Table: table, Out: filepath.Join(model, place)})
		if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), "lies in a model's runs") {
			t.Errorf("%s: got %v", place, err)
		}
	}
}

// trips has an id, by which alone its rows differ.
func trips(from, to int) string {
	return fmt.Sprintf("SELECT i AS id, 'k' || i %% 3 AS kind, (i %% 4 / 10)::FLOAT AS fare FROM range(%d, %d) r(i)", from, to)
}

func TestRowsByAnotherWayAreCompared(t *testing.T) {
	first := tableOf(t, trips(0, 300))
	model := built(t, Config{Table: first}).Model
	const oneOldRow = "kind,fare,ID\nk0,0,300\nk2,0.3,299\n"
	wantRefusal(t, model, Config{Table: tableOf(t, trips(0, 600))}, "equal rows of")
	wantRefusal(t, model, Config{Table: "-", Stdin: strings.NewReader(oneOldRow)}, "equal rows of")
	wantRefusal(t, model, Config{SQL: "FROM '" + first + "'"}, "come from a query")
	wantRefusal(t, model, Config{Table: first, SQL: "FROM source"}, "may repeat")
	second := tableOf(t, trips(300, 600))
	for range 2 {
		wantTotal(t, model, Config{Table: second}, 600)
	}
	must(0, os.Remove(first))
	wantRefusal(t, model, Config{Table: tableOf(t, trips(600, 700))}, "cannot be read again")
}

func TestLaterDatesAreNew(t *testing.T) {
	days := func(from, to int) Config {
		return Config{SQL: fmt.Sprintf("SELECT TIME '00:00' + to_hours(i // 10) AS sold, i %% 3 AS n FROM range(%d, %d) r(i)", from, to)}
	}
	c := days(0, 100)
	c.Out = filepath.Join(t.TempDir(), "m.bn")
	built(t, c)
	wantTotal(t, c.Out, days(100, 120), 120)
	wantRefusal(t, c.Out, days(119, 140), "may repeat")
}

func TestUpdateThroughAQuery(t *testing.T) {
	t.Chdir(t.TempDir())
	const query = "SELECT kind, fare FROM source"
	must(0, os.Mkdir("lake", 0o700))
	must(0, os.Rename(tableOf(t, trips(0, 100)), "lake/a.parquet"))
	model := built(t, Config{Table: "lake", SQL: query}).Model
	must(0, os.Rename(tableOf(t, trips(100, 110)), "lake/b.parquet"))
	wantRefusal(t, model, Config{Table: "lake/b.parquet"}, "built from a query")
	wantRefusal(t, model, Config{Table: "lake", SQL: query}, "a.parquet")
	wantTotal(t, model, Config{Table: "lake/b.parquet", SQL: query}, 110)
	wantRefusal(t, model, Config{Table: "lake/b.parquet", SQL: query}, "b.parquet")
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
	wantTotal(t, model, Config{Table: more, LLM: endpoint, TrustNew: true}, 450)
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
