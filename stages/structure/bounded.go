package structure

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// rebuild takes some edges out of a graph, and climbs again: at first without some of them, and
// at about the given price an entry; then freely.
func rebuild(ctx context.Context, b *budget, candidates [][]int, price float64, from scored, random *rand.Rand) scored {
	space := b.space
	g := slices.Clone(from.graph)
	picked := region(g, 1+random.IntN(3), random)
	var barred []moves.Move
	for child, parents := range from.graph {
		for _, parent := range parents {
			inRegion := slices.Contains(picked, child) || slices.Contains(picked, parent)
			if inRegion && !space.Required.Has(parent, child) {
				g[child] = dag.Without(g[child], parent)
				if random.IntN(3) == 0 {
					barred = append(barred, moves.Move{Kind: moves.Add, Parent: parent, Child: child})
				}
			}
		}
	}
	if !space.Affords(space.NewMeter(), g) {
		return from
	}
	walk := space.Walk(g)
	walk.Candidates, walk.Price = candidates, price*math.Exp(random.NormFloat64())
	for ctx.Err() == nil {
		next := walk.Best(1, moves.Tolerance, func(m moves.Move) bool { return slices.ContainsFunc(barred, m.Same) })
		if len(next) == 0 {
			break
		}
		walk.Apply(next[0])
	}
	walk.Price = 0
	walk.Climb(ctx)
	b.extra.Add(walk.Work())
	return scored{walk.Graph(), space.Score(walk.Graph())}
}

// economize climbs as one fills a knapsack: first by the moves that gain most for the entries that they add to
// the junction tree, and then by less and less thrifty ones. It returns the price of an entry at which the bound
// was nearly reached, or zero.
func economize(ctx context.Context, space *moves.Space, walk *moves.Walk) (price float64) {
	first := walk.Best(1, moves.Tolerance, nil)
	if !space.Bounded() || len(first) == 0 {
		return 0
	}
	defer func() { walk.Price = 0 }()
	bound := float64(space.Settings.MaxCost)
	for walk.Price = first[0].Gain / 1000; walk.Price*bound > 10; walk.Price /= 3 {
		walk.Climb(ctx)
		if walk.Slack() < bound/8 {
			return walk.Price
		}
	}
	return 0
}
