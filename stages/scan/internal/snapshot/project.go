package snapshot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// A projection writes the SQL that makes the snapshot's columns of those in a run's files. Since the files were
// written, columns may have been renamed, added, dropped or widened, at any depth.
type projection struct {
	*Table
	run    *run
	hasIDs bool
}

// member gives the value of a column or of a struct's field. stored has what the files hold at that level, and
// access writes the SQL for one of those.
func (p projection) member(f *field, stored []*node, access func(at int) string) (string, error) {
	at := p.find(f, stored)
	_, isKey := p.run.files[0].partition[f.key]
	if p.folder.Format == lake.Delta && !slices.Contains(p.columns, f) {
		isKey = false // a struct's field may have a partition column's name
	}
	// Iceberg trusts the file where it has the field's id. Delta always trusts the log.
	trustsFile := p.folder.Format == lake.Iceberg && p.hasIDs && at >= 0
	switch {
	case isKey && !trustsFile && f.sqlType == "BLOB":
		return "", p.unhandled("a binary partition column, %q", f.name)
	case isKey && !trustsFile:
		values := make([]string, len(p.run.files))
		for i, file := range p.run.files {
			values[i] = literal(file.partition[f.key])
		}
		return fmt.Sprintf("([%s]::%s[])[file_index::BIGINT + 1]", strings.Join(values, ", "), f.typeSQL()), nil
	case at < 0:
		return literal(f.initial) + "::" + f.typeSQL(), nil
	}
	return p.value(f, stored[at], access(at))
}

// find returns the index of a field among those stored, or -1.
func (p projection) find(f *field, stored []*node) int {
	if f.id != 0 && p.hasIDs {
		return slices.IndexFunc(stored, func(n *node) bool { return n.id == f.id })
	}
	at := slices.IndexFunc(stored, func(n *node) bool { return slices.Contains(f.stored, n.name) })
	if at < 0 && p.folder.Format == lake.Delta {
		return slices.IndexFunc(stored, func(n *node) bool { return strings.EqualFold(n.name, f.key) })
	}
	return at
}

// value turns the stored value x into the field's type.
func (p projection) value(f *field, n *node, x string) (string, error) {
	switch f.sqlType {
	case zonedType:
		// Spark's INT96 is an instant, which DuckDB reads with no zone. A cast would take it for local time.
		return "make_timestamptz(epoch_us(" + x + "))", nil
	case "TIMESTAMP":
		return "make_timestamp(epoch_us(" + x + "))", nil
	case structType:
		members := make([]string, len(f.parts))
		for i, part := range f.parts {
			value, err := p.member(part, n.children, func(at int) string {
				return fmt.Sprintf("struct_extract_at(%s, %d)", x, at+1)
			})
			if err != nil {
				return "", err
			}
			members[i] = duck.Literal(part.name) + ": " + value
		}
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN {%s} END", x, strings.Join(members, ", ")), nil
	case listType:
		element, err := p.value(f.parts[0], n.element(), "item")
		return fmt.Sprintf("list_transform(%s, lambda item: %s)", x, element), err
	case mapType:
		if len(n.children) != 1 || len(n.children[0].children) != 2 {
			return "", p.damaged("column %q is not a map in %s", f.name, p.run.files[0].Path)
		}
		pair := n.children[0].children
		key, err := p.value(f.parts[0], pair[0], "struct_extract_at(item, 1)")
		if err != nil {
			return "", err
		}
		value, err := p.value(f.parts[1], pair[1], "struct_extract_at(item, 2)")
		const form = "map_from_entries(list_transform(map_entries(%s), lambda item: {'key': %s, 'value': %s}))"
		return fmt.Sprintf(form, x, key, value), err
	case "VARCHAR":
		if n.sqlType == "BLOB" { // text that an old writer did not mark as such
			return "decode(" + x + ")", nil
		}
	}
	return x + "::" + f.sqlType, nil
}

func (f *field) typeSQL() string {
	switch f.sqlType {
	case structType:
		members := make([]string, len(f.parts))
		for i, part := range f.parts {
			members[i] = duck.Quote(part.name) + " " + part.typeSQL()
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	case listType:
		return f.parts[0].typeSQL() + "[]"
	case mapType:
		return "MAP(" + f.parts[0].typeSQL() + ", " + f.parts[1].typeSQL() + ")"
	}
	return f.sqlType
}
