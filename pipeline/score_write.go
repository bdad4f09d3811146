package pipeline

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/rowfile"
	"github.com/tablebayes/tablebayes/sql/bnsql"
)

// To keep the rows in order, DuckDB holds back what its threads finish early, up to a share of its memory limit.
// Without one from the user, it gets scoringMemory, and scoringPerThread for each thread.
const (
	scoringMemory    = 256 << 20
	scoringPerThread = 128 << 20
)

// write runs the query that scores the rows.
func (c *ScoreConfig) write(ctx context.Context, q rowfile.Query, rows int64, format rowfile.Format, out *os.File) (err error) {
	if q.Conn, err = q.DB.Connect(); err != nil {
		return err
	}
	defer q.Conn.Close()
	if err := bnsql.RegisterHandle(q.Conn.Handle()); err != nil {
		return err
	}
	settings := "SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0"
	if o := q.DB.Options(); o.MemoryLimit == 0 {
		settings += fmt.Sprintf("; SET memory_limit = '%dB'", scoringMemory+scoringPerThread*int64(o.Threads))
	}
	if err := q.Conn.Exec(ctx, settings); err != nil {
		return err
	}
	defer c.reportProgress(q.Conn, rows)()
	return q.Write(ctx, format, out)
}

// reportProgress passes DuckDB's progress on until it is stopped.
func (c *ScoreConfig) reportProgress(conn *duck.Conn, rows int64) (stop func()) {
	if c.Progress == nil {
		return func() {}
	}
	var watcher sync.WaitGroup
	stopped := make(chan struct{})
	watcher.Go(func() {
		for done := int64(0); ; {
			select {
			case <-stopped:
				return
			case <-time.After(200 * time.Millisecond):
				progress := bindings.QueryProgress(conn.Handle())
				percent, _, _ := bindings.QueryProgressTypeMembers(&progress)
				done = max(done, int64(percent/100*float64(rows)))
				c.Progress("score", done, rows)
			}
		}
	})
	return func() {
		close(stopped)
		watcher.Wait()
	}
}
