package arrowbn

import (
	"slices"
	"sort"
	"strings"
)

const (
	// MaxStates bounds a variable's states, NULL included, so that a state fits in a byte.
	MaxStates = 255
	// MaxCells bounds a variable's cells, and so the size of a model whatever the number of rows.
	MaxCells = 8192
)

// A Variable is a column with its values grouped into states.
type Variable struct {
	Field
	// States holds the ranges in rising order with no gaps, the outer two open-ended, or the groups of
	// categories. The NULL state, if there is one, is last.
	States []State
	// Cells counts the values inside the states other than NULL, sorted by Low or by Text, with a Rest
	// cell last. A question that cuts through a state takes its share from them.
	Cells []Cell
	// FunctionOf names the variables whose raw value alone settles this one's.
	FunctionOf []string
}

// A State is a range of numbers, a group of categories, or NULL.
type State struct {
	// Label words the state with numbers and no unit ("30 to 60"), and is unique in its variable.
	Label string
	// Natural words it without them ("high"), and is unique too.
	Natural string
	// Low and High bound a range: Low <= x < High. They are zero for categories and for NULL.
	Low, High float64
	// Members lists a group's categories in order. An Other state need not list its own.
	Members []string
	// Other marks the one state that takes every category that no other state lists.
	Other bool
	Null  bool
	Count int64
}

// A Cell counts the rows that have one value, or, where values are too many, that lie in a short range.
type Cell struct {
	State int
	// Low and High are the least and greatest number in the cell. Values are taken as even between them.
	Low, High float64
	Text      string
	// Rest marks the cell that counts all the categories that have none of their own.
	Rest  bool
	Count int64
}

// NullState returns the index of the NULL state, or -1.
func (v *Variable) NullState() int {
	if last := len(v.States) - 1; last >= 0 && v.States[last].Null {
		return last
	}
	return -1
}

// OtherState returns the index of the state that takes unlisted categories, or -1.
func (v *Variable) OtherState() int {
	return slices.IndexFunc(v.States, func(s State) bool { return s.Other })
}

// CellOf returns the index of the cell that names a category or spans a number, or -1.
func (v *Variable) CellOf(value Value) int {
	cells := v.Cells
	if value.Null || len(cells) == 0 {
		return -1
	}
	if v.Kind != Text {
		i := sort.Search(len(cells), func(i int) bool { return cells[i].High >= value.Number })
		if i < len(cells) && cells[i].Low <= value.Number {
			return i
		}
		return -1
	}
	if cells[len(cells)-1].Rest {
		cells = cells[:len(cells)-1]
	}
	if i, found := slices.BinarySearchFunc(cells, value.Text, func(c Cell, t string) int { return strings.Compare(c.Text, t) }); found {
		return i
	}
	return -1
}

// StateOf returns the index of the state that holds a value, or would hold it, or -1 if none does.
func (v *Variable) StateOf(value Value) int {
	if value.Null {
		return v.NullState()
	}
	if v.Kind == Text {
		if i := v.CellOf(value); i >= 0 {
			return v.Cells[i].State
		}
		for i := range v.States {
			if _, found := slices.BinarySearch(v.States[i].Members, value.Text); found {
				return i
			}
		}
		return v.OtherState()
	}
	ranges := len(v.States)
	if v.NullState() >= 0 {
		ranges--
	}
	if ranges == 0 {
		return -1
	}
	return sort.Search(ranges-1, func(i int) bool { return value.Number < v.States[i].High })
}
