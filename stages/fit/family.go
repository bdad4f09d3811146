package fit

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// statePrior is how many rows each state is given in a marginal distribution: Jeffreys' half.
const statePrior = 0.5

// A family is a node's counts, with the rows of its table that have any set apart.
type family struct {
	variable *arrowbn.Variable
	parents  []*arrowbn.Variable
	width    int // the variable's states
	counts   []int64
	marginal []float64
	seen     []tableRow
}

type tableRow struct {
	start  int     // in the table
	states []uint8 // the parents'
	counts []int64
	total  float64
}

func newFamily(nodes []arrowbn.Node, i int) *family {
	node := nodes[i]
	f := &family{variable: node.Variable, width: len(node.Variable.States), counts: node.Counts}
	for _, parent := range node.Parents {
		f.parents = append(f.parents, nodes[parent].Variable)
	}
	f.marginal = make([]float64, f.width)
	states := make([]uint8, len(f.parents))
	for start := 0; start < len(f.counts); start += f.width {
		row := tableRow{start: start, counts: f.counts[start:][:f.width]}
		for y, n := range row.counts {
			row.total += float64(n)
			f.marginal[y] += float64(n)
		}
		if row.total > 0 {
			row.states = slices.Clone(states)
			f.seen = append(f.seen, row)
		}
		f.advance(states)
	}
	return f
}

// advance steps the parents' states on to the next row of the table.
func (f *family) advance(states []uint8) {
	for j := len(states) - 1; j >= 0; j-- {
		if states[j]++; int(states[j]) < len(f.parents[j].States) {
			return
		}
		states[j] = 0
	}
}

// shares returns the variable's own distribution, with no zero.
func (f *family) shares() []float64 {
	shares := filled(f.width, statePrior)
	addScaled(shares, 1, f.marginal)
	scale(shares, 1/sum(shares))
	return shares
}

// soften mixes a little of the marginal into each row of a prior, so that it calls nothing much rarer than the
// counts could show.
func (f *family) soften(prior []float64) {
	share, shares := Floor/(sum(f.marginal)+2*Floor), f.shares()
	for p := range slices.Chunk(prior, f.width) {
		scale(p, 1-share)
		addScaled(p, share, shares)
	}
}

// bestWeight returns the prior's weight under which each counted row is likeliest when it is left out.
func (f *family) bestWeight(prior []float64) float64 {
	best, bestScore := 0.0, math.Inf(-1)
	for weight := MaxWeight; weight >= 0.5; weight /= 2 {
		score := 0.0
		for _, row := range f.seen {
			score -= row.total * math.Log(row.total-1+weight)
			for y, n := range row.counts {
				if n > 0 {
					score += float64(n) * math.Log(float64(n-1)+weight*prior[row.start+y])
				}
			}
		}
		if score > bestScore+1e-6 {
			best, bestScore = weight, score
		}
	}
	return best
}

// update turns a prior of some weight into the posterior mean, in place.
func (f *family) update(prior []float64, weight float64) {
	for _, row := range f.seen {
		p := prior[row.start:][:f.width]
		for y, n := range row.counts {
			p[y] = (float64(n) + weight*p[y]) / (row.total + weight)
		}
	}
}
