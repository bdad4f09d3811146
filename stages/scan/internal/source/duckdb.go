package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// attach opens the input's DuckDB file for reading, as in.catalog, unless it is open.
func (in *Input) attach(ctx context.Context) error {
	if in.catalog != "" {
		return nil
	}
	name, _ := in.scratch()
	if err := in.db.Exec(ctx, fmt.Sprintf("ATTACH %s AS %s (TYPE duckdb, READ_ONLY)", duck.Literal(in.Files[0].local), name)); err != nil {
		return fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	in.catalog = name
	return nil
}

// Views returns the definitions of a DuckDB file's views, if the input may read through them.
func (in *Input) Views(ctx context.Context) (string, error) {
	isQuery := in.isView || in.spec.SQL != ""
	if in.Format != formatDuckDB || !isQuery || len(in.Files) == 0 {
		return "", nil
	}
	if err := in.attach(ctx); err != nil {
		return "", err
	}
	const list = "SELECT coalesce(string_agg(sql, ' '), '') FROM duckdb_views() WHERE NOT internal AND database_name = "
	views, err := in.db.Strings(ctx, list+duck.Literal(in.catalog))
	if err != nil {
		return "", fmt.Errorf("cannot read the views of %s: %w", in.Name, err)
	}
	return views[0][0], nil
}

func (in *Input) chooseDuckDBTable(ctx context.Context) error {
	if err := in.attach(ctx); err != nil {
		return err
	}
	const list = "SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_catalog = "
	tables, err := in.db.Strings(ctx, list+duck.Literal(in.catalog)+" ORDER BY ALL")
	if err != nil {
		return err
	}
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = strings.TrimPrefix(table[0]+"."+table[1], "main.")
	}
	i, err := in.choose("table", names)
	if err != nil {
		return err
	}
	in.table = in.catalog + "." + duck.Quote(tables[i][0]) + "." + duck.Quote(tables[i][1])
	in.isView = tables[i][2] == "VIEW"
	return nil
}

func (in *Input) openDuckDB(ctx context.Context) (*Relation, error) {
	if in.isView {
		return in.materialize(ctx, "USE "+in.catalog+";", "FROM "+in.table)
	}
	return in.stored(ctx, in.table)
}

func (in *Input) openSQL(ctx context.Context) (*Relation, error) {
	query := strings.TrimRight(in.spec.SQL, "; \t\r\n")
	switch in.Format {
	case "":
		return in.materialize(ctx, "", query)
	case formatDuckDB:
		if err := in.attach(ctx); err != nil {
			return nil, err
		}
		return in.materialize(ctx, "USE "+in.catalog+";", query)
	}
	table, err := in.openTable(ctx)
	if err != nil {
		return nil, err
	}
	views := "CREATE TEMP VIEW source AS " + table.SQL + ";"
	if stem := in.spec.stem(); stem != "" {
		views += "CREATE TEMP VIEW IF NOT EXISTS " + duck.Quote(stem) + " AS FROM source;"
	}
	for _, c := range table.Columns {
		if len(c.Markers) > 0 {
			in.note("column %q of %s has markers that the query saw as NULL: %q",
				c.Name, in.Name, slices.Sorted(maps.Keys(c.Markers)))
		}
	}
	result, err := in.materialize(ctx, views, query)
	if err != nil {
		return nil, err
	}
	result.Skipped = table.Skipped
	return result, nil
}

// materialize runs a query once, into a temporary database.
func (in *Input) materialize(ctx context.Context, prelude, query string) (*Relation, error) {
	catalog, path := in.scratch()
	statements := fmt.Sprintf("ATTACH %s AS %s; %s CREATE TABLE %[2]s.result AS FROM query(%[4]s)",
		duck.Literal(path), catalog, prelude, duck.Literal(query))
	err := in.checkingFiles(ctx, func() error { return in.runInOrder(ctx, statements) })
	if err != nil {
		return nil, err
	}
	return in.stored(ctx, catalog+".result")
}

// runInOrder runs a query's statements on one thread, since with more the order of a join's rows, and so the
// sample, would differ from run to run.
func (in *Input) runInOrder(ctx context.Context, statements string) error {
	err := in.db.Exec(ctx, "SET threads = 1; "+statements)
	restore := fmt.Sprintf("SET threads = %d", in.db.Options().Threads)
	err = errors.Join(err, in.db.Exec(context.WithoutCancel(ctx), restore))
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n\nLINE ") // which would quote the statement above
		return reworded{"the query failed: " + message, err}
	}
	return nil
}

// reworded gives an error another message, and keeps its kind.
type reworded struct {
	message string
	cause   error
}

func (r reworded) Error() string { return r.message }
func (r reworded) Unwrap() error { return r.cause }

func (in *Input) stored(ctx context.Context, table string) (*Relation, error) {
	count, err := in.db.Strings(ctx, "SELECT count(*) FROM "+table)
	if err != nil {
		return nil, err
	}
	rows, err := strconv.ParseInt(count[0][0], 10, 64)
	if err != nil {
		return nil, err
	}
	return in.typed(ctx, table, []int64{rows})
}
