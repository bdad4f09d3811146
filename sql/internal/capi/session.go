package capi

// #include "calls.h"
import "C"

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"
)

// A Session is the connection whose statement calls a function.
type Session struct{ context C.ref }

func (s Session) close() { C.bn_drop_client_context(s.context) }

// Began returns when the session's transaction began, which without BEGIN is when its statement did.
//
// The C API has no name for a statement, and calls a function afresh in each of its steps and threads. What they all
// share is the value of now(), so that expression is kept once, and evaluated in the session that asks.
func (s Session) Began() (time.Time, error) {
	value := new(C.ref)
	if _, err := takeError(C.bn_expression_fold(s.context, now.expression, value)); err != nil {
		return time.Time{}, fmt.Errorf("DuckDB cannot tell when the statement began: %w", err)
	}
	defer C.bn_drop_value(*value)
	return time.UnixMicro(int64(C.bn_get_int64(*value))), nil
}

// now is the bound expression that Began evaluates.
var now struct {
	sync.Mutex
	expression C.ref
}

// KeepClock must precede any call of Began. DuckDB hands out expressions only as a function's arguments, so the first
// database of a process gets a function whose one use is to be bound.
func KeepClock(connection Connection) error {
	now.Lock()
	defer now.Unlock()
	if now.expression != nil {
		return nil
	}
	clock := &Scalar{
		Name: "tablebayes_clock", Signatures: [][]ID{{BigInt}}, Result: Type{ID: BigInt}, keepsClock: true,
		Run: func(*Call) error { return errors.New("this function is for the extension's own use") },
	}
	if err := clock.Register(connection); err != nil {
		return err
	}
	C.bn_query(C.ref(connection), cString("DESCRIBE SELECT tablebayes_clock(system.main.epoch_us(system.main.now()))"), nil)
	if now.expression == nil {
		return errors.New("DuckDB cannot bind now(), by which the functions tell one statement from the next")
	}
	return nil
}

// bnKeepClock is called within KeepClock. Any later call finds the expression kept.
//
//export bnKeepClock
func bnKeepClock(info C.ref) {
	if now.expression == nil {
		now.expression = C.bn_scalar_function_bind_get_argument(info, 0)
	}
}

// Restricted reports whether the session may read only its allowed directories and paths.
func (s Session) Restricted() bool {
	value := C.bn_client_context_get_config_option(s.context, cString("enable_external_access"), nil)
	if value == nil {
		return true
	}
	defer C.bn_drop_value(value)
	return takeString(C.bn_get_varchar(value)) != "true"
}

// The values of duckdb_file_flag and duckdb_error_type that TryOpen needs.
const (
	readFlag        = 1
	permissionError = 34
)

// A refusal is DuckDB's word that its settings forbid a file.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == fs.ErrPermission }

// TryOpen has DuckDB open a file as the session's own SQL would, so that DuckDB alone judges its settings. Where they
// forbid the file, the error matches fs.ErrPermission.
func (s Session) TryOpen(path string) error {
	files, options := C.bn_client_context_get_file_system(s.context), C.bn_create_file_open_options()
	defer C.bn_drop_file_system(files)
	defer C.bn_drop_file_open_options(options)
	C.bn_file_open_options_set_flag(options, readFlag, true)
	handle := new(C.ref)
	if C.bn_file_system_open(files, cString(path), options, handle) == 0 {
		C.bn_destroy_file_handle(handle)
		return nil
	}
	kind, err := takeError(C.bn_file_system_error_data(files))
	switch {
	case err == nil:
		return fmt.Errorf("DuckDB cannot open %s", path)
	case kind == permissionError:
		return refusal{err}
	}
	return err
}

// takeError reads and frees a duckdb_error_data, which may be nil or hold no error.
func takeError(data C.ref) (kind int, err error) {
	if data == nil {
		return 0, nil
	}
	defer C.bn_drop_error_data(data)
	if !C.bn_error_data_has_error(data) {
		return 0, nil
	}
	return int(C.bn_error_data_error_type(data)), errors.New(C.GoString(C.bn_error_data_message(data)))
}
