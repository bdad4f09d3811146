package source

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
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
	if err := in.keepLongCodes(ctx, from, columns); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	from, err = in.applyHints(ctx, from, columns)
	if err != nil {
		return nil, err
	}
	return &Relation{SQL: selectFrom(columns, from), Columns: columns, Rows: rows, Notes: in.notes}, nil
}

// keepLongCodes reads as integers the decimal columns whose values are all whole and reach 2^53, as codes are
// when they come from a database with one type of number. As doubles, neighbouring codes would be merged.
func (in *Input) keepLongCodes(ctx context.Context, from string, columns []Column) error {
	const exactDigits = 15
	var wide []*Column
	var tests []string
	for i := range columns {
		c := &columns[i]
		var precision, scale int
		if _, err := fmt.Sscanf(c.SQLType, "DECIMAL(%d,%d)", &precision, &scale); err != nil {
			continue
		}
		kind, _ := treat.KindOf(c.SQLType)
		isFree := in.spec.hint(c.Name).Kind == "" && !in.spec.unused(c.Name)
		if kind == arrowbn.Number && precision-scale > exactDigits && isFree {
			wide = append(wide, c)
			tests = append(tests, fmt.Sprintf("max(abs(%[1]s)) >= %[2]d AND bool_and(%[1]s = trunc(%[1]s))",
				c.expression, int64(predicate.ExactIntegers)))
		}
	}
	if len(wide) == 0 {
		return nil
	}
	found, err := in.db.Strings(ctx, "SELECT "+strings.Join(tests, ", ")+" FROM "+from)
	if err != nil {
		return err
	}
	for i, c := range wide {
		if found[0][i] == "true" {
			c.SQLType = "HUGEINT"
			c.expression += "::HUGEINT"
		}
	}
	return nil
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

// applyHints gives columns the types that the user asked for. Where a cast will not do, the column is
// read as text by the rules of untyped files, and joined back by position.
func (in *Input) applyHints(ctx context.Context, from string, columns []Column) (string, error) {
	var reread []Column
	var indexes []int
	hints := map[string]Hint{}
	for i := range columns {
		c := &columns[i]
		hint, err := in.castOrHint(c)
		if err != nil {
			return "", err
		}
		if hint != nil {
			hints[c.Name], indexes = *hint, append(indexes, i)
			reread = append(reread, Column{Name: c.Name, expression: c.expression + "::VARCHAR"})
		}
	}
	if len(reread) == 0 {
		return from, nil
	}
	read := func(ctx context.Context, _ File, g *grid) error {
		return in.readQuery(ctx, selectFrom(reread, from), g)
	}
	typed, spool, _, err := in.newTypist([]File{{Path: in.Name}}, read, func(name string) Hint { return hints[name] }).run(ctx)
	if err != nil {
		return "", err
	}
	for i, c := range typed {
		columns[indexes[i]] = c
	}
	return from + " POSITIONAL JOIN " + spool, nil
}

// castOrHint casts a column if that is all that its hint needs, and otherwise returns how to read its text.
func (in *Input) castOrHint(c *Column) (*Hint, error) {
	hint := in.spec.hint(c.Name)
	has, _ := treat.KindOf(c.SQLType)
	want := cmp.Or(hint.Kind, has)
	if has == "" && want != "" && want != arrowbn.Text {
		return nil, fault.Input("column %q is %s, which cannot be read as %s; set its type to text, or convert it with %s",
			c.Name, c.SQLType, want, fault.Option("sql"))
	}
	if len(hint.Markers) == 0 && hint.DateFormat == "" && (hint.Decimal == "" || has != arrowbn.Text) {
		widens := want == arrowbn.Text || has == arrowbn.Integer && want == arrowbn.Number || has == arrowbn.Date && want == arrowbn.Timestamp
		narrows := has == arrowbn.Timestamp && (want == arrowbn.Date || want == arrowbn.Time)
		switch {
		case want == has:
			return nil, nil
		case narrows:
			c.expression += "::TIMESTAMP"
			fallthrough
		case widens:
			c.SQLType = treat.SQLType(want)
			c.expression += "::" + c.SQLType
			return nil, nil
		}
	}
	if has == arrowbn.Number {
		hint.Decimal = "."
	}
	if hint.DateFormat == "" && (has != arrowbn.Text || hint.Decimal == "") {
		hint.Kind = want
	}
	return &hint, nil
}

// readQuery puts the rows of a query, whose columns are text, into a grid.
func (in *Input) readQuery(ctx context.Context, query string, g *grid) error {
	rows, err := in.db.Query(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	g.at.Unit = "row"
	columns, err := g.header(rows.Names())
	if err != nil {
		return err
	}
	vectors := make([]duck.Vector, len(columns))
	return rows.Each(func(chunk *duck.Chunk) error {
		for i := range vectors {
			vectors[i] = chunk.Vector(i)
		}
		for row := range chunk.Len() {
			for i, v := range vectors {
				if v.Valid(row) {
					g.set(columns[i], v.String(row))
				}
			}
			if err := g.endRow(g.rows + 1); err != nil {
				return err
			}
		}
		return g.flush() // the fields are in the chunk's memory
	})
}
