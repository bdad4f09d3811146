package rowscore

import (
	"math"
	"slices"
	"sort"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A spread says where the rows lie inside the states of a variable of numbers, dates or times.
type spread struct {
	// states leaves out NULL.
	states []stateSpread
	// resolution is the usual gap between neighbouring values.
	resolution float64
}

type stateSpread struct {
	cells []arrowbn.Cell
	// upTo counts the rows in each cell and those before it.
	upTo []float64
	// low and high bound the state's ordinary values.
	low, high float64
}

// newSpread returns nil for a variable of categories, or one that was not fitted to rows.
func newSpread(v *arrowbn.Variable) *spread {
	if v.Kind == arrowbn.Text || len(v.Cells) == 0 {
		return nil
	}
	s := &spread{states: make([]stateSpread, v.Cells[len(v.Cells)-1].State+1), resolution: 1}
	var gaps []float64
	for i, cell := range v.Cells {
		if i > 0 && cell.Low > v.Cells[i-1].Low {
			gaps = append(gaps, cell.Low-v.Cells[i-1].Low)
		}
		state := &s.states[cell.State]
		rows := float64(cell.Count)
		if len(state.cells) == 0 {
			state.low = cell.Low
		} else {
			rows += state.upTo[len(state.upTo)-1]
		}
		state.cells, state.upTo = append(state.cells, cell), append(state.upTo, rows)
		state.high = cell.High
	}
	if len(gaps) > 0 {
		slices.Sort(gaps)
		s.resolution = gaps[(len(gaps)-1)/2]
	}
	for i := range s.states {
		s.states[i].fence(s.resolution)
	}
	return s
}

// fence draws a state's bounds in from values that lie far out, so that a wild value in the model's own table does
// not make the like of it ordinary. These are Tukey's fences, on the deciles.
func (s *stateSpread) fence(resolution float64) {
	const farOut = 3
	if len(s.cells) == 0 {
		return
	}
	first, last := s.quantile(0.1), s.quantile(0.9)
	reach := farOut * max(last-first, resolution)
	s.low, s.high = max(s.low, first-reach), min(s.high, last+reach)
}

// quantile returns the value below which a share of the state's rows lie: the nearer end of the cell that holds it.
func (s *stateSpread) quantile(share float64) float64 {
	last := len(s.cells) - 1
	rows := share * s.upTo[last]
	i := min(sort.SearchFloat64s(s.upTo, rows), last)
	if s.upTo[i]-rows < float64(s.cells[i].Count)/2 {
		return s.cells[i].High
	}
	return s.cells[i].Low
}

// median returns the median of the values other than NULL, given a weight for each state. It is NaN if they have none.
func (s *spread) median(weights []float64) float64 {
	half := 0.0
	for i := range s.states {
		if len(s.states[i].cells) > 0 {
			half += weights[i] / 2
		}
	}
	for i := range s.states {
		state := &s.states[i]
		if len(state.cells) == 0 || weights[i] == 0 {
			continue
		}
		if half <= weights[i] {
			return state.quantile(half / weights[i])
		}
		half -= weights[i]
	}
	return math.NaN()
}

// ordinary reports whether a value is within the bounds of its own state.
func (s *spread) ordinary(x float64, state uint8) bool {
	return int(state) < len(s.states) && s.states[state].low <= x && x <= s.states[state].high
}

// remoteness is 2 ln(1 + d/w), where d is a value's distance from the nearest likely state and w is that state's
// width. It is what the value would add to -ln P if each state had the tails of a Cauchy distribution.
func (s *spread) remoteness(x float64, weights []float64) float64 {
	least := unlikely * slices.Max(weights[:len(s.states)])
	widths := math.MaxFloat64
	for i := range s.states {
		state := &s.states[i]
		if len(state.cells) > 0 && weights[i] >= least {
			// In halves, so that the difference of any two numbers is finite.
			distance := max(0, state.low/2-x/2, x/2-state.high/2)
			widths = min(widths, distance/max(state.high/2-state.low/2, s.resolution/2, math.SmallestNonzeroFloat64))
		}
	}
	return 2 * math.Log1p(widths)
}
