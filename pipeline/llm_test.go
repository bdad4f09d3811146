package pipeline

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
	"github.com/tablebayes/tablebayes/stages/elicit"
)

const (
	weather  = "SELECT IF(i % 4 = 0, 'storm', 'clear') AS sky, IF(i % 4 = 0 AND i % 20 > 0, 'late', 'prompt') AS arrival FROM range(400) r(i)"
	proposal = `{"nodes": [{"node_name": "sky", "parents": []}, {"node_name": "arrival", "parents": ["sky"]}],
		"edges": [{"from": "sky", "to": "arrival", "justification": "Storms delay flights."}]}`
)

func TestReActBNIsStoredWithoutTheKey(t *testing.T) {
	server := llmtest.Say(t, proposal, `{"reasoning": "It is right.", "action": -1, "confidence": 0.9}`)
	c := Config{Table: tableOf(t, weather), LLM: server.Options(), Metadata: filepath.Join(t.TempDir(), "m.csv")}
	c.Structure.Search, c.LLM.Key = elicit.ReActBN, "sk-not-for-artifacts"
	must(0, os.WriteFile(c.Metadata, []byte("var_name,var_description\nsky,the weather\nwind,speed\n"), 0o600))
	r := built(t, c)
	got := askDuckDB(t, "SELECT parent, origin, justification, reasoning FROM '%s/current/edges.parquet', '%[1]s/current/trace.parquet'", r.Model)
	if want := []string{"sky", "llm", "Storms delay flights.", "It is right."}; len(got) != 1 || !slices.Equal(got[0], want) {
		t.Errorf("stored %q", got)
	}
	if !strings.Contains(server.Requests()[0].Last(), "the weather") || !strings.Contains(r.TopInsights[0].TextNatural, "the weather") || !strings.Contains(r.Notes[0], "wind") {
		t.Errorf("the metadata was not used: %+v", r)
	}
	must(0, filepath.WalkDir(r.Model, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && bytes.Contains(must(os.ReadFile(path)), []byte(c.LLM.Key)) {
			t.Errorf("%s holds the key", path)
		}
		return err
	}))
}

func TestFailedLLM(t *testing.T) {
	c := Config{Table: tableOf(t, weather), Out: filepath.Join(t.TempDir(), "m.bn")}
	first := built(t, c)
	c.Structure.Search, c.LLM = elicit.PromptBN, llmtest.Script(t, llmtest.Reply{Status: 401, Body: `{"error": {"message": "no"}}`}).Options()
	if _, err := Build(t.Context(), c); !errors.Is(err, elicit.ErrLLM) || contentsOf(t, c.Out).Manifest.RunID != first.RunID {
		t.Fatalf("got %v", err)
	}
	c.LLMFallback = true
	built(t, c)
	if m := contentsOf(t, c.Out); len(m.Edges) != 1 || !strings.HasPrefix(m.Manifest.Notes[0], fellBack) || strings.Contains(m.Manifest.Notes[0], c.LLM.URL) {
		t.Errorf("notes %q, edges %v", m.Manifest.Notes, m.Edges)
	}
	c.LLM = llmtest.Say(t, proposal).Options()
	if r := built(t, c); !slices.Equal(r.Changes, []string{"the LLM failed last time"}) {
		t.Errorf("changes %q", r.Changes)
	}
}

func TestStoredVectorsAreSearched(t *testing.T) {
	server := llmtest.Script(t, llmtest.Reply{})
	x := must(index.Open(built(t, Config{Table: tableOf(t, weather), Embed: "words", LLM: server.Options()}).Model))
	defer x.Close()
	for _, mode := range []index.Mode{index.BM25, index.Vector, index.Hybrid} {
		hits := must(x.Search(t.Context(), index.Query{Text: "sky is storm arrival late", Mode: mode, Kind: index.Insight, Embedder: server.Client(t)}))
		if len(hits) == 0 || !strings.Contains(hits[0].TextNumeric, "storm") || hits[0].Kind != index.Insight {
			t.Errorf("%s found %+v", mode, hits)
		}
	}
}

func TestInvalidRepliesAreNotReplayed(t *testing.T) {
	c := Config{Table: tableOf(t, weather), Out: filepath.Join(t.TempDir(), "m.bn"), LLM: llmtest.Say(t, "busy", "busy", proposal).Options()}
	c.Structure.Search, c.Elicit.Attempts, c.LLM.NoCache, c.LLM.CacheDir = elicit.PromptBN, 2, false, t.TempDir()
	if _, err := Build(t.Context(), c); !errors.Is(err, elicit.ErrLLM) {
		t.Fatalf("got %v", err)
	}
	if r := built(t, c); r.Edges != 1 {
		t.Errorf("%+v", r)
	}
}

func TestModelNamedByTheEnvironmentCountsAsAnOption(t *testing.T) {
	c := Config{Table: tableOf(t, weather), Out: filepath.Join(t.TempDir(), "m.bn"), LLM: llmtest.Say(t, proposal).Options()}
	c.Structure.Search, c.LLM.Model = elicit.PromptBN, ""
	t.Setenv("OPENAI_MODEL", "small")
	built(t, c)
	t.Setenv("OPENAI_MODEL", "large")
	if r := built(t, c); !slices.Equal(r.Changes, []string{"the options changed (llm_model)"}) {
		t.Errorf("changes %q", r.Changes)
	}
}
