// Package structure finds the graph of a Bayesian network from rows of states, and compares graphs.
package structure

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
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
	space, err := moves.New(ctx, data, moves.Settings(o))
	if err != nil {
		return nil, err
	}
	start, result := space.Required, &Result{Parents: make([][]int, len(data.Variables))}
	if o.Init != nil {
		if start, result.Notes, err = space.Import(ctx, o.Init); err != nil {
			return nil, err
		}
	}
	run := searches[cmp.Or(o.Search, "order")]
	found, notes := run(ctx, space, start)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result.Graph, result.Score, result.Notes = space.Export(found, o.Init), space.Score(found), append(result.Notes, notes...)
	for child, parents := range found {
		for _, parent := range parents {
			result.Parents[space.Columns[child]] = append(result.Parents[space.Columns[child]], space.Columns[parent])
		}
	}
	if err := bootstrap(ctx, space, run, start, result.Graph.Edges); err != nil {
		return nil, err
	}
	return result, nil
}

// bootstrap sets each edge's confidence: the share of resampled tables whose graph joins its two variables.
func bootstrap(ctx context.Context, space *moves.Space, run search, start dag.Graph, edges []arrowbn.Edge) error {
	graphs := make([]dag.Graph, space.Settings.Bootstrap)
	err := parallel.For(ctx, len(graphs), func(_, i int) error {
		rows, err := space.Rows.Resample(ctx, newRandom(space, "bootstrap", i))
		if err == nil {
			graphs[i], _ = run(ctx, space.On(ctx, rows), start)
		}
		return err
	})
	if err != nil || len(graphs) == 0 {
		return err
	}
	for i, e := range edges {
		joined := 0
		for _, g := range graphs {
			if g.Adjacent(space.Index(e.Parent), space.Index(e.Child)) {
				joined++
			}
		}
		edges[i].Confidence = new(float64(joined) / float64(len(graphs)))
	}
	return nil
}

// newRandom returns the i-th stream of random numbers for a purpose.
func newRandom(space *moves.Space, purpose string, i int) *rand.Rand {
	stream := uint64(i)
	for _, letter := range purpose {
		stream = (stream + uint64(letter)) * 0x9e3779b97f4a7c15
	}
	return rand.New(rand.NewPCG(space.Settings.Seed, stream))
}
