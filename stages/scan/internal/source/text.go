package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// maxRecordBytes bounds a CSV row or a JSON object. A longer one is nearly always an unclosed quote.
const maxRecordBytes = 32 << 20

// A textFile yields a file's text, unpacked, with no byte-order mark, and in UTF-8 unless it is in an
// 8-bit encoding that the user did not name.
type textFile struct {
	*bufio.Reader
	closers []io.Closer
}

func (t *textFile) Close() {
	for _, c := range t.closers {
		c.Close()
	}
}

func (t *textFile) wrap(r io.Reader) { t.Reader = bufio.NewReaderSize(r, 64<<10) }

func (t *textFile) starts(prefix string) bool {
	head, _ := t.Peek(len(prefix))
	return string(head) == prefix
}

func (in *Input) openText(ctx context.Context, f File) (*textFile, error) {
	file, err := os.Open(f.local)
	if err != nil {
		return nil, unreadable(ctx, f, err)
	}
	t := &textFile{closers: []io.Closer{file}}
	t.wrap(contextReader{ctx, file})
	if err := t.unpack(); err != nil {
		t.Close()
		return nil, unreadable(ctx, f, err)
	}
	if decoding := t.encoding(in.spec.Encoding); decoding != nil {
		t.wrap(decoding.NewDecoder().Reader(t.Reader))
	}
	for t.starts("\ufeff") {
		_, _ = t.Discard(len("\ufeff")) // they are in the buffer
	}
	if head, _ := t.Peek(4096); bytes.Count(head, []byte{0})*20 > len(head)+100 || t.starts("\xfd7zXZ") || t.starts("PAR1\x15") {
		t.Close()
		return nil, fault.Input("%s is neither text nor a known format; unpack or convert it, or set its encoding", f.Path)
	}
	return t, nil
}

// unreadable blames the file, unless the work was cancelled.
func unreadable(ctx context.Context, f File, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.Input("cannot read %s: %w", f.Path, err)
}

func (t *textFile) unpack() error {
	switch head, _ := t.Peek(10); {
	case t.starts("\x1f\x8b"):
		r, err := gzip.NewReader(t.Reader)
		if err != nil {
			return err
		}
		t.wrap(r)
	case t.starts("\x28\xb5\x2f\xfd"):
		r, err := zstd.NewReader(t.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		t.closers = append(t.closers, r.IOReadCloser())
		t.wrap(r)
	case t.starts("BZh") && bytes.HasSuffix(head, []byte("1AY&SY")):
		t.wrap(bzip2.NewReader(t.Reader))
	}
	return nil
}

// encoding trusts a byte-order mark, then the user, then the zero bytes that Latin text has in UTF-16.
func (t *textFile) encoding(name string) encoding.Encoding {
	little, big := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	head, _ := t.Peek(512)
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch named, _ := htmlindex.Get(name); {
	case t.starts("\xff\xfe\x00\x00"), t.starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case t.starts("\xff\xfe"):
		return little
	case t.starts("\xfe\xff"):
		return big
	case t.starts("\ufeff"), named == unicode.UTF8:
		return nil
	case named != nil:
		return named
	case zeros[1]*4 > len(head) && zeros[0]*8 < zeros[1]:
		return little
	case zeros[0]*4 > len(head) && zeros[1]*8 < zeros[0]:
		return big
	}
	return nil
}

// readText reads CSV, or JSON if the file's name leaves that open and it starts as JSON does.
func (in *Input) readText(ctx context.Context, f File, g *grid) error {
	text, err := in.openText(ctx, f)
	if err != nil {
		return err
	}
	defer text.Close()
	head, _ := text.Peek(4096)
	head = bytes.TrimLeft(head, "[ \t\r\n")
	isJSON := bytes.HasPrefix(head, []byte("{")) && bytes.HasPrefix(bytes.TrimSpace(head[1:]), []byte(`"`))
	if in.Format == formatJSON || isJSON && in.spec.Format == "" && formatByName(f.Path) == "" {
		return in.readJSON(ctx, f, text, g)
	}
	return in.readCSV(ctx, f, text, g)
}
