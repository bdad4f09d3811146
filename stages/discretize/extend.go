package discretize

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const (
	// A variable with at most maxCodes numbers is taken to hold codes, where 4 need not be like 3.
	maxCodes = 32
	// A new value in fewer than fewRows rows may join a state without changing what the state means.
	fewRows = 5
	// From swampingRows on, a new value that outnumbers the counted rows of its state would take it over.
	swampingRows = 30
)

// An Extension is a counted variable, made ready for further rows.
type Extension struct {
	// Variable counts the same rows as before. It has empty cells for the new numbers, and perhaps new states.
	Variable *arrowbn.Variable
	// Moved gives the index that each old state now has.
	Moved []int
	// Misfits lists new values that can have no state of their own, and would change the one that they fall in.
	Misfits []arrowbn.Stray
}

// ExtendOptions says what Extend may do to a variable's states.
type ExtendOptions struct {
	// Fixed leaves the states as they are, and finds no misfits.
	Fixed bool
	// Private gives no state to a code that few rows share.
	Private bool
}

// Extend prepares a variable for the new rows in a column.
//
// A new code that lies below or above all the values of its state gets a state of its own. That is exact, since the
// cells show that no counted row belongs there. One that lies between them cannot, since the state's counts cannot
// be divided.
func Extend(v *arrowbn.Variable, fresh *arrowbn.Column, o ExtendOptions) Extension {
	extended := *v
	e := Extension{Variable: &extended}
	var unseen []arrowbn.Stray
	for code, count := range fresh.Frequencies() {
		value := fresh.Value(uint32(code))
		if count > 0 && !value.Null && v.CellOf(value) < 0 && v.StateOf(value) >= 0 {
			unseen = append(unseen, arrowbn.Stray{Value: value, Count: count})
		}
	}
	var cuts []float64
	switch {
	case o.Fixed || temporal(&v.Field):
	case holdsCodes(v, len(unseen)):
		cuts, e.Misfits = cutsAroundCodes(v, unseen, o.Private)
	default:
		e.Misfits = slices.DeleteFunc(slices.Clone(unseen), func(u arrowbn.Stray) bool {
			return u.Count < swampingRows || u.Count <= v.States[v.StateOf(u.Value)].Count
		})
	}
	e.Moved = addCuts(&extended, cuts)
	if v.Kind != arrowbn.Text {
		addCells(&extended, unseen)
	}
	return e
}

func holdsCodes(v *arrowbn.Variable, unseen int) bool {
	isRange := func(cell arrowbn.Cell) bool { return cell.Low != cell.High }
	few := len(v.Cells)+unseen <= maxCodes && len(v.States)+unseen <= MaxStates
	return v.Kind != arrowbn.Text && few && !slices.ContainsFunc(v.Cells, isRange)
}

// cutsAroundCodes parts the new codes from the counted ones. If they are many, neighbours among them share a state.
func cutsAroundCodes(v *arrowbn.Variable, codes []arrowbn.Stray, private bool) (cuts []float64, misfits []arrowbn.Stray) {
	for state := range v.States {
		var counted, below, above []float64
		for _, cell := range v.Cells {
			if cell.State == state {
				counted = append(counted, cell.Low)
			}
		}
		for _, code := range codes {
			x := code.Value.Number
			switch {
			case len(counted) == 0 || v.StateOf(code.Value) != state || (private && code.Count < fewRows):
			case x < counted[0]:
				below = append(below, x)
			case x > counted[len(counted)-1]:
				above = append(above, x)
			case code.Count >= fewRows:
				misfits = append(misfits, code)
			}
		}
		values := slices.Concat(below, counted, above)
		firstCounted, firstAbove := len(below), len(below)+len(counted)
		for i := 1; i < len(values); i++ {
			amongNew := i < firstCounted || i > firstAbove
			if i == firstCounted || i == firstAbove || (amongNew && len(codes) <= maxAdmitted) {
				cuts = append(cuts, roundest(&v.Field, values[i-1], values[i]))
			}
		}
	}
	return cuts, misfits
}

// addCuts divides ranges at cuts that leave the cells of each together, and returns where the old states went.
func addCuts(v *arrowbn.Variable, cuts []float64) (moved []int) {
	old := v.States
	if len(cuts) == 0 {
		for s := range old {
			moved = append(moved, s)
		}
		return moved
	}
	hasNull := v.NullState() >= 0
	for _, state := range old {
		if !state.Null && !math.IsInf(state.High, 1) {
			cuts = append(cuts, state.High)
		}
	}
	slices.Sort(cuts)
	v.States = rangeStates(cuts)
	if hasNull {
		v.States = append(v.States, arrowbn.State{Null: true})
	}
	for _, state := range old {
		moved = append(moved, v.StateOf(arrowbn.Value{Null: state.Null, Number: state.Low}))
	}
	v.Cells = slices.Clone(v.Cells)
	for i, cell := range v.Cells {
		v.Cells[i].State = v.StateOf(arrowbn.Value{Number: cell.Low})
		moved[cell.State] = v.Cells[i].State
	}
	for s, state := range old {
		v.States[moved[s]].Count = state.Count
	}
	return moved
}

// addCells gives empty cells to new numbers, which come in rising order. Without them all the numbers between two
// counted cells would share one, and be taken as even across it, however far apart they lie.
func addCells(v *arrowbn.Variable, unseen []arrowbn.Stray) {
	const outer = 128 // the outermost numbers of each gap lie far apart, so each has its own cell
	gapOf := func(i int) int {
		gap, _ := slices.BinarySearchFunc(v.Cells, unseen[i].Value.Number, func(c arrowbn.Cell, x float64) int {
			return cmp.Compare(c.Low, x)
		})
		return gap
	}
	step := len(unseen)/maxCells + 1
	cells := slices.Clone(v.Cells)
	for start, end := 0, 0; start < len(unseen); start = end {
		for end < len(unseen) && gapOf(end) == gapOf(start) {
			end++
		}
		for i := start; i < end; i++ {
			isOuter := end-start > outer && (i < start+outer || i >= end-outer)
			if value := unseen[i].Value; i%step == 0 || isOuter {
				cells = append(cells, arrowbn.Cell{State: v.StateOf(value), Low: value.Number, High: value.Number})
			}
		}
	}
	slices.SortFunc(cells, func(a, b arrowbn.Cell) int { return cmp.Compare(a.Low, b.Low) })
	v.Cells = cells
}
