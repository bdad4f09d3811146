package dag

import "math"

// A least finds the lowest of some prices, of which only a few change between one search and the next. It keeps the
// lowest of each short run of them, and looks again only at the runs that have changed.
type least struct {
	prices []float64
	runs   []run
}

type run struct {
	stale bool
	at    int
	price float64
}

const runLength = 32

func newLeast(n int) least {
	return least{make([]float64, n), make([]run, (n+runLength-1)/runLength)}
}

func (l *least) set(i int, price float64) {
	l.prices[i] = price
	l.runs[uint(i)/runLength].stale = true
}

// find returns the first index that has the lowest price. Some price must be finite.
func (l *least) find() int {
	best := run{price: math.Inf(1)}
	for i := range l.runs {
		r := &l.runs[i]
		if r.stale {
			*r = l.scan(i * runLength)
		}
		if r.price < best.price {
			best = *r
		}
	}
	return best.at
}

func (l *least) scan(first int) run {
	at, lowest := 0, math.Inf(1)
	for i, price := range l.prices[first:min(first+runLength, len(l.prices))] {
		if price < lowest {
			at, lowest = i, price
		}
	}
	return run{at: first + at, price: lowest}
}
