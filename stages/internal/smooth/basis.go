package smooth

import (
	"math"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A feature's expected effect has a variance of one over its degree squared. NULL's is a straight line's, and a
// category's that of a parabola.
const nullVariance, categoryVariance = 1, 0.25

// A basis describes a variable's states by features. Ranges get polynomials in their rank, so that
// neighbours are alike, and categories and NULL get an indicator each.
type basis struct {
	states, features int
	values           []float64 // by state, then by feature; nil if every state has just its indicator
	byFeature        []float64 // the transpose of values
	variance         []float64 // by feature, how large an effect is expected of it
}

func indicators(states int) basis {
	return basis{states: states, features: states, variance: filled(states, categoryVariance)}
}

// newBasis returns a variable's basis up to some degree, given the rows in each state.
func newBasis(v *arrowbn.Variable, rows []float64, degree int) basis {
	ranges := len(v.States)
	if v.NullState() >= 0 {
		ranges--
	}
	if v.Kind == arrowbn.Text || ranges < 2 {
		return indicators(len(v.States))
	}
	weights := make([]float64, ranges)
	for s := range weights {
		weights[s] = math.Sqrt(rows[s] + 1) // the full counts would let the curves run wild in the tails
	}
	curves := polynomials(weights, min(ranges-1, degree))
	b := basis{states: len(v.States), features: len(curves) + len(v.States) - ranges}
	b.values = make([]float64, b.states*b.features)
	for f, curve := range curves {
		b.variance = append(b.variance, 1/float64((f+1)*(f+1)))
		for s, x := range curve {
			b.values[s*b.features+f] = x
		}
	}
	if ranges < b.states {
		b.variance, b.values[len(b.values)-1] = append(b.variance, nullVariance), 1
	}
	b.byFeature = make([]float64, len(b.values))
	transpose(b.byFeature, b.values, b.features)
	return b
}

// polynomials returns those of degree 1 and up over 0, 1, 2... that are uncorrelated under the weights, each
// with mean 0 and variance 1.
func polynomials(weights []float64, degree int) [][]float64 {
	total := sum(weights)
	inner := func(a, b []float64) (product float64) {
		for i, w := range weights {
			product += w * a[i] * b[i]
		}
		return product / total
	}
	curves := [][]float64{filled(len(weights), 1)}
	for range degree {
		next := make([]float64, len(weights))
		for i, x := range curves[len(curves)-1] {
			next[i] = x * float64(i)
		}
		for _, curve := range curves {
			addScaled(next, -inner(next, curve), curve)
		}
		scale(next, 1/math.Sqrt(inner(next, next)))
		curves = append(curves, next)
	}
	return curves[1:]
}

// squared returns the basis with each value squared, for projecting.
func (b basis) squared() basis {
	if b.values != nil {
		squares := make([]float64, len(b.values))
		for i, x := range b.values {
			squares[i] = x * x
		}
		b.values, b.byFeature = squares, nil
	}
	return b
}

// expandRows turns a matrix with a row for each feature into one with a row for each state.
func (b basis) expandRows(to, from []float64, width int) {
	if b.values == nil {
		copy(to, from)
		return
	}
	multiply(to, b.values, from, width)
}

// projectRows is the transpose of expandRows.
func (b basis) projectRows(to, from []float64, width int) {
	if b.values == nil {
		copy(to, from)
		return
	}
	multiplyTransposed(to, b.values, from, width)
}

// expandColumns turns a matrix with a column for each feature into one with a column for each state.
func (b basis) expandColumns(to, from []float64) {
	if b.values == nil {
		copy(to, from)
		return
	}
	multiply(to, from, b.byFeature, b.states)
}

// projectColumns is the transpose of expandColumns.
func (b basis) projectColumns(to, from []float64) {
	if b.values == nil {
		copy(to, from)
		return
	}
	multiply(to, from, b.values, b.features)
}

// moments gives the mean and the variance of each feature, under each row of a matrix of distributions.
func (b basis) moments(means, variances, distributions []float64) {
	b.projectColumns(means, distributions)
	b.squared().projectColumns(variances, distributions)
	for i, mean := range means {
		variances[i] = max(variances[i]-mean*mean, 0)
	}
}
