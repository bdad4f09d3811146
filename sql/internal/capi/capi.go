// Package capi adds functions to DuckDB through its C API, which it reaches by a table of function
// pointers. It links no DuckDB, so it serves both a program that embeds one and a loadable extension.
package capi

/*
#include "calls.h"

void *bn_slots[BN_SLOTS];

#define BN_COPY(slot, result, name, parameters, arguments) bn_slots[slot] = table[slot];
static void bn_copy_api(void **table) { BN_API(BN_COPY) }
*/
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/tablebayes/tablebayes/internal/fault"
)

var attach sync.Once

// Use takes the host's table of function pointers, laid out as in api.h. It must precede any other call.
func Use(table unsafe.Pointer) {
	attach.Do(func() { C.bn_copy_api((*unsafe.Pointer)(table)) })
}

// A Connection is a duckdb_connection.
type Connection unsafe.Pointer

// WithConnection runs work on a new connection to a duckdb_database.
func WithConnection(database unsafe.Pointer, work func(Connection) error) error {
	connection := new(C.ref)
	if C.bn_connect(C.ref(database), connection) != 0 {
		return errors.New("DuckDB refused a new connection")
	}
	defer C.bn_disconnect(connection)
	return work(Connection(*connection))
}

// cString returns text with a NUL after it, for the length of one call.
func cString(text string) C.str {
	return C.str(unsafe.Pointer(unsafe.StringData(text + "\x00")))
}

// takeString copies and frees a string that DuckDB allocated.
func takeString(text *C.char) string {
	defer C.bn_free(unsafe.Pointer(text))
	return C.GoString(text)
}

// guard runs work, and hands report the message of its error or its panic, which must not reach the host.
func guard(name string, report func(C.str), work func() error) {
	fail := func(message string) {
		report(cString(name + ": " + strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", `\0`), "\uFFFD")))
	}
	defer func() {
		if cause := recover(); cause != nil {
			fail(fmt.Sprint("internal error: ", cause))
		}
	}()
	if err := work(); err != nil {
		fail(fault.Spell(err, fault.Flag))
	}
}
