// Extension is the loadable DuckDB extension. `make extension` builds it as a shared library.
package main

/*
#include <stdbool.h>
#include <stdlib.h>

// A duckdb_extension_access.
typedef struct {
	void (*set_error)(void *info, const char *message);
	void **(*get_database)(void *info);
	void *(*get_api)(void *info, const char *version);
} bn_access;

static inline void bn_set_error(bn_access *a, void *info, const char *message) { a->set_error(info, message); }
static inline void **bn_get_database(bn_access *a, void *info) { return a->get_database(info); }
static inline void *bn_get_api(bn_access *a, void *info) { return a->get_api(info, "v1.5.6"); }
*/
import "C"

import (
	"unsafe"

	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/sql/internal/functions"
)

//export bn_init_c_api
func bn_init_c_api(info unsafe.Pointer, access *C.bn_access) C.bool {
	// Where either is nil, DuckDB has recorded why.
	table, database := C.bn_get_api(access, info), C.bn_get_database(access, info)
	if table == nil || database == nil {
		return false
	}
	capi.Use(table)
	if err := capi.WithConnection(*database, functions.Register); err != nil {
		message := C.CString(err.Error())
		defer C.free(unsafe.Pointer(message))
		C.bn_set_error(access, info, message)
		return false
	}
	return true
}

func main() {}
