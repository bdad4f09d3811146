// Package tune is the default learning algorithm. It goes from a sample to states and a graph, and settles by
// trial whatever the user left open.
//
// No one number of states suits every table: more states keep more detail, and leave fewer rows for each row of a
// probability table. So some rows are held out, and a few plans are carried out on the others. Each plan's
// network answers the same random questions about the held-out rows, and the plan with the least
//
//	loss = mean absolute error on the common questions + Brier score on all the questions
//
// is kept. Answers are graded, and not the likelihood, because plans have different states, and the likelihoods
// of different states cannot be compared.
//
// Work is counted and never timed, so the result is the same on any machine and any number of threads.
package tune

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/fit"
	"github.com/tablebayes/tablebayes/stages/infer"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// Options says how to get from a sample to a graph. What it sets is never tuned away.
type Options struct {
	Discretize discretize.Options
	Structure  structure.Options
	Fit        fit.Options
	// HoldOut is the share of the rows that is held out. With 0 there is no tuning and no report card.
	HoldOut float64
	// NetworkWeight is the network's weight in the best estimate. With 0 the held-out rows choose it.
	NetworkWeight float64
	Seed          uint64
	// Search finds a graph, as structure.Learn does.
	Search func(context.Context, *arrowbn.Data, structure.Options) (*structure.Result, error)
	// SearchOnce is set if Search may be called only once, as when it pays an LLM.
	SearchOnce bool
	// Stage is told the name of each stage as it starts.
	Stage func(name string)
}

// A Result is all that a build needs before it counts every row.
type Result struct {
	Variables     []*arrowbn.Variable
	Graph         *structure.Result
	Notes         []string
	NetworkWeight float64
	// Card is nil if no rows were held out.
	Card *artifacts.ReportCard
	// HeldOut lists those rows in rising order. Trial is the first plan's network, which they neither fitted nor chose.
	HeldOut []int
	Trial   *arrowbn.Network
}

const (
	// minHeldOut is the fewest held-out rows whose report card is more than noise.
	minHeldOut = 10
	// maxHeldOut is the number past which more held-out rows add nothing to a report card.
	maxHeldOut = 50_000
	// smallSample is the most rows for which the search is run again with the held-out rows. A larger sample
	// has enough without them.
	smallSample = 50_000
)

// Learn finds the states and the graph of a sample.
func Learn(ctx context.Context, sample *arrowbn.Table, o Options) (*Result, error) {
	o.Stage("discretize")
	train, heldOut := split(sample.Rows(), o.HoldOut, o.Seed)
	t := newTuner(sample, train, o)
	first, err := t.prepare(ctx, t.plans[0])
	if err != nil {
		return nil, err
	}
	best := first

	o.Stage("structure")
	if heldOut == nil {
		best.graph, err = t.findGraph(ctx, best.plan, best.data)
	} else {
		best, err = t.bestCandidate(ctx, best, heldOut)
	}
	if err != nil {
		return nil, err
	}
	if !o.SearchOnce {
		if err := t.finish(ctx, best); err != nil {
			return nil, err
		}
	}

	result := &Result{
		Variables:     best.data.Variables,
		Graph:         best.graph,
		NetworkWeight: cmp.Or(o.NetworkWeight, infer.DefaultNetworkWeight),
		Card:          best.card,
		HeldOut:       heldOut,
		Trial:         first.network,
	}
	if best.card != nil {
		result.NetworkWeight = best.card.NetworkWeight
	}
	if o.HoldOut > 0 && heldOut == nil {
		note := fmt.Sprintf("%d rows are too few to hold any out, so there is no report card", sample.Rows())
		result.Notes = append(result.Notes, note)
	}
	return result, nil
}

// finish searches a small sample again with all of its rows, and gives the edges their confidence.
func (t *tuner) finish(ctx context.Context, c *candidate) (err error) {
	canImprove := t.train != nil || t.refines
	if canImprove && t.sample.Rows() <= smallSample {
		c.data, err = t.encode(c.data.Variables, nil)
		if err != nil {
			return err
		}
		c.graph, err = t.findGraphAgain(ctx, c)
		if err != nil {
			return err
		}
	}
	return c.graph.Bootstrap(c.data, t.Structure.Bootstrap, t.Seed, func(d *arrowbn.Data) (*structure.Result, error) {
		return t.findGraph(ctx, c.plan, d)
	})
}

// split draws the held-out rows by selection sampling: each row is taken with the chance
// (rows still wanted) / (rows still to come). Both lists rise, and both are nil if too few would be held out.
func split(rows int, share float64, seed uint64) (train, heldOut []int) {
	wanted := min(int(share*float64(rows)), maxHeldOut, rows-1)
	if wanted < minHeldOut {
		return nil, nil
	}
	random := rand.New(rand.NewPCG(seed, uint64(rows)))
	train = make([]int, 0, rows-wanted)
	heldOut = make([]int, 0, wanted)
	for row := range rows {
		if random.IntN(rows-row) < wanted-len(heldOut) {
			heldOut = append(heldOut, row)
		} else {
			train = append(train, row)
		}
	}
	return train, heldOut
}

// encode returns the states of some rows of the sample, or of all if rows is nil.
func (t *tuner) encode(vars []*arrowbn.Variable, rows []int) (*arrowbn.Data, error) {
	data, err := tally.Encode(t.sample, vars)
	if err != nil {
		return nil, err
	}
	return tally.Select(data, rows), nil
}
