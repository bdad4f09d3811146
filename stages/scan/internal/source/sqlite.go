package source

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-sqlite3"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

func openSQLiteFile(f File) (*sql.DB, error) {
	return sql.Open("sqlite3", "file:"+(&url.URL{Path: f.local}).EscapedPath()+"?mode=ro")
}

func (in *Input) chooseSQLiteTable(ctx context.Context) error {
	names, views, err := sqliteTables(ctx, in.Files[0])
	if err != nil {
		return unreadable(ctx, in.Files[0], err)
	}
	i, err := in.choose("table", names)
	if err != nil {
		return err
	}
	in.table, in.isView = duck.Quote(names[i]), views[i]
	return nil
}

// sqliteTables lists a file's tables and views, and says which are views.
func sqliteTables(ctx context.Context, f File) (names []string, views []bool, err error) {
	db, err := openSQLiteFile(f)
	if err != nil {
		return nil, nil, err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, `SELECT name, type = 'view' FROM sqlite_master
		WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name`)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		var isView bool
		if err := rows.Scan(&name, &isView); err != nil {
			return nil, nil, err
		}
		names, views = append(names, name), append(views, isView)
	}
	return names, views, rows.Err()
}

// openSQLite reads a table or a query. SQLite's declared types bind nothing, so the fields are typed as
// those of a CSV file are.
func (in *Input) openSQLite(ctx context.Context) (*Relation, error) {
	f := in.Files[0]
	db, err := openSQLiteFile(f)
	if err != nil {
		return nil, unreadable(ctx, f, err)
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, unreadable(ctx, f, err)
	}
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, nil) // both passes see the same rows
	if err != nil {
		return nil, unreadable(ctx, f, err)
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written

	query := cmp.Or(strings.TrimRight(in.spec.SQL, "; \t\r\n"), "SELECT * FROM "+in.table)
	standIns := collations{conn: conn}
	names, plain, err := storedValues(ctx, tx, query)
	for err != nil && standIns.addMissing(err) {
		names, plain, err = storedValues(ctx, tx, query)
	}
	if err != nil {
		return nil, unreadable(ctx, f, err)
	}
	return in.untyped(ctx, func(ctx context.Context, f File, g *grid) error {
		err := readSQLite(ctx, f, g, tx, plain, names)
		if standIns.used != "" {
			return fault.Input("the query or view in %s compares text by the collation %s, which only its own "+
				"application has; read the table itself, or compare with COLLATE BINARY", f.Path, standIns.used)
		}
		return err
	})
}

// collations stands in for the collations that an application gave its columns. SQLite wants them to exist even
// where it only reads the values. Their order is unknown, so a query that calls one must be refused.
type collations struct {
	conn  *sql.Conn
	names []string
	// used names one that SQLite has called.
	used string
}

// addMissing registers the collation that an error asks for, and reports whether there was one.
func (c *collations) addMissing(err error) bool {
	_, name, found := strings.Cut(err.Error(), "no such collation sequence: ")
	if !found || slices.Contains(c.names, name) {
		return false
	}
	c.names = append(c.names, name)
	compare := func(a, b string) int {
		c.used = name
		return strings.Compare(a, b)
	}
	err = c.conn.Raw(func(conn any) error { return conn.(*sqlite3.SQLiteConn).RegisterCollation(name, compare) })
	return err == nil
}

// storedValues rewrites a query so that its columns have no declared types. The driver would otherwise
// turn each field of a DATE column that it cannot parse into the year 1.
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
		names[i], _ = typing.Clean(names[i])
	}
	plain = fmt.Sprintf("WITH tablebayes_rows(%s) AS (\n%s\n) SELECT +%s FROM tablebayes_rows",
		strings.Join(aliases, ", "), query, strings.Join(aliases, ", +"))
	statement, err := tx.PrepareContext(ctx, plain)
	if err != nil {
		return nil, "", err
	}
	return names, plain, statement.Close()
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
				g.set(columns[i], floatField(value, -1))
			case string:
				g.set(columns[i], value)
			case []byte:
				g.set(columns[i], string(value))
				if !utf8.Valid(value) {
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

// floatField writes a stored number as a field, to so many digits, or to all that it has if digits is -1.
func floatField(x float64, digits int) string {
	if x == float64(int64(x)) && -1e15 < x && x < 1e15 {
		return strconv.FormatInt(int64(x), 10)
	}
	return typing.Unambiguous(strconv.FormatFloat(x, 'g', digits, 64))
}
