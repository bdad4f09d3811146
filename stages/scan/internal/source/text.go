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

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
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
	t.wrap(textutil.NewReader(t.Reader, in.spec.Encoding))
	for t.starts("\ufeff") {
		_, _ = t.Discard(len("\ufeff")) // they are in the buffer
	}
	if t.isBinary() {
		t.Close()
		return nil, fault.Input("%s is neither text nor a known format; unpack or convert it, "+
			"or set its encoding if it is UTF-16 with no byte-order mark (utf-16le or utf-16be)", f.Path)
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

// isBinary reports whether the decoded file starts as no table of text does. Zero bytes in the first line,
// or many of them, come of a binary format, of UTF-32, or of UTF-16 with no byte-order mark.
func (t *textFile) isBinary() bool {
	head, _ := t.Peek(4096)
	firstLine := head
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 {
		firstLine = head[:end]
	}
	manyZeros := bytes.Count(head, []byte{0})*20 > len(head)+100
	return manyZeros || bytes.Contains(firstLine, []byte{0}) || t.starts("\xfd7zXZ") || t.starts("PAR1\x15")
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
	formatIsOpen := in.spec.Format == "" && f.namedFormat() == ""
	if in.Format == formatJSON || (isJSON && formatIsOpen) {
		return in.readJSON(ctx, f, text, g)
	}
	return in.readCSV(ctx, f, text, g)
}
