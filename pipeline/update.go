package pipeline

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// Update adds a table's rows to a model's counts, and publishes a new run with the same graph.
//
// If the table is the model's own, grown by more files, the counts are those that Build would give. Rows that
// come by another way are added only if none can be a counted one, or if TrustNew is set. Otherwise the update
// fails with arrowbn.ErrInput. A value that has no state fails it with arrowbn.ErrGate.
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
	built, err := optionsOf(*m)
	if err != nil {
		return nil, err
	}
	if err := j.checkSameRoute(built); err != nil {
		return nil, err
	}
	u := &update{job: j, counted: m.Source, reading: j.scanOptionsFor(contents.Network.Nodes(), m.Columns)}
	u.otherEngine = (built.Engine == "spark") != (j.Engine == "spark")
	defer u.close()
	j.stage("scan")
	sample, err := u.readNewRows(ctx, m.Source)
	if err != nil {
		return nil, err
	}
	if sample == nil {
		return j.describeRun(run)
	}
	added, err := u.source.Describe(ctx)
	if err != nil {
		return nil, err
	}
	// The last run is as private as the rows that were counted before.
	limit, err := j.readers(ctx, u.source, filepath.Join(run.Path(), layout.Manifest))
	if err != nil {
		return nil, err
	}
	if err := draft.Restrict(limit); err != nil {
		return nil, err
	}
	data, err := u.extend(ctx, sample, contents)
	if err != nil {
		return nil, err
	}
	m.Command = "update"
	m.Source.Related = added.Related
	m.Created, m.Program = time.Time{}, ""
	m.Source.Fingerprint, m.Source.Files = "", u.ledger.with(u.added)
	if sameTable(m.Source.Snapshot, u.snapshot) {
		m.Source.Snapshot = u.snapshot
	}
	if err := draft.WriteRows(ctx, contents.Rows); err != nil {
		return nil, err
	}
	if j.KeepRuns == keepAllRuns {
		j.Log.Warn("no run is pruned, since the model does not say how many its build kept; say so, or rebuild it")
	}
	return j.publish(ctx, draft, contents, data)
}

// keepAllRuns stands in for the keep_runs of a format 1 model, which did not record it.
const keepAllRuns = math.MaxInt32

// An update is a job that adds to a model.
type update struct {
	*job
	counted artifacts.Source
	reading scan.Options
	ledger  *ledger
	source  scan.Source
	// added has the ledger's entries for the rows in source.
	added []artifacts.File
	// snapshot is set if source is a Delta or Iceberg table.
	snapshot *artifacts.Snapshot
	// otherEngine says that just one of the build and this update reads through Spark.
	otherEngine bool
}

func (u *update) close() {
	if u.source != nil {
		u.source.Close()
	}
}

// readsFiles reports whether the table's files settle its rows. A query may take other rows from the same files
// each night, and each pipe is another, so of those only the rows can be judged.
func (u *update) readsFiles() bool {
	info, err := os.Stat(u.Table)
	piped := u.Table == "-" || (err == nil && !info.IsDir() && !info.Mode().IsRegular())
	return u.SQL == "" && u.Records == nil && !piped
}

// readNewRows samples the files that the model has not counted. It returns nil if they hold no rows.
func (u *update) readNewRows(ctx context.Context, last artifacts.Source) (*scan.Sample, error) {
	counted := last.Files
	err := u.list(ctx, newLedger(counted, u.Table))
	if err == nil && u.TrustNew && !u.ledger.whole() && u.ledger.copied() >= 0 {
		again := newLedger(counted, u.Table)
		again.countCopies = true
		err = u.list(ctx, again)
	}
	if errors.Is(err, lake.ErrAbsent) && u.ledger.coversAny() {
		err = fault.ErrNoRows // the prefix is spelt right, and has been emptied
	}
	if err != nil && !errors.Is(err, fault.ErrNoRows) {
		return nil, err
	}
	if u.readsFiles() {
		if err := u.checkSnapshot(last.Snapshot); err != nil {
			return nil, err
		}
	}
	if err := u.ledger.checkComparable(u.added); err != nil {
		return nil, err
	}
	if err := u.ledger.checkMoved(u.added, u.otherEngine); err != nil {
		return nil, err
	}
	if !u.TrustNew && u.readsFiles() {
		if err := u.ledger.check(u.added); err != nil {
			return nil, err
		}
	}
	var sample *scan.Sample
	if len(u.added) > 0 {
		sample, err = u.source.Sample(ctx)
	}
	if errors.Is(err, fault.ErrNoRows) {
		u.Log.Warn("the table has no new rows")
		return nil, nil
	}
	return sample, err
}

// list opens the table without the files that the ledger has, and notes those that are left.
func (u *update) list(ctx context.Context, l *ledger) error {
	u.close()
	u.ledger, u.source = l, nil
	u.added = nil
	if info, err := os.Stat(u.Table); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return fault.ErrNoRows
	}
	u.reading.FirstFile = len(l.counted)
	paired := 0
	if u.readsFiles() {
		u.reading.SkipFile = func(f artifacts.File) bool {
			if !l.pair(f) {
				return false
			}
			paired++
			return true
		}
	}
	source, err := u.open(ctx, u.reading)
	if err != nil {
		return err
	}
	u.source = source
	described, err := source.Describe(ctx)
	if err == nil {
		err = u.checkAddable(u.counted, described)
	}
	u.snapshot = described.Snapshot
	if err != nil || (paired > 0 && len(described.Files) == 0) {
		return err
	}
	u.added = entriesOf(described, u.SQL)
	// A table of a catalog has no files, and is known by its fingerprint.
	if u.readsFiles() && len(described.Files) == 0 && l.pair(u.added[0]) {
		u.added = nil
	}
	return nil
}

// checkSameRoute refuses an update that lacks the query or the endpoint that the build had.
func (j *job) checkSameRoute(built recorded) error {
	switch {
	case built.SQL != "" && j.SQL == "":
		return fault.Input("the model was built from a query, which may have filtered or changed its rows; "+
			"give the query for the new rows with %s, where 'FROM source' takes the table as it is", fault.Option("sql"))
	case built.Embed != "" && built.LLMHost != "" && j.LLM.URL == "":
		return fault.Input("the model's vectors came from %s, and the new premises need theirs; name that endpoint with %s",
			built.LLMHost, fault.Option("llm.url"))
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
	if err := c.joinAsBuilt(built, m); err != nil {
		return c, err
	}
	if extentOf(c.Table).root != extentOf(m.Source.Table).root {
		built.Dialect.Format, built.Dialect.From = "", "" // the new rows may come in another kind of file
	}
	built.Dialect.Snapshot = "" // the build's choice is no default for later rows
	c.KeepRuns = cmp.Or(c.KeepRuns, built.KeptRuns, keepAllRuns)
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
