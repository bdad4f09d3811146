package source

import (
	"context"
	"errors"
	"io"
	"strings"
	"unsafe"
)

// A splitter cuts CSV into records. Unlike encoding/csv, it takes a bare quote in an unquoted field and
// spaces around a quoted one while still refusing an unclosed quote, knows CR as a line end, and can go
// on from the line after a malformed record's first.
type splitter struct {
	r         io.Reader // nil once it has ended
	delimiter byte
	// runs says that any run of spaces and tabs is one delimiter.
	runs bool
	quoting
	blockSize int
	// text is what has been read and not consumed. The fields are parts of it.
	text         string
	line         int64 // the number of lines consumed
	fields       []string
	quotedFields int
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
		return record{fields: s.fields, line: s.lastLine + 1, spans: s.line - s.lastLine, quoted: s.quotedFields}, nil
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
	text := s.text
	s.fields, s.quotedFields = s.fields[:0], 0
	for i := 0; ; i++ {
		start := s.skipSpaces(i)
		switch {
		case s.runs && len(s.fields) > 0 && s.endsLine(start):
			return afterLineEnd(text, start), ""
		case start < len(text) && text[start] == s.mark() && !s.none:
			if i, flaw = s.quotedField(start); flaw != "" {
				return i, flaw
			}
		default:
			i = s.bareField(start)
		}
		if s.endsLine(i) {
			return afterLineEnd(text, i), ""
		}
	}
}

func (s *splitter) endsLine(i int) bool {
	return i == len(s.text) || s.text[i] == '\n' || s.text[i] == '\r'
}

func (s *splitter) endsField(i int) bool {
	return s.endsLine(i) || s.text[i] == s.delimiter || (s.runs && s.text[i] == '\t')
}

func (s *splitter) skipSpaces(i int) int {
	for i < len(s.text) && (s.text[i] == ' ' || s.text[i] == '\t') && (s.runs || s.text[i] != s.delimiter) {
		i++
	}
	return i
}

// bareField reads a field that is not in quotes, and returns where it ends.
func (s *splitter) bareField(start int) (end int) {
	text, delimiter := s.text, s.delimiter
	if !s.runs && !s.backslash { // most files, which are worth a loop of their own
		for end = start; end < len(text) && text[end] != delimiter && text[end] != '\n' && text[end] != '\r'; {
			end++
		}
		s.fields = append(s.fields, text[start:end])
		return end
	}
	for end = start; !s.endsField(end); end++ {
		if s.escapes(end) {
			end++
		}
	}
	s.fields = append(s.fields, s.unescape(text[start:end]))
	return end
}

// escapes reports whether a backslash stands at i, and has a character after it.
func (s *splitter) escapes(i int) bool { return s.backslash && s.text[i] == '\\' && i+1 < len(s.text) }

// unescape drops the backslashes that keep a character from ending a field. Others stay, as in \N.
func (s *splitter) unescape(field string) string {
	if !s.backslash || !strings.Contains(field, `\`) {
		return field
	}
	escaped := string([]byte{'\\', '"', '\'', '\n', '\r', s.delimiter})
	plain := make([]byte, 0, len(field))
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+1 < len(field) && strings.IndexByte(escaped, field[i+1]) >= 0 {
			i++
		}
		plain = append(plain, field[i])
	}
	return string(plain)
}

// quotedField reads the field whose opening quote is at start, and returns where it ends.
func (s *splitter) quotedField(start int) (end int, flaw string) {
	text, mark := s.text, s.mark()
	doubled := false
	for end = start + 1; ; end++ {
		if end >= len(text) {
			return len(text), neverClosed
		}
		if s.escapes(end) {
			end++
		} else if text[end] == mark {
			if end++; end == len(text) || text[end] != mark {
				break
			}
			doubled = true
		}
	}
	field := text[start+1 : end-1]
	if quote := text[start : start+1]; doubled {
		field = strings.ReplaceAll(field, quote+quote, quote)
	}
	s.fields = append(s.fields, s.unescape(field))
	s.quotedFields++
	if !s.runs {
		end = s.skipSpaces(end)
	}
	if !s.endsField(end) {
		if n := strings.IndexAny(text[end:], "\r\n"); n >= 0 {
			return afterLineEnd(text, end+n), strayText
		}
		return len(text), strayText
	}
	return end, ""
}

const (
	neverClosed = "has a quote that is never closed"
	strayText   = `has text after a closing quote (a quote inside a quoted field is written "", unless quote is set)`
)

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
	s.sniff(in.spec.Quote)
	if s.delimiter == ' ' && in.spec.Delimiter == "" {
		in.note(`%s was split at its spaces; if it has one column, set delimiter to ","`, g.at.File)
	}
	if s.none && in.spec.Quote == "" {
		in.note("the quotes in %s were read as part of its fields", g.at.File)
	}
	g.delimiter, g.sharesMarkers = s.delimiter, true
	sheet := sheet{grid: g, next: func() (record, error) {
		r, err := s.next()
		if err != nil && !errors.Is(err, io.EOF) {
			err = unreadable(ctx, f, err)
		}
		return r, err
	}}
	return sheet.read()
}
