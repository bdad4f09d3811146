package rowfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// arrowRows is the length of the records of an Arrow file.
const arrowRows = 1 << 14

// A Query is a SELECT whose rows go to a file, in order.
type Query struct {
	DB   *duck.DB
	Conn *duck.Conn
	SQL  string
	// Columns is about how many it gives, if that is known.
	Columns int
	// ShortGroups holds as few rows in memory as can be, for a larger file.
	ShortGroups bool
}

// Write runs the query into an empty file.
func (q Query) Write(ctx context.Context, format Format, out *os.File) error {
	switch {
	case format == Parquet:
		return q.toParquet(ctx, out.Name())
	case format.IsText():
		return Print(ctx, q.Conn, []string{q.SQL}, format, out)
	}
	return q.toArrow(ctx, format, out)
}

func (q Query) toParquet(ctx context.Context, path string) error {
	rows := groupRows(max(1, q.Columns))
	if q.ShortGroups {
		rows = minGroupRows
	}
	return q.Conn.Exec(ctx, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, ROW_GROUP_SIZE %d, USE_TMP_FILE false)",
		q.SQL, duck.Literal(path), rows))
}

// toArrow goes by way of Parquet, since DuckDB cannot write Arrow files without an extension.
func (q Query) toArrow(ctx context.Context, format Format, out *os.File) error {
	spool := filepath.Join(q.DB.TempDir(), "rows.parquet")
	if err := q.toParquet(ctx, spool); err != nil {
		return err
	}
	parquet, err := file.OpenParquetFile(spool, false)
	if err != nil {
		return err
	}
	defer parquet.Close()
	properties := pqarrow.ArrowReadProperties{BatchSize: arrowRows}
	if q.ShortGroups {
		properties.BatchSize = minGroupRows
	}
	reader, err := pqarrow.NewFileReader(parquet, properties, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	records, err := reader.GetRecordReader(ctx, nil, nil)
	if err != nil {
		return err
	}
	defer records.Release()
	buffer := bufio.NewWriter(out)
	writer, err := NewRecordWriter(format, buffer, records.Schema())
	if err != nil {
		return err
	}
	for err == nil && records.Next() {
		err = errors.Join(writer.Write(records.RecordBatch()), ctx.Err())
	}
	return errors.Join(err, records.Err(), writer.Close(), buffer.Flush())
}
