package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// addedBuffer is how many bytes of the added columns DuckDB's threads may compute ahead: several row groups' worth.
const addedBuffer = 32 << 20

var errOtherLength = errors.New("the added columns are not as long as the file")

// addedColumns cuts the first columns of a query's result into row groups.
type addedColumns struct {
	rows    *duck.Rows
	builder *array.RecordBuilder
	// chunk is the one in hand, if any, and taken counts its rows that are in a group already.
	chunk   *duck.Chunk
	taken   int
	encoded bytes.Buffer
}

func newAddedColumns(rows *duck.Rows, columns int) (*addedColumns, error) {
	fields := make([]arrow.Field, columns)
	for i, name := range rows.Names()[:columns] {
		fields[i] = arrow.Field{Name: name, Nullable: true}
		switch api.ColumnType(rows.Result(), api.IdxT(i)) {
		case api.TypeDouble:
			fields[i].Type = arrow.PrimitiveTypes.Float64
		case api.TypeVarchar:
			fields[i].Type = arrow.BinaryTypes.String
		default:
			return nil, fmt.Errorf("the added column %q is neither a DOUBLE nor a VARCHAR", name)
		}
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	return &addedColumns{rows: rows, builder: builder}, nil
}

func (a *addedColumns) close() {
	if a.chunk != nil {
		a.chunk.Close()
	}
	a.builder.Release()
}

// encode returns the next rows as a Parquet file of one row group. The bytes last until the next call.
func (a *addedColumns) encode(rows int) ([]byte, error) {
	a.builder.Reserve(rows)
	for left := rows; left > 0; {
		if err := a.fetch(); err != nil {
			return nil, err
		}
		if a.chunk == nil {
			return nil, errOtherLength
		}
		end := min(a.chunk.Len(), a.taken+left)
		for i, column := range a.builder.Fields() {
			appendRows(column, a.chunk.Vector(i), a.taken, end)
		}
		left -= end - a.taken
		a.taken = end
	}
	// The group is written as one record, so that its pages do not depend on how DuckDB's threads cut the rows.
	record := a.builder.NewRecordBatch()
	defer record.Release()
	a.encoded.Reset()
	writer, err := newParquetWriter(&a.encoded, record.Schema(), math.MaxInt)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(writer.Write(record), writer.Close()); err != nil {
		return nil, err
	}
	return a.encoded.Bytes(), nil
}

// fetch takes in hand a chunk that has rows left, or none at the end.
func (a *addedColumns) fetch() (err error) {
	if a.chunk != nil {
		if a.taken < a.chunk.Len() {
			return nil
		}
		a.chunk.Close()
	}
	a.taken = 0
	a.chunk, err = a.rows.Next()
	return err
}

// checkEnd fails if any rows are left.
func (a *addedColumns) checkEnd() error {
	if err := a.fetch(); err != nil {
		return err
	}
	if a.chunk != nil {
		return errOtherLength
	}
	return nil
}

func appendRows(column array.Builder, v duck.Vector, start, end int) {
	numbers, isNumeric := column.(*array.Float64Builder)
	for row := start; row < end; row++ {
		switch {
		case !v.Valid(row):
			column.AppendNull()
		case isNumeric:
			numbers.Append(duck.Values[float64](v)[row])
		default:
			column.(*array.StringBuilder).Append(v.String(row))
		}
	}
}
