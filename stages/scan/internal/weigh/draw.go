package weigh

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
)

const (
	// copiedShare is the most of a survey's weight that is drawn as further copies of rows.
	copiedShare = 0.05
	// longestStep, in mean weights, leaves rows to learn from where a few hold much of the weight.
	longestStep = 4
)

// Draw lists rows in rising order, each weight / step times, rounded up or down at random so as to be right on
// average. The list then has the weighted distribution, and code that takes no weights can learn from it.
//
// For counts the step is 1, which expands the table, or as much more as keeps the list to about limit rows.
// A survey's row is one observation however heavy it is, and its copies would pass for evidence: they would earn
// edges, and turn up on both sides of the held-out split. So there the step is long enough for copies to be few.
func Draw(places []uint64, weights []float64, survey bool, seed uint64, limit int) (rows []int32) {
	var total float64
	for _, weight := range weights {
		total += weight
	}
	step := 1.0
	if survey {
		step = min(surveyStep(weights, total), longestStep*total/float64(len(weights)))
	}
	step = max(step, total/float64(limit))
	for i, weight := range weights {
		copies := int(weight / step)
		if place.Draw(^seed, places[i]) <= weight/step-float64(copies) {
			copies++
		}
		for range copies {
			rows = append(rows, int32(i))
		}
	}
	if rows == nil { // by chance, under a limit of a few rows
		return []int32{0}
	}
	return rows
}

// surveyStep returns the least weight such that what the rows have above it is at most copiedShare of the total.
func surveyStep(weights []float64, total float64) float64 {
	sorted := slices.Sorted(slices.Values(weights))
	last := len(sorted) - 1
	spare := copiedShare * total
	for i := last; i > 0; i-- {
		heavier := float64(last - i + 1)
		cost := float64((sorted[i] - sorted[i-1]) * heavier)
		if cost > spare {
			return sorted[i] - spare/heavier
		}
		spare -= cost
	}
	return sorted[0]
}

// Select returns some rows of a table, which may repeat, with no weights. A copy has its row's place.
func Select(t *arrowbn.Table, rows []int32) *arrowbn.Table {
	selected := &arrowbn.Table{Places: make([]uint64, len(rows))}
	for i, row := range rows {
		selected.Places[i] = t.Places[row]
	}
	for _, c := range t.Columns {
		selected.Columns = append(selected.Columns, SelectColumn(c, rows))
	}
	return selected
}

// SelectColumn returns some rows of a column. It lists only the values that they hold.
func SelectColumn(c *arrowbn.Column, rows []int32) *arrowbn.Column {
	held := make([]bool, c.Distinct()+1)
	for _, row := range rows {
		held[c.Codes[row]] = true
	}
	selected := &arrowbn.Column{Field: c.Field, Codes: make([]uint32, len(rows))}
	recode := make([]uint32, len(held))
	for code := 1; code < len(held); code++ {
		switch {
		case !held[code]:
			continue
		case c.Kind == arrowbn.Text:
			selected.Texts = append(selected.Texts, c.Texts[code-1])
		default:
			selected.Numbers = append(selected.Numbers, c.Numbers[code-1])
		}
		recode[code] = uint32(selected.Distinct())
	}
	for i, row := range rows {
		selected.Codes[i] = recode[c.Codes[row]]
	}
	return selected
}
