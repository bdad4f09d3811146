package structure

import (
	"context"
	"math"

	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// climb adds, removes or reverses the edge that gains most, until none gains.
func climb(ctx context.Context, space *moves.Space, start dag.Graph) (dag.Graph, []string) {
	walk := space.Walk(start)
	walk.Sparing = true
	walk.Climb(ctx)
	return walk.Graph(), nil
}

// tabu climbs, and then goes on with the best move that leaves recently changed pairs alone, even a losing
// one, until it has long found nothing better.
func tabu(ctx context.Context, space *moves.Space, start dag.Graph) (dag.Graph, []string) {
	walk := space.Walk(start)
	walk.Sparing = true
	walk.Climb(ctx)
	tenure, patience := min(len(start)/2+2, 30), 50+len(start)
	pair := func(m moves.Move) [2]int { return [2]int{min(m.Parent, m.Child), max(m.Parent, m.Child)} }
	freeAt := map[[2]int]int{}
	best, lead := walk.Graph(), 0.0
	for step, stale := 0, 0; stale < patience && ctx.Err() == nil; step, stale = step+1, stale+1 {
		next := walk.Best(1, math.Inf(-1), func(m moves.Move) bool {
			return freeAt[pair(m)] > step && lead+m.Gain <= moves.Tolerance
		})
		if len(next) == 0 {
			break
		}
		walk.Apply(next[0])
		freeAt[pair(next[0])] = step + tenure
		if lead += next[0].Gain; lead > moves.Tolerance {
			best, lead, stale = walk.Graph(), 0, 0
		}
	}
	return best, nil
}
