// Package tally counts rows: into each variable's states and cells, and into each family's table.
package tally

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// block is how many rows are handled at a time: few enough for their indexes to stay in the first cache.
const block = 2048

func columnsOf(t *arrowbn.Table, vars []*arrowbn.Variable) ([]*arrowbn.Column, error) {
	columns := make([]*arrowbn.Column, len(vars))
	for i, v := range vars {
		if columns[i] = t.Column(v.Name); columns[i] == nil {
			return nil, fmt.Errorf("the table has no column %q", v.Name)
		}
	}
	return columns, nil
}

// Encode replaces each value by its state. Every value must have one.
func Encode(t *arrowbn.Table, vars []*arrowbn.Variable) (*arrowbn.Data, error) {
	columns, err := columnsOf(t, vars)
	if err != nil {
		return nil, err
	}
	data := &arrowbn.Data{Variables: vars, States: make([][]uint8, len(vars))}
	err = parallel.For(context.Background(), len(vars), func(_, i int) error {
		column, v := columns[i], vars[i]
		stateOf := make([]uint8, column.Distinct()+1)
		for code := range stateOf {
			stateOf[code] = uint8(v.StateOf(column.Value(uint32(code)))) // -1 wraps to noState
		}
		data.States[i] = recode(column.Codes, stateOf)
		if row := bytes.IndexByte(data.States[i], noState); row >= 0 {
			return fmt.Errorf("%q has no state for the value %s", v.Name, v.Format(column.Value(column.Codes[row])))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

// recode looks up each code. Four at a time make one write.
func recode(codes []uint32, stateOf []uint8) []uint8 {
	states := make([]uint8, len(codes))
	rest := states
	for ; len(codes) >= 4 && len(rest) >= 4; codes, rest = codes[4:], rest[4:] {
		a, b := stateOf[codes[0]], stateOf[codes[1]]
		c, d := stateOf[codes[2]], stateOf[codes[3]]
		binary.LittleEndian.PutUint32(rest, uint32(a)|uint32(b)<<8|uint32(c)<<16|uint32(d)<<24)
	}
	for i, code := range codes {
		rest[i] = stateOf[code]
	}
	return states
}

// noState is the one byte that is no state's index.
const noState = arrowbn.MaxStates

// Family counts the rows for each combination of states, in the layout of arrowbn.Node.
func Family(d *arrowbn.Data, child int, parents []int) []int64 {
	counts := make([]int64, familySize(d.Variables, child, parents))
	addFamily(counts, d, nil, child, parents)
	return counts
}

func familySize(vars []*arrowbn.Variable, child int, parents []int) int {
	size := len(vars[child].States)
	for _, p := range parents {
		size *= len(vars[p].States)
	}
	return size
}

func addFamily(counts []int64, d *arrowbn.Data, weights Weights, child int, parents []int) {
	var scratch [block]uint32
	for start := 0; start < d.Rows(); start += block {
		index := scratch[:min(block, d.Rows()-start)]
		clear(index)
		for _, v := range parents {
			ShiftIn(index, index, d.States[v][start:], uint32(len(d.Variables[v].States)))
		}
		ShiftIn(index, index, d.States[child][start:], uint32(len(d.Variables[child].States)))
		if weights == nil {
			addOnes(counts, index)
			continue
		}
		for row, entry := range index {
			counts[entry] += weights[start+row]
		}
	}
}

// Table counts rows that are in memory.
func Table(ctx context.Context, t *arrowbn.Table, vars []*arrowbn.Variable, parents [][]int) (*arrowbn.Counts, error) {
	columns, err := columnsOf(t, vars)
	if err != nil {
		return nil, err
	}
	counter := New(vars, parents)
	data, err := Encode(t, vars)
	if err != nil {
		// Some value has no state, and the streaming path sets such rows aside.
		counter.addColumns(columns)
		return counter.Counts(), nil //nolint:nilerr // the strays are in the result
	}
	counter.rows = int64(t.Rows())
	err = parallel.For(ctx, len(vars), func(_, i int) error {
		for code, count := range columns[i].Frequencies() {
			if count > 0 {
				counter.values[i].add(columns[i].Value(uint32(code)), count)
			}
		}
		addFamily(counter.families[i], data, nil, i, parents[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	return counter.Counts(), nil
}

func (c *Counter) addColumns(columns []*arrowbn.Column) {
	batch := make([]Vector, len(columns))
	rows := len(columns[0].Codes)
	const step = 1 << 16
	for start := 0; start < rows; start += step {
		end := min(start+step, rows)
		for i, column := range columns {
			codes := column.Codes[start:end]
			if column.Kind == arrowbn.Text {
				batch[i] = Vector{Texts: column.Texts, Codes: codes}
				continue
			}
			numbers := batch[i].Numbers[:0]
			for _, code := range codes {
				x := math.NaN()
				if code > 0 {
					x = column.Numbers[code-1]
				}
				numbers = append(numbers, x)
			}
			batch[i].Numbers = numbers
		}
		c.Add(end-start, batch)
	}
}

// BaseRates returns a variable's share of rows in each state, or its marginal where no rows were counted.
func BaseRates(net *arrowbn.Network, variable int) ([]float64, error) {
	states, total := net.Nodes()[variable].Variable.States, int64(0)
	for _, state := range states {
		total += state.Count
	}
	if total == 0 {
		return net.Distribution(variable, nil)
	}
	shares := make([]float64, len(states))
	for s, state := range states {
		shares[s] = float64(state.Count) / float64(total)
	}
	return shares, nil
}
