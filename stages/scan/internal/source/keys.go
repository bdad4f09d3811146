package source

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
)

// A Schema is the keys that a database declares.
type Schema struct {
	// Primary has an entry for every table, with the columns of its primary key, if any.
	Primary map[string][]string
	Foreign []ForeignKey
}

// A ForeignKey says that some columns of a child table name a row of a parent table. ParentColumns is empty where
// they refer to its primary key.
type ForeignKey struct {
	Child, Parent          string
	Columns, ParentColumns []string
}

// IsDatabase reports whether the input is one table of a SQLite or DuckDB file.
func (in *Input) IsDatabase() bool { return in.table != "" }

// IsIn reports whether the input is a table of the database at path.
func (in *Input) IsIn(path string) bool {
	if !in.IsDatabase() {
		return false
	}
	own, ownErr := os.Stat(in.Files[0].local)
	other, otherErr := os.Stat(path)
	return ownErr == nil && otherErr == nil && os.SameFile(own, other)
}

// Sibling returns the table that spec.From names, in the same database. DuckDB opens a file only once.
func (in *Input) Sibling(ctx context.Context, spec Spec) (*Input, error) {
	sibling := &Input{
		Name: in.Name, Format: in.Format, Files: in.Files, Repeatable: true,
		db: in.db, spec: spec, catalog: in.catalog,
	}
	return sibling, sibling.chooseTable(ctx)
}

// keySeparator joins the names of a key's columns in a query's result. No name holds it.
const keySeparator = "\x1f"

// The queries list each table and its keys as rows of the table, the columns, the parent, and the parent's columns.
// A primary key has no parent.
const (
	sqliteKeys = `SELECT m.name, coalesce((SELECT group_concat(name, char(31) ORDER BY pk)
			FROM pragma_table_info(m.name) WHERE pk > 0), ''), '', ''
		FROM sqlite_master m WHERE m.type = 'table' AND m.sql NOT LIKE 'CREATE VIRTUAL%'
		UNION ALL
		SELECT m.name, group_concat(k."from", char(31) ORDER BY k.seq), k."table",
			coalesce(group_concat(k."to", char(31) ORDER BY k.seq), '')
		FROM sqlite_master m, pragma_foreign_key_list(m.name) k WHERE m.type = 'table' GROUP BY m.name, k.id
		ORDER BY 1, 3, 2`
	duckDBKeys = `SELECT DISTINCT prefix || table_name, array_to_string(constraint_column_names, chr(31)),
			prefix || referenced_table, array_to_string(referenced_column_names, chr(31))
		FROM (SELECT *, if(schema_name = 'main', '', schema_name || '.') AS prefix FROM duckdb_tables()
			WHERE database_name = %s)
		LEFT JOIN (FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY'))
			USING (database_name, schema_name, table_name)
		ORDER BY 1, 3, 2`
)

// Schema reads the keys of the input's database.
func (in *Input) Schema(ctx context.Context) (*Schema, error) {
	var rows [][]string
	var err error
	if in.Format == formatSQLite {
		rows, err = sqliteKeyRows(ctx, in.Files[0])
	} else {
		rows, err = in.db.Strings(ctx, fmt.Sprintf(duckDBKeys, duck.Literal(in.catalog)))
	}
	if err != nil {
		return nil, unreadable(ctx, in.Files[0], err)
	}
	split := func(names string) []string {
		if names == "" {
			return nil
		}
		return strings.Split(names, keySeparator)
	}
	schema := &Schema{Primary: map[string][]string{}}
	for _, row := range rows {
		table, parent := row[0], row[2]
		if parent == "" {
			schema.Primary[table] = split(row[1])
			continue
		}
		if _, listed := schema.Primary[table]; !listed {
			schema.Primary[table] = nil
		}
		key := ForeignKey{Child: table, Parent: parent, Columns: split(row[1]), ParentColumns: split(row[3])}
		schema.Foreign = append(schema.Foreign, key)
	}
	return schema, nil
}

func sqliteKeyRows(ctx context.Context, f File) (keys [][]string, err error) {
	db, err := openSQLiteFile(f)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, sqliteKeys)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		key := make([]string, 4)
		if err := rows.Scan(&key[0], &key[1], &key[2], &key[3]); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, rows.Err()
}

// Chosen returns the one of a schema's tables that the input is, or "" if it is a view.
func (in *Input) Chosen(schema *Schema) string {
	for name := range schema.Primary {
		if !in.isView && (in.spec.From == "" || strings.EqualFold(name, in.spec.From)) {
			return name
		}
	}
	return ""
}

// Need has some columns typed as a build types them, though no field of the model is read from them.
func (in *Input) Need(columns ...string) {
	for _, column := range columns {
		if in.spec.Fields != nil && in.spec.field(column) == nil {
			in.spec.Fields = append(slices.Clip(in.spec.Fields), arrowbn.Field{Name: column, Source: column})
		}
	}
}
