package ask_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/ask"
)

// The clinic's numbers follow from its two tables: cancer has a chance of 0.25 × 0.2 + 0.75 × 0.04 = 0.08.
func TestEachKindIsWorded(t *testing.T) {
	a := asker(t, ask.Options{})
	for question, want := range map[string]string{
		"cancer rate by smoker":                          "by smoker, is highest for yes (20.0%), and lowest for no (4.0%).",
		"Are smokers more likely to have cancer?":        "is 20.0% given smoker = 'yes', and 4.0% given smoker = 'no': a difference of 16.0 points.",
		"What if everyone smoked, how likely is cancer?": "With smoker='yes' imposed, the probability that cancer = 'yes' is 20.0%.",
		"What drives cancer?":                            "is 8.0%, and goes most with smoker",
		"What share of patients smoke or have cancer?":   "is 28.0%.",
	} {
		got, err := a.Ask(t.Context(), question)
		if err != nil {
			t.Errorf("%s: %v", question, err)
		} else if !strings.Contains(got.Answer, want) {
			t.Errorf("%s: got %q", question, got.Answer)
		}
	}
}

func TestExplanationIsWorded(t *testing.T) {
	got, err := asker(t, ask.Options{Explain: true}).Ask(t.Context(), "How likely is a smoker to have cancer?")
	if err != nil || !strings.Contains(got.Answer, "is 20.0%. With no given it is 8.0%.") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestJSONHasTheAnswersOwnFields(t *testing.T) {
	result, err := asker(t, ask.Options{}).Ask(t.Context(), "What share of patients have cancer, by smokker?")
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(result)
	var got struct {
		Target, Answer string
		Groups         []struct{ Probability float64 }
		Warnings       []struct{ Code string }
		PassedOver     []string `json:"passed_over"`
	}
	if err := errors.Join(err, json.Unmarshal(text, &got)); err != nil {
		t.Fatal(err)
	}
	whole := got.Target == "cancer = 'yes'" && len(got.Groups) == 2 && got.Answer == result.Answer
	if !whole || strings.Join(got.PassedOver, ",") != "patients" || got.Warnings[len(got.Warnings)-1].Code != "assumption" {
		t.Errorf("got %s", text)
	}
}

func TestTieGivesBothReadings(t *testing.T) {
	_, err := asker(t, ask.Options{}).Ask(t.Context(), "How likely is cancer, a smoker?")
	var tie *ask.Tie
	if !errors.As(err, &tie) || !errors.Is(err, arrowbn.ErrNoAnswer) {
		t.Fatalf("got %v", err)
	}
	if want := `pipeline query MODEL "cancer = 'yes'" --given "smoker = 'yes'"`; !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}
