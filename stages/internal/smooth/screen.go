package smooth

import (
	"math"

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
	features, combinations := own.features, len(table)/own.states
	means, variances := make([]float64, combinations*features), make([]float64, combinations*features)
	own.moments(means, variances, table)
	errs := make([]float64, s.data.Rows()*2*features)
	for row, state := range s.data.States[child] {
		combination := 0
		for _, parent := range parents {
			combination = combination*s.bases[parent].states + int(s.data.States[parent][row])
		}
		differences := errs[2*row*features:][:features]
		if own.values == nil {
			differences[state] = 1
		} else {
			copy(differences, own.values[int(state)*features:])
		}
		addScaled(differences, -1, means[combination*features:])
		copy(errs[(2*row+1)*features:][:features], variances[combination*features:])
	}
	return errs
}
