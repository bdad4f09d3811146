// Package smooth estimates one variable's probability table from its family's counts.
package smooth

import "github.com/tablebayes/tablebayes/arrowbn"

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
	index  int // among the table's rows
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
	for index := range len(counts) / f.width {
		row := tableRow{index: index, counts: counts[index*f.width:][:f.width]}
		for y, n := range row.counts {
			if n > 0 {
				row.total += float64(n)
				f.marginal[y] += float64(n)
			}
		}
		if row.total > 0 {
			f.seen = append(f.seen, row)
		}
	}
	return f
}

// shares returns the variable's own distribution, with no zero.
func (f *Family) shares() []float64 {
	shares := filled(f.width, statePrior)
	addScaled(shares, 1, f.marginal)
	scale(shares, 1/sum(shares))
	return shares
}
