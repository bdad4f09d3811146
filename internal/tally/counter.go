package tally

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A Vector is one variable's values in a batch of rows.
type Vector struct {
	// Numbers serves every kind but Text. NaN is NULL.
	Numbers []float64
	// Codes serves Text: 0 is NULL, and any other code stands for Texts[code-1]. Texts need no order,
	// may repeat, and are copied if they are kept.
	Texts []string
	Codes []uint32
}

// values counts one variable's raw values.
type values interface {
	// classify writes each row's state, or noState, and records the values that have none.
	classify(v Vector, weights Weights, states []uint8) (strays bool)
	// commit counts the rows last classified, less the dropped ones. A nil slice drops none.
	commit(v Vector, weights Weights, dropped []bool)
	// add counts a value that has a state.
	add(value arrowbn.Value, count int64)
	// addCell counts a cell that lies within one of the variable's own cells or gaps.
	addCell(cell arrowbn.Cell)
	merge(other values)
	result() (cells []arrowbn.Cell, nulls int64, strays []arrowbn.Stray)
}

// A Counter counts a stream of rows in memory that does not grow with them. It serves one goroutine;
// the merged result of several does not depend on how the rows were shared out.
type Counter struct {
	data     arrowbn.Data // the variables, and the states of the current batch
	parents  [][]int
	values   []values
	families [][]int64
	rows     int64
}

// New returns a counter for the variables, each with the parents at its own index.
func New(vars []*arrowbn.Variable, parents [][]int) *Counter {
	c := &Counter{data: arrowbn.Data{Variables: vars, States: make([][]uint8, len(vars))}, parents: parents}
	for i, v := range vars {
		if v.Kind == arrowbn.Text {
			c.values = append(c.values, newTexts(v))
		} else {
			c.values = append(c.values, newNumbers(v))
		}
		c.families = append(c.families, make([]int64, familySize(vars, i, parents[i])))
	}
	return c
}

// Add counts a batch, which has a vector for each variable.
func (c *Counter) Add(rows int, batch []Vector) { c.AddWeighted(rows, batch, nil) }

// AddWeighted counts each row of a batch as many times as its weight, which must be above zero.
func (c *Counter) AddWeighted(rows int, batch []Vector, weights Weights) {
	states, strays := c.data.States, false
	for i, values := range c.values {
		states[i] = slices.Grow(states[i][:0], rows)[:rows]
		strays = values.classify(batch[i], weights, states[i]) || strays
	}
	var dropped []bool
	if strays {
		dropped = dropStrays(states, rows)
	}
	remaining := weights.without(dropped)
	for i, values := range c.values {
		values.commit(batch[i], weights, dropped)
		addFamily(c.families[i], &c.data, remaining, i, c.parents[i])
	}
	c.rows += remaining.Total(c.data.Rows())
}

// dropStrays removes from every column the rows in which any has no state, and marks them.
func dropStrays(states [][]uint8, rows int) []bool {
	dropped := make([]bool, rows)
	for _, column := range states {
		for row, state := range column {
			dropped[row] = dropped[row] || state == noState
		}
	}
	for i, column := range states {
		kept := column[:0]
		for row, state := range column {
			if !dropped[row] {
				kept = append(kept, state)
			}
		}
		states[i] = kept
	}
	return dropped
}

// Merge adds the counts of another counter of the same variables and parents.
func (c *Counter) Merge(other *Counter) {
	c.rows += other.rows
	for i := range c.values {
		c.values[i].merge(other.values[i])
		addTo(c.families[i], other.families[i])
	}
}

// AddNodes adds counts that were taken earlier: those of the nodes whose variables and parents the counter
// was made from, or the result of another counter made from the same.
func (c *Counter) AddNodes(rows int64, nodes []arrowbn.Node) {
	c.rows += rows
	for i, node := range nodes {
		addTo(c.families[i], node.Counts)
		for _, cell := range node.Variable.Cells {
			c.values[i].addCell(cell)
		}
		if null := node.Variable.NullState(); null >= 0 {
			c.AddNulls(i, node.Variable.States[null].Count)
		}
	}
}

// AddNulls adds to one variable's count of NULLs, and to no family's table.
func (c *Counter) AddNulls(variable int, count int64) {
	c.values[variable].add(arrowbn.Value{Null: true}, count)
}

func addTo(sum, counts []int64) {
	for i, count := range counts {
		sum[i] += count
	}
}

// Counts returns the result so far.
func (c *Counter) Counts() *arrowbn.Counts {
	counts := &arrowbn.Counts{Rows: c.rows}
	for i, original := range c.data.Variables {
		v := *original
		v.States = slices.Clone(v.States)
		for s := range v.States {
			v.States[s].Count = 0
		}
		cells, nulls, strays := c.values[i].result()
		v.Cells = cells
		for _, cell := range cells {
			v.States[cell.State].Count += cell.Count
		}
		if null := v.NullState(); null >= 0 {
			v.States[null].Count = nulls
		} else if nulls > 0 {
			strays = append(strays, arrowbn.Stray{Value: arrowbn.Value{Null: true}, Count: nulls})
		}
		for _, stray := range strays {
			stray.Variable = i
			counts.Strays = append(counts.Strays, stray)
		}
		counts.Nodes = append(counts.Nodes, arrowbn.Node{Variable: &v, Parents: c.parents[i], Counts: slices.Clone(c.families[i])})
	}
	return counts
}
