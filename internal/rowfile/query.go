package rowfile

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// Print runs statements in order, and prints the rows of each that has some in a text format.
func Print(ctx context.Context, conn *duck.Conn, statements []string, format Format, out io.Writer) error {
	w := bufio.NewWriterSize(out, 64<<10)
	printed := false
	start := func(names []string) Printer {
		if printed && format != JSON {
			put(w, "\n")
		}
		printed = true
		header := make([]Field, len(names))
		for i, name := range names {
			header[i].Text = name
		}
		return NewPrinter(format, w, header)
	}
	for _, statement := range statements {
		if err := cmp.Or(printResult(ctx, conn, statement, format, w, start), w.Flush()); err != nil {
			return err
		}
	}
	return nil
}

// Parses reports whether a statement is well formed.
func Parses(conn *duck.Conn, statement string) bool {
	var extracted api.ExtractedStatements
	defer api.DestroyExtracted(&extracted)
	return api.ExtractStatements(conn.Handle(), statement, &extracted) > 0
}

var call = regexp.MustCompile(`(?i)^CALL\b`)

// Subquery puts a statement in parentheses, if it is a query. It only parses, so that no file is read twice.
func Subquery(conn *duck.Conn, statement string) (string, bool) {
	query := "(\n" + call.ReplaceAllString(statement, "FROM") + "\n)"
	return query, Parses(conn, statement) && Parses(conn, "FROM "+query)
}

// printResult runs a statement, and prints its rows if it is of a kind that has any.
func printResult(ctx context.Context, conn *duck.Conn, statement string, format Format, w *bufio.Writer,
	start func(names []string) Printer,
) error {
	// DuckDB words a query's values itself, so that every type reads as it does in other clients.
	query, worded := Subquery(conn, statement)
	if worded && format == JSON {
		statement = "SELECT to_json(COLUMNS(*))::VARCHAR AS '\\0' FROM " + query
	} else if worded {
		statement = "SELECT COLUMNS(*)::VARCHAR AS '\\0' FROM " + query
	}
	rows, err := conn.Query(ctx, statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	if api.ResultReturnType(*rows.Result()) != api.ResultTypeQueryResult || isSuccess(rows) {
		return rows.Each(func(*duck.Chunk) error { return nil })
	}
	readers := make([]fieldReader, len(rows.Names()))
	for i, name := range rows.Names() {
		if readers[i] = readerOf(api.ColumnType(rows.Result(), api.IdxT(i)), format == JSON && !worded); readers[i] == nil {
			return fault.Input("the statement ran, but its column %q cannot be printed; cast it to VARCHAR", name)
		}
	}
	return printRows(rows, readers, start(rows.Names()), w)
}

// isSuccess recognizes the empty result of a PRAGMA that only sets something.
func isSuccess(rows *duck.Rows) bool {
	return len(rows.Names()) == 1 && rows.Names()[0] == "Success" && api.ColumnType(rows.Result(), 0) == api.TypeBoolean
}

func printRows(rows *duck.Rows, readers []fieldReader, p Printer, w *bufio.Writer) error {
	vectors, fields := make([]duck.Vector, len(readers)), make([]Field, len(readers))
	err := rows.Each(func(chunk *duck.Chunk) error {
		for i := range vectors {
			vectors[i] = chunk.Vector(i)
		}
		for row := range chunk.Len() {
			for i, v := range vectors {
				fields[i] = Field{Null: !v.Valid(row)}
				if !fields[i].Null {
					fields[i].Text = readers[i](v, row)
				}
			}
			p.Row(fields)
		}
		_, err := w.Write(nil) // the first error, such as a closed pipe
		return err
	})
	if err == nil {
		p.End()
	}
	return err
}

type fieldReader func(v duck.Vector, row int) string

// readerOf covers the types that EXPLAIN, PRAGMA and most RETURNING clauses give, since these cannot be subqueries.
func readerOf(t api.Type, quote bool) fieldReader {
	switch t {
	case api.TypeVarchar:
		if quote {
			return func(v duck.Vector, row int) string { return jsonString(v.String(row)) }
		}
		return duck.Vector.String
	case api.TypeBoolean:
		return func(v duck.Vector, row int) string { return strconv.FormatBool(duck.Values[uint8](v)[row] != 0) }
	case api.TypeInteger:
		return func(v duck.Vector, row int) string { return fmt.Sprint(duck.Values[int32](v)[row]) }
	case api.TypeBigInt:
		return func(v duck.Vector, row int) string { return fmt.Sprint(duck.Values[int64](v)[row]) }
	case api.TypeDouble:
		return func(v duck.Vector, row int) string {
			return infinities.Replace(fmt.Sprint(duck.Values[float64](v)[row]))
		}
	}
	return nil
}

var infinities = strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity")
