package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// openArrow copies each file to a spool, since DuckDB can scan Arrow only once and only with a build tag.
func (in *Input) openArrow(ctx context.Context) (*Relation, error) {
	parts, rows := make([]string, len(in.Files)), make([]int64, len(in.Files))
	orders := map[string][]string{}
	for i, f := range in.Files {
		var err error
		if parts[i], rows[i], err = in.spoolArrowFile(ctx, f, orders); err != nil {
			return nil, err
		}
	}
	relation, err := in.typed(ctx, "("+strings.Join(parts, " UNION ALL BY NAME ")+")", rows)
	if err != nil {
		return nil, err
	}
	relation.setOrders(orders)
	return relation, nil
}

func (in *Input) spoolArrowFile(ctx context.Context, f File, orders map[string][]string) (query string, rows int64, err error) {
	defer func() { // the library panics on some damaged buffers
		if cause := recover(); cause != nil {
			err = fault.Input("cannot read %s, whose Arrow data is damaged: %v", f.Path, cause)
		}
	}()
	if records := in.spec.Records; records != nil {
		return in.spoolArrow(ctx, f, records.Schema(), batchesOf(records), orders)
	}
	file, err := os.Open(f.local)
	if err != nil {
		return "", 0, unreadable(ctx, f, err)
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	if magic, _ := buffered.Peek(len(ipc.Magic)); string(magic) == string(ipc.Magic) {
		reader, err := ipc.NewFileReader(file)
		if err != nil {
			return "", 0, unreadable(ctx, f, err)
		}
		defer reader.Close()
		return in.spoolArrow(ctx, f, reader.Schema(), reader.Read, orders)
	}
	// A stream that is cut between two batches reads as a shorter one.
	var tail [4]byte
	info, err := file.Stat()
	if err != nil {
		return "", 0, unreadable(ctx, f, err)
	}
	if _, err := file.ReadAt(tail[:], info.Size()-4); err == nil && tail != [4]byte{} {
		in.note("%s has no end-of-stream mark, and may have been cut short", f.Path)
	}
	reader, err := ipc.NewReader(buffered)
	if err != nil {
		return "", 0, unreadable(ctx, f, err)
	}
	defer reader.Release()
	return in.spoolArrow(ctx, f, reader.Schema(), batchesOf(reader), orders)
}

// batchesOf returns a function that gives each batch in turn, and then io.EOF.
func batchesOf(records array.RecordReader) func() (arrow.RecordBatch, error) {
	return func() (arrow.RecordBatch, error) {
		if records.Next() {
			return records.RecordBatch(), nil
		}
		if err := records.Err(); err != nil {
			return nil, fmt.Errorf("the stream broke off: %s", err.Error()) // which must not pass for io.EOF
		}
		return nil, io.EOF
	}
}

func (in *Input) spoolArrow(
	ctx context.Context, f File, schema *arrow.Schema, next func() (arrow.RecordBatch, error), orders map[string][]string,
) (query string, rows int64, err error) {
	leaves := arrowLeaves(schema.Fields(), "", nil)
	if len(leaves) == 0 {
		return "", 0, fault.Input("%s has no columns", f.Path)
	} else if len(leaves) > MaxColumns {
		return "", 0, in.tooWide()
	}
	columns, names := make([]Column, len(leaves)), make([]string, len(leaves))
	for i, leaf := range leaves {
		names[i] = leaf.name
	}
	for i, name := range distinctNames(names) {
		columns[i] = Column{Name: name, SQLType: leaves[i].sqlType}
	}
	out, err := in.newSpool(columns)
	if err != nil {
		return "", 0, err
	}
	defer out.file.Close()
	for i, leaf := range leaves {
		if start := periodSQL(schema.Field(leaf.path[0]), columns[i].expression); start != "" {
			columns[i].expression = start
		}
	}
	for {
		batch, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", 0, unreadable(ctx, f, err)
		}
		if err := spoolBatch(ctx, out, leaves, batch); err != nil {
			return "", 0, err
		}
		addOrders(orders, batch)
		rows += batch.NumRows()
	}
	from, err := out.finish()
	return selectFrom(append(columns, partitionColumns(f, names)...), from), rows, err
}

func spoolBatch(ctx context.Context, out *spool, leaves []arrowLeaf, batch arrow.RecordBatch) error {
	step := max(1, batchFields/len(leaves))
	values := make([]parquet.Value, 0, min(step, int(batch.NumRows())))
	for start := 0; start < int(batch.NumRows()); start += step {
		for i, leaf := range leaves {
			read := arrowReader(batch.Column(leaf.path[0]), leaf.path[1:])
			values = values[:0]
			for row := start; row < min(start+step, int(batch.NumRows())); row++ {
				values = append(values, read(row))
			}
			if err := out.write(i, values); err != nil {
				return err
			}
		}
		if err := errors.Join(ctx.Err(), out.endBatch()); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// partitionColumns gives a file's folders as constants, typed as DuckDB types them for Parquet.
func partitionColumns(f File, taken []string) (columns []Column) {
	for _, key := range f.partition {
		if slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, key.name) }) {
			continue
		}
		value := duck.Literal(key.value)
		if n, err := strconv.ParseInt(key.value, 10, 64); err == nil && strconv.FormatInt(n, 10) == key.value {
			value += "::BIGINT"
		} else if _, err := time.Parse(time.DateOnly, key.value); err == nil {
			value += "::DATE"
		} else if key.value == "" {
			value = "NULL"
		}
		columns, taken = append(columns, Column{Name: key.name, expression: value}), append(taken, key.name)
	}
	return columns
}
