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
		states := g.statesOf(i, rows)
		for row, x := range vector.Numbers[:rows] {
			class := v.ofNumber(x)
			states[row], levels[row] = class.State, max(levels[row], class.Level)
		}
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
	states := g.statesOf(variable, len(levels))
	for row, code := range column.Codes[:len(levels)] {
		class := g.classes[code]
		states[row], levels[row] = class.State, max(levels[row], class.Level)
	}
}

func (g *Grader) gradeFamilies(levels []uint8) {
	cells := make([]int32, len(levels))
	for _, family := range g.plan.Families {
		clear(cells)
		for _, member := range family.Members {
			size := int32(len(g.plan.Variables[member].States))
			for row, state := range g.states[member] {
				cells[row] = cells[row]*size + int32(state)
			}
		}
		for row, cell := range cells {
			levels[row] = max(levels[row], family.Levels[cell])
		}
	}
}
