package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// An item is a question, and the reason why it has no answer.
type item struct {
	request infer.Request
	err     error
}

// A Reader reads questions from any table that a build could read.
type Reader struct {
	db   *duck.DB
	rows *duck.Rows
}

// Open opens a file of questions, or reads stdin if the path is "-".
func Open(ctx context.Context, path string, stdin io.Reader) (*Reader, error) {
	db, err := duck.Open(ctx, duck.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	rows, err := questions(ctx, db, path, stdin)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read the questions: %w", err), db.Close())
	}
	return &Reader{db: db, rows: rows}, nil
}

// Close removes the reader's temporary files.
func (r *Reader) Close() {
	r.rows.Close()
	_ = r.db.Close() // it was only read
}

// fields are the columns that a question is read from, in the order in which they are selected.
var fields = []string{"target", "given", "versus", "order", "limit", "by", "do", "adjust"}

// listFields are those that may be lists.
var listFields = []string{"by", "do", "adjust"}

// questions selects each row's fields as text. Those that may be lists are written in JSON.
func questions(ctx context.Context, db *duck.DB, path string, stdin io.Reader) (*duck.Rows, error) {
	options := scan.Options{Table: path, Stdin: stdin}
	options.HeaderLine = 1 // so that a last question such as "total > 5" is not taken for a sum
	options.Fields = []arrowbn.Field{{Name: "target", Kind: arrowbn.Text}, {Name: "given", Kind: arrowbn.Text}}
	relation, err := scan.OpenRelation(ctx, db, options)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(relation.Columns))
	for i, c := range relation.Columns {
		names[i] = c.Name
	}
	columns, err := locate(names)
	if err != nil {
		return nil, err
	}
	selected := make([]string, len(fields))
	for i, field := range fields {
		column := cmp.Or(columns[field], "NULL")
		if slices.Contains(listFields, field) && columns[field] != "" {
			column = "to_json(" + column + ")"
		}
		selected[i] = "coalesce(" + column + "::VARCHAR, '')"
	}
	query := fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(selected, ", "), relation.SQL)
	if len(names) == 1 {
		query += " WHERE " + columns["target"] + " IS NOT NULL" // a blank line is no question
	}
	return db.Query(ctx, query)
}

// locate writes in SQL the column of each field that the file has. A name that looks like "given", "versus" or
// "adjust" mistyped is refused, since to ignore that column would answer other questions than those asked.
func locate(names []string) (map[string]string, error) {
	columns := map[string]string{}
	for _, name := range names {
		plain := strings.ToLower(strings.TrimSpace(name))
		repeated, isNumbered := strings.CutSuffix(plain, "_2") // as a repeated name is
		switch {
		case slices.Contains(fields, plain):
			columns[plain] = duck.Quote(name)
		case isNumbered && slices.Contains(fields, repeated):
			return nil, fault.Input("there are two columns %q", repeated)
		}
		for _, field := range []string{"given", "versus", "adjust"} {
			if suggest.Distance(plain, field) == 1 {
				return nil, fault.Input("a column looks like %q mistyped; rename %q", field, name)
			}
		}
	}
	if columns["target"] == "" {
		return nil, fault.Input(`there is no column "target"%s`, suggest.Hint("target", names))
	}
	return columns, nil
}

// read returns at least n items, or else io.EOF with the last of them.
func (r *Reader) read(n int) ([]item, error) {
	var items []item
	texts := map[string]string{}
	for len(items) < n {
		chunk, err := r.rows.Next()
		if chunk == nil {
			return items, cmp.Or(err, io.EOF)
		}
		vectors := make([]duck.Vector, len(fields))
		for i := range fields {
			vectors[i] = chunk.Vector(i)
		}
		for row := range chunk.Len() {
			for i, field := range fields {
				texts[field] = strings.Clone(vectors[i].String(row))
			}
			items = append(items, newItem(texts))
		}
		chunk.Close()
	}
	return items, nil
}

// newItem reads a row's fields.
func newItem(texts map[string]string) item {
	request := infer.Request{Target: texts["target"], Given: texts["given"], Versus: texts["versus"]}
	request.Order = strings.TrimSpace(texts["order"])
	var byErr, doErr, adjustErr, limitErr error
	request.By, byErr = parseList("by", texts["by"])
	request.Do, doErr = parseList("do", texts["do"])
	request.Adjust, adjustErr = parseList("adjust", texts["adjust"])
	request.Limit, limitErr = parseLimit(strings.TrimSpace(texts["limit"]))
	return item{request: request, err: cmp.Or(byErr, doErr, adjustErr, limitErr)}
}

// parseList reads JSON that is a text or a list of texts. The text may hold such a list too, as a CSV file's would.
func parseList(field, encoded string) ([]string, error) {
	if encoded == "" || strings.HasPrefix(encoded, "[") {
		return infer.ParseItems(field, encoded)
	}
	var text string
	if json.Unmarshal([]byte(encoded), &text) != nil {
		return nil, fault.Input("%q is %s, but must be a text or a list of texts", field, encoded)
	}
	return infer.ParseItems(field, text)
}

// parseLimit reads a whole number, which a column with gaps may hold as 5.0.
func parseLimit(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	limit, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil {
		return 0, fault.Input(`"limit" is %q, but must be a whole number`, text)
	}
	return limit, nil
}
