// Package treat holds the rules that say which columns are modelled, and as what. They do not depend on
// the engine that reads the table.
package treat

import (
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// KindOf returns the kind that holds a DuckDB type, or else the reason that none does.
func KindOf(sqlType string) (kind arrowbn.Kind, reason string) {
	name, _, _ := strings.Cut(sqlType, "(")
	if strings.HasSuffix(sqlType, "]") {
		name = "LIST"
	}
	switch name {
	case "BOOLEAN":
		return arrowbn.Boolean, ""
	case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT", "BIGNUM":
		return arrowbn.Integer, ""
	case "DECIMAL":
		if strings.HasSuffix(sqlType, ",0)") {
			return arrowbn.Integer, ""
		}
		return arrowbn.Number, ""
	case "FLOAT", "DOUBLE", "INTERVAL":
		return arrowbn.Number, ""
	case "VARCHAR", "ENUM", "UUID", "BLOB", "BIT", `"NULL"`:
		return arrowbn.Text, ""
	case "DATE":
		return arrowbn.Date, ""
	case "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", predicate.Zoned:
		return arrowbn.Timestamp, ""
	case "TIME", "TIME_NS", "TIME WITH TIME ZONE":
		return arrowbn.Time, ""
	case "LIST", "MAP", "STRUCT", "UNION", "JSON", "VARIANT":
		return "", "nested values"
	}
	return "", "values of type " + name
}

// SQLType returns the DuckDB type that holds any value of a kind.
func SQLType(kind arrowbn.Kind) string {
	return map[arrowbn.Kind]string{
		arrowbn.Number: "DOUBLE", arrowbn.Integer: "BIGINT", arrowbn.Boolean: "BOOLEAN", arrowbn.Text: "VARCHAR",
		arrowbn.Date: "DATE", arrowbn.Timestamp: "TIMESTAMP", arrowbn.Time: "TIME",
	}[kind]
}

// Field returns the field for a column of a DuckDB type. Its Kind is empty if no kind holds that type.
func Field(name, sqlType, timeZone string) arrowbn.Field {
	f := arrowbn.Field{Name: name, Source: name, SQLType: sqlType}
	f.Kind, _ = KindOf(sqlType)
	switch {
	case sqlType == predicate.Zoned:
		f.TimeZone = timeZone
	case sqlType == "INTERVAL":
		f.SQLType, f.Unit = "DOUBLE", "seconds"
	case f.Kind == arrowbn.Text, f.Kind == arrowbn.Timestamp, f.Kind == arrowbn.Time:
		f.SQLType = SQLType(f.Kind)
	}
	return f
}

// TooLarge is the note on an integer column that is read as text.
const TooLarge = "read as text, since its integers reach 2^53; set its type to number to round them"
