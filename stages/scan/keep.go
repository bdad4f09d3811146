package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
	"github.com/tablebayes/tablebayes/stages/scan/internal/rarity"
)

// KeepOptions says which rows a model is to keep.
type KeepOptions struct {
	// Limit is the most rows to keep: from 1 to the most that the sample could have had.
	Limit int
	Seed  uint64
	// Earlier is the rows that were kept of what was counted before this source, or nil.
	Earlier *arrowbn.Table
	// Counts are those of the source and of the earlier rows together.
	Counts *arrowbn.Counts
}

// Keep returns the rows for a model to store. If all the rows fit in the limit, it is those, with no weights.
// Otherwise rows that hold rare values are kept in preference, and the weights add up to the rows counted. It reads
// the source once more if the sample is not the whole of it.
func Keep(ctx context.Context, source Source, sample *Sample, o KeepOptions) (*arrowbn.Table, error) {
	if sample.Weighted != nil {
		return keepWeighted(sample.Weighted, o)
	}
	var pool pool
	if o.Counts.Rows > int64(o.Limit) {
		pool.plan = rarity.NewPlan(o.Counts, o.Limit)
	} else if o.Earlier == nil {
		return sample.Table, nil
	}
	var rows []rarity.Row
	if o.Earlier != nil {
		var err error
		if rows, err = pool.add(o.Earlier); err != nil {
			return nil, err
		}
	}
	fresh, err := pool.draw(ctx, source, sample)
	if err != nil {
		return nil, err
	}
	// The rows counted grow with each update, so each reduction draws afresh.
	seed := place.Hash(o.Seed, uint64(o.Counts.Rows))
	return pool.table(rarity.Reduce(append(rows, fresh...), o.Limit, seed))
}

// keepWeighted keeps rows that have weights of their own. The heavier a row, the likelier it is to stay.
func keepWeighted(fresh *arrowbn.Table, o KeepOptions) (*arrowbn.Table, error) {
	var pool pool
	var rows []rarity.Row
	for _, t := range []*arrowbn.Table{o.Earlier, fresh} {
		if t == nil {
			continue
		}
		listed, err := pool.add(t)
		if err != nil {
			return nil, err
		}
		rows = append(rows, listed...)
	}
	return pool.table(rarity.Reduce(rows, o.Limit, place.Hash(o.Seed, uint64(o.Counts.Rows))))
}

// Uniform returns a sample of weighted rows in which every row of the source is as likely as any other, for work
// that takes no weights.
func Uniform(t *arrowbn.Table, seed uint64) (*arrowbn.Table, error) {
	if t.Weights == nil {
		return t, nil
	}
	rows, err := place.Rows(0, t)
	if err != nil {
		return nil, err
	}
	heaviest := slices.Max(t.Weights.Values)
	rows = slices.DeleteFunc(rows, func(row place.Row) bool {
		return place.Draw(^seed, row.Place) > t.Weights.Values[row.Index]/heaviest
	})
	return place.Merge([]*arrowbn.Table{t}, rows)
}

// A pool is the tables that rows are kept from.
type pool struct {
	tables []*arrowbn.Table
	plan   *rarity.Plan // nil if every row is kept
}

// add takes in a table, and lists its rows with their levels and their own weights.
func (p *pool) add(t *arrowbn.Table) ([]rarity.Row, error) {
	listed, err := place.Rows(len(p.tables), t)
	if err != nil {
		return nil, err
	}
	p.tables = append(p.tables, t)
	levels := make([]uint8, len(listed))
	if p.plan != nil {
		if levels, err = p.plan.Levels(t); err != nil {
			return nil, err
		}
	}
	rows := make([]rarity.Row, len(listed))
	for i, row := range listed {
		rows[i] = rarity.Row{Row: row, Weight: t.Weights.Of(i), Level: levels[i]}
	}
	return rows, nil
}

// draw lists rows that together stand for the source: the sample's of level 0, and the source's own draw of the
// other levels.
func (p *pool) draw(ctx context.Context, source Source, sample *Sample) ([]rarity.Row, error) {
	rows, err := p.add(sample.Table)
	total := float64(sample.TotalRows)
	if err != nil || float64(len(rows)) == total {
		return rows, err
	}
	sampled := float64(len(rows)) / total
	if stratified, ok := source.(RareSource); ok && p.plan.Expected > 0 {
		drawn, err := stratified.Rare(ctx, p.plan)
		if err != nil {
			return nil, err
		}
		if drawn.Rows() > 0 {
			rare, err := p.add(drawn)
			if err != nil {
				return nil, err
			}
			rows = append(slices.DeleteFunc(rows, func(row rarity.Row) bool { return row.Level > 0 }), rare...)
		}
	}
	chance := func(row rarity.Row) float64 {
		if p.tables[row.Table] == sample.Table {
			return sampled
		}
		return p.plan.Chance(row.Level)
	}
	// The inverse chances add up to the total only on average. The rows that were not certain make up the difference.
	var certain, estimated float64
	for _, row := range rows {
		if chance(row) == 1 {
			certain++
		} else {
			estimated += 1 / chance(row)
		}
	}
	for i, row := range rows {
		if chance(row) < 1 {
			rows[i].Weight *= max(1, (total-certain)/estimated/chance(row))
		}
	}
	return rows, nil
}

// table puts the rows together in the source's order.
func (p *pool) table(rows []rarity.Row) (*arrowbn.Table, error) {
	slices.SortFunc(rows, func(a, b rarity.Row) int { return cmp.Compare(a.Place, b.Place) })
	listed := make([]place.Row, len(rows))
	weights := &arrowbn.Weights{Values: make([]float64, len(rows))}
	hasRepeats := func(t *arrowbn.Table) bool { return t.Weights != nil && t.Weights.Repeats != nil }
	if slices.ContainsFunc(p.tables, hasRepeats) {
		weights.Repeats = slices.Repeat([]float64{1}, len(rows))
	}
	for i, row := range rows {
		listed[i], weights.Values[i] = row.Row, row.Weight
		if own := p.tables[row.Table]; hasRepeats(own) {
			weights.Repeats[i] = own.Weights.Repeats[row.Index]
		}
	}
	kept, err := place.Merge(p.tables, listed)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(weights.Values, func(weight float64) bool { return weight != 1 }) {
		kept.Weights = weights
	}
	return kept, nil
}
