package rowset

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Few classes are counted and many are sorted, in all the rows or in some, with weights or without.
func TestCrossEqualsAPlainLoop(t *testing.T) {
	const rows = 5000
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 8 {
		limit, isWeighted, isNarrowed := []int{7, 300}[round&1], round&2 != 0, round&4 != 0
		table, weights := New(rows, 0), &arrowbn.Weights{}
		codes := [2][]uint32{}
		want := map[[2]uint32]Sum{}
		for range rows {
			a, b, weight := random.Uint32N(uint32(limit)), random.Uint32N(uint32(limit)), 1.0
			if isWeighted {
				weight += float64(random.IntN(3))
			}
			codes[0], codes[1] = append(codes[0], a), append(codes[1], b)
			weights.Values = append(weights.Values, weight)
			if !isNarrowed || a >= 2 {
				sum := want[[2]uint32{a, b}]
				sum.Add(Sum{Rows: 1, Weight: weight, Variance: weight * weight})
				want[[2]uint32{a, b}] = sum
			}
		}
		if isWeighted {
			table.Weigh(weights)
		}
		first, second := NewColumn(codes[0], limit), NewColumn(codes[1], limit)
		set := table.All()
		if isNarrowed {
			set.Keep(first, []uint32{2, uint32(limit)})
		}
		got := map[[2]uint32]Sum{}
		var last []uint32
		set.Cross([]Axis{AxisOf(first), AxisOf(second)}, func(classes []uint32, sum Sum) {
			if slices.Compare(last, classes) >= 0 {
				t.Fatalf("round %d: %v comes after %v", round, classes, last)
			}
			got[[2]uint32(classes)], last = sum, slices.Clone(classes)
		})
		if !maps.Equal(got, want) {
			t.Errorf("round %d: the sums of %d groups differ from those of %d", round, len(got), len(want))
		}
	}
}
