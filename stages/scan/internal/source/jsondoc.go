package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// maxDocumentBytes bounds a file that is one JSON object, which is held in memory.
const maxDocumentBytes = 256 << 20

// A jsonPart is a member of an object or an element of an array, as it is written.
type jsonPart struct{ key, value string }

// partsOf opens a valid object or array. An array's keys are empty, and any other value has no parts.
func partsOf(value string) (parts []jsonPart) {
	if isScalar(value) {
		return nil
	}
	j := jsonReader{rest: value[1:]}
	for j.peek() != '}' && j.peek() != ']' {
		var part jsonPart
		if value[0] == '{' {
			part.key = j.text()
		}
		switch j.peek() {
		case '{', '[':
			part.value = j.nested()
		case '"':
			part.value = j.advance(stringLength(j.rest))
		default:
			part.value = j.bare()
		}
		parts = append(parts, part)
	}
	return parts
}

func isScalar(value string) bool { return value[0] != '{' && value[0] != '[' }

func allStartWith(parts []jsonPart, mark byte) bool {
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(p jsonPart) bool { return p.value[0] != mark })
}

// fieldOf gives a value as the field of a text file would hold it.
func fieldOf(value string) string {
	switch {
	case value[0] == '"':
		return (&jsonReader{rest: value}).text()
	case value == "null":
		return ""
	}
	return typing.Unambiguous(value)
}

var (
	severalObjects = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\}\s*[\r\n]\s*\{`) })
	arrayOfArrays  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\[\s*\[`) })
)

// wholeDocument returns the file's text if it is one object, or an array of arrays. Otherwise it leaves the text unread.
func wholeDocument(text *textFile) (string, error) {
	head, _ := text.Peek(text.Size())
	isObject := bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) && !severalObjects().Match(head)
	if !isObject && !arrayOfArrays().Match(head) {
		return "", nil
	}
	var whole strings.Builder
	if _, err := io.Copy(&whole, io.LimitReader(text.Reader, maxDocumentBytes+1)); err != nil {
		return "", err
	}
	text.wrap(io.MultiReader(strings.NewReader(whole.String()), text.Reader))
	document := strings.TrimSpace(whole.String())
	if whole.Len() > maxDocumentBytes {
		return "", nil
	}
	if !json.Valid([]byte(document)) {
		if document = quoteNonFinite(document); !json.Valid([]byte(document)) {
			return "", nil
		}
	}
	return document, nil
}

// readDocument reads the table in a JSON document: rows under a key, columns, or rows by their labels. A document
// that holds none of those is one row.
func (j *jsonReader) readDocument(document string) error {
	j.at.Unit = "row"
	parts := partsOf(document)
	if document[0] == '[' {
		return j.readArrays(nil, parts)
	}
	if j.isModelsRow(parts) {
		return j.row([]byte(document), 1)
	}
	tables := findTables("", parts, 1)
	if len(tables) > 0 {
		return j.readOneOf(tables)
	}
	lines := make([][]jsonPart, len(parts))
	for i, part := range parts {
		lines[i] = partsOf(part.value)
	}
	switch {
	case allStartWith(parts, '['):
		return j.readColumns(parts, lines)
	case !allStartWith(parts, '{'):
		return j.row([]byte(document), 1)
	case hasColumnsOutside(parts, lines):
		j.in.note("read each key of %s as a column", j.at.File)
		return j.readColumns(parts, lines)
	}
	j.in.note("read each key of %s as a row", j.at.File)
	labelled := !countsFromZero(parts)
	for i, part := range parts {
		if labelled {
			if err := j.label(part.key); err != nil {
				return err
			}
		}
		if err := j.row([]byte(part.value), int64(i+1)); err != nil {
			return err
		}
	}
	return nil
}

// isModelsRow reports whether an object is one new row for a model: it gives a value to most of the model's fields.
func (j *jsonReader) isModelsRow(parts []jsonPart) bool {
	var given func(prefix string, parts []jsonPart, depth int) int
	given = func(prefix string, parts []jsonPart, depth int) (n int) {
		for _, part := range parts {
			name := prefix + part.key
			switch {
			case part.value[0] == '{' && depth < maxJSONDepth:
				n += given(name+".", partsOf(part.value), depth+1)
			case isScalar(part.value) && j.in.spec.field(name) != nil:
				n++
			}
		}
		return n
	}
	return j.in.spec.Fields != nil && given("", parts, 1) >= min(2, len(j.in.spec.Fields))
}

// A jsonTable is an array of objects or of arrays, somewhere in a document.
type jsonTable struct {
	path  string
	depth int
	rows  []jsonPart
	// names are those that stand beside an array of arrays.
	names []string
}

func findTables(prefix string, parts []jsonPart, depth int) (tables []jsonTable) {
	const deepest = 4
	if isByColumn(parts) && depth == 1 {
		return nil
	}
	for _, part := range parts {
		inner := partsOf(part.value)
		table := jsonTable{path: prefix + part.key, depth: depth, rows: inner}
		switch {
		case part.value[0] == '{' && depth < deepest && !typing.IsValue(part.key):
			tables = append(tables, findTables(table.path+".", inner, depth+1)...)
		case part.value[0] != '[', slices.Contains(nameKeys, part.key):
		case allStartWith(inner, '{'):
			tables = append(tables, table)
		case allStartWith(inner, '['):
			table.names = namesAmong(parts)
			tables = append(tables, table)
		}
	}
	return tables
}

// isByColumn reports whether an object's members are arrays of one length, of which the first holds plain values
// and not names.
func isByColumn(parts []jsonPart) bool {
	if !allStartWith(parts, '[') || namesAmong(parts) != nil {
		return false
	}
	first := partsOf(parts[0].value)
	sameLength := !slices.ContainsFunc(parts, func(p jsonPart) bool { return len(partsOf(p.value)) != len(first) })
	return sameLength && len(first) > 0 && isScalar(first[0].value)
}

// nameKeys are those under which a document names the columns of its arrays.
var nameKeys = []string{"columns", "fields", "headers", "column_names"}

func namesAmong(parts []jsonPart) (names []string) {
	i := slices.IndexFunc(parts, func(p jsonPart) bool { return slices.Contains(nameKeys, p.key) && p.value[0] == '[' })
	if i < 0 {
		return nil
	}
	for _, column := range partsOf(parts[i].value) {
		name := column.value
		for _, member := range partsOf(column.value) {
			if member.key == "name" {
				name = member.value
			}
		}
		names = append(names, fieldOf(name))
	}
	return names
}

// readOneOf reads the table that the user named, or the one that plainly holds the rows: the others are shorter,
// and lie deeper, or are as short as a list of links or errors.
func (j *jsonReader) readOneOf(tables []jsonTable) error {
	longest := slices.MaxFunc(tables, func(a, b jsonTable) int { return cmp.Compare(len(a.rows), len(b.rows)) })
	if j.in.spec.From == "" {
		tables = slices.DeleteFunc(tables, func(t jsonTable) bool {
			isAside := len(t.rows) == 1 || (len(t.rows) <= 5 && 20*len(t.rows) <= len(longest.rows))
			return len(t.rows) < len(longest.rows) && (t.depth > longest.depth || isAside)
		})
	}
	paths := make([]string, len(tables))
	for i, table := range tables {
		paths[i] = table.path
	}
	i, err := j.in.choose("list", paths)
	if err != nil {
		return err
	}
	table := tables[i]
	j.in.note("read the rows under %q in %s", table.path, j.at.File)
	if table.rows[0].value[0] == '[' {
		return j.readArrays(table.names, table.rows)
	}
	for i, row := range table.rows {
		if err := j.row([]byte(row.value), int64(i+1)); err != nil {
			return err
		}
	}
	return nil
}

// readArrays reads rows that are arrays. If no names stand beside them, they are laid out as a CSV file's are.
func (j *jsonReader) readArrays(names []string, rows []jsonPart) error {
	var line int64
	s := sheet{grid: j.grid, names: names, width: len(names), next: func() (record, error) {
		if int(line) == len(rows) {
			return record{}, io.EOF
		}
		r := record{line: line + 1, spans: 1}
		if rows[line].value[0] != '[' {
			r.flaw = "is not an array like the rest"
		}
		for _, part := range partsOf(rows[line].value) {
			r.fields = append(r.fields, fieldOf(part.value))
		}
		line++
		return r, nil
	}}
	if names == nil {
		return s.read()
	}
	var err error
	if s.targets, err = s.header(names); err != nil {
		return err
	}
	for err == nil && int(line) < len(rows) {
		r, _ := s.next() // there is one more
		if len(r.fields) == len(names) {
			err = s.put(r)
		} else {
			err = s.reject(r.line, "has %s where the table has %d", counted(int64(len(r.fields)), "field"), len(names))
		}
	}
	return err
}

// hasColumnsOutside tells an object of columns, as pandas writes by default, from an object of rows. Rows are
// labelled by numbers or dates; failing that, a column's values are of one type; failing that, rows are many.
func hasColumnsOutside(outer []jsonPart, lines [][]jsonPart) bool {
	hasLabels := func(parts []jsonPart) bool {
		return !slices.ContainsFunc(parts, func(p jsonPart) bool { return !typing.IsValue(p.key) })
	}
	if hasLabels(outer) != hasLabels(lines[0]) {
		return hasLabels(lines[0])
	}
	isText := func(p jsonPart) bool { return p.value[0] == '"' }
	isOther := func(p jsonPart) bool { return !isText(p) && p.value != "null" }
	isMixed := func(parts []jsonPart) bool {
		return slices.ContainsFunc(parts, isText) && slices.ContainsFunc(parts, isOther)
	}
	if slices.ContainsFunc(lines, isMixed) {
		return false
	}
	return isMixed(slices.Concat(lines...)) || len(lines[0]) > len(outer)
}

func countsFromZero(parts []jsonPart) bool {
	for i, part := range parts {
		if part.key != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// label gives the current row its label, in a column named index.
func (j *jsonReader) label(text string) error { return j.value(j.root.child("\x00index"), text, "") }

// readColumns reads columns that are arrays of one length, or objects whose keys label the rows.
func (j *jsonReader) readColumns(columns []jsonPart, lines [][]jsonPart) error {
	var labels []jsonPart
	rowOf := map[string]int{}
	cells := make([]map[int]string, len(columns))
	for c, line := range lines {
		if columns[c].value[0] == '[' && len(line) != len(lines[0]) {
			return fault.Input("%s has %d values under %q and %d under %q; write one object a row",
				j.at.File, len(lines[0]), columns[0].key, len(line), columns[c].key)
		}
		cells[c] = make(map[int]string, len(line))
		for i, part := range line {
			if columns[c].value[0] == '[' {
				part.key = strconv.Itoa(i)
			}
			if _, known := rowOf[part.key]; !known {
				rowOf[part.key], labels = len(labels), append(labels, part)
			}
			if _, twice := cells[c][rowOf[part.key]]; twice {
				return fault.Input("%s has the key %q twice under %q; write one object a row", j.at.File, part.key, columns[c].key)
			}
			cells[c][rowOf[part.key]] = part.value
		}
	}
	labelled := !countsFromZero(labels)
	for row, label := range labels {
		if labelled {
			if err := j.label(label.key); err != nil {
				return err
			}
		}
		for c, column := range columns {
			j.rest = cmp.Or(cells[c][row], "null") + "}"
			if err := j.member(j.root.child(column.key), 1); err != nil {
				return err
			}
		}
		if err := j.endRow(int64(row + 1)); err != nil {
			return err
		}
	}
	return nil
}
