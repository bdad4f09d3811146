package rarity

import (
	"fmt"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// A Grader finds the levels of rows. It serves one goroutine.
type Grader struct {
	plan    *Plan
	states  [][]uint8 // of each variable, on the rows in hand
	classes []Class
	slots   []int32
}

// NewGrader returns a grader that follows the plan.
func (p *Plan) NewGrader() *Grader {
	return &Grader{plan: p, states: make([][]uint8, len(p.Variables))}
}

// Levels returns the level of each row of a batch, which has a vector for each of the plan's variables.
func (g *Grader) Levels(rows int, batch []tally.Vector) []uint8 {
	levels := make([]uint8, rows)
	for i, vector := range batch {
		v := &g.plan.Variables[i]
		if v.Kind == arrowbn.Text {
			g.gradeCodes(i, &arrowbn.Column{Texts: vector.Texts, Codes: vector.Codes}, levels)
			continue
		}
		g.slots = slices.Grow(g.slots[:0], rows)[:rows]
		v.locator.Slots(vector.Numbers[:rows], g.slots)
		grade(g.slots, v.bySlot, g.statesOf(i, rows), levels)
	}
	g.gradeFamilies(levels)
	return levels
}

// Levels returns the level of each row of a table.
func (p *Plan) Levels(t *arrowbn.Table) ([]uint8, error) {
	g, levels := p.NewGrader(), make([]uint8, t.Rows())
	for i, v := range p.Variables {
		column := t.Column(v.Name)
		if column == nil {
			return nil, fmt.Errorf("the rows have no column %q", v.Name)
		}
		g.gradeCodes(i, column, levels)
	}
	g.gradeFamilies(levels)
	return levels, nil
}

func (v *Variable) ofNumber(x float64) Class {
	if math.IsNaN(x) {
		return v.Null
	}
	return v.Slots[v.locator.Slot(x)]
}

func (g *Grader) statesOf(variable, rows int) []uint8 {
	g.states[variable] = slices.Grow(g.states[variable][:0], rows)[:rows]
	return g.states[variable]
}

// gradeCodes looks up each distinct value once, and raises the rows' levels to their values'.
func (g *Grader) gradeCodes(variable int, column *arrowbn.Column, levels []uint8) {
	v := &g.plan.Variables[variable]
	g.classes = append(g.classes[:0], v.Null)
	for _, x := range column.Numbers {
		g.classes = append(g.classes, v.ofNumber(x))
	}
	for _, text := range column.Texts {
		class, listed := v.Texts[text]
		if !listed {
			class = v.Unlisted
		}
		g.classes = append(g.classes, class)
	}
	grade(column.Codes, g.classes, g.statesOf(variable, len(levels)), levels)
}

// grade takes each row's index in classes. It writes the row's state, and raises its level to that of its class.
func grade[T int32 | uint32](indexes []T, classes []Class, states, levels []uint8) {
	states = states[:len(levels)]
	for row, index := range indexes[:len(levels)] {
		class := classes[index]
		states[row] = class.State
		levels[row] = uint8(max(uint32(levels[row]), uint32(class.Level))) // a maximum of bytes would need a branch
	}
}

func (g *Grader) gradeFamilies(levels []uint8) {
	cells := make([]uint32, len(levels))
	for _, family := range g.plan.Families {
		clear(cells)
		for _, member := range family.Members {
			tally.ShiftIn(cells, cells, g.states[member], uint32(len(g.plan.Variables[member].States)))
		}
		for row, cell := range cells {
			levels[row] = uint8(max(uint32(levels[row]), uint32(family.Levels[cell])))
		}
	}
}
