package ask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask/internal/english"
	"github.com/tablebayes/tablebayes/stages/infer"
)

const (
	// tries is how often the LLM may translate one question. A third try seldom differs from a fourth.
	tries = 3
	// longestQuote bounds the characters of a failed reply, and of its fault, that the next try is shown.
	longestQuote = 600
)

const translationSchema = `{"type":"object","properties":{"given":{"type":"string"},"target":{"type":"string"},` +
	`"versus":{"type":"string"},"by":` + stringsSchema + `,"order":{"type":"string","enum":["","desc","asc"]},` +
	`"limit":{"type":"integer"},"do":` + stringsSchema + `,"adjust":` + stringsSchema + `,` +
	`"asks":{"type":"string","enum":["","why","any","dependence"]},` +
	`"columns":` + stringsSchema + `,"exclude":` + stringsSchema + `,` +
	`"inferred":{"type":"array","items":{"type":"object","properties":{"words":{"type":"string"},` +
	`"column":{"type":"string"}},"required":["words","column"],"additionalProperties":false}},` +
	`"problem":{"type":"string"}},"required":["given","target","versus","by","order","limit","do","adjust","asks",` +
	`"columns","exclude","inferred","problem"],"additionalProperties":false}`

const stringsSchema = `{"type":"array","items":{"type":"string"}}`

// A translation is the LLM's reply to a question.
type translation struct {
	// Given is a pointer because a reply that forgets it may have dropped a condition.
	Given                                *string
	Target, Versus, Order, Asks, Problem string
	By, Do, Adjust, Columns, Exclude     []string
	Limit                                int
	Inferred                             []inference
}

// An inference is the LLM's claim that some words of the question are about a column.
type inference struct{ Words, Column string }

// noProblem lists what a model writes where it was told to write nothing.
var noProblem = []string{"", "none", "null", "n/a"}

// verdicts gives the questions of yes or no by their names in a translation.
var verdicts = map[string]english.Asks{"any": english.AsksAny, "dependence": english.AsksDependence}

func parseTranslation(reply string) (translation, error) {
	var t translation
	if err := json.Unmarshal([]byte(reply), &t); err != nil {
		return t, fmt.Errorf("the reply is not a JSON object that follows the schema: %w", err)
	}
	if slices.Contains(noProblem, strings.ToLower(strings.Trim(t.Problem, " .\n"))) {
		t.Problem = ""
	}
	if t.Problem == "" && t.Given == nil {
		return t, errors.New(`the reply lacks "given"`)
	}
	if !slices.Contains([]string{"", "why", "any", "dependence"}, t.Asks) {
		return t, errors.New(`"asks" must be "", "why", "any" or "dependence"`)
	}
	return t, nil
}

func (t translation) request() infer.Request {
	r := infer.Request{
		Target: t.Target, Given: *t.Given, Versus: t.Versus, Order: t.Order, Limit: t.Limit,
		By: nonBlank(t.By), Do: nonBlank(t.Do), Adjust: nonBlank(t.Adjust),
	}
	if t.Asks == "why" {
		r.Kind = infer.KindWhy
		r.Columns, r.Exclude = nonBlank(t.Columns), nonBlank(t.Exclude)
	}
	return r
}

// nonBlank drops the "" with which a model may fill a list. In Adjust it would claim that nothing confounds.
func nonBlank(items []string) (kept []string) {
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			kept = append(kept, item)
		}
	}
	return kept
}

// askLLM has the LLM translate the question, and shows it each fault for another try. A reading that does not fit
// the question's words is sent back only once.
func (a *Asker) askLLM(ctx context.Context, question string) (*Result, error) {
	evidence := a.gather(question)
	turns := []string{question}
	var last, refusedSetting error
	misread := false
	for range tries {
		prompt, err := a.translationPrompt(evidence, turns)
		if err != nil {
			return nil, err
		}
		reply, err := a.options.LLM.Complete(ctx, prompt, turns, json.RawMessage(translationSchema))
		if err != nil {
			return nil, err
		}
		translated, err := parseTranslation(reply)
		if err != nil {
			last = err
			turns = retryTurns(question, reply, last)
			continue
		}
		if refusedSetting != nil && len(nonBlank(translated.Do)) == 0 {
			// To observe a value is not to impose it, so that would answer another question.
			return nil, refusedSetting
		}
		if translated.Problem != "" {
			return nil, fault.NoAnswer("the LLM could not translate the question: %q", translated.Problem)
		}

		formal := translated.request()
		result, err := a.answer(ctx, formal)
		if err != nil && !isQuestionFault(err) {
			return nil, err
		}
		if err != nil && !errors.Is(err, arrowbn.ErrImpossible) {
			last = fmt.Errorf("%s: %w", formal, err)
			if len(formal.Do) > 0 {
				refusedSetting = fault.NoAnswer("read as %v", last)
			}
			turns = retryTurns(question, reply, last)
			continue
		}

		review := evidence.review(formal, translated.Inferred)
		switch {
		case len(review.faults) > 0:
			last = fmt.Errorf("%s: %s", formal, strings.Join(review.faults, "; "))
			if misread {
				return nil, fault.NoAnswer("the LLM twice gave a reading that does not fit the question; "+
					"reword it, or ask it with `pipeline query`. The last was %v", last)
			}
			misread = true
			turns = retryTurns(question, reply, last)
			continue
		case err != nil:
			// The given cannot happen, and another try could only succeed by changing what was asked.
			return nil, fmt.Errorf("read as %s: %w", formal, err)
		}
		result.Answer = withVerdict(result, verdicts[translated.Asks])
		result.PassedOver = review.passedOver
		for _, assumption := range review.assumptions {
			result.warn("assumption", assumption)
		}
		return result, nil
	}
	return nil, fault.NoAnswer("the LLM gave no valid question in %d tries; the last: %v", tries, last)
}

// retryTurns shows the LLM its last reply and what was wrong with it. Earlier tries are left out, to save room.
func retryTurns(question, reply string, wrong error) []string {
	correction := "That failed: " + clip(wrong.Error(), longestQuote) + `. Correct it without dropping or adding a ` +
		`condition. Quote in "inferred" any words that you read differently, or say in "problem" why you cannot.`
	return []string{question, clip(reply, longestQuote), correction}
}

// clip cuts text to a number of characters.
func clip(text string, most int) string {
	if characters := []rune(text); len(characters) > most {
		return string(characters[:most]) + "..."
	}
	return text
}
