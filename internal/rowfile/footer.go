package rowfile

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A footer is the part of a Parquet file's metadata that still holds when its column chunks move to another file.
// Decoding drops the rest, which is only hints: page indexes, Bloom filters and other programs' schemas.
//
// parquet-go's own types will not do, since they write a count of NULLs that was unknown as zero, and a reader would
// then skip rows that are NULL. The numbers of the fields are those of Parquet's parquet.thrift.
type footer struct {
	Version      int32                  `thrift:"1,required"`
	Schema       []format.SchemaElement `thrift:"2,required"`
	Rows         int64                  `thrift:"3,required"`
	Groups       []rowGroup             `thrift:"4,required"`
	Properties   []format.KeyValue      `thrift:"5,optional"`
	CreatedBy    string                 `thrift:"6,optional"`
	ColumnOrders []format.ColumnOrder   `thrift:"7,optional"`
	Encryption   *struct{}              `thrift:"8,optional"`
}

type rowGroup struct {
	Chunks     []columnChunk `thrift:"1,required"`
	PlainBytes int64         `thrift:"2,required"`
	Rows       int64         `thrift:"3,required"`
	Offset     int64         `thrift:"5,optional"`
	Bytes      int64         `thrift:"6,optional"`
}

type columnChunk struct {
	// OtherFile is set if the pages are not in the footer's file.
	OtherFile string `thrift:"1,optional"`
	// Offset is deprecated, and writers are to leave it zero.
	Offset int64      `thrift:"2,required"`
	Pages  chunkPages `thrift:"3,optional"`
}

type chunkPages struct {
	Type             format.Type             `thrift:"1,required"`
	Encodings        []format.Encoding       `thrift:"2,required"`
	Path             []string                `thrift:"3,required"`
	Codec            format.CompressionCodec `thrift:"4,required"`
	Values           int64                   `thrift:"5,required"`
	PlainBytes       int64                   `thrift:"6,required"`
	Bytes            int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
	Statistics       *statistics             `thrift:"12,optional"`
}

type statistics struct {
	SignedMax  thrift.Null[[]byte] `thrift:"1,optional"`
	SignedMin  thrift.Null[[]byte] `thrift:"2,optional"`
	Nulls      thrift.Null[int64]  `thrift:"3,optional"`
	Distinct   thrift.Null[int64]  `thrift:"4,optional"`
	Max        thrift.Null[[]byte] `thrift:"5,optional"`
	Min        thrift.Null[[]byte] `thrift:"6,optional"`
	MaxIsExact thrift.Null[bool]   `thrift:"7,optional"`
	MinIsExact thrift.Null[bool]   `thrift:"8,optional"`
}

// start is where the chunk's first page lies.
func (p *chunkPages) start() int64 {
	if p.DictionaryOffset > 0 {
		return min(p.DictionaryOffset, p.DataOffset)
	}
	return p.DataOffset
}

// A Parquet file starts with magic. It ends with its footer, the footer's length in four bytes, and magic again.
const (
	magic     = "PAR1"
	tailBytes = int64(4 + len(magic))
)

var errNoFooter = errors.New("the file does not end in a Parquet footer")

func readFooter(file io.ReaderAt, size int64) (*footer, error) {
	var tail [tailBytes]byte
	if _, err := file.ReadAt(tail[:], size-tailBytes); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) != magic || length > size-tailBytes {
		return nil, errNoFooter
	}
	encoded := make([]byte, length)
	if _, err := file.ReadAt(encoded, size-tailBytes-length); err != nil {
		return nil, err
	}
	f := new(footer)
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), encoded, f); err != nil {
		return nil, err
	}
	return f, nil
}

// write ends a file.
func (f *footer) write(w io.Writer) error {
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), f)
	if err != nil {
		return err
	}
	encoded = binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded)))
	_, err = w.Write(append(encoded, magic...))
	return err
}
