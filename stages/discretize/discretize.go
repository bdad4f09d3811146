// Package discretize turns columns into variables: it groups each column's values into states, labels
// them, and counts the cells from which a question takes its share of a state.
package discretize

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// A column is a table's column on its way to being a variable.
type column struct {
	*arrowbn.Column
	counts    []int64 // the rows that have each distinct value
	nulls     int64
	limit     int     // the most states, NULL aside
	tolerance float64 // the loss below which merging goes on under the limit
	least     int64   // a value that fewer rows have is concealed

	// A column of numbers is divided at cuts, and one of text into groups.
	cuts   []float64
	groups []group
}

// Table returns a variable for each column, in the table's order. The result depends neither on that
// order nor on the number of threads.
func Table(ctx context.Context, t *arrowbn.Table, o Options) ([]*arrowbn.Variable, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if t.Rows() == 0 {
		return nil, fault.Input("the table has no rows or no columns, so there is nothing to discretize")
	}
	if slices.ContainsFunc(o.Guides, func(row int) bool { return row < 0 || row >= t.Rows() }) {
		return nil, fault.Input("a guide row lies outside the table's %d rows", t.Rows())
	}
	o.Binning = cmp.Or(o.Binning, Dependence)
	columns := make([]*column, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = &column{Column: c, least: o.ConcealBelow}
		columns[i].limit, columns[i].tolerance = o.limits(c)
	}
	if err := o.applyOverrides(t, columns); err != nil {
		return nil, err
	}
	err := parallel.For(ctx, len(columns), func(_, i int) error {
		columns[i].tally()
		return nil
	})
	if err != nil {
		return nil, err
	}
	byName := sortedByName(columns)
	var guide *guide
	if o.Binning == Dependence {
		if guide, err = newGuide(ctx, byName, o.Guides); err != nil {
			return nil, err
		}
	}
	vars := make([]*arrowbn.Variable, len(columns))
	err = parallel.For(ctx, len(columns), func(_, i int) error {
		ownCuts := columns[i].cuts != nil
		columns[i].divide(o.Binning, guide)
		if o.ConcealBelow > 0 && !ownCuts {
			columns[i].concealStates()
		}
		for _, condition := range o.Keep[columns[i].Name] {
			columns[i].keepApart(condition)
		}
		vars[i] = columns[i].variable()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return vars, markFunctions(ctx, byName, vars)
}

func (c *column) tally() {
	frequencies := c.Frequencies()
	c.nulls, c.counts = frequencies[0], frequencies[1:]
}

func sortedByName(columns []*column) []*column {
	return slices.SortedFunc(slices.Values(columns), func(a, b *column) int { return strings.Compare(a.Name, b.Name) })
}

// divide sets the column's cuts or groups, unless the user has.
func (c *column) divide(binning Binning, g *guide) {
	fits := c.Distinct() <= c.limit && c.tolerance == 0
	switch {
	case c.cuts != nil:
	case c.Distinct() == 1 && (c.Kind == arrowbn.Boolean || c.Kind == arrowbn.Integer && c.nulls == 0 && (c.Numbers[0] == 0 || c.Numbers[0] == 1)):
		c.cuts = []float64{1} // the other value may lie outside the sample
	case c.Kind == arrowbn.Text && (fits || binning != Dependence):
		c.groups = c.commonest(c.limit, 0)
	case c.Kind == arrowbn.Text:
		c.groups = g.mergeCategories(c)
	case fits:
		c.cuts = c.cutsAt(everyValue(c.Distinct()))
	case binning == Quantile:
		c.cuts = c.cutsAt(quantiles(c.counts, c.limit))
	case binning == Width:
		c.cuts = c.evenCuts()
	default:
		c.cuts = g.mergeRanges(c)
	}
}

func (c *column) variable() *arrowbn.Variable {
	v := &arrowbn.Variable{Field: c.Field}
	switch {
	case c.Kind == arrowbn.Text:
		v.States, v.Cells = c.groupStates(), c.textCells()
	case c.Distinct() > 0 || len(c.cuts) > 0:
		v.States, v.Cells = rangeStates(c.cuts), c.numberCells()
	}
	for _, cell := range v.Cells {
		v.States[cell.State].Count += cell.Count
	}
	if c.nulls > 0 {
		v.States = append(v.States, arrowbn.State{Null: true, Count: c.nulls})
	}
	Label(v)
	return v
}

func sum(counts []int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}
