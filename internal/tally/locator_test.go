package tally

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

func TestSlotsAgreeWithABinarySearch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draws := []func() float64{
		func() float64 { return float64(random.IntN(50)) },
		random.NormFloat64,
		func() float64 { return math.Exp(30 * random.NormFloat64()) },
	}
	for _, draw := range draws {
		for _, size := range []int{0, 1, 2, 3, 10, 500} {
			var edges []float64
			numbers := []float64{math.NaN(), -math.MaxFloat64, math.MaxFloat64, 0}
			for range size {
				x := draw()
				edges = append(edges, x, math.Nextafter(x, math.Inf(1)))
				numbers = append(numbers, x, math.Nextafter(x, math.Inf(1)), draw())
			}
			slices.Sort(edges)
			edges = slices.Compact(edges)
			locator, slots := NewLocator(edges), make([]int32, len(numbers))
			locator.Slots(numbers, slots)
			for row, x := range numbers {
				want := sort.Search(len(edges), func(i int) bool { return edges[i] > x })
				if math.IsNaN(x) {
					want = len(edges) + 1
				}
				if int(slots[row]) != want {
					t.Fatalf("among %d edges, %v is in slot %d, want %d", len(edges), x, slots[row], want)
				}
			}
		}
	}
}
