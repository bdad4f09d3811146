package source

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// maxJSONDepth is how deep objects are opened into columns. Deeper ones stay nested.
const maxJSONDepth = 16

// A jsonKey is a key's place in the tree of all the objects read.
type jsonKey struct {
	name     string
	column   int // -1 until it has had a value
	children map[string]*jsonKey
}

// A jsonReader flattens objects into rows. It walks text that encoding/json has found valid, since
// decoding to maps is several times slower and loses the order of the keys.
type jsonReader struct {
	*grid
	root jsonKey
	rest string
	// twice is a key that the current object has more than once.
	twice string
}

// readJSON reads an object a line, or else an array of objects, or objects laid out over many lines.
func (in *Input) readJSON(ctx context.Context, f File, text *textFile, g *grid) error {
	j := &jsonReader{grid: g}
	if name := strings.ToLower(f.Path); !strings.Contains(name, ".jsonl") && !strings.Contains(name, ".ndjson") {
		document, err := wholeDocument(text)
		if err != nil {
			return unreadable(ctx, f, err)
		}
		if document != "" {
			return j.readDocument(document)
		}
	}
	if in.spec.From != "" {
		return fault.Input("%s has no lists under keys for %s to choose among", f.Path, fault.Option("from"))
	}
	head, _ := text.Peek(text.Size())
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	first = bytes.TrimSpace(first)
	if bytes.HasPrefix(first, []byte("[")) || string(first) == "{" {
		return j.readStream(ctx, f, text, first[0] == '[')
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxRecordBytes)
	lines.Split(scanAnyLines)
	for line := int64(1); lines.Scan(); line++ {
		if object := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); len(object) > 0 {
			if err := j.row(object, line); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fault.Input("%s has a line of over 32 MiB, and is not one valid object of up to 256 MiB; write one object a row", f.Path)
	} else if err != nil {
		return unreadable(ctx, f, err)
	}
	return nil
}

// scanAnyLines is bufio.ScanLines that also ends a line at a lone CR.
func scanAnyLines(data []byte, atEOF bool) (int, []byte, error) {
	n, line, err := bufio.ScanLines(data, atEOF)
	if line == nil && len(data) > 1 {
		line = data[:len(data)-1]
	}
	if i := bytes.IndexByte(line, '\r'); i >= 0 {
		return i + 1, line[:i], nil
	}
	if n == 0 {
		line = nil
	}
	return n, line, err
}

func (j *jsonReader) readStream(ctx context.Context, f File, text io.Reader, array bool) error {
	j.at.Unit = "object"
	limited := &io.LimitedReader{R: text, N: 2 * maxRecordBytes}
	decoder := json.NewDecoder(limited)
	var number int64
	broken := func(err error) error {
		if limited.N == 0 {
			err = errors.New("it is longer than the limit of 32 MiB")
		}
		return unreadable(ctx, f, fmt.Errorf("the JSON breaks off at object %d: %w", number+1, err))
	}
	if array {
		if _, err := decoder.Token(); err != nil {
			return broken(err)
		}
	}
	for ; decoder.More(); number++ {
		var object json.RawMessage
		if err := decoder.Decode(&object); err != nil {
			return broken(err)
		}
		if err := j.row(object, number+1); err != nil {
			return err
		}
		limited.N = 2 * maxRecordBytes
	}
	if array {
		if _, err := decoder.Token(); err != nil {
			return broken(err)
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return fault.Input("%s goes on after its last object; write one object a line, or one array of them", f.Path)
	}
	return nil
}

func (j *jsonReader) row(object []byte, line int64) error {
	text := string(object)
	if !json.Valid(object) {
		if text = quoteNonFinite(text); !json.Valid([]byte(text)) {
			return j.reject(line, "is not valid JSON")
		}
	}
	if text[0] != '{' {
		return j.reject(line, "is not a JSON object")
	}
	j.rest, j.twice = text, ""
	if err := j.object(&j.root, 1); err != nil {
		return err
	}
	if j.twice != "" {
		return j.reject(line, "has the key %q twice", j.twice)
	}
	return j.endRow(line)
}

// quoteNonFinite makes strings of the NaN and Infinity that Python writes.
func quoteNonFinite(text string) string {
	quote := strings.NewReplacer("NaN", `"NaN"`, "-Infinity", `"-Infinity"`, "Infinity", `"Infinity"`)
	var out strings.Builder
	for text != "" {
		bare, _, _ := strings.Cut(text, `"`)
		end := len(bare) + stringLength(text[len(bare):])
		out.WriteString(quote.Replace(bare) + text[len(bare):end])
		text = text[end:]
	}
	return out.String()
}

// stringLength measures the JSON string that text starts with, quotes included.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// peek passes over white space and punctuation, and returns the next byte that matters.
func (j *jsonReader) peek() byte {
	for j.rest[0] <= ' ' || j.rest[0] == ',' || j.rest[0] == ':' {
		j.rest = j.rest[1:]
	}
	return j.rest[0]
}

func (j *jsonReader) advance(n int) (text string) {
	text, j.rest = j.rest[:n], j.rest[n:]
	return text
}

func (j *jsonReader) text() string {
	quoted := j.advance(stringLength(j.rest))
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	quoted, _ = typing.Clean(quoted)
	_ = json.Unmarshal([]byte(quoted), &text) // the whole object is valid
	return text
}

// nested returns the array or object that comes next, as it is written.
func (j *jsonReader) nested() string {
	for i, depth := 0, 0; ; i++ {
		switch j.rest[i] {
		case '"':
			i += stringLength(j.rest[i:]) - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth == 0 {
				return j.advance(i + 1)
			}
		}
	}
}

func (j *jsonReader) object(parent *jsonKey, depth int) error {
	for j.advance(1); j.peek() != '}'; {
		if err := j.member(parent.child(j.text()), depth); err != nil {
			return err
		}
	}
	j.advance(1)
	return nil
}

// member reads the value that comes next into a key's column, or into those of its own members.
func (j *jsonReader) member(key *jsonKey, depth int) error {
	switch next := j.peek(); {
	case next == '{' && depth < maxJSONDepth:
		return j.object(key, depth+1)
	case next == '{' || next == '[':
		return j.value(key, j.nested(), "JSON")
	case next == '"':
		return j.value(key, j.text(), "")
	}
	return j.value(key, fieldOf(j.bare()), "")
}

// bare returns the number, boolean or null that comes next.
func (j *jsonReader) bare() string { return j.advance(strings.IndexAny(j.rest, ",}] \t\r\n")) }

func (k *jsonKey) child(name string) *jsonKey {
	child := k.children[name]
	if child == nil {
		if k.children == nil {
			k.children = map[string]*jsonKey{}
		}
		clean, _ := typing.Clean(strings.ReplaceAll(name, "\x00", ""))
		if clean == "" {
			clean = "column"
		}
		if k.name != "" {
			clean = k.name + "." + clean
		}
		child = &jsonKey{name: strings.Clone(clean), column: -1}
		k.children[strings.Clone(name)] = child
	}
	return child
}

func (j *jsonReader) value(key *jsonKey, text, opaque string) error {
	// Keys that differ only in letter case share a column, unless one object has both.
	for n := 1; key.column < 0; n++ {
		name := key.name
		if n > 1 {
			name = fmt.Sprintf("%s_%d", name, n)
		}
		column, err := j.column(name)
		if err != nil {
			return err
		}
		if !j.isSet(column) {
			key.column = column
		}
	}
	if j.isSet(key.column) {
		j.twice = key.name
		return nil
	}
	if j.set(key.column, text); opaque != "" {
		j.columns[key.column].opaque = opaque
	}
	return nil
}
