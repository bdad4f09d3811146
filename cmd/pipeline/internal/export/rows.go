package export

import (
	"bufio"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/rowfile"
)

// batchValues is how many values are drawn at a time: a few megabytes, and a small part of a second.
const batchValues = 1 << 18

// Rows is a number of synthetic rows that are yet to be drawn.
type Rows struct {
	Network *arrowbn.Network
	Sampler *arrowbn.Sampler
	Count   int64
}

// Write writes the rows as they are drawn.
func (r Rows) Write(ctx context.Context, format rowfile.Format, w io.Writer) error {
	if format.IsText() {
		return r.print(format, bufio.NewWriterSize(untilDone{ctx, w}, 1<<16))
	}
	writer, err := rowfile.NewRecordWriter(format, w, r.Sampler.Schema())
	if err != nil {
		return err
	}
	batch := int64(batchValues / len(r.Network.Nodes()))
	for left := r.Count; left > 0; left -= batch {
		if err := ctx.Err(); err != nil {
			return err
		}
		record, err := r.Sampler.Record(memory.DefaultAllocator, int(min(left, batch)))
		if err != nil {
			return err
		}
		err = writer.Write(record)
		record.Release()
		if err != nil {
			return err
		}
	}
	return writer.Close()
}

func (r Rows) print(format rowfile.Format, w *bufio.Writer) error {
	nodes := r.Network.Nodes()
	header, fields := make([]rowfile.Field, len(nodes)), make([]rowfile.Field, len(nodes))
	for i, node := range nodes {
		header[i] = rowfile.Field{Text: node.Variable.Name, Quoted: true}
	}
	printer := rowfile.NewPrinter(format, w, header)
	for range r.Count {
		row, err := r.Sampler.Next()
		if err != nil {
			return err
		}
		for i, value := range row {
			fields[i] = spell(format, &nodes[i].Variable.Field, value)
		}
		printer.Row(fields)
		if _, err := w.Write(nil); err != nil { // the writer's first error
			return err
		}
	}
	printer.End()
	return w.Flush()
}

// spell quotes all text in CSV, and all but numbers and booleans in JSON.
func spell(format rowfile.Format, f *arrowbn.Field, v arrowbn.Value) rowfile.Field {
	if v.Null {
		return rowfile.Field{Null: true}
	}
	text := f.Format(v)
	if f.TimeZone != "" {
		text += f.Instant(v.Number).Format("-07:00") // without it, an hour of each autumn is ambiguous
	}
	isDate := f.Kind == arrowbn.Date || f.Kind == arrowbn.Timestamp || f.Kind == arrowbn.Time
	return rowfile.Field{Text: text, Quoted: f.Kind == arrowbn.Text || (isDate && format == rowfile.JSON)}
}
