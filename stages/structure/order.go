package structure

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// With more than wideVariables, every pair is tried only twice: before the first climb, and after it. All other
// steps keep to shortlists, so that their time grows with the variables and not with the pairs. Where many
// variables compete for the bound on cost, that loses up to 1% of the held-out log-likelihood.
const wideVariables = 400

const leastShortlist = 12

// searchOrders is the default search. It climbs, and then searches the orders of the variables (BOSS) with
// restarts. An order cannot see the cost of inference, so where the best order's graph is too costly, the rest
// of the budget goes to rebuilding parts of the best graph within the bound.
func searchOrders(ctx context.Context, space *moves.Space, start dag.Graph) (dag.Graph, []string) {
	walk, meter := space.Walk(start), space.NewMeter()
	settle := func(g dag.Graph) scored {
		walk.Jump(space.Bound(ctx, meter, g))
		walk.Climb(ctx)
		return scored{walk.Graph(), space.Score(walk.Graph())}
	}
	wide := len(start) > wideVariables
	if wide {
		space.Shortlists = shortlist(ctx, space, start, leastShortlist)
	}
	price := economize(ctx, space, walk)
	climbed := settle(walk.Graph())
	b := newBudget(space)
	candidates := shortlist(ctx, space, climbed.graph, shortlistSize(space, b.allowed))
	if wide {
		space.Shortlists = candidates
		walk = space.Walk(climbed.graph)
		climbed = settle(climbed.graph)
	}
	chooser := newChooser(ctx, space, candidates)
	restart := func(i int, from scored, stop func() bool) scored {
		o := ordering{chooser: chooser, order: shake(space, from.graph, i)}
		defer func() { b.extra.Add(o.work) }()
		return o.improve(stop)
	}
	patience := int(float64(20+2*len(start))*effort(space)) + 1

	free := b.repeat(ctx, climbed, 1.0/4, patience, restart)
	if space.Affords(meter, free.graph) {
		free = b.repeat(ctx, free, 3.0/4, patience, restart)
	}
	best := settle(free.graph)
	if !best.beats(climbed) {
		best = climbed
	}
	if free.beats(best) {
		best = b.repeat(ctx, best, 3.0/4, 10*patience, func(i int, from scored, _ func() bool) scored {
			return rebuild(ctx, b, candidates, price, from, newRandom(space, "rebuild", i))
		})
	}
	return settle(best.graph).graph, nil
}

// shortlistSize is as many parents as the budget lets each variable pick from.
func shortlistSize(space *moves.Space, allowed int64) int {
	const choicesEach = 100
	return max(int(allowed/int64(choicesEach*len(space.Names)*(space.Rows.Total()+1000)+1)), leastShortlist)
}

// shortlist returns the parents that each variable may pick: its neighbours in g, so many of those that gain most
// alone, and half as many of those that gain most beside its parents there.
func shortlist(ctx context.Context, space *moves.Space, g dag.Graph, size int) [][]int {
	n := len(g)
	lists, chosen := make([][]int, n), dag.NewSets(n)
	for child, parents := range g {
		for _, a := range parents {
			chosen[a].Add(child)
			for _, b := range parents {
				chosen[a].Add(b)
			}
			chosen[child].Add(a)
		}
	}
	// The only error is the context's, which the search's caller checks.
	_ = parallel.For(ctx, n, func(_, child int) error {
		alone, beside := space.Additions(child, space.Required[child], nil), space.Additions(child, g[child], nil)
		for _, a := range slices.Concat(alone[:min(size, len(alone))], beside[:min(size/2, len(beside))]) {
			chosen[child].Add(a.Parent)
		}
		chosen[child].Remove(child)
		lists[child] = slices.AppendSeq([]int{}, chosen[child].All())
		return nil
	})
	return lists
}

// shake returns the order that the i-th restart begins with: first one that fits g, and after that one in which
// some connected variables, or now and then all, have changed places.
func shake(space *moves.Space, g dag.Graph, i int) []int {
	random := newRandom(space, "restart", i)
	order := sortLike(g, random.Perm(len(g)))
	if i == 0 {
		return order
	}
	size := len(g)
	if i%4 != 0 {
		size = 3 + random.IntN(10)
	}
	for _, v := range region(g, size, random) {
		order = slices.Insert(dag.Without(order, v), random.IntN(len(g)), v)
	}
	return sortLike(space.Required, order)
}

// sortLike returns the order, with each variable's ancestors in g brought before it.
func sortLike(g dag.Graph, order []int) []int {
	sorted, placed := make([]int, 0, len(g)), dag.NewSet(len(g))
	var place func(v int)
	place = func(v int) {
		if placed.Has(v) {
			return
		}
		placed.Add(v)
		for _, parent := range g[v] {
			place(parent)
		}
		sorted = append(sorted, v)
	}
	for _, v := range order {
		place(v)
	}
	return sorted
}

// region picks up to size variables at random, each next to an earlier one in g where there is such a one.
func region(g dag.Graph, size int, random *rand.Rand) []int {
	var picked []int
	near, rest := dag.NewSet(len(g)), random.Perm(len(g))
	for len(picked) < size && len(rest) > 0 {
		at := max(slices.IndexFunc(rest, near.Has), 0)
		v := rest[at]
		picked, rest = append(picked, v), slices.Delete(rest, at, at+1)
		for _, u := range rest {
			if g.Adjacent(u, v) {
				near.Add(u)
			}
		}
	}
	return picked
}

// An ordering is an order of the variables that is being improved.
type ordering struct {
	chooser *chooser
	order   []int
	work    int64
}

// improve moves each variable in turn to its best place until none moves, and returns the order's graph.
func (o *ordering) improve(stop func() bool) scored {
	for moved := true; moved; {
		moved = false
		for _, v := range slices.Clone(o.order) {
			moved = !stop() && o.relocate(v) || moved
		}
	}
	found, before := scored{graph: make(dag.Graph, len(o.order))}, dag.NewSet(len(o.order))
	for _, v := range o.order {
		found.graph[v] = o.chooser.choose(v, before).kept
		before.Add(v)
	}
	found.score = o.chooser.space.Score(found.graph)
	return found
}

// relocate slides v from the front to the back, and leaves it where the score is highest.
func (o *ordering) relocate(v int) bool {
	c, required := o.chooser, o.chooser.space.Required
	from, others := slices.Index(o.order, v), dag.Without(o.order, v)
	before := dag.NewSet(len(o.order))
	scores := make([]float64, 1, len(o.order)) // by place, less a constant
	own, passed, first := c.choose(v, before).score, 0.0, 0
	scores[0] = own
	for place, u := range others {
		if required.Has(v, u) {
			break
		}
		if required.Has(u, v) {
			first = place + 1
		}
		if c.users[v].Has(u) {
			passed += c.choose(u, before).score
			before.Add(v)
			passed -= c.choose(u, before).score
			before.Remove(v)
			o.work += 50
		}
		before.Add(u)
		if c.users[u].Has(v) {
			own = c.choose(v, before).score
			o.work += 25
		}
		scores = append(scores, own+passed)
	}
	o.work += int64(200 + 8*len(others))
	to := from
	for place := first; place < len(scores); place++ {
		if scores[place] > scores[to]+moves.Tolerance {
			to = place
		}
	}
	o.order = slices.Insert(others, to, v)
	return to != from
}
