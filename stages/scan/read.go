package scan

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// query selects what the readings need, each column once, and tells them where it is.
func (t *table) query(readings []*reading) string {
	var expressions []string
	vectors := map[string]int{}
	for _, r := range readings {
		expression := r.expression()
		if _, selected := vectors[expression]; !selected {
			vectors[expression] = len(expressions)
			expressions = append(expressions, expression)
		}
		r.vector = vectors[expression]
	}
	return fmt.Sprintf("SET streaming_buffer_size = '%dB'; SELECT %s FROM (%s)",
		bufferPerThread*t.db.Options().Threads, strings.Join(expressions, ", "), t.relation.SQL)
}

const (
	// bufferPerThread lets DuckDB's threads work ahead. A larger buffer costs more in fresh memory than it gains.
	bufferPerThread = 2 << 20
	// batchCells is about how many values are visited at once: enough to repay waking the workers.
	batchCells = 1 << 19
)

// A batch is some chunks in the table's order.
type batch struct {
	chunks []*duck.Chunk
	// fetchNext fetches the batch that follows. It does nothing after the first time.
	fetchNext func()
}

// inParallel is parallel.For, but one of the workers first fetches the next batch. A goroutine of its own would not
// do: after each call to DuckDB it would have to wait for one of the workers' threads.
func (b *batch) inParallel(ctx context.Context, n int, work func(worker, i int) error) error {
	return parallel.For(ctx, 1+n, func(worker, i int) error {
		if i == 0 {
			b.fetchNext()
			return nil
		}
		return work(worker, i-1)
	})
}

// stream passes the whole table to visit, in order, a few chunks at a time.
func (t *table) stream(ctx context.Context, readings []*reading, visit func(*batch) error) error {
	rows, err := t.db.Query(ctx, t.query(readings))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", t.input.Name, err)
	}
	defer rows.Close()
	size := max(batchCells/duck.ChunkRows/len(readings), 2*parallel.Workers())
	var done int64
	total := t.totalRows()
	next, fetchErr := fetch(rows, size)
	defer func() { closeAll(next) }()
	for fetchErr == nil && len(next) > 0 {
		for _, chunk := range next {
			done += int64(chunk.Len())
		}
		if done > total {
			break
		}
		current := &batch{chunks: next, fetchNext: sync.OnceFunc(func() { next, fetchErr = fetch(rows, size) })}
		next = nil
		err := visit(current)
		closeAll(current.chunks)
		if err != nil {
			return err
		}
		if t.options.Progress != nil {
			t.options.Progress(done, total)
		}
		current.fetchNext()
	}
	if fetchErr != nil {
		return fmt.Errorf("cannot read %s: %w", t.input.Name, fetchErr)
	}
	if done != total {
		return fault.Input("%s does not hold the %d rows that it did at first; it is damaged or is being written",
			t.input.Name, total)
	}
	return nil
}

// fetch returns up to so many chunks, which the caller closes even if there is an error.
func fetch(rows *duck.Rows, most int) (chunks []*duck.Chunk, err error) {
	for range most {
		chunk, err := rows.Next()
		if chunk == nil {
			return chunks, err
		}
		chunks = append(chunks, chunk)
	}
	return chunks, nil
}

func closeAll(chunks []*duck.Chunk) {
	for _, chunk := range chunks {
		chunk.Close()
	}
}
