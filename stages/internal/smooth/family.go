// Package smooth estimates one variable's probability table from its family's counts.
package smooth

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// statePrior is how many rows each state is given in a marginal distribution: Jeffreys' half.
const statePrior = 0.5

// A Family is a node's counts, with the rows of its table that have any set apart.
type Family struct {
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

// NewFamily takes a child's counts in the layout of arrowbn.Node. The child and its parents index vars.
func NewFamily(vars []*arrowbn.Variable, child int, parents []int, counts []int64) *Family {
	f := &Family{variable: vars[child], width: len(vars[child].States), counts: counts}
	for _, parent := range parents {
		f.parents = append(f.parents, vars[parent])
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
func (f *Family) advance(states []uint8) {
	for j := len(states) - 1; j >= 0; j-- {
		if states[j]++; int(states[j]) < len(f.parents[j].States) {
			return
		}
		states[j] = 0
	}
}

// shares returns the variable's own distribution, with no zero.
func (f *Family) shares() []float64 {
	shares := filled(f.width, statePrior)
	addScaled(shares, 1, f.marginal)
	scale(shares, 1/sum(shares))
	return shares
}
