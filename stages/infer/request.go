package infer

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A Request is anything that a model can be asked. Its JSON names are those of batches, SQL and HTTP.
type Request struct {
	// Target is a SQL condition, an aggregate such as avg(x), or a column's name.
	Target string `json:"target"`
	// Given is a SQL condition, and may be empty.
	Given string `json:"given,omitempty"`
	// Do lists settings, COLUMN=VALUE, that are imposed and not merely observed.
	Do []string `json:"do,omitempty"`
	// Adjust lists the columns that come before the imposed ones and may move the target too. One blank item says that
	// there are none. Without it, a model that was built with tiers adjusts for the earlier ones.
	Adjust []string `json:"adjust,omitempty"`
	// By lists columns or expressions, and asks for an answer in each group of their values. An item may itself be a
	// list, with commas.
	By []string `json:"by,omitempty"`
	// Versus is a SQL condition that takes the place of Given in a second answer, to compare the two. If it
	// sets an imposed column, that value is imposed in the second answer instead.
	Versus string `json:"versus,omitempty"`
	// Order is OrderDescending, OrderAscending or OrderNatural, for groups or a distribution. By default, groups and
	// categories are listed highest first.
	Order string `json:"order,omitempty"`
	// Limit keeps only the first groups, or values of a distribution. Zero keeps all.
	Limit int `json:"limit,omitempty"`
	// Columns lists the only columns that may be drivers in a question of KindWhy, and Exclude those that may not.
	Columns []string `json:"columns,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Kind insists on one kind of result. If it is empty, the rest of the request decides.
	Kind Kind `json:"kind,omitempty"`
}

// ParseItems reads By, Do or Adjust from a text, which is blank, one item, or a JSON list of items.
func ParseItems(field, text string) ([]string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	if !strings.HasPrefix(text, "[") {
		return []string{text}, nil
	}
	var items []string
	if json.Unmarshal([]byte(text), &items) != nil {
		return nil, fault.Input(`%q is %s, but a list is written as ["a", "b"]`, field, predicate.Shorten(text))
	}
	return items, nil
}

// A Kind is a kind of question. Each has its own type of Result.
type Kind string

// The kinds of question.
const (
	KindProbability  Kind = "probability"  // gives an *Answer
	KindDistribution Kind = "distribution" // gives a *Distribution
	KindStates       Kind = "states"       // gives a *Distribution over the network's own states, in its order
	KindExplanation  Kind = "explanation"  // gives an *Explanation
	KindValue        Kind = "value"        // gives an *Aggregate
	KindGroups       Kind = "groups"       // gives *Groups
	KindComparison   Kind = "comparison"   // gives a *Comparison
	KindWhy          Kind = "why"          // gives a *Why
)

var kinds = []Kind{
	KindProbability, KindDistribution, KindStates, KindExplanation, KindValue, KindGroups, KindComparison, KindWhy,
}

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
	kind := m.kindOf(r)
	if err := checkFields(r, kind); err != nil {
		return nil, err
	}
	if m.adjusts(r) || (kind == KindComparison && len(r.Do) > 0) {
		return m.effect(ctx, r, kind)
	}
	world, err := m.worldOf(r)
	if err != nil {
		return nil, err
	}
	question := Question{Target: r.Target, Given: r.Given}
	switch kind {
	case KindProbability:
		return asResult(world.probability(question))
	case KindDistribution, KindStates:
		return asResult(world.distribution(question, listing{kind == KindStates, r.Order, r.Limit}))
	case KindValue:
		return asResult(world.aggregate(question))
	case KindGroups:
		return asResult(world.groups(r))
	case KindComparison:
		return asResult(world.comparison(r))
	case KindWhy:
		return asResult(world.why(ctx, r))
	case KindExplanation:
		return asResult(world.explanation(ctx, question))
	}
	return nil, fault.Input("there is no kind of question %q; the choices are %q", r.Kind, kinds)
}

// checkFields refuses a field that the kind of question would ignore, or the lack of one that it needs.
func checkFields(r Request, kind Kind) error {
	by, versus := fault.Option("by"), fault.Option("versus")
	hasBy, hasVersus := len(r.By) > 0, r.hasVersus()
	isListed := kind == KindGroups || kind == KindDistribution || kind == KindStates
	switch {
	case hasBy && hasVersus:
		return fault.Input("%s and %s cannot be used together; add the column that you compare to %s", by, versus, by)
	case hasBy != (kind == KindGroups):
		return fault.Input("%s goes with a question of kind %q, and this one's is %q", by, KindGroups, kind)
	case hasVersus != (kind == KindComparison):
		return fault.Input("%s goes with a question of kind %q, and this one's is %q", versus, KindComparison, kind)
	case kind != KindWhy && len(r.Columns)+len(r.Exclude) > 0:
		return fault.Input("%s and %s go with a question of kind %q, and this one's is %q",
			fault.Option("columns"), fault.Option("exclude"), KindWhy, kind)
	case !isListed && (r.Order != "" || r.Limit != 0):
		return fault.Input("%s and %s need a list; add %s, or give a column's name as the target",
			fault.Option("order"), fault.Option("limit"), by)
	}
	return checkListing(r)
}

func (r Request) hasVersus() bool { return strings.TrimSpace(r.Versus) != "" }

// Check reports a fault in any part of a request but its target and given, so that a batch of questions that
// share those parts can fail once.
func (m *Model) Check(r Request) error {
	_, worldErr := m.worldOf(r)
	if m.adjusts(r) {
		_, worldErr = m.parseAdjustment(r)
	}
	_, keysErr := m.parseKeys(r.By)
	_, versusErr := m.parseEvent(r.Versus)
	if _, imposes := m.otherSide(r); imposes {
		versusErr = nil
	}
	return cmp.Or(worldErr, keysErr, versusErr, checkListing(r))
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
	switch {
	case r.Kind != "":
		return r.Kind
	case len(r.By) > 0:
		return KindGroups
	case r.hasVersus():
		return KindComparison
	}
	return m.kindOfTarget(r.Target)
}

// kindOfTarget is the kind of a question that has only a target and a given.
func (m *Model) kindOfTarget(target string) Kind {
	if m.isAggregate(target) {
		return KindValue
	}
	if _, isCondition := m.plainEvent(target); isCondition {
		return KindProbability
	}
	if _, isColumn := m.columns().Name(target); isColumn {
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

// Distribution is Answer for each value of a column, named with or without double quotes.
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

// String writes a request as P(target | do(settings), given), or as avg(x) given ..., and then what it is grouped by
// or compared with.
func (r Request) String() string {
	var known []string
	if len(r.Do) > 0 {
		known = append(known, "do("+strings.Join(r.Do, ", ")+")")
	}
	if given := strings.TrimSpace(r.Given); given != "" {
		known = append(known, given)
	}
	text := r.Target
	_, _, isAggregate := startsWithAggregate(r.Target)
	switch {
	case isAggregate && known != nil:
		text += " given " + strings.Join(known, ", ")
	case known != nil:
		text = "P(" + text + " | " + strings.Join(known, ", ") + ")"
	case !isAggregate:
		text = "P(" + text + ")"
	}
	if len(r.By) > 0 {
		text += " by " + strings.Join(r.By, ", ")
	}
	if r.hasVersus() {
		text += " versus " + strings.TrimSpace(r.Versus)
	}
	if adjusted := strings.TrimSpace(strings.Join(r.Adjust, ", ")); adjusted != "" {
		text += ", adjusted for " + adjusted
	}
	return text
}
