package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/rowfile"
	"github.com/tablebayes/tablebayes/internal/rowscore"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// ScoreConfig says which table to score, and where the result goes.
type ScoreConfig struct {
	// Table, SQL, Stdin and Dialect name the rows, as in Config.
	Table   string
	SQL     string
	Stdin   io.Reader
	Dialect scan.Dialect
	// RelatedTables gives, by name, another file for a related table that the model's job file listed.
	RelatedTables map[string]string
	infer.ScoreOptions
	// Impute fills the NULLs of the modelled columns. The scores are still those of the rows as they came.
	Impute bool
	// Out ends in .parquet, .csv or .jsonl, in .arrow or .feather for an Arrow file, or in .arrows for a stream.
	Out string

	// Threads, and MemoryLimit in bytes, bound DuckDB. Zero means a default.
	Threads     int
	MemoryLimit int64
	// Progress, if set, is told how many of the rows have been scored, in the stage "score".
	Progress func(stage string, done, total int64)
}

// A ScoreResult says what Score wrote.
type ScoreResult struct {
	Out  string `json:"out"`
	Rows int64  `json:"rows"`
	// SkippedRows counts the malformed rows that the dialect allowed to be left out.
	SkippedRows int64 `json:"skipped_rows"`
	// Added names the new columns, and Given the variables that were evidence for any of them.
	Added []string `json:"added"`
	Given []string `json:"given"`
	// Imputed has the columns in which NULLs were filled.
	Imputed []Imputed `json:"imputed,omitempty"`
	// Unseen has the columns of evidence that hold categories which the model does not list.
	Unseen []Unseen `json:"unseen"`
	RunID  string   `json:"run_id"`
	// Notes tell how the table was read, where that is not plain, and when a target's own scorer went unused.
	Notes []string `json:"notes,omitempty"`
}

// Score streams a table to a file that has its rows in order, with their scores from the model or run at path.
// The file appears in one atomic step, and memory does not grow with the table. If most of the values in a
// column of evidence are unknown to the model, the error matches ErrGate and nothing is written.
func Score(ctx context.Context, path string, c ScoreConfig) (*ScoreResult, error) {
	if lake.IsURL(c.Out) {
		return nil, fault.Input("the output %s is a URL; write a local file, and copy it there", lake.Name(c.Out))
	}
	format, err := rowfile.FormatOf(c.Out)
	if err := errors.Join(err, c.Dialect.Validate()); err != nil {
		return nil, err
	}
	model, err := infer.Open(path)
	if err != nil {
		return nil, err
	}
	defer model.Close()
	engine, err := model.RowEngine()
	if err != nil {
		return nil, err
	}
	outputs, err := engine.Outputs(rowscore.Options(c.ScoreOptions))
	if err != nil {
		return nil, err
	}
	if len(outputs) == 0 && !c.Impute {
		return nil, rowscore.ErrNothingToScore
	}
	reading, err := c.scanOptions(model)
	if err != nil {
		return nil, err
	}
	inputs := atomicfile.Inputs{Paths: append(relatedPaths(reading.Related), c.Table, model.Run().Path()), SQL: c.SQL}
	if err := inputs.Check(c.Out); err != nil {
		return nil, err
	}
	out := scoreOutput{c.Out, format, inputs}
	if !lake.IsURL(c.Table) {
		return c.score(ctx, model, engine, out)
	}
	return withDownload(ctx, c.Table, func(local string) (*ScoreResult, error) {
		c.Table = local
		return c.score(ctx, model, engine, out)
	})
}

func (c *ScoreConfig) score(ctx context.Context, model *infer.Model, engine *rowscore.Engine, out scoreOutput) (_ *ScoreResult, err error) {
	db, err := duck.Open(ctx, duck.Options{Threads: c.Threads, MemoryLimit: c.MemoryLimit, TimeZone: model.Manifest().TimeZone})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	options, err := c.scanOptions(model)
	if err != nil {
		return nil, err
	}
	relation, err := scan.OpenRelation(ctx, db, options)
	if err != nil {
		return nil, err
	}
	var gaps []gap
	if c.Impute {
		if gaps, err = findGaps(ctx, db, model.Network(), relation); err != nil {
			return nil, err
		}
	}
	query, err := c.query(model, engine, relation, gaps, out.format)
	if err != nil {
		return nil, err
	}
	if err := c.write(ctx, db, query, out); err != nil {
		return nil, err
	}
	return query.result, nil
}

// scanOptions reads the columns as the build read them.
func (c *ScoreConfig) scanOptions(model *infer.Model) (scan.Options, error) {
	built, err := optionsOf(model.Manifest())
	if err != nil {
		return scan.Options{}, err
	}
	o := scan.Options{
		Table: c.Table, SQL: c.SQL, Stdin: c.Stdin, Dialect: c.Dialect,
		Columns: built.scanOptions().Columns, Treatments: model.Manifest().Columns,
	}
	o.RelatedSteps = built.RelatedSteps
	if o.Related, err = relatedAsBuilt(built, model.Manifest(), c.RelatedTables); err != nil {
		return scan.Options{}, err
	}
	o.Decimal = cmp.Or(o.Decimal, built.Dialect.Decimal)
	o.DateOrder = cmp.Or(o.DateOrder, built.Dialect.DateOrder)
	for _, node := range model.Network().Nodes() {
		o.Fields = append(o.Fields, node.Variable.Field)
	}
	return o, nil
}

// A scoreQuery is the SQL that scores a table, and what it will give.
type scoreQuery struct {
	sql, table, run string
	columns         int
	// widening is set if the rows are a Parquet file's own, with only scores added.
	widening *rowfile.Widening
	// categorical has the evidence whose values must be known categories.
	categorical []categoricalColumn
	result      *ScoreResult
}

type categoricalColumn struct {
	column   string
	variable *arrowbn.Variable
}

// query writes the SELECT that scores a relation, and fills its gaps.
func (c *ScoreConfig) query(model *infer.Model, engine *rowscore.Engine, relation *scan.Relation, gaps []gap,
	format rowfile.Format,
) (*scoreQuery, error) {
	var names []string
	for _, column := range relation.Columns {
		names = append(names, column.Name)
	}
	job, err := engine.Job(rowscore.Options(c.ScoreOptions), names)
	if err != nil {
		return nil, err
	}
	if format == rowfile.CSV {
		if err := spreadReasons(job, c.Prefix, names); err != nil {
			return nil, err
		}
	}
	run, err := filepath.Abs(model.Run().Path())
	if err != nil {
		return nil, err
	}
	result := &ScoreResult{Out: c.Out, SkippedRows: relation.Skipped, RunID: model.Manifest().RunID, Notes: relation.Notes}
	result.Added = []string{}
	for _, rows := range relation.Rows {
		result.Rows += rows
	}
	var fields []string
	unread := slices.Clone(names)
	var evidence []rowscore.Column
	for _, pick := range job.Evidence {
		if engine.Reads(pick.Name) {
			fields = append(fields, duck.Quote(pick.Name)+" := "+duck.Quote(names[pick.Place]))
			unread = slices.DeleteFunc(unread, func(name string) bool { return name == names[pick.Place] })
		}
		evidence = append(evidence, rowscore.Column{Name: pick.Name, Kind: arrowbn.Number, Null: true})
	}
	row := "struct_pack(" + strings.Join(fields, ", ") + ")"
	inner := "*"
	var added []string
	for _, output := range job.Outputs {
		// Columns that are all NULL suit any variable, so this checks the names alone, even with no rows.
		scorer, err := engine.Scorer(output.Goal, evidence)
		if err != nil {
			return nil, err
		}
		result.Added, result.Given = append(result.Added, output.Names...), appendNew(result.Given, scorer.Given())
		if lacking := scorer.Lacking(); lacking != nil && output.Reasons == 0 {
			result.Notes = append(result.Notes, "the network gave the probabilities, since the target's own scorer "+
				"also needs "+abridged(lacking))
		}
		call, parts := scoreCall(output, run, row)
		inner, added = inner+", "+call, append(added, parts)
	}
	var kept []string
	for _, column := range relation.Columns {
		if column.List == nil { // the members of lists come last, and are not the table's own
			kept = append(kept, duck.Quote(column.Name))
		}
	}
	if c.Impute {
		// A surprise reads every field, so this checks the names even if there is no gap.
		scorer, err := engine.Scorer(rowscore.Goal{Measure: rowscore.Surprise}, evidence)
		if err != nil {
			return nil, err
		}
		result.Given = appendNew(result.Given, scorer.Given())
		// The row is packed once, under a name longer than any column's.
		longest := slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) })
		packed := duck.Quote(longest + " with the rest of the row")
		inner += ", " + row + " AS " + packed
		for _, g := range gaps {
			kept[g.place] = g.fillSQL(run, packed)
			result.Imputed = append(result.Imputed, g.Imputed)
		}
	}
	from := fmt.Sprintf(" FROM (SELECT %s FROM (%s))", inner, relation.SQL)
	q := &scoreQuery{
		sql:   "SELECT " + strings.Join(slices.Concat(kept, added), ", ") + from,
		table: relation.SQL, run: run, columns: len(names) + len(result.Added), result: result,
	}
	if file := relation.ParquetFile(); file != "" && !c.Impute && c.Reasons == 0 {
		sql := "SELECT " + strings.Join(append(added, readCheck(unread)), ", ") + from
		q.widening = &rowfile.Widening{File: file, Columns: names, SQL: sql, Added: len(result.Added)}
	}
	for _, pick := range job.Evidence {
		if i := model.Network().Index(pick.Name); i >= 0 {
			v := model.Network().Nodes()[i].Variable
			if v.Kind == arrowbn.Text && slices.Contains(result.Given, v.Name) {
				q.categorical = append(q.categorical, categoricalColumn{names[pick.Place], v})
			}
		}
	}
	return q, nil
}

// readCheck writes an expression that has DuckDB decode some columns, so that damage to them does not pass unnoticed
// into a copy of their pages.
func readCheck(columns []string) string {
	arguments := []string{"0"}
	for _, name := range columns {
		arguments = append(arguments, duck.Quote(name))
	}
	return "hash(" + strings.Join(arguments, ", ") + ")"
}

// scoreCall writes the call that computes an output, and what selects the output's columns from its value.
func scoreCall(output rowscore.Output, run, row string) (call, parts string) {
	name, arguments := duck.Quote(output.Names[0]), duck.Literal(run)+", "+duck.Literal(output.Goal.Text)+", "+row
	if output.Reasons > 0 {
		return reasonsCall(output, arguments)
	}
	switch output.Goal.Measure {
	case rowscore.Probability:
		return "bn_score(" + arguments + ") AS " + name, name
	case rowscore.Surprise:
		return "bn_surprise(" + duck.Literal(run) + ", " + row + ") AS " + name, name
	case rowscore.Culprit:
		return "bn_surprise_column(" + duck.Literal(run) + ", " + row + ") AS " + name, name
	}
	var selected []string
	for i, field := range []string{"state", "probability", "value", "number"} {
		selected = append(selected, "struct_extract("+name+", '"+field+"') AS "+duck.Quote(output.Names[i]))
	}
	return "bn_predict(" + arguments + ") AS " + name, strings.Join(selected, ", ")
}

func appendNew(list, more []string) []string {
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
