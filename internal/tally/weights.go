package tally

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Weights says how many times each row of a batch counts. If it is nil, each counts once.
type Weights []int64

func (w Weights) of(row int) int64 {
	if w == nil {
		return 1
	}
	return w[row]
}

// without leaves out the dropped rows.
func (w Weights) without(dropped []bool) Weights {
	if w == nil || dropped == nil {
		return w
	}
	kept := make(Weights, 0, len(w))
	for row, weight := range w {
		if !dropped[row] {
			kept = append(kept, weight)
		}
	}
	return kept
}

// Total adds up the weights of a batch of so many rows.
func (w Weights) Total(rows int) (total int64) {
	if w == nil {
		return int64(rows)
	}
	for _, weight := range w {
		total += weight
	}
	return total
}

// Scale multiplies all the counts by a factor, in place.
//
// Fractional weights are counted as whole numbers of a small unit, since sums of integers do not depend on their
// order. Scale then turns those units into rows. It rounds running totals, and not each count, so that the errors
// do not add up: any run of a table's entries is right to within one row.
func Scale(counts *arrowbn.Counts, factor float64) {
	counts.Rows = int64(math.Round(float64(counts.Rows) * factor))
	for i, stray := range counts.Strays {
		counts.Strays[i].Count = max(1, int64(math.Round(float64(stray.Count)*factor)))
	}
	for _, node := range counts.Nodes {
		entries := runningTotal{factor: factor}
		for i, count := range node.Counts {
			node.Counts[i] = entries.next(count, 0)
		}
		scaleCells(node.Variable, factor)
	}
}

// A runningTotal scales a series of counts, and carries the error of each rounding on to the next.
type runningTotal struct {
	factor        float64
	units, scaled int64
}

// next returns the next count, scaled, or least if that is more.
func (r *runningTotal) next(units, least int64) int64 {
	r.units += units
	count := max(least, int64(math.Round(float64(r.units)*r.factor))-r.scaled)
	r.scaled += count
	return count
}

// scaleCells scales a variable's cells and states. A value that occurs must keep a count, so a cell that would
// round to nothing joins a neighbouring number that is as rare, or else counts as one row.
func scaleCells(v *arrowbn.Variable, factor float64) {
	const rare = 2
	total := runningTotal{factor: factor}
	for s, state := range v.States {
		v.States[s].Count = 0
		if state.Null && state.Count > 0 {
			v.States[s].Count = total.next(state.Count, 1)
		}
	}
	var cells []arrowbn.Cell
	for _, cell := range v.Cells {
		last := len(cells) - 1
		mayJoin := v.Kind != arrowbn.Text && last >= 0 && cells[last].State == cell.State && cells[last].Count <= rare
		if mayJoin {
			cell.Count = total.next(cell.Count, 0)
		} else {
			cell.Count = total.next(cell.Count, 1)
		}
		if cell.Count == 0 {
			cells[last].High = cell.High
			continue
		}
		cells = append(cells, cell)
		v.States[cell.State].Count += cell.Count
	}
	v.Cells = slices.Clip(cells)
}
