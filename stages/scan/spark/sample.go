package spark

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
)

// Sample implements scan.Source. The sampled rows go through the local engine, so that one set of rules
// types the columns and chooses among them.
func (s *source) Sample(ctx context.Context) (*scan.Sample, error) {
	if _, err := s.Describe(ctx); err != nil {
		return nil, err
	}
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	read := slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return !c.modellable() })
	if len(read) == 0 {
		return nil, fault.Input("%s has nothing to model: every column holds lists, maps or binary data", s.described.Table)
	}
	p, err := s.profile(ctx, read)
	if err != nil {
		return nil, err
	}
	if p.rows == 0 {
		return nil, fault.NoRows("%s has no rows, so there is nothing to model", s.described.Table)
	}
	rows, err := s.session.query(ctx, s.sampleSQL(read, p.rows))
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	sample, err := s.typeRows(ctx, rows, s.options)
	if err != nil {
		return nil, err
	}
	if rare := p.missed(sample); len(rare) > 0 && s.options.Fields == nil {
		sample.Notes = append(sample.Notes, fmt.Sprintf("these columns vary in too few rows for the sample to show it, and were skipped: %q", rare))
	}
	sample.TotalRows, sample.Treatments = p.rows, s.withUnread(sample.Treatments)
	for _, column := range sample.Table.Columns {
		if markers := p.markers[column.Name]; len(markers) > 0 {
			column.Markers = markers
		}
	}
	// The rows are a uniform sample, so they may take the places that the local engine would have picked.
	sample.Table.Places, err = place.Pick(ctx, s.options.Seed, s.options.FirstFile, []int64{p.rows}, sample.Table.Rows())
	return sample, err
}

// A profile is what must be known of every row before sampling.
type profile struct {
	rows    int64
	varies  map[string]bool
	markers map[string]map[string]int64
}

func (s *source) profile(ctx context.Context, columns []column) (*profile, error) {
	markers := []string{"NaN", "Infinity", "-Infinity"}
	items := []string{"count(*)"}
	for _, c := range columns {
		// Hashes are compared since Spark compiles no aggregate that keeps text. NULL has a hash of its own.
		items = append(items, fmt.Sprintf("BIGINT(min(xxhash64(%s)) <> max(xxhash64(%[1]s)))", c.expression))
		for _, marker := range markers {
			if c.floating() {
				items = append(items, fmt.Sprintf("count_if(%s = DOUBLE('%s'))", c.expression, marker))
			}
		}
	}
	p := &profile{varies: map[string]bool{}, markers: map[string]map[string]int64{}}
	return p, s.session.each(ctx, "SELECT "+strings.Join(items, ", ")+" FROM "+view, func(result []arrow.Array, row int) {
		next := func() (n int64) {
			n, result = result[0].(*array.Int64).Value(row), result[1:]
			return n
		}
		p.rows = next()
		for _, c := range columns {
			p.varies[c.name], p.markers[c.name] = next() > 0, map[string]int64{}
			for _, marker := range markers {
				if !c.floating() {
					break
				} else if n := next(); n > 0 {
					p.markers[c.name][marker] = n
				}
			}
		}
	})
}

// missed lists the columns that the sample took for constant, and that are not.
func (p *profile) missed(sample *scan.Sample) (names []string) {
	for i, t := range sample.Treatments {
		if t.Unvarying() && p.varies[t.Column] {
			names = append(names, t.Column)
			t.Cause, t.Reason = artifacts.SkipConstantInSample, "the same in every sampled row"
			t.Constant = nil
			sample.Treatments[i] = t
		}
	}
	return names
}

// sampleSQL takes the rows with the smallest seeded hash of their place, in the table's order. A filter
// with room for chance comes first, so that only a little more than the sample is sorted.
func (s *source) sampleSQL(columns []column, total int64) string {
	var items, names []string
	for i, c := range columns {
		items, names = append(items, fmt.Sprintf("%s AS c%d", c.expression, i)), append(names, fmt.Sprintf("c%d AS %s", i, quote(c.name)))
	}
	rows := "SELECT " + strings.Join(items, ", ") + ", monotonically_increasing_id() AS place FROM " + view
	if size := float64(s.options.SampleRows); float64(total) > size {
		share := (size + 8*math.Sqrt(size) + 20) / float64(total)
		rows = fmt.Sprintf(`SELECT * FROM (
SELECT * FROM (SELECT *, %s AS draw FROM (%s)) WHERE draw <= %sD ORDER BY draw LIMIT %d) ORDER BY place`,
			s.drawSQL(), rows, number(share), s.options.SampleRows)
	}
	return fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(names, ", "), rows)
}

// drawSQL turns a row's place into a seeded number that is uniform in (0, 1].
func (s *source) drawSQL() string {
	return fmt.Sprintf("(DOUBLE(shiftrightunsigned(xxhash64(%dL, place), 11) + 1) / %dD)",
		s.options.Seed&math.MaxInt64, int64(1)<<53)
}

func (s *source) typeRows(ctx context.Context, rows arrow.Table, o scan.Options) (*scan.Sample, error) {
	records := array.NewTableReader(rows, -1)
	defer records.Release()
	o.Table, o.SQL, o.Dialect, o.Records, o.SkipFile, o.Progress = "", "", scan.Dialect{}, records, nil, nil
	o.WholeLists = true
	o.Exclude = slices.DeleteFunc(slices.Clone(o.Exclude), func(name string) bool {
		return slices.ContainsFunc(s.columns, func(c column) bool { return !c.modellable() && strings.EqualFold(c.name, name) })
	})
	local, err := scan.Open(ctx, o)
	if err != nil {
		return nil, err
	}
	defer local.Close()
	return local.Sample(ctx)
}

// withUnread adds the treatments of the columns that were not fetched.
func (s *source) withUnread(treatments []artifacts.Treatment) []artifacts.Treatment {
	for _, c := range s.columns {
		if !c.modellable() {
			treatments = append(treatments, artifacts.Treatment{
				Column: c.name, SQLType: strings.ToUpper(c.sparkType),
				Action: "skipped", Cause: artifacts.SkipType, Reason: "nested or binary values",
			})
		}
	}
	return treatments
}
