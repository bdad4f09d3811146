package export

import (
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go"
)

// recordsPerGroup makes a row group of about four million values.
const recordsPerGroup = 16

// Parquet writes a Parquet file. Arrow's own Parquet writer would link in gRPC and its compute kernels.
func (r Rows) Parquet(ctx context.Context, w io.Writer) error {
	columns := orderedGroup{Group: parquet.Group{}}
	for _, field := range r.Sampler.Schema().Fields() {
		node := parquet.Optional(parquetNode(field.Type))
		columns.Group[field.Name] = node
		columns.fields = append(columns.fields, parquet.Group{field.Name: node}.Fields()[0])
	}
	return r.records(ctx, &parquetWriter{Writer: parquet.NewWriter(w, parquet.NewSchema("sample", columns), parquet.Compression(&parquet.Zstd))})
}

// orderedGroup keeps its fields in order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func parquetNode(t arrow.DataType) parquet.Node {
	switch t := t.(type) {
	case *arrow.StringType:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	case *arrow.BooleanType:
		return parquet.Leaf(parquet.BooleanType)
	case *arrow.Float32Type:
		return parquet.Leaf(parquet.FloatType)
	case *arrow.Float64Type:
		return parquet.Leaf(parquet.DoubleType)
	case *arrow.Date32Type:
		return parquet.Date()
	case *arrow.Time64Type:
		return parquet.TimeAdjusted(parquet.Microsecond, false)
	case *arrow.TimestampType:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.TimeZone != "")
	case *arrow.Decimal128Type:
		return parquet.Decimal(int(t.Scale), int(t.Precision), parquet.FixedLenByteArrayType(16))
	}
	bits := t.(arrow.FixedWidthDataType).BitWidth()
	if arrow.IsUnsignedInteger(t.ID()) {
		return parquet.Uint(bits)
	}
	return parquet.Int(bits)
}

type parquetWriter struct {
	*parquet.Writer
	values  []parquet.Value
	records int
}

func (w *parquetWriter) Write(record arrow.RecordBatch) error {
	for i, column := range record.Columns() {
		w.values = slices.Grow(w.values[:0], column.Len())
		for row := range column.Len() {
			value := parquet.NullValue().Level(0, 0, i)
			if column.IsValid(row) {
				value = parquetValue(column, row).Level(0, 1, i)
			}
			w.values = append(w.values, value)
		}
		if _, err := w.ColumnWriters()[i].WriteRowValues(w.values); err != nil {
			return err
		}
	}
	if w.records++; w.records%recordsPerGroup == 0 {
		return w.Flush()
	}
	return nil
}

func parquetValue(column arrow.Array, row int) parquet.Value {
	switch c := column.(type) {
	case *array.String:
		return parquet.ByteArrayValue([]byte(c.Value(row)))
	case *array.Boolean:
		return parquet.BooleanValue(c.Value(row))
	case *array.Float32:
		return parquet.FloatValue(c.Value(row))
	case *array.Float64:
		return parquet.DoubleValue(c.Value(row))
	case *array.Decimal128:
		high := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(c.Value(row).HighBits()))
		return parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(high, c.Value(row).LowBits()))
	case *array.Int8:
		return parquet.Int32Value(int32(c.Value(row)))
	case *array.Int16:
		return parquet.Int32Value(int32(c.Value(row)))
	case *array.Uint8:
		return parquet.Int32Value(int32(c.Value(row)))
	case *array.Uint16:
		return parquet.Int32Value(int32(c.Value(row)))
	}
	// The other integers, dates and times are stored as their own bits.
	if column.DataType().(arrow.FixedWidthDataType).BitWidth() == 32 {
		return parquet.Int32Value(arrow.GetValues[int32](column.Data(), 1)[row])
	}
	return parquet.Int64Value(arrow.GetValues[int64](column.Data(), 1)[row])
}
