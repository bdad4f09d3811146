package source

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
)

// A partitionKey is a folder named key=value. An empty value is NULL.
type partitionKey struct{ name, value string }

func partitionOf(path string) []partitionKey {
	var keys []partitionKey
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		name, value, found := strings.Cut(folder, "=")
		if !found || name == "" || strings.Contains(value, "=") {
			continue
		}
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL" {
			value = ""
		}
		keys = append(keys, partitionKey{name, value})
	}
	return keys
}

func (in *Input) openParquet(ctx context.Context) (*Relation, error) {
	first := in.Files[0]
	paths := make([]string, len(in.Files))
	for i, f := range in.Files {
		paths[i] = duck.FileLiteral(f.local)
		if !slices.EqualFunc(f.partition, first.partition, func(a, b partitionKey) bool { return a.name == b.name }) {
			return nil, fault.Input("%s and %s are not partitioned by the same keys; choose one layout with a glob", first.Path, f.Path)
		}
	}
	list := "[" + strings.Join(paths, ", ") + "]"
	lengths, err := in.db.Strings(ctx, "SELECT file_name, num_rows FROM parquet_file_metadata("+list+")")
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", in.Name, err)
	}
	byPath := map[string]int64{}
	for _, row := range lengths {
		byPath[row[0]], _ = strconv.ParseInt(row[1], 10, 64)
	}
	rows := make([]int64, len(in.Files))
	for i, f := range in.Files {
		rows[i] = byPath[f.local]
	}
	if err := in.checkDecimals(ctx, in.Name, list); err != nil {
		return nil, err
	}
	plain, err := in.readParquet(ctx, list)
	if err != nil {
		return nil, err
	}
	from, orders, err := in.withArrowTypes(ctx, list, plain)
	if err != nil {
		return nil, err
	}
	if len(paths) > 1 {
		if err := in.noteMixedTypes(ctx, list); err != nil {
			return nil, err
		}
	}
	relation, err := in.typed(ctx, from, rows)
	if err != nil {
		return nil, err
	}
	relation.setOrders(orders)
	if len(paths) == 1 && len(first.partition) == 0 {
		own := make([]Column, len(relation.Columns))
		for i, c := range relation.Columns {
			own[i] = Column{Name: c.Name, expression: duck.Quote(c.Name)}
		}
		relation.parquetFile, relation.parquetSQL = first.local, selectFrom(own, plain)
	}
	return relation, nil
}

// checkDecimals refuses the decimals that DuckDB misreads. It turns those of over 38 digits into doubles eight bytes
// at a time, and gets other numbers unless the bytes are a multiple of eight.
func (in *Input) checkDecimals(ctx context.Context, name, list string) error {
	wide, err := in.db.Strings(ctx, "SELECT name, precision FROM parquet_schema("+list+") WHERE precision > 38 "+
		"AND (type = 'BYTE_ARRAY' OR type_length::INTEGER % 8 <> 0) ORDER BY file_name, name LIMIT 1")
	if err != nil || len(wide) == 0 {
		return err
	}
	return fault.Input("column %q of %s is a decimal of %s digits, which cannot be read rightly from Parquet; "+
		"save it as a double, or with at most 38 digits", wide[0][0], name, wide[0][1])
}

// noteMixedTypes tells of columns whose kind differs between parts, which DuckDB casts to a common type.
func (in *Input) noteMixedTypes(ctx context.Context, list string) error {
	types, err := in.db.Strings(ctx, `SELECT name, type, min(file_name) FROM (
		SELECT lower(name) AS name, file_name, min(duckdb_type) AS type FROM parquet_schema(`+list+`)
		WHERE duckdb_type NOT IN ('"NULL"', 'NULL') GROUP BY 1, 2 HAVING count(*) = 1) GROUP BY 1, 2 ORDER BY 1, 2`)
	for i := 1; i < len(types); i++ {
		a, b := types[i-1], types[i]
		first, _ := treat.KindOf(a[1])
		second, _ := treat.KindOf(b[1])
		// A FLOAT's 0.1 is another value than a DOUBLE's.
		differs := func(sqlType string) bool { return (a[1] == sqlType) != (b[1] == sqlType) }
		if a[0] == b[0] && (first != second || differs(predicate.Zoned) || differs("FLOAT")) {
			in.note("column %q is %s in %s and %s in %s; both were cast to one type", a[0], a[1], a[2], b[1], b[2])
		}
	}
	return err
}

// textKeys keeps as text the partition keys that must be, whatever these files' values look like.
func (in *Input) textKeys() string {
	var types []string
	for _, key := range in.Files[0].partition {
		if field := in.spec.field(key.name); in.spec.hint(key.name).Kind == arrowbn.Text || field != nil && field.Kind == arrowbn.Text {
			types = append(types, duck.Literal(key.name)+": 'VARCHAR'")
		}
	}
	if len(types) == 0 {
		return ""
	}
	return ", hive_types = {" + strings.Join(types, ", ") + "}"
}

// field returns the model's field that is read from a column, or nil.
func (s *Spec) field(column string) *arrowbn.Field {
	for i := range s.Fields {
		if f := &s.Fields[i]; f.Derivation == "" && strings.EqualFold(f.Name, column) {
			return f
		}
	}
	return nil
}
