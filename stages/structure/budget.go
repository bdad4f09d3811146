package structure

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// Work is counted in units of about a nanosecond of one core. A search's allowance grows with the table, as
// rows times variables squared, between these bounds.
const (
	workPerPair = 30
	leastWork   = 30e6
	mostWork    = 2e9
	// roundSize is how many attempts start from the same best graph. It is fixed so that threads change nothing.
	roundSize = 8
)

// A budget counts a search's work against a limit, so that the result never depends on a clock.
type budget struct {
	space    *moves.Space
	extra    atomic.Int64 // the work that is not the criterion's
	allowed  int64
	attempts int
}

func effort(space *moves.Space) float64 { return cmp.Or(space.Settings.Effort, 1) }

// newBudget allows work by the table's size, and at least half as much again as has been done on it.
func newBudget(space *moves.Space) *budget {
	n := float64(len(space.Names))
	bySize := min(max(workPerPair*float64(space.Rows.Total())*n*n, leastWork), mostWork)
	return &budget{space: space, allowed: int64(max(bySize, float64(space.Criterion.Work())/2) * effort(space))}
}

func (b *budget) used() int64 { return b.space.Criterion.Work() + b.extra.Load() }

// A scored is a graph and its score.
type scored struct {
	graph dag.Graph
	score float64
}

func (s scored) beats(other scored) bool { return s.score > other.score+moves.Tolerance }

// An attempt tries to improve on a graph. It should soon return once stop reports true.
type attempt func(i int, from scored, stop func() bool) scored

// repeat makes attempts until a share of the budget is spent, or so many in a row have found nothing better.
// While the budget is ample they run a round at a time, side by side and each to its end; after that one at a
// time, where the count in the middle of one does not depend on threads.
func (b *budget) repeat(ctx context.Context, best scored, share float64, patience int, try attempt) scored {
	began := b.used()
	limit := began + int64(share*float64(b.allowed))
	cancelled := func() bool { return ctx.Err() != nil }
	spent := func() bool { return cancelled() || b.used() >= limit }
	for done, stale := 0, 0; stale < patience && !spent(); {
		size, stop := 1, spent
		if done > 1 && (limit-b.used())/roundSize > (b.used()-began)/int64(done) {
			size, stop = roundSize, cancelled
		}
		found := make([]scored, size)
		if parallel.For(ctx, size, func(_, i int) error { found[i] = try(b.attempts+i, best, stop); return nil }) != nil {
			break
		}
		b.attempts, done, stale = b.attempts+size, done+size, stale+size
		for _, f := range found {
			if f.beats(best) {
				stale = 0
			}
			if f.score >= best.score {
				best = f
			}
		}
	}
	return best
}
