package pipeline

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/atomicfile"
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

// A scoreOutput is the file to write, and what it must not replace.
type scoreOutput struct {
	path   string
	format rowfile.Format
	inputs atomicfile.Inputs
}

// write checks the evidence, and then runs the query that scores the rows.
func (c *ScoreConfig) write(ctx context.Context, db *duck.DB, q *scoreQuery, out scoreOutput) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := bnsql.RegisterHandle(conn.Handle()); err != nil {
		return err
	}
	// This is the user's limit, or DuckDB's own. RESET would not bring it back: it changes only the setting's text.
	limit, err := db.Strings(ctx, "SELECT current_setting('memory_limit')")
	if err != nil {
		return err
	}
	settings := "SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0"
	if c.MemoryLimit == 0 {
		settings += fmt.Sprintf("; SET memory_limit = '%dB'", scoringMemory+scoringPerThread*int64(db.Options().Threads))
	}
	if err := conn.Exec(ctx, settings); err != nil {
		return err
	}
	defer c.reportProgress(conn, q.result.Rows)()
	rows := rowfile.Query{DB: db, Conn: conn, SQL: q.sql, Columns: q.columns, Widening: q.widening}
	attempt := func() (err error) {
		if q.result.Unseen, err = q.findUnseen(ctx, db); err != nil {
			return err
		}
		return out.inputs.Write(out.path, func(file *os.File) error { return rows.Write(ctx, out.format, file) })
	}
	err = attempt()
	if !duck.OutOfMemory(err) {
		return err
	}
	if info, _ := os.Stat(out.path); info != nil && !info.Mode().IsRegular() {
		return err // a pipe has had some of the rows, and cannot begin again
	}

	// What a row takes is not known until it is read, and these are too wide or too long for that plan. One thread
	// holds back no rows, so it needs no limit of ours, and only as much memory as one short row group takes.
	settings = "SET threads = 1"
	if c.MemoryLimit == 0 {
		settings += "; SET memory_limit = " + duck.Literal(limit[0][0])
	}
	if err := conn.Exec(ctx, settings); err != nil {
		return err
	}
	rows.ShortGroups = true
	return attempt()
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
