package lucario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// Options says what to evaluate.
type Options struct {
	// Methods defaults to all that the LLM, or its absence, and the model's vectors and kept rows allow.
	Methods []string
	LLM     ask.LLM
	// LLMName keeps one model's saved predictions apart from another's.
	LLMName  string
	Embedder index.Embedder
	// ContextTokens bounds the rows or premises in a prompt (16,384).
	ContextTokens int
	Seed          uint64
	// Journal is a file to which each prediction is added as it is made, and from which a rerun resumes.
	Journal  string
	Progress func(stage string, done, total int64)
}

type evaluation struct {
	Options
	model   *infer.Model
	builtIn *ask.Asker
	index   *index.Index
	db      *duck.DB
	sample  []string
}

// Metrics are the paper's measures for one method on one group of questions.
type Metrics struct {
	Method string `json:"method"`
	// Group is "all", a wording, or a type.
	Group     string  `json:"group"`
	Questions int     `json:"questions"`
	Acc02     float64 `json:"acc_02"`
	Acc05     float64 `json:"acc_05"`
	MAE       float64 `json:"mae"`
	RMSE      float64 `json:"rmse"`
	ErrorRate float64 `json:"error_rate"`
	// Headline marks the row that compares with the paper's: natural wording for Auto-BN, and all for the rest.
	Headline bool `json:"headline"`
}

func needsLLM(method string) bool { return slices.Index(Methods, method) >= 2 }

func needsRows(method string) bool { return method == "llm-table" || method == "nl2sql" }

func needsVectors(method string) bool {
	return strings.HasSuffix(method, "-vector") || strings.HasSuffix(method, "-hybrid")
}

func (e *evaluation) settleMethods() error {
	hasVectors, hasRows := e.model.Manifest().EmbeddingModel != "", e.model.Manifest().KeptRows > 0
	if len(e.Methods) == 0 {
		e.Methods = slices.DeleteFunc(slices.Clone(Methods), func(m string) bool {
			return (needsLLM(m) && e.LLM == nil) || (needsVectors(m) && !hasVectors) || (needsRows(m) && !hasRows)
		})
	}
	for _, method := range e.Methods {
		switch {
		case !slices.Contains(Methods, method):
			return fault.Input("there is no method %q%s", method, suggest.Hint(method, Methods))
		case needsLLM(method) && e.LLM == nil:
			return fault.Input("%s needs an LLM; name one with --llm-model or --llm-url", method)
		case needsVectors(method) && !hasVectors:
			return fault.Input("%s needs vectors; build the model with --embed MODEL", method)
		case needsRows(method) && !hasRows:
			return fault.Input("%s reads the kept rows, and this model has none", method)
		}
	}
	return nil
}

// Evaluate grades methods on a benchmark that was made from the model.
func Evaluate(ctx context.Context, model *infer.Model, items []Item, o Options) (all []Metrics, err error) {
	o.ContextTokens = cmp.Or(o.ContextTokens, 16384)
	if o.ContextTokens < 0 {
		return nil, fault.Input("--context-tokens is %d; it must be 1 or more", o.ContextTokens)
	}
	e := &evaluation{Options: o, model: model, builtIn: ask.New(model, ask.Options{ExactLabels: true})}
	if err := errors.Join(e.settleMethods(), checkTruths(model, items)); err != nil {
		return nil, err
	}
	saved, err := openJournal(o.Journal)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, saved.close(), e.close()) }()
	for _, method := range e.Methods {
		predictions := make([]*float64, len(items))
		for i, item := range items {
			o.Progress(method, int64(i), int64(len(items)))
			if predictions[i], err = e.recall(ctx, saved, method, item); err != nil {
				return nil, fmt.Errorf("%s on %s: %w", method, item.ID, err)
			}
		}
		for _, group := range slices.Concat([]string{"all"}, wordings, types) {
			m := measure(method, group, items, predictions)
			if m.Questions > 0 {
				all = append(all, m)
			}
		}
	}
	return all, nil
}

// checkTruths refuses a benchmark of another network, on which every figure would be wrong.
func checkTruths(model *infer.Model, items []Item) error {
	for _, item := range items {
		answer, err := model.Query(infer.Question{Target: item.Target, Given: item.Given})
		if err != nil || math.Abs(answer.Network-item.Truth) > 1e-9 || item.States < 1 {
			return fault.Input("the answer to %s is not this model's; the benchmark is of run %s, so name that run or generate it again", item.ID, item.RunID)
		}
	}
	return nil
}

// recall returns the saved prediction, or makes and saves one. It is nil where the method failed.
func (e *evaluation) recall(ctx context.Context, saved *journal, method string, item Item) (*float64, error) {
	key := entryKey{Method: method, ID: item.ID, Question: item.Question, RunID: e.model.Manifest().RunID, Seed: e.Seed}
	if needsLLM(method) {
		key.LLM, key.ContextTokens = e.LLMName, e.ContextTokens
	}
	if p, ok := saved.done[key]; ok {
		return p, nil
	}
	made := entry{entryKey: key, Truth: item.Truth}
	switch p, err := e.predict(ctx, method, item); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errNoAnswer) || llm.Truncated(err):
		made.Error = err.Error()
	case err != nil:
		return nil, err
	case p < 0 || p > 1:
		made.Error = fmt.Sprintf("%v is not a probability", p)
	default:
		made.Prediction = &p
	}
	return made.Prediction, saved.add(made)
}

func (e *evaluation) close() (err error) {
	if e.index != nil {
		err = e.index.Close()
	}
	if e.db != nil {
		err = errors.Join(err, e.db.Close())
	}
	return err
}

func measure(method, group string, items []Item, predictions []*float64) Metrics {
	s := Metrics{Method: method, Group: group, Headline: group == "all"}
	if strings.HasPrefix(method, "auto-bn") {
		s.Headline = group == "natural"
	}
	for i, item := range items {
		if group != "all" && group != item.Wording && group != item.Type {
			continue
		}
		p := 1 / float64(item.States)
		if predictions[i] == nil {
			s.ErrorRate++
		} else {
			p = *predictions[i]
		}
		miss := math.Abs(p - item.Truth)
		s.Questions++
		s.MAE += miss
		s.RMSE += miss * miss
		if miss <= 0.02 {
			s.Acc02++
		}
		if miss <= 0.05 {
			s.Acc05++
		}
	}
	n := float64(max(s.Questions, 1))
	s.Acc02, s.Acc05 = s.Acc02/n, s.Acc05/n
	s.MAE, s.RMSE = s.MAE/n, math.Sqrt(s.RMSE/n)
	s.ErrorRate /= n
	return s
}
