package source

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// An arrowLeaf is a column, or a field within structs, that is not itself a struct.
type arrowLeaf struct {
	name, sqlType string
	path          []int
}

func arrowLeaves(fields []arrow.Field, prefix string, path []int) (leaves []arrowLeaf) {
	for i, field := range fields {
		path := append(slices.Clone(path), i)
		if inner, ok := field.Type.(*arrow.StructType); ok {
			leaves = append(leaves, arrowLeaves(inner.Fields(), prefix+field.Name+".", path)...)
		} else {
			leaves = append(leaves, arrowLeaf{prefix + field.Name, arrowSQLType(field.Type), path})
		}
	}
	return leaves
}

var arrowSQLTypes = map[arrow.Type]string{
	arrow.NULL: "VARCHAR", arrow.BOOL: "BOOLEAN",
	arrow.INT8: "TINYINT", arrow.INT16: "SMALLINT", arrow.INT32: "INTEGER", arrow.INT64: "BIGINT",
	arrow.UINT8: "UTINYINT", arrow.UINT16: "USMALLINT", arrow.UINT32: "UINTEGER", arrow.UINT64: "UBIGINT",
	arrow.FLOAT16: "FLOAT", arrow.FLOAT32: "FLOAT", arrow.FLOAT64: "DOUBLE",
	arrow.STRING: "VARCHAR", arrow.LARGE_STRING: "VARCHAR", arrow.STRING_VIEW: "VARCHAR",
	arrow.BINARY: "BLOB", arrow.LARGE_BINARY: "BLOB", arrow.BINARY_VIEW: "BLOB", arrow.FIXED_SIZE_BINARY: "BLOB",
	arrow.DATE32: "DATE", arrow.DATE64: "DATE", arrow.TIME32: "TIME", arrow.TIME64: "TIME",
	arrow.TIMESTAMP: "TIMESTAMP", arrow.DURATION: "INTERVAL",
}

// arrowSQLType returns the type that arrowReader's values are spooled as. What has no other is JSON.
func arrowSQLType(t arrow.DataType) string {
	const maxDecimalDigits = 38 // DuckDB's
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return arrowSQLType(t.ValueType)
	case *arrow.RunEndEncodedType:
		return arrowSQLType(t.Encoded())
	case arrow.ExtensionType:
		return arrowSQLType(t.StorageType())
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return predicate.Zoned
		}
	case arrow.DecimalType:
		switch digits, scale := t.GetPrecision(), t.GetScale(); {
		case scale >= 0 && max(digits, scale) <= maxDecimalDigits:
			return fmt.Sprintf("DECIMAL(%d,%d)", max(digits, scale), scale)
		case scale <= 0:
			return "BIGNUM"
		}
		return fmt.Sprintf("DECIMAL(%d,%d)", maxDecimalDigits, min(t.GetScale(), maxDecimalDigits/2))
	}
	if sqlType, ok := arrowSQLTypes[t.ID()]; ok {
		return sqlType
	}
	return "JSON"
}

// An arrowRead gives one row's value.
type arrowRead func(row int) parquet.Value

// arrowReader reads an array, or the field at a path within it. A NULL struct has NULL fields.
func arrowReader(a arrow.Array, path []int) arrowRead {
	var read arrowRead
	if len(path) > 0 {
		read = arrowReader(a.(*array.Struct).Field(path[0]), path[1:])
	} else {
		read = arrowValues(a)
	}
	return func(row int) parquet.Value {
		if a.IsNull(row) {
			return parquet.NullValue()
		}
		return read(row)
	}
}

func arrowValues(a arrow.Array) arrowRead {
	switch a := a.(type) {
	case *array.Null:
		return func(int) parquet.Value { return parquet.NullValue() }
	case *array.Dictionary:
		read := arrowReader(a.Dictionary(), nil)
		return func(row int) parquet.Value { return read(a.GetValueIndex(row)) }
	case *array.RunEndEncoded:
		read := arrowReader(a.Values(), nil)
		return func(row int) parquet.Value { return read(a.GetPhysicalIndex(row)) }
	case array.ExtensionArray:
		return arrowReader(a.Storage(), nil)
	case *array.Boolean:
		return integers(func(row int) (n int8) {
			if a.Value(row) {
				n = 1
			}
			return n
		})
	case *array.Int8:
		return integers(a.Value)
	case *array.Int16:
		return integers(a.Value)
	case *array.Int32:
		return integers(a.Value)
	case *array.Int64:
		return integers(a.Value)
	case *array.Uint8:
		return integers(a.Value)
	case *array.Uint16:
		return integers(a.Value)
	case *array.Uint32:
		return integers(a.Value)
	case *array.Float16:
		return func(row int) parquet.Value { return parquet.DoubleValue(float64(a.Value(row).Float32())) }
	case *array.Float32:
		return func(row int) parquet.Value { return parquet.DoubleValue(float64(a.Value(row))) }
	case *array.Float64:
		return func(row int) parquet.Value { return parquet.DoubleValue(a.Value(row)) }
	case *array.Date32:
		return integers(a.Value)
	case *array.Date64:
		return integers(func(row int) int64 { return floorDivide(int64(a.Value(row)), 24*60*60*1000) })
	case *array.Time32:
		return microseconds(a.Value, a.DataType())
	case *array.Time64:
		return microseconds(a.Value, a.DataType())
	case *array.Timestamp:
		return microseconds(a.Value, a.DataType())
	case *array.Duration:
		return microseconds(a.Value, a.DataType())
	case *array.Decimal32:
		return decimals(func(row int) any { return int32(a.Value(row)) }, a.DataType())
	case *array.Decimal64:
		return decimals(func(row int) any { return int64(a.Value(row)) }, a.DataType())
	case *array.Decimal128:
		return decimals(func(row int) any { return a.Value(row).BigInt() }, a.DataType())
	case *array.Decimal256:
		return decimals(func(row int) any { return a.Value(row).BigInt() }, a.DataType())
	case interface{ Value(int) string }:
		return func(row int) parquet.Value { return textValue(a.Value(row)) }
	case interface{ Value(int) []byte }:
		return func(row int) parquet.Value { return parquet.ByteArrayValue(a.Value(row)) }
	}
	return func(row int) parquet.Value { return textValue(a.ValueStr(row)) }
}

func integers[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](value func(int) T) arrowRead {
	return func(row int) parquet.Value { return parquet.Int64Value(int64(value(row))) }
}

// microseconds converts times, and panics, as a damaged array does, on one that is out of range.
func microseconds[T ~int32 | ~int64](value func(int) T, t arrow.DataType) arrowRead {
	nanos := int64(t.(arrow.TemporalWithUnit).TimeUnit().Multiplier())
	isTimestamp := t.ID() == arrow.TIMESTAMP
	return integers(func(row int) int64 {
		n, scale := int64(value(row)), nanos/1000
		switch {
		case isTimestamp && (n == math.MaxInt64 || n == -math.MaxInt64): // infinite, in any unit
			return n
		case nanos == 1:
			return floorDivide(n, 1000)
		case n > math.MaxInt64/scale || n < math.MinInt64/scale:
			panic(fmt.Sprintf("%d is out of range for %s", n, t))
		}
		return n * scale
	})
}

// decimals writes each number in full. DuckDB refuses some that have an exponent, and rounds others wrongly.
func decimals(unscaled func(int) any, t arrow.DataType) arrowRead {
	scale := int(t.(arrow.DecimalType).GetScale())
	return func(row int) parquet.Value { return textValue(withPoint(fmt.Sprint(unscaled(row)), scale)) }
}

// withPoint divides an integer by 10^scale.
func withPoint(integer string, scale int) string {
	const mostZeros = 400 // more than any type can tell apart
	zeros := func(n int) string { return strings.Repeat("0", min(max(n, 0), mostZeros)) }
	if scale <= 0 {
		return integer + zeros(-scale)
	}
	digits := strings.TrimPrefix(integer, "-")
	sign, whole := integer[:len(integer)-len(digits)], max(len(digits)-scale, 0)
	return sign + cmp.Or(digits[:whole], "0") + "." + zeros(scale-len(digits)) + digits[whole:]
}

func floorDivide(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}
