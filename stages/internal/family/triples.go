package family

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

const (
	// The bounds on the 64-row words read in all, and on the variables, keep a screening to about a second.
	tripleWords, tripleVariables = 1 << 28, 800
	// standsOut is the z-score from which a dependence is taken seriously.
	standsOut = 4.5
)

// half is a variable split in two near its median, on some of the rows.
type half struct {
	bits         []uint64
	mean, spread float64
}

// Triples returns up to limit sets of three variables that seem to depend on each other although one of them
// depends on neither other alone, as in c = a xor b. It only screens, on a few thousand rows; the strongest come first.
func (r *Rows) Triples(ctx context.Context, limit int) [][3]int {
	n := min(len(r.columns), tripleVariables)
	screened := r.bySize()[:n]
	words := min(max(tripleWords/(n*n*n/6+1), 4), 64)
	rows := r.spaced(min(r.total, 64*words))
	halves, root := make([]half, n), math.Sqrt(float64(len(rows)))
	for v := range halves {
		halves[v] = r.halve(screened[v], rows)
	}
	covariance, linked := make([]float64, n*n), make([]uint8, n*n)
	for a, x := range halves {
		for b, y := range halves[:a] {
			covariance[a*n+b] = float64(common(x.bits, y.bits))/float64(len(rows)) - x.mean*y.mean
			if math.Abs(covariance[a*n+b])*root > standsOut*x.spread*y.spread {
				linked[a*n+b] = 1
			}
		}
	}
	type triple struct {
		members [3]int
		z       float64
	}
	strongest := func(all []triple) []triple {
		slices.SortStableFunc(all, func(p, q triple) int { return cmp.Compare(q.z, p.z) })
		return slices.Clone(all[:min(limit, len(all))])
	}
	found := make([][]triple, n)
	_ = parallel.For(ctx, n, func(_, a int) error { // the caller checks ctx
		x := halves[a]
		both := make([]uint64, len(x.bits))
		for b, y := range halves[:a] {
			for i := range both {
				both[i] = x.bits[i] & y.bits[i]
			}
			for c, z := range halves[:b] {
				spread := x.spread * y.spread * z.spread
				if spread == 0 || linked[a*n+b]+linked[a*n+c]+linked[b*n+c] > 1 {
					continue
				}
				moment := float64(common(both, z.bits))/float64(len(rows)) - x.mean*y.mean*z.mean -
					x.mean*covariance[b*n+c] - y.mean*covariance[a*n+c] - z.mean*covariance[a*n+b]
				if strength := math.Abs(moment) * root; strength > standsOut*spread {
					found[a] = append(found[a], triple{[3]int{screened[c], screened[b], screened[a]}, strength / spread})
				}
			}
		}
		found[a] = strongest(found[a])
		return nil
	})
	var triples [][3]int
	for _, t := range strongest(slices.Concat(found...)) {
		slices.Sort(t.members[:])
		triples = append(triples, t.members)
	}
	return triples
}

// spaced picks n of the rows, evenly and counting repeats.
func (r *Rows) spaced(n int) []int {
	var picked []int
	passed := 0
	for row, weight := range r.weights {
		passed += int(weight)
		for len(picked)*r.total < passed*n {
			picked = append(picked, row)
		}
	}
	return picked
}

func (r *Rows) halve(v int, rows []int) half {
	cut, below := 0, 0
	for _, count := range r.marginals[v] {
		if 2*below+int(count) > r.total {
			break
		}
		cut, below = cut+1, below+int(count)
	}
	h := half{bits: make([]uint64, (len(rows)+63)/64)}
	for i, row := range rows {
		if int(r.columns[v][row]) < cut {
			h.bits[i/64] |= 1 << (i % 64)
		}
	}
	h.mean = float64(common(h.bits, h.bits)) / float64(max(len(rows), 1))
	h.spread = math.Sqrt(h.mean * (1 - h.mean))
	return h
}

func common(a, b []uint64) int {
	n := 0
	for i, word := range b[:len(a)] {
		n += bits.OnesCount64(a[i] & word)
	}
	return n
}
