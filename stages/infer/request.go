package infer

import (
	"context"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A Request is anything that a model can be asked. Its JSON names are those of batches, SQL and HTTP.
type Request struct {
	// Target is a SQL condition, or a column's name.
	Target string `json:"target"`
	// Given is a SQL condition, and may be empty.
	Given string `json:"given,omitempty"`
	// Do lists settings, COLUMN=VALUE, that are imposed and not merely observed.
	Do []string `json:"do,omitempty"`
	// Kind insists on one kind of result. If it is empty, the rest of the request decides.
	Kind Kind `json:"kind,omitempty"`
}

// A Kind is a kind of question. Each has its own type of Result.
type Kind string

// The kinds of question.
const (
	KindProbability  Kind = "probability"  // gives an *Answer
	KindDistribution Kind = "distribution" // gives a *Distribution
	KindExplanation  Kind = "explanation"  // gives an *Explanation
)

// A Result is what a request gives. Its type goes with the request's Kind, and encodes as that kind's JSON.
type Result interface {
	// Support returns what the result rests on, with its warnings.
	Support() *Basis
}

// Answer answers any request. A malformed one matches arrowbn.ErrInput, and one with no answer
// arrowbn.ErrNoAnswer, and also arrowbn.ErrImpossible if the cause is a given that cannot happen.
func (m *Model) Answer(ctx context.Context, r Request) (Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	world, err := m.worldOf(r)
	if err != nil {
		return nil, err
	}
	question := Question{Target: r.Target, Given: r.Given}
	switch m.kindOf(r) {
	case KindProbability:
		return asResult(world.probability(question))
	case KindDistribution:
		return asResult(world.distribution(question))
	case KindExplanation:
		return asResult(world.explanation(ctx, question))
	}
	return nil, fault.Input("there is no kind of question %q; the choices are %s, %s and %s",
		r.Kind, KindProbability, KindDistribution, KindExplanation)
}

// Check reports a fault in any part of a request but its target and given, so that a batch of questions that
// share those parts can fail once.
func (m *Model) Check(r Request) error {
	_, err := m.worldOf(r)
	return err
}

// An intervention is a model under some settings.
type intervention struct {
	settings []string
	model    *Model
}

// worldOf returns the model with a request's settings imposed. It remembers the last, since requests come in runs
// that share their settings, and a new network has to plan each inference again.
func (m *Model) worldOf(r Request) (*Model, error) {
	if len(r.Do) == 0 {
		return m, nil
	}
	if last := m.lastDone.Load(); last != nil && slices.Equal(last.settings, r.Do) {
		return last.model, nil
	}
	done, err := m.Do(r.Do...)
	if err == nil {
		m.lastDone.Store(&intervention{slices.Clone(r.Do), done})
	}
	return done, err
}

func (m *Model) kindOf(r Request) Kind {
	if r.Kind != "" {
		return r.Kind
	}
	if _, isColumn := m.columns().Name(r.Target); isColumn {
		return KindDistribution
	}
	return KindProbability
}

// asResult keeps a failure's nil pointer from becoming a Result that is not nil.
func asResult[T Result](result T, err error) (Result, error) {
	if err != nil {
		return nil, err
	}
	return result, nil
}

// As gives the result of a request that names its Kind the type that goes with it:
//
//	answer, err := infer.As[*infer.Answer](model.Answer(ctx, request))
func As[T Result](result Result, err error) (T, error) {
	typed, ok := result.(T)
	if err == nil && !ok {
		err = fault.Input("the request gives %T, and not %T; set its Kind", result, typed)
	}
	return typed, err
}

// Query is Answer for the probability of a condition.
func (m *Model) Query(q Question) (*Answer, error) {
	request := Request{Kind: KindProbability, Target: q.Target, Given: q.Given}
	return As[*Answer](m.Answer(context.Background(), request))
}

// Distribution is Answer for each state of a column, named with or without double quotes.
func (m *Model) Distribution(column, given string) (*Distribution, error) {
	request := Request{Kind: KindDistribution, Target: column, Given: given}
	d, err := As[*Distribution](m.Answer(context.Background(), request))
	if err == nil {
		d.Target = d.Column
	}
	return d, err
}

// Explain is Answer for a probability, with how much each condition moved it.
func (m *Model) Explain(q Question) (*Explanation, error) {
	request := Request{Kind: KindExplanation, Target: q.Target, Given: q.Given}
	return As[*Explanation](m.Answer(context.Background(), request))
}

// String writes a request as P(target | do(settings), given).
func (r Request) String() string {
	var known []string
	if len(r.Do) > 0 {
		known = append(known, "do("+strings.Join(r.Do, ", ")+")")
	}
	if given := strings.TrimSpace(r.Given); given != "" {
		known = append(known, given)
	}
	if known == nil {
		return "P(" + r.Target + ")"
	}
	return "P(" + r.Target + " | " + strings.Join(known, ", ") + ")"
}
