package tally

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Edges cuts the number line into slots: one for each of the variable's cells, and one for each gap
// between cells within a state. Slot i is Edges[i-1] <= x < Edges[i]. A value that the sample missed
// so gets a cell of its own, and does not blur the count of an exact one.
func Edges(v *arrowbn.Variable) []float64 {
	edges := outerEdges(v.Cells)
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
	slots     []arrowbn.Cell
	nullState uint8
	nulls     int64
	batch     []int32 // the slot of each row last classified, or -1 for NULL
}

func newNumbers(v *arrowbn.Variable) *numbers {
	edges := Edges(v)
	n := &numbers{Locator: NewLocator(edges), nullState: uint8(v.NullState())}
	n.slots = make([]arrowbn.Cell, len(edges)+1)
	for i := range n.slots {
		low := math.Inf(-1)
		if i > 0 {
			low = edges[i-1]
		}
		n.slots[i] = arrowbn.Cell{State: v.StateOf(arrowbn.Value{Number: low}), Low: math.Inf(1), High: math.Inf(-1)}
	}
	return n
}

func (n *numbers) classify(v Vector, weights Weights, states []uint8) (strays bool) {
	n.batch = slices.Grow(n.batch[:0], len(states))[:len(states)]
	for row, x := range v.Numbers[:len(states)] {
		if math.IsNaN(x) {
			n.batch[row], states[row] = -1, n.nullState
			if n.nullState == noState {
				n.nulls += weights.of(row)
			}
		} else {
			slot := n.Slot(x)
			n.batch[row], states[row] = slot, uint8(n.slots[slot].State)
			if states[row] == noState {
				n.slots[slot].Low = x
				n.slots[slot].Count += weights.of(row)
			}
		}
		strays = strays || states[row] == noState
	}
	return strays
}

func (n *numbers) commit(v Vector, weights Weights, dropped []bool) {
	for row, slot := range n.batch {
		switch {
		case dropped != nil && dropped[row]:
		case slot < 0:
			n.nulls += weights.of(row)
		default:
			widen(&n.slots[slot], v.Numbers[row], v.Numbers[row], weights.of(row))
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
		n.nulls += count
		return
	}
	n.addCell(arrowbn.Cell{Low: value.Number, High: value.Number, Count: count})
}

func (n *numbers) addCell(cell arrowbn.Cell) {
	first, last := n.Slot(cell.Low), n.Slot(cell.High)
	// A cell that thin merged spans several slots. They become one, so that cells never overlap.
	for slot := first + 1; slot <= last; slot++ {
		other := n.slots[slot]
		widen(&n.slots[first], other.Low, other.High, other.Count)
		n.slots[slot] = arrowbn.Cell{State: other.State, Low: math.Inf(1), High: math.Inf(-1)}
	}
	widen(&n.slots[first], cell.Low, cell.High, cell.Count)
}

func (n *numbers) merge(other values) {
	o := other.(*numbers)
	n.nulls += o.nulls
	for i, slot := range o.slots {
		widen(&n.slots[i], slot.Low, slot.High, slot.Count)
	}
}

func (n *numbers) result() (cells []arrowbn.Cell, nulls int64, strays []arrowbn.Stray) {
	for _, slot := range n.slots {
		switch last := len(cells) - 1; {
		case slot.Count == 0:
		case slot.State < 0: // the variable was all NULL until now
			strays = append(strays, arrowbn.Stray{Value: arrowbn.Value{Number: slot.Low}, Count: slot.Count})
		case last >= 0 && slot.Low <= cells[last].High:
			widen(&cells[last], slot.Low, slot.High, slot.Count)
		default:
			cells = append(cells, slot)
		}
	}
	return thin(cells), n.nulls, strays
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
