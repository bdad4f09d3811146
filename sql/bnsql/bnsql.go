// Package bnsql adds the bn_ functions to a DuckDB that the program embeds through duckdb-go.
package bnsql

/*
#cgo CFLAGS: -I${SRCDIR}/../internal/capi
#include "api.h"

#define BN_DECLARE(slot, result, name, parameters, arguments) result duckdb_##name parameters;
BN_API(BN_DECLARE)

#define BN_LINK(slot, result, name, parameters, arguments) [slot] = duckdb_##name,
static void *linked[BN_SLOTS] = {BN_API(BN_LINK)};
static void *bn_linked(void) { return linked; }

*/
import "C"

import (
	"database/sql"
	"reflect"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/sql/internal/functions"
)

// Register adds the functions to the database of a duckdb-go connection. All its connections then have
// them, until it is closed.
func Register(conn *sql.Conn) error {
	return conn.Raw(func(driverConn any) error {
		// The driver exports no handle, and its own way to add functions is thirty times slower.
		if value := reflect.Indirect(reflect.ValueOf(driverConn)); value.Kind() == reflect.Struct {
			if field := value.FieldByName("conn"); field.IsValid() && field.Type() == reflect.TypeFor[bindings.Connection]() {
				return RegisterHandle(bindings.Connection{Ptr: field.FieldByName("Ptr").UnsafePointer()})
			}
		}
		return fault.Input("the connection is a %T; open it with github.com/duckdb/duckdb-go/v2, and no wrapper", driverConn)
	})
}

// RegisterHandle is Register for a program that calls DuckDB's C bindings itself.
func RegisterHandle(conn bindings.Connection) error {
	if conn.Ptr == nil {
		return fault.Input("the connection is closed")
	}
	capi.Use(C.bn_linked())
	return functions.Register(capi.Connection(conn.Ptr))
}
