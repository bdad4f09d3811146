package smooth

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*(1+math.Abs(b)) }

func TestProductsOfEveryShape(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	matrix := func(entries int) []float64 {
		m := make([]float64, entries)
		for i := range m {
			m[i] = random.NormFloat64() * float64(random.IntN(3))
		}
		return m
	}
	for range 500 {
		rows, columns := 1+random.IntN(14), 1+random.IntN(20)
		depth := 1 + random.IntN(9)
		a, b := matrix(rows*depth), matrix(depth*columns)
		want := append(make([]float64, rows*columns), 7) // the last entry must stay as it is
		for i := range rows * columns {
			for k := range depth {
				want[i] += a[i/columns*depth+k] * b[k*columns+i%columns]
			}
		}
		plain, turned := filled(len(want), 7), filled(len(want), 7)
		multiply(plain[:rows*columns], a, b, columns)
		transposed := make([]float64, len(a))
		transpose(transposed, a, depth)
		multiplyTransposed(turned[:rows*columns], transposed, b, columns)
		if !slices.EqualFunc(plain, want, near) || !slices.EqualFunc(turned, want, near) {
			t.Fatalf("%d × %d × %d: got %v and %v, want %v", rows, depth, columns, plain, turned, want)
		}
	}
}
