package export

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/csvtext"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// batchCells is how many values are drawn at a time: a few megabytes, and a small part of a second.
const batchCells = 1 << 18

// Rows is a number of synthetic rows that are yet to be drawn.
type Rows struct {
	Network *arrowbn.Network
	Sampler *arrowbn.Sampler
	Count   int64
}

// A RowFormat writes rows as they are drawn.
type RowFormat func(Rows, context.Context, io.Writer) error

// RowFormatOf picks the format by a file's extension.
func RowFormatOf(path string) (RowFormat, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".parquet":
		return Rows.Parquet, nil
	case ".arrow", ".feather":
		return Rows.ArrowFile, nil
	case ".arrows":
		return Rows.ArrowStream, nil
	case ".csv":
		return Rows.CSV, nil
	case ".jsonl", ".ndjson":
		return Rows.JSONLines, nil
	}
	return nil, fault.Input("cannot tell the format of %q; end its name in .parquet, .arrow, .arrows, .csv or .jsonl", path)
}

type recordWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

func (r Rows) records(ctx context.Context, w recordWriter) error {
	batch := int64(batchCells / len(r.Network.Nodes()))
	for left := r.Count; left > 0 && ctx.Err() == nil; left -= batch {
		record, err := r.Sampler.Record(memory.DefaultAllocator, int(min(left, batch)))
		if err != nil {
			return err
		}
		err = w.Write(record)
		record.Release()
		if err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return w.Close()
}

// ArrowFile writes the Arrow IPC file format.
func (r Rows) ArrowFile(ctx context.Context, w io.Writer) error {
	writer, err := ipc.NewFileWriter(w, ipc.WithSchema(r.Sampler.Schema()))
	if err != nil {
		return err
	}
	return r.records(ctx, writer)
}

// ArrowStream writes the Arrow IPC stream format.
func (r Rows) ArrowStream(ctx context.Context, w io.Writer) error {
	return r.records(ctx, ipc.NewWriter(w, ipc.WithSchema(r.Sampler.Schema())))
}

// CSV writes a header and the rows. Text is always in quotes, so that an empty text differs from NULL.
func (r Rows) CSV(ctx context.Context, w io.Writer) error {
	var header []string
	for _, node := range r.Network.Nodes() {
		header = append(header, csvtext.Quoted(node.Variable.Name))
	}
	if _, err := io.WriteString(w, strings.Join(header, ",")+"\n"); err != nil {
		return err
	}
	return r.lines(ctx, w, "", "\n", func(_ int, f *arrowbn.Field, v arrowbn.Value) string {
		switch {
		case v.Null:
			return ""
		case f.Kind == arrowbn.Text:
			return csvtext.Quoted(v.Text)
		}
		return spell(f, v)
	})
}

// JSONLines writes one object a row.
func (r Rows) JSONLines(ctx context.Context, w io.Writer) error {
	quote := func(text string) string {
		quoted, _ := json.Marshal(text) // a string always marshals
		return string(quoted)
	}
	var keys []string
	for _, node := range r.Network.Nodes() {
		keys = append(keys, quote(node.Variable.Name)+":")
	}
	return r.lines(ctx, w, "{", "}\n", func(i int, f *arrowbn.Field, v arrowbn.Value) string {
		switch {
		case v.Null:
			return keys[i] + "null"
		case f.Kind == arrowbn.Number || f.Kind == arrowbn.Integer || f.Kind == arrowbn.Boolean:
			return keys[i] + spell(f, v)
		}
		return keys[i] + quote(spell(f, v))
	})
}

// spell gives an instant its offset, without which an hour of each autumn is ambiguous.
func spell(f *arrowbn.Field, v arrowbn.Value) string {
	if f.TimeZone != "" {
		return f.Format(v) + f.Instant(v.Number).Format("-07:00")
	}
	return f.Format(v)
}

func (r Rows) lines(ctx context.Context, w io.Writer, start, end string, cell func(int, *arrowbn.Field, arrowbn.Value) string) error {
	out, nodes := bufio.NewWriterSize(untilDone{ctx, w}, 1<<16), r.Network.Nodes()
	for range r.Count {
		row, err := r.Sampler.Next()
		if err != nil {
			return err
		}
		line, separator := out.AvailableBuffer(), start
		for i, v := range row {
			line, separator = append(append(line, separator...), cell(i, &nodes[i].Variable.Field, v)...), ","
		}
		if _, err := out.Write(append(line, end...)); err != nil {
			return err
		}
	}
	return out.Flush()
}
