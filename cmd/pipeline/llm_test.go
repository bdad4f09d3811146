package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
)

// The LLM in these tests is a scripted server.

func flagsOf(server *llmtest.Server) string {
	return " -q --llm-no-cache --llm-model scripted --llm-url " + server.URL
}

func TestAskTheFlightsThroughAnLLM(t *testing.T) {
	dir := workspace(t)
	runShell(t, dir, `pipeline build -q --config fixtures/airlines.yaml --out m.bn --effort 0.1 --hold-out 0 `+
		`--sql "FROM 'fixtures/airlines.parquet' WHERE day = 9 AND month IN (1, 6, 7)"`)
	for _, c := range []struct{ question, reply, shown, reading string }{
		{
			"Do Delta's evening flights tend to land late?",
			`{"given":"carrier = 'DL' AND hour >= 18","target":"arr_delay > 0","inferred":[{"words":"evening","column":"hour"}]}`,
			"'DL' (Delta Air Lines", "P(arr_delay > 0 | carrier = 'DL' AND hour >= 18)",
		},
		{
			"Median arrival delay of flights to Tulsa in June or July",
			`{"given":"dest = 'TUL' AND month BETWEEN 6 AND 7","target":"median(arr_delay)"}`,
			"'TUL' (Tulsa)", "median(arr_delay) given dest = 'TUL'",
		},
		{
			"How many flights were cancelled, by airline?", `{"given":"dep_time IS NULL","target":"count(*)","by":["carrier"]}`,
			`"term":"cancelled"`, "count(*) given dep_time IS NULL by carrier",
		},
		{
			"How often is the departure delay over an hour, with JFK imposed as the origin, adjusting for distance?",
			`{"given":"","target":"dep_delay >= 61","do":["origin = 'JFK'"],"adjust":["distance"]}`,
			`"column":"distance"`, "P(dep_delay >= 61 | do(origin = 'JFK'))",
		},
	} {
		server := llmtest.Say(t, c.reply)
		out := runShell(t, dir, fmt.Sprintf("pipeline ask m.bn %q", c.question)+flagsOf(server))
		prompt := server.Requests()[0].Messages[0].Content
		if !strings.Contains(out, "Read as "+c.reading) {
			t.Errorf("%s: %s", c.question, out)
		}
		tokens := llm.Tokens(prompt + c.question)
		if tokens >= 3000 || !strings.Contains(prompt, c.shown) || strings.Contains(prompt, "Omaha") {
			t.Errorf("%s: the prompt has %d tokens:\n%s", c.question, tokens, prompt)
		}
	}

	const question = `pipeline ask m.bn "How often does a flight arrive more than 15 minutes late?"`
	out, code := tryShell(t, dir, question+flagsOf(llmtest.Say(t, `{"given":"","target":"arr_delay > 50"}`)))
	if code != 4 || !strings.Contains(out, "arr_delay > 15") {
		t.Errorf("a changed number: exit code %d, %s", code, out)
	}
	cut := llmtest.Script(t, llmtest.Reply{Content: `{"given":"","target":"arr_delay > 15"}`, PromptTokens: 1024})
	out, code = tryShell(t, dir, question+flagsOf(cut))
	if code != 1 || !strings.Contains(out, "read only 1024 tokens") {
		t.Errorf("a cut prompt: exit code %d, %s", code, out)
	}
}

func TestDescribedJobFileBuilds(t *testing.T) {
	dir := workspace(t)
	const build = `pipeline build -q --out m.bn --sql "SELECT i % 2 AS \"no\", ['N', 'null'][1 + i % 3 // 2] AS \"a: b\", ` +
		`DATE '2020-01-01' + i::INT AS d FROM range(600) t(i)"`
	runShell(t, dir, build)
	server := llmtest.Say(t, `{"subject":"parcel","columns":[
		{"column":"no","description":"# priority: yes","labels":[{"value":"1","label":"express"}]},
		{"column":"\"a: b\"","synonyms":["depot"],"labels":[{"value":"N","label":"Norwich"},{"value":"null","label":"Hull"}]},
		{"column":"ghost\ntable: other.csv"}],
		"terms":[{"term":"urgent","condition":"\"no\" = 1"},{"term":"lost","condition":"gone = 1"}]}`)
	describe := "pipeline describe m.bn --out words.yaml" + flagsOf(server)
	runShell(t, dir, describe)
	if text := textOf(t, dir+"/words.yaml"); !strings.Contains(text, `# Note: dropped the term "lost"`) {
		t.Errorf("the draft is:\n%s", text)
	}
	runShell(t, dir, build+" --config words.yaml")
	out := runShell(t, dir, `pipeline ask m.bn "How likely is a parcel to be urgent if the depot is Hull?"`)
	if !strings.Contains(out, `= 1 | "a: b" = 'null')`) || !strings.Contains(out, "100 of 200") {
		t.Errorf("got %s", out)
	}

	for command, want := range map[string]string{describe: "words.yaml exists", "pipeline describe m.bn": "needs an LLM"} {
		if out, code := tryShell(t, dir, command); code != 2 || !strings.Contains(out, want) {
			t.Errorf("%s: exit code %d, %s", command, code, out)
		}
	}
}
