package infer

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/rowscore"
)

// flatten lists the columns among fields, with a struct's own named parent.field as a build names them.
func flatten(fields []arrow.Field, prefix string, path []int) (columns []rowscore.Column, paths [][]int) {
	for i, field := range fields {
		path := append(slices.Clip(path), i)
		if nested, ok := field.Type.(*arrow.StructType); ok {
			c, p := flatten(nested.Fields(), prefix+field.Name+".", path)
			columns, paths = append(columns, c...), append(paths, p...)
			continue
		}
		column := describeType(field.Type)
		column.Name = prefix + field.Name
		columns, paths = append(columns, column), append(paths, path)
	}
	return columns, paths
}

func describeType(t arrow.DataType) (c rowscore.Column) {
	switch id := t.ID(); {
	case id == arrow.DICTIONARY:
		return describeType(t.(*arrow.DictionaryType).ValueType)
	case id == arrow.NULL:
		c.Kind, c.Null = arrowbn.Number, true
	case id == arrow.BOOL:
		c.Kind = arrowbn.Boolean
	case arrow.IsInteger(id):
		c.Kind = arrowbn.Integer
	case arrow.IsFloating(id), arrow.IsDecimal(id), id == arrow.DURATION:
		c.Kind = arrowbn.Number
	case arrow.IsBaseBinary(id), id == arrow.STRING_VIEW, id == arrow.BINARY_VIEW:
		c.Kind = arrowbn.Text
	case id == arrow.EXTENSION && t.(arrow.ExtensionType).ExtensionName() == "arrow.uuid":
		c.Kind = arrowbn.Text
	case id == arrow.DATE32, id == arrow.DATE64:
		c.Kind = arrowbn.Date
	case id == arrow.TIMESTAMP:
		c.Kind, c.Zoned = arrowbn.Timestamp, t.(*arrow.TimestampType).TimeZone != ""
	case id == arrow.TIME32, id == arrow.TIME64:
		c.Kind = arrowbn.Time
	}
	return c
}

// A recordBatch reads the evidence in a record. Each column is the structs that hold it, and then itself.
type recordBatch [][]arrow.Array

func newRecordBatch(record arrow.RecordBatch, paths [][]int) recordBatch {
	batch := make(recordBatch, len(paths))
	for i, path := range paths {
		batch[i] = []arrow.Array{record.Column(path[0])}
		for depth, field := range path[1:] {
			batch[i] = append(batch[i], batch[i][depth].(*array.Struct).Field(field))
		}
	}
	return batch
}

// values returns the array that holds a column's values, the rows' places in it, which differ from the
// rows for a dictionary, and the indexes of the rows that are NULL.
func (b recordBatch) values(column int, rows []int32) (values arrow.Array, places []int32, null []int) {
	for _, values = range b[column] {
		if values.NullN() == 0 {
			continue
		}
		for i, row := range rows {
			if values.IsNull(int(row)) {
				null = append(null, i)
			}
		}
	}
	dictionary, ok := values.(*array.Dictionary)
	if !ok {
		return values, rows, null
	}
	values, places = dictionary.Dictionary(), make([]int32, len(rows))
	if values.Len() == 0 {
		return values, nil, null
	}
	for i, row := range rows {
		if dictionary.IsValid(int(row)) {
			if places[i] = int32(dictionary.GetValueIndex(int(row))); values.IsNull(int(places[i])) {
				null = append(null, i)
			}
		}
	}
	return values, places, null
}

func (b recordBatch) Texts(column int, rows []int32, out []string, null []bool) {
	values, places, missing := b.values(column, rows)
	clear(null)
	for _, i := range missing {
		null[i] = true
	}
	read := values.ValueStr
	switch a := values.(type) {
	case interface{ Value(int) string }:
		read = a.Value
	case interface{ ValueString(int) string }:
		read = a.ValueString
	}
	for i, place := range places {
		if !null[i] {
			out[i] = read(int(place))
		}
	}
}

func (b recordBatch) Numbers(column int, rows []int32, out []float64) {
	values, places, null := b.values(column, rows)
	readNumbers(values, places, out)
	for _, i := range null {
		out[i] = math.NaN()
	}
}

func gather[T arrow.NumericType](values []T, places []int32, out []float64) {
	for i, place := range places {
		out[i] = float64(values[place])
	}
}

func convert[T any](value func(int) T, places []int32, out []float64, number func(T) float64) {
	for i, place := range places {
		out[i] = number(value(int(place)))
	}
}

func microseconds[T ~int32 | ~int64](unit arrow.TimeUnit) func(T) float64 {
	if unit == arrow.Nanosecond {
		return func(x T) float64 { return float64(x / 1000) }
	}
	if unit == arrow.Microsecond {
		return func(x T) float64 { return predicate.Micros(int64(x)) }
	}
	scale := float64(unit.Multiplier().Microseconds())
	return func(x T) float64 { return float64(x) * scale }
}

func decimals[T interface{ ToFloat64(scale int32) float64 }](t arrow.DataType) func(T) float64 {
	// One division rounds once, so that 0.30 is the same float64 as the cut 0.3.
	scale := math.Pow10(int(t.(arrow.DecimalType).GetScale()))
	return func(x T) float64 { return x.ToFloat64(0) / scale }
}

// readNumbers reads values in the units of their kind.
func readNumbers(values arrow.Array, places []int32, out []float64) {
	switch a := values.(type) {
	case *array.Int8:
		gather(a.Values(), places, out)
	case *array.Int16:
		gather(a.Values(), places, out)
	case *array.Int32:
		gather(a.Values(), places, out)
	case *array.Int64:
		gather(a.Values(), places, out)
	case *array.Uint8:
		gather(a.Values(), places, out)
	case *array.Uint16:
		gather(a.Values(), places, out)
	case *array.Uint32:
		gather(a.Values(), places, out)
	case *array.Uint64:
		gather(a.Values(), places, out)
	case *array.Float32:
		gather(a.Values(), places, out)
	case *array.Float64:
		gather(a.Values(), places, out)
	case *array.Date32:
		gather(a.Values(), places, out)
	case *array.Float16:
		convert(a.Value, places, out, func(x float16.Num) float64 { return float64(x.Float32()) })
	case *array.Boolean:
		convert(a.Value, places, out, func(x bool) float64 {
			if x {
				return 1
			}
			return 0
		})
	case *array.Date64:
		convert(a.Value, places, out, func(x arrow.Date64) float64 { return math.Floor(float64(x) / (24 * 60 * 60 * 1000)) })
	case *array.Timestamp:
		convert(a.Value, places, out, microseconds[arrow.Timestamp](a.DataType().(*arrow.TimestampType).Unit))
	case *array.Time32:
		convert(a.Value, places, out, microseconds[arrow.Time32](a.DataType().(*arrow.Time32Type).Unit))
	case *array.Time64:
		convert(a.Value, places, out, microseconds[arrow.Time64](a.DataType().(*arrow.Time64Type).Unit))
	case *array.Duration:
		toMicroseconds := microseconds[arrow.Duration](a.DataType().(*arrow.DurationType).Unit)
		convert(a.Value, places, out, func(x arrow.Duration) float64 { return toMicroseconds(x) / 1e6 })
	case *array.Decimal32:
		convert(a.Value, places, out, decimals[decimal.Decimal32](a.DataType()))
	case *array.Decimal64:
		convert(a.Value, places, out, decimals[decimal.Decimal64](a.DataType()))
	case *array.Decimal128:
		convert(a.Value, places, out, decimals[decimal.Decimal128](a.DataType()))
	case *array.Decimal256:
		convert(a.Value, places, out, decimals[decimal.Decimal256](a.DataType()))
	default:
		for i := range out {
			out[i] = math.NaN()
		}
	}
}
