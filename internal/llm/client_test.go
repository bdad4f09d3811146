package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
)

type reply = llmtest.Reply

var (
	fine   = reply{Content: "fine"}
	schema = json.RawMessage(`{"type":"object"}`)
	hello  = []string{"hello"}
)

func apiError(status int, message string) reply {
	return reply{Status: status, Body: fmt.Sprintf(`{"error":{"message":%q}}`, message)}
}

func open(t *testing.T, s *llmtest.Server, change func(*llm.Options)) *llm.Client {
	t.Helper()
	o := s.Options()
	if change != nil {
		change(&o)
	}
	client, err := llm.New(o)
	if err != nil {
		t.Fatal(err)
	}
	client.Hurry()
	return client
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		script []reply
		want   string // in the reply or the error
		calls  int
	}{
		"rate limit":        {[]reply{apiError(429, "slow down"), fine}, "fine", 2},
		"gateway page":      {[]reply{{Status: 502, Body: "<html>"}, fine}, "fine", 2},
		"hang-up":           {[]reply{{HangUp: true}, fine}, "fine", 2},
		"no choices":        {[]reply{{Body: `{}`}, fine}, "fine", 2},
		"always down":       {[]reply{apiError(503, "loading")}, "503: loading", 5},
		"key echoed":        {[]reply{apiError(401, "bad key scripted-key")}, "bad key [key]; check OPENAI_API_KEY", 1},
		"error as a string": {[]reply{{Status: 404, Body: `{"error":"no such model"}`}}, "no such model", 1},
		"error in a 200":    {[]reply{{Body: `{"error":{"message":"no credit","code":402}}`}}, "402: no credit", 1},
		"no quota":          {[]reply{{Status: 429, Body: `{"error":{"message":"pay","code":"insufficient_quota"}}`}}, "pay", 1},
		"long wait":         {[]reply{{Status: 429, Header: map[string]string{"Retry-After": "3600"}}}, "wait of 1h", 1},
		"web page":          {[]reply{{Body: "<html>"}}, "not JSON", 1},
		"redirect":          {[]reply{{Status: 307, Header: map[string]string{"Location": "/elsewhere"}}}, "redirects", 1},
		"refusal":           {[]reply{{Refusal: "I will not"}}, "refused: I will not", 1},
		"filter":            {[]reply{{FinishReason: "content_filter"}}, "content filter", 1},
		"cut off":           {[]reply{{Content: "fi", FinishReason: "length"}}, "cut off", 1},
		"only thinking":     {[]reply{{Content: "<think>hm"}}, "empty", 1},
		"too large":         {[]reply{{Content: strings.Repeat("x", 5<<20)}}, "size limit", 1},
	} {
		t.Run(name, func(t *testing.T) {
			server := llmtest.Script(t, c.script...)
			got, err := open(t, server, nil).Complete(t.Context(), "", hello, nil)
			if err != nil {
				got = err.Error()
			}
			if calls := len(server.Requests()); !strings.Contains(got, c.want) || calls != c.calls {
				t.Errorf("got %q in %d calls, want %q in %d", got, calls, c.want, c.calls)
			}
			var cut interface{ Truncated() bool }
			if errors.As(err, &cut) != (name == "cut off") {
				t.Errorf("Truncated is wrong for %v", err)
			}
		})
	}
}

func TestWaiting(t *testing.T) {
	wait := func(seconds string) reply {
		return reply{Status: 429, Header: map[string]string{"Retry-After": seconds}}
	}
	start := time.Now()
	if _, err := open(t, llmtest.Script(t, wait("0.2"), fine), nil).Complete(t.Context(), "", hello, nil); err != nil || time.Since(start) < 200*time.Millisecond {
		t.Errorf("Retry-After: %v after %s", err, time.Since(start))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := open(t, llmtest.Script(t, wait("100")), nil).Complete(ctx, "", hello, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("cancelled: %v", err)
	}
	slow := open(t, llmtest.Script(t, reply{Delay: time.Minute}), func(o *llm.Options) { o.Timeout = 10 * time.Millisecond })
	if _, err := slow.Complete(t.Context(), "", hello, nil); err == nil || !strings.Contains(fault.Spell(err, fault.Flag), "--llm-timeout") {
		t.Errorf("time-out: %v", err)
	}
}

func TestDialects(t *testing.T) {
	server := llmtest.Script(t, apiError(400, "Unsupported parameter: 'max_tokens'"), apiError(400, "Invalid schema"),
		apiError(400, "response_format is unknown"), reply{Content: "hm {\"a\":0}</think>Sure:\n```json\n{\"a\":1}\n```"})
	client := open(t, server, nil)
	for range 2 {
		if got, err := client.Complete(t.Context(), "be brief", hello, schema); got != `{"a":1}` {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	sent := server.Requests()
	for i, want := range []string{`"max_tokens":4096,"temperature":0,`, `"max_completion_tokens"`, `"strict":false`} {
		if !strings.Contains(sent[i].Body, want) {
			t.Errorf("request %d lacks %s: %s", i, want, sent[i].Body)
		}
	}
	if last := sent[len(sent)-1]; len(sent) != 5 || strings.Contains(last.Body, "response_format") || !strings.Contains(last.Messages[0].Content, string(schema)) {
		t.Errorf("%d requests, the last %s", len(sent), last.Body)
	}

	server = llmtest.Script(t, fine)
	huge := json.RawMessage(`{"enum":[` + strings.Repeat("0,", 1000) + `0]}`)
	_, err := open(t, server, func(o *llm.Options) { o.Model = "o3-mini" }).Complete(t.Context(), "", hello, huge)
	if err != nil || strings.Contains(server.Requests()[0].Body, "temperature") || !strings.Contains(server.Requests()[0].Body, `"strict":false`) {
		t.Errorf("a known reasoning model and a huge enum: %v, %v", err, server.Requests())
	}
}

func TestAzure(t *testing.T) {
	server := llmtest.Script(t, fine)
	t.Setenv("OPENAI_BASE_URL", "")
	t.Setenv("OPENAI_API_BASE", "")
	t.Setenv("OPENAI_API_VERSION", "")
	t.Setenv("AZURE_OPENAI_ENDPOINT", strings.TrimSuffix(server.URL, "v1"))
	t.Setenv("AZURE_OPENAI_API_KEY", "azure-key")
	if _, err := open(t, server, func(o *llm.Options) { o.URL, o.Key = "", "" }).Complete(t.Context(), "", hello, nil); err != nil {
		t.Fatal(err)
	}
	if sent := server.Requests()[0]; sent.URL != "/openai/deployments/scripted/chat/completions?api-version=2024-12-01-preview" || sent.Header.Get("api-key") != "azure-key" {
		t.Errorf("sent %s with %v", sent.URL, sent.Header)
	}
}

func TestCacheAndBudget(t *testing.T) {
	server, dir := llmtest.Say(t, "your key is scripted-key"), t.TempDir()
	cached := func(o *llm.Options) { o.NoCache, o.CacheDir, o.MaxCalls = false, dir, 1 }
	client := open(t, server, cached)
	for range 3 {
		if _, err := client.Complete(t.Context(), "", hello, nil); err != nil {
			t.Fatal(err)
		}
	}
	if u := client.Usage(); u.Calls != 1 || u.CacheHits != 2 || u.PromptTokens == 0 || u.CompletionTokens == 0 {
		t.Errorf("usage %+v", u)
	}
	if _, err := client.Complete(t.Context(), "", []string{"other"}, nil); !errors.Is(err, llm.ErrBudget) {
		t.Errorf("past the cap: %v", err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if text, _ := os.ReadFile(files[0]); len(files) != 1 || string(text) != "\"your key is [key]\"\n" {
		t.Errorf("the cache has %v: %s", files, text)
	}
	if err := os.WriteFile(files[0], []byte(`"damag`), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := open(t, server, cached).Complete(t.Context(), "", hello, nil); got != "your key is [key]" {
		t.Errorf("with a damaged cache: %q, %v", got, err)
	}
}

func TestOptions(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret-secret")
	if (llm.Options{}).Named() {
		t.Error("a key alone names an LLM")
	}
	if text, _ := json.Marshal(llm.Options{Key: "secret"}); string(text) != "{}" {
		t.Errorf("marshalled as %s", text)
	}
	for _, url := range []string{"localhost:11434", "http://me:secret@127.0.0.1/v1", "http://127.0.0.1/v1?key=secret", "http://me:1/secret@127.0.0.1"} {
		if _, err := llm.New(llm.Options{URL: url}); !errors.Is(err, fault.ErrInput) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestEmbed(t *testing.T) {
	texts := make([]string, 250)
	for i := range texts {
		texts[i] = fmt.Sprint("text ", i)
	}
	server := llmtest.Script(t, apiError(500, "oops"), reply{})
	vectors, err := open(t, server, nil).Embed(t.Context(), "m", texts)
	if err != nil || len(server.Requests()) != 4 || !slices.Equal(vectors[249], llmtest.Vector(texts[249])) {
		t.Fatalf("%v in %d calls", err, len(server.Requests()))
	}
	for data, want := range map[string]string{
		`{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}`:   "[[1] [2]]",
		`{"embedding":[1]},{"embedding":[2]}`:                       "[[1] [2]]",
		`{"embedding":[1]}`:                                         "1 vectors came back for 2",
		`{"index":0,"embedding":[1]},{"index":1,"embedding":[1,2]}`: "different lengths",
		`{"index":1,"embedding":[1]},{"index":1,"embedding":[2]}`:   "not numbered",
	} {
		got := fmt.Sprint(open(t, llmtest.Script(t, reply{Body: `{"data":[` + data + `]}`}), nil).Embed(t.Context(), "m", texts[:2]))
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", data, got, want)
		}
	}
}

func FuzzExtractJSON(f *testing.F) {
	for text, want := range map[string]string{
		`See [1] and {this}: {"a":"}"} ok`:     `{"a":"}"}`,
		`{"a":1} No, wait: {"a":2}`:            `{"a":2}`,
		`{"a":"</think>"}`:                     `{"a":"</think>"}`,
		"```json\n[{\"a\":1}]\n``` as in [2].": `[{"a":1}]`,
		`{"edges":[{"a":1},{"a":2},`:           "",
		`{"edges":[{"a":1},]}`:                 "",
		strings.Repeat("[", 20_000):            "",
	} {
		if got, _ := llm.ExtractJSON(text); string(got) != want {
			f.Errorf("%.40s: got %s, want %s", text, got, want)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := llm.ExtractJSON(text); err == nil && (!json.Valid(got) || !strings.Contains(text, string(got))) {
			t.Errorf("got %q", got)
		}
	})
}

func TestBudgetKeepsTheCause(t *testing.T) {
	client := open(t, llmtest.Script(t, llmtest.Reply{Status: 503, Body: "overloaded"}), func(o *llm.Options) { o.MaxCalls = 1 })
	if _, err := client.Complete(t.Context(), "", hello, nil); !errors.Is(err, llm.ErrBudget) || !strings.Contains(err.Error(), "overloaded") {
		t.Errorf("got %v", err)
	}
}

func TestName(t *testing.T) {
	server := llmtest.Say(t, "")
	for model, want := range map[string]string{"small": "small", "": strings.Split(server.URL, "/")[2]} {
		t.Setenv("OPENAI_MODEL", model)
		if got := open(t, server, func(o *llm.Options) { o.Model = "" }).Name(); got != want {
			t.Errorf("named %q, want %q", got, want)
		}
	}
}
