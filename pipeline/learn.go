package pipeline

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
	"github.com/tablebayes/tablebayes/stages/structure"
	"github.com/tablebayes/tablebayes/stages/validate"
)

type searchFunc func(context.Context, *arrowbn.Data, structure.Options) (*structure.Result, error)

// A recipe says how to get from a sample to a graph. What it sets is never tuned away.
type recipe struct {
	discretize    discretize.Options
	structure     structure.Options
	fit           fit.Options
	holdOut       float64 // the share of rows; 0 means no validation and no tuning
	networkWeight float64 // 0 means choose
	seed          uint64
	search        searchFunc
	costly        bool // search may be called only once
	stage         func(name string)
}

// learned is all that a build needs before it counts every row.
type learned struct {
	variables     []*arrowbn.Variable
	graph         *structure.Result
	notes         []string
	networkWeight float64
	card          *artifacts.ReportCard // nil if no rows were held out
}

const (
	// With fewer held-out rows than this a report card is noise, and more than this add nothing to it.
	minHeldOut, maxHeldOut = 10, 50_000
	// smallTable is how many rows a table may have and still miss the held-out ones in its search.
	smallTable = 50_000
)

// learn finds the states and the graph. Where rows are held out, it tries several plans on the others, and
// keeps the one that does best on those.
func learn(ctx context.Context, sample *arrowbn.Table, r recipe) (*learned, error) {
	r.stage("discretize")
	train, heldOut := split(sample.Rows(), r.holdOut, r.seed)
	t := newTuner(sample, train, r)
	best, err := t.prepare(ctx, t.plans[0])
	if err != nil {
		return nil, err
	}
	r.stage("structure")
	if heldOut == nil {
		best.graph, err = t.grow(ctx, best.plan, best.data)
	} else {
		best, err = t.tune(ctx, best, heldOut)
	}
	if err == nil {
		err = t.finish(ctx, best)
	}
	if err != nil {
		return nil, err
	}
	l := &learned{variables: best.data.Variables, graph: best.graph, card: best.card}
	if r.holdOut > 0 && heldOut == nil {
		l.notes = append(l.notes, fmt.Sprintf("%d rows are too few to hold any out, so there is no report card", sample.Rows()))
	}
	if l.networkWeight = cmp.Or(r.networkWeight, validate.DefaultNetworkWeight); l.card != nil {
		l.networkWeight = l.card.NetworkWeight
	}
	return l, nil
}

// finish searches a small table again with its held-out rows, and gives the edges their confidence.
func (t *tuner) finish(ctx context.Context, c *candidate) (err error) {
	if t.costly {
		return nil
	}
	if (t.train != nil || t.refines) && t.sample.Rows() <= smallTable {
		if c.data, err = t.encode(c.data.Variables, nil); err != nil {
			return err
		}
		if c.graph, err = t.regrow(ctx, c); err != nil {
			return err
		}
	}
	return t.bootstrap(ctx, c)
}

// split draws the held-out rows. Both lists rise, and both are nil if too few rows would be held out.
func split(rows int, share float64, seed uint64) (train, heldOut []int) {
	wanted := min(int(share*float64(rows)), maxHeldOut, rows-1)
	if wanted < minHeldOut {
		return nil, nil
	}
	random := rand.New(rand.NewPCG(seed, uint64(rows)))
	train, heldOut = make([]int, 0, rows-wanted), make([]int, 0, wanted)
	for row := range rows {
		if random.IntN(rows-row) < wanted-len(heldOut) {
			heldOut = append(heldOut, row)
		} else {
			train = append(train, row)
		}
	}
	return train, heldOut
}

// pick returns some rows of the data, or all of it if rows is nil.
func pick(d *arrowbn.Data, rows []int) *arrowbn.Data {
	if rows == nil {
		return d
	}
	part := &arrowbn.Data{Variables: d.Variables, States: make([][]uint8, len(d.States))}
	for i, states := range d.States {
		part.States[i] = make([]uint8, len(rows))
		for j, row := range rows {
			part.States[i][j] = states[row]
		}
	}
	return part
}

func (t *tuner) encode(vars []*arrowbn.Variable, rows []int) (*arrowbn.Data, error) {
	data, err := tally.Encode(t.sample, vars)
	if err != nil {
		return nil, err
	}
	return pick(data, rows), nil
}
