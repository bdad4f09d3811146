package smooth

import (
	"math"
	"slices"
)

// An objective returns its value at x, which may be +Inf, and fills in its gradient.
type objective func(x, gradient []float64) float64

// minimize improves x in place by L-BFGS, for at most so many steps or until one gains less than the
// tolerance. Curvature estimates the diagonal of the Hessian. Unlike a general optimizer it takes that
// estimate, without which a table needs many times the steps.
func minimize(f objective, x, curvature []float64, steps int, tolerance float64) {
	const memory, halvings, sufficient = 6, 12, 1e-4
	n := len(x)
	gradient, nextGradient, next, direction := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	value := f(x, gradient)
	var history []change
	for range steps {
		descend(direction, gradient, curvature, history)
		slope, nextValue := dot(direction, gradient), math.Inf(1)
		for try, length := 0, 1.0; try < halvings; try, length = try+1, length/3 {
			copy(next, x)
			addScaled(next, length, direction)
			if nextValue = f(next, nextGradient); nextValue <= value+sufficient*length*slope {
				break
			}
		}
		if !(nextValue < value) {
			return
		}
		var c change
		if len(history) == memory {
			c, history = history[0], slices.Delete(history, 0, 1)
		}
		c.x, c.gradient = append(c.x[:0], next...), append(c.gradient[:0], nextGradient...)
		addScaled(c.x, -1, x)
		addScaled(c.gradient, -1, gradient)
		if c.product = dot(c.x, c.gradient); c.product > 0 {
			history = append(history, c)
		}
		copy(x, next)
		if value-nextValue < tolerance {
			return
		}
		value, gradient, nextGradient = nextValue, nextGradient, gradient
	}
}

// A change is one step, what it did to the gradient, and the dot product of the two.
type change struct {
	x, gradient []float64
	product     float64
}

// descend finds the quasi-Newton direction by the two-loop recursion.
func descend(direction, gradient, curvature []float64, history []change) {
	copy(direction, gradient)
	shares := make([]float64, len(history))
	for i, c := range slices.Backward(history) {
		shares[i] = dot(c.x, direction) / c.product
		addScaled(direction, -shares[i], c.gradient)
	}
	stretch := 1.0
	if len(history) > 0 {
		last, norm := history[len(history)-1], 0.0
		for i, g := range last.gradient {
			norm += g * g / curvature[i]
		}
		stretch = last.product / norm
	}
	for i := range direction {
		direction[i] *= stretch / curvature[i]
	}
	for i, c := range history {
		addScaled(direction, shares[i]-dot(c.gradient, direction)/c.product, c.x)
	}
	scale(direction, -1)
}
