package rowfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A Widening says that a query's rows are those of a Parquet file, with some columns added at the end.
//
// Encoding and compressing the file's own columns again would be most of the work of writing such rows as Parquet.
// So each row group's pages are copied as they are, and those of the added columns are put after them.
type Widening struct {
	// File is the file's path, and Columns names its columns.
	File    string
	Columns []string
	// SQL selects the added columns, in the file's order. They are its first Added, and each is a DOUBLE or a VARCHAR.
	SQL   string
	Added int
}

// maxAddedValues bounds the added columns' values in one row group, since those are held in memory.
const maxAddedValues = 8 << 20

// understatesChunks matches the writers that left a dictionary's header out of its chunk's length.
var understatesChunks = regexp.MustCompile(`^parquet-mr($| version 1\.[0-2]\.)`)

// write writes the rows as Parquet. If the file's pages cannot be copied, it writes nothing and says so.
func (w *Widening) write(ctx context.Context, conn *duck.Conn, out io.Writer) (written bool, err error) {
	file, err := os.Open(w.File)
	if err != nil {
		return false, err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return false, err
	}
	source, err := readFooter(file, before.Size())
	if err != nil || !w.canCopy(source, before.Size()) {
		return false, nil // DuckDB may understand the footer, and otherwise it names the fault
	}
	rows, err := conn.Query(ctx, fmt.Sprintf("SET streaming_buffer_size = '%dB'; %s", addedBuffer, w.SQL))
	if err != nil {
		return false, err
	}
	defer rows.Close()
	added, err := newAddedColumns(rows, w.Added)
	if err != nil {
		return false, err
	}
	defer added.close()
	err = splice(out, file, source, added)
	after, statErr := os.Stat(w.File)
	unchanged := statErr == nil && os.SameFile(before, after) && before.ModTime().Equal(after.ModTime())
	if errors.Is(err, errOtherLength) || !unchanged {
		return false, fault.Input("%s does not hold the rows that it did at first; it is damaged or is being written", w.File)
	}
	return err == nil, err
}

// canCopy reports whether a file has the expected columns, none of them nested, in pages that would mean the same in
// another file.
func (w *Widening) canCopy(f *footer, size int64) bool {
	isNamed := func(element format.SchemaElement, name string) bool { return element.Name == name }
	isGeographic := func(property format.KeyValue) bool { return property.Key == "geo" } // it gives columns their types
	isUnknown := func(order format.ColumnOrder) bool { return order.Value == nil }
	switch {
	case len(f.Schema) == 0 || !slices.EqualFunc(f.Schema[1:], w.Columns, isNamed):
		return false
	case len(f.ColumnOrders) != 0 && len(f.ColumnOrders) != len(w.Columns):
		return false
	case slices.ContainsFunc(f.Properties, isGeographic) || slices.ContainsFunc(f.ColumnOrders, isUnknown):
		return false
	case f.Encryption != nil || understatesChunks.MatchString(f.CreatedBy):
		return false
	}
	isAstray := func(chunk columnChunk) bool {
		start, length := chunk.Pages.start(), chunk.Pages.Bytes
		return chunk.OtherFile != "" || start < int64(len(magic)) || length <= 0 || length > size-start
	}
	hasRows := false
	for _, group := range f.Groups {
		if group.Rows == 0 {
			continue
		}
		fits := 0 < group.Rows && group.Rows <= int64(maxAddedValues/w.Added)
		if !fits || len(group.Chunks) != len(w.Columns) || slices.ContainsFunc(group.Chunks, isAstray) {
			return false
		}
		hasRows = true
	}
	return hasRows
}

// splice writes a file with the source's columns and then the added ones.
func splice(out io.Writer, file io.ReaderAt, source *footer, added *addedColumns) error {
	w := &chunkWriter{out: bufio.NewWriterSize(out, 1<<20), offset: int64(len(magic))}
	put(w.out, magic)
	// The source's writer stays on record, since readers go by it to decide which statistics to trust.
	result := &footer{Version: source.Version, CreatedBy: source.CreatedBy}
	var last *footer
	for _, group := range source.Groups {
		if group.Rows == 0 {
			continue
		}
		encoded, err := added.encode(int(group.Rows))
		if err != nil {
			return err
		}
		pages := bytes.NewReader(encoded)
		if last, err = readFooter(pages, pages.Size()); err != nil {
			return err
		}
		widened := rowGroup{Rows: group.Rows, Offset: w.offset}
		if err := w.copy(&widened, file, group.Chunks); err != nil {
			return err
		}
		if err := w.copy(&widened, pages, last.Groups[0].Chunks); err != nil {
			return err
		}
		result.Groups = append(result.Groups, widened)
		result.Rows += group.Rows
	}
	if err := added.checkEnd(); err != nil {
		return err
	}
	result.Schema = slices.Concat(source.Schema, last.Schema[1:])
	result.Schema[0].NumChildren = thrift.New(int32(len(result.Schema) - 1))
	for i := range result.Schema {
		result.Schema[i].FieldID = 0 // the added columns have none, and a reader wants all or none
	}
	if len(source.ColumnOrders) > 0 {
		result.ColumnOrders = slices.Concat(source.ColumnOrders, last.ColumnOrders)
	}
	if err := result.write(w.out); err != nil {
		return err
	}
	return w.out.Flush()
}

// A chunkWriter copies column chunks into a file, and knows how far it has come.
type chunkWriter struct {
	out    *bufio.Writer
	offset int64
}

// copy writes some of another file's chunks, and adds them to a row group.
func (w *chunkWriter) copy(group *rowGroup, from io.ReaderAt, chunks []columnChunk) error {
	for _, chunk := range chunks {
		pages := chunk.Pages
		start := pages.start()
		if _, err := io.CopyN(w.out, io.NewSectionReader(from, start, pages.Bytes), pages.Bytes); err != nil {
			return err
		}
		pages.DataOffset += w.offset - start
		if pages.DictionaryOffset > 0 {
			pages.DictionaryOffset += w.offset - start
		}
		w.offset += pages.Bytes
		group.Chunks = append(group.Chunks, columnChunk{Pages: pages})
		group.PlainBytes += pages.PlainBytes
		group.Bytes += pages.Bytes
	}
	return nil
}
