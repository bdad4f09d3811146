package premises

import (
	"math"
	"slices"

	floatvec "gonum.org/v1/gonum/floats"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// A crosstab weighs a target's states for each combination of some other variables' states.
type crosstab struct {
	target  int
	by      []int
	size    int // the target's states
	weights []float64
}

func (t *crosstab) rows() int           { return len(t.weights) / t.size }
func (t *crosstab) row(i int) []float64 { return t.weights[i*t.size:][:t.size] }

func (t *crosstab) totals() []float64 {
	totals := make([]float64, t.size)
	for row := range t.rows() {
		floatvec.Add(totals, t.row(row))
	}
	return totals
}

func floats(counts []int64) []float64 {
	weights := make([]float64, len(counts))
	for i, count := range counts {
		weights[i] = float64(count)
	}
	return weights
}

func countRows(data *arrowbn.Data, target int, by []int) *crosstab {
	return &crosstab{target, by, len(data.Variables[target].States), floats(tally.Family(data, target, by))}
}

// notionalRows is the size of table that an imported network is taken to describe, so that the same
// tests of support and of noise serve it.
const notionalRows = 100_000

// familyTable returns a node's own counts, or what its probabilities lead one to expect.
func familyTable(net *arrowbn.Network, target int) (*crosstab, error) {
	node := net.Nodes()[target]
	t := &crosstab{target, node.Parents, len(node.Variable.States), floats(node.Counts)}
	if node.Counts != nil {
		return t, nil
	}
	shares, err := net.ParentShares(target)
	if err != nil {
		return nil, err
	}
	t.weights = slices.Clone(node.Probabilities)
	for i := range t.weights {
		t.weights[i] *= notionalRows * shares[i/t.size]
	}
	return t, nil
}

// collapse sums out all the table's variables but some.
func (t *crosstab) collapse(nodes []arrowbn.Node, keep []int) *crosstab {
	whole := tally.Joint[float64]{Variables: append(slices.Clone(t.by), t.target), Entries: t.weights}
	sums := whole.Marginal(nodes, append(slices.Clone(keep), t.target)...)
	return &crosstab{t.target, keep, t.size, sums.Entries}
}

// split turns a table by two variables into a table by each.
func (t *crosstab) split(nodes []arrowbn.Node) (first, second *crosstab) {
	first, second = t.emptyBy(nodes, t.by[0]), t.emptyBy(nodes, t.by[1])
	seconds := second.rows()
	for i := range first.rows() {
		for j := range seconds {
			floatvec.Add(first.row(i), t.row(i*seconds+j))
			floatvec.Add(second.row(j), t.row(i*seconds+j))
		}
	}
	return first, second
}

// emptyBy returns a table of the same target by one variable, with no weight in it.
func (t *crosstab) emptyBy(nodes []arrowbn.Node, by int) *crosstab {
	return &crosstab{t.target, []int{by}, t.size, make([]float64, t.size*len(nodes[by].Variable.States))}
}

// transposed swaps the target with the one variable that the table is by.
func (t *crosstab) transposed() *crosstab {
	out := &crosstab{t.by[0], []int{t.target}, t.rows(), make([]float64, len(t.weights))}
	for row := range out.size {
		for state, w := range t.row(row) {
			out.weights[state*out.size+row] = w
		}
	}
	return out
}

// without returns the table with no weight in some of the target's states, and in some rows. -1 stands for none.
func (t *crosstab) without(states, rows []int) *crosstab {
	if slices.Max(states) < 0 && slices.Max(rows) < 0 {
		return t
	}
	out := &crosstab{t.target, t.by, t.size, slices.Clone(t.weights)}
	for _, row := range rows {
		if row >= 0 {
			clear(out.row(row))
		}
	}
	for _, state := range states {
		for i := state; state >= 0 && i < len(out.weights); i += t.size {
			out.weights[i] = 0
		}
	}
	return out
}

// known returns a table by one variable without the rows in which either is NULL.
func (t *crosstab) known(nodes []arrowbn.Node) *crosstab {
	nullState, nullRow := nodes[t.target].Variable.NullState(), nodes[t.by[0]].Variable.NullState()
	return t.without([]int{nullState}, []int{nullRow})
}

// within turns a table by two variables into one by the other, of the rows that meet a condition on one.
func (t *crosstab) within(nodes []arrowbn.Node, condition span) *crosstab {
	place := slices.Index(t.by, condition.variable)
	out := t.emptyBy(nodes, t.by[1-place])
	states := make([]setting, len(t.by))
	for row := range t.rows() {
		decodeRow(states, nodes, t.by, row)
		if condition.holds(states[place].state) {
			floatvec.Add(out.row(states[1-place].state), t.row(row))
		}
	}
	return out
}

// runningSums count one event in any context of a table by one variable. Entry i covers the rows before row i.
type runningSums []struct{ hits, support float64 }

func (t *crosstab) runningSums(event span) runningSums {
	sums := make(runningSums, t.rows()+1)
	for row := range len(sums) - 1 {
		sums[row+1].hits = sums[row].hits + event.of(t.row(row))
		sums[row+1].support = sums[row].support + sum(t.row(row))
	}
	return sums
}

func (sums runningSums) contrast(context span) contrast {
	before, through := sums[context.first], sums[context.last+1]
	all := sums[len(sums)-1]
	return contrast{through.hits - before.hits, through.support - before.support, all.hits, all.support}
}

// candidate states an event in one context of a table by one variable.
func (t *crosstab) candidate(event, context span) *candidate {
	c := &candidate{event: event, context: []span{context}, within: make([]float64, t.size), overall: t.totals()}
	for row := context.first; row <= context.last; row++ {
		floatvec.Add(c.within, t.row(row))
	}
	return c
}

// explained is the share of the target's entropy that the other variables remove.
func (t *crosstab) explained() float64 {
	totals := t.totals()
	base, shares := normalized(totals), make([]float64, t.size)
	var information, entropy float64
	for row := range t.rows() {
		information += sum(t.row(row)) * divergence(normalizedInto(shares, t.row(row)), base)
	}
	for _, share := range base {
		if share > 0 {
			entropy -= share * math.Log(share)
		}
	}
	if entropy <= 0 {
		return 0
	}
	return information / sum(totals) / entropy
}

// rankCorrelation is Spearman's coefficient for a table by one ordered variable, ties taking their mid-rank.
func (t *crosstab) rankCorrelation() float64 {
	rowTotals := make([]float64, t.rows())
	for row := range rowTotals {
		rowTotals[row] = sum(t.row(row))
	}
	x, y := centredRanks(rowTotals), centredRanks(t.totals())
	var xy, xx, yy float64
	for row := range x {
		for s, w := range t.row(row) {
			xy, xx, yy = xy+w*x[row]*y[s], xx+w*x[row]*x[row], yy+w*y[s]*y[s]
		}
	}
	if xx*yy == 0 {
		return 0
	}
	return xy / math.Sqrt(xx*yy)
}

func centredRanks(weights []float64) []float64 {
	ranks, below := normalized(weights), 0.0
	for i, share := range ranks {
		ranks[i], below = below+share/2-0.5, below+share
	}
	return ranks
}
