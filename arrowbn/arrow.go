package arrowbn

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Schema returns the Arrow schema of the sampler's rows: each variable, in its column's own type.
func (s *Sampler) Schema() *arrow.Schema {
	fields := make([]arrow.Field, len(s.row))
	for i, node := range s.network.nodes {
		fields[i] = arrow.Field{Name: node.Variable.Name, Type: node.Variable.arrowType(), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

// Record draws the next rows as an Arrow record, which the caller releases.
func (s *Sampler) Record(allocator memory.Allocator, rows int) (arrow.RecordBatch, error) {
	if rows < 0 {
		return nil, fault.Input("cannot draw %d rows", rows)
	}
	builder := array.NewRecordBuilder(allocator, s.Schema())
	defer builder.Release()
	builder.Reserve(rows)
	for range rows {
		row, err := s.Next()
		if err != nil {
			return nil, err
		}
		for i, value := range row {
			if v := s.network.nodes[i].Variable; !appendArrow(builder.Field(i), value) {
				return nil, fault.NoAnswer("the given calls for %s in %q, which a %s cannot hold", v.Format(value), v.Name, v.SQLType)
			}
		}
	}
	return builder.NewRecordBatch(), nil
}

func (f *Field) arrowType() arrow.DataType {
	plain := &arrow.PrimitiveTypes
	switch f.Kind {
	case Text:
		return arrow.BinaryTypes.String
	case Boolean:
		return arrow.FixedWidthTypes.Boolean
	case Date:
		return plain.Date32
	case Time:
		return arrow.FixedWidthTypes.Time64us
	case Timestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: f.TimeZone}
	}
	if digits, decimals, ok := f.decimal(); ok {
		return &arrow.Decimal128Type{Precision: digits, Scale: decimals}
	}
	if f.Kind == Number {
		if f.SQLType == "FLOAT" {
			return plain.Float32
		}
		return plain.Float64
	}
	integer := predicate.ColumnType(f.SQLType)
	byBits := map[int]arrow.DataType{8: plain.Int8, 16: plain.Int16, 32: plain.Int32}
	if integer.Unsigned {
		byBits = map[int]arrow.DataType{8: plain.Uint8, 16: plain.Uint16, 32: plain.Uint32, 64: plain.Uint64}
	}
	if t, ok := byBits[integer.Bits]; ok {
		return t
	}
	return plain.Int64
}

// appendArrow reports whether the value fits the builder's type.
func appendArrow(builder array.Builder, v Value) bool {
	if v.Null {
		builder.AppendNull()
		return true
	}
	x := v.Number
	switch b := builder.(type) {
	case *array.StringBuilder:
		b.Append(v.Text)
	case *array.BooleanBuilder:
		b.Append(x != 0)
	case *array.Float64Builder:
		b.Append(x)
	case *array.Float32Builder:
		b.Append(float32(x))
		return math.Abs(x) <= math.MaxFloat32
	case *array.Decimal128Builder:
		t := b.Type().(*arrow.Decimal128Type)
		number, err := decimal128.FromFloat64(x, t.Precision, t.Scale)
		b.Append(number)
		return err == nil && number.FitsInPrecision(t.Precision)
	case *array.Int8Builder:
		return appendWhole(b.Append, x)
	case *array.Int16Builder:
		return appendWhole(b.Append, x)
	case *array.Int32Builder:
		return appendWhole(b.Append, x)
	case *array.Int64Builder:
		return appendWhole(b.Append, x)
	case *array.Uint8Builder:
		return appendWhole(b.Append, x)
	case *array.Uint16Builder:
		return appendWhole(b.Append, x)
	case *array.Uint32Builder:
		return appendWhole(b.Append, x)
	case *array.Uint64Builder:
		return appendWhole(b.Append, x)
	case *array.Date32Builder:
		return appendWhole(b.Append, x)
	case *array.Time64Builder:
		return appendWhole(b.Append, x)
	case *array.TimestampBuilder:
		return appendWhole(b.Append, x)
	}
	return true
}

func appendWhole[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](add func(T), x float64) bool {
	add(T(x))
	return float64(T(x)) == x
}
