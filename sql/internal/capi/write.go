package capi

// #include "calls.h"
import "C"

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// SetNull makes a row NULL, and with it a Struct's fields, as DuckDB requires.
func (v *Vector) SetNull(row int) {
	if v.validity == nil {
		C.bn_vector_ensure_validity_writable(v.handle)
		v.loadValidity()
	}
	v.validity[row>>6] &^= 1 << (row & 63)
	switch v.Type.ID {
	case Struct:
		for _, field := range v.Fields() {
			field.SetNull(row)
		}
	case List:
		values[listEntry](v)[row] = listEntry{}
	}
}

// SetText writes a row of a Varchar.
func (v *Vector) SetText(row int, value string) {
	if !utf8.ValidString(value) {
		value = strings.ToValidUTF8(value, "\uFFFD")
	}
	if len(value) > longestInlined {
		C.bn_vector_assign_string_element_len(v.handle, C.uint64_t(row), C.str(unsafe.Pointer(unsafe.StringData(value))), C.uint64_t(len(value)))
		return
	}
	slot := &values[text](v)[row]
	*slot = text{length: uint32(len(value))}
	copy(unsafe.Slice(&slot.prefix[0], longestInlined), value)
}

// Doubles returns a Double's rows, to write many quickly.
func (v *Vector) Doubles() []float64 { return values[float64](v) }

// SetNumber writes a row in the units that Numbers reads. NaN is NULL.
func (v *Vector) SetNumber(row int, x float64) {
	if math.IsNaN(x) {
		v.SetNull(row)
		return
	}
	switch v.Type.ID {
	case Double:
		values[float64](v)[row] = x
	case Float:
		values[float32](v)[row] = float32(x)
	case Decimal:
		v.setWhole(row, math.Round(x*math.Pow10(int(v.Type.Scale))))
	case TimestampS:
		v.setWhole(row, math.Floor(x/1e6))
	case TimestampMS:
		v.setWhole(row, math.Floor(x/1e3))
	case TimestampNS, TimeNS:
		values[int64](v)[row] = int64(x) * 1000
	default:
		v.setWhole(row, math.Round(x))
	}
}

func (v *Vector) setWhole(row int, x float64) {
	switch v.Type.storage() {
	case TinyInt, UTinyInt:
		values[uint8](v)[row] = uint8(int64(x))
	case SmallInt, USmallInt:
		values[uint16](v)[row] = uint16(int64(x))
	case Integer, UInteger:
		values[uint32](v)[row] = uint32(int64(x))
	case BigInt:
		values[int64](v)[row] = int64(min(x, 0x1p63-1024)) // the greatest float64 that fits
	case UBigInt:
		values[uint64](v)[row] = uint64(min(x, 0x1p64-2048))
	case HugeInt, UHugeInt:
		h := hugeInt{lower: uint64(math.Mod(math.Abs(x), 0x1p64)), upper: int64(uint64(math.Abs(x) / 0x1p64))}
		if x < 0 {
			if h.lower, h.upper = -h.lower, ^h.upper; h.lower == 0 {
				h.upper++
			}
		}
		values[hugeInt](v)[row] = h
	default:
		panic(fmt.Sprintf("type %d holds no number", v.Type.ID))
	}
}

type listEntry struct{ offset, length uint64 }

// SetLists writes every row of a List of structs, calling set for each element.
func SetLists[T any](v *Vector, lists [][]T, set func(fields []*Vector, at int, element T)) {
	total := 0
	for row, list := range lists {
		values[listEntry](v)[row] = listEntry{uint64(total), uint64(len(list))}
		total += len(list)
	}
	C.bn_list_vector_reserve(v.handle, C.uint64_t(total))
	C.bn_list_vector_set_size(v.handle, C.uint64_t(total))
	fields := newVector(C.bn_list_vector_get_child(v.handle), v.Type.Fields[0].Type, total).Fields()
	for row, list := range lists {
		for i, element := range list {
			set(fields, int(values[listEntry](v)[row].offset)+i, element)
		}
	}
}
