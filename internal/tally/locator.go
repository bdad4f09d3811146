package tally

import (
	"math"
	"slices"
)

// lookAhead is how many edges Slots reads from a bucket's start.
const lookAhead = 3

// A Locator finds the slot of a number among rising edges. Slot i is edges[i-1] <= x < edges[i]. It is safe for
// concurrent use.
type Locator struct {
	// edges ends in lookAhead NaNs, which no number reaches.
	edges []float64
	// starts narrows the search for a slot: bucket b's values lie in slots starts[b] to starts[b+1].
	starts       []int32
	first, scale float64
}

// NewLocator returns a locator for finite edges.
func NewLocator(edges []float64) Locator {
	l := Locator{edges: slices.Concat(edges, slices.Repeat([]float64{math.NaN()}, lookAhead))}
	buckets := 2*len(edges) + 1
	if len(edges) > 0 {
		// The buckets span the bulk of the edges. A few far ones would crowd the rest into one bucket.
		margin := len(edges) / 4
		if len(edges) > 2*outerSteps+1 {
			margin = outerSteps
		}
		l.first = edges[margin]
		scale := float64(buckets) / (edges[len(edges)-1-margin] - l.first)
		if !math.IsInf(scale, 0) {
			l.scale = scale
		}
	}
	l.starts = make([]int32, buckets+1)
	for _, edge := range edges {
		l.starts[l.bucket(edge)+1]++
	}
	for b := range buckets {
		l.starts[b+1] += l.starts[b]
	}
	return l
}

// bucket never falls as x rises, which is all that Slot relies on.
func (l *Locator) bucket(x float64) int {
	position, last := (x-l.first)*l.scale, len(l.starts)-2
	if position >= float64(last) {
		return last
	}
	if position > 0 {
		return int(position)
	}
	return 0
}

// Slot returns the number of edges that are at or below x.
func (l *Locator) Slot(x float64) int32 {
	b := l.bucket(x)
	low, high := l.starts[b], l.starts[b+1]
	for low < high {
		middle := (low + high) / 2
		if l.edges[middle] <= x {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// Slots writes the slot of each number. NaN, which is NULL, gets the one after the last.
//
// Most buckets hold at most the two edges of one cell. Those are stepped over by arithmetic, since a branch on them
// could not be predicted. Only a number in a more crowded bucket is searched for.
func (l *Locator) Slots(numbers []float64, slots []int32) {
	slots = slots[:len(numbers)]
	for row := 0; row < len(numbers); row++ {
		row += l.stepToSlots(numbers[row:], slots[row:])
		if row < len(numbers) {
			slots[row] = l.Slot(numbers[row])
		}
	}
}

// stepToSlots does the numbers up to the first that needs a search, and returns how many those were. It calls
// nothing, so its variables stay in registers.
func (l *Locator) stepToSlots(numbers []float64, slots []int32) int {
	edges, starts := l.edges, l.starts
	null := int32(len(edges) - lookAhead + 1)
	slots = slots[:len(numbers)]
	for row, x := range numbers {
		if math.IsNaN(x) {
			slots[row] = null
			continue
		}
		start := int(starts[l.bucket(x)])
		next := edges[start : start+lookAhead]
		if next[2] <= x {
			return row
		}
		slots[row] = int32(start) + oneIf(next[0] <= x) + oneIf(next[1] <= x)
	}
	return len(numbers)
}

func oneIf(b bool) int32 {
	if b {
		return 1
	}
	return 0
}
