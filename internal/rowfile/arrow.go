package rowfile

/*
#include <stdint.h>
#include <stdlib.h>

// DuckDB's Go bindings have these two only under a build tag, which a plain `go install` lacks. Each returns a
// duckdb_error_data.
void *duckdb_to_arrow_schema(void *options, void *types, void *names, uint64_t columns, void *schema);
void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *array);
*/
import "C"

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// toArrow goes by way of Parquet, for which DuckDB turns its own types into common ones. Straight from the query, a
// large UHUGEINT would come out negative, and a BIGNUM or a BIT as DuckDB's inner bytes.
func (q Query) toArrow(ctx context.Context, format Format, out io.Writer) error {
	spool := filepath.Join(q.DB.TempDir(), "rows.parquet")
	if err := q.toParquet(ctx, spool); err != nil {
		return err
	}
	rows, err := q.Conn.Query(ctx, "FROM read_parquet("+duck.FileLiteral(spool)+", hive_partitioning = false)")
	if err != nil {
		return err
	}
	defer rows.Close()
	options := api.ResultGetArrowOptions(rows.Result())
	defer api.DestroyArrowOptions(&options)
	schema, err := arrowSchema(options, rows)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(out, 64<<10)
	writer, err := NewRecordWriter(format, buffer, schema)
	if err != nil {
		return err
	}
	err = rows.Each(func(chunk *duck.Chunk) error {
		record, err := arrowRecord(options, chunk, schema)
		if err != nil {
			return err
		}
		defer record.Release()
		return writer.Write(record)
	})
	if err != nil {
		return err
	}
	return errors.Join(writer.Close(), buffer.Flush())
}

func arrowSchema(options api.ArrowOptions, rows *duck.Rows) (*arrow.Schema, error) {
	count := len(rows.Names())
	types, names := make([]api.LogicalType, count), make([]unsafe.Pointer, count)
	for i, name := range rows.Names() {
		types[i] = api.ColumnLogicalType(rows.Result(), api.IdxT(i))
		names[i] = unsafe.Pointer(C.CString(name))
	}
	defer func() {
		for i := range count {
			api.DestroyLogicalType(&types[i])
			api.Free(names[i])
		}
	}()
	exported := C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowSchema{})))
	defer api.Free(exported)
	failure := C.duckdb_to_arrow_schema(
		options.Ptr, unsafe.Pointer(&types[0]), unsafe.Pointer(&names[0]), C.uint64_t(count), exported)
	if err := conversionError(failure); err != nil {
		return nil, err
	}
	return cdata.ImportCArrowSchema((*cdata.CArrowSchema)(exported))
}

// arrowRecord returns a record that owns its memory, and that the caller releases.
func arrowRecord(options api.ArrowOptions, chunk *duck.Chunk, schema *arrow.Schema) (arrow.RecordBatch, error) {
	exported := C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowArray{})))
	defer api.Free(exported)
	if err := conversionError(C.duckdb_data_chunk_to_arrow(options.Ptr, chunk.Handle().Ptr, exported)); err != nil {
		return nil, err
	}
	return cdata.ImportCRecordBatchWithSchema((*cdata.CArrowArray)(exported), schema)
}

// conversionError words a duckdb_error_data, and frees it.
func conversionError(failure unsafe.Pointer) error {
	data := api.ErrorData{Ptr: failure}
	defer api.DestroyErrorData(&data)
	if failure == nil || !api.ErrorDataHasError(data) {
		return nil
	}
	return fmt.Errorf("converting the rows to Arrow: %s", api.ErrorDataMessage(data))
}
