package llm_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
)

func geminiLimit(wait string) reply {
	return reply{Status: 429, Body: `[{"error":{"code":429,"message":"quota exceeded","status":"RESOURCE_EXHAUSTED",
		"details":[{"violations":[]},{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"` + wait + `"}]}}]`}
}

func openRouterRefusal(cause string) reply {
	const form = `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":%q}}}`
	return reply{Status: 400, Body: fmt.Sprintf(form, apiError(400, cause).Body)}
}

func choice(fields string) reply { return reply{Body: `{"choices":[{` + fields + `}]}`} }

func TestEachServicesWayOfReplying(t *testing.T) {
	const pieces = `[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},
		{"type":"text","text":"fi"},{"type":"thinking","thinking":[]},{"type":"text","text":"ne"}]`
	brokeOff := reply{Content: "half", FinishReason: "error"}
	for name, c := range map[string]struct {
		script []reply
		want   string // "fine" is the reply, and anything else is in the error
		calls  int
	}{
		"broke off once":   {[]reply{brokeOff, fine}, "fine", 2},
		"always broke off": {[]reply{brokeOff}, "broke off", 5},
		"error in a choice": {
			[]reply{choice(`"message":{"content":"half"},"finish_reason":"error","error":{"code":402,"message":"pay"}`)},
			"402: pay", 1,
		},
		"a null error":         {[]reply{{Body: `{"error":null,"choices":[{"error":null,"message":{"content":"fine"}}]}`}}, "fine", 1},
		"Gemini's short wait":  {[]reply{geminiLimit("0.01s"), fine}, "fine", 2},
		"Gemini's long wait":   {[]reply{geminiLimit("3600s")}, "429: quota exceeded (it asks for a wait of 1h", 1},
		"Gemini's filter":      {[]reply{{Content: "half", FinishReason: "content_filter: RECITATION"}}, "content filter", 1},
		"OpenRouter's cause":   {[]reply{openRouterRefusal("too long")}, "400: Provider returned error: too long", 1},
		"OpenRouter's schema":  {[]reply{openRouterRefusal("Invalid schema"), fine}, "fine", 2},
		"Mistral's list":       {[]reply{choice(`"message":{"content":` + pieces + `},"finish_reason":"stop"`)}, "fine", 1},
		"Mistral's context":    {[]reply{{Content: "half", FinishReason: "model_length"}}, "cut off", 1},
		"Azure's old version":  {[]reply{apiError(400, "enabled only for api versions 2099 and later")}, "--llm-api-version", 1},
		"no room for thinking": {[]reply{{FinishReason: "length"}, apiError(400, "max_tokens is too large")}, "cut off", 2},
	} {
		t.Run(name, func(t *testing.T) {
			server, cache := llmtest.Script(t, c.script...), t.TempDir()
			client := open(t, server, func(o *llm.Options) { o.NoCache, o.CacheDir = false, cache })
			got, err := client.Complete(t.Context(), "", hello, schema)
			right := got == c.want || (err != nil && strings.Contains(fault.Spell(err, fault.Flag), c.want))
			if calls := len(server.Requests()); !right || calls != c.calls {
				t.Errorf("got %q and %v in %d calls, want %q in %d", got, err, calls, c.want, c.calls)
			}
			if kept, _ := os.ReadDir(cache); (len(kept) == 1) != (c.want == "fine") {
				t.Errorf("the cache holds %d replies", len(kept))
			}
		})
	}
}

func TestAReasoningModelIsKnownByItsReply(t *testing.T) {
	const half = `{"choices":[{"message":{"content":"half"},"finish_reason":"length"}],"usage":%s}`
	for name, short := range map[string]reply{
		"nothing said":  {FinishReason: "length"},
		"tags":          {Content: "<think>hm</think>half", FinishReason: "length"},
		"a field":       choice(`"message":{"content":"half","reasoning_content":"hm"},"finish_reason":"length"`),
		"counted":       {Body: fmt.Sprintf(half, `{"completion_tokens_details":{"reasoning_tokens":4000}}`)},
		"in total only": {Body: fmt.Sprintf(half, `{"prompt_tokens":5,"completion_tokens":96,"total_tokens":4101}`)},
	} {
		server := llmtest.Serve(t, func(r llmtest.Request) reply {
			if strings.Contains(r.Body, `"max_tokens":16384,"temperature":0`) {
				return fine
			}
			return short
		})
		client := open(t, server, nil)
		for range 2 {
			if got, err := client.Complete(t.Context(), "", hello, nil); got != "fine" {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
		if calls := len(server.Requests()); calls != 3 {
			t.Errorf("%s: %d calls, so the lesson was not kept", name, calls)
		}
	}
}

func TestARefusedTemperatureKeepsMaxTokens(t *testing.T) {
	server := llmtest.Script(t, apiError(400, "invalid temperature: only 1 is allowed"), fine)
	if _, err := open(t, server, nil).Complete(t.Context(), "", hello, nil); err != nil {
		t.Fatal(err)
	}
	if sent := server.Requests()[1].Body; strings.Contains(sent, "temperature") || !strings.Contains(sent, `"max_tokens"`) {
		t.Errorf("sent %s", sent)
	}
}

func TestEmbeddingBatchesShrink(t *testing.T) {
	texts := make([]string, 205)
	for i := range texts {
		texts[i] = fmt.Sprint("text ", i)
	}
	for _, c := range []struct{ limit, status, calls int }{{10, 400, 4 + 21}, {32, 413, 2 + 9}, {1, 422, 6 + 205}} {
		server := llmtest.Serve(t, func(r llmtest.Request) reply {
			if len(r.Input) > c.limit {
				return apiError(c.status, "too many")
			}
			return reply{}
		})
		cache := t.TempDir()
		for range 2 { // the second client finds everything in the cache
			client := open(t, server, func(o *llm.Options) { o.NoCache, o.CacheDir = false, cache })
			vectors, err := client.Embed(t.Context(), "m", texts)
			isOf := func(vector []float32, text string) bool { return slices.Equal(vector, llmtest.Vector(text)) }
			if calls := len(server.Requests()); !slices.EqualFunc(vectors, texts, isOf) || calls != c.calls {
				t.Errorf("a limit of %d: %d vectors and %v in %d calls", c.limit, len(vectors), err, calls)
			}
		}
	}
	_, err := open(t, llmtest.Script(t, apiError(400, "no such model")), nil).Embed(t.Context(), "m", texts)
	if err == nil || !strings.Contains(err.Error(), "no such model") {
		t.Errorf("a refusal of every size gave %v", err)
	}
}

func TestThePathIsNotRepeated(t *testing.T) {
	for _, failure := range []reply{{HangUp: true}, {Status: 404, Body: "Cannot POST /v1/SECRET/chat/completions"}} {
		client := open(t, llmtest.Script(t, failure), func(o *llm.Options) { o.URL += "/SECRET" })
		if _, err := client.Complete(t.Context(), "", hello, nil); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v", err)
		}
	}
}
