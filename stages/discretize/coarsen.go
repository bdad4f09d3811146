package discretize

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// Coarsen merges each variable's states, as Dependence merges values, into at most so many levels besides NULL,
// or twice as many for categories. The result has the same variables, but rows that hold levels. A search on it
// scores small tables, which few rows can fill, and is still bounded by the size of the true ones.
func Coarsen(ctx context.Context, d *arrowbn.Data, levels int) (*arrowbn.Data, error) {
	if levels < 2 || d.Rows() == 0 {
		return nil, fault.Input("cannot coarsen %d rows to %d levels; it takes a row and 2 levels", d.Rows(), levels)
	}
	rows := pickRows(d.Rows(), nil)
	columns := make([]*column, len(d.Variables))
	for i, v := range d.Variables {
		columns[i] = stateColumn(v, d.States[i], rows, levels)
	}
	g, err := newGuide(ctx, sortedByName(columns), nil)
	if err != nil {
		return nil, err
	}
	coarse := &arrowbn.Data{Variables: d.Variables, States: slices.Clone(d.States)}
	return coarse, parallel.For(ctx, len(columns), func(_, i int) error {
		c := columns[i]
		if c.Distinct() <= c.limit {
			return nil
		}
		if c.divide(Dependence, g); c.Kind != arrowbn.Text {
			c.groups = c.rangeGroups(c.cuts)
		}
		levelOf := slices.Repeat([]uint8{uint8(len(c.groups))}, len(d.Variables[i].States)) // NULL stays last
		for level, group := range c.groups {
			for _, state := range group.members {
				levelOf[state] = uint8(level)
			}
		}
		coarse.States[i] = make([]uint8, d.Rows())
		for row, state := range d.States[i] {
			coarse.States[i][row] = levelOf[state]
		}
		return nil
	})
}

// stateColumn makes a column of some rows whose values are the indexes of a variable's states.
func stateColumn(v *arrowbn.Variable, states []uint8, rows []int, levels int) *column {
	c := &column{Column: &arrowbn.Column{Field: arrowbn.Field{Name: v.Name, Kind: arrowbn.Integer}}, limit: levels}
	null := v.NullState()
	for s := range v.States {
		if s != null {
			c.Numbers = append(c.Numbers, float64(s))
		}
	}
	if v.Kind == arrowbn.Text {
		c.Kind, c.limit, c.Texts, c.Numbers = arrowbn.Text, 2*levels, make([]string, len(c.Numbers)), nil
	}
	c.Codes = make([]uint32, len(rows))
	for i, row := range rows {
		if state := int(states[row]); state != null {
			c.Codes[i] = uint32(state + 1)
		}
	}
	c.tally()
	return c
}
