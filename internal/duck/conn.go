package duck

import (
	"context"
	"errors"
	"strings"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A Conn is one session. It serves one goroutine, and has at most one open result.
type Conn struct{ handle api.Connection }

// Connect opens a session, for statements that share temporary tables or settings.
func (db *DB) Connect() (*Conn, error) {
	conn := new(Conn)
	if api.Connect(db.handle, &conn.handle) != api.StateSuccess {
		return nil, errors.New("cannot connect to DuckDB")
	}
	return conn, nil
}

// Handle returns the C API's connection, on which functions can be registered for the whole database.
func (c *Conn) Handle() api.Connection { return c.handle }

// Close ends the session.
func (c *Conn) Close() { api.Disconnect(&c.handle) }

// Exec runs statements and drops their results.
func (c *Conn) Exec(ctx context.Context, statements string) error {
	rows, err := c.Query(ctx, statements)
	if err != nil {
		return err
	}
	defer rows.Close()
	return rows.Each(func(*Chunk) error { return nil })
}

// Query runs statements and streams the result of the last. The end of ctx interrupts them.
func (c *Conn) Query(ctx context.Context, statements string) (*Rows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if strings.Contains(statements, "\x00") {
		return nil, fault.Input("the SQL holds a NUL character; remove it")
	}
	var extracted api.ExtractedStatements
	count := api.ExtractStatements(c.handle, statements, &extracted)
	defer api.DestroyExtracted(&extracted)
	if count == 0 {
		if message := api.ExtractStatementsError(extracted); message != "" {
			return nil, failure(ctx, message)
		}
		return nil, fault.Input("the SQL holds no statement")
	}
	rows := &Rows{ctx: ctx, result: new(api.Result), unwatch: c.watch(ctx)}
	for i := range count {
		api.DestroyResult(rows.result)
		if err := c.execute(ctx, extracted, i, i == count-1, rows.result); err != nil {
			rows.Close()
			return nil, err
		}
	}
	for i := range api.ColumnCount(rows.result) {
		rows.names = append(rows.names, api.ColumnName(rows.result, i))
	}
	return rows, nil
}

func (c *Conn) execute(ctx context.Context, all api.ExtractedStatements, i api.IdxT, stream bool, result *api.Result) error {
	var statement api.PreparedStatement
	defer api.DestroyPrepare(&statement)
	if api.PrepareExtractedStatement(c.handle, all, i, &statement) != api.StateSuccess {
		return failure(ctx, api.PrepareError(statement))
	}
	run := api.ExecutePrepared
	if stream {
		run = api.ExecutePreparedStreaming
	}
	if run(statement, result) != api.StateSuccess {
		return failure(ctx, api.ResultError(result))
	}
	return nil
}

// watch interrupts the session once ctx ends, until the returned function is called. It repeats itself,
// since DuckDB forgets an interrupt that comes just before a statement starts.
func (c *Conn) watch(ctx context.Context) (unwatch func()) {
	finished, gone := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(gone)
		for {
			api.Interrupt(c.handle)
			select {
			case <-finished:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	return func() {
		if !stop() {
			close(finished)
			<-gone
		}
	}
}

// failure sorts DuckDB's message. Most blame the statement or the files that it reads.
func failure(ctx context.Context, message string) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case strings.HasPrefix(message, "Out of Memory"):
		first, _, _ := strings.Cut(message, "\n")
		return fault.Errorf("%s; raise %s or lower %s", first, fault.Option("memory_limit"), fault.Option("threads"))
	case strings.HasPrefix(message, "INTERNAL"), strings.HasPrefix(message, "FATAL"),
		strings.Contains(message, "Could not write"), strings.Contains(message, "No space left"):
		return errors.New(message)
	}
	return fault.Input("%s", message)
}
