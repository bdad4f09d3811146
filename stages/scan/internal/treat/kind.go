// Package treat holds the rules that say which columns are modelled, and as what. They do not depend on
// the engine that reads the table.
package treat

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// KindOf returns the kind that holds a DuckDB type, or else the reason that none does.
func KindOf(sqlType string) (kind arrowbn.Kind, reason string) {
	switch predicate.ColumnType(sqlType).Kind {
	case predicate.Boolean:
		return arrowbn.Boolean, ""
	case predicate.Integer:
		return arrowbn.Integer, ""
	case predicate.Decimal, predicate.Float, predicate.Double:
		if strings.HasSuffix(sqlType, ",0)") {
			return arrowbn.Integer, ""
		}
		return arrowbn.Number, ""
	case predicate.Text:
		return arrowbn.Text, ""
	case predicate.Date:
		return arrowbn.Date, ""
	case predicate.Timestamp, predicate.Instant:
		return arrowbn.Timestamp, ""
	case predicate.Time:
		return arrowbn.Time, ""
	}
	name, _, _ := strings.Cut(sqlType, "(")
	if strings.HasSuffix(sqlType, "]") || slices.Contains([]string{"MAP", "STRUCT", "UNION", "JSON", "VARIANT"}, name) {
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
	case sqlType == "UUID": // its literals are compared in any letter case
	case f.Kind == arrowbn.Text, f.Kind == arrowbn.Timestamp, f.Kind == arrowbn.Time:
		f.SQLType = SQLType(f.Kind)
	}
	return f
}

// TooLarge is the note on an integer column that is read as text.
const TooLarge = "read as text, since its integers reach 2^53; set its type to number to round them"
