package pipeline

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// inLake carries out a job whose Out is in an object store: on a local copy of the model, whose new run is
// then uploaded.
func inLake(ctx context.Context, c Config, run func(context.Context, Config) (*Result, error)) (*Result, error) {
	url := c.Out
	out, err := lake.OpenOutput(ctx, url)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	c.Out = out.Dir()
	result, err := run(ctx, c)
	if err != nil {
		return nil, lake.Reword(err, out.Remote)
	}
	if c.Progress != nil && !result.Unchanged {
		c.Progress("upload", 0, 0)
	}
	if err := out.Publish(ctx, filepath.Join(out.Dir(), layout.Runs, result.RunID), result.keepRuns); err != nil {
		return nil, err
	}
	result.Model = url // OpenOutput has refused any URL that could hold a secret
	return result, nil
}

// withDownload runs work on a local copy of a table that is in an object store. A Delta or Iceberg table is
// passed on by its URL, since the scan fetches just the files that its log names.
func withDownload[T any](ctx context.Context, url string, work func(path string) (T, error)) (result T, err error) {
	table, err := lake.OpenTable(ctx, url)
	if errors.Is(err, lake.ErrLogged) {
		return work(url)
	}
	if err != nil {
		return result, err
	}
	defer table.Close()
	path, err := table.Download(ctx)
	if err == nil {
		result, err = work(path)
	}
	return result, lake.Reword(err, table.Remote)
}

// A lakeSource is a table in an object store. It is described from its listing, and downloaded only once
// its rows are needed.
type lakeSource struct {
	table     *lake.Table
	described artifacts.Source
	options   scan.Options
	local     scan.Source
}

func openLakeSource(ctx context.Context, o scan.Options) (scan.Source, error) {
	if o.Snapshot != "" {
		return scan.Open(ctx, o)
	}
	table, err := lake.OpenTable(ctx, o.Table)
	if errors.Is(err, lake.ErrLogged) {
		return scan.Open(ctx, o)
	}
	if err != nil {
		return nil, err
	}
	s := &lakeSource{table: table, described: table.Describe(o.From+"\x00"+o.SQL, o.SkipFile), options: o}
	if o.SQL != "" {
		s.described.Fingerprint = "" // the query may read other files too
	}
	if err := scan.DescribeRelated(ctx, o, &s.described); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.options.SkipFile = nil
	return s, nil
}

func (s *lakeSource) Describe(context.Context) (artifacts.Source, error) { return s.described, nil }

func (s *lakeSource) download(ctx context.Context) (err error) {
	if s.local != nil {
		return nil
	}
	if s.options.Table, err = s.table.Download(ctx); err != nil {
		return err
	}
	s.local, err = scan.Open(ctx, s.options)
	return lake.Reword(err, s.table.Remote)
}

func (s *lakeSource) Sample(ctx context.Context) (*scan.Sample, error) {
	if err := s.download(ctx); err != nil {
		return nil, err
	}
	sample, err := s.local.Sample(ctx)
	if err != nil {
		return nil, lake.Reword(err, s.table.Remote)
	}
	for i, note := range sample.Notes {
		sample.Notes[i] = s.table.Remote(note)
	}
	return sample, nil
}

func (s *lakeSource) Count(ctx context.Context, vars []*arrowbn.Variable, parents [][]int) (*arrowbn.Counts, error) {
	if err := s.download(ctx); err != nil {
		return nil, err
	}
	counts, err := s.local.Count(ctx, vars, parents)
	return counts, lake.Reword(err, s.table.Remote)
}

func (s *lakeSource) Close() error {
	defer s.table.Close()
	if s.local == nil {
		return nil
	}
	return s.local.Close()
}
