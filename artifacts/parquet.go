package artifacts

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

const (
	// batchRows is how many rows are converted and written at a time.
	batchRows = 1024
	// groupRows ends a row group, which the writer holds in memory until then.
	groupRows = 1 << 17
	// pageBytes ends a page. Snappy looks no further back, and each column's buffer is this large.
	pageBytes = 64 << 10
)

// quickSnappy writes the same format as parquet-go's codec, at the faster of the encoder's two settings.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// writeTable writes n rows, asking for each in turn. The bytes depend on the rows alone.
func writeTable[T any](w io.Writer, n int, row func(i int) T) error {
	writer := parquet.NewGenericWriter[T](w,
		parquet.Compression(quickSnappy{&parquet.Snappy}), parquet.PageBufferSize(pageBytes), parquet.DataPageVersion(1), parquet.DataPageStatistics(false),
		parquet.MaxRowsPerRowGroup(groupRows), parquet.CreatedBy(createdBy, "1", "0"))
	batch := make([]T, 0, min(n, batchRows))
	for i := range n {
		if batch = append(batch, row(i)); len(batch) < batchRows && i < n-1 {
			continue
		}
		if _, err := writer.Write(batch); err != nil {
			return err
		}
		batch = batch[:0]
	}
	return writer.Close()
}

// createdBy names the writer without the program's version, so that an upgrade changes no checksum.
const createdBy = "tablebayes"

func writeSlice[T any](w io.Writer, rows []T) error {
	return writeTable(w, len(rows), func(i int) T { return rows[i] })
}

func readSlice[T any](file *parquet.File) ([]T, error) {
	reader := parquet.NewGenericReader[T](file)
	defer reader.Close()
	// The footer's row count sizes nothing: only rows that were really read take memory.
	var rows []T
	for {
		rows = slices.Grow(rows, int(min(max(file.NumRows()-int64(len(rows)), 1), groupRows)))
		n, err := reader.Read(rows[len(rows):cap(rows)])
		rows = rows[:len(rows)+n]
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case int64(len(rows)) == file.NumRows():
			return orNil(rows), nil
		case n == 0:
			return nil, fmt.Errorf("it has %d rows, and says that it has %d", len(rows), file.NumRows())
		}
	}
}

// eachPage visits the pages of one leaf column. A page's memory is reused once visit returns.
func eachPage(file *parquet.File, path []string, visit func(parquet.Page) error) error {
	leaf, ok := file.Schema().Lookup(path...)
	if !ok {
		return fmt.Errorf("it has no column %q", path[0])
	}
	for _, group := range file.RowGroups() {
		if err := visitPages(group.ColumnChunks()[leaf.ColumnIndex].Pages(), visit); err != nil {
			return err
		}
	}
	return nil
}

func visitPages(pages parquet.Pages, visit func(parquet.Page) error) error {
	defer pages.Close()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		err = visit(page)
		parquet.Release(page)
		if err != nil {
			return err
		}
	}
}

// readNumbers returns the values of a leaf column that has no dictionary, without its NULLs.
func readNumbers[T any](file *parquet.File, values func(parquet.Page) []T, expected int, path ...string) ([]T, error) {
	var all []T
	err := eachPage(file, path, func(page parquet.Page) error {
		if all == nil && page.NumValues() > page.NumNulls() {
			all = make([]T, 0, expected)
		}
		all = append(all, values(page)...)
		return nil
	})
	return all, err
}

func doubles(page parquet.Page) []float64 { data := page.Data(); return data.Double() }
func int64s(page parquet.Page) []int64    { data := page.Data(); return data.Int64() }

// entries lists a map in the order of its keys, since Parquet's own maps would be written in any order.
func entries[V, E any](m map[string]V, entry func(string, V) E) []E {
	var list []E
	for _, key := range slices.Sorted(maps.Keys(m)) {
		list = append(list, entry(key, m[key]))
	}
	return list
}

func mapOf[V, E any](list []E, split func(E) (string, V)) map[string]V {
	if len(list) == 0 {
		return nil
	}
	m := make(map[string]V, len(list))
	for _, entry := range list {
		key, value := split(entry)
		m[key] = value
	}
	return m
}

func convert[A, B any](list []A, f func(A) B) []B {
	if len(list) == 0 {
		return nil
	}
	converted := make([]B, len(list))
	for i := range list {
		converted[i] = f(list[i])
	}
	return converted
}

func orNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// when returns value for an optional column, or NULL where it has no meaning.
func when[T any](meaningful bool, value *T) *T {
	if !meaningful {
		return nil
	}
	return value
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
