package pipeline

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/pipeline/report"
	"github.com/tablebayes/tablebayes/premises"
)

// A Result sums up the run that a job left current.
type Result struct {
	// Model is the model's directory or URL.
	Model string `json:"model"`
	RunID string `json:"run_id"`
	// Unchanged is set where there was nothing to do. Changes otherwise says why an earlier run was replaced.
	Unchanged bool     `json:"unchanged"`
	Changes   []string `json:"changes,omitempty"`

	TotalRows   int64 `json:"total_rows"`
	KeptRows    int64 `json:"kept_rows"`
	SkippedRows int64 `json:"skipped_rows"`
	Variables   int   `json:"variables"`
	Edges       int   `json:"edges"`
	Premises    int   `json:"premises"`
	Insights    int   `json:"insights"`

	Targets        []artifacts.Target    `json:"targets,omitempty"`
	SkippedColumns []artifacts.Treatment `json:"skipped_columns"`
	TopInsights    []premises.Premise    `json:"top_insights"`
	ReportCard     *artifacts.ReportCard `json:"report_card,omitempty"`
	Notes          []string              `json:"notes,omitempty"`
	Timings        []artifacts.Timing    `json:"timings,omitempty"`

	// keepRuns is how many runs the job keeps, which an update learns from the model.
	keepRuns int
}

const (
	reportFile  = "report.html"
	topInsights = 5
)

func (j *job) summarize(c *artifacts.Contents) *Result {
	m := c.Manifest
	r := &Result{
		Model: j.Out, RunID: m.RunID, TotalRows: m.TotalRows, KeptRows: m.KeptRows, SkippedRows: m.SkippedRows,
		Variables: len(c.Network.Nodes()), Edges: len(c.Edges), Insights: len(c.Insights), ReportCard: m.ReportCard, Notes: m.Notes, Timings: m.Timings,
		SkippedColumns: slices.DeleteFunc(append([]artifacts.Treatment{}, m.Columns...), func(t artifacts.Treatment) bool { return t.Action != "skipped" }),
		TopInsights:    append([]premises.Premise{}, c.Insights[:min(topInsights, len(c.Insights))]...),
	}
	r.Targets, r.keepRuns = m.Targets, j.KeepRuns
	for _, node := range c.Network.Nodes() {
		r.Premises += len(node.Probabilities) / len(node.Variable.States)
	}
	return r
}

// describeRun sums up a run that stays current. It checks the files, since a damaged run must not stay.
func (j *job) describeRun(run *artifacts.Run) (_ *Result, err error) {
	c := &artifacts.Contents{Manifest: run.Manifest()}
	for name := range c.Manifest.Checksums {
		if err := run.Check(name); err != nil {
			return nil, err
		}
	}
	if c.Network, err = run.Network(); err != nil {
		return nil, err
	}
	if c.Edges, err = run.Edges(); err != nil {
		return nil, err
	}
	if c.Insights, err = run.Insights(); err != nil {
		return nil, err
	}
	r := j.summarize(c)
	r.Unchanged, r.Timings = true, nil
	return r, nil
}

// publish derives the premises, insights, index and report from the contents' network, writes all but the
// rows, and makes the draft current. data is the sample's states, or nil.
func (j *job) publish(ctx context.Context, draft *artifacts.Draft, c *artifacts.Contents, data *arrowbn.Data) (*Result, error) {
	m := &c.Manifest
	m.RunID, m.EmbeddingModel, m.KeptRows = draft.RunID(), j.Embed, 0
	if c.Rows != nil {
		m.KeptRows = int64(c.Rows.Rows())
	}
	j.stage("premises")
	err := together(ctx,
		func(context.Context) (err error) { c.Premises, err = premises.List(c.Network); return err },
		func(ctx context.Context) (err error) {
			c.Insights, err = insightsOf(ctx, c, data)
			return err
		},
		func(ctx context.Context) error { return draft.WriteNetwork(ctx, c.Network, c.Edges) })
	if err != nil {
		return nil, err
	}
	j.stage("write")
	err = together(ctx,
		func(ctx context.Context) error { return writeIndex(ctx, draft, c) },
		func(ctx context.Context) error { return draft.WritePremises(ctx, c.Premises, c.Insights) },
		func(ctx context.Context) error { return draft.WriteTrace(ctx, c.Trace) },
		func(ctx context.Context) error { return draft.WriteRules(ctx, c.Rules) },
		func(ctx context.Context) error { return draft.WriteTrees(ctx, c.Trees) },
		func(ctx context.Context) error { return j.writeVectors(ctx, draft, c) },
		func(ctx context.Context) error { return writeReport(ctx, draft, c) })
	if err != nil {
		return nil, err
	}
	j.stage("")
	m.Timings = j.timings
	if _, err := draft.Publish(ctx, *m, j.KeepRuns); err != nil {
		return nil, err
	}
	return j.summarize(c), nil
}

// together runs the tasks at once, and stops the rest when one fails.
func together(ctx context.Context, tasks ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, task := range tasks {
		group.Go(func() error { return task(ctx) })
	}
	return group.Wait()
}

func writeIndex(ctx context.Context, draft *artifacts.Draft, c *artifacts.Contents) error {
	if err := index.Write(ctx, draft.Dir(), c.Insights, c.Premises); err != nil {
		return err
	}
	return draft.Adopt(ctx, index.Folder)
}

func (j *job) writeVectors(ctx context.Context, draft *artifacts.Draft, c *artifacts.Contents) error {
	if j.Embed == "" {
		return nil
	}
	client, err := j.client()
	if err != nil {
		return err
	}
	vectors, err := index.Embed(ctx, client, j.Embed, slices.Concat(c.Insights, c.Premises))
	if err != nil {
		return err
	}
	return draft.WriteVectors(ctx, vectors)
}

func writeReport(ctx context.Context, draft *artifacts.Draft, c *artifacts.Contents) error {
	var page bytes.Buffer
	if err := report.Write(ctx, &page, c); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft.Dir(), reportFile), page.Bytes(), 0o666); err != nil {
		return err
	}
	return draft.Adopt(ctx, reportFile)
}
