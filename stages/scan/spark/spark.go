// Package spark reads a table on a Spark cluster, through Spark Connect. The cluster profiles, samples and
// counts it, in one pass each, and only the sample and the counts come back.
package spark

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// view is the session's name for the table.
const view = "tablebayes_source"

type source struct {
	options scan.Options
	session *session
	format  string // empty for a catalog table or a query
	// files lists, as SQL, the files to read where some are passed over.
	files     []string
	described *artifacts.Source
	columns   []column
}

// Open connects to a Spark Connect server, such as sc://host:15002. o.Table is a path that the cluster can
// read or the name of a catalog table, and o.SQL a query in Spark's dialect.
func Open(ctx context.Context, url string, o scan.Options) (scan.Source, error) {
	if err := errors.Join(o.Validate(), supported(o)); err != nil {
		return nil, err
	}
	o.SampleRows = cmp.Or(o.SampleRows, scan.MaxSampleRows)
	session, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	return &source{options: o, session: session, format: formatOf(o)}, nil
}

// supported refuses the options that only the local reader can honour.
func supported(o scan.Options) error {
	switch {
	case o.Records != nil || o.Table == "-":
		return fault.Input("a cluster cannot read this program's input; name a path or a catalog table")
	case o.Table != "" && o.SQL != "":
		return fault.Input("on Spark, give --table or --sql, not both")
	case o.Dialect != scan.Dialect{Format: o.Format, Delimiter: o.Delimiter}:
		return fault.Input("of the options for reading a file, Spark takes only --format and --delimiter; clean the table with --sql")
	}
	for name, c := range o.Columns {
		if c.Type != "" || c.DateFormat != "" || c.Decimal != "" || c.Markers != nil {
			return fault.Input("on Spark, column %q cannot be given a type, format or markers; cast it with --sql", name)
		}
	}
	return nil
}

func formatOf(o scan.Options) string {
	known := map[string]string{"parquet": "parquet", "orc": "orc", "csv": "csv", "tsv": "csv", "json": "json", "jsonl": "json", "ndjson": "json"}
	extension := strings.TrimPrefix(path.Ext(strings.TrimSuffix(o.Table, ".gz")), ".")
	if format := cmp.Or(known[o.Format], o.Format, known[extension]); format != "" || !strings.Contains(o.Table, "/") {
		return format
	}
	return "parquet"
}

func (s *source) Close() error { return s.session.close() }

// Describe implements scan.Source. Files are known by their path, size and time, since reading them
// would cost a pass. A catalog table has a fingerprint only if it is an Iceberg one.
func (s *source) Describe(ctx context.Context) (artifacts.Source, error) {
	if s.described != nil {
		return *s.described, nil
	}
	d := artifacts.Source{Table: cmp.Or(s.options.Table, s.options.SQL)}
	var err error
	if s.format != "" {
		err = s.listFiles(ctx, &d)
	} else if s.options.Table != "" {
		statement := "SELECT STRING(snapshot_id) FROM " + catalogName(s.options.Table) + ".history ORDER BY made_current_at DESC LIMIT 1"
		_ = s.session.each(ctx, statement, func(c []arrow.Array, row int) { d.Fingerprint = "snapshot " + c[0].ValueStr(row) }) // other tables have no history
		err = ctx.Err()
	}
	if err == nil {
		s.described = &d
	}
	return d, err
}

func (s *source) listFiles(ctx context.Context, d *artifacts.Source) error {
	const listing = "tablebayes_files"
	if _, err := s.session.query(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP VIEW %s USING binaryFile OPTIONS (path %s)", listing, literal(s.options.Table))); err != nil {
		return err
	}
	fingerprint, skipped := sha256.New(), false
	err := s.session.each(ctx, "SELECT path, length, unix_millis(modificationTime) FROM "+listing+" ORDER BY path", func(c []arrow.Array, row int) {
		f := artifacts.File{Path: strings.Clone(c[0].ValueStr(row)), Size: c[1].(*array.Int64).Value(row)}
		f.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, f.Path, f.Size, c[2].ValueStr(row))))
		if s.options.SkipFile != nil && s.options.SkipFile(f) {
			skipped = true
			return
		}
		d.Files, s.files = append(d.Files, f), append(s.files, literal(f.Path))
		fingerprint.Write([]byte(f.Digest))
	})
	if d.Fingerprint = fmt.Sprintf("%x", fingerprint.Sum(nil)); !skipped {
		s.files = nil
	}
	return err
}

// catalogName quotes each part of catalog.schema.table, unless the user has.
func catalogName(name string) string {
	if strings.Contains(name, "`") {
		return name
	}
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = quote(part)
	}
	return strings.Join(parts, ".")
}

// load defines the view and reads its columns, the first time that rows are needed.
func (s *source) load(ctx context.Context) (err error) {
	if s.columns != nil {
		return nil
	}
	query := s.options.SQL
	if s.format != "" {
		const files = "tablebayes_read"
		options := "path " + literal(s.options.Table) + ", mergeSchema 'true', mode 'FAILFAST', header 'true', inferSchema 'true', escape '\"', multiLine " +
			literal(fmt.Sprint(s.format == "csv"))
		if delimiter := s.options.Delimiter; delimiter == "tab" || strings.HasSuffix(s.options.Table, ".tsv") {
			options += ", sep '\t'"
		} else if delimiter != "" {
			options += ", sep " + literal(delimiter)
		}
		if _, err := s.session.query(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP VIEW %s USING %s OPTIONS (%s)", files, quote(s.format), options)); err != nil {
			return err
		}
		if query = "SELECT * FROM " + files; s.files != nil {
			query += " WHERE regexp_replace(url_decode(replace(input_file_name(), '+', '%2B')), '^file:/+', 'file:/') IN (" + strings.Join(s.files, ", ") + ")"
		}
	} else if query == "" {
		query = "SELECT * FROM " + catalogName(s.options.Table)
	}
	if _, err := s.session.query(ctx, "CREATE OR REPLACE TEMP VIEW "+view+" AS "+query); err != nil {
		return err
	}
	s.columns, err = s.describeColumns(ctx, "", "")
	return err
}
