// Package pipeline is the way in from Go: it runs the stages in order, and publishes the result as a run
// of a model. Open that with stages/infer to ask it questions.
package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/pipeline/internal/tune"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/elicit"
	"github.com/tablebayes/tablebayes/stages/fit"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// Build learns a model from a table and publishes it. If it fails, the run that was current still is.
// If the table and the options are those of the current run, it does nothing, and says so in the result.
func Build(ctx context.Context, c Config) (*Result, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if lake.IsURL(c.Out) {
		return inLake(ctx, c, Build)
	}
	out, err := c.out()
	if err != nil {
		return nil, err
	}
	j := newJob(c)
	j.Out = out
	if err := j.readFiles(); err != nil {
		return nil, err
	}
	if j.LLM.Named() && j.Embed == "" && !elicit.Handles(j.Structure.Search) {
		j.Log.Warn("an LLM is named, but this build does not use it; choose the search llm-prior, or a model to embed with")
	}
	j.stage("scan")
	source, err := j.open(ctx, j.scanOptions())
	if err != nil {
		return nil, err
	}
	closeSource := sync.OnceFunc(func() { source.Close() })
	defer closeSource()
	contents := &artifacts.Contents{Manifest: artifacts.Manifest{
		Command: "build", Seed: j.Seed, TimeZone: cmp.Or(j.TimeZone, "UTC"), Subject: j.Subject, Terms: j.Terms, Options: j.record(),
	}}
	if contents.Manifest.Source, err = source.Describe(ctx); err != nil {
		return nil, err
	}
	limit, err := j.readers(ctx, source)
	if err != nil {
		return nil, err
	}
	contents.Manifest.Source.Files = entriesOf(contents.Manifest.Source, j.SQL)
	if j.SQL != "" && contents.Manifest.Source.Table == j.SQL {
		contents.Manifest.Source.Table = "a query"
	}
	draft, err := artifacts.Begin(ctx, j.Out)
	if err != nil {
		return nil, err
	}
	defer draft.Abort()
	if err := draft.Restrict(limit); err != nil {
		return nil, err
	}
	changes, result := j.compareWithCurrent(&contents.Manifest)
	if result != nil {
		j.noteOlderRows(result)
		return result, nil
	}
	data, err := j.model(ctx, source, draft, contents)
	if err != nil {
		return nil, err
	}
	go closeSource() // freeing its memory takes a while, and the deferred call waits for that
	if result, err = j.publish(ctx, draft, contents, data); err != nil {
		return nil, err
	}
	result.Changes = changes
	j.noteOlderRows(result)
	return result, nil
}

// model fills in the contents' network, edges and rows, and writes the rows. It returns the sample's states.
func (j *job) model(ctx context.Context, source scan.Source, draft *artifacts.Draft, c *artifacts.Contents) (*arrowbn.Data, error) {
	sample, err := source.Sample(ctx)
	if err != nil {
		return nil, err
	}
	if err := j.checkColumnNames(sample.Treatments); err != nil {
		return nil, err
	}
	m := &c.Manifest
	m.Columns, m.TotalRows, m.SkippedRows, m.SampleRows = sample.Treatments, sample.TotalRows, sample.SkippedRows, int64(sample.Table.Rows())
	m.Weight = sample.Weight
	j.leastShared = sample.CountOfAtLeast(discretize.LeastShared)
	m.Notes = slices.Concat(sample.Notes, j.applyMetadata(sample))
	targets, err := j.declare(ctx, sample)
	if err != nil {
		return nil, err
	}
	whole := j.keepsWhole(sample)
	if whole {
		c.Rows = sample.Table // and so they can be written while the model is learned
	}
	var learned *tune.Result
	err = together(ctx,
		func(ctx context.Context) error { return draft.WriteRows(ctx, c.Rows) },
		func(ctx context.Context) (err error) {
			options := j.tuneOptions(sample.Table, c)
			options.Discretize.Keep = conditionsOf(targets)
			learned, err = tune.Learn(ctx, sample.Table, options)
			return err
		})
	if err != nil {
		return nil, err
	}
	m.ReportCard, m.NetworkWeight = learned.Card, learned.NetworkWeight
	m.Notes = slices.Concat(m.Notes, learned.Graph.Notes, learned.Notes)
	if err := j.checkGain(learned.Card); err != nil {
		return nil, err
	}
	j.stage("count")
	counts, err := countAdmitting(ctx, source, sample, learned.Variables, learned.Graph.Parents, j.admit)
	if err != nil {
		return nil, err
	}
	if !whole {
		if c.Rows, err = j.keep(ctx, source, sample, nil, counts); err != nil {
			return nil, err
		}
		if err := draft.WriteRows(ctx, c.Rows); err != nil {
			return nil, err
		}
	}
	j.conceal(counts, nil)
	j.stage("fit")
	if c.Network, err = fit.Network(ctx, counts, j.Fit); err != nil {
		return nil, err
	}
	c.Edges = withStrengths(learned.Graph.Graph.Edges, c.Network)
	m.Notes = append(m.Notes, checkTerms(j.Terms, c.Network)...)
	if err := j.addTargets(ctx, c, targets, sample.Table, learned); err != nil {
		return nil, err
	}
	j.recordRules(c, sample.Table)
	j.withhold(m, c.Network)
	vars, _ := shapeOf(counts.Nodes)
	return tally.Encode(sample.Table, vars)
}

func (j *job) checkGain(card *artifacts.ReportCard) error {
	switch {
	case j.MinGain == nil:
		return nil
	case card == nil:
		return fault.Gate("the table has too few rows to hold any out, so its gain cannot be shown to reach %v; nothing was published", *j.MinGain)
	case card.Gain < *j.MinGain:
		return fault.Gate("the model's gain on held-out rows is %.4f, below the %v required; nothing was published", card.Gain, *j.MinGain)
	}
	return nil
}

// countAll counts every row. A value first seen outside the sample gets a state, and the rows are counted again.
func countAll(
	ctx context.Context, source scan.Source, sample *scan.Sample, vars []*arrowbn.Variable, parents [][]int,
) (*arrowbn.Counts, error) {
	return countAdmitting(ctx, source, sample, vars, parents, discretize.Admit)
}

// countAdmitting is countAll with a choice of how such values get their states.
func countAdmitting(
	ctx context.Context, source scan.Source, sample *scan.Sample, vars []*arrowbn.Variable, parents [][]int,
	admit func([]*arrowbn.Variable, []arrowbn.Stray) []*arrowbn.Variable,
) (*arrowbn.Counts, error) {
	counts, err := count(ctx, source, sample, vars, parents)
	if err == nil && len(counts.Strays) > 0 {
		counts, err = source.Count(ctx, admit(vars, counts.Strays), parents)
	}
	if err != nil {
		return nil, err
	}
	if counts.Rows != sample.TotalRows {
		return nil, fmt.Errorf("the table changed while it was being read: it had %d rows, and then %d were counted", sample.TotalRows, counts.Rows)
	}
	return counts, parallel.For(ctx, len(counts.Nodes), func(_, i int) error {
		discretize.Label(counts.Nodes[i].Variable)
		return nil
	})
}

// withStrengths returns the edges with the strengths that they have in the network.
func withStrengths(edges []arrowbn.Edge, net *arrowbn.Network) []arrowbn.Edge {
	strengths := map[[2]string]float64{}
	for _, e := range net.Graph().Edges {
		strengths[[2]string{e.Parent, e.Child}] = e.Strength
	}
	edges = slices.Clone(edges)
	for i, e := range edges {
		edges[i].Strength = strengths[[2]string{e.Parent, e.Child}]
	}
	return edges
}

// checkTerms notes each named term that the model cannot answer. A term may outlive a column that is
// constant tonight, so that is no reason to fail.
func checkTerms(terms map[string]string, net *arrowbn.Network) (notes []string) {
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		predicate, err := arrowbn.ParsePredicate(terms[term])
		if err == nil {
			_, err = predicate.Event(net)
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("the term %q cannot be used: %v", term, err))
		}
	}
	return notes
}
