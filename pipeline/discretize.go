package pipeline

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/statesql"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// Discretize writes c's table to a Parquet file with each modelled value replaced by its state's label,
// and returns the variables. NULL becomes a label too, so that no tool drops its row.
func Discretize(ctx context.Context, c Config, out string) ([]*arrowbn.Variable, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if c.Engine == "spark" || c.Records != nil {
		return nil, fault.Input("discretize reads its table twice, through DuckDB; give it files or SQL")
	}
	if !strings.EqualFold(filepath.Ext(out), ".parquet") {
		return nil, fault.Input("the output %q must end in .parquet; for other formats, convert that with pipeline sql", lake.Name(out))
	}
	inputs := atomicfile.Inputs{Paths: append(relatedPaths(c.Related), c.Table), SQL: c.SQL}
	if err := inputs.Check(out); err != nil {
		return nil, err
	}
	if !lake.IsURL(c.Table) {
		return discretizeLocal(ctx, c, inputs, out)
	}
	return withDownload(ctx, c.Table, func(path string) ([]*arrowbn.Variable, error) {
		c.Table = path
		return discretizeLocal(ctx, c, inputs, out)
	})
}

func discretizeLocal(ctx context.Context, c Config, inputs atomicfile.Inputs, out string) ([]*arrowbn.Variable, error) {
	j := newJob(c)
	if j.Table == "-" {
		dir, err := os.MkdirTemp("", "tablebayes-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		j.Table = filepath.Join(dir, "stdin")
		if err := atomicfile.Write(j.Table, func(f *os.File) error { _, err := io.Copy(f, j.Stdin); return err }); err != nil {
			return nil, err
		}
	}
	vars, err := j.variables(ctx)
	if err != nil {
		return nil, err
	}
	j.stage("write")
	return vars, j.writeLabels(ctx, vars, inputs, out)
}

// variables finds the states, and counts them over every row.
func (j *job) variables(ctx context.Context) ([]*arrowbn.Variable, error) {
	j.stage("scan")
	table, err := j.open(ctx, j.scanOptions())
	if err != nil {
		return nil, err
	}
	defer table.Close()
	sample, err := table.Sample(ctx)
	if err != nil {
		return nil, err
	}
	j.stage("discretize")
	o, _ := j.stageOptions(sample.Table.Rows(), len(sample.Table.Columns))
	vars, err := discretize.Table(ctx, sample.Table, o)
	if err != nil {
		return nil, err
	}
	counts, err := countAll(ctx, table, sample, vars, make([][]int, len(vars)))
	if err != nil {
		return nil, err
	}
	vars, _ = shapeOf(counts.Nodes)
	return vars, nil
}

func (j *job) writeLabels(ctx context.Context, vars []*arrowbn.Variable, inputs atomicfile.Inputs, out string) error {
	db, err := duck.Open(ctx, duck.Options{Threads: j.Threads, MemoryLimit: j.MemoryLimit, TimeZone: j.TimeZone})
	if err != nil {
		return err
	}
	defer db.Close()
	options := j.scanOptions()
	for _, v := range vars {
		options.Members = append(options.Members, v.Field)
	}
	relation, err := scan.OpenRelation(ctx, db, options)
	if err != nil {
		return err
	}
	var values, labels []string
	for _, v := range vars {
		values, labels = append(values, valueSQL(v)+" AS "+duck.Quote(v.Name)), append(labels, labelSQL(v)+" AS "+duck.Quote(v.Name))
	}
	from := "(" + relation.SQL + ")"
	if j.Weight != "" { // the labels mean nothing without their weights
		weight := duck.Quote(j.Weight)
		values, labels = append(values, weight), append(labels, weight)
		from += " WHERE " + weight + " > 0"
	}
	return inputs.Write(out, func(f *os.File) error {
		return db.Exec(ctx, fmt.Sprintf("COPY (SELECT %s FROM (SELECT %s FROM %s)) TO %s (FORMAT parquet, USE_TMP_FILE false)",
			strings.Join(labels, ", "), strings.Join(values, ", "), from, duck.Literal(f.Name())))
	})
}

// valueSQL reads a variable's raw values as the scan does.
func valueSQL(v *arrowbn.Variable) string {
	column := duck.Quote(v.Source)
	switch {
	case v.Derivation != "":
		return statesql.DuckDB.Part(v, column, "") // the database is in the model's time zone
	case v.SQLType == "BLOB":
		return "decode(" + column + ")"
	case v.SQLType == "INTERVAL" && v.Kind != arrowbn.Text:
		return "epoch(" + column + ")"
	}
	return column
}

func labelSQL(v *arrowbn.Variable) string {
	return statesql.Case(statesql.DuckDB.Exact(v, duck.Quote(v.Name)), func(state int) string {
		if state < 0 {
			return "NULL"
		}
		return duck.Literal(v.States[state].Label)
	})
}
