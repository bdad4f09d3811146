package duck

import (
	"context"
	"math/bits"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"
)

// Rows is a result that is computed as it is read, in the query's order.
type Rows struct {
	ctx     context.Context
	result  *api.Result // allocated apart, since C may not be handed memory that holds Go pointers
	names   []string
	unwatch func()
	owned   *Conn
	ended   bool
}

// Names returns the names of the result's columns.
func (r *Rows) Names() []string { return r.names }

// Result returns the C API's result, for its types.
func (r *Rows) Result() *api.Result { return r.result }

// Next returns the next chunk, or nil at the end. The caller closes it, on any goroutine.
func (r *Rows) Next() (*Chunk, error) {
	if err := r.ctx.Err(); err != nil || r.ended {
		return nil, err
	}
	handle := api.FetchChunk(*r.result)
	if handle.Ptr != nil {
		return &Chunk{handle: handle, rows: int(api.DataChunkGetSize(handle))}, nil
	}
	r.ended = true
	if message := api.ResultError(r.result); message != "" {
		return nil, failure(r.ctx, message)
	}
	return nil, r.ctx.Err()
}

// Each visits the remaining chunks, and closes each after its visit.
func (r *Rows) Each(visit func(*Chunk) error) error {
	for {
		chunk, err := r.Next()
		if chunk == nil {
			return err
		}
		err = visit(chunk)
		chunk.Close()
		if err != nil {
			return err
		}
	}
}

// Close drops the rest of the result.
func (r *Rows) Close() {
	if r.unwatch == nil {
		return
	}
	r.unwatch()
	r.unwatch = nil
	api.DestroyResult(r.result)
	if r.owned != nil {
		r.owned.Close()
	}
}

// ChunkRows is the most rows that a chunk has.
const ChunkRows = 2048

// A Chunk is some rows in DuckDB's memory.
type Chunk struct {
	handle api.DataChunk
	rows   int
}

// Len returns the number of rows.
func (c *Chunk) Len() int { return c.rows }

// Handle returns the C API's chunk, for nested values.
func (c *Chunk) Handle() api.DataChunk { return c.handle }

// Close frees the chunk, and with it every vector and string read from it.
func (c *Chunk) Close() { api.DestroyDataChunk(&c.handle) }

// Vector returns one column of the chunk.
func (c *Chunk) Vector(column int) Vector {
	handle := api.DataChunkGetVector(c.handle, api.IdxT(column))
	v := Vector{data: api.VectorGetData(handle), rows: c.rows}
	if mask := api.VectorGetValidity(handle); mask != nil {
		v.validity = unsafe.Slice((*uint64)(mask), (c.rows+63)/64)
	}
	return v
}

// A Vector is a view of a column in a chunk. It does not know its type: the query must settle that.
type Vector struct {
	data     unsafe.Pointer
	validity []uint64
	rows     int
}

// Len returns the number of rows.
func (v Vector) Len() int { return v.rows }

// Valid reports whether a row is not NULL.
func (v Vector) Valid(row int) bool { return v.validity == nil || v.validity[row>>6]>>(row&63)&1 != 0 }

// Nulls yields the rows that are NULL, in order.
func (v Vector) Nulls(yield func(row int) bool) {
	for i, word := range v.validity {
		for nulls := ^word; nulls != 0; nulls &= nulls - 1 {
			row := 64*i + bits.TrailingZeros64(nulls)
			if row >= v.rows || !yield(row) {
				return
			}
		}
	}
}

// A string takes stringBytes in a vector. It is a 4-byte length, and then either up to longestInlined bytes padded
// with zeros, or a 4-byte prefix and a pointer.
const (
	stringBytes    = 16
	longestInlined = 12
)

// String returns a valid row of a VARCHAR or BLOB vector without copying it. Clone it to keep it.
func (v Vector) String(row int) string {
	entry := unsafe.Add(v.data, row*stringBytes)
	length := *(*uint32)(entry)
	if length <= longestInlined {
		return unsafe.String((*byte)(unsafe.Add(entry, 4)), length)
	}
	return unsafe.String(*(**byte)(unsafe.Add(entry, 8)), length)
}

// Packed returns such a row as the vector holds it. Equal strings have equal heads. A short string is all in its
// head and tail, and the tail of any other means nothing.
func (v Vector) Packed(row int) (head, tail uint64, short bool) {
	entry := unsafe.Add(v.data, row*stringBytes)
	words := (*[2]uint64)(entry)
	return words[0], words[1], *(*uint32)(entry) <= longestInlined
}

// Values returns a vector of fixed-size values, where T matches its type: int32 for DATE, int64 for
// TIMESTAMP and TIME, uint8 for BOOLEAN. NULL rows hold anything.
func Values[T uint8 | int32 | int64 | float32 | float64](v Vector) []T {
	return unsafe.Slice((*T)(v.data), v.rows)
}
