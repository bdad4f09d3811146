// Package refine improves a graph under the estimator that will fill its tables.
//
// A search's scores take each row of a table on its own, so on few rows they afford few parents. The log-linear
// estimator shares what it learns among the rows and affords more, but is too slow to search with from nothing.
package refine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
	"github.com/tablebayes/tablebayes/stages/internal/smooth"
	"github.com/tablebayes/tablebayes/stages/structure"
)

const (
	// Candidates are screened on about screenCells values in all, and on no fewer rows than minScreenRows.
	screenCells, minScreenRows = 150_000, 2000
	// A candidate must promise minPromise nats to be tried, and a change must gain minGain to be made.
	minPromise, minGain = 3, 1
	// Of a child's best few candidates, the first that are legal are tried as a further parent, and the very
	// best, where they are not, in place of each parent.
	shortlist, triedAdditions, triedSwaps = 10, 2, 2
	// crowding is about how many times over one more edge can multiply the cost of inference.
	crowding = 8
)

// A refiner holds the data in the space's order of variables, and what is known of the families tried.
type refiner struct {
	space  *moves.Space
	data   *arrowbn.Data
	screen *smooth.Screen
	meters []*dag.Meter // by worker
	graph  dag.Graph
	scores map[string]float64
	ranked [][]int // by child, the most promising further parents; nil once its parents change
	work   int64
}

// A family is a child with some parents.
type family struct {
	child   int
	parents []int
}

func (f family) key() string { return fmt.Sprint(f.child, f.parents) }

// A change replaces one family, or two where it turns an edge round.
type change struct {
	families []family
	gain     float64
}

func (c change) on(g dag.Graph) dag.Graph {
	g = slices.Clone(g)
	for _, f := range c.families {
		g[f.child] = f.parents
	}
	return g
}

// A Result is a refined graph. Its score estimates the log-likelihood of as many new rows, less the price of
// the edges.
type Result struct {
	structure.Result
	// Crowded reports that the graph is so near the bound on cost that one more edge could pass it.
	Crowded bool
}

// Graph climbs from a search's graph until no change gains, or the budget of work, in units of about a
// nanosecond, is spent. It keeps to the constraints and limits of the options.
func Graph(ctx context.Context, data *arrowbn.Data, start *arrowbn.Graph, o structure.Options, budget int64) (*Result, error) {
	space, err := moves.New(ctx, data, moves.Settings(o))
	if err != nil {
		return nil, err
	}
	r := newRefiner(space, data, start)
	for improved := true; improved && r.work <= budget; {
		changes, err := r.propose(ctx)
		if err == nil {
			err = r.weigh(ctx, changes)
		}
		if err != nil {
			return nil, err
		}
		improved = r.apply(ctx, changes)
	}
	result := &Result{Crowded: r.meters[0].Cost(r.graph)*crowding > float64(space.Settings.MaxCost)}
	result.Graph, result.Parents = space.Export(r.graph, start), make([][]int, len(r.graph))
	for child, parents := range r.graph {
		result.Score += r.worth(family{child, parents})
		for _, parent := range parents {
			result.Parents[space.Columns[child]] = append(result.Parents[space.Columns[child]], space.Columns[parent])
		}
	}
	return result, ctx.Err()
}

func newRefiner(space *moves.Space, data *arrowbn.Data, start *arrowbn.Graph) *refiner {
	n := len(space.Columns)
	r := &refiner{space: space, data: &arrowbn.Data{}, graph: make(dag.Graph, n), scores: map[string]float64{}, ranked: make([][]int, n)}
	var few [][]uint8
	for _, column := range space.Columns {
		r.data.Variables, r.data.States = append(r.data.Variables, data.Variables[column]), append(r.data.States, data.States[column])
		few = append(few, spread(data.States[column], max(screenCells/n, minScreenRows)))
	}
	r.screen = smooth.NewScreen(&arrowbn.Data{Variables: r.data.Variables, States: few})
	for _, e := range start.Edges {
		child := space.Index(e.Child)
		r.graph[child] = dag.With(r.graph[child], space.Index(e.Parent))
	}
	for range parallel.Workers() {
		r.meters = append(r.meters, space.NewMeter())
	}
	return r
}

// spread picks up to n states from all along a column, by steps of the golden ratio, which no period in the rows
// can match.
func spread(states []uint8, n int) []uint8 {
	if len(states) <= n {
		return states
	}
	picked := make([]uint8, n)
	for i := range picked {
		_, position := math.Modf(float64(i) * math.Phi)
		picked[i] = states[int(position*float64(len(states)))]
	}
	return picked
}

func (r *refiner) fit(ctx context.Context, f family) *smooth.Prior {
	prior := smooth.NewFamily(r.data.Variables, f.child, f.parents, tally.Family(r.data, f.child, f.parents)).LogLinear(ctx, smooth.Quick)
	prior.Work += int64(r.data.Rows() * (len(f.parents) + 1))
	return prior
}

// propose lists the legal changes that are worth a fit.
func (r *refiner) propose(ctx context.Context) ([]change, error) {
	changes, work := make([][]change, len(r.graph)), make([]int64, len(r.graph))
	ancestors := r.graph.Ancestors()
	err := parallel.For(ctx, len(r.graph), func(worker, child int) error {
		meter := r.meters[worker]
		before := meter.Steps
		if r.ranked[child] == nil {
			r.ranked[child], work[child] = r.rank(ctx, child)
		}
		changes[child] = r.changesTo(child, ancestors, meter)
		work[child] += 25 * (meter.Steps - before)
		return nil
	})
	for _, w := range work {
		r.work += w
	}
	return slices.Concat(changes...), err
}

// rank lists the variables that promise most as a further parent.
func (r *refiner) rank(ctx context.Context, child int) ([]int, int64) {
	parents, candidates := r.graph[child], []int{}
	for v := range r.graph {
		if r.space.Allows(v, child) && !slices.Contains(parents, v) {
			candidates = append(candidates, v)
		}
	}
	prior := r.fit(ctx, family{child, parents})
	gains, work := r.screen.Promise(child, parents, prior.Expected(), candidates)
	promise := make([]float64, len(r.graph))
	for i, v := range candidates {
		promise[v] = gains[i]
	}
	candidates = slices.DeleteFunc(candidates, func(v int) bool { return promise[v] < minPromise })
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(promise[b], promise[a]) })
	return candidates, work + prior.Work
}

func (r *refiner) changesTo(child int, ancestors []dag.Set, meter *dag.Meter) (changes []change) {
	try := func(families ...family) bool {
		c := change{families: families}
		ok := r.legal(c, meter)
		if ok {
			changes = append(changes, c)
		}
		return ok
	}
	parents := r.graph[child]
	free := slices.DeleteFunc(slices.Clone(parents), func(v int) bool { return r.space.Required.Has(v, child) })
	for _, old := range free {
		without := family{child, dag.Without(parents, old)}
		try(without)
		if r.space.Allows(child, old) {
			try(without, family{old, dag.With(r.graph[old], child)})
		}
	}
	open := slices.DeleteFunc(slices.Clone(r.ranked[child]), func(v int) bool { return ancestors[v].Has(child) })
	added := 0
	for rank, v := range open[:min(len(open), shortlist)] {
		with := dag.With(parents, v)
		if added < triedAdditions && try(family{child, with}) {
			added++
		} else if rank < triedSwaps {
			for _, old := range free {
				try(family{child, dag.Without(with, old)})
			}
		}
	}
	return changes
}

// legal reports whether a change keeps to the limits and leaves no cycle.
func (r *refiner) legal(c change, meter *dag.Meter) bool {
	if slices.ContainsFunc(c.families, func(f family) bool { return !r.space.Fits(f.child, f.parents) }) {
		return false
	}
	g := c.on(r.graph)
	_, cycle := g.Sort()
	return cycle == nil && r.space.Affords(meter, g)
}

// weigh fits the families that have no score yet, and sets each change's gain.
func (r *refiner) weigh(ctx context.Context, changes []change) error {
	var fresh []family
	want := func(f family) {
		if _, known := r.scores[f.key()]; !known {
			r.scores[f.key()], fresh = 0, append(fresh, f)
		}
	}
	for child, parents := range r.graph {
		want(family{child, parents})
	}
	for _, c := range changes {
		for _, f := range c.families {
			want(f)
		}
	}
	scores, work := make([]float64, len(fresh)), make([]int64, len(fresh))
	err := parallel.For(ctx, len(fresh), func(_, i int) error {
		prior := r.fit(ctx, fresh[i])
		scores[i], work[i] = prior.Score(), prior.Work
		return nil
	})
	for i, f := range fresh {
		r.scores[f.key()] = scores[i]
		r.work += work[i]
	}
	for i, c := range changes {
		for _, f := range c.families {
			changes[i].gain += r.worth(f) - r.worth(family{f.child, r.graph[f.child]})
		}
	}
	return err
}

// worth is a family's score, less a price for each edge that chance alone does not pay.
func (r *refiner) worth(f family) float64 {
	worth := r.scores[f.key()]
	for _, parent := range f.parents {
		worth += r.space.Prior(parent, f.child) - math.Log(float64(r.data.Rows()))
	}
	return worth
}

// apply makes the changes that gain, the best first, so long as they stay legal and touch no family twice.
func (r *refiner) apply(ctx context.Context, changes []change) (improved bool) {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(b.gain, a.gain) })
	touched := func(f family) bool { return r.ranked[f.child] == nil }
	for _, c := range changes {
		if c.gain < minGain || ctx.Err() != nil {
			break
		}
		if !slices.ContainsFunc(c.families, touched) && r.legal(c, r.meters[0]) {
			r.graph, improved = c.on(r.graph), true
			for _, f := range c.families {
				r.ranked[f.child] = nil
			}
		}
	}
	return improved
}
