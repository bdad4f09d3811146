package capi

// #include "calls.h"
import "C"

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A Vector is one column of a chunk of rows. It is valid only during the call that received it.
type Vector struct {
	Type     Type
	handle   C.ref
	rows     int
	data     unsafe.Pointer
	validity []uint64 // nil where no row is NULL
	fields   []*Vector
}

func newVector(handle C.ref, t Type, rows int) *Vector {
	v := &Vector{Type: t, handle: handle, rows: rows}
	if t.ID != Struct {
		v.data = C.bn_vector_get_data(handle)
	}
	v.loadValidity()
	return v
}

func (v *Vector) loadValidity() {
	if mask := C.bn_vector_get_validity(v.handle); mask != nil {
		v.validity = unsafe.Slice((*uint64)(mask), (v.rows+63)/64)
	}
}

// chunkVectors returns a chunk's columns, each with room for that many rows.
func chunkVectors(chunk C.ref, rows int) []*Vector {
	vectors := make([]*Vector, C.bn_data_chunk_get_column_count(chunk))
	for i := range vectors {
		handle := C.bn_data_chunk_get_vector(chunk, C.uint64_t(i))
		vectors[i] = newVector(handle, takeType(C.bn_vector_get_column_type(handle)), rows)
	}
	return vectors
}

// Fields returns the fields of a Struct.
func (v *Vector) Fields() []*Vector {
	for i := len(v.fields); i < len(v.Type.Fields); i++ {
		v.fields = append(v.fields, newVector(C.bn_struct_vector_get_child(v.handle, C.uint64_t(i)), v.Type.Fields[i].Type, v.rows))
	}
	return v.fields
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool {
	return v.validity != nil && v.validity[row>>6]>>(row&63)&1 == 0
}

// HasNull reports whether any row is NULL.
func (v *Vector) HasNull() bool {
	for i, word := range v.validity {
		if missing := ^word; missing != 0 && i*64+bits.TrailingZeros64(missing) < v.rows {
			return true
		}
	}
	return false
}

// AllNull reports whether every row is NULL.
func (v *Vector) AllNull() bool {
	for row := range v.rows {
		if !v.IsNull(row) {
			return false
		}
	}
	return true
}

func values[T any](v *Vector) []T { return unsafe.Slice((*T)(v.data), v.rows) }

// A text is a duckdb_string_t: a short string itself, or a long one's prefix and address.
type text struct {
	length uint32
	prefix [4]byte
	rest   uint64
}

const longestInlined = 12

func (t *text) view() string {
	start := &t.prefix[0]
	if t.length > longestInlined {
		start = *(**byte)(unsafe.Pointer(&t.rest))
	}
	return unsafe.String(start, t.length)
}

// Text returns a Varchar's row, which must not be NULL. The string points into DuckDB's memory: clone it
// to keep it past the call.
func (v *Vector) Text(row int) string { return values[text](v)[row].view() }

// IsConstant is true only if every row of a Varchar holds the same string. It is quick, and may miss that
// long strings at different addresses are equal.
func (v *Vector) IsConstant() bool {
	if v.HasNull() {
		return false
	}
	// Every row equals the next exactly when the bytes equal themselves shifted by a row.
	const size = int(unsafe.Sizeof(text{}))
	all := unsafe.String((*byte)(v.data), v.rows*size)
	return all[size:] == all[:len(all)-size]
}

// Texts reads some rows of a Varchar, or as DuckDB casts them of an Enum, UUID, Blob or an integer of 64 bits
// or more. The strings last as those of Text do.
func (v *Vector) Texts(rows []int32, out []string, null []bool) {
	var read func(row int32) string
	switch v.Type.ID {
	case Enum:
		logical := C.bn_vector_get_column_type(v.handle)
		defer C.bn_drop_logical_type(logical)
		read = v.enumReader(logical)
	case UUID:
		read = func(row int32) string { return values[hugeInt](v)[row].uuid() }
	case Blob:
		read = func(row int32) string { return escape(v.Text(int(row))) }
	case BigInt:
		read = func(row int32) string { return strconv.FormatInt(values[int64](v)[row], 10) }
	case UBigInt:
		read = func(row int32) string { return strconv.FormatUint(values[uint64](v)[row], 10) }
	case HugeInt, UHugeInt:
		read = func(row int32) string { return values[hugeInt](v)[row].decimal(v.Type.ID == HugeInt) }
	}
	if read == nil && !v.HasNull() {
		clear(null)
		texts := values[text](v)
		for i, row := range rows {
			out[i] = texts[row].view()
		}
		return
	}
	for i, row := range rows {
		switch null[i] = v.IsNull(int(row)); {
		case null[i]:
			out[i] = ""
		case read != nil:
			out[i] = read(row)
		default:
			out[i] = v.Text(int(row))
		}
	}
}

// enumReader fetches only the labels that occur, as a dictionary may be far longer than a chunk.
func (v *Vector) enumReader(logical C.ref) func(row int32) string {
	labels := map[uint32]string{}
	return func(row int32) string {
		var code uint32
		switch v.Type.index {
		case UTinyInt:
			code = uint32(values[uint8](v)[row])
		case USmallInt:
			code = uint32(values[uint16](v)[row])
		default:
			code = values[uint32](v)[row]
		}
		label, ok := labels[code]
		if !ok {
			label = takeString(C.bn_enum_dictionary_value(logical, C.uint64_t(code)))
			labels[code] = label
		}
		return label
	}
}

func escape(blob string) string {
	var out []byte
	for _, c := range []byte(blob) {
		if c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			out = fmt.Appendf(out, `\x%02X`, c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

type interval struct {
	months, days int32
	microseconds int64
}

// seconds is SQL's epoch(interval).
func (i interval) seconds() float64 {
	days := float64(i.months/12)*365.25 + float64(i.months%12*30) + float64(i.days)
	return days*24*60*60 + float64(i.microseconds)/1e6
}

type hugeInt struct {
	lower uint64
	upper int64
}

func (h hugeInt) float() float64 {
	if h.upper == int64(h.lower)>>63 {
		return float64(int64(h.lower))
	}
	return float64(h.upper)*0x1p64 + float64(h.lower)
}

func (h hugeInt) decimal(signed bool) string {
	n := new(big.Int).SetUint64(uint64(h.upper))
	if signed {
		n.SetInt64(h.upper)
	}
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(h.lower)).String()
}

// uuid undoes the flip of the top bit, by which DuckDB sorts UUIDs as signed numbers.
func (h hugeInt) uuid() string {
	upper := uint64(h.upper) ^ 1<<63
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", upper>>32, upper>>16&0xffff, upper&0xffff, h.lower>>48, h.lower&(1<<48-1))
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func gather[T number](v *Vector, rows []int32, out []float64) {
	from := values[T](v)
	for i, row := range rows {
		out[i] = float64(from[row])
	}
}

// Numbers reads some rows of a number, a boolean, an interval as seconds, a date as days, or a time or timestamp
// as microseconds. NULL and infinite dates are NaN, as is every row of any other type.
func (v *Vector) Numbers(rows []int32, out []float64) {
	v.stored(rows, out)
	switch v.Type.ID {
	case Decimal:
		scale := math.Pow10(int(v.Type.Scale))
		for i := range out {
			out[i] /= scale
		}
	case Date:
		finite(out, math.MaxInt32, 1)
	case Timestamp, TimestampTZ:
		micros := values[int64](v)
		for i, row := range rows {
			out[i] = predicate.Micros(micros[row])
		}
		finite(out, math.MaxInt64, 1)
	case TimestampS:
		finite(out, math.MaxInt64, 1e6)
	case TimestampMS:
		finite(out, math.MaxInt64, 1e3)
	case TimestampNS, TimeNS:
		finite(out, math.MaxInt64, 1)
		nanoseconds := values[int64](v)
		for i, row := range rows {
			if !math.IsNaN(out[i]) {
				out[i] = float64(nanoseconds[row] / 1000) // a float64 is too coarse to divide
			}
		}
	}
	if v.HasNull() {
		for i, row := range rows {
			if v.IsNull(int(row)) {
				out[i] = math.NaN()
			}
		}
	}
}

// finite scales instants, and turns DuckDB's two infinities into NaN.
func finite(instants []float64, infinity, scale float64) {
	for i, x := range instants {
		if math.Abs(x) >= infinity {
			x = math.NaN()
		}
		instants[i] = x * scale
	}
}

// stored reads the numbers as they are held.
func (v *Vector) stored(rows []int32, out []float64) {
	switch v.Type.storage() {
	case TinyInt:
		gather[int8](v, rows, out)
	case SmallInt:
		gather[int16](v, rows, out)
	case Integer:
		gather[int32](v, rows, out)
	case BigInt:
		gather[int64](v, rows, out)
	case UTinyInt:
		gather[uint8](v, rows, out)
	case USmallInt:
		gather[uint16](v, rows, out)
	case UInteger:
		gather[uint32](v, rows, out)
	case UBigInt:
		gather[uint64](v, rows, out)
	case Float:
		gather[float32](v, rows, out)
	case Double:
		gather[float64](v, rows, out)
	case HugeInt:
		for i, row := range rows {
			out[i] = values[hugeInt](v)[row].float()
		}
	case UHugeInt:
		for i, row := range rows {
			h := values[hugeInt](v)[row]
			out[i] = float64(uint64(h.upper))*0x1p64 + float64(h.lower)
		}
	case Interval:
		for i, row := range rows {
			out[i] = values[interval](v)[row].seconds()
		}
	case TimeTZ:
		for i, row := range rows {
			out[i] = float64(values[uint64](v)[row] >> 24) // the low bits are the offset
		}
	default:
		for i := range out {
			out[i] = math.NaN()
		}
	}
}
