package spark

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A column is one of the table's, or a field of one of its structs.
type column struct {
	name, expression string
	// sparkType is lower case, as DESCRIBE gives it.
	sparkType string
}

func (c column) is(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(c.sparkType, prefix) })
}

func (c column) floating() bool { return c.is("float", "double") }

// modellable reports whether the column has a type that a variable can hold.
func (c column) modellable() bool {
	return c.sparkType == "int" || c.floating() ||
		c.is("tinyint", "smallint", "bigint", "decimal", "boolean", "string", "varchar", "char", "date", "timestamp")
}

// describeColumns lists the columns under a struct, or at the top if it is empty.
func (s *source) describeColumns(ctx context.Context, namePrefix, expressionPrefix string) (columns []column, err error) {
	var found []column
	err = s.session.each(ctx, "DESCRIBE QUERY SELECT "+expressionPrefix+"* FROM "+view, func(c []arrow.Array, row int) {
		name := strings.Clone(c[0].ValueStr(row))
		found = append(found, column{namePrefix + name, expressionPrefix + quote(name), strings.Clone(c[1].ValueStr(row))})
	})
	for _, c := range found {
		inner := []column{c}
		if err == nil && c.is("struct") {
			inner, err = s.describeColumns(ctx, c.name+".", c.expression+".")
		}
		columns = append(columns, inner...)
	}
	return columns, err
}

// valueSQL reads a field as the local engine does: as text, or as a DOUBLE that is NULL unless it is finite.
func (s *source) valueSQL(f *arrowbn.Field) (string, error) {
	name := cmp.Or(f.Source, f.Name)
	i := slices.IndexFunc(s.columns, func(c column) bool { return strings.EqualFold(c.name, name) })
	if i < 0 {
		return "", fault.Input("the table has no column %q", name)
	}
	c := s.columns[i]
	x := c.expression
	if f.Derivation != "" {
		if c.sparkType == "timestamp" {
			x = fmt.Sprintf("from_utc_timestamp(%s, %s)", x, literal(cmp.Or(s.options.TimeZone, "UTC")))
		}
		part := map[arrowbn.Derivation]string{arrowbn.Month: "month(%s)", arrowbn.Weekday: "weekday(%s) + 1", arrowbn.Hour: "hour(%s)"}[f.Derivation]
		return "DOUBLE(" + fmt.Sprintf(part, x) + ")", nil
	}
	switch {
	case f.Kind == arrowbn.Text:
		return "STRING(" + x + ")", nil
	case f.Kind == arrowbn.Date:
		return "DOUBLE(unix_date(" + x + "))", nil
	case f.Kind == arrowbn.Timestamp: // the session's zone is UTC, so a timestamp with no zone keeps its reading
		return "DOUBLE(unix_micros(TIMESTAMP(" + x + ")))", nil
	case c.floating(): // adding zero turns -0 into 0
		return fmt.Sprintf("IF(%s, DOUBLE(%s) + 0D, NULL)", finite(x), x), nil
	default:
		return "DOUBLE(" + x + ")", nil
	}
}

// finite relies on Spark's rule that NaN is greater than infinity.
func finite(x string) string { return "abs(" + x + ") < DOUBLE('Infinity')" }
