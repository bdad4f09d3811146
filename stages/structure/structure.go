// Package structure finds the graph of a Bayesian network from rows of states, and compares graphs.
package structure

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// A Result is a graph that keeps to the constraints and limits.
type Result struct {
	// Graph has each edge's origin, whether it is reversible, and after a bootstrap its confidence.
	Graph *arrowbn.Graph
	// Parents lists each variable's parents in order of name. Both are indexes into the data's variables.
	Parents [][]int
	// Score is the graph's score with its edge penalties and priors, as a natural logarithm.
	Score float64
	// Notes tells of each edge that had to be dropped, and of a search that was cut short.
	Notes []string

	// shortlists has the likely parents of each variable of a wide table, numbered as in a space.
	shortlists [][]int
}

// A search goes from a legal graph to a legal graph. What it returns after ctx has ended is not used.
type search func(ctx context.Context, space *moves.Space, start dag.Graph) (found dag.Graph, notes []string)

var searches = map[string]search{
	"order": searchOrders,
	"tabu":  tabu,
	"ges":   ges,
	"pc":    pc,
	"hc":    climb,
	"none":  func(_ context.Context, _ *moves.Space, start dag.Graph) (dag.Graph, []string) { return start, nil },
}

// Learn searches for the graph that best fits the data. The result does not depend on the number of threads
// or on the order of the variables.
func Learn(ctx context.Context, data *arrowbn.Data, o Options) (*Result, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	result, err := learnOnce(ctx, data, o)
	if err != nil {
		return nil, err
	}
	err = result.Bootstrap(data, o.Bootstrap, o.Seed, func(resampled *arrowbn.Data) (*Result, error) {
		return learnOnce(ctx, resampled, o)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// learnOnce runs one search, with no bootstrap.
func learnOnce(ctx context.Context, data *arrowbn.Data, o Options) (*Result, error) {
	space, err := moves.New(ctx, data, moves.Settings(o))
	if err != nil {
		return nil, err
	}
	start := space.Required
	var dropped []string
	if o.Init != nil {
		start, dropped, err = space.Import(ctx, o.Init)
		if err != nil {
			return nil, err
		}
	}
	if o.Search != "none" && o.Init == nil {
		space.Criterion.ScorePairs()
	}
	found, notes := searches[cmp.Or(o.Search, "order")](ctx, space, start)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := newResult(space, found, o.Init, append(dropped, notes...))
	result.Score = space.Score(found)
	return &result, ctx.Err()
}

// newResult gives a graph in the data's own names and indexes. Edges keep the origins that they have in source.
func newResult(space *moves.Space, g dag.Graph, source *arrowbn.Graph, notes []string) Result {
	result := Result{Graph: space.Export(g, source), Parents: make([][]int, len(g)), Notes: notes, shortlists: space.Shortlists}
	for child, parents := range g {
		column := space.Columns[child]
		for _, parent := range parents {
			result.Parents[column] = append(result.Parents[column], space.Columns[parent])
		}
	}
	return result
}

// newRandom returns the i-th stream of random numbers for a purpose.
func newRandom(space *moves.Space, purpose string, i int) *rand.Rand {
	stream := uint64(i)
	for _, letter := range purpose {
		stream = (stream + uint64(letter)) * 0x9e3779b97f4a7c15
	}
	return rand.New(rand.NewPCG(space.Settings.Seed, stream))
}
