package source

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// A quoting is how a file writes fields that hold its delimiter. The zero value is the usual way: in double
// quotes, with a quote written twice.
type quoting struct {
	single, backslash, none bool
}

// quotings has the values of the quote option.
var quotings = map[string]quoting{
	"double":           {},
	"single":           {single: true},
	"backslash":        {backslash: true},
	"single-backslash": {single: true, backslash: true},
	"none":             {none: true},
}

func (q quoting) mark() byte {
	if q.single {
		return '\''
	}
	return '"'
}

// A trial is the first records of a file, as one dialect splits them.
type trial struct {
	splitter
	records []record
	// width is the commonest number of fields, and fitting counts the records that have it.
	width, fitting int
}

// try splits up to limit records that are not blank. It leaves out one that the end of the block may have cut.
func (s *splitter) try(dialect splitter, limit int) trial {
	t := trial{splitter: dialect}
	t.text = s.text
	var widths []int
	for len(t.records) < limit {
		r, err := t.next()
		if err != nil || (s.r != nil && (t.text == "" || r.flaw == neverClosed)) {
			break
		}
		if r.blank() {
			continue
		}
		if len(r.fields) > 1 {
			widths = append(widths, len(r.fields))
		}
		r.fields = slices.Clone(r.fields)
		t.records = append(t.records, r)
	}
	if t.width, t.fitting = commonest(widths, 0); 3*len(widths) < len(t.records) {
		t.width, t.fitting = 0, 0
	}
	return t
}

// misfits counts the records that are malformed, or are not as wide as most.
func (t trial) misfits() int {
	if t.width > 0 {
		return len(t.records) - t.fitting
	}
	return t.count(func(r record) bool { return len(r.fields) != 1 })
}

func (t trial) count(test func(record) bool) (n int) {
	for _, r := range t.records {
		if test(r) {
			n++
		}
	}
	return n
}

// sniff settles the delimiter and the quoting, where the user has not, by trying each on the first block.
func (s *splitter) sniff(quote string) {
	given := s.delimiter
	s.quoting = quotings[quote]
	s.delimiter = s.bestDelimiter(given, s.quoting)
	if quote == "" {
		s.sniffQuoting(given)
	}
	if given == 0 && s.delimiter == ',' && s.splitsAtSpaces() {
		s.delimiter = ' '
	}
	if s.delimiter == ' ' {
		// Single spaces may stand round an empty field, as pandas writes it. Aligned columns have runs of them.
		single := s.try(splitter{delimiter: ' ', quoting: s.quoting}, headRecords)
		runs := s.try(splitter{delimiter: ' ', quoting: s.quoting, runs: true}, headRecords)
		s.runs = runs.misfits() <= single.misfits()
	}
}

// bestDelimiter picks the one that cuts the most of the first records into one number of fields. A file that none
// cuts has one column.
func (s *splitter) bestDelimiter(given byte, q quoting) byte {
	if given != 0 {
		return given
	}
	best := trial{splitter: splitter{delimiter: ','}}
	for _, delimiter := range []byte("\x01\t;,|") {
		t := s.try(splitter{delimiter: delimiter, quoting: q}, headRecords)
		isWider := t.fitting == best.fitting && t.width > best.width && delimiter != ','
		if t.fitting > best.fitting || isWider {
			best = t
		}
	}
	return best.delimiter
}

// sniffQuoting takes another way of quoting if the block shows it: with it, no record is malformed, and fewer are
// of an odd width.
func (s *splitter) sniffQuoting(given byte) {
	if !strings.ContainsAny(s.text, `"'\`) {
		return
	}
	limit := headRecords
	if strings.Contains(s.text, `\`) {
		limit = len(s.text) // an escape may be rare
	}
	usual := s.try(splitter{delimiter: s.delimiter}, limit)
	for _, name := range []string{"single", "backslash", "single-backslash", "none"} {
		q := quotings[name]
		if (q.single && !strings.Contains(s.text, "'")) || (q.backslash && !strings.Contains(s.text, `\`)) {
			continue
		}
		if usual.misfits() == 0 && !q.single {
			continue
		}
		t := s.try(splitter{delimiter: s.bestDelimiter(given, q), quoting: q}, limit)
		mends := t.misfits() < usual.misfits() && t.width >= min(usual.width, 2)
		switch {
		case t.count(func(r record) bool { return r.flaw != "" }) > 0:
			continue
		case q.none: // which would excuse any stray quote, so it is only for formats that seldom quote
			mends = mends && (t.delimiter == '\t' || t.delimiter == '\x01') && !strings.Contains(s.text, `""`)
		case q.single:
			isUsual := 2*t.count(func(r record) bool { return r.quoted > 0 }) >= len(t.records)
			mends = mends || (isUsual && t.misfits() <= usual.misfits())
		}
		if mends {
			s.delimiter, s.quoting = t.delimiter, q
			return
		}
	}
}

// splitsAtSpaces reports whether a file that commas do not plainly split is a table of words. A column of names is
// not, so some column must hold numbers, or the fields must be quoted or aligned.
func (s *splitter) splitsAtSpaces() bool {
	commas := s.try(splitter{delimiter: ',', quoting: s.quoting}, headRecords)
	if commas.width > 0 && commas.misfits() == 0 {
		return false
	}
	t := s.try(splitter{delimiter: ' ', quoting: s.quoting, runs: true}, headRecords)
	if single := s.try(splitter{delimiter: ' ', quoting: s.quoting}, headRecords); single.misfits() < t.misfits() {
		t = single
	}
	first := slices.IndexFunc(t.records, func(r record) bool { return len(r.fields) == t.width })
	if t.width == 0 || t.fitting < 2 || 4*t.fitting < 3*(len(t.records)-first) || (commas.width > 0 && t.misfits() > 0) {
		return false
	}
	isAligned := strings.Count(s.text, "  ") > t.fitting/2
	if !t.startsTable(first, isAligned) {
		return false
	}
	rows := trial{records: t.records[first+1:]}
	most := func(test func(record) bool) bool { return 2*rows.count(test) > len(rows.records) }
	isOneValue := func(r record) bool {
		line := strings.Join(r.fields, " ")
		return typing.IsValue(line) && (r.wordy() || !typing.IsValue(r.fields[len(r.fields)-1]) || strings.Contains(line, ":"))
	}
	endsInComma := func(r record) bool { return len(r.fields) > 0 && strings.HasSuffix(r.fields[0], ",") }
	if most(endsInComma) || most(func(r record) bool { return len(r.fields) > 0 && isOneValue(r) }) {
		return false
	}
	return isAligned || most(func(r record) bool { return r.quoted > 0 || (r.flaw == "" && !r.wordy()) })
}

// startsTable reports whether the first record of the table's width is its header, or stands under one that is a
// name short, as R writes it. Otherwise what stands above is the name of a single column, whose fields have spaces.
func (t trial) startsTable(first int, isAligned bool) bool {
	if first == 0 {
		return true
	}
	above, r := t.records[first-1], t.records[first]
	if r.line > above.line+above.spans || strings.HasPrefix(above.first(), "#") {
		return true
	}
	hasRowNames := isAligned || r.quoted > 0 || r.first() == "1" || t.width > 3
	return len(above.fields) == t.width-1 && hasRowNames
}
