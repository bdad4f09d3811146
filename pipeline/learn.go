package pipeline

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/parallel"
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
	data          *arrowbn.Data // the whole sample
	graph         *structure.Result
	smoothing     []arrowbn.Smoothing // by variable; one with no method is chosen from the final counts
	networkWeight float64
	card          *artifacts.ReportCard // nil if no rows were held out
	notes         []string
}

const (
	// With fewer held-out rows than this a report card is noise, and more than this add nothing to it.
	minHeldOut, maxHeldOut = 10, 50_000
)

func learn(ctx context.Context, sample *arrowbn.Table, r recipe) (*learned, error) {
	train, heldOut := split(sample.Rows(), r.holdOut, r.seed)
	r.stage("discretize")
	vars, err := discretize.Table(ctx, sample, r.discretize)
	if err != nil {
		return nil, err
	}
	l := &learned{variables: vars, smoothing: make([]arrowbn.Smoothing, len(vars)), networkWeight: cmp.Or(r.networkWeight, validate.DefaultNetworkWeight)}
	if l.data, err = tally.Encode(sample, vars); err != nil {
		return nil, err
	}
	r.stage("structure")
	data := l.data
	if heldOut != nil {
		data = subset(data, train)
	}
	if l.graph, err = r.search(ctx, data, r.structure); err != nil || heldOut == nil {
		return l, err
	}
	r.stage("validate")
	net, err := fitData(ctx, data, l.graph.Parents, r.fit)
	if err != nil {
		return nil, err
	}
	exam, err := validate.NewExam(ctx, sample, heldOut, r.seed)
	if err != nil {
		return nil, err
	}
	if l.card, err = exam.Report(ctx, net, r.networkWeight); err != nil {
		return nil, err
	}
	l.networkWeight = l.card.NetworkWeight
	return l, nil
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

func subset(d *arrowbn.Data, rows []int) *arrowbn.Data {
	part := &arrowbn.Data{Variables: d.Variables, States: slices.Clone(d.States)}
	for i, states := range d.States {
		part.States[i] = make([]uint8, len(rows))
		for j, row := range rows {
			part.States[i][j] = states[row]
		}
	}
	return part
}

func fitData(ctx context.Context, d *arrowbn.Data, parents [][]int, o fit.Options) (*arrowbn.Network, error) {
	counts := &arrowbn.Counts{Rows: int64(d.Rows()), Nodes: make([]arrowbn.Node, len(d.Variables))}
	err := parallel.For(ctx, len(d.Variables), func(_, i int) error {
		counts.Nodes[i] = arrowbn.Node{Variable: d.Variables[i], Parents: parents[i], Counts: tally.Family(d, i, parents[i])}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return fit.Network(ctx, counts, o)
}
