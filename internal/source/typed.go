package source

import (
	"context"
	"fmt"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// typed makes a relation of a table that has types of its own.
func (in *Input) typed(ctx context.Context, from string, rows []int64) (*Relation, error) {
	columns, err := in.flatten(ctx, from, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	for i, name := range distinctNames(names) {
		columns[i].Name = name
	}
	return &Relation{SQL: selectFrom(columns, from), Columns: columns, Rows: rows, Notes: in.notes}, nil
}

// flatten lists the columns of a table, or the fields of one of its structs, with structs opened.
func (in *Input) flatten(ctx context.Context, from string, parent *Column) ([]Column, error) {
	selected := "*"
	if parent != nil {
		selected = "unnest(" + parent.expression + ")"
	}
	described, err := in.db.Strings(ctx, "SELECT column_name, column_type FROM (DESCRIBE SELECT "+selected+" FROM "+from+")")
	if err != nil {
		return nil, err
	}
	var columns []Column
	for _, row := range described {
		c := Column{Name: row[0], SQLType: row[1], expression: duck.Quote(row[0])}
		if parent != nil {
			c.Name = parent.Name + "." + row[0]
			c.expression = "struct_extract(" + parent.expression + ", " + duck.Literal(row[0]) + ")"
		}
		found := []Column{c}
		if strings.HasPrefix(c.SQLType, "STRUCT(") && strings.HasSuffix(c.SQLType, ")") {
			if found, err = in.flatten(ctx, from, &c); err != nil {
				return nil, err
			}
		}
		if columns = append(columns, found...); len(columns) > MaxColumns {
			return nil, in.tooWide()
		}
	}
	return columns, nil
}
