// Package batch answers a file of questions, in order and in parallel.
package batch

import (
	"context"
	"errors"
	"io"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// blockSize is how many questions are held at once, so that memory does not grow with the file.
const blockSize = 1024

// A Failure stands in for the answer to a question that has none.
type Failure struct {
	infer.Question
	Error string `json:"error"`
}

// Answer gives a *infer.Distribution if the target is only a column's name, and otherwise an *infer.Answer,
// or with explain an *infer.Explanation.
func Answer(m *infer.Model, q infer.Question, explain bool) (any, error) {
	column, bare := m.Column(q.Target)
	switch {
	case explain:
		return m.Explain(q)
	case !bare:
		return m.Query(q)
	}
	d, err := m.Distribution(column, q.Given)
	if err == nil {
		d.Question = q
	}
	return d, err
}

// Run answers every question, has render turn each result of Answer, or a *Failure, into bytes, and writes
// them in order. If any question failed, its error matches arrowbn.ErrNoAnswer. A damaged model stops it.
func Run(ctx context.Context, m *infer.Model, r *Reader, explain bool, render func(result any) ([]byte, error), w io.Writer) error {
	var asked, failed int
	for {
		block, readErr := r.read(blockSize)
		rendered := make([][]byte, len(block))
		err := parallel.For(ctx, len(block), func(_, i int) (err error) {
			var result any
			item := &block[i]
			if item.err == nil {
				result, item.err = Answer(m, item.question, explain)
			}
			if errors.Is(item.err, arrowbn.ErrInput) || errors.Is(item.err, arrowbn.ErrNoAnswer) {
				result = &Failure{item.question, item.err.Error()}
			} else if item.err != nil {
				return item.err
			}
			rendered[i], err = render(result)
			return err
		})
		if err != nil {
			return err
		}
		for i, item := range block {
			if asked++; item.err != nil {
				failed++
			}
			if _, err := w.Write(rendered[i]); err != nil {
				return err
			}
		}
		switch {
		case readErr == nil:
		case !errors.Is(readErr, io.EOF):
			return readErr
		case failed > 0:
			return fault.NoAnswer("%d of %d questions have no answer; each of their lines says why", failed, asked)
		default:
			return nil
		}
	}
}
