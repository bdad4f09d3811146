package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	question infer.Question
	err      error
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

// questions selects each row's target and given as text.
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
	target, given, err := locate(names)
	if err != nil {
		return nil, err
	}
	query := fmt.Sprintf("SELECT coalesce(%s::VARCHAR, ''), coalesce(%s::VARCHAR, '') FROM (%s)", target, given, relation.SQL)
	if len(names) == 1 {
		query += " WHERE " + target + " IS NOT NULL" // a blank line is no question
	}
	return db.Query(ctx, query)
}

// locate writes the two columns in SQL. The given may be absent, and is then NULL. A name that looks like it
// mistyped is refused, since to ignore that column would answer other questions than those asked.
func locate(names []string) (target, given string, err error) {
	given = "NULL"
	for _, name := range names {
		switch plain := strings.ToLower(strings.TrimSpace(name)); {
		case plain == "target":
			target = duck.Quote(name)
		case plain == "given":
			given = duck.Quote(name)
		case plain == "target_2" || plain == "given_2": // as a repeated name is numbered
			return "", "", fault.Input("there are two columns %q", strings.TrimSuffix(plain, "_2"))
		case suggest.Distance(plain, "given") == 1:
			return "", "", fault.Input(`a column looks like "given" mistyped; rename %q`, name)
		}
	}
	if target == "" {
		return "", "", fault.Input(`there is no column "target"%s`, suggest.Hint("target", names))
	}
	return target, given, nil
}

// read returns at least n items, or else io.EOF with the last of them.
func (r *Reader) read(n int) ([]item, error) {
	var items []item
	for len(items) < n {
		chunk, err := r.rows.Next()
		if chunk == nil {
			return items, cmp.Or(err, io.EOF)
		}
		targets, givens := chunk.Vector(0), chunk.Vector(1)
		for row := range chunk.Len() {
			question := infer.Question{Target: strings.Clone(targets.String(row)), Given: strings.Clone(givens.String(row))}
			items = append(items, item{question: question})
		}
		chunk.Close()
	}
	return items, nil
}
