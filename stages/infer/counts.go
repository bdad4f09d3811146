package infer

import (
	"math"

	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// counts is what the kept rows say of one question.
type counts struct {
	// matched, hits and nulls count the table's rows: exactly if all are kept, and otherwise by the kept rows' weights.
	matched, hits, nulls int64
	// sampleRows is the effective sample size, and sampleHits has the weighted frequency's share of it. They are
	// matched and hits where the rows have no weights.
	sampleRows, sampleHits float64
}

// countsOf sums up the rows that meet the given, and those of them that meet the target.
//
// With weights M of the matching rows and H of the hits, the frequency f = H/M has the variance
//
//	((1-f)²·V(hits) + f²·V(misses)) / M²,
//
// where V adds up the rows' variances. A plain sample has f(1-f)/n, and the two are equal at
//
//	n = M / ((1-f)·V(hits)/H + f·V(misses)/(M-H)).
//
// So a rare event that is kept whole has the precision of the whole table, however thinly the rest is sampled.
func countsOf(matching, hitting rowset.Sum) counts {
	c := counts{matched: tableRows(matching), hits: tableRows(hitting)}
	if matching.Variance == matching.Weight { // every row that it stands for was observed
		c.sampleRows, c.sampleHits = matching.Weight, hitting.Weight
		return c
	}
	missing := matching.Less(hitting)
	f := min(1, hitting.Weight/matching.Weight)
	c.sampleRows = matching.Weight / ((1-f)*typicalWeight(hitting, matching) + f*typicalWeight(missing, matching))
	c.sampleHits = f * c.sampleRows
	return c
}

// typicalWeight is V/weight of some of the matching rows. A few rows say little of what the next such row would
// weigh, and none say nothing, so one row that is typical of all the matching rows is averaged in.
func typicalWeight(part, matching rowset.Sum) float64 {
	usual := matching.Variance / matching.Weight
	if part.Rows == 0 || part.Weight <= 0 {
		return usual
	}
	rows := float64(part.Rows)
	return (rows*part.Variance/part.Weight + usual) / (rows + 1)
}

// tableRows rounds a weighted count, but never to zero where there is a row.
func tableRows(sum rowset.Sum) int64 { return max(int64(math.Round(sum.Weight)), min(sum.Rows, 1)) }
