// Package ask answers questions put in English. A translator, built in or an LLM, turns
// the sentence into a formal question; the number always comes from the model.
package ask

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/stages/ask/internal/english"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// An LLM gives the next turn of a conversation whose turns alternate, the user's first. If there is
// a schema, the reply is meant to be JSON that follows it.
type LLM interface {
	Complete(ctx context.Context, system string, turns []string, schema json.RawMessage) (string, error)
}

// Options chooses the translator. The zero value is the built-in one, which contacts nothing.
type Options struct {
	LLM LLM
	// Wording lets the LLM word the answer too. Its sentence is kept only if its numbers are right.
	Wording bool
	// Explain adds to a probability how much each condition moved it, and the premises behind it.
	Explain bool
	// ExactLabels makes "high" mean the one state with that natural label, as in the LUCARIO paper, and not the upper
	// tail. It is always so for a model that was built with that profile.
	ExactLabels bool
}

// An Asker answers questions from one model. It is safe for concurrent use if its LLM is.
type Asker struct {
	model   *infer.Model
	options Options
	table   english.Table
	reader  func() *english.Reader
}

// A Tie is the error for a question that has two readings, neither clearly the better. It holds both.
type Tie = english.Tie

// New prepares to answer questions. The model must stay open while the Asker is used.
func New(model *infer.Model, options Options) *Asker {
	manifest := model.Manifest()
	name, _, _ := strings.Cut(path.Base(manifest.Source.Table), ".")
	a := &Asker{model: model, options: options}
	a.table = english.Table{Name: name, Subject: manifest.Subject, Terms: manifest.Terms, Skipped: map[string]error{}}
	for _, node := range model.Network().Nodes() {
		a.table.Variables = append(a.table.Variables, node.Variable)
	}
	for _, treatment := range manifest.Columns {
		if treatment.Action == "skipped" {
			a.table.Skipped[treatment.Column] = lookup.Skipped(treatment)
		}
		if treatment.Constant != nil && !treatment.BuildOnly {
			a.table.Constants = append(a.table.Constants, *treatment.Constant)
		}
	}
	var built struct{ Profile string }
	_ = json.Unmarshal(manifest.Options, &built) // an imported model has no options
	a.table.ExactLabels = options.ExactLabels || built.Profile == "lucario"
	a.reader = sync.OnceValue(func() *english.Reader { return english.NewReader(a.table) })
	return a
}

// Ask answers a question. One that cannot be read, or has no answer, matches arrowbn.ErrNoAnswer; one
// that is empty or too long, arrowbn.ErrInput. Any other error is the LLM's or the model's.
func (a *Asker) Ask(ctx context.Context, question string) (*Result, error) {
	if err := english.Check(question); err != nil {
		return nil, err
	}
	if a.options.LLM == nil {
		return a.askBuiltIn(ctx, question)
	}
	result, err := a.askLLM(ctx, question)
	if err == nil && a.options.Wording && result.Estimate != nil {
		err = a.reword(ctx, question, result)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (a *Asker) askBuiltIn(ctx context.Context, question string) (*Result, error) {
	reading, err := a.reader().Read(question)
	if err != nil {
		return nil, err
	}
	formal := reading.Request
	result, err := a.answer(ctx, formal)
	if isQuestionFault(err) {
		// The user wrote no SQL, so even a fault in it is only a question that has no answer.
		return nil, fault.NoAnswer("read as %s: %v", formal, err)
	} else if err != nil {
		return nil, err
	}
	result.Answer = withVerdict(result, reading.Asks)
	result.PassedOver = reading.PassedOver
	for _, assumption := range reading.Assumptions {
		result.warn("assumption", assumption)
	}
	return result, nil
}

func isQuestionFault(err error) bool {
	return errors.Is(err, arrowbn.ErrInput) || errors.Is(err, arrowbn.ErrNoAnswer)
}

// answer puts a reading to the model, and words what it gives.
func (a *Asker) answer(ctx context.Context, request infer.Request) (*Result, error) {
	answered, err := a.model.Answer(ctx, request)
	if _, isProbability := answered.(*infer.Answer); isProbability && a.options.Explain {
		request.Kind = infer.KindExplanation
		answered, err = a.model.Answer(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	result := newResult(request, answered)
	result.Answer = sentence(result)
	if a.options.Explain && result.Estimate == nil {
		result.warn("not_explained", "only a single probability has an explanation; ask what drives the target instead")
	}
	return result, nil
}

// Notation writes a question as P(target | given).
func Notation(q infer.Question) string {
	return infer.Request{Target: q.Target, Given: q.Given}.String()
}
