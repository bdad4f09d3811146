package scan

import (
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
	"github.com/tablebayes/tablebayes/stages/scan/internal/source"
	"github.com/tablebayes/tablebayes/stages/scan/internal/treat"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

// MaxSampleRows is the default and the greatest size of a sample. More rows would not change the graph.
const MaxSampleRows = 1_000_000

// Options names a table and says which of its columns to model. Only the table is required. The fields
// that have a YAML name belong in a job file.
type Options struct {
	// Table is a file, a glob, a folder, or "-" for Stdin.
	Table string `yaml:"table,omitempty" json:"table,omitempty"`
	// SQL is a SELECT whose result is the table. If Table is a SQLite or DuckDB file, it runs there; any
	// other Table is visible to it as "source".
	SQL string `yaml:"sql,omitempty" json:"sql,omitempty"`
	// Records is read once, in place of Table.
	Records array.RecordReader `yaml:"-" json:"-"`
	// Stdin is os.Stdin if nil.
	Stdin   io.Reader `yaml:"-" json:"-"`
	Dialect `yaml:",inline"`

	// Related names the tables to join, and RelatedSteps how far declared keys are followed (2).
	Related      Related `yaml:"related,omitempty" json:"related,omitzero"`
	RelatedSteps int     `yaml:"related_steps,omitempty" json:"related_steps,omitempty"`
	// Weight names the column that says how much each row counts. If WeightKind is empty, whole numbers are taken
	// as counts, and others as a survey's weights.
	Weight     string               `yaml:"weight,omitempty" json:"weight,omitempty"`
	WeightKind artifacts.WeightKind `yaml:"weight_kind,omitempty" json:"weight_kind,omitempty"`

	// Include names columns to model though they look like ids or free text, and Exclude those to leave
	// out. A * matches any text, and a struct's name matches its fields. Include wins over a pattern.
	Include []string `yaml:"include,omitempty" json:"include,omitempty"`
	Exclude []string `yaml:"exclude,omitempty" json:"exclude,omitempty"`
	// Columns holds overrides and descriptions, by name in any letter case.
	Columns map[string]Column `yaml:"columns,omitempty" json:"columns,omitempty"`
	// TimeZone is the IANA zone in which instants are shown and derived from. It is UTC if empty.
	TimeZone string `yaml:"time_zone,omitempty" json:"time_zone,omitempty"`
	// SampleRows is MaxSampleRows if zero.
	SampleRows int    `yaml:"sample_rows,omitempty" json:"sample_rows,omitempty"`
	Seed       uint64 `yaml:"-" json:"-"`

	// Threads, and MemoryLimit in bytes, bound DuckDB. Zero means a default.
	Threads     int   `yaml:"-" json:"-"`
	MemoryLimit int64 `yaml:"-" json:"-"`
	// Progress is told, during each pass, how many of the rows have been read.
	Progress func(done, total int64) `yaml:"-" json:"-"`

	// Fields, if set, are a stored model's, and the sample has exactly these, in order. If the table lacks
	// one or has it as another kind, Sample returns a *SchemaError, unless AllowChanges is set: then
	// the field is left out.
	Fields       []arrowbn.Field `yaml:"-" json:"-"`
	AllowChanges bool            `yaml:"-" json:"-"`
	// Treatments are the same model's, and settle spellings that the rows leave unclear.
	Treatments []artifacts.Treatment `yaml:"-" json:"-"`
	// Members gives OpenRelation the fields that are made from lists, where Fields is not set.
	Members []arrowbn.Field `yaml:"-" json:"-"`
	// WholeLists makes no variables of the members of lists, for an engine that could not count them.
	WholeLists bool `yaml:"-" json:"-"`
	// LeastShared is how many rows must have a value for a doubt, or a variable made from a list, to name it.
	LeastShared int64 `yaml:"-" json:"-"`
	// FirstFile is the number, in a row's place, of the first file read.
	FirstFile int `yaml:"-" json:"-"`
	// Last is the source of the model's current run. If a Delta or Iceberg table is still at that snapshot,
	// Describe returns it, and does not read the list of files.
	Last artifacts.Source `yaml:"-" json:"-"`
	// SkipFile is asked once about each file, in order. A file that it skips takes no number.
	SkipFile func(artifacts.File) bool `yaml:"-" json:"-"`
}

// A Dialect settles what a file leaves unclear. Whatever is not set is found from the file.
type Dialect struct {
	// Format is parquet, csv, jsonl, arrow, sqlite, duckdb or xlsx.
	Format string `yaml:"format,omitempty" json:"format,omitempty"`
	// From names the table of a database, or the sheet of a workbook, that has several.
	From string `yaml:"from,omitempty" json:"from,omitempty"`
	// Snapshot is a Delta table's version, or an Iceberg table's snapshot id, tag or branch. Empty is the current one.
	Snapshot string `yaml:"snapshot,omitempty" json:"snapshot,omitempty"`
	// Delimiter is one character, or "tab".
	Delimiter string `yaml:"delimiter,omitempty" json:"delimiter,omitempty"`
	// Encoding is needed for anything but Unicode and Windows-1252: "shift_jis".
	Encoding string `yaml:"encoding,omitempty" json:"encoding,omitempty"`
	// Decimal is the decimal mark, "." or ",".
	Decimal string `yaml:"decimal,omitempty" json:"decimal,omitempty"`
	// DateOrder is "dmy" or "mdy".
	DateOrder string `yaml:"date_order,omitempty" json:"date_order,omitempty"`
	// HeaderLine is the line that holds the columns' names, counted from 1.
	HeaderLine int `yaml:"header_line,omitempty" json:"header_line,omitempty"`
	// NoHeader names the columns column_1, column_2 and so on.
	NoHeader bool `yaml:"no_header,omitempty" json:"no_header,omitempty"`
	// SkipBadRows leaves out and counts malformed rows, each of which is otherwise an error.
	SkipBadRows bool `yaml:"skip_bad_rows,omitempty" json:"skip_bad_rows,omitempty"`
	// PadRows reads as NULL the last fields that a short row leaves out.
	PadRows bool `yaml:"pad_rows,omitempty" json:"pad_rows,omitempty"`
	// Quote is how a CSV file quotes: "double", "single", "backslash", "single-backslash" or "none".
	Quote string `yaml:"quote,omitempty" json:"quote,omitempty"`
}

// Validate reports every bad setting at once.
func (d Dialect) Validate() error { return source.Dialect(d).Validate() }

// A Column overrides how one column is read, and says what people call it.
type Column struct {
	// Type forces a kind. A column that has one is modelled as if Include named it.
	Type arrowbn.Kind `yaml:"type,omitempty" json:"type,omitempty"`
	// DateFormat is "dmy", "mdy", a strptime pattern such as "%d%m%Y", "excel", "unix" or "unix_ms".
	DateFormat string `yaml:"date_format,omitempty" json:"date_format,omitempty"`
	// Decimal overrides the dialect's.
	Decimal string `yaml:"decimal,omitempty" json:"decimal,omitempty"`
	// Markers lists further values to read as NULL: "-999", "refused".
	Markers []string `yaml:"markers,omitempty" json:"markers,omitempty"`

	Description string   `yaml:"description,omitempty" json:"description,omitempty"`
	Unit        string   `yaml:"unit,omitempty" json:"unit,omitempty"`
	Synonyms    []string `yaml:"synonyms,omitempty" json:"synonyms,omitempty"`
	// Labels maps a raw value to what people call it.
	Labels map[string]string `yaml:"labels,omitempty" json:"labels,omitempty"`
}

// Validate reports every bad option at once. It does not look at the table.
func (o *Options) Validate() error {
	faults := []error{o.Dialect.Validate(), o.validateRelated()}
	bad := func(format string, args ...any) { faults = append(faults, fault.Input(format, args...)) }
	if o.SampleRows < 0 || o.SampleRows > MaxSampleRows {
		bad("sample_rows is %d; use 1 to %d", o.SampleRows, MaxSampleRows)
	}
	if o.WeightKind != "" && o.WeightKind != artifacts.WeightCounts && o.WeightKind != artifacts.WeightSurvey {
		bad("%s is %q; use counts or survey", fault.Option("weight_kind"), o.WeightKind)
	}
	if o.WeightKind != "" && o.Weight == "" {
		bad("%s says what the weights mean; name their column with %s", fault.Option("weight_kind"), fault.Option("weight"))
	}
	if o.FirstFile < 0 || o.FirstFile >= place.MaxFiles {
		bad("the first file's number is %d; a model counts at most %d files", o.FirstFile, place.MaxFiles)
	}
	if _, err := time.LoadLocation(o.TimeZone); err != nil || o.TimeZone == "Local" {
		bad("unknown time zone %q; use an IANA name such as America/New_York", o.TimeZone)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		c := o.Columns[name]
		if c.Type != "" && treat.SQLType(c.Type) == "" {
			bad("column %q has type %q; use number, integer, boolean, text, date, timestamp or time", name, c.Type)
		}
		if err := errors.Join(source.Dialect{Decimal: c.Decimal}.Validate(), typing.CheckDateFormat(c.DateFormat)); err != nil {
			bad("column %q: %w", name, err)
		}
	}
	return errors.Join(faults...)
}

func (o *Options) spec() source.Spec {
	hints := map[string]source.Hint{}
	for name, c := range o.Columns {
		if c.Type != "" || c.DateFormat != "" || c.Decimal != "" || len(c.Markers) > 0 {
			hints[name] = source.Hint{Kind: c.Type, DateFormat: c.DateFormat, Decimal: c.Decimal, Markers: c.Markers}
		}
	}
	spec := source.Spec{
		Table: o.Table, SQL: o.SQL, Records: o.Records, Stdin: o.Stdin,
		Dialect: source.Dialect(o.Dialect), Hints: hints, Fields: o.Fields,
		Unused: func(column string) bool {
			_, excluded := o.selects(arrowbn.Field{Name: column})
			return excluded
		},
	}
	for _, t := range o.Treatments {
		spec.Recall(t.Column, t.Spelling)
	}
	return spec
}
