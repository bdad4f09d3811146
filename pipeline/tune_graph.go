package pipeline

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/structure"
	"github.com/tablebayes/tablebayes/stages/structure/refine"
)

const (
	// The junction tree's cells. A question touches only a part of it, and takes tens of microseconds.
	baseCost, costPerVariable = 400_000, 12_000
	// The rows of all the tables, each of which is a premise, come to about a quarter of tableRows. No table
	// is held below minTableRows, which is room for two parents.
	tableRows, minTableRows, maxTableRows = 80_000, 700, 5000
	// searchEffort is the share of a search's usual work that is worth doing before its graph is refined.
	searchEffort = 0.2
	// levelsPrior is the score's prior weight on levels, whose tables are small and often sharp.
	levelsPrior = 3
	// Refining may take this much work, in units of about a nanosecond.
	minRefineWork, refineWorkPerVariable = 600e6, 20e6
)

// searchOptions returns the recipe's options, less the bootstrap, and with the tuner's own where it may choose.
func (t *tuner) searchOptions() structure.Options {
	o, variables := t.structure, len(t.sample.Columns)
	if !t.costly {
		o.Bootstrap = 0
	}
	if !t.refines {
		return o
	}
	o.MaxCost = cmp.Or(o.MaxCost, baseCost+costPerVariable*variables)
	if len(o.Required) == 0 && o.Init == nil {
		o.MaxTableRows = cmp.Or(o.MaxTableRows, min(max(tableRows/variables, minTableRows), maxTableRows))
	}
	o.Effort = cmp.Or(o.Effort, 1) * searchEffort
	return o
}

// grow finds a graph for some rows.
func (t *tuner) grow(ctx context.Context, p plan, data *arrowbn.Data) (*structure.Result, error) {
	o := t.searchOptions()
	if !t.refines {
		return t.search(ctx, data, o)
	}
	view := data
	if p.levels > 0 {
		var err error
		if view, err = discretize.Coarsen(ctx, data, p.levels); err != nil {
			return nil, err
		}
		o.PriorWeight = levelsPrior
	}
	found, err := t.search(ctx, view, o)
	if err != nil {
		return nil, err
	}
	refined, err := t.refine(ctx, data, found)
	if err != nil {
		return nil, err
	}
	return &refined.Result, nil
}

func (t *tuner) refine(ctx context.Context, data *arrowbn.Data, start *structure.Result) (*refine.Result, error) {
	budget := max(minRefineWork, refineWorkPerVariable*int64(len(data.Variables)))
	refined, err := refine.Graph(ctx, data, start.Graph, t.searchOptions(), budget)
	if err != nil {
		return nil, err
	}
	refined.Notes = start.Notes
	return refined, nil
}

// regrow finds a graph for a candidate that now has all the rows. Its old graph goes on from where it stands.
// Levels can blur an exact rule, so a search on the true states may replace it, but not where edges compete for
// the bound on cost: there the best score goes to a few exact rules, and the best answers to many fair ties.
func (t *tuner) regrow(ctx context.Context, c *candidate) (*structure.Result, error) {
	if !t.refines {
		return t.grow(ctx, c.plan, c.data)
	}
	old, err := t.refine(ctx, c.data, c.graph)
	if err != nil {
		return nil, err
	}
	if !old.Crowded {
		if fresh, err := t.grow(ctx, plan{}, c.data); err != nil || fresh.Score > old.Score {
			return fresh, err
		}
	}
	return &old.Result, nil
}

// bootstrap sets each edge's confidence: the share of resampled tables whose graph joins its two variables.
func (t *tuner) bootstrap(ctx context.Context, c *candidate) error {
	samples, edges := t.structure.Bootstrap, c.graph.Graph.Edges
	if samples == 0 {
		return nil
	}
	random, rows, joined := rand.New(rand.NewPCG(t.seed, uint64(samples))), make([]int, c.data.Rows()), map[[2]string]int{}
	for range samples {
		for i := range rows {
			rows[i] = random.IntN(len(rows))
		}
		slices.Sort(rows)
		found, err := t.grow(ctx, c.plan, pick(c.data, rows))
		if err != nil {
			return err
		}
		for _, e := range found.Graph.Edges {
			joined[[2]string{e.Parent, e.Child}]++
			joined[[2]string{e.Child, e.Parent}]++
		}
	}
	for i, e := range edges {
		edges[i].Confidence = new(float64(joined[[2]string{e.Parent, e.Child}]) / float64(samples))
	}
	return nil
}
