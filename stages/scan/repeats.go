package scan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// ErrCannotCompare says that FindRepeats could not read both sides.
var ErrCannotCompare = errors.New("they cannot be compared with the counted rows")

// FindRepeats returns the path of a counted file that shares a row with a source, or "" if none does. The counted
// files must be local, and as they were. Under a query it compares the rows that the query is given.
//
// Rows are compared on every column that both sides have, modelled or not, and loosely enough to know a row that
// has been saved in another format. Doubt therefore errs towards finding a repeat.
func FindRepeats(ctx context.Context, s Source, counted []artifacts.File) (string, error) {
	t, local := s.(*table)
	if !local {
		return "", fmt.Errorf("%w, as they are not in local files", ErrCannotCompare)
	}
	fresh, err := t.rowsBeforeQuery(ctx)
	if err != nil {
		return "", cannotCompare(ctx, "they come from a query")
	}
	for _, file := range counted {
		old, err := t.reopen(ctx, file)
		if err != nil {
			return "", cannotCompare(ctx, file.Path+" cannot be read again as it was")
		}
		found, err := t.db.Strings(ctx, sharedRowSQL(old, fresh))
		if err != nil {
			return "", fmt.Errorf("comparing %s with %s: %w", t.input.Name, file.Path, err)
		}
		if len(found) > 0 {
			return file.Path, nil
		}
	}
	return "", nil
}

func cannotCompare(ctx context.Context, why string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w, as %s", ErrCannotCompare, why)
}

func (t *table) rowsBeforeQuery(ctx context.Context) (*source.Relation, error) {
	if t.options.SQL == "" {
		if err := t.load(ctx); err != nil {
			return nil, err
		}
		return t.relation.Relation, nil
	}
	spec := t.options.spec()
	spec.SQL, spec.Fields = "", nil
	return source.Open(ctx, t.db, spec)
}

// reopen reads a counted file, if its digest shows the same content, read through the same query.
func (t *table) reopen(ctx context.Context, file artifacts.File) (*source.Relation, error) {
	if file.Digest == "" || !filepath.IsAbs(file.Path) || strings.HasPrefix(file.Path, "/dev/") {
		return nil, ErrCannotCompare
	}
	spec := t.options.spec()
	spec.Table, spec.Format, spec.Records = file.Path, "", nil
	input, err := source.Locate(ctx, t.db, spec)
	if err != nil {
		return nil, err
	}
	if digest, err := input.Digest(ctx, input.Files[0]); err != nil || digest != file.Digest {
		return nil, ErrCannotCompare
	}
	if spec.SQL != "" {
		spec.SQL, spec.Fields = "", nil
	}
	return source.Open(ctx, t.db, spec)
}

// sharedRowSQL selects one row if two relations have any in common.
func sharedRowSQL(a, b *source.Relation) string {
	keys := []string{"true"}
	for _, left := range a.Columns {
		for _, right := range b.Columns {
			if !strings.EqualFold(left.Name, right.Name) {
				continue
			}
			if form := comparableForm(left, right); form != "" {
				keys = append(keys, fmt.Sprintf(form, duck.Quote(left.Name)))
			}
		}
	}
	list := strings.Join(keys, ", ")
	return fmt.Sprintf("SELECT 1 FROM (SELECT %s FROM (%s) INTERSECT SELECT %[1]s FROM (%[3]s)) LIMIT 1", list, a.SQL, b.SQL)
}

// comparableForm returns the SQL, with %s for the column, that gives equal values of two columns one form. It
// returns "" for columns of different kinds, which cannot tell rows apart.
func comparableForm(a, b source.Column) string {
	kind, _ := treat.KindOf(a.SQLType)
	other, _ := treat.KindOf(b.SQLType)
	numeric := func(k arrowbn.Kind) bool { return k == arrowbn.Number || k == arrowbn.Integer }
	differIn := func(sqlType string) bool { return (a.SQLType == sqlType) != (b.SQLType == sqlType) }
	switch {
	case differIn(predicate.Zoned) || differIn("INTERVAL"):
		return ""
	case numeric(kind) && numeric(other) && differIn("FLOAT"):
		return "TRY_CAST(%s AS FLOAT)"
	case numeric(kind) && numeric(other) && a.SQLType != b.SQLType:
		return "%s::DOUBLE"
	case kind != other || kind == "":
		return ""
	case kind == arrowbn.Text:
		return "nullif(lower(trim(%s::VARCHAR)), '')"
	case kind == arrowbn.Timestamp || kind == arrowbn.Time:
		return "floor(epoch(%s))"
	}
	return "%s"
}
