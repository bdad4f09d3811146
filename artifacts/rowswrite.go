package artifacts

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// rows.parquet is put together from parquet-go's encoders rather than by its writer, which would hash every
// value to find a dictionary that an arrowbn.Column already has. Each dictionary page is the column's sorted
// list of values, so a reader gets the codes back with no sorting or hashing either.

const (
	// pageRows keeps a page's scratch space in the processor's cache.
	pageRows = 1 << 15
	// fieldKey, followed by a column's name, is where the footer holds that column's Field.
	fieldKey = "tablebayes.field."
	magic    = "PAR1"
)

// A chunk is one encoded column. Its offsets count from its own start.
type chunk struct {
	storage storage
	pages   [][]byte
	meta    format.ColumnMetaData
}

func writeRows(ctx context.Context, w io.Writer, t *arrowbn.Table) error {
	if _, err := io.WriteString(w, magic); err != nil {
		return err
	}
	footer := format.FileMetaData{Version: 1, NumRows: int64(t.Rows()), CreatedBy: createdBy + " version 1(build 0)"}
	group := format.RowGroup{NumRows: footer.NumRows, FileOffset: int64(len(magic))}
	nodes := parquet.Group{}
	encoders := make([]pageEncoder, parallel.Workers())
	// Columns are encoded a few at a time, so that a wide table is not held twice over.
	for columns := range slices.Chunk(t.Columns, 4*parallel.Workers()) {
		chunks := make([]chunk, len(columns))
		err := parallel.For(ctx, len(columns), func(worker, i int) error {
			return chunks[i].encode(&encoders[worker], columns[i], t.Rows())
		})
		if err != nil {
			return err
		}
		for i, c := range chunks {
			for _, page := range c.pages {
				if _, err := w.Write(page); err != nil {
					return err
				}
			}
			field, err := json.Marshal(newFieldRow(&columns[i].Field))
			if err != nil {
				return err
			}
			footer.KeyValueMetadata = append(footer.KeyValueMetadata, format.KeyValue{Key: fieldKey + columns[i].Name, Value: string(field)})
			nodes[columns[i].Name] = parquet.Optional(c.storage.node)
			c.appendTo(&group)
		}
	}
	footer.RowGroups = append(footer.RowGroups, group)
	return writeFooter(w, &footer, nodes, t.Columns)
}

func (c *chunk) appendTo(group *format.RowGroup) {
	start := group.FileOffset + group.TotalCompressedSize
	if c.meta.DataPageOffset > 0 {
		c.meta.DictionaryPageOffset = start
	}
	c.meta.DataPageOffset += start
	group.Columns = append(group.Columns, format.ColumnChunk{MetaData: c.meta})
	group.TotalByteSize += c.meta.TotalUncompressedSize
	group.TotalCompressedSize += c.meta.TotalCompressedSize
}

// writeFooter takes the schema from an empty file that parquet-go writes, and puts it in the table's order.
func writeFooter(w io.Writer, footer *format.FileMetaData, nodes parquet.Group, columns []*arrowbn.Column) error {
	if len(nodes) != len(columns) {
		return errors.New("two columns have the same name")
	}
	var empty bytes.Buffer
	if err := parquet.NewWriter(&empty, parquet.NewSchema("rows", nodes)).Close(); err != nil {
		return err
	}
	file, err := parquet.OpenFile(bytes.NewReader(empty.Bytes()), int64(empty.Len()))
	if err != nil {
		return err
	}
	schema := file.Metadata().Schema
	footer.Schema = append(footer.Schema, schema[0])
	for _, c := range columns {
		leaf, _ := file.Schema().Lookup(c.Name)
		footer.Schema = append(footer.Schema, schema[1+leaf.ColumnIndex])
	}
	data, err := thrift.Marshal(new(thrift.CompactProtocol), footer)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...))
	return err
}

func errMisfit(column *arrowbn.Column) error {
	return fmt.Errorf("the codes of column %q do not fit the table", column.Name)
}

func (c *chunk) encode(encoder *pageEncoder, column *arrowbn.Column, rows int) error {
	if len(column.Codes) != rows {
		return errMisfit(column)
	}
	dictionary := c.chooseStorage(column)
	c.meta = format.ColumnMetaData{
		Type: format.Type(c.storage.node.Type().Kind()), PathInSchema: []string{column.Name},
		Codec: format.Snappy, NumValues: int64(rows), Encoding: []format.Encoding{format.Plain, format.RLE},
	}
	encoding := format.Plain
	if len(dictionary) > 0 {
		encoding = format.RLEDictionary
		c.meta.Encoding = append(c.meta.Encoding, encoding)
		page := format.DictionaryPageHeader{NumValues: int32(column.Distinct()), Encoding: format.Plain}
		header := format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(page)}
		if err := c.addPage(encoder, header, dictionary); err != nil {
			return err
		}
		c.meta.DataPageOffset = c.meta.TotalCompressedSize
	}
	for codes := range slices.Chunk(column.Codes, pageRows) {
		body, err := encoder.encode(column, codes, encoding)
		if err != nil {
			return err
		}
		page := format.DataPageHeader{
			NumValues: int32(len(codes)), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		}
		header := format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(page)}
		if err := c.addPage(encoder, header, body); err != nil {
			return err
		}
	}
	return nil
}

// chooseStorage returns the column's dictionary page. Booleans have none, since few readers accept one.
func (c *chunk) chooseStorage(column *arrowbn.Column) []byte {
	c.storage = storageOf(&column.Field)
	switch column.Kind {
	case arrowbn.Text:
		return plainTexts(column.Texts)
	case arrowbn.Boolean:
		return nil
	}
	dictionary, exact := c.storage.plain(column.Numbers)
	if !exact {
		c.storage = asDouble()
		dictionary, _ = c.storage.plain(column.Numbers)
	}
	return dictionary
}

// maxPageBytes leaves room under Parquet's 32-bit page sizes for data that grows when it is compressed.
const maxPageBytes = math.MaxInt32 / 2

func (c *chunk) addPage(e *pageEncoder, header format.PageHeader, body []byte) error {
	if len(body) > maxPageBytes {
		return fmt.Errorf("the distinct values of column %q take more than 1 GB; keep fewer rows, or exclude it", c.meta.PathInSchema[0])
	}
	e.packed = s2.EncodeSnappy(e.packed[:cap(e.packed)], body)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(e.packed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	if err != nil {
		return err
	}
	c.pages = append(c.pages, head, bytes.Clone(e.packed))
	c.meta.TotalUncompressedSize += int64(len(head) + len(body))
	c.meta.TotalCompressedSize += int64(len(head) + len(e.packed))
	return nil
}

// A pageEncoder holds one goroutine's scratch space for pages.
type pageEncoder struct {
	levels                [pageRows]byte
	indexes               [pageRows]int32
	body, encoded, packed []byte
}

// separate sets the levels, which say which rows have a value, and lists those rows' places in the dictionary.
// It also returns the highest code.
func (e *pageEncoder) separate(codes []uint32) (indexes []int32, highest uint32) {
	levels, n := e.levels[:len(codes)], 0
	for i, code := range codes {
		present := (uint64(code) + math.MaxUint32) >> 32 // 1 unless the code is 0, without a branch
		levels[i] = byte(present)
		e.indexes[n] = int32(code - 1)
		n += int(present)
		highest = max(highest, code)
	}
	return e.indexes[:n], highest
}

// encode returns a version 1 data page: which rows are NULL, and then the values of the others.
func (e *pageEncoder) encode(column *arrowbn.Column, codes []uint32, encoding format.Encoding) (_ []byte, err error) {
	indexes, highest := e.separate(codes)
	if int(highest) > column.Distinct() {
		return nil, errMisfit(column)
	}
	levels := parquet.RLE
	levels.BitWidth = 1
	if e.encoded, err = levels.EncodeLevels(e.encoded[:0], e.levels[:len(codes)]); err != nil {
		return nil, err
	}
	e.body = append(binary.LittleEndian.AppendUint32(e.body[:0], uint32(len(e.encoded))), e.encoded...)
	if encoding == format.RLEDictionary {
		// This is parquet.RLEDictionary, less the pass in which it finds the width.
		packer := parquet.RLE
		packer.BitWidth = bits.Len32(max(highest, 1) - 1)
		e.body = append(e.body, byte(packer.BitWidth))
		e.encoded, err = packer.EncodeInt32(e.encoded[:0], indexes)
	} else {
		// Without a dictionary the column is boolean, or has no values at all.
		e.encoded = append(e.encoded[:0], make([]byte, (len(indexes)+7)/8)...)
		for i, index := range indexes {
			if column.Numbers[index] != 0 {
				e.encoded[i/8] |= 1 << (i % 8)
			}
		}
	}
	e.body = append(e.body, e.encoded...)
	return e.body, err
}

// A placeRow is the same row's place in the source. Places mostly rise by one, so they take next to no room.
type placeRow struct {
	Place int64 `parquet:"place,delta"`
}

func writePlaces(w io.Writer, places []uint64) error {
	return writeTable(w, len(places), func(i int) placeRow { return placeRow{int64(places[i])} })
}
