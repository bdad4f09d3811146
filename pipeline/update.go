package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/fit"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// Update adds a table's rows to a model's counts, and publishes a new run with the same states and graph.
// Files that the model has counted are passed over, so the table may be a folder that grows. A value that
// has no state fails it with arrowbn.ErrGate.
//
// Of the config it uses what names and reads the table, and LLM, KeepRuns and TrustNew. The rest is as the
// model was built.
func Update(ctx context.Context, model string, c Config) (*Result, error) {
	if lake.IsURL(model) {
		c.Out = model
		return inLake(ctx, c, func(ctx context.Context, c Config) (*Result, error) { return Update(ctx, c.Out, c) })
	}
	if _, err := artifacts.Current(model); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(model, layout.Manifest)); err == nil {
		return nil, fault.Input("%s is one run, which never changes; name its model, the directory that holds %s", model, layout.Runs)
	}
	// The lock comes first, so that two updates cannot both add to the same run.
	draft, err := artifacts.Begin(ctx, model)
	if err != nil {
		return nil, err
	}
	defer draft.Abort()
	run, j, err := resume(model, c)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	contents, err := run.Contents()
	if err != nil {
		return nil, err
	}
	m := &contents.Manifest
	if err := j.checkSameRoute(m); err != nil {
		return nil, err
	}
	book := newLedger(m.Source.Files, j.SQL)
	o := j.scanOptionsFor(contents.Network.Nodes(), m.Columns)
	o.FirstFile, o.SkipFile = len(m.Source.Files), book.skip
	j.stage("scan")
	source, err := j.open(ctx, o)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	described, err := source.Describe(ctx)
	if err != nil {
		return nil, err
	}
	added, err := book.admit(described, j.TrustNew)
	if err != nil {
		return nil, err
	}
	if len(book.copies) > 0 {
		j.Log.Warn("passed over " + abridged(book.copies))
	}
	if len(added) == 0 {
		return j.describeRun(run)
	}
	m.Command, m.Created, m.Program, m.Source.Fingerprint, m.Source.Files = "update", time.Time{}, "", "", append(slices.Clip(m.Source.Files), added...)
	data, err := j.extend(ctx, source, contents)
	if err != nil {
		return nil, err
	}
	if err := draft.WriteRows(ctx, contents.Rows); err != nil {
		return nil, err
	}
	return j.publish(ctx, draft, contents, data)
}

// checkSameRoute refuses an update that lacks the query or the endpoint that the build had.
func (j *job) checkSameRoute(m *artifacts.Manifest) error {
	built, err := optionsOf(*m)
	switch {
	case err != nil:
		return err
	case built.SQL != "" && j.SQL == "":
		return fault.Input("the model was built from a query, which may have filtered or changed its rows; "+
			"give the query for the new rows with --sql, where 'FROM source' takes the table as it is. The build's was: %s", built.SQL)
	case built.Embed != "" && built.LLMHost != "" && j.LLM.URL == "":
		return fault.Input("the model's vectors came from %s, and the new premises need theirs; name that endpoint with --llm-url", built.LLMHost)
	}
	return nil
}

// resume opens a fitted model, and returns a job that reads c's table as the model's own was read.
func resume(model string, c Config) (*artifacts.Run, *job, error) {
	run, err := artifacts.Open(model)
	if err != nil {
		return nil, nil, err
	}
	if c, err = asBuilt(c, model, run.Manifest()); err != nil {
		return nil, nil, errors.Join(err, run.Close())
	}
	return run, newJob(c), nil
}

// asBuilt gives a config the options that a model was built with.
func asBuilt(c Config, model string, m artifacts.Manifest) (Config, error) {
	if m.TotalRows == 0 {
		return c, fault.Input("%s was imported, so it has no counts; fit it to a table with build %s %s",
			model, fault.Option("init").Set(model), fault.Option("structure.search").Set("none"))
	}
	built, err := optionsOf(m)
	if err != nil {
		return c, err
	}
	built.Dialect.Format, built.Dialect.From = "", "" // the new rows may come in another kind of file
	c.Dialect = overlay(built.Dialect, c.Dialect)
	c.Out = model
	c.Columns, c.Discretize = built.Columns, built.Discretize
	c.TimeZone, c.Seed = m.TimeZone, m.Seed
	c.SampleRows, c.KeepRows = built.SampleRows, built.KeepRows
	c.Embed = m.EmbeddingModel
	c.Structure.Search = ""
	return c, c.Validate()
}

// scanOptionsFor reads exactly the nodes' variables.
func (j *job) scanOptionsFor(nodes []arrowbn.Node, treatments []artifacts.Treatment) scan.Options {
	o := j.scanOptions()
	o.Treatments = treatments
	for _, node := range nodes {
		field := node.Variable.Field
		field.Markers = nil
		o.Fields = append(o.Fields, field)
	}
	return o
}

// extend adds the source's rows to the contents. It returns the kept rows' states, if any are kept.
func (j *job) extend(ctx context.Context, source scan.Source, c *artifacts.Contents) (*arrowbn.Data, error) {
	sample, err := source.Sample(ctx)
	if err != nil {
		return nil, err
	}
	j.stage("count")
	vars, parents := shapeOf(c.Network.Nodes())
	fresh, err := count(ctx, source, sample, vars, parents)
	if err != nil {
		return nil, err
	}
	if len(fresh.Strays) > 0 {
		return nil, strayError(vars, fresh.Strays)
	}
	if fresh.Rows != sample.TotalRows {
		return nil, fmt.Errorf("the table changed while it was being read: it had %d rows, and then %d were counted", sample.TotalRows, fresh.Rows)
	}
	j.stage("fit")
	m, counter := &c.Manifest, tally.New(vars, parents)
	counter.AddNodes(m.TotalRows, c.Network.Nodes())
	counter.AddNodes(fresh.Rows, fresh.Nodes)
	counts := counter.Counts()
	if c.Rows, err = j.keptRows(c.Rows, sample.Table); err != nil {
		return nil, err
	}
	for i, node := range counts.Nodes {
		counts.Nodes[i].Smoothing = c.Network.Nodes()[i].Smoothing
		refresh(node.Variable, sample.Table, c.Rows)
	}
	if c.Network, err = fit.Network(ctx, counts, fit.Options{}); err != nil {
		return nil, err
	}
	c.Edges = withStrengths(c.Edges, c.Network)
	m.TotalRows, m.SkippedRows = counts.Rows, m.SkippedRows+sample.SkippedRows
	notes := []string{fmt.Sprintf("the last update added %s %s; the states, graph and report card are the build's",
		humanize.Comma(fresh.Rows), english.PluralWord(int(fresh.Rows), "row", ""))}
	for _, note := range sample.Notes {
		notes = append(notes, "the last update: "+note)
	}
	m.Notes, m.UpdateNotes = slices.Concat(m.Notes[:len(m.Notes)-m.UpdateNotes], notes), len(notes)
	m.Columns = slices.Clone(m.Columns)
	for i, t := range m.Columns {
		// The new rows' values in these columns were not read, so the claim holds only of the build's.
		if t.Unvarying() {
			t.BuildOnly = true
			m.Columns[i] = t.Reworded()
		}
	}
	if c.Rows == nil {
		return nil, nil
	}
	vars, _ = shapeOf(counts.Nodes)
	return tally.Encode(c.Rows, vars)
}

// refresh brings what a variable says of its values up to date with new rows. kept may be nil.
func refresh(v *arrowbn.Variable, fresh, kept *arrowbn.Table) {
	discretize.Label(v)
	if markers := fresh.Column(v.Name).Markers; len(markers) > 0 {
		sum := maps.Clone(markers)
		for marker, count := range v.Markers {
			sum[marker] += count
		}
		v.Markers = sum
	}
	v.FunctionOf = slices.DeleteFunc(slices.Clone(v.FunctionOf), func(name string) bool {
		return !determines(fresh, name, v.Name) || (kept != nil && !determines(kept, name, v.Name))
	})
}

// determines reports whether each value of one column goes with a single value of another.
func determines(t *arrowbn.Table, from, to string) bool {
	cause, effect := t.Column(from), t.Column(to)
	image := make([]uint32, cause.Distinct()+1)
	for row, code := range cause.Codes {
		if value := effect.Codes[row] + 1; image[code] == 0 {
			image[code] = value
		} else if image[code] != value {
			return false
		}
	}
	return true
}

func strayError(vars []*arrowbn.Variable, strays []arrowbn.Stray) error {
	var found []string
	for _, stray := range strays {
		v := vars[stray.Variable]
		found = append(found, fmt.Sprintf("%s in %q (%s)", v.Literal(stray.Value), v.Name, english.Plural(int(stray.Count), "row", "")))
	}
	return fault.Gate("the model has no state for %s; nothing was published. Rebuild it from all the rows with pipeline build", abridged(found))
}
