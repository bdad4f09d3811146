package tally

import (
	"bytes"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Edges cuts the number line into slots: one for each of the variable's cells, and one for each gap
// between cells within a state. Slot i is Edges[i-1] <= x < Edges[i]. A value that the sample missed
// so gets a cell of its own, and does not blur the count of an exact one.
func Edges(v *arrowbn.Variable) []float64 {
	edges := slices.Grow(outerEdges(v.Cells), 2*len(v.Cells)+len(v.States))
	for _, cell := range v.Cells {
		edges = append(edges, cell.Low, math.Nextafter(cell.High, math.Inf(1)))
	}
	for _, state := range v.States {
		if !state.Null && !math.IsInf(state.High, 0) {
			edges = append(edges, state.High)
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

// outerSteps is how many edges lie beyond the cells on each side.
const outerSteps = 41

// outerEdges cuts the line beyond the cells at distances that double, from a thousandth of their span to a
// billion times it. Outliers of different sizes then get different cells. In one cell they would be taken as even
// between the nearest and the farthest, which overstates the far tail.
func outerEdges(cells []arrowbn.Cell) (edges []float64) {
	if len(cells) == 0 {
		return nil
	}
	low, high := cells[0].Low, cells[len(cells)-1].High
	span := high - low
	if span == 0 {
		span = 1
	}
	for step := range outerSteps {
		distance := math.Ldexp(span/1024, step)
		edges = append(edges, low-distance, high+distance)
	}
	return slices.DeleteFunc(edges, func(edge float64) bool { return math.IsInf(edge, 0) })
}

// numbers counts a variable that is held as float64.
type numbers struct {
	Locator
	// slots and states have an entry for each of the locator's slots, and so end with that of NULL.
	slots  []span
	states []uint8
	batch  []int32 // the slot of each row last classified
}

// A span counts the rows in a slot, and has the least and greatest of their numbers.
type span struct {
	low, high float64
	count     int64
}

func emptySpan() span { return span{low: math.Inf(1), high: math.Inf(-1)} }

func (s *span) widen(other span) {
	if other.low < s.low {
		s.low = other.low
	}
	if other.high > s.high {
		s.high = other.high
	}
	s.count += other.count
}

func newNumbers(v *arrowbn.Variable) *numbers {
	edges := Edges(v)
	n := &numbers{Locator: NewLocator(edges), slots: slices.Repeat([]span{emptySpan()}, len(edges)+2)}
	n.states = append(make([]uint8, 0, len(n.slots)), uint8(v.StateOf(arrowbn.Value{Number: math.Inf(-1)})))
	for _, low := range edges {
		n.states = append(n.states, uint8(v.StateOf(arrowbn.Value{Number: low}))) // -1 wraps to noState
	}
	n.states = append(n.states, uint8(v.NullState()))
	return n
}

func (n *numbers) classify(v Vector, weights Weights, states []uint8) (strays bool) {
	n.batch = slices.Grow(n.batch[:0], len(states))[:len(states)]
	n.Slots(v.Numbers[:len(states)], n.batch)
	stateOf := n.states
	for row, slot := range n.batch[:len(states)] {
		states[row] = stateOf[slot]
	}
	if bytes.IndexByte(states, noState) < 0 {
		return false
	}
	for row, slot := range n.batch {
		if states[row] == noState {
			n.slots[slot].widen(span{v.Numbers[row], v.Numbers[row], weights.of(row)})
		}
	}
	return true
}

func (n *numbers) commit(v Vector, weights Weights, dropped []bool) {
	slots, values := n.slots, v.Numbers[:len(n.batch)]
	row := 0
	if weights == nil && dropped == nil {
		// Four rows are read before any is written, since some processors hold a read back behind an earlier write.
		for ; row+4 <= len(values); row += 4 {
			at, x := n.batch[row:row+4], values[row:row+4]
			a, b := &slots[at[0]], &slots[at[1]]
			c, d := &slots[at[2]], &slots[at[3]]
			a.widen(span{x[0], x[0], 1})
			b.widen(span{x[1], x[1], 1})
			c.widen(span{x[2], x[2], 1})
			d.widen(span{x[3], x[3], 1})
		}
	}
	for ; row < len(values); row++ {
		if dropped == nil || !dropped[row] {
			slots[n.batch[row]].widen(span{values[row], values[row], weights.of(row)})
		}
	}
}

func widen(cell *arrowbn.Cell, low, high float64, count int64) {
	if low < cell.Low {
		cell.Low = low
	}
	if high > cell.High {
		cell.High = high
	}
	cell.Count += count
}

func (n *numbers) add(value arrowbn.Value, count int64) {
	if value.Null {
		n.slots[len(n.slots)-1].count += count
		return
	}
	n.addCell(arrowbn.Cell{Low: value.Number, High: value.Number, Count: count})
}

func (n *numbers) addCell(cell arrowbn.Cell) {
	first, last := n.Slot(cell.Low), n.Slot(cell.High)
	// A cell that thin merged spans several slots. They become one, so that cells never overlap.
	for slot := first + 1; slot <= last; slot++ {
		n.slots[first].widen(n.slots[slot])
		n.slots[slot] = emptySpan()
	}
	n.slots[first].widen(span{cell.Low, cell.High, cell.Count})
}

func (n *numbers) merge(other values) {
	for i, slot := range other.(*numbers).slots {
		n.slots[i].widen(slot)
	}
}

func (n *numbers) result() (cells []arrowbn.Cell, nulls int64, strays []arrowbn.Stray) {
	null := len(n.slots) - 1
	cells = slices.Grow(cells, null/2) // about every other slot is a gap
	for i, counted := range n.slots[:null] {
		slot := arrowbn.Cell{State: int(n.states[i]), Low: counted.low, High: counted.high, Count: counted.count}
		switch last := len(cells) - 1; {
		case slot.Count == 0:
		case slot.State == noState: // the variable was all NULL until now
			strays = append(strays, arrowbn.Stray{Value: arrowbn.Value{Number: slot.Low}, Count: slot.Count})
		case last >= 0 && slot.Low <= cells[last].High:
			widen(&cells[last], slot.Low, slot.High, slot.Count)
		default:
			cells = append(cells, slot)
		}
	}
	return thin(cells), n.slots[null].count, strays
}

// thin joins the lightest neighbours within a state until the cells are few enough. It spares the outermost
// cells, which are the lightest, but lie too far apart to be taken as even.
func thin(cells []arrowbn.Cell) []arrowbn.Cell {
	const spared = 256
	for limit := int64(2); len(cells) > arrowbn.MaxCells; limit += limit/2 + 1 {
		kept := cells[:1]
		for i := 1; i < len(cells); i++ {
			cell, last := cells[i], &kept[len(kept)-1]
			inner := i > spared && i < len(cells)-spared
			if inner && last.State == cell.State && last.Count+cell.Count <= limit {
				widen(last, cell.Low, cell.High, cell.Count)
			} else {
				kept = append(kept, cell)
			}
		}
		cells = kept
	}
	return cells
}
