package batch

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// maxLine bounds a JSON line: several times two conditions of the greatest length.
const maxLine = 16 << 20

// An item is a question, or the reason why its row could not be read.
type item struct {
	question infer.Question
	err      error
}

// A Reader reads questions from CSV, JSON Lines or Parquet, which it tells apart by their content.
type Reader struct {
	name string
	file *os.File
	next func() (item, error)
}

// Open opens a file of questions, or reads stdin if the path is "-".
func Open(path string, stdin io.Reader) (*Reader, error) {
	r, in := &Reader{name: "standard input"}, stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fault.Input("cannot read the questions: %w", err)
		}
		r.name, r.file, in = path, file, file
	}
	if err := r.start(bufio.NewReader(in)); err != nil {
		r.Close()
		return nil, r.unreadable(err)
	}
	return r, nil
}

// Close closes the file.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
}

func (r *Reader) unreadable(err error) error {
	return fault.Input("cannot read the questions in %s: %w", r.name, err)
}

// read returns up to n items, and io.EOF with the last of them.
func (r *Reader) read(n int) ([]item, error) {
	var items []item
	for len(items) < n {
		next, err := r.next()
		if errors.Is(err, io.EOF) {
			return items, err
		} else if err != nil {
			return items, r.unreadable(err)
		}
		items = append(items, next)
	}
	return items, nil
}

func (r *Reader) start(in *bufio.Reader) (err error) {
	var text io.Reader = in
	switch magic, _ := in.Peek(4); { // a failed read fails again below
	case string(magic) == "PAR1":
		return r.startParquet(in)
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		if text, err = gzip.NewReader(in); err != nil {
			return err
		}
	}
	in = bufio.NewReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	head, err := in.Peek(in.Size())
	switch head = bytes.TrimSpace(head); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(head) == 0:
		return errors.New("it is empty; it needs the columns target and given")
	case head[0] == '[':
		return errors.New("it is a JSON array; write one object a line")
	case head[0] == '{':
		r.next = jsonLines(in)
		return nil
	}
	header, _, _ := bytes.Cut(head, []byte("\n"))
	r.next, err = csvRows(in, separator(header))
	return err
}

func separator(header []byte) rune {
	return slices.MaxFunc([]rune(",;\t|"), func(a, b rune) int {
		return bytes.Count(header, []byte(string(a))) - bytes.Count(header, []byte(string(b)))
	})
}

// locate finds the two columns. The given may be absent, at -1, unless it looks mistyped: to ignore it then
// would answer other questions than those asked.
func locate(names []string) (target, given int, err error) {
	target, given = -1, -1
	near := ""
	for i, name := range names {
		switch name = strings.ToLower(strings.TrimSpace(name)); {
		case name == "target" && target < 0:
			target = i
		case name == "given" && given < 0:
			given = i
		case name == "target" || name == "given":
			return 0, 0, fmt.Errorf("there are two columns %q", name)
		case suggest.Distance(name, "given") == 1:
			near = names[i]
		}
	}
	if target < 0 {
		return 0, 0, fmt.Errorf(`there is no column "target"%s`, suggest.Hint("target", names))
	}
	if given < 0 && near != "" {
		return 0, 0, fmt.Errorf(`there is no column "given"; rename %q, or add an empty one`, near)
	}
	return target, given, nil
}

func question(fields []string, target, given int) (q infer.Question) {
	if target < len(fields) {
		q.Target = fields[target]
	}
	if given >= 0 && given < len(fields) {
		q.Given = fields[given]
	}
	return q
}

func csvRows(in io.Reader, separator rune) (func() (item, error), error) {
	rows := csv.NewReader(in)
	rows.Comma, rows.FieldsPerRecord = separator, -1
	header, err := rows.Read()
	if err != nil {
		return nil, err
	}
	target, given, err := locate(header)
	return func() (item, error) {
		const advice = "a field with a separator or a double quote goes in double quotes, with its own doubled"
		fields, err := rows.Read()
		// After a quote that is left open, where the next row starts is unknown.
		var malformed *csv.ParseError
		if errors.As(err, &malformed) && malformed.StartLine == malformed.Line {
			return item{err: fault.Input("line %d: %w; %s", malformed.Line, malformed.Err, advice)}, nil
		} else if err != nil {
			return item{}, err
		}
		next := item{question: question(fields, target, given)}
		if lacksOnlyGiven := len(fields) == given && given == len(header)-1; len(fields) != len(header) && !lacksOnlyGiven {
			line, _ := rows.FieldPos(0)
			next.err = fault.Input("line %d has %d fields, and the header %d; %s", line, len(fields), len(header), advice)
		}
		return next, nil
	}, err
}

func jsonLines(in io.Reader) func() (item, error) {
	lines, number := bufio.NewScanner(in), 0
	lines.Buffer(nil, maxLine)
	return func() (item, error) {
		for lines.Scan() {
			if number++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			q, err := jsonQuestion(lines.Bytes())
			if err != nil {
				err = fault.Input("line %d: %w", number, err)
			}
			return item{q, err}, nil
		}
		if err := lines.Err(); err != nil {
			return item{}, fmt.Errorf("line %d: %w", number+1, err)
		}
		return item{}, io.EOF
	}
}

func jsonQuestion(line []byte) (infer.Question, error) {
	var object map[string]any
	if err := json.Unmarshal(line, &object); err != nil {
		return infer.Question{}, fmt.Errorf("it is not one JSON object: %w", err)
	}
	names := slices.Sorted(maps.Keys(object))
	target, given, err := locate(names)
	if err != nil {
		return infer.Question{}, err
	}
	fields := make([]string, len(names))
	for i, name := range names {
		var isText bool
		if fields[i], isText = object[name].(string); !isText && object[name] != nil && (i == target || i == given) {
			err = fmt.Errorf("%q is not a string", name)
		}
	}
	return question(fields, target, given), err
}

func (r *Reader) startParquet(in io.Reader) (err error) {
	defer recoverDamage(&err)
	content, size, err := r.seekable(in)
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(content, size)
	if err != nil {
		return err
	}
	var names []string
	for _, path := range file.Schema().Columns() {
		names = append(names, strings.Join(path, "."))
	}
	target, given, err := locate(names)
	rows, row := parquet.NewReader(file), make([]parquet.Row, 1)
	r.next = func() (_ item, err error) {
		defer recoverDamage(&err)
		if n, err := rows.ReadRows(row); n == 0 {
			return item{}, err
		}
		fields := make([]string, len(names))
		for _, value := range row[0] {
			if column := value.Column(); !value.IsNull() && (column == target || column == given) {
				fields[column] = value.String()
			}
		}
		return item{question: question(fields, target, given)}, nil
	}
	return err
}

// seekable gives random access to the input, which for a pipe means holding all of it.
func (r *Reader) seekable(in io.Reader) (io.ReaderAt, int64, error) {
	if r.file != nil {
		if info, err := r.file.Stat(); err == nil && info.Mode().IsRegular() {
			return r.file, info.Size(), nil
		}
	}
	content, err := io.ReadAll(in)
	return bytes.NewReader(content), int64(len(content)), err
}

// recoverDamage turns the Parquet library's panic on a damaged file into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet file is damaged: %v", cause)
	}
}
