package tune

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

// A plan is one way to fill in what the options leave open.
type plan struct {
	// tolerance sets how many states the columns get; see discretize.Options.
	tolerance float64
	// levels is how many groups of its states each variable shows the search; 0 shows them all.
	levels int
}

// plans lists the most promising first, since a large table can afford only the first few.
var plans = []plan{
	{tolerance: 0, levels: 5}, // discretize's own tolerance
	{tolerance: 0.03, levels: 4},
	{tolerance: 0.06, levels: 4},
	{tolerance: 0.025, levels: 6},
}

// Work is in units of about a nanosecond of one core. One plan takes about
//
//	workPerPlan + variables × (workPerVariable + rows × workPerValue)
//
// and all the plans together may take tuningWork.
const (
	workPerPlan     = 2e8
	workPerVariable = 1e7
	workPerValue    = 100
	tuningWork      = 2.4e9
)

// A candidate is a plan as far as it has been carried out.
type candidate struct {
	plan
	data    *arrowbn.Data // the rows that it learns from
	graph   *structure.Result
	network *arrowbn.Network
	grading *validate.Grading
	card    *artifacts.ReportCard // the best candidate's alone
}

// A tuner carries out plans on the training rows of a sample.
type tuner struct {
	Options
	sample *arrowbn.Table
	train  []int // nil for all
	plans  []plan
	// refines is whether the graph is searched on levels and then refined. If not, it is the search's own.
	refines bool
}

func newTuner(sample *arrowbn.Table, train []int, o Options) *tuner {
	t := &tuner{Options: o, sample: sample, train: train}
	t.Discretize.Guides = train

	searchIsSet := o.SearchOnce || o.Structure.Search != "" || o.Structure.Score != "" || o.Structure.PriorWeight != 0
	t.refines = !searchIsSet && o.Fit.Method != fit.Marginal

	otherBinning := o.Discretize.Binning != "" && o.Discretize.Binning != discretize.Dependence
	statesAreSet := otherBinning || o.Discretize.Tolerance != 0 || o.Discretize.States != 0
	for _, p := range plans {
		if statesAreSet {
			p.tolerance = o.Discretize.Tolerance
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
	if t.SearchOnce || t.train == nil {
		return 1
	}
	perVariable := workPerVariable + workPerValue*float64(t.sample.Rows())
	perPlan := workPerPlan + float64(len(t.sample.Columns))*perVariable
	return max(int(tuningWork/perPlan), 1)
}

// prepare discretizes the sample by a plan.
func (t *tuner) prepare(ctx context.Context, p plan) (*candidate, error) {
	o := t.Discretize
	o.Tolerance = p.tolerance
	vars, err := discretize.Table(ctx, t.sample, o)
	if err != nil {
		return nil, err
	}
	data, err := t.encode(vars, t.train)
	return &candidate{plan: p, data: data}, err
}

// bestCandidate carries out every plan, the first of which is already prepared, and returns the one of least loss.
func (t *tuner) bestCandidate(ctx context.Context, first *candidate, heldOut []int) (*candidate, error) {
	exam, err := validate.NewExam(ctx, t.sample, heldOut, t.Seed)
	if err != nil {
		return nil, err
	}
	candidates := make([]*candidate, len(t.plans))
	candidates[0] = first
	// Plans run side by side, since each has steps that keep only one thread busy.
	err = parallel.For(ctx, len(t.plans), func(_, i int) error {
		if i == 0 {
			return t.evaluate(ctx, first, exam)
		}
		c, err := t.prepare(ctx, t.plans[i])
		if err == nil {
			err = t.evaluate(ctx, c, exam)
		}
		if errors.Is(err, arrowbn.ErrInput) {
			return nil // with this plan's states, the required edges pass a limit
		}
		candidates[i] = c
		return err
	})
	if err != nil {
		return nil, err
	}
	best := first
	for _, c := range candidates[1:] {
		if c != nil && c.grading.Loss() < best.grading.Loss() {
			best = c
		}
	}
	best.card, err = best.grading.Report(ctx, t.NetworkWeight)
	return best, err
}

// evaluate finds a candidate's graph, fits its tables to the training rows, and grades the network.
func (t *tuner) evaluate(ctx context.Context, c *candidate, exam *validate.Exam) (err error) {
	c.graph, err = t.findGraph(ctx, c.plan, c.data)
	if err != nil {
		return err
	}
	counts := &arrowbn.Counts{Rows: int64(c.data.Rows()), Nodes: make([]arrowbn.Node, len(c.data.Variables))}
	err = parallel.For(ctx, len(counts.Nodes), func(_, i int) error {
		parents := c.graph.Parents[i]
		counts.Nodes[i] = arrowbn.Node{
			Variable: c.data.Variables[i],
			Parents:  parents,
			Counts:   tally.Family(c.data, i, parents),
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.network, err = fit.Network(ctx, counts, t.Fit)
	if err != nil {
		return err
	}
	c.grading, err = exam.Grade(ctx, c.network)
	return err
}
