package capi

// #include "calls.h"
import "C"

import (
	"fmt"
	"io"
	"runtime/cgo"
)

// A Scalar is a function that gives one value a row. It is volatile, so that a prepared statement does not
// keep its first answer for good.
type Scalar struct {
	Name string
	// Signatures lists the parameters of each overload.
	Signatures [][]ID
	Result     Type
	// Run is called on many threads at once.
	Run func(*Call) error

	keepsClock bool // see KeepClock
}

// A Call is one chunk of rows for a Scalar.
type Call struct {
	Rows      int
	Arguments []*Vector
	Result    *Vector
	Scan      *Scan
}

// A Scan is one thread's run of calls from one place in a statement.
type Scan struct {
	Session Session
	// State is the function's own. It is closed when the scan ends.
	State io.Closer
}

// Close ends the scan.
func (s *Scan) Close() error {
	defer s.Session.close()
	if s.State == nil {
		return nil
	}
	return s.State.Close()
}

// Register adds the function to the connection's database.
func (s *Scalar) Register(connection Connection) error {
	set := C.bn_create_scalar_function_set(cString(s.Name))
	defer C.bn_drop_scalar_function_set(set)
	for _, signature := range s.Signatures {
		function := C.bn_create_scalar_function()
		C.bn_scalar_function_set_name(function, cString(s.Name))
		for _, id := range signature {
			Type{ID: id}.with(func(t C.ref) { C.bn_scalar_function_add_parameter(function, t) })
		}
		s.Result.with(func(t C.ref) { C.bn_scalar_function_set_return_type(function, t) })
		C.bn_scalar_function_set_volatile(function)
		C.bn_scalar_function_set_extra_info(function, newHandle(s), C.bnRelease)
		C.bn_scalar_function_set_function(function, C.bnScalarRun)
		C.bn_scalar_function_set_init(function, C.bnScalarStart)
		if s.keepsClock {
			C.bn_scalar_function_set_bind(function, C.bnKeepClock)
		}
		C.bn_add_scalar_function_to_set(set, function)
		C.bn_drop_scalar_function(function)
	}
	return registered(s.Name, C.bn_register_scalar_function_set(C.ref(connection), set))
}

func registered(name string, state C.int) error {
	if state != 0 {
		return fmt.Errorf("DuckDB refused to add the function %s; the database may have one of that name already", name)
	}
	return nil
}

func newHandle(value any) C.uintptr_t { return C.uintptr_t(cgo.NewHandle(value)) }

//export bnRelease
func bnRelease(handle C.uintptr_t) {
	// DuckDB calls this from a destructor, which has no way to report a failure.
	guard("", func(C.str) {}, func() error {
		defer cgo.Handle(handle).Delete()
		if closer, ok := cgo.Handle(handle).Value().(io.Closer); ok {
			return closer.Close()
		}
		return nil
	})
}

//export bnScalarStart
func bnScalarStart(info C.ref) {
	context := new(C.ref)
	C.bn_scalar_function_init_get_client_context(info, context)
	C.bn_scalar_function_init_set_state(info, newHandle(&Scan{Session: Session{*context}}), C.bnRelease)
}

//export bnScalarRun
func bnScalarRun(info, input, output C.ref) {
	s := cgo.Handle(C.bn_scalar_function_get_extra_info(info)).Value().(*Scalar)
	guard(s.Name, func(message C.str) { C.bn_scalar_function_set_error(info, message) }, func() error {
		rows := int(C.bn_data_chunk_get_size(input))
		if rows == 0 {
			return nil
		}
		call := &Call{Rows: rows, Arguments: chunkVectors(input, rows), Result: newVector(output, s.Result, rows)}
		call.Scan = cgo.Handle(C.bn_scalar_function_get_state(info)).Value().(*Scan)
		return s.Run(call)
	})
}
