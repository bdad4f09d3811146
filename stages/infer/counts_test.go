package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/infer/internal/rowset"
)

// sums adds up all the rows, and those whose code is 1.
func sums(codes []uint32, weights *arrowbn.Weights) (all, hits rowset.Sum) {
	table := rowset.New(len(codes), 0)
	table.Weigh(weights)
	set := table.All()
	defer set.Release()
	all = set.Sum()
	set.Keep(rowset.NewColumn(codes, 2), []uint32{1, 2})
	return all, set.Sum()
}

func TestEffectiveSampleSize(t *testing.T) {
	codes := []uint32{1, 0, 0, 0}
	for name, c := range map[string]struct {
		weights       *arrowbn.Weights
		matched, hits int64
		rows          float64
	}{
		"no weights":       {nil, 4, 1, 4},
		"a uniform sample": {artifacts.EvenWeights(4, 400), 400, 100, 4},
		"small weights":    {&arrowbn.Weights{Values: []float64{0.25, 0.25, 0.25, 0.25}}, 1, 1, 4},
		"counts":           {&arrowbn.Weights{Values: []float64{70, 10, 10, 10}, Repeats: []float64{70, 10, 10, 10}}, 100, 70, 100},
	} {
		got := countsOf(sums(codes, c.weights))
		if got.matched != c.matched || got.hits != c.hits || math.Abs(got.sampleRows-c.rows) > 1e-9 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestIntervalsOfWeightedRowsHoldTheTruth(t *testing.T) {
	var random *rand.Rand
	m := &Model{manifest: &artifacts.Manifest{}}
	for name, c := range map[string]struct {
		truth  float64
		weight func(hit bool) float64
	}{
		"hits kept whole":     {0.01, func(hit bool) float64 { return map[bool]float64{true: 1, false: 20}[hit] }},
		"misses kept whole":   {0.99, func(hit bool) float64 { return map[bool]float64{true: 20, false: 1}[hit] }},
		"strata of no import": {0.3, func(bool) float64 { return float64(int(1) << random.IntN(6)) }},
		"a weight for each":   {0.3, func(bool) float64 { return 1 + 30*random.Float64() }},
	} {
		random = rand.New(rand.NewPCG(1, 2)) // afresh, since a map gives the cases in any order
		const trials = 400
		held := 0
		for range trials {
			var codes []uint32
			weights := new(arrowbn.Weights)
			for range 3000 {
				var code uint32
				if random.Float64() < c.truth {
					code = 1
				}
				if weight := c.weight(code == 1); random.Float64() < 1/weight {
					codes, weights.Values = append(codes, code), append(weights.Values, weight)
				}
			}
			if e := m.blend(c.truth, countsOf(sums(codes, weights))); *e.Low <= c.truth && c.truth <= *e.High {
				held++
			}
		}
		if share := float64(held) / trials; share < 0.86 || share > 0.98 {
			t.Errorf("%s: %v of the intervals hold the truth", name, share)
		}
	}
}
