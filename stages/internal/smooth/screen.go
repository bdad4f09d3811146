package smooth

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A Screen guesses which further parent would improve a table most, hundreds of times faster than fitting each.
type Screen struct {
	data  *arrowbn.Data
	bases []basis // each variable's main features
}

// screenDegree is the highest degree of the polynomials that a screen looks at.
const screenDegree = 3

// NewScreen returns a screen that judges by these rows.
func NewScreen(d *arrowbn.Data) *Screen {
	s := &Screen{data: d}
	for i, v := range d.Variables {
		rows := make([]float64, len(v.States))
		for _, state := range d.States[i] {
			rows[state]++
		}
		s.bases = append(s.bases, newBasis(v, rows, screenDegree))
	}
	return s
}

// Promise returns, for each candidate, about how much it would add to the log-likelihood of the child's table,
// by Rao's score test: how far the table's errors line up with the candidate's features. It also returns the
// work that this took.
func (s *Screen) Promise(child int, parents []int, table []float64, candidates []int) (promise []float64, work int64) {
	own := s.bases[child]
	errs, width := s.errors(child, parents, table), 2*own.features
	for _, candidate := range candidates {
		b := s.bases[candidate]
		byState := make([]float64, b.states*width)
		for row, state := range s.data.States[candidate] {
			addScaled(byState[int(state)*width:][:width], 1, errs[row*width:])
		}
		slopes, curvatures := make([]float64, b.features*width), make([]float64, b.features*width)
		b.projectRows(slopes, byState, width)
		b.squared().projectRows(curvatures, byState, width)
		gain := 0.0
		for f, a := range b.variance {
			for g, c := range own.variance {
				slope, curvature := slopes[f*width+g], curvatures[f*width+own.features+g]
				gain += max(slope*slope/(curvature+1/(a*c))-math.Log1p(curvature*a*c), 0) / 2
			}
		}
		promise = append(promise, gain)
	}
	return promise, int64(len(errs)*(len(candidates)+own.states) + 2000*len(candidates))
}

// errors returns, for each row, how far each of the child's features is from what the table expects, and then
// the variance that it expects of each.
func (s *Screen) errors(child int, parents []int, table []float64) []float64 {
	own := s.bases[child]
	squares, features := own.squared(), own.features
	errs, actual := make([]float64, s.data.Rows()*2*features), make([]float64, own.states)
	for row, errs := range slices.Collect(slices.Chunk(errs, 2*features)) {
		combination := 0
		for _, parent := range parents {
			combination = combination*s.bases[parent].states + int(s.data.States[parent][row])
		}
		p := table[combination*own.states:][:own.states]
		own.projectColumns(errs[:features], p)
		squares.projectColumns(errs[features:], p)
		for g, mean := range errs[:features] {
			errs[features+g] = max(errs[features+g]-mean*mean, 0)
		}
		clear(actual)
		actual[s.data.States[child][row]] = 1
		addScaled(actual, -1, p)
		own.projectColumns(errs[:features], actual)
	}
	return errs
}
