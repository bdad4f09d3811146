package smooth

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// chain returns rows of a category, a range with NULL, noise, and a range that depends on the first two.
func chain(rows int) *arrowbn.Data {
	d := &arrowbn.Data{States: make([][]uint8, 4)}
	for _, kind := range []arrowbn.Kind{arrowbn.Text, arrowbn.Number, arrowbn.Number, arrowbn.Number} {
		d.Variables = append(d.Variables, &arrowbn.Variable{Field: arrowbn.Field{Kind: kind}, States: make([]arrowbn.State, 8)})
	}
	d.Variables[1].States[7].Null = true
	random := rand.New(rand.NewPCG(1, 1))
	for range rows {
		a, b := random.IntN(8), random.IntN(8)
		for i, state := range []int{a, b, random.IntN(8), a%2*2 + b/2 + random.IntN(3)} {
			d.States[i] = append(d.States[i], uint8(state))
		}
	}
	return d
}

func familyOf(d *arrowbn.Data, parents ...int) *Family {
	return NewFamily(d.Variables, 3, parents, tally.Family(d, 3, parents))
}

// One parent leaves a side empty, and five put several on each.
func TestGradientMatchesDifferences(t *testing.T) {
	d := chain(300)
	for _, states := range []int{1, 3} {
		d.Variables = append(d.Variables, &arrowbn.Variable{Field: d.Variables[0].Field, States: make([]arrowbn.State, states)})
		column := make([]uint8, d.Rows())
		for row := range column {
			column[row] = uint8(row % states)
		}
		d.States = append(d.States, column)
	}
	for _, parents := range [][]int{{1}, {0, 1}, {0, 1, 2}, {5, 0, 1, 4, 2}} {
		checkGradient(t, newLogLinear(familyOf(d, parents...)))
	}
}

func checkGradient(t *testing.T, m *logLinear) {
	t.Helper()
	const step = 1e-5
	random := rand.New(rand.NewPCG(2, 2))
	x, gradient, unused := m.coefficients, make([]float64, len(m.coefficients)), make([]float64, len(m.coefficients))
	for i := range x {
		x[i] = random.NormFloat64() / 5
	}
	m.loss(x, gradient)
	for i := range x {
		x[i] += step
		above := m.loss(x, unused)
		x[i] -= 2 * step
		slope := (above - m.loss(x, unused)) / (2 * step)
		x[i] += step
		if math.Abs(slope-gradient[i]) > 1e-4 {
			t.Errorf("coefficient %d has the slope %v, and the gradient says %v", i, slope, gradient[i])
		}
	}
}

func TestMinimizeFindsTheFloorOfAValley(t *testing.T) {
	rosenbrock := func(x, gradient []float64) float64 {
		a, b := 1-x[0], x[1]-x[0]*x[0]
		gradient[0], gradient[1] = -2*a-40*b*x[0], 20*b
		return a*a + 10*b*b
	}
	x := []float64{0, 0}
	if minimize(rosenbrock, x, []float64{1, 1}, 100, 1e-14); math.Hypot(x[0]-1, x[1]-1) > 1e-4 {
		t.Errorf("stopped at %v, want (1, 1)", x)
	}
}

func TestScoreAndScreenPreferTrueParents(t *testing.T) {
	d := chain(500)
	score := func(parents ...int) float64 {
		return familyOf(d, parents...).LogLinear(t.Context(), Quick).LogLikelihood()
	}
	if none, one, both, extra := score(), score(0), score(0, 1), score(0, 1, 2); one < none+50 || both < one+50 || extra > both+5 {
		t.Errorf("no parent scores %.0f, one %.0f, both %.0f, and a false third %.0f", none, one, both, extra)
	}
	promise, _ := NewScreen(d).Promise(3, []int{0}, familyOf(d, 0).LogLinear(t.Context(), Quick).Expected(), []int{1, 2})
	if promise[0] < 50 || promise[1] > 3 {
		t.Errorf("the true parent promises %.1f, and noise %.1f", promise[0], promise[1])
	}
}
