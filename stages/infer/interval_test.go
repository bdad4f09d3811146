package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"github.com/tablebayes/tablebayes/artifacts"
)

func TestQuantileLeavesFivePercentBelow(t *testing.T) {
	sizes := []float64{0.5, 0.51, 0.8, 1, 1.5, 3, 7.7, 19.9, 20, 45, 300, 1e4, 1e6}
	for _, a := range sizes {
		for _, b := range sizes {
			if below := mathext.RegIncBeta(a, b, lowerQuantile(a, b)); !(math.Abs(below-tail) < 1e-3) {
				t.Errorf("Beta(%v, %v): %v lies below", a, b, below)
			}
		}
	}
}

func TestIntervalIsWideWhereNoRowMatches(t *testing.T) {
	for _, weight := range []float64{0.5, 20, 1000} {
		m := &Model{manifest: &artifacts.Manifest{NetworkWeight: weight}}
		for _, network := range []float64{0, 1e-12, 0.3, 1 - 1e-12, 1} {
			if e := m.blend(network, counts{}); e.Probability != network || *e.Low > network || *e.High < network || *e.High-*e.Low < 0.2 {
				t.Errorf("m = %v, network = %v: %v to %v", weight, network, *e.Low, *e.High)
			}
		}
	}
}

// The network is off by about what a sample of m rows would be, or is plainly wrong.
func TestIntervalHoldsTheTruthNineTimesInTen(t *testing.T) {
	m := &Model{manifest: &artifacts.Manifest{NetworkWeight: 20}}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(p float64, n int64) (hits int64) {
		for range n {
			if random.Float64() < p {
				hits++
			}
		}
		return hits
	}
	for _, matched := range []int64{30, 200, 1000} {
		const trials = 2000
		var held, heldIfWrong float64
		for range trials {
			truth := random.Float64()
			if e := m.blend(float64(draw(truth, 20))/20, plainCounts(draw(truth, matched), matched)); *e.Low <= truth && truth <= *e.High {
				held += 1.0 / trials
			}
			if e := m.blend(random.Float64(), plainCounts(draw(truth, matched), matched)); *e.Low <= truth && truth <= *e.High {
				heldIfWrong += 1.0 / trials
			}
		}
		if held < 0.87 || held > 0.95 || heldIfWrong < 0.7 {
			t.Errorf("%d rows: held %.3f of the time, and %.3f with a wrong network", matched, held, heldIfWrong)
		}
	}
}

func plainCounts(hits, matched int64) counts {
	return counts{matched: matched, hits: hits, sampleRows: float64(matched), sampleHits: float64(hits)}
}
