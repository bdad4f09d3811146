// Package rowfile writes rows in each format that a command offers, from Arrow records, from text or from a query.
package rowfile

import (
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A Format is a way to write rows.
type Format string

// The formats.
const (
	Table       Format = "table"
	CSV         Format = "csv"
	JSON        Format = "json" // one object a line
	Parquet     Format = "parquet"
	ArrowFile   Format = "arrow"
	ArrowStream Format = "arrows"
)

var byExtension = map[string]Format{
	".txt": Table, ".csv": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON,
	".parquet": Parquet, ".arrow": ArrowFile, ".feather": ArrowFile, ".arrows": ArrowStream,
}

// FormatOf picks the format by a file's extension.
func FormatOf(path string) (Format, error) {
	format, ok := byExtension[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return "", fault.Input("the output %q must end in one of %s", path,
			strings.Join(slices.Sorted(maps.Keys(byExtension)), ", "))
	}
	return format, nil
}

// Validate refuses a name that is no format's.
func (f Format) Validate() error {
	if !slices.Contains(slices.Collect(maps.Values(byExtension)), f) {
		return fault.Input("the format is %q; the choices are table, csv, json, parquet, arrow and arrows", f)
	}
	return nil
}

// IsText tells the formats of a Printer from those of a RecordWriter.
func (f Format) IsText() bool { return f == Table || f == CSV || f == JSON }

// A RecordWriter writes Arrow records. Close ends the format, and leaves the writer beneath open.
type RecordWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

// NewRecordWriter starts a file in a format that is not text.
func NewRecordWriter(format Format, w io.Writer, schema *arrow.Schema) (RecordWriter, error) {
	switch format {
	case ArrowFile:
		return ipc.NewFileWriter(w, ipc.WithSchema(schema))
	case ArrowStream:
		return ipc.NewWriter(w, ipc.WithSchema(schema)), nil
	}
	return newParquetWriter(w, schema, groupRows(schema.NumFields()))
}

// A row group is held whole in memory, so a wide table gets shorter ones: of about groupValues values.
const (
	groupValues  = 3 << 20
	minGroupRows = 2048
	maxGroupRows = 122_880
)

func groupRows(columns int) int { return min(maxGroupRows, max(minGroupRows, groupValues/columns)) }
