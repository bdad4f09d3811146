package tune

import (
	"cmp"
	"context"
	"math"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// The limits of a graph that will be refined.
const (
	// The junction tree may have baseCost + costPerVariable × variables entries. A question touches only a part
	// of it, and takes tens of microseconds.
	baseCost        = 400_000
	costPerVariable = 12_000
	// Each table may have allTableRows / variables rows, within the two bounds. Few tables reach their limit, so
	// the rows of all of them, each of which is a premise, come to about a quarter of allTableRows.
	allTableRows = 80_000
	minTableRows = 700 // room for two parents
	maxTableRows = 5000
)

const (
	// searchEffort is the share of its usual work that a search does when refining will follow.
	searchEffort = 0.2
	// levelsPriorWeight is the criterion's prior weight on levels, whose tables are small and often sharp.
	levelsPriorWeight = 3
	// Refining may take max(minRefineWork, refineWorkPerVariable × variables) units of work.
	minRefineWork         = 600e6
	refineWorkPerVariable = 20e6
)

// searchOptions returns the user's options for one search, with the tuner's own where it may choose.
func (t *tuner) searchOptions() structure.Options {
	o := t.Structure
	if !t.SearchOnce {
		o.Bootstrap = 0 // finish does it, for the winning plan alone
	}
	if o.Search == "none" {
		// The default limits steer a search. They must not cut edges out of a graph that the user gave whole.
		o.MaxCost = cmp.Or(o.MaxCost, structure.Off)
		o.MaxTableRows = cmp.Or(o.MaxTableRows, structure.Off)
		o.MaxTableCells = cmp.Or(o.MaxTableCells, structure.Off)
	}
	if !t.refines {
		return o
	}
	variables := len(t.sample.Columns)
	o.MaxCost = cmp.Or(o.MaxCost, baseCost+costPerVariable*variables)
	if len(o.Required) == 0 && o.Init == nil {
		o.MaxTableRows = cmp.Or(o.MaxTableRows, min(max(allTableRows/variables, minTableRows), maxTableRows))
	}
	o.Effort = cmp.Or(o.Effort, 1) * searchEffort
	if len(t.Discretize.Keep) > 0 && o.EdgePrior == nil {
		o.EdgePrior = t.favourTargets()
	}
	return o
}

// favourTargets gives the edges of a declared target's variables better prior odds. An edge must usually pay
// ln(variables) + ln(rows), which keeps out many weak factors that add up. These pay half of the second term, and
// the first still guards against the best of many unrelated variables.
func (t *tuner) favourTargets() map[[2]string]float64 {
	bonus := math.Log(float64(t.sample.Rows())) / 2
	prior := map[[2]string]float64{}
	for target := range t.Discretize.Keep {
		for _, other := range t.sample.Columns {
			if other.Name != target {
				prior[[2]string{target, other.Name}] = bonus
				prior[[2]string{other.Name, target}] = bonus
			}
		}
	}
	return prior
}

// findGraph finds a graph for some rows.
//
// Unless the user chose a search, it takes two steps. A search's criterion needs rows for every combination of the
// parents' states, so with many states it affords few parents. The search therefore sees each variable merged
// into a few levels, and its graph is then refined on the true states.
func (t *tuner) findGraph(ctx context.Context, p plan, data *arrowbn.Data) (*structure.Result, error) {
	o := t.searchOptions()
	if !t.refines {
		return t.Search(ctx, data, o)
	}
	searched := data
	if p.levels > 0 {
		var err error
		searched, err = discretize.Coarsen(ctx, data, p.levels)
		if err != nil {
			return nil, err
		}
		o.PriorWeight = levelsPriorWeight
	}
	found, err := t.Search(ctx, searched, o)
	if err != nil {
		return nil, err
	}
	refined, err := t.refine(ctx, data, found)
	if err != nil {
		return nil, err
	}
	return &refined.Result, nil
}

func (t *tuner) refine(ctx context.Context, d *arrowbn.Data, start *structure.Result) (*structure.Refinement, error) {
	budget := max(minRefineWork, refineWorkPerVariable*int64(len(d.Variables)))
	return structure.Refine(ctx, d, start, t.searchOptions(), budget)
}

// findGraphAgain finds a graph for a candidate that now has all the rows, by refining the graph that it has.
//
// Merging states into levels can hide an exact rule, such as c = a × b. So a second search is made on the true
// states, and its graph is taken if it scores higher. That search is left out when the graph is near the bound on
// the cost of inference. There the edges compete: a few exact rules with large tables would score highest, but
// they would use up the bound, and many moderate dependences answer questions better.
func (t *tuner) findGraphAgain(ctx context.Context, c *candidate) (*structure.Result, error) {
	if !t.refines {
		return t.findGraph(ctx, c.plan, c.data)
	}
	continued, err := t.refine(ctx, c.data, c.graph)
	if err != nil {
		return nil, err
	}
	if continued.NearCostBound {
		return &continued.Result, nil
	}
	fresh, err := t.findGraph(ctx, plan{levels: 0}, c.data)
	if err != nil {
		return nil, err
	}
	if fresh.Score > continued.Score {
		return fresh, nil
	}
	return &continued.Result, nil
}
