package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
)

// A query may reach the data files of a Delta, Iceberg or Hudi table without its log, and so count deleted rows.
// Its text need not show that, since a path may be computed, or hidden in a view or a macro. So DuckDB is asked to
// log the files that it opens. The same list shows the Parquet files whose decimals it would misread.

// checkingFiles runs a query's statements, and refuses the query if it opened a file that it must not read.
func (in *Input) checkingFiles(ctx context.Context, run func() error) error {
	// The log has a line for each read too, so it is kept on disk.
	log := duck.Literal(filepath.Join(in.db.TempDir(), "opened.csv"))
	start := "CALL enable_logging('FileSystem', storage = 'file', storage_path = " + log + ")"
	if err := in.db.Exec(ctx, start); err != nil {
		return err
	}
	failure := run()
	if err := in.db.Exec(context.WithoutCancel(ctx), "CALL disable_logging()"); err != nil {
		return cmp.Or(failure, err)
	}
	// Such files often differ in their columns, so they may also be why a query failed.
	refusal := in.checkOpened(ctx)
	if errors.Is(refusal, fault.ErrInput) {
		return refusal
	}
	return cmp.Or(failure, refusal, in.db.Exec(ctx, "CALL truncate_duckdb_logs()"))
}

// openedFiles lists the paths in the log. Its messages look like JSON, but nothing in a path is escaped.
const openedFiles = `SELECT DISTINCT regexp_extract(message, '(?s)"path":"(.*)","op":"OPEN"', 1) AS path
FROM duckdb_logs WHERE ends_with(message, '"op":"OPEN"}') ORDER BY path`

func (in *Input) checkOpened(ctx context.Context) error {
	opened, err := in.db.Strings(ctx, openedFiles)
	if err != nil {
		return fmt.Errorf("cannot list the files that the query read: %w", err)
	}
	var paths []string
	for _, row := range opened {
		path, err := filepath.Abs(lake.LocalPath(row[0]))
		if err != nil {
			return err
		}
		isRemote := strings.Contains(lake.LocalPath(row[0]), "://")
		isScratch := strings.HasPrefix(row[0], in.db.TempDir())
		isSource := in.Snapshot != nil && in.Snapshot.ReadsInPlace(path)
		if !isRemote && !isScratch && !isSource {
			paths = append(paths, path)
		}
	}
	return cmp.Or(in.checkOpenedLogs(ctx, paths), in.checkOpenedDecimals(ctx, paths))
}

const queryInput = "the query's input"

func (in *Input) checkOpenedDecimals(ctx context.Context, paths []string) error {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue // a pipe cannot be read again
		}
		if format, _ := formatByContent(File{local: path}); format == formatParquet {
			files = append(files, duck.FileLiteral(path))
		}
	}
	if len(files) == 0 {
		return nil
	}
	return in.checkDecimals(ctx, queryInput, "["+strings.Join(files, ", ")+"]")
}

func (in *Input) checkOpenedLogs(ctx context.Context, paths []string) error {
	refusal := lake.CheckPlain(ctx, queryInput, paths)
	if refusal == nil {
		return nil
	}
	// DuckDB's own readers of these formats follow the log, and are loaded only by a query that calls them.
	const readers = "SELECT 1 FROM duckdb_extensions() WHERE loaded AND extension_name IN ('delta', 'iceberg')"
	loaded, err := in.db.Strings(ctx, readers)
	if err != nil || len(loaded) > 0 {
		return err
	}
	return refusal
}
