package capi

// #include "calls.h"
import "C"

import "runtime/cgo"

// A Table is a function that gives rows, on one thread.
type Table struct {
	Name       string
	Parameters []ID
	Named      map[string]ID
	// Bind is called as a statement is prepared.
	Bind func(Arguments) ([]Field, Start, error)
}

// Start begins one execution of a bound Table.
type Start func() (Fill, error)

// Fill writes the next rows, at most room, and returns how many. Zero ends the table.
type Fill func(columns []*Vector, room int) (int, error)

// FillFrom gives a row for each item.
func FillFrom[T any](items []T, set func(columns []*Vector, row int, item T)) Fill {
	return func(columns []*Vector, room int) (int, error) {
		rows := min(room, len(items))
		for row, item := range items[:rows] {
			set(columns, row, item)
		}
		items = items[rows:]
		return rows, nil
	}
}

// Arguments holds a Table's arguments, each cast to text.
type Arguments struct {
	Positional []string
	// Named has only those that were passed.
	Named map[string]string
	// Null says that some argument is NULL. Such a one is empty here.
	Null bool
	// Session lasts as long as the bound statement.
	Session Session
}

// Register adds the function to the connection's database.
func (t *Table) Register(connection Connection) error {
	function := C.bn_create_table_function()
	defer C.bn_drop_table_function(function)
	C.bn_table_function_set_name(function, cString(t.Name))
	for _, id := range t.Parameters {
		Type{ID: id}.with(func(logical C.ref) { C.bn_table_function_add_parameter(function, logical) })
	}
	for name, id := range t.Named {
		Type{ID: id}.with(func(logical C.ref) { C.bn_table_function_add_named_parameter(function, cString(name), logical) })
	}
	C.bn_table_function_set_extra_info(function, newHandle(t), C.bnRelease)
	C.bn_table_function_set_bind(function, C.bnTableBind)
	C.bn_table_function_set_init(function, C.bnTableStart)
	C.bn_table_function_set_function(function, C.bnTableFill)
	return registered(t.Name, C.bn_register_table_function(C.ref(connection), function))
}

func (t *Table) arguments(info C.ref) Arguments {
	arguments := Arguments{Named: map[string]string{}}
	take := func(value C.ref) string {
		defer C.bn_drop_value(value)
		if C.bn_is_null_value(value) {
			arguments.Null = true
			return ""
		}
		return takeString(C.bn_get_varchar(value))
	}
	for i := range t.Parameters {
		arguments.Positional = append(arguments.Positional, take(C.bn_bind_get_parameter(info, C.uint64_t(i))))
	}
	for name := range t.Named {
		if value := C.bn_bind_get_named_parameter(info, cString(name)); value != nil {
			arguments.Named[name] = take(value)
		}
	}
	return arguments
}

// A tableStep is what one of DuckDB's callbacks leaves for the next.
type tableStep struct {
	name  string
	start Start
	fill  Fill
}

// A boundTable is a tableStep that owns its session.
type boundTable struct {
	tableStep
	session Session
}

// Close is called when the statement is destroyed.
func (b boundTable) Close() error {
	b.session.close()
	return nil
}

//export bnTableBind
func bnTableBind(info C.ref) {
	t := cgo.Handle(C.bn_bind_get_extra_info(info)).Value().(*Table)
	guard(t.Name, func(message C.str) { C.bn_bind_set_error(info, message) }, func() error {
		context := new(C.ref)
		C.bn_table_function_get_client_context(info, context)
		arguments := t.arguments(info)
		arguments.Session = Session{*context}
		columns, start, err := t.Bind(arguments)
		if err != nil {
			arguments.Session.close()
			return err
		}
		for _, column := range columns {
			column.Type.with(func(logical C.ref) { C.bn_bind_add_result_column(info, cString(column.Name), logical) })
		}
		C.bn_bind_set_bind_data(info, newHandle(boundTable{tableStep{name: t.Name, start: start}, arguments.Session}), C.bnRelease)
		return nil
	})
}

//export bnTableStart
func bnTableStart(info C.ref) {
	step := cgo.Handle(C.bn_init_get_bind_data(info)).Value().(boundTable).tableStep
	guard(step.name, func(message C.str) { C.bn_init_set_error(info, message) }, func() (err error) {
		if step.fill, err = step.start(); err == nil {
			C.bn_init_set_init_data(info, newHandle(step), C.bnRelease)
		}
		return err
	})
}

//export bnTableFill
func bnTableFill(info, output C.ref) {
	step := cgo.Handle(C.bn_function_get_init_data(info)).Value().(tableStep)
	guard(step.name, func(message C.str) { C.bn_function_set_error(info, message) }, func() error {
		room := int(C.bn_vector_size())
		rows, err := step.fill(chunkVectors(output, room), room)
		C.bn_data_chunk_set_size(output, C.uint64_t(rows))
		return err
	})
}
