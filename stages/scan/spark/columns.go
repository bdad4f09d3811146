package spark

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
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
