package rowfile

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go"
)

const (
	// decimalBytes holds any of Arrow's 128-bit decimals.
	decimalBytes = 16
	// dictionaryBytes is the size past which a column's dictionary stops growing, and its values are written plain.
	dictionaryBytes = 1 << 20
	// valuesAtOnce is how many of a column's values are handed over together: few enough to stay in the cache.
	valuesAtOnce = 2048
)

// A parquetWriter writes records whose columns are of the flat types that a variable can have. arrow-go has a writer
// for every type, but it links Arrow's compute kernels, which would add 20 MB to the program.
type parquetWriter struct {
	file   *parquet.GenericWriter[any]
	values []parquet.Value
	// A row group is filled from as many records as it takes. groupLeft is how many more rows this one has room for.
	groupRows, groupLeft int
}

// An orderedGroup keeps its fields in the order given, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// newParquetWriter starts a file whose row groups have so many rows.
func newParquetWriter(w io.Writer, schema *arrow.Schema, rows int) (RecordWriter, error) {
	root := orderedGroup{Group: parquet.Group{}}
	for _, field := range schema.Fields() {
		node := parquetNode(field.Type)
		if node == nil {
			return nil, fmt.Errorf("column %q is a %s, which cannot be written as Parquet", field.Name, field.Type)
		}
		if field.Type.ID() != arrow.BOOL {
			node = parquet.Encoded(node, &parquet.RLEDictionary)
		}
		root.Group[field.Name] = parquet.Optional(node)
		root.fields = append(root.fields, parquet.Group{field.Name: root.Group[field.Name]}.Fields()...)
	}
	file := parquet.NewGenericWriter[any](w, parquet.NewSchema("schema", root), parquet.Compression(&parquet.Zstd),
		parquet.DataPageVersion(1), parquet.DictionaryMaxBytes(dictionaryBytes), parquet.PageBufferSize(64<<10))
	return &parquetWriter{file: file, groupRows: rows, groupLeft: rows}, nil
}

func (w *parquetWriter) Write(record arrow.RecordBatch) error {
	for start, rows := 0, int(record.NumRows()); start < rows; {
		end := start + min(rows-start, w.groupLeft, valuesAtOnce)
		for i, column := range record.Columns() {
			if err := w.writeColumn(i, column, start, end); err != nil {
				return err
			}
		}
		w.groupLeft -= end - start
		start = end
		if w.groupLeft > 0 {
			continue
		}
		w.groupLeft = w.groupRows
		if err := w.file.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *parquetWriter) writeColumn(index int, column arrow.Array, start, end int) error {
	value := parquetValues(column)
	w.values = w.values[:0]
	for row := start; row < end; row++ {
		if column.IsNull(row) {
			w.values = append(w.values, parquet.NullValue().Level(0, 0, index))
		} else {
			w.values = append(w.values, value(row).Level(0, 1, index))
		}
	}
	_, err := w.file.ColumnWriters()[index].WriteRowValues(w.values)
	return err
}

func (w *parquetWriter) Close() error { return w.file.Close() }

// parquetNode returns the Parquet type that stands for an Arrow type, or nil if the writer has none.
func parquetNode(t arrow.DataType) parquet.Node {
	switch t := t.(type) {
	case *arrow.StringType:
		return parquet.String()
	case *arrow.BooleanType:
		return parquet.Leaf(parquet.BooleanType)
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Int64Type:
		return parquet.Int(t.(arrow.FixedWidthDataType).BitWidth())
	case *arrow.Uint8Type, *arrow.Uint16Type, *arrow.Uint32Type, *arrow.Uint64Type:
		return parquet.Uint(t.(arrow.FixedWidthDataType).BitWidth())
	case *arrow.Float32Type:
		return parquet.Leaf(parquet.FloatType)
	case *arrow.Float64Type:
		return parquet.Leaf(parquet.DoubleType)
	case *arrow.Decimal128Type:
		return parquet.Decimal(int(t.Scale), int(t.Precision), parquet.FixedLenByteArrayType(decimalBytes))
	case *arrow.Date32Type:
		return parquet.Date()
	case *arrow.Time64Type:
		if t.Unit == arrow.Microsecond {
			return parquet.TimeAdjusted(parquet.Microsecond, false)
		}
	case *arrow.TimestampType:
		if t.Unit == arrow.Microsecond {
			return parquet.TimestampAdjusted(parquet.Microsecond, t.TimeZone != "")
		}
	}
	return nil
}

// parquetValues returns the function that reads a row of a column, whose type parquetNode has accepted.
func parquetValues(column arrow.Array) func(row int) parquet.Value {
	switch a := column.(type) {
	case *array.String:
		return func(row int) parquet.Value { return parquet.ByteArrayValue([]byte(a.Value(row))) }
	case *array.Boolean:
		return func(row int) parquet.Value { return parquet.BooleanValue(a.Value(row)) }
	case *array.Int8:
		return int32Values(a.Value)
	case *array.Int16:
		return int32Values(a.Value)
	case *array.Int32:
		return int32Values(a.Value)
	case *array.Uint8:
		return int32Values(a.Value)
	case *array.Uint16:
		return int32Values(a.Value)
	case *array.Uint32:
		return int32Values(a.Value)
	case *array.Date32:
		return int32Values(a.Value)
	case *array.Int64:
		return int64Values(a.Value)
	case *array.Uint64:
		return int64Values(a.Value)
	case *array.Time64:
		return int64Values(a.Value)
	case *array.Timestamp:
		return int64Values(a.Value)
	case *array.Float32:
		return func(row int) parquet.Value { return parquet.FloatValue(a.Value(row)) }
	case *array.Float64:
		return func(row int) parquet.Value { return parquet.DoubleValue(a.Value(row)) }
	}
	decimals := column.(*array.Decimal128)
	return func(row int) parquet.Value {
		number := decimals.Value(row)
		bytes := binary.BigEndian.AppendUint64(make([]byte, 0, decimalBytes), uint64(number.HighBits()))
		return parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(bytes, number.LowBits()))
	}
}

// int32Values, like int64Values, stores an unsigned number by its bits, as Parquet does.
func int32Values[T ~int8 | ~int16 | ~int32 | ~uint8 | ~uint16 | ~uint32](value func(int) T) func(int) parquet.Value {
	return func(row int) parquet.Value { return parquet.Int32Value(int32(value(row))) }
}

func int64Values[T ~int64 | ~uint64](value func(int) T) func(int) parquet.Value {
	return func(row int) parquet.Value { return parquet.Int64Value(int64(value(row))) }
}
