package rowfile

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

func TestFooterTellsUnknownStatisticsFromZero(t *testing.T) {
	for _, want := range []*statistics{
		nil,
		{Max: thrift.New([]byte("z"))},
		{Min: thrift.New([]byte{}), Nulls: thrift.New[int64](0), MaxIsExact: thrift.New(false), MinIsExact: thrift.New(true)},
	} {
		var file bytes.Buffer
		f := footer{Groups: []rowGroup{{Chunks: []columnChunk{{Pages: chunkPages{Bytes: 1, Statistics: want}}}}}}
		if err := f.write(&file); err != nil {
			t.Fatal(err)
		}
		read, err := readFooter(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil {
			t.Fatal(err)
		}
		if got := read.Groups[0].Chunks[0].Pages.Statistics; fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func FuzzFooter(f *testing.F) {
	type record struct {
		Name string `parquet:"name,dict"`
	}
	var seed bytes.Buffer
	if err := parquet.Write(&seed, []record{{"a"}, {"b"}}); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Add([]byte("\x00\x00\x00\x00" + magic))
	f.Fuzz(func(t *testing.T, file []byte) {
		size := int64(len(file))
		read, err := readFooter(bytes.NewReader(file), size)
		if err != nil || !(&Widening{Columns: []string{"name"}, Added: 1}).canCopy(read, size) {
			return
		}
		var written bytes.Buffer
		if err := read.write(&written); err != nil {
			t.Fatal(err)
		}
		again, err := readFooter(bytes.NewReader(written.Bytes()), int64(written.Len()))
		if err != nil {
			t.Fatal(err)
		}
		if len(again.Groups) != len(read.Groups) || again.Rows != read.Rows {
			t.Errorf("wrote %+v, and read back %+v", read, again)
		}
	})
}
