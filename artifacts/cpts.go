package artifacts

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// maxStoredCells bounds what a file may claim to hold before memory is set aside for it. It is the most
// table entries that arrowbn accepts.
const maxStoredCells = 1 << 26

var errTooLarge = fmt.Errorf("it claims more than %d entries", maxStoredCells)

// A cptRow is one row of one probability table. The lists follow the variable's parents and states.
// The numbers are not compressed, since every question that starts a process waits for them.
type cptRow struct {
	Variable      string    `parquet:"variable,dict"`
	Row           int32     `parquet:"row_index,delta"`
	ParentStates  []string  `parquet:"parent_states,list" parquet-element:",dict"`
	Counts        []int64   `parquet:"counts,list" parquet-element:",delta,uncompressed"`
	Probabilities []float64 `parquet:"probabilities,list" parquet-element:",uncompressed"`
}

func writeTables(w io.Writer, nodes []arrowbn.Node) error {
	height := func(node int) int { return len(nodes[node].Probabilities) / len(nodes[node].Variable.States) }
	total := 0
	for i := range nodes {
		total += height(i)
	}
	at, next := 0, 0
	return writeTable(w, total, func(int) cptRow {
		if next == height(at) {
			at, next = at+1, 0
		}
		node := &nodes[at]
		from, to := next*len(node.Variable.States), (next+1)*len(node.Variable.States)
		row := cptRow{
			Variable: node.Variable.Name, Row: int32(next),
			ParentStates: make([]string, len(node.Parents)), Probabilities: node.Probabilities[from:to],
		}
		if node.Counts != nil {
			row.Counts = node.Counts[from:to]
		}
		for i, rest := len(node.Parents)-1, next; i >= 0; i-- {
			states := nodes[node.Parents[i]].Variable.States
			row.ParentStates[i], rest = states[rest%len(states)].Label, rest/len(states)
		}
		next++
		return row
	})
}

// tableSizes returns how many entries each node's table has.
func tableSizes(nodes []arrowbn.Node, variables []variableRow) ([]int, error) {
	var sizes []int
	total := 0
	for i, node := range nodes {
		size := int(variables[i].States)
		for _, parent := range node.Parents {
			size = min(size*int(variables[parent].States), maxStoredCells+1)
		}
		if total += size; total > maxStoredCells {
			return nil, errTooLarge
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}

// readLists reads a column of cpts.parquet whole, and cuts it into a table for each size.
func readLists[T any](file *parquet.File, column string, values func(parquet.Page) []T, sizes []int) ([][]T, error) {
	total := 0
	for _, size := range sizes {
		total += size
	}
	all, err := readNumbers(file, values, total, column, "list", "element")
	if err != nil {
		return nil, err
	}
	if len(all) != total {
		return nil, fmt.Errorf("it has %d %s, and the variables need %d", len(all), column, total)
	}
	tables := make([][]T, len(sizes))
	for i, size := range sizes {
		tables[i], all = cut(all, size)
	}
	return tables, nil
}

func addProbabilities(nodes []arrowbn.Node, sizes []int, file *parquet.File) error {
	tables, err := readLists(file, "probabilities", doubles, sizes)
	for i, table := range tables {
		nodes[i].Probabilities = table
	}
	return err
}

func addCounts(nodes []arrowbn.Node, variables []variableRow, sizes []int, file *parquet.File) error {
	counted := make([]int, len(sizes))
	for i, v := range variables {
		if v.HasCounts {
			counted[i] = sizes[i]
		}
	}
	tables, err := readLists(file, "counts", int64s, counted)
	for i, table := range tables {
		nodes[i].Counts = table
	}
	return err
}
