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
	var edges []float64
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

// numbers counts a variable that is held as float64.
type numbers struct {
	edges []float64
	// starts narrows the search for a slot: bucket b's values lie in slots starts[b] to starts[b+1].
	starts       []int32
	first, scale float64

	slots     []arrowbn.Cell
	nullState uint8
	nulls     int64
	batch     []int32 // the slot of each row last classified, or -1 for NULL
}

func newNumbers(v *arrowbn.Variable) *numbers {
	n := &numbers{edges: Edges(v), nullState: uint8(v.NullState())}
	n.slots = make([]arrowbn.Cell, len(n.edges)+1)
	for i := range n.slots {
		low := math.Inf(-1)
		if i > 0 {
			low = n.edges[i-1]
		}
		n.slots[i] = arrowbn.Cell{State: v.StateOf(arrowbn.Value{Number: low}), Low: math.Inf(1), High: math.Inf(-1)}
	}
	buckets := 2*len(n.edges) + 1
	if len(n.edges) > 0 {
		n.first = n.edges[0]
		if scale := float64(buckets) / (n.edges[len(n.edges)-1] - n.first); !math.IsInf(scale, 0) {
			n.scale = scale
		}
	}
	n.starts = make([]int32, buckets+1)
	for _, edge := range n.edges {
		n.starts[n.bucket(edge)+1]++
	}
	for b := range buckets {
		n.starts[b+1] += n.starts[b]
	}
	return n
}

// bucket never falls as x rises, which is all that slot relies on.
func (n *numbers) bucket(x float64) int {
	position, last := (x-n.first)*n.scale, len(n.starts)-2
	if position >= float64(last) {
		return last
	}
	if position > 0 {
		return int(position)
	}
	return 0
}

func (n *numbers) slot(x float64) int32 {
	b := n.bucket(x)
	low, high := n.starts[b], n.starts[b+1]
	for low < high {
		if middle := (low + high) / 2; n.edges[middle] <= x {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func (n *numbers) classify(v Vector, states []uint8) (strays bool) {
	n.batch = slices.Grow(n.batch[:0], len(states))[:len(states)]
	for row, x := range v.Numbers[:len(states)] {
		if math.IsNaN(x) {
			n.batch[row], states[row] = -1, n.nullState
			if n.nullState == noState {
				n.nulls++
			}
		} else {
			slot := n.slot(x)
			n.batch[row], states[row] = slot, uint8(n.slots[slot].State)
			if states[row] == noState {
				n.slots[slot].Low = x
				n.slots[slot].Count++
			}
		}
		strays = strays || states[row] == noState
	}
	return strays
}

func (n *numbers) commit(v Vector, dropped []bool) {
	for row, slot := range n.batch {
		switch {
		case dropped != nil && dropped[row]:
		case slot < 0:
			n.nulls++
		default:
			widen(&n.slots[slot], v.Numbers[row], v.Numbers[row], 1)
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
	first, last := n.slot(cell.Low), n.slot(cell.High)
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

// thin joins the lightest neighbours within a state until the cells are few enough.
func thin(cells []arrowbn.Cell) []arrowbn.Cell {
	for limit := int64(2); len(cells) > arrowbn.MaxCells; limit += limit/2 + 1 {
		kept := cells[:1]
		for _, cell := range cells[1:] {
			if last := &kept[len(kept)-1]; last.State == cell.State && last.Count+cell.Count <= limit {
				widen(last, cell.Low, cell.High, cell.Count)
			} else {
				kept = append(kept, cell)
			}
		}
		cells = kept
	}
	return cells
}
