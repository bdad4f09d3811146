package discretize

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// maxCells is how many cells a variable starts with at most. It leaves as many again for values that are
// first seen outside the sample.
const maxCells = arrowbn.MaxCells / 2

// In this file a start is the index of the distinct value with which a second or later range begins.

func everyValue(distinct int) (starts []int) {
	for i := 1; i < distinct; i++ {
		starts = append(starts, i)
	}
	return starts
}

// fairShare returns the number of rows c at which the sum of min(count, c) is parts * c. A value with at
// least c rows is heavy: it fills a part by itself, and the other parts share what is left.
func fairShare(counts []int64, parts int) float64 {
	total := sum(counts)
	share := float64(total) / float64(parts)
	for known := 0; ; {
		heavy, light := 0, total
		for _, n := range counts {
			if float64(n) > share {
				heavy, light = heavy+1, light-n
			}
		}
		if heavy == known || heavy >= parts || light == 0 {
			return share
		}
		known, share = heavy, float64(light)/float64(parts-heavy)
	}
}

// quantiles divides values into at most so many parts of about equal rows, with heavy values apart.
func quantiles(counts []int64, parts int) (starts []int) {
	share := fairShare(counts, parts)
	left := 0.0
	for _, n := range counts {
		left += min(float64(n), share)
	}
	held, afterHeavy := 0.0, false
	for i, n := range counts {
		weight, heavy := min(float64(n), share), float64(n) >= share
		if held > 0 && parts > 1 && (heavy || afterHeavy || held+weight/2 > left/float64(parts)) {
			starts = append(starts, i)
			left, held, parts = left-held, 0, parts-1
		}
		held, afterHeavy = held+weight, heavy
	}
	return starts
}

// cutsAt places a round cut in the gap before each start.
func (c *column) cutsAt(starts []int) []float64 {
	cuts := make([]float64, len(starts))
	for i, start := range starts {
		cuts[i] = roundest(&c.Field, c.Numbers[start-1], c.Numbers[start])
	}
	return cuts
}

// startOf returns the index of the first value at or above a cut.
func (c *column) startOf(cut float64) int {
	start, _ := slices.BinarySearch(c.Numbers, cut)
	return start
}

// evenCuts divides the span of the values evenly, to within a hundredth of a range for the sake of round
// numbers. A range that would hold no value joins the next.
func (c *column) evenCuts() []float64 {
	low, high, parts := c.Numbers[0], c.Numbers[c.Distinct()-1], float64(c.limit)
	slack := (high/parts - low/parts) / 100
	cuts, previous := []float64{}, 0
	for i := 1.0; i < parts; i++ {
		even := low/parts*(parts-i) + high/parts*i
		cut := roundest(&c.Field, even-slack, even+slack)
		if c.Kind != arrowbn.Number {
			cut = math.Ceil(cut)
		}
		if start := c.startOf(cut); start > previous && start < c.Distinct() {
			cuts, previous = append(cuts, cut), start
		}
	}
	return cuts
}

func rangeStates(cuts []float64) []arrowbn.State {
	states := make([]arrowbn.State, len(cuts)+1)
	states[0].Low, states[len(cuts)].High = math.Inf(-1), math.Inf(1)
	for i, cut := range cuts {
		states[i].High, states[i+1].Low = cut, cut
	}
	return states
}

// numberCells gives each value a cell if they fit. Otherwise cells hold about equal rows, and end early
// at a cut.
func (c *column) numberCells() []arrowbn.Cell {
	var starts []int
	if c.Distinct() <= maxCells {
		starts = everyValue(c.Distinct())
	} else {
		starts = c.cellStarts()
	}
	var cells []arrowbn.Cell
	state, begin := 0, 0
	for _, end := range append(starts, c.Distinct()) {
		if count := sum(c.counts[begin:end]); count > 0 {
			for state < len(c.cuts) && c.Numbers[begin] >= c.cuts[state] {
				state++
			}
			cells = append(cells, arrowbn.Cell{State: state, Low: c.Numbers[begin], High: c.Numbers[end-1], Count: count})
		}
		begin = end
	}
	return cells
}

func (c *column) cellStarts() []int {
	// The outermost values lie far apart and are far from even, so each keeps a cell.
	const outer = 128
	starts := quantiles(c.counts, maxCells-2*outer-len(c.cuts))
	for i := 1; i <= outer; i++ {
		starts = append(starts, i, c.Distinct()-i)
	}
	for _, cut := range c.cuts {
		starts = append(starts, c.startOf(cut))
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}
