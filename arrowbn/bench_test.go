package arrowbn_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
)

var benchNetwork = flag.String("network", "hailfinder", "the BIF file in -networks to benchmark, without its extension")

// drawQuestion gives a target and three conditions on different variables: one state each, or with ranges
// that cut a state for about half of them.
func drawQuestion(random *rand.Rand, n *arrowbn.Network, ranges bool) (target, given []arrowbn.Finding) {
	var findings []arrowbn.Finding
	for _, v := range random.Perm(len(n.Nodes()))[:4] {
		weights := make([]float64, len(n.Nodes()[v].Variable.States))
		cut := random.IntN(len(weights))
		weights[cut] = 1
		if ranges && random.IntN(2) == 0 {
			below := random.IntN(2) == 0
			for s := range weights {
				if s < cut == below {
					weights[s] = 1
				}
			}
			weights[cut] = 0.4
		}
		findings = append(findings, arrowbn.Finding{Variable: v, Weights: weights})
	}
	return findings[:1], findings[1:]
}

func BenchmarkProbability(b *testing.B) {
	loaded := readNetwork(b, *benchNetwork)
	for _, c := range []struct {
		name                   string
		ranges, repeated, cold bool
	}{{name: "points"}, {name: "ranges", ranges: true}, {name: "repeated", ranges: true, repeated: true}, {name: "first", ranges: true, cold: true}} {
		b.Run(c.name, func(b *testing.B) {
			n, random := loaded, rand.New(rand.NewPCG(1, 1))
			var times []time.Duration
			for b.Loop() {
				if len(times) == 0 || c.cold {
					n, _ = arrowbn.NewNetwork(loaded.Nodes())
				}
				target, given := drawQuestion(random, n, c.ranges)
				if c.repeated {
					_, _ = n.Probability(target, given)
				}
				start := time.Now()
				_, _ = n.Probability(target, given) // a given that cannot happen is an answer too
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "median-ns")
			b.ReportMetric(float64(times[len(times)*95/100]), "p95-ns")
		})
	}
}
