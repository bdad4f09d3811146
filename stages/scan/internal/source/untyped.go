package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// A typist types the fields of files in one pass, and copies them to a spool in a second.
type typist struct {
	grid
	files []File
	read  fileReader
	// hint gives the user's word on a column.
	hint     func(column string) Hint
	profiles []*typing.Profile
	legacy   []bool // some field of the column was not UTF-8
	// written has the writtenKind of each column that passes through.
	written []arrowbn.Kind
}

func (in *Input) newTypist(files []File, read fileReader, hint func(string) Hint) *typist {
	return &typist{grid: grid{in: in, byName: map[string]int{}, delimiter: ','}, files: files, read: read, hint: hint}
}

// untyped makes a relation of files whose fields are all text.
func (in *Input) untyped(ctx context.Context, read fileReader) (*Relation, error) {
	t := in.newTypist(in.Files, read, in.spec.hint)
	columns, from, rows, err := t.run(ctx)
	if err != nil {
		return nil, err
	}
	if t.skipped > 0 {
		in.note("left out %s; the first: %s", counted(t.skipped, "malformed row"), t.firstSkip)
	}
	if slices.Contains(t.legacy, true) {
		in.note("text that is not UTF-8 was read as Windows-1252; set encoding if it is something else")
	}
	return &Relation{SQL: selectFrom(columns, from), Columns: columns, Rows: rows, Skipped: t.skipped, Notes: in.notes}, nil
}

func (t *typist) run(ctx context.Context) (columns []Column, from string, rows []int64, err error) {
	if rows, err = t.pass(ctx, t.files, t.read, func() error { return t.profile(ctx) }); err != nil {
		return nil, "", nil, err
	}
	columns, kept, parsers, err := t.settle()
	if err != nil {
		return nil, "", nil, err
	}
	out, err := t.in.newSpool(columns)
	if err != nil {
		return nil, "", nil, err
	}
	defer out.file.Close()
	buffers := make([][]parquet.Value, parallel.Workers())
	again, err := t.pass(ctx, t.files, t.read, func() error {
		err := parallel.For(ctx, len(kept), func(w, i int) (err error) {
			if buffers[w], err = t.parse(kept[i], parsers[i], buffers[w][:0]); err != nil {
				return err
			}
			return out.write(i, buffers[w])
		})
		if err != nil {
			return err
		}
		return out.endBatch()
	})
	if err != nil {
		return nil, "", nil, err
	}
	if !slices.Equal(rows, again) {
		return nil, "", nil, fault.Input("%s changed while it was being read; run again once it is whole", t.in.Name)
	}
	for i, parser := range parsers {
		columns[i].Markers = parser.Markers
	}
	from, err = out.finish()
	return columns, from, rows, err
}

// startProfiles gives a profile to each column that has none yet.
func (t *typist) startProfiles() error {
	zone, err := time.LoadLocation(t.in.db.Options().TimeZone)
	if err != nil {
		return fault.Input("%w", err)
	}
	for _, c := range t.columns[len(t.profiles):] {
		hint := t.hint(c.name)
		rules := typing.Rules{
			Name: c.name, Kind: hint.Kind, DateFormat: hint.DateFormat, Decimal: hint.Decimal,
			Markers: hint.Markers, Spelling: hint.Spelling, Zone: zone,
		}
		if t.in.spec.listsMembers(c.name) {
			rules.Prefer = arrowbn.Text
		}
		if f := t.in.spec.field(c.name); f != nil {
			rules.Prefer, rules.Markers = f.Kind, slices.AppendSeq(slices.Clone(rules.Markers), maps.Keys(f.Markers))
			rules.Unit = f.Unit
		}
		if t.in.spec.AllText {
			rules = typing.Rules{Kind: arrowbn.Text}
		}
		profile, err := typing.NewProfile(rules)
		if err != nil {
			return fault.Input("column %q: %w", c.name, err)
		}
		t.profiles, t.legacy = append(t.profiles, profile), append(t.legacy, false)
		t.written = append(t.written, "")
	}
	return nil
}

func (t *typist) profile(ctx context.Context) error {
	if len(t.profiles) < len(t.columns) {
		if err := t.startProfiles(); err != nil {
			return err
		}
	}
	return parallel.For(ctx, len(t.columns), func(_, i int) error {
		c, at, filled := t.columns[i], t.at, false
		for row, raw := range c.fields {
			text, legacy := typing.Clean(raw)
			if legacy && c.opaque == "" {
				t.legacy[i] = true
			}
			if text != "" {
				c.unpadded = c.unpadded || !isAccounting(raw)
				at.Number, filled = t.lines[row], true
				t.profiles[i].Add(text, &at)
			}
		}
		c.filled = c.filled || filled
		if t.in.spec.passes(c.name) {
			t.written[i] = t.in.writtenKind(t.written[i], c.fields)
		}
		return nil
	})
}

// settle types the columns, and drops those that have neither a name nor a value.
func (t *typist) settle() (columns []Column, kept []*gridColumn, parsers []*typing.Parser, err error) {
	if err := t.startProfiles(); err != nil {
		return nil, nil, nil, err
	}
	setting := typing.Setting{Delimiter: t.delimiter, DateOrder: t.in.spec.DateOrder, Decimal: t.in.spec.Decimal}
	setting.SharesMarkers = t.sharesMarkers && t.in.spec.Fields == nil
	for _, profile := range t.profiles {
		setting.Observe(profile)
	}
	for i, c := range t.columns {
		if c.nameless && !c.filled {
			continue
		}
		parser, err := t.profiles[i].Settle(setting)
		unused := t.in.spec.unused(c.name)
		wouldChange := err == nil && t.in.spec.passes(c.name) && (parser.Kind != t.written[i] || parser.DropsWords)
		if c.opaque != "" || (err != nil && unused) || wouldChange {
			parser, err = typing.Verbatim(), nil
		}
		if err != nil {
			return nil, nil, nil, fault.Input("column %q: %w", c.name, err)
		}
		if parser.Doubtful && !unused {
			t.in.note("column %q: %s", c.name, parser.Note)
		}
		column := Column{Name: c.name, SQLType: cmp.Or(c.opaque, treat.SQLType(parser.Kind)), Unit: parser.Unit, Spelling: parser.Spelling, Note: parser.Note}
		column.Monthly = parser.Monthly
		if parser.Zoned {
			column.SQLType = predicate.Zoned
		}
		columns, kept, parsers = append(columns, column), append(kept, c), append(parsers, parser)
	}
	if len(columns) == 0 {
		return nil, nil, nil, fault.Input("%s is empty", t.in.Name)
	}
	return columns, kept, parsers, nil
}

// parse appends a batch of one column's values.
func (t *typist) parse(c *gridColumn, parser *typing.Parser, values []parquet.Value) ([]parquet.Value, error) {
	at := t.at
	passes := t.in.spec.passes(c.name)
	for row, text := range c.fields {
		asWritten := c.opaque == "BLOB" || (passes && utf8.ValidString(text))
		isNumeric := parser.Kind == arrowbn.Number || parser.Kind == arrowbn.Integer
		if isNumeric && !c.unpadded && strings.TrimLeft(text, " ") == accountingDash {
			text = "0"
		}
		if !asWritten {
			text, _ = typing.Clean(text)
		}
		at.Number = t.lines[row]
		switch value, err := parser.Parse(text, &at); {
		case err != nil:
			return nil, fault.Input("column %q: %w", c.name, err)
		case value.Null:
			values = append(values, parquet.NullValue())
		case parser.Kind == arrowbn.Text:
			values = append(values, textValue(text))
		case parser.Kind == arrowbn.Number:
			values = append(values, parquet.DoubleValue(value.Float))
		default:
			values = append(values, parquet.Int64Value(value.Int))
		}
	}
	return values, nil
}

// accountingDash is zero in a spreadsheet's accounting format, with room for the decimals and a bracket.
const accountingDash = "-   "

// isAccounting reports whether a field ends as that format's do: in a bracket, or in a space that stands for one.
func isAccounting(raw string) bool {
	endsInOneSpace := strings.HasSuffix(raw, " ") && !strings.HasSuffix(raw, "  ")
	return endsInOneSpace || strings.HasSuffix(raw, ")") || strings.HasSuffix(raw, accountingDash)
}

// textValue spares a copy: the writer only reads the bytes.
func textValue(text string) parquet.Value {
	return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// unused reports whether the caller has no need of a column, so that doubts about it do not matter.
func (s *Spec) unused(column string) bool {
	if s.Fields != nil {
		reads := func(f arrowbn.Field) bool { return strings.EqualFold(cmp.Or(f.Source, f.Name), column) }
		return !slices.ContainsFunc(s.Fields, reads) && !s.listsMembers(column)
	}
	return s.Unused != nil && s.Unused(column)
}

// listsMembers reports whether a model has variables that are made from a column's lists.
func (s *Spec) listsMembers(column string) bool {
	return slices.ContainsFunc(s.Fields, func(f arrowbn.Field) bool {
		return f.List != nil && strings.EqualFold(f.List.Column, column)
	})
}
