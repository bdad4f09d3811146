package source

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

const (
	// headRecords is how many records the layout is judged by.
	headRecords = 200
	// headerReach is how far below the first full line a header is looked for.
	headerReach = 12
)

// A head is the first records that are not blank, with their fields cleaned.
type head []record

// readHead finds the names and the width, and returns the records read that come after the header.
func (s *sheet) readHead() (body []record, err error) {
	var h head
	for len(h) < headRecords {
		r, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if r.line < int64(s.in.spec.HeaderLine) || r.blank() && (len(h) == 0 || len(body) > 100*headRecords) {
			continue
		}
		if len(r.fields) > MaxColumns {
			return nil, s.in.tooWide()
		}
		r.fields = slices.Clone(r.fields)
		if body = append(body, r); !r.blank() {
			h = append(h, cleaned(r))
		}
	}
	if len(h) == 0 {
		return nil, nil
	}
	if s.in.spec.NoHeader {
		s.width = h.width(0)
		if s.ragged || s.in.spec.PadRows {
			s.width = h.widest()
		}
		s.names = make([]string, s.width)
		return body, nil
	}
	at := 0
	if s.in.spec.HeaderLine == 0 {
		if names, records := h.surveyHeader(); records > 0 {
			s.in.note("the first %d rows of %s were read as a survey's header", records, s.at.File)
			last := h[records-1]
			last.fields = names
			h = append(head{last}, h[records:]...)
		} else {
			at = h.titleLines(s.delimiter)
			at += h[at:].findHeader()
		}
	}
	if !s.ragged && h[at:].hasRowNames(s.delimiter) {
		s.in.note("the rows of %s have one field more than its header, so the first was read as row_name", s.at.File)
		h[at].fields = append([]string{"row_name"}, h[at].fields...)
	}
	if err := s.useHeader(h, at); err != nil {
		return nil, err
	}
	body = slices.DeleteFunc(body, func(r record) bool { return r.line <= h[at].line })
	for h = h[at:]; s.in.spec.HeaderLine == 0; {
		second := h.secondHeader()
		if second == 0 {
			break
		}
		i := slices.IndexFunc(body, func(r record) bool { return r.line == h[second].line })
		body[i].flaw = "looks like a second header, or units (header_line says where the names are, and that the rest is data)"
		h[second-1].spans += h[second].spans
		h = slices.Delete(h, second, second+1)
	}
	return body, nil
}

func cleaned(r record) record {
	r.fields = slices.Clone(r.fields)
	for i, text := range r.fields {
		r.fields[i], _ = typing.Clean(text)
	}
	return r
}

func (s *sheet) useHeader(h head, at int) error {
	header, where := h[at], s.at
	where.Number = header.line
	switch {
	case header.flaw != "":
		return fault.Input("%s %s; correct it, or set header_line", where, header.flaw)
	case s.in.spec.HeaderLine == 0 && h[at:].startsWithData():
		return fault.Input("%s looks like data, and not like the names of columns; set header_line to the line that has them, or no_header", where)
	case at > 0:
		s.in.note("passed over what stands above the header on %s", where)
	}
	s.names = header.fields
	named := len(s.names)
	for named > 0 && s.names[named-1] == "" {
		named--
	}
	// Lines may all end in a delimiter, with or without the header doing so too.
	if s.width = h[at+1:].width(len(s.names)); s.ragged {
		s.names = append(s.names, make([]string, h[at:].widest()-len(s.names))...)
		s.width = len(s.names)
	} else if s.width < named || slices.ContainsFunc(h[at+1:], func(r record) bool { return len(r.fields) == s.width && !s.fits(r) }) {
		s.width = len(s.names)
	}
	return nil
}

// commonest returns the value that occurs most, and how often. A tie goes to preferred, or the greatest.
func commonest(values []int, preferred int) (value, count int) {
	counts := map[int]int{}
	for _, v := range values {
		counts[v]++
	}
	value = preferred
	for v, n := range counts {
		if n > counts[value] || n == counts[value] && value != preferred && v > value {
			value = v
		}
	}
	return value, counts[value]
}

// width returns the commonest number of fields.
func (h head) width(preferred int) int {
	var widths []int
	for _, r := range h {
		if r.flaw == "" {
			widths = append(widths, len(r.fields))
		}
	}
	width, _ := commonest(widths, preferred)
	return width
}

func (h head) widest() (width int) {
	for _, r := range h {
		width = max(width, len(r.fields))
	}
	return width
}

func (r record) filled() (n int) {
	for _, text := range r.fields {
		if text != "" {
			n++
		}
	}
	return n
}

// wordy reports whether a record holds no number, date or time.
func (r record) wordy() bool { return r.flaw == "" && !slices.ContainsFunc(r.fields, typing.IsValue) }

// titleLines counts the first records that are wider than the table, as a sentence is when it is split at its spaces.
func (h head) titleLines(delimiter byte) int {
	if delimiter != ' ' {
		return 0
	}
	width := h.width(0)
	at := slices.IndexFunc(h, func(r record) bool { return len(r.fields) <= width })
	if at <= 0 || !h[at].wordy() || h[at].line == h[at-1].line+1 {
		return 0
	}
	return at
}

// findHeader passes over titles and notes, which fill few of the columns.
func (h head) findHeader() int {
	fills := make([]int, len(h))
	for i, r := range h {
		fills[i] = r.filled()
	}
	width := h.width(0)
	fill := min(slices.Max(fills), max(width, slices.Sorted(slices.Values(fills))[len(h)*3/4]))
	at := slices.IndexFunc(h, func(r record) bool {
		remark := len(r.fields) > 0 && len(r.fields) != width && strings.HasPrefix(r.fields[0], "#")
		index := len(r.fields) == 2 && r.fields[0] == "" // as pandas writes a series
		return !remark && (2*r.filled() > fill || index && fill == 2)
	})
	at = max(at, 0)
	// A note may fill half of a narrow table. The header then fills more, with words above numbers.
	most := fills[at]
	for i := at + 1; i < min(len(h), at+headerReach); i++ {
		setApart := len(h[at].fields) < width && len(h[i].fields) == width && h[i].line > h[i-1].line+h[i-1].spans
		if fills[i] > most && h[i].wordy() && (setApart || h[i:].wordsOverValues(typing.IsWord) > 0 && !h[i:].recurs()) {
			return i
		}
		most = max(most, fills[i])
	}
	return at
}

// below counts a column's fields under the first record: those that are values, those that are words, and
// those that equal the first record's.
func (h head) below(column int) (values, words, same int) {
	for _, r := range h[1:] {
		if column >= len(r.fields) {
			continue
		}
		text := r.fields[column]
		if typing.IsValue(text) {
			values++
		} else if typing.IsWord(text) {
			words++
		}
		if text != "" && text == h[0].fields[column] {
			same++
		}
	}
	return values, words, same
}

// wordsOverValues counts the columns in which the first record has a word, found nowhere else, and the
// records below have values.
func (h head) wordsOverValues(isWord func(string) bool) (columns int) {
	for i, text := range h[0].fields {
		if isWord(text) {
			if values, words, same := h.below(i); same == 0 && values > 0 && 4*words <= values {
				columns++
			}
		}
	}
	return columns
}

// isName also takes T and M, which are markers only where no name is expected.
func isName(text string) bool {
	return typing.IsWord(text) || len(text) == 1 && unicode.IsLetter(rune(text[0]))
}

// recurs reports whether a word of the first record is found below it, as a category's would be.
func (h head) recurs() bool {
	for i, text := range h[0].fields {
		if typing.IsWord(text) {
			if _, _, same := h.below(i); same > 0 {
				return true
			}
		}
	}
	return false
}

// secondHeader returns the index of a record that has words where the rest have numbers, and stands
// straight after the header or after a gap; or 0.
func (h head) secondHeader() int {
	for i := 1; i < min(len(h)-2, headerReach); i++ {
		placed := i == 1 || h[i].line > h[i-1].line+h[i-1].spans
		isUnit := typing.IsWord
		if i == 1 && !slices.ContainsFunc(h[i].fields, typing.IsWord) { // a dash for each column that has no unit
			isUnit = func(text string) bool { return text == "-" }
		}
		if placed && len(h[i].fields) > 1 && h[i].wordy() && !slices.Equal(h[i].fields, h[0].fields) &&
			(h[i:].wordsOverValues(isUnit) > 0 || (i == 1 && h[i:].standsAlone())) && !h[i:].recurs() && !isRule(h[i]) {
			return i
		}
	}
	return 0
}

// startsWithData reports whether the first record is like those below it. Names may be numbers, but
// then they rise, as years do.
func (h head) startsWithData() bool {
	if len(h) < 2 || h.wordsOverValues(isName) > 0 {
		return false
	}
	var numbers []int
	recurring := 0
	for i, text := range h[0].fields {
		values, _, same := h.below(i)
		if same > 0 {
			recurring++
		}
		if typing.IsValue(text) && values > 0 {
			n, err := strconv.Atoi(text)
			if err != nil {
				return !h[0].risingDates()
			}
			numbers = append(numbers, n)
		}
	}
	if len(numbers) == 0 {
		repeats := slices.ContainsFunc(h[1:], func(r record) bool { return slices.Equal(r.fields, h[0].fields) })
		return 2*recurring > h[0].filled() && (!repeats || h.mostlyRecurs())
	}
	for i := 1; i < len(numbers); i++ {
		if numbers[i] != numbers[i-1]+1 {
			return true
		}
	}
	return len(numbers) == 1 && (numbers[0] != 0 || recurring > 0) || len(numbers) < 3 && numbers[0] < 1000 && recurring > 0
}

// risingDates reports whether a record names three or more columns by ISO dates in order.
func (r record) risingDates() bool {
	dates := slices.DeleteFunc(slices.Clone(r.fields), func(c string) bool { return !typing.IsValue(c) })
	return len(dates) >= 3 && slices.IsSorted(dates) && !slices.ContainsFunc(dates, func(c string) bool { return strings.Count(c, "-") != 2 })
}

// mostlyRecurs tells a row that happens to repeat from a repeated header, whose fields occur nowhere else.
func (h head) mostlyRecurs() bool {
	others := slices.DeleteFunc(slices.Clone(h[1:]), func(r record) bool { return slices.Equal(r.fields, h[0].fields) })
	return len(others) > 0 && append(head{h[0]}, others...).startsWithData()
}
