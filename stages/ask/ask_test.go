package ask_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

const clinic = `network clinic {}
variable smoker { type discrete [2] { yes, no }; }
variable cancer { type discrete [2] { yes, no }; }
probability (smoker) { table 0.25, 0.75; }
probability (cancer | smoker) { (yes) 0.2, 0.8; (no) 0.04, 0.96; }`

func asker(t *testing.T, options ask.Options) *ask.Asker {
	t.Helper()
	network, err := arrowbn.ReadBIF(strings.NewReader(clinic))
	if err != nil {
		t.Fatal(err)
	}
	model, err := infer.New(&artifacts.Contents{Network: network, Manifest: artifacts.Manifest{Terms: map[string]string{"broken": "cancer >"}}})
	if err != nil {
		t.Fatal(err)
	}
	return ask.New(model, options)
}

func TestBuiltIn(t *testing.T) {
	a := asker(t, ask.Options{})
	// Bayes' rule: 0.05 / (0.05 + 0.03).
	got, err := a.Ask(t.Context(), "What share of patients with cancer are smokkers?")
	if err != nil || math.Abs(got.Probability-0.625) > 1e-12 {
		t.Fatalf("got %+v, %v", got, err)
	}
	if want := "Given cancer = 'yes', the probability that smoker = 'yes' is 62.5%."; got.Answer != want || got.Warnings[0].Code != "assumption" {
		t.Errorf("got %q with %v", got.Answer, got.Warnings)
	}
	got, err = a.Ask(t.Context(), "What is the distribution of cancer among smokers?")
	if err != nil || got.Estimate != nil || len(got.Distribution) != 2 || !strings.HasSuffix(got.Answer, "is no, at 80.0%.") {
		t.Errorf("got %+v, %v", got, err)
	}
	for question, want := range map[string]error{
		" ":                          arrowbn.ErrInput,
		strings.Repeat("why ", 1000): arrowbn.ErrInput,
		"How likely is asthma?":      arrowbn.ErrNoAnswer,
		"How often is it broken?":    arrowbn.ErrNoAnswer,
		"How likely is cancer if a smoker is not a smoker?": arrowbn.ErrNoAnswer,
	} {
		if _, err := a.Ask(t.Context(), question); !errors.Is(err, want) {
			t.Errorf("%.40s: got %v, want %v", question, err, want)
		}
	}
}

const right = `{"given":"smoker = 'yes'","target":"cancer = 'yes'","problem":"","probability":0.99,` +
	`"inferred":[{"words":"tobacco","column":"smoker"},{"words":"risky","column":"cancer"}]}`

func TestLLMIsCorrected(t *testing.T) {
	server := llmtest.Say(t, `{"target":"cancer = 'yes'"}`, strings.Replace(right, "smoker", "smokes", 1), "Sure! "+right)
	got, err := asker(t, ask.Options{LLM: server.Client(t)}).Ask(t.Context(), "Is tobacco risky?")
	if err != nil || math.Abs(got.Probability-0.2) > 1e-12 {
		t.Fatalf("got %+v, %v", got, err)
	}
	sent := server.Requests()
	if !strings.Contains(sent[0].Messages[0].Content, `{"column":"smoker","type":"text"`) || !strings.Contains(sent[2].Last(), `did you mean "smoker"`) {
		t.Errorf("sent %+v", sent[2].Messages)
	}
}

func TestLLMGivesNoAnswer(t *testing.T) {
	for reply, calls := range map[string]int{
		"About 20%.": 3,
		`{"given":"","target":"","problem":"no column holds the diet"}`:                       1,
		`{"given":"smoker = 'yes' AND smoker = 'no'","target":"cancer = 'yes'","problem":""}`: 1,
	} {
		server := llmtest.Say(t, reply)
		_, err := asker(t, ask.Options{LLM: server.Client(t)}).Ask(t.Context(), "Can a smoker who is no smoker get cancer?")
		if !errors.Is(err, arrowbn.ErrNoAnswer) || len(server.Requests()) != calls {
			t.Errorf("%s: %v after %d calls", reply, err, len(server.Requests()))
		}
	}
}

func TestLLMWordingIsChecked(t *testing.T) {
	rejected := func(w infer.Warning) bool { return w.Code == "wording_rejected" }
	for sentence, kept := range map[string]bool{
		"In 2020, smokers had a 20.0% chance.":  true,
		"Smokers have a 25.0% chance.":          false,
		"Smokers have a 120.0% chance.":         false,
		"It is 20.0%, against 4% for the rest.": false,
		"It is 20.0%, or nine in ten.":          false,
		"It is 20.0%: Half the usual.":          false,
		"It changes by -20.0%.":                 false,
		"It is likely.":                         false,
	} {
		server := llmtest.Say(t, right, sentence)
		got, err := asker(t, ask.Options{LLM: server.Client(t), Wording: true}).Ask(t.Context(), "Was tobacco risky in 2020?")
		if err != nil || (got.Answer == sentence) != kept || slices.ContainsFunc(got.Warnings, rejected) == kept || !strings.Contains(got.Answer, " 20.0%") {
			t.Errorf("%s: got %+v, %v", sentence, got, err)
		}
	}
}

func TestLLMSaysThereIsNoProblem(t *testing.T) {
	server := llmtest.Say(t, strings.TrimSuffix(right, "}")+`, "problem": "None."}`)
	if _, err := asker(t, ask.Options{LLM: server.Client(t)}).Ask(t.Context(), "Was tobacco risky?"); err != nil {
		t.Error(err)
	}
}
