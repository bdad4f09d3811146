package source

import (
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/predicate"
)

// spoolGroupBytes bounds a row group, which both the writer and each of DuckDB's threads hold in memory.
const spoolGroupBytes = 16 << 20

// A spool is a temporary Parquet file whose columns hold only integers, doubles and bytes. SQL gives them
// their types back.
type spool struct {
	path    string
	file    *os.File
	writer  *parquet.GenericWriter[any]
	pending []int // bytes in each column since the last row group
}

// spooled returns how a SQL type is stored, and the expression that restores it from column %s.
func spooled(sqlType string) (node parquet.Node, restore string) {
	integer := parquet.Leaf(parquet.Int64Type)
	switch sqlType {
	case "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER":
		return integer, "%s::" + sqlType
	case "FLOAT", "DOUBLE":
		return parquet.Leaf(parquet.DoubleType), "%s::" + sqlType
	case "DATE":
		return integer, unlessInfinite(math.MaxInt32, "DATE '1970-01-01' + %[1]s::INTEGER")
	case "TIME":
		return integer, "make_timestamp(%s)::TIME"
	case "TIMESTAMP":
		return integer, unlessInfinite(math.MaxInt64, "make_timestamp(%[1]s)")
	case predicate.Zoned:
		return integer, unlessInfinite(math.MaxInt64, "make_timestamptz(%[1]s)")
	case "INTERVAL":
		return integer, "to_microseconds(%s)"
	case "BLOB":
		return parquet.Leaf(parquet.ByteArrayType), "%s"
	case "JSON":
		return parquet.String(), "coalesce(TRY_CAST(%[1]s AS JSON), to_json(%[1]s))"
	}
	return parquet.String(), "%s::" + sqlType
}

// unlessInfinite guards the restoring of a time, since DuckDB writes an infinite one as the greatest integer.
func unlessInfinite(greatest int64, restore string) string {
	const infinite = "WHEN %%[1]s >= %d THEN 'infinity' WHEN %%[1]s <= -%[1]d THEN '-infinity'"
	return "CASE " + fmt.Sprintf(infinite, greatest) + " ELSE " + restore + " END"
}

// newSpool starts a file for the columns, and sets their expressions.
func (in *Input) newSpool(columns []Column) (*spool, error) {
	prefix, path := in.scratch()
	group := parquet.Group{}
	options := []parquet.WriterOption{parquet.DefaultEncoding(&parquet.Plain), parquet.PageBufferSize(min(256<<10, spoolGroupBytes/len(columns)))}
	for i := range columns {
		name := fmt.Sprintf("%s_%06d", prefix, i) // a group sorts its fields by name
		node, restore := spooled(columns[i].SQLType)
		group[name], columns[i].expression = parquet.Optional(node), fmt.Sprintf(restore, name)
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, spoolError(err)
	}
	writer := parquet.NewGenericWriter[any](file, append(options, parquet.NewSchema("spool", group))...)
	return &spool{path: path, file: file, writer: writer, pending: make([]int, len(columns))}, nil
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write a temporary copy of the table; set TMPDIR to a directory with room: %w", err)
}

// write adds values to one column. Different columns may be written at once.
func (s *spool) write(column int, values []parquet.Value) error {
	bytes := 8 * len(values)
	for i, value := range values {
		defined := 1
		if value.IsNull() {
			defined = 0
		} else if value.Kind() == parquet.ByteArray {
			bytes += len(value.ByteArray())
		}
		values[i] = value.Level(0, defined, column)
	}
	s.pending[column] += bytes
	_, err := s.writer.ColumnWriters()[column].WriteRowValues(values)
	return spoolError(err)
}

// endBatch is called when every column has the same number of rows.
func (s *spool) endBatch() error {
	total := 0
	for _, bytes := range s.pending {
		total += bytes
	}
	if total < spoolGroupBytes {
		return nil
	}
	clear(s.pending)
	return spoolError(s.writer.Flush())
}

// finish closes the file, and returns the table that reads it.
func (s *spool) finish() (from string, err error) {
	err = spoolError(errors.Join(s.writer.Close(), s.file.Close()))
	return "read_parquet(" + duck.FileLiteral(s.path) + ", hive_partitioning = false)", err
}
