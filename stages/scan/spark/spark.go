// Package spark reads a table on a Spark cluster, through Spark Connect. The cluster profiles, samples and
// counts it, in one pass each, and only the sample and the counts come back.
package spark

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// view is the session's name for the table.
const view = "tablebayes_source"

type source struct {
	options scan.Options
	session *session
	// paths lists, in order, all the files of a table that is a path, those that are passed over too.
	paths []string
	// deltaVersion is set where the path is a Delta table's.
	deltaVersion string
	described    *artifacts.Source
	columns      []column
}

// Open connects to a Spark Connect server, such as sc://host:15002. o.Table is a path that the cluster can
// read or the name of a catalog table, and o.SQL a query in Spark's dialect.
func Open(ctx context.Context, url string, o scan.Options) (scan.Source, error) {
	if err := errors.Join(fault.CheckURL("the table", o.Table), o.Validate(), supported(o)); err != nil {
		return nil, err
	}
	o.SampleRows = cmp.Or(o.SampleRows, scan.MaxSampleRows)
	session, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	return &source{options: o, session: session}, nil
}

// supported refuses the options that only the local reader can honour.
func supported(o scan.Options) error {
	switch {
	case o.Records != nil || o.Table == "-":
		return fault.Input("a cluster cannot read this program's input; name a path or a catalog table")
	case !o.Related.IsZero():
		return fault.Input("Spark does not join related tables; join them in %s, one row for each that is modelled",
			fault.Option("sql"))
	case o.Weight != "":
		return fault.Input("Spark does not count by %s; write the table to a file, and build from that without %s",
			fault.Option("weight"), fault.Option("engine").Set("spark"))
	case o.Table != "" && o.SQL != "":
		return fault.Input("on Spark, give %s or %s, not both", fault.Option("table"), fault.Option("sql"))
	case o.Dialect != scan.Dialect{Format: o.Format, Delimiter: o.Delimiter}:
		return fault.Input("of the options for reading a file, Spark takes only %s and %s; clean the table with %s",
			fault.Option("format"), fault.Option("delimiter"), fault.Option("sql"))
	case !slices.Contains([]string{"", "parquet", "csv", "json"}, o.Format):
		return fault.Input("Spark cannot read %s files; read them without %s", o.Format, fault.Option("engine").Set("spark"))
	}
	for name, c := range o.Columns {
		if c.Type != "" || c.DateFormat != "" || c.Decimal != "" || c.Markers != nil {
			return fault.Input("on Spark, column %q cannot be given a type, format or markers; cast it with %s", name, fault.Option("sql"))
		}
	}
	return nil
}

func (s *source) Close() error { return s.session.close() }

// Describe implements scan.Source. A catalog table has a fingerprint only if it is an Iceberg one.
func (s *source) Describe(ctx context.Context) (artifacts.Source, error) {
	if s.described != nil {
		return *s.described, nil
	}
	d := artifacts.Source{Table: cmp.Or(s.options.Table, s.options.SQL)}
	var err error
	if isPath(s.options) {
		err = s.describePath(ctx, &d)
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
	if _, err := s.Describe(ctx); err != nil {
		return err
	}
	query := s.options.SQL
	if isPath(s.options) {
		if query, err = s.fileQuery(ctx); err != nil {
			return err
		}
	} else if query == "" {
		query = "SELECT * FROM " + catalogName(s.options.Table)
	} else if err := s.refuseLogsInQuery(ctx); err != nil {
		return err
	}
	if _, err := s.session.query(ctx, "CREATE OR REPLACE TEMP VIEW "+view+" AS "+query); err != nil {
		return err
	}
	s.columns, err = s.describeColumns(ctx, "", "")
	return err
}
