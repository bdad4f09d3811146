package exact

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Each number of lanes ends a vector kernel's row in its own way.
func TestKernelsAgreeWithPlainLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	values := func(n int) []float64 {
		list := make([]float64, n)
		for i := range list {
			list[i] = random.Float64()
		}
		return list
	}
	had := useVectors
	defer func() { useVectors = had }()
	for n := 1; n <= 72; n++ {
		for _, lanes := range []axis{{n: n, a: 1, c: 1}, {n: n, a: 1, b: 1, c: 1}, {n: n, a: 1, b: 1}, {n: n, a: 1}} {
			for _, again := range []int{1, 2} { // how often an outer loop reaches each entry of the result
				axes := []axis{{n: again, a: 900, b: 7}, {n: 2, a: 400, b: 90, c: n}, {n: 3, a: 100, b: 75}, lanes}
				a, b, want := values(1800), values(400), make([]float64, 2*n)
				plain := step{outer: axes}
				plain.run(want, a, b)

				nested := step{outer: slices.Clone(axes)}
				nested.nest()
				portable, fastest := values(2*n), values(2*n)
				useVectors = false
				nested.run(portable, a, b)
				useVectors = had
				nested.run(fastest, a, b)
				for turn := range 2 * n {
					i := turn/n*n + turn%n*lanes.c
					if portable[i] != fastest[i] || math.Abs(fastest[i]-want[i]) > 1e-12*want[i] {
						t.Fatalf("axes %v: entry %d is %v or %v, want %v", axes, i, portable[i], fastest[i], want[i])
					}
				}
			}
		}
	}
}
