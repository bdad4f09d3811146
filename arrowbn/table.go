package arrowbn

import "strings"

// A Column holds raw values as codes into a sorted list of the distinct ones.
type Column struct {
	Field
	// Numbers, or Texts for a Text column, lists the distinct values in rising order. Numbers are finite.
	Numbers []float64
	Texts   []string
	// Codes has one entry a row: 0 for NULL, and i+1 for the i-th distinct value.
	Codes []uint32
}

// Distinct returns the number of distinct values other than NULL, which is also the greatest code.
func (c *Column) Distinct() int { return len(c.Numbers) + len(c.Texts) }

// Value returns the value that a code stands for.
func (c *Column) Value(code uint32) Value {
	switch {
	case code == 0:
		return Value{Null: true}
	case c.Kind == Text:
		return Value{Text: c.Texts[code-1]}
	default:
		return Value{Number: c.Numbers[code-1]}
	}
}

// Frequencies counts the rows that have each code, whatever their weights.
func (c *Column) Frequencies() []int64 {
	counts := make([]int64, c.Distinct()+1)
	for _, code := range c.Codes {
		counts[code]++
	}
	return counts
}

// A Table is raw rows in memory: all of a source's, or a sample of them, in the source's order.
type Table struct {
	Columns []*Column
	// Places says where each row stands in the source: the file's number times 2^40, plus the row's number
	// in that file. Samples are drawn by a seeded hash of it, so that threads do not change them.
	Places []uint64
	// Weights is nil where each row stands for itself alone.
	Weights *Weights
}

// Weights says how many of the source's rows each row of a table stands for. A count or a sum over the source
// is estimated by the weighted one over the table.
type Weights struct {
	// Values has a weight above zero for each row.
	Values []float64
	// Repeats is for a source of counts, and is otherwise nil. It says how many like records were observed for
	// each row, where the rest of its weight stands for records that were not.
	Repeats []float64
}

// Of returns a row's weight, which is 1 if w is nil.
func (w *Weights) Of(row int) float64 {
	if w == nil {
		return 1
	}
	return w.Values[row]
}

// Variance returns what a row adds to the variance of a weighted count. With weight w and r repeats it is
// w(1 + w - r): w² for a sampled row or a survey's, which is one observation, and w for a count, which is w of them.
func (w *Weights) Variance(row int) float64 {
	weight := w.Of(row)
	if w == nil || w.Repeats == nil {
		return weight * weight
	}
	return weight * (1 + weight - w.Repeats[row])
}

// Rows returns the number of rows.
func (t *Table) Rows() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return len(t.Columns[0].Codes)
}

// Column returns the column of that name in any letter case, or nil.
func (t *Table) Column(name string) *Column {
	for _, c := range t.Columns {
		if strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return nil
}

// Data is rows whose values have been replaced by their states.
type Data struct {
	Variables []*Variable
	// States has a slice for each variable, with the index of each row's state.
	States [][]uint8
}

// Rows returns the number of rows.
func (d *Data) Rows() int {
	if len(d.States) == 0 {
		return 0
	}
	return len(d.States[0])
}

// Counts is what one pass over a table finds for a set of variables and a graph.
type Counts struct {
	Rows int64
	// Nodes has, for each variable, its parents and its family's counts, and no probabilities yet. Each
	// Variable is a copy whose states and cells count these rows.
	Nodes []Node
	// Strays lists values that have no state, up to MaxCells a variable. Their rows are in no count above.
	Strays []Stray
}

// A Stray is a value that no state of its variable holds: a first NULL, or a new category.
type Stray struct {
	Variable int
	Value    Value
	Count    int64
}
