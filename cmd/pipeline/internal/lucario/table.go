package lucario

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// The bounds on an LLM's SQL.
const (
	sqlTime   = 10 * time.Second
	sqlMemory = 1 << 30
	sqlRows   = 50
)

// table returns a database that holds the kept rows as t, and can reach nothing else.
func (e *evaluation) table(ctx context.Context) (*duck.DB, error) {
	if e.db != nil {
		return e.db, nil
	}
	db, err := duck.Open(ctx, duck.Options{MemoryLimit: sqlMemory, TimeZone: e.model.Manifest().TimeZone})
	if err != nil {
		return nil, err
	}
	rows := duck.Literal(filepath.Join(e.model.Run().Path(), "rows.parquet"))
	err = db.Exec(ctx, "CREATE TABLE t AS FROM read_parquet("+rows+", hive_partitioning = false); SET temp_directory = ''; "+
		"SET autoload_known_extensions = false; SET enable_external_access = false; SET lock_configuration = true")
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	e.db = db
	return db, nil
}

// run returns the first rows of one SELECT. DuckDB's query function refuses any other kind of statement.
func run(ctx context.Context, db *duck.DB, statement string, limit int) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, sqlTime)
	defer cancel()
	rows, err := db.Strings(ctx, fmt.Sprintf("SELECT left(to_json(r)::VARCHAR, 2000) FROM query(%s) r LIMIT %d", duck.Literal(statement), limit))
	lines := []string{}
	for _, row := range rows {
		lines = append(lines, row[0])
	}
	return lines, err
}

func (e *evaluation) sampleRows(ctx context.Context) ([]string, error) {
	if e.sample != nil {
		return e.sample, nil
	}
	db, err := e.table(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.Strings(ctx, fmt.Sprintf("SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM t ORDER BY hash(rowid, %d) LIMIT %d", e.Seed, rowsShown))
	for _, row := range rows { // in the order of the columns that the prompt lists
		e.sample = append(e.sample, strings.Join(row, "|"))
	}
	return e.sample, err
}

func (e *evaluation) viaSQL(ctx context.Context, item Item) (float64, error) {
	db, err := e.table(ctx)
	if err != nil {
		return 0, err
	}
	var statement string
	err = e.consult(ctx, "Write one DuckDB SELECT statement on the table t whose result answers the question.",
		map[string]any{"columns": e.columns(), "question": item.Question}, "sql", `{"type":"string"}`, &statement)
	if err != nil {
		return 0, err
	}
	result, err := run(ctx, db, statement, sqlRows)
	if ctx.Err() != nil {
		return 0, ctx.Err()
	} else if err != nil {
		return 0, fmt.Errorf("%w: the SQL failed: %.300s", errNoAnswer, err.Error())
	}
	return e.estimate(ctx, item, "sql_and_its_result", append([]string{statement}, result...))
}
