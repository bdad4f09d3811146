package scan

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/artifacts"
)

// This file tells a build what it needs in order to keep a table private.

// Views returns the SQL of the views through which a source may read other files.
func Views(ctx context.Context, s Source) (string, error) {
	t, local := s.(*table)
	if !local {
		return "", nil
	}
	return t.input.Views(ctx)
}

// CountOfAtLeast returns a count, in the sample's Table or in the counted table, that fewer than so many rows
// cannot reach.
//
// That is rows itself, except in a survey, where a heavy row counts as several. The counted table has a row
// weight / mean times, and Table has it weight / step times, rounded up, where the step is at least 0.95 of the mean.
func (s *Sample) CountOfAtLeast(rows int) int64 {
	if s.Weight == nil || s.Weight.Kind != artifacts.WeightSurvey {
		return int64(rows)
	}
	weights := slices.Sorted(slices.Values(s.Weighted.Weights.Values))
	var heaviest float64
	for _, weight := range weights[max(0, len(weights)-(rows-1)):] {
		heaviest += weight
	}
	const shortestStep = 0.95
	mean := s.Weight.Total / float64(s.Weight.Rows)
	return int64(heaviest/(shortestStep*mean)) + int64(rows)
}
