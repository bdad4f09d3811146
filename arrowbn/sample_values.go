package arrowbn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A mixture holds the values that may be drawn for one state.
type mixture []component

// A component is one value, or, with a span, the numbers from value up to but not including end, taken as even.
type component struct {
	value Value
	end   float64
	span  bool
	grid  grid
	sum   float64 // the weight of this component and those before it
}

func (m *mixture) add(c component, weight float64) {
	if weight <= 0 {
		return
	}
	if c.sum = weight; len(*m) > 0 {
		c.sum += (*m)[len(*m)-1].sum
	}
	*m = append(*m, c)
}

// total is the weight of a mixture that is not empty.
func (m mixture) total() float64 { return m[len(m)-1].sum }

func (m mixture) constant() bool { return len(m) == 1 && !m[0].span }

func (m mixture) draw(random *rand.Rand, f *Field) Value {
	if len(m) == 0 {
		return Value{Null: true} // a state that no value of the column's type can be in
	}
	c := &m[0]
	if len(m) > 1 {
		x := random.Float64() * m.total()
		c = &m[sort.Search(len(m)-1, func(i int) bool { return x < m[i].sum })]
	}
	if !c.span {
		return c.value
	}
	return c.at(random.Float64(), f)
}

// at returns the value that lies a share of the way through a span.
func (c *component) at(share float64, f *Field) Value {
	first := c.value.Number
	x := float64(first*(1-share)) + float64(c.end*share)
	switch {
	case c.grid.step > 0:
		x = c.grid.point(math.Floor(c.grid.place(x)))
	case f.SQLType == "FLOAT":
		x = float64(float32(x))
	}
	if x < first || x >= c.end {
		x = first
	}
	return Value{Number: x}
}

// mixtures fills a mixture for each state with its values that are allowed.
func (v *Variable) mixtures(allowed valueSet) []mixture {
	mixtures := make([]mixture, len(v.States))
	if v.Kind == Text {
		v.fillCategories(mixtures, allowed.texts)
	} else {
		v.fillNumbers(mixtures, allowed.numbers)
	}
	if null := v.NullState(); null >= 0 && allowed.null {
		mixtures[null].add(component{value: Value{Null: true}}, 1)
	}
	return mixtures
}

func (v *Variable) fillCategories(mixtures []mixture, allowed predicate.Set[string]) {
	add := func(state int, text string, weight float64) {
		if allowed.Has(text) {
			mixtures[state].add(component{value: Value{Text: text}}, weight)
		}
	}
	// Categories that the model does not list are drawn as their state's label, or as the given names them.
	addUnlisted := func(state int, weight float64) {
		if label := v.States[state].Label; allowed.Has(label) {
			add(state, label, weight)
			return
		}
		for _, text := range slices.Concat([]string{""}, allowed.Edges) {
			if !v.lists(text) {
				add(state, text, 1)
			}
		}
	}
	for _, cell := range v.Cells {
		if !cell.Rest {
			add(cell.State, cell.Text, float64(cell.Count))
		} else if cell.Count > 0 {
			addUnlisted(cell.State, float64(cell.Count))
		}
	}
	for i, state := range v.States {
		if len(mixtures[i]) > 0 {
			continue
		}
		for _, member := range state.Members {
			add(i, member, 1)
		}
		if len(mixtures[i]) == 0 && state.Other {
			addUnlisted(i, 1)
		}
	}
}

func (v *Variable) fillNumbers(mixtures []mixture, allowed predicate.Set[float64]) {
	held, seen := v.typeGrid(), v.seenGrid()
	for _, cell := range v.Cells {
		if cell.Low == cell.High {
			if allowed.Has(cell.Low) {
				mixtures[cell.State].add(component{value: Value{Number: cell.Low}}, float64(cell.Count))
			}
			continue
		}
		end := after(cell.High)
		for from, to := range allowed.Within(cell.Low, end) {
			c, ok := v.numberComponent(from, to, seen)
			if !ok {
				c, ok = v.numberComponent(from, to, held)
			}
			if ok {
				mixtures[cell.State].add(c, float64(cell.Count)*v.evenShare(predicate.Span(from, to), cell.Low, end))
			}
		}
	}
	// Where no row is allowed, the values nearest to those that were seen stand in.
	least, greatest := v.domain()
	for i, state := range v.States {
		if len(mixtures[i]) > 0 || state.Null {
			continue
		}
		for from, to := range allowed.Within(max(state.Low, least), min(state.High, after(greatest))) {
			switch openBelow, openAbove := from <= -math.MaxFloat64, to >= math.MaxFloat64; {
			case openBelow && openAbove:
				from, to = 0, 1
			case openBelow:
				from = to - reach(to, held)
			case openAbove:
				to = from + reach(from, held)
			}
			if c, ok := v.numberComponent(from, to, held); ok {
				mixtures[i].add(c, 1)
			}
		}
	}
}

// reach is a short distance from x that surely holds another value of the column's type.
func reach(x float64, g grid) float64 {
	if g.step > 0 {
		return 1
	}
	return max(1, math.Abs(x)*1e-6)
}

// numberComponent returns the numbers from one up to another that the column's type can hold, if there are any.
func (f *Field) numberComponent(from, to float64, g grid) (component, bool) {
	first, end := from, to
	switch {
	case g.step > 0:
		first, end = g.above(from), g.above(to)
	case f.SQLType == "FLOAT":
		if first = float64(float32(from)); first < from {
			first = float64(math.Nextafter32(float32(from), math.MaxFloat32))
		}
	}
	return component{value: Value{Number: first}, end: end, span: true, grid: g}, first < to
}

// A grid is the multiples of step/parts. The zero grid has every number.
type grid struct{ step, parts float64 }

func (g grid) place(x float64) float64 { return x * g.parts / g.step }
func (g grid) point(k float64) float64 { return k * g.step / g.parts }
func (g grid) has(x float64) bool      { return g.point(math.Round(g.place(x))) == x }

// above returns the grid's least number that is not below x.
func (g grid) above(x float64) float64 {
	k := math.Round(g.place(x))
	if g.point(k) < x {
		k++
	}
	if k == 0 {
		return 0 // and not -0
	}
	return max(x, g.point(k))
}

// typeGrid has the numbers that the field's type can hold.
func (f *Field) typeGrid() grid {
	if f.Kind != Number {
		return grid{1, 1}
	}
	if _, decimals, ok := f.decimal(); ok {
		return grid{1, math.Pow10(int(decimals))}
	}
	return grid{}
}

// seenGrid is the coarsest round grid that both ends of every cell lie on, so that a column of whole hours
// or cents is drawn as such.
func (v *Variable) seenGrid() grid {
	const enough = 16 // cells, for their ends to be round by more than chance
	var round []grid
	switch v.Kind {
	case Number:
		round = []grid{{1, 1}, {1, 10}, {1, 100}, {1, 1000}}
	case Timestamp, Time:
		round = []grid{{86400e6, 1}, {3600e6, 1}, {60e6, 1}, {1e6, 1}, {1e3, 1}}
	}
	for _, g := range round {
		if len(v.Cells) >= enough && !slices.ContainsFunc(v.Cells, func(c Cell) bool { return !g.has(c.Low) || !g.has(c.High) }) {
			return g
		}
	}
	return v.typeGrid()
}

func (f *Field) decimal() (digits, decimals int32, ok bool) {
	_, err := fmt.Sscanf(f.SQLType, "DECIMAL(%d,%d)", &digits, &decimals)
	return digits, decimals, err == nil && 0 <= decimals && decimals <= digits && 1 <= digits && digits <= 38
}
