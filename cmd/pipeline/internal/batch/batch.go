// Package batch answers a file of questions, in order and in parallel.
package batch

import (
	"cmp"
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

// A Render lays out the infer.Result of a request, or its *Failure.
type Render func(request infer.Request, result any) ([]byte, error)

// Run answers every question, with what its row leaves out taken from shared. It writes the results in order.
// If any question failed, its error matches arrowbn.ErrNoAnswer. A damaged model stops it.
func Run(ctx context.Context, m *infer.Model, r *Reader, shared infer.Request, render Render, w io.Writer) error {
	var asked, failed int
	for {
		block, readErr := r.read(blockSize)
		rendered := make([][]byte, len(block))
		err := parallel.For(ctx, len(block), func(_, i int) (err error) {
			var result any
			item := &block[i]
			request := overlay(shared, item.request)
			if item.err == nil {
				result, item.err = m.Answer(ctx, request)
			}
			if errors.Is(item.err, arrowbn.ErrInput) || errors.Is(item.err, arrowbn.ErrNoAnswer) {
				question := infer.Question{Target: request.Target, Given: request.Given}
				result = &Failure{question, fault.Spell(item.err, fault.Flag)}
			} else if item.err != nil {
				return item.err
			}
			rendered[i], err = render(request, result)
			return err
		})
		if err != nil {
			return err
		}
		for i, item := range block {
			asked++
			if item.err != nil {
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

// overlay returns the shared request with the fields that a row sets.
func overlay(shared, row infer.Request) infer.Request {
	request := shared
	request.Target, request.Given = row.Target, row.Given
	request.Versus = cmp.Or(row.Versus, shared.Versus)
	request.Order = cmp.Or(row.Order, shared.Order)
	request.Limit = cmp.Or(row.Limit, shared.Limit)
	if len(row.By) > 0 {
		request.By = row.By
	}
	if len(row.Do) > 0 {
		request.Do = row.Do
	}
	if len(row.Adjust) > 0 {
		request.Adjust = row.Adjust
	}
	return request
}
