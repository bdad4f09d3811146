package shell

import (
	"bufio"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

func (s *session) parses(statement string) bool {
	var extracted api.ExtractedStatements
	defer api.DestroyExtracted(&extracted)
	return api.ExtractStatements(s.conn.Handle(), statement, &extracted) > 0
}

var call = regexp.MustCompile(`(?i)^CALL\b`)

// subquery puts a statement in parentheses, if it is a query. It only parses, so that no file is read twice.
func (s *session) subquery(statement string) (string, bool) {
	query := "(\n" + call.ReplaceAllString(statement, "FROM") + "\n)"
	return query, s.parses(statement) && s.parses("FROM "+query)
}

// each runs a statement, and prints its rows if it is of a kind that has any.
func (s *session) each(ctx context.Context, statement string, format Format, w *bufio.Writer, start func(names []string) printer) error {
	// DuckDB words a query's values itself, so that every type reads as it does in other clients.
	query, worded := s.subquery(statement)
	if worded && format == JSON {
		statement = "SELECT to_json(COLUMNS(*))::VARCHAR AS '\\0' FROM " + query
	} else if worded {
		statement = "SELECT COLUMNS(*)::VARCHAR AS '\\0' FROM " + query
	}
	rows, err := s.conn.Query(ctx, statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	if api.ResultReturnType(*rows.Result()) != api.ResultTypeQueryResult || isSuccess(rows) {
		return rows.Each(func(*duck.Chunk) error { return nil })
	}
	readers := make([]cellReader, len(rows.Names()))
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

func printRows(rows *duck.Rows, readers []cellReader, p printer, w *bufio.Writer) error {
	vectors, cells := make([]duck.Vector, len(readers)), make([]cell, len(readers))
	err := rows.Each(func(chunk *duck.Chunk) error {
		for i := range vectors {
			vectors[i] = chunk.Vector(i)
		}
		for row := range chunk.Len() {
			for i, v := range vectors {
				if cells[i] = (cell{null: !v.Valid(row)}); !cells[i].null {
					cells[i].text = readers[i](v, row)
				}
			}
			p.row(cells)
		}
		_, err := w.Write(nil) // the first error, such as a closed pipe
		return err
	})
	if err == nil {
		p.end()
	}
	return err
}

type cellReader func(v duck.Vector, row int) string

// readerOf covers the types that EXPLAIN, PRAGMA and most RETURNING clauses give, since these cannot be subqueries.
func readerOf(t api.Type, quote bool) cellReader {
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
