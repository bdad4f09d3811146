package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	formatParquet = "parquet"
	formatCSV     = "csv"
	formatJSON    = "jsonl"
	formatArrow   = "arrow"
	formatSQLite  = "sqlite"
	formatDuckDB  = "duckdb"
	formatXLSX    = "xlsx"
)

var formats = []string{formatParquet, formatCSV, formatJSON, formatArrow, formatSQLite, formatDuckDB, formatXLSX}

// Validate reports every bad setting at once.
func (d Dialect) Validate() error {
	var faults []error
	oneOf := func(name, value string, valid ...string) {
		if value != "" && !slices.Contains(valid, value) {
			faults = append(faults, fault.Input("%s is %q; use one of %q", name, value, valid))
		}
	}
	oneOf("format", d.Format, formats...)
	oneOf("quote", d.Quote, slices.Sorted(maps.Keys(quotings))...)
	oneOf("decimal", d.Decimal, ".", ",")
	oneOf("date_order", d.DateOrder, "dmy", "mdy")
	if d.Delimiter != "" && d.delimiter() == 0 {
		faults = append(faults, fault.Input(`delimiter is %q; use one ASCII character other than a quote or a line end, or "tab"`, d.Delimiter))
	}
	if d.Encoding != "" {
		if _, err := htmlindex.Get(d.Encoding); err != nil {
			faults = append(faults, fault.Input("encoding %q is unknown; use a name such as utf-8, windows-1250 or shift_jis", d.Encoding))
		}
	}
	if d.HeaderLine < 0 || d.HeaderLine > 0 && d.NoHeader {
		faults = append(faults, fault.Input("header_line is %d; lines count from 1, and no_header rules it out", d.HeaderLine))
	}
	return errors.Join(faults...)
}

// delimiter returns the user's delimiter, or 0.
func (d Dialect) delimiter() byte {
	switch s := d.Delimiter; {
	case s == "tab" || s == `\t`:
		return '\t'
	case len(s) == 1 && s[0] < 0x80 && !strings.ContainsAny(s, "\"\r\n"):
		return s[0]
	}
	return 0
}

// formatByName reads the extension, looking past that of a compressor.
func formatByName(path string) string {
	name := strings.ToLower(path)
	for _, compressor := range []string{".gz", ".zst", ".bz2"} {
		name = strings.TrimSuffix(name, compressor)
	}
	switch filepath.Ext(name) {
	case ".parquet", ".parq", ".pq":
		return formatParquet
	case ".csv", ".tsv", ".tab", ".psv":
		return formatCSV
	case ".jsonl", ".ndjson", ".json":
		return formatJSON
	case ".arrow", ".arrows", ".feather", ".ipc":
		return formatArrow
	case ".sqlite", ".sqlite3":
		return formatSQLite
	case ".duckdb", ".ddb":
		return formatDuckDB
	case ".xlsx", ".xlsm":
		return formatXLSX
	}
	return ""
}

// namedFormat is the format that a file's name tells, or that of the member which was taken from it.
func (f File) namedFormat() string { return cmp.Or(formatByName(f.Path), formatByName(f.local)) }

// formatByContent knows the binary formats by their first bytes, and returns "" for anything else.
func formatByContent(f File) (string, error) {
	file, err := os.Open(f.local)
	if err != nil {
		return "", fault.Input("cannot read the table: %w", err)
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 16))
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("PAR1") && bytes.ContainsAny(head, "\x00\x15"):
		return formatParquet, nil
	case starts("ARROW1\x00"), starts("\xff\xff\xff\xff"):
		return formatArrow, nil
	case starts("SQLite format 3\x00"):
		return formatSQLite, nil
	case len(head) == 16 && string(head[8:12]) == "DUCK" && head[15] == 0:
		return formatDuckDB, nil
	case starts("PK\x03\x04"):
		return formatXLSX, nil
	case starts("\xd0\xcf\x11\xe0"):
		return "", fault.Input("%s is an old or encrypted Excel file; save it as .xlsx with no password, or as CSV", f.Path)
	}
	return "", err
}

// formatOf trusts content over a name. Text with no telling name is CSV unless it starts like JSON.
func formatOf(f File) (string, error) {
	format, err := formatByContent(f)
	if format != "" || err != nil {
		return format, err
	}
	switch named := f.namedFormat(); {
	case f.Size == 0:
		return "", fault.Input("%s is empty", f.Path)
	case named == formatCSV, named == formatJSON:
		return named, nil
	case named != "":
		return "", fault.Input("%s is not a %s file, though it is named as one; if it is not damaged, give its format with %s",
			f.Path, named, fault.Option("format"))
	}
	return formatCSV, nil
}

// settleFormat finds the one format of the files. Among several, it leaves out those that are not data.
func (in *Input) settleFormat() (err error) {
	in.Format = in.spec.Format
	if len(in.Files) == 1 {
		if in.Format == "" {
			in.Format, err = formatOf(in.Files[0])
		}
		return err
	}
	var data []File
	var unknown []string
	for _, f := range in.Files {
		format := f.namedFormat()
		if format == "" {
			if format, err = formatByContent(f); err != nil {
				return err
			}
		}
		switch {
		case format == "":
			unknown = append(unknown, f.Path)
		case in.Format == "", format == in.Format:
			in.Format, data = format, append(data, f)
		case in.spec.Format == "":
			return fault.Input("%s holds both %s and %s files; choose with a glob or %s, or join them with %s",
				in.Name, in.Format, format, fault.Option("format"), fault.Option("sql"))
		}
	}
	if len(data) > 0 {
		in.Files = data
		if len(unknown) > 0 {
			in.note("left out %s of no known format, such as %s", counted(int64(len(unknown)), "file"), unknown[0])
		}
	} else if in.Format == "" {
		in.Format, err = formatOf(in.Files[0])
	}
	if len(in.Files) > 1 && (in.Format == formatDuckDB || in.Format == formatSQLite) {
		return fault.Input("%s holds several databases; name one", in.Name)
	}
	return err
}
