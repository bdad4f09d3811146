package capi

// #include "calls.h"
import "C"

import "unsafe"

// An ID is a duckdb_type.
type ID int

// The types that the functions tell apart.
const (
	Boolean     ID = 1
	TinyInt     ID = 2
	SmallInt    ID = 3
	Integer     ID = 4
	BigInt      ID = 5
	UTinyInt    ID = 6
	USmallInt   ID = 7
	UInteger    ID = 8
	UBigInt     ID = 9
	Float       ID = 10
	Double      ID = 11
	Timestamp   ID = 12
	Date        ID = 13
	Time        ID = 14
	Interval    ID = 15
	HugeInt     ID = 16
	Varchar     ID = 17
	Blob        ID = 18
	Decimal     ID = 19
	TimestampS  ID = 20
	TimestampMS ID = 21
	TimestampNS ID = 22
	Enum        ID = 23
	List        ID = 24
	Struct      ID = 25
	UUID        ID = 27
	TimeTZ      ID = 30
	TimestampTZ ID = 31
	UHugeInt    ID = 32
	Any         ID = 34
	Null        ID = 36
	TimeNS      ID = 39
)

// A Type is a logical type.
type Type struct {
	ID ID
	// Width and Scale are a Decimal's.
	Width, Scale uint8
	// Fields are a Struct's fields, or a List's one element.
	Fields []Field
	// index is the integer type in which an Enum is held.
	index ID
}

// A Field is a named part of a struct or a table.
type Field struct {
	Name string
	Type Type
}

// storage returns the type in which the values are held.
func (t Type) storage() ID {
	switch t.ID {
	case Enum:
		return t.index
	case Boolean:
		return UTinyInt
	case Date:
		return Integer
	case Timestamp, TimestampS, TimestampMS, TimestampNS, TimestampTZ, Time, TimeNS:
		return BigInt
	case Decimal:
		switch {
		case t.Width <= 4:
			return SmallInt
		case t.Width <= 9:
			return Integer
		case t.Width <= 18:
			return BigInt
		}
		return HugeInt
	}
	return t.ID
}

// with lends DuckDB's form of the type to use.
func (t Type) with(use func(C.ref)) {
	handle := t.create()
	defer C.bn_drop_logical_type(handle)
	use(handle)
}

func (t Type) create() (handle C.ref) {
	switch t.ID {
	case Decimal:
		return C.bn_create_decimal_type(C.uint8_t(t.Width), C.uint8_t(t.Scale))
	case List:
		t.Fields[0].Type.with(func(element C.ref) { handle = C.bn_create_list_type(element) })
		return handle
	case Struct:
		types, names := make([]C.ref, len(t.Fields)), make([]C.str, len(t.Fields))
		for i, field := range t.Fields {
			types[i], names[i] = field.Type.create(), C.CString(field.Name)
			defer C.bn_drop_logical_type(types[i])
			defer C.free(unsafe.Pointer(names[i]))
		}
		return C.bn_create_struct_type(unsafe.SliceData(types), unsafe.SliceData(names), C.uint64_t(len(types)))
	}
	return C.bn_create_logical_type(C.int(t.ID))
}

// takeType reads and destroys one of DuckDB's types. It leaves a List's element out.
func takeType(handle C.ref) Type {
	defer C.bn_drop_logical_type(handle)
	t := Type{ID: ID(C.bn_get_type_id(handle))}
	switch t.ID {
	case Decimal:
		t.Width, t.Scale = uint8(C.bn_decimal_width(handle)), uint8(C.bn_decimal_scale(handle))
	case Enum:
		t.index = ID(C.bn_enum_internal_type(handle))
	case Struct:
		t.Fields = make([]Field, C.bn_struct_type_child_count(handle))
		for i := range t.Fields {
			t.Fields[i].Name = takeString(C.bn_struct_type_child_name(handle, C.uint64_t(i)))
			t.Fields[i].Type = takeType(C.bn_struct_type_child_type(handle, C.uint64_t(i)))
		}
	}
	return t
}
