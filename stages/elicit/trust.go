package elicit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// A trial tests the graph that most proposals agree on against the data, as a whole.
//
// On few rows, a criterion charges a true edge more for its table than the edge can earn, so that no vote of ordinary
// strength keeps it. An adviser whose graph fits is therefore let off those charges. Its graph fits if
//
//   - most of its edges show as a dependence between their two ends, and
//   - with its edges in place, the data asks for next to no more.
type trial struct {
	data  *arrowbn.Data
	index map[string]int
	edges []pair
}

func newTrial(data *arrowbn.Data, a *advice) *trial {
	t := &trial{data: data, index: map[string]int{}}
	for i, v := range data.Variables {
		t.index[v.Name] = i
	}
	for _, e := range a.poll.byVotes() {
		if a.share(e.parent, e.child) > 0.5 {
			t.edges = append(t.edges, e)
		}
	}
	return t
}

// trust runs from 0 to 1. Checked is the number of edges that the data gives alone.
func (t *trial) trust(ctx context.Context, search structure.Options, checked float64) (float64, error) {
	// On samples from published networks, the data asks for up to one false edge in ten. About a third of the true
	// edges fail to show on 100 rows, and that share falls slowly as the rows grow.
	const (
		manyMissing, fewMissing = 0.2, 0.1
		hiddenOn100Rows, slack  = 0.32, 0.07
		unshakeable             = 1e5 // log-odds that no table's charge outweighs
	)
	mostShow := 1 - min(0.5, hiddenOn100Rows*math.Pow(100/float64(t.data.Rows()), 0.25))
	if len(t.edges) == 0 {
		return 0, nil
	}
	search.Search, search.Bootstrap = "hc", 0
	search.EdgePrior = map[[2]string]float64{}
	showing := 0.0
	for _, e := range t.edges {
		search.EdgePrior[[2]string{e.parent, e.child}] = unshakeable
		if t.dependent(t.index[e.parent], t.index[e.child]) {
			showing++
		}
	}
	completed, err := structure.Learn(ctx, t.data, search)
	if err != nil {
		return 0, err
	}
	missing := 0.0
	for _, e := range completed.Graph.Edges {
		if !slices.Contains(t.edges, pair{e.Parent, e.Child}) {
			missing++
		}
	}
	shows := ramp(showing/float64(len(t.edges)), mostShow-slack, mostShow)
	return shows * ramp(missing/max(checked, 1), manyMissing, fewMissing), nil
}

// ramp rises from 0, where x is at from, to 1, where it is at to.
func ramp(x, from, to float64) float64 { return min(1, max(0, (x-from)/(to-from))) }

// dependent is Pearson's chi-squared test of two variables, at the 5% level.
func (t *trial) dependent(a, b int) bool {
	both, ofA, ofB := tally.Family(t.data, b, []int{a}), tally.Family(t.data, a, nil), tally.Family(t.data, b, nil)
	var rows, statistic float64
	for _, count := range ofA {
		rows += float64(count)
	}
	for i, observed := range both {
		expected := float64(ofA[i/len(ofB)]) * float64(ofB[i%len(ofB)]) / rows
		if gap := float64(observed) - expected; expected > 0 {
			statistic += gap * gap / expected
		}
	}
	freedom := float64((len(ofA) - 1) * (len(ofB) - 1))
	// This is the upper tail of the chi-squared distribution.
	return freedom > 0 && mathext.GammaIncRegComp(freedom/2, statistic/2) < 0.05
}

// waivers returns, for each edge, about what a criterion charges for the parameters that it adds to the adviser's
// graph. It fades where there are rows enough for each parameter, so that the data still decides on a large table.
func (t *trial) waivers() map[[2]string]float64 {
	const (
		enoughRows = 50 // for each parameter
		largest    = 1e4
	)
	states := func(name string) float64 { return float64(len(t.data.Variables[t.index[name]].States)) }
	rows := float64(t.data.Rows())
	waivers := map[[2]string]float64{}
	for _, e := range t.edges {
		parameters := (states(e.child) - 1) * (states(e.parent) - 1)
		for _, other := range t.edges {
			if other.child == e.child && other != e {
				parameters *= states(other.parent)
			}
		}
		if parameters > 0 {
			plenty := rows / (enoughRows * parameters)
			waivers[[2]string{e.parent, e.child}] = min(largest, parameters*math.Log(rows)/(1+plenty*plenty))
		}
	}
	return waivers
}
