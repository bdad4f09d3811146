package source

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unsafe"
)

// A splitter cuts CSV into records. Unlike encoding/csv, it takes a bare quote in an unquoted field and
// spaces around a quoted one while still refusing an unclosed quote, knows CR as a line end, and can go
// on from the line after a malformed record's first.
type splitter struct {
	r         io.Reader // nil once it has ended
	delimiter byte
	blockSize int
	// text is what has been read and not consumed. The fields are parts of it.
	text   string
	line   int64 // the number of lines consumed
	fields []string
	// last is the text from the start of the last record.
	last     string
	lastLine int64
}

// csvBlockBytes is read at a time. The first block is also what the delimiter is judged by.
const csvBlockBytes = 1 << 20

func (s *splitter) fill() error {
	block := make([]byte, len(s.text)+max(s.blockSize, len(s.text)))
	kept := copy(block, s.text)
	for kept < len(block) {
		n, err := s.r.Read(block[kept:])
		if kept += n; errors.Is(err, io.EOF) {
			s.r = nil
			break
		} else if err != nil {
			return err
		}
	}
	s.text = unsafe.String(unsafe.SliceData(block), kept) // the block is never written again
	return nil
}

// next returns a record whose fields last until the next call, or io.EOF.
func (s *splitter) next() (record, error) {
	for {
		if s.text == "" && s.r == nil {
			return record{}, io.EOF
		}
		size, flaw := s.split()
		if size >= len(s.text) && s.r != nil { // the record, or its line end, may go on
			if len(s.text) < maxRecordBytes {
				if err := s.fill(); err != nil {
					return record{}, err
				}
				continue
			}
			if !strings.ContainsAny(s.text, "\r\n") {
				return record{}, errors.New("a line is longer than the limit of 32 MiB")
			}
			flaw = "has a quote that is not closed within 32 MiB"
		}
		s.last, s.lastLine = s.text, s.line
		if flaw != "" {
			s.resume()
			return record{line: s.line, flaw: flaw}, nil
		}
		s.line += countLines(s.text[:size])
		s.text = s.text[size:]
		return record{fields: s.fields, line: s.lastLine + 1, spans: s.line - s.lastLine}, nil
	}
}

// resume goes back to the second line of the last record.
func (s *splitter) resume() {
	end := strings.IndexAny(s.last, "\r\n")
	if end < 0 {
		end = len(s.last)
	}
	s.text, s.line = s.last[afterLineEnd(s.last, end):], s.lastLine+1
}

func afterLineEnd(text string, i int) int {
	if strings.HasPrefix(text[i:], "\r\n") {
		return i + 2
	}
	return min(i+1, len(text))
}

func countLines(record string) int64 {
	inner := strings.TrimSuffix(strings.TrimSuffix(record, "\n"), "\r")
	if strings.IndexByte(inner, '\n') < 0 && strings.IndexByte(inner, '\r') < 0 {
		return 1
	}
	return int64(1 + strings.Count(inner, "\n") + strings.Count(inner, "\r") - strings.Count(inner, "\r\n"))
}

// split reads the record at the start of text into fields, and returns how far it looked.
func (s *splitter) split() (size int, flaw string) {
	text, delimiter := s.text, s.delimiter
	s.fields = s.fields[:0]
	for i := 0; ; i++ {
		start := s.skipSpaces(i)
		if start < len(text) && text[start] == '"' {
			if i, flaw = s.quoted(start); flaw != "" {
				return i, flaw
			}
		} else {
			for i = start; i < len(text) && text[i] != delimiter && text[i] != '\n' && text[i] != '\r'; {
				i++
			}
			s.fields = append(s.fields, text[start:i])
		}
		if i == len(text) || text[i] != delimiter {
			return afterLineEnd(text, i), ""
		}
	}
}

func (s *splitter) skipSpaces(i int) int {
	for i < len(s.text) && (s.text[i] == ' ' || s.text[i] == '\t') && s.text[i] != s.delimiter {
		i++
	}
	return i
}

// quoted reads the field whose opening quote is at start, and returns where it ends.
func (s *splitter) quoted(start int) (end int, flaw string) {
	text := s.text
	for end = start + 1; ; end++ {
		n := strings.IndexByte(text[end:], '"')
		if n < 0 {
			return len(text), "has a quote that is never closed"
		}
		if end += n + 1; end == len(text) || text[end] != '"' {
			break
		}
	}
	s.fields = append(s.fields, strings.ReplaceAll(text[start+1:end-1], `""`, `"`))
	if end = s.skipSpaces(end); end < len(text) && text[end] != s.delimiter && text[end] != '\n' && text[end] != '\r' {
		if n := strings.IndexAny(text[end:], "\r\n"); n >= 0 {
			return afterLineEnd(text, end+n), strayText
		}
		return len(text), strayText
	}
	return end, ""
}

const strayText = `has text after a closing quote (a quote inside a quoted field is written "")`

// sniff picks the delimiter that cuts the most of the first records into one number of fields. A file
// that none cuts has one column.
func (s *splitter) sniff() byte {
	best, bestRows, bestWidth := byte(','), 0, 0
	for _, delimiter := range []byte("\x01\t;,|") {
		trial := splitter{text: s.text, delimiter: delimiter}
		var widths []int
		for len(widths) < headRecords {
			r, err := trial.next()
			if err != nil {
				break
			}
			if r.flaw != "" || slices.ContainsFunc(r.fields, func(c string) bool { return c != "" }) {
				widths = append(widths, len(r.fields))
			}
		}
		all := len(widths)
		widths = slices.DeleteFunc(widths, func(width int) bool { return width < 2 })
		width, rows := commonest(widths, 0)
		if 3*len(widths) >= all && (rows > bestRows || rows == bestRows && width > bestWidth && delimiter != ',') {
			best, bestRows, bestWidth = delimiter, rows, width
		}
	}
	return best
}

func (in *Input) readCSV(ctx context.Context, f File, text io.Reader, g *grid) error {
	s := &splitter{r: text, delimiter: in.spec.delimiter(), blockSize: int(min(csvBlockBytes, 4096+16*f.Size))}
	if err := s.fill(); err != nil {
		return unreadable(ctx, f, err)
	}
	// Excel takes a first line such as sep=; for the delimiter.
	if line := s.text; len(line) > 5 && strings.EqualFold(line[:4], "sep=") && (line[5] == '\r' || line[5] == '\n') {
		if s.text, s.line = line[afterLineEnd(line, 5):], 1; s.delimiter == 0 {
			s.delimiter = line[4]
		}
	}
	if s.delimiter == 0 {
		s.delimiter = s.sniff()
	}
	g.delimiter = s.delimiter
	sheet := sheet{grid: g, next: func() (record, error) {
		r, err := s.next()
		if err != nil && !errors.Is(err, io.EOF) {
			err = unreadable(ctx, f, err)
		}
		return r, err
	}}
	return sheet.read()
}
