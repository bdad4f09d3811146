package discretize

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// minTrials is how many rows must have been expected to break a rule, were it chance, before it is believed.
const minTrials = 10

// markFunctions fills each variable's FunctionOf, in the order of the columns. NULL counts as a value.
func markFunctions(ctx context.Context, columns []*column, vars []*arrowbn.Variable) error {
	variety := make([]float64, len(columns))
	for i, c := range columns {
		variety[i] = c.variety()
	}
	settles := make([][]string, len(columns))
	err := parallel.For(ctx, len(columns), func(_, i int) error {
		x := columns[i]
		repeats := x.repeats()
		var images []uint64
		for j, y := range columns {
			switch {
			case i == j:
			case y.Derivation != "" && y.Source == x.Name:
				settles[i] = append(settles[i], y.Name)
			case y.Distinct() <= x.Distinct()+1 && repeats*variety[j] >= minTrials:
				if images == nil {
					images = make([]uint64, x.Distinct()+1)
				}
				if isFunction(x.Codes, y.Codes, images, uint64(j+1)<<32) {
					settles[i] = append(settles[i], y.Name)
				}
			}
		}
		return nil
	})
	for _, v := range vars {
		for i, x := range columns {
			if _, found := slices.BinarySearch(settles[i], v.Name); found {
				v.FunctionOf = append(v.FunctionOf, x.Name)
			}
		}
	}
	return err
}

// isFunction reports whether equal codes in x always meet equal codes in y. The stamp, new for each call,
// lies above a code's 32 bits and saves clearing images.
func isFunction(x, y []uint32, images []uint64, stamp uint64) bool {
	for row, code := range x {
		if image := stamp | uint64(y[row]); images[code] != image {
			if images[code] >= stamp {
				return false
			}
			images[code] = image
		}
	}
	return true
}

// repeats counts the rows that could show that another column is no function of this one: those whose value
// came before. It leaves out the commonest value, often a NULL or a zero that many columns share, and gives 0
// if most of the rest are first appearances, since everything is a function of a column that never repeats.
func (c *column) repeats() float64 {
	rows, values, commonest := c.nulls, min(c.nulls, 1), c.nulls
	for _, n := range c.counts {
		rows, values, commonest = rows+n, values+min(n, 1), max(commonest, n)
	}
	rows, values = rows-commonest, values-1
	if 2*values > rows {
		return 0
	}
	return float64(rows - values)
}

// variety is the chance that two rows differ.
func (c *column) variety() float64 {
	same := float64(c.nulls) * float64(c.nulls)
	for _, n := range c.counts {
		same += float64(n) * float64(n)
	}
	rows := float64(len(c.Codes))
	return 1 - same/(rows*rows)
}
