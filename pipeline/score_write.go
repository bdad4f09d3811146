package pipeline

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/sql/bnsql"
)

const (
	// To keep the rows in order, DuckDB holds back what its threads finish early, up to a share of its
	// memory limit. Without one from the user, it gets scoringMemory and scoringPerThread for each thread.
	scoringMemory    = 256 << 20
	scoringPerThread = 128 << 20
	// A row group is held whole, so a wide table gets shorter ones: of about groupCells values.
	groupCells   = 3 << 20
	maxGroupRows = 122_880
	arrowRows    = 1 << 16
)

// A scoring is a query that is ready to be written out.
type scoring struct {
	db       *duck.DB
	query    string
	rows     int64
	columns  int
	progress func(done, total int64)
}

func (s scoring) toParquet(ctx context.Context, path string) error {
	conn, err := s.db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := bnsql.RegisterHandle(conn.Handle()); err != nil {
		return err
	}
	settings := "SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0"
	if o := s.db.Options(); o.MemoryLimit == 0 {
		settings += fmt.Sprintf("; SET memory_limit = '%dB'", scoringMemory+scoringPerThread*int64(o.Threads))
	}
	if err := conn.Exec(ctx, settings); err != nil {
		return err
	}
	defer s.report(conn)()
	return conn.Exec(ctx, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, ROW_GROUP_SIZE %d, USE_TMP_FILE false)",
		s.query, duck.Literal(path), min(maxGroupRows, max(2048, groupCells/s.columns))))
}

// report passes DuckDB's progress on until it is stopped.
func (s scoring) report(conn *duck.Conn) (stop func()) {
	if s.progress == nil {
		return func() {}
	}
	var watcher sync.WaitGroup
	stopped := make(chan struct{})
	watcher.Go(func() {
		for done := int64(0); ; {
			select {
			case <-stopped:
				return
			case <-time.After(200 * time.Millisecond):
				progress := bindings.QueryProgress(conn.Handle())
				percent, _, _ := bindings.QueryProgressTypeMembers(&progress)
				done = max(done, int64(percent/100*float64(s.rows)))
				s.progress(done, s.rows)
			}
		}
	})
	return func() {
		close(stopped)
		watcher.Wait()
	}
}

// toArrow goes by way of Parquet, since DuckDB cannot write Arrow files without an extension.
func (s scoring) toArrow(ctx context.Context, out *os.File, stream bool) error {
	spool := filepath.Join(s.db.TempDir(), "scored.parquet")
	if err := s.toParquet(ctx, spool); err != nil {
		return err
	}
	parquet, err := file.OpenParquetFile(spool, false)
	if err != nil {
		return err
	}
	defer parquet.Close()
	reader, err := pqarrow.NewFileReader(parquet, pqarrow.ArrowReadProperties{BatchSize: arrowRows}, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	records, err := reader.GetRecordReader(ctx, nil, nil)
	if err != nil {
		return err
	}
	defer records.Release()
	buffer := bufio.NewWriter(out)
	var writer interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
	if stream {
		writer = ipc.NewWriter(buffer, ipc.WithSchema(records.Schema()))
	} else if writer, err = ipc.NewFileWriter(buffer, ipc.WithSchema(records.Schema())); err != nil {
		return err
	}
	for err == nil && records.Next() {
		err = errors.Join(writer.Write(records.RecordBatch()), ctx.Err())
	}
	return errors.Join(err, records.Err(), writer.Close(), buffer.Flush())
}
