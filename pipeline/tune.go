package pipeline

import (
	"context"
	"errors"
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

// A plan is one way to fill in what the recipe leaves open.
type plan struct {
	// tolerance sets how many states the columns get; see discretize.Options.
	tolerance float64
	// levels is how many groups of its states each variable shows the search; 0 shows them all.
	levels int
}

// plans come in the order in which they are worth trying. The first has discretize's own tolerance.
var plans = []plan{{0, 5}, {0.03, 4}, {0.06, 4}, {0.025, 6}}

const (
	// tuningWork is what all the plans together may take, in units of about a nanosecond. One takes about
	// planWork, and more for each variable and for each value in the sample.
	tuningWork, planWork, variableWork, valueWork = 2.4e9, 2e8, 1e7, 100
	// maxRefined is the most variables for which one round of refining takes seconds rather than minutes.
	maxRefined = 400
)

// A candidate is a plan as far as it has been carried out.
type candidate struct {
	plan
	data  *arrowbn.Data // the rows that it learns from
	graph *structure.Result
	card  *artifacts.ReportCard
}

// A tuner carries out plans on the training rows of a sample.
type tuner struct {
	recipe
	sample *arrowbn.Table
	train  []int // nil for all
	plans  []plan
	// refines is whether the graph is the tuner's to find as it sees fit, since the recipe names no way.
	refines bool
}

func newTuner(sample *arrowbn.Table, train []int, r recipe) *tuner {
	o := r.structure
	t := &tuner{recipe: r, sample: sample, train: train}
	t.refines = !r.costly && o.Search == "" && o.Score == "" && o.PriorWeight == 0 && r.fit.Method != fit.Marginal && len(sample.Columns) <= maxRefined
	t.discretize.Guides = train
	adapts := r.discretize.Tolerance == 0 && r.discretize.States == 0 && (r.discretize.Binning == "" || r.discretize.Binning == discretize.Dependence)
	for _, p := range plans {
		if !adapts {
			p.tolerance = r.discretize.Tolerance
		}
		if !t.refines {
			p.levels = 0
		}
		if !slices.Contains(t.plans, p) {
			t.plans = append(t.plans, p)
		}
	}
	t.plans = t.plans[:min(len(t.plans), t.affordablePlans())]
	return t
}

// affordablePlans keeps tuning to a few seconds of work.
func (t *tuner) affordablePlans() int {
	if t.costly || t.train == nil {
		return 1
	}
	each := planWork + float64(len(t.sample.Columns))*(variableWork+valueWork*float64(t.sample.Rows()))
	return max(int(tuningWork/each), 1)
}

// prepare discretizes the sample by a plan.
func (t *tuner) prepare(ctx context.Context, p plan) (*candidate, error) {
	o := t.discretize
	o.Tolerance = p.tolerance
	vars, err := discretize.Table(ctx, t.sample, o)
	if err != nil {
		return nil, err
	}
	data, err := t.encode(vars, t.train)
	return &candidate{plan: p, data: data}, err
}

// tune carries out every plan, the first of which is already prepared, and returns the one that does best.
func (t *tuner) tune(ctx context.Context, first *candidate, heldOut []int) (*candidate, error) {
	exam, err := validate.NewExam(ctx, t.sample, heldOut, t.seed)
	if err != nil {
		return nil, err
	}
	if err := t.try(ctx, first, exam); err != nil {
		return nil, err
	}
	best := first
	for _, p := range t.plans[1:] {
		c, err := t.prepare(ctx, p)
		if err == nil {
			err = t.try(ctx, c, exam)
		}
		switch {
		case errors.Is(err, arrowbn.ErrInput): // with more states, required edges may pass a limit
		case err != nil:
			return nil, err
		case regret(c.card) < regret(best.card):
			best = c
		}
	}
	return best, nil
}

// regret weighs a network's errors on common questions and on rare ones together.
func regret(card *artifacts.ReportCard) float64 {
	return card.Questions.NetworkError + card.Questions.NetworkBrier
}

// try finds a candidate's graph and grades it.
func (t *tuner) try(ctx context.Context, c *candidate, exam *validate.Exam) (err error) {
	if c.graph, err = t.grow(ctx, c.plan, c.data); err != nil {
		return err
	}
	counts := &arrowbn.Counts{Rows: int64(c.data.Rows()), Nodes: make([]arrowbn.Node, len(c.data.Variables))}
	err = parallel.For(ctx, len(counts.Nodes), func(_, i int) error {
		parents := c.graph.Parents[i]
		counts.Nodes[i] = arrowbn.Node{Variable: c.data.Variables[i], Parents: parents, Counts: tally.Family(c.data, i, parents)}
		return nil
	})
	if err != nil {
		return err
	}
	net, err := fit.Network(ctx, counts, t.fit)
	if err != nil {
		return err
	}
	c.card, err = exam.Report(ctx, net, t.networkWeight)
	return err
}
