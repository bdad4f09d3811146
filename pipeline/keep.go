package pipeline

import (
	"cmp"
	"context"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// keepLimit is the most rows that the model stores.
func (j *job) keepLimit() int {
	if j.KeepRows != nil {
		return *j.KeepRows
	}
	return cmp.Or(j.SampleRows, scan.MaxSampleRows)
}

// keepsWhole reports whether the sample's table is, as it stands, the rows to store.
func (j *job) keepsWhole(sample *scan.Sample) bool {
	return sample.Whole() && sample.TotalRows <= int64(j.keepLimit())
}

// keep returns the rows to store, out of a source's and any that were kept earlier. The counts are those of both.
func (j *job) keep(
	ctx context.Context, source scan.Source, sample *scan.Sample, earlier *arrowbn.Table, counts *arrowbn.Counts,
) (*arrowbn.Table, error) {
	if j.keepLimit() == 0 {
		return nil, nil
	}
	o := scan.KeepOptions{Limit: j.keepLimit(), Seed: j.Seed, Earlier: earlier, Counts: counts}
	return scan.Keep(ctx, source, sample, o)
}

// statesOf returns the states of a uniform sample of the kept rows.
func (j *job) statesOf(kept *arrowbn.Table, vars []*arrowbn.Variable) (*arrowbn.Data, error) {
	if j.Weight != "" {
		limit := cmp.Or(j.SampleRows, scan.MaxSampleRows)
		return tally.Encode(scan.Unweighted(kept, j.WeightKind, j.Seed, limit), vars)
	}
	uniform, err := scan.Uniform(kept, j.Seed)
	if err != nil {
		return nil, err
	}
	return tally.Encode(uniform, vars)
}

// Rare implements scan.RareSource.
func (s *lakeSource) Rare(ctx context.Context, plan *scan.Plan) (*arrowbn.Table, error) {
	if err := s.download(ctx); err != nil {
		return nil, err
	}
	rows, err := s.local.(scan.RareSource).Rare(ctx, plan)
	return rows, lake.Reword(err, s.table.Remote)
}
