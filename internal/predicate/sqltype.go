package predicate

import (
	"strings"
)

// ExactIntegers is where a float64 stops telling whole numbers apart. An integer column that reaches it
// is read as text.
const ExactIntegers = 1 << 53

// Zoned is the SQL type of a timestamp that is an instant.
const Zoned = "TIMESTAMP WITH TIME ZONE"

// A SQLType is what the program knows of one of DuckDB's types.
type SQLType struct {
	Kind Kind
	// Bits is an integer's width, and 0 for any other type.
	Bits     int
	Unsigned bool
	// aliases are its other names, apart by spaces.
	aliases string
	// columnOnly marks a type that a column may have, and that a condition cannot cast to.
	columnOnly bool
}

// sqlTypes is the one table of types, by the names that DESCRIBE gives them.
var sqlTypes = map[string]SQLType{
	"BOOLEAN": {Kind: Boolean, aliases: "BOOL LOGICAL"},

	"TINYINT":   {Kind: Integer, Bits: 8, aliases: "INT1"},
	"SMALLINT":  {Kind: Integer, Bits: 16, aliases: "INT2 INT16 SHORT"},
	"INTEGER":   {Kind: Integer, Bits: 32, aliases: "INT INT4 INT32 SIGNED"},
	"BIGINT":    {Kind: Integer, Bits: 64, aliases: "INT8 INT64 LONG"},
	"HUGEINT":   {Kind: Integer, Bits: 128},
	"UTINYINT":  {Kind: Integer, Bits: 8, Unsigned: true},
	"USMALLINT": {Kind: Integer, Bits: 16, Unsigned: true},
	"UINTEGER":  {Kind: Integer, Bits: 32, Unsigned: true},
	"UBIGINT":   {Kind: Integer, Bits: 64, Unsigned: true},
	"UHUGEINT":  {Kind: Integer, Bits: 128, Unsigned: true},
	"BIGNUM":    {Kind: Integer, columnOnly: true},

	"DECIMAL":  {Kind: Decimal, aliases: "NUMERIC DEC"},
	"FLOAT":    {Kind: Float, aliases: "FLOAT4 REAL"},
	"DOUBLE":   {Kind: Double, aliases: "FLOAT8"},
	"INTERVAL": {Kind: Double, columnOnly: true}, // read as seconds

	"VARCHAR": {Kind: Text, aliases: "TEXT STRING CHAR BPCHAR"},
	"ENUM":    {Kind: Text, columnOnly: true},
	"UUID":    {Kind: Text, columnOnly: true},
	"BLOB":    {Kind: Text, columnOnly: true},
	"BIT":     {Kind: Text, columnOnly: true},
	`"NULL"`:  {Kind: Text, columnOnly: true},

	"DATE":         {Kind: Date},
	"TIMESTAMP":    {Kind: Timestamp, aliases: "DATETIME"},
	"TIMESTAMP_S":  {Kind: Timestamp, columnOnly: true},
	"TIMESTAMP_MS": {Kind: Timestamp, columnOnly: true},
	"TIMESTAMP_NS": {Kind: Timestamp, columnOnly: true},
	Zoned:          {Kind: Instant, aliases: "TIMESTAMPTZ", columnOnly: true},

	"TIME":                {Kind: Time},
	"TIME_NS":             {Kind: Time, columnOnly: true},
	"TIME WITH TIME ZONE": {Kind: Time, columnOnly: true},
}

// ColumnType looks up a type as DESCRIBE names it, such as "DECIMAL(9,2)". The kind is Null for a nested or
// unknown type.
func ColumnType(name string) SQLType {
	if strings.HasSuffix(name, "]") {
		return SQLType{}
	}
	name, _, _ = strings.Cut(name, "(")
	return sqlTypes[name]
}

// typeNames has the types that a condition may cast to, under each of their names.
var typeNames = func() map[string]Type {
	const defaultScale = 3
	types := map[string]Type{}
	for name, known := range sqlTypes {
		t := Type{Kind: known.Kind}
		if t.Kind == Decimal {
			t.Scale = defaultScale
		}
		if !known.columnOnly {
			types[name] = t
		}
		for alias := range strings.FieldsSeq(known.aliases) {
			types[alias] = t
		}
	}
	return types
}()
