package source

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	_ "github.com/mattn/go-sqlite3" // the driver

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/stages/scan/internal/cell"
)

// openSQLite reads a table or a query. SQLite's declared types bind nothing, so the cells are typed as
// those of a CSV file are.
func (in *Input) openSQLite(ctx context.Context) (*Relation, error) {
	f := in.Files[0]
	db, err := sql.Open("sqlite3", "file:"+(&url.URL{Path: f.local}).EscapedPath()+"?mode=ro")
	if err != nil {
		return nil, unreadable(ctx, f, err)
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil) // both passes see the same rows
	if err != nil {
		return nil, unreadable(ctx, f, err)
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	query := strings.TrimRight(in.spec.SQL, "; \t\r\n")
	if query == "" {
		tables, err := sqliteTables(ctx, tx)
		if err != nil {
			return nil, unreadable(ctx, f, err)
		}
		i, err := in.choose("table", tables)
		if err != nil {
			return nil, err
		}
		query = "SELECT * FROM " + duck.Quote(tables[i])
	}
	names, query, err := storedValues(ctx, tx, query)
	if err != nil {
		return nil, unreadable(ctx, f, err)
	}
	return in.untyped(ctx, func(ctx context.Context, f File, g *grid) error { return readSQLite(ctx, f, g, tx, query, names) })
}

func sqliteTables(ctx context.Context, tx *sql.Tx) (names []string, err error) {
	rows, err := tx.QueryContext(ctx, `SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}

// storedValues rewrites a query so that its columns have no declared types. The driver would otherwise
// turn each cell of a DATE column that it cannot parse into the year 1.
func storedValues(ctx context.Context, tx *sql.Tx, query string) (names []string, plain string, err error) {
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, "", err
	}
	defer rows.Close()
	if names, err = rows.Columns(); err != nil {
		return nil, "", err
	}
	aliases := make([]string, len(names))
	for i := range names {
		aliases[i] = fmt.Sprintf("c%d", i)
		names[i], _ = cell.Clean(names[i])
	}
	return names, fmt.Sprintf("WITH tablebayes_rows(%s) AS (\n%s\n) SELECT +%s FROM tablebayes_rows", strings.Join(aliases, ", "), query, strings.Join(aliases, ", +")), nil
}

func readSQLite(ctx context.Context, f File, g *grid, tx *sql.Tx, query string, names []string) error {
	g.at.Unit = "row"
	columns, err := g.header(names)
	if err != nil {
		return err
	}
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return unreadable(ctx, f, err)
	}
	defer rows.Close()
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return unreadable(ctx, f, err)
		}
		for i, value := range values {
			switch value := value.(type) {
			case int64:
				g.set(columns[i], strconv.FormatInt(value, 10))
			case float64:
				g.set(columns[i], floatCell(value, -1))
			case string:
				g.set(columns[i], value)
			case []byte:
				if g.set(columns[i], string(value)); !utf8.Valid(value) {
					g.columns[columns[i]].opaque = "BLOB"
				}
			}
		}
		if err := g.endRow(g.rows + 1); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return unreadable(ctx, f, err)
	}
	return nil
}

// floatCell writes a stored number as a cell, to so many digits, or to all that it has if digits is -1.
func floatCell(x float64, digits int) string {
	if x == float64(int64(x)) && -1e15 < x && x < 1e15 {
		return strconv.FormatInt(int64(x), 10)
	}
	return cell.Unambiguous(strconv.FormatFloat(x, 'g', digits, 64))
}
