package structure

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
)

const (
	// Further parents are screened on about screenValues values in all, and on at least minScreenRows rows.
	screenValues, minScreenRows = 150_000, 2000
	// minPromise is the gain, in nats, that screening must predict for a parent before it is fitted.
	minPromise = 3
	// minGain is the gain, in nats, for which a change is made.
	minGain = 1
	// A round looks at each child's topCandidates most promising parents, and tries adding the first
	// triedAdditions that are legal. One of the top triedSwaps that cannot be added is tried in each parent's place.
	topCandidates  = 10
	triedAdditions = 2
	triedSwaps     = 2
	// edgeCostFactor is about how many times over one more edge can multiply the cost of inference.
	edgeCostFactor = 8
)

// A Refinement is a refined graph. Its Score is the objective of Refine, and cannot be compared with a search's.
type Refinement struct {
	Result
	// NearCostBound reports that one more edge could take the graph past the bound on the cost of inference.
	NearCostBound bool
}

// Refine improves a search's graph under the estimator that will fill its tables.
//
// A search's criterion estimates each row of a table alone, so on few rows it affords few parents. The log-linear
// estimator shares what it learns among the rows and affords more, but is too slow to search with from nothing.
// So Refine climbs from a graph that is already good, and maximizes the sum over the variables of
//
//	L(child | parents) + Σ over the parents of (prior log-odds of the edge − ln rows)
//
// L is the leave-one-out log-likelihood of the smoothed table (smooth.Prior.LogLikelihood). The best of many
// unrelated parents gains a few nats by chance, and the ln rows keeps such a parent out.
//
// Each round proposes removals, reversals, and the additions and swaps that a cheap test finds promising. It fits
// their tables, and makes the changes that gain. Refine stops when none does, or when it has spent its budget of
// work, in units of about a nanosecond. It keeps to the constraints and limits of the options.
func Refine(ctx context.Context, data *arrowbn.Data, start *Result, o Options, budget int64) (*Refinement, error) {
	space, err := moves.New(ctx, data, moves.Settings(o))
	if err != nil {
		return nil, err
	}
	space.Shortlists = start.shortlists
	r := newRefiner(space, data, start.Graph)
	for improved := true; improved && r.work <= budget; {
		changes, err := r.propose(ctx)
		if err != nil {
			return nil, err
		}
		if err := r.setGains(ctx, changes); err != nil {
			return nil, err
		}
		improved = r.apply(ctx, changes)
	}
	refined := &Refinement{
		Result:        newResult(space, r.graph, start.Graph, start.Notes),
		NearCostBound: r.limits.meters[0].Cost(r.graph)*edgeCostFactor > float64(space.Settings.MaxCost),
	}
	for child, parents := range r.graph {
		refined.Score += r.objective(parentSet{child, parents})
	}
	return refined, ctx.Err()
}

// A refiner holds the data in the space's order of variables, and what is known of the families tried.
type refiner struct {
	space          *moves.Space
	data           *arrowbn.Data
	screen         *smooth.Screen
	limits         *limits
	graph          dag.Graph
	logLikelihoods map[string]float64 // by parentSet.key
	ranked         [][]int            // by child, the most promising further parents; nil once its parents change
	work           int64
}

// A parentSet is a child with some parents.
type parentSet struct {
	child   int
	parents []int
}

func (f parentSet) key() string { return fmt.Sprint(f.child, f.parents) }

// A change replaces one family, or two where it turns an edge round.
type change struct {
	families []parentSet
	gain     float64
}

func (c change) on(g dag.Graph) dag.Graph {
	g = slices.Clone(g)
	for _, f := range c.families {
		g[f.child] = f.parents
	}
	return g
}

func newRefiner(space *moves.Space, data *arrowbn.Data, start *arrowbn.Graph) *refiner {
	n := len(space.Columns)
	r := &refiner{
		space:          space,
		data:           &arrowbn.Data{},
		graph:          make(dag.Graph, n),
		logLikelihoods: map[string]float64{},
		ranked:         make([][]int, n),
		limits:         newLimits(space),
	}
	for _, column := range space.Columns {
		r.data.Variables = append(r.data.Variables, data.Variables[column])
		r.data.States = append(r.data.States, data.States[column])
	}
	screened := spreadRows(data.Rows(), max(screenValues/max(n, 1), minScreenRows))
	r.screen = smooth.NewScreen(tally.Select(r.data, screened))
	for _, e := range start.Edges {
		child := space.Index(e.Child)
		r.graph[child] = dag.With(r.graph[child], space.Index(e.Parent))
	}
	return r
}

// spreadRows picks n rows from all along a table, by steps of the golden ratio, which no period in the rows can
// match. It returns nil, which selects every row, if the table has no more than n.
func spreadRows(rows, n int) []int {
	if rows <= n {
		return nil
	}
	picked := make([]int, n)
	for i := range picked {
		_, position := math.Modf(float64(i) * math.Phi)
		picked[i] = int(position * float64(rows))
	}
	return picked
}

func (r *refiner) fit(ctx context.Context, f parentSet) *smooth.Prior {
	counts := tally.Family(r.data, f.child, f.parents)
	prior := smooth.NewFamily(r.data.Variables, f.child, f.parents, counts).LogLinear(ctx, smooth.Quick)
	prior.Work += int64(r.data.Rows() * (len(f.parents) + 1))
	return prior
}

// propose lists the changes that are promising enough to fit.
func (r *refiner) propose(ctx context.Context) ([]change, error) {
	changes, work := make([][]change, len(r.graph)), make([]int64, len(r.graph))
	ancestors := r.graph.Ancestors()
	r.limits.beginRound(r.graph)
	err := parallel.For(ctx, len(r.graph), func(worker, child int) error {
		meter := r.limits.meters[worker]
		before := meter.Steps
		if r.ranked[child] == nil {
			r.ranked[child], work[child] = r.rank(ctx, child)
			r.limits.forget(child)
		}
		changes[child] = r.changesTo(child, ancestors, meter)
		work[child] += dag.WorkPerStep * (meter.Steps - before)
		return nil
	})
	for _, w := range work {
		r.work += w
	}
	return slices.Concat(changes...), err
}

// rank lists the variables that promise most as a further parent, and returns the work that it took.
func (r *refiner) rank(ctx context.Context, child int) ([]int, int64) {
	parents, candidates := r.graph[child], []int{}
	for v := range r.graph {
		listed := r.space.Shortlists == nil || slices.Contains(r.space.Shortlists[child], v)
		if listed && r.space.Allows(v, child) && !slices.Contains(parents, v) {
			candidates = append(candidates, v)
		}
	}
	prior := r.fit(ctx, parentSet{child, parents})
	gains, work := r.screen.Promise(child, parents, prior.Expected(), candidates)
	promise := make([]float64, len(r.graph))
	for i, v := range candidates {
		promise[v] = gains[i]
	}
	candidates = slices.DeleteFunc(candidates, func(v int) bool { return promise[v] < minPromise })
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(promise[b], promise[a]) })
	return candidates, work + prior.Work
}

// changesTo lists the changes to a child's parents that may be legal.
func (r *refiner) changesTo(child int, ancestors []dag.Set, meter *dag.Meter) (changes []change) {
	addIfLegal := func(families ...parentSet) bool {
		c := change{families: families}
		legal := r.limits.mayAllow(c, r.graph, meter)
		if legal {
			changes = append(changes, c)
		}
		return legal
	}
	parents := r.graph[child]
	removable := slices.DeleteFunc(slices.Clone(parents), func(v int) bool { return r.space.Required.Has(v, child) })
	for _, parent := range removable {
		without := parentSet{child, dag.Without(parents, parent)}
		addIfLegal(without)
		if r.space.Allows(child, parent) {
			addIfLegal(without, parentSet{parent, dag.With(r.graph[parent], child)})
		}
	}
	acyclic := slices.DeleteFunc(slices.Clone(r.ranked[child]), func(v int) bool { return ancestors[v].Has(child) })
	added := 0
	for rank, v := range acyclic[:min(len(acyclic), topCandidates)] {
		with := dag.With(parents, v)
		if added < triedAdditions && addIfLegal(parentSet{child, with}) {
			added++
		} else if rank < triedSwaps {
			for _, parent := range removable {
				addIfLegal(parentSet{child, dag.Without(with, parent)})
			}
		}
	}
	return changes
}

// setGains fits the families that are new, and sets each change's gain.
func (r *refiner) setGains(ctx context.Context, changes []change) error {
	var unfitted []parentSet
	want := func(f parentSet) {
		if _, known := r.logLikelihoods[f.key()]; !known {
			r.logLikelihoods[f.key()] = 0 // so that it is listed once
			unfitted = append(unfitted, f)
		}
	}
	for child, parents := range r.graph {
		want(parentSet{child, parents})
	}
	for _, c := range changes {
		for _, f := range c.families {
			want(f)
		}
	}
	logLikelihoods, work := make([]float64, len(unfitted)), make([]int64, len(unfitted))
	err := parallel.For(ctx, len(unfitted), func(_, i int) error {
		prior := r.fit(ctx, unfitted[i])
		logLikelihoods[i], work[i] = prior.LogLikelihood(), prior.Work
		return nil
	})
	for i, f := range unfitted {
		r.logLikelihoods[f.key()] = logLikelihoods[i]
		r.work += work[i]
	}
	for i, c := range changes {
		for _, f := range c.families {
			changes[i].gain += r.objective(f) - r.objective(parentSet{f.child, r.graph[f.child]})
		}
	}
	return err
}

// objective is a fitted family's term in the sum that Refine maximizes.
func (r *refiner) objective(f parentSet) float64 {
	sum := r.logLikelihoods[f.key()]
	for _, parent := range f.parents {
		sum += r.space.Prior(parent, f.child) - math.Log(float64(r.data.Rows()))
	}
	return sum
}

// apply makes the changes that gain, the best first, so long as they stay legal and touch no family twice.
func (r *refiner) apply(ctx context.Context, changes []change) (improved bool) {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(b.gain, a.gain) })
	changedAlready := func(f parentSet) bool { return r.ranked[f.child] == nil }
	for _, c := range changes {
		if c.gain < minGain || ctx.Err() != nil {
			break
		}
		if slices.ContainsFunc(c.families, changedAlready) || !r.limits.allows(c, r.graph, r.limits.meters[0]) {
			continue
		}
		r.graph = c.on(r.graph)
		improved = true
		for _, f := range c.families {
			r.ranked[f.child] = nil
		}
	}
	return improved
}
