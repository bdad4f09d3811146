package structure

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/tablebayes/tablebayes/arrowbn"
)

var allSearches = []string{"order", "hc", "tabu", "ges", "pc"}

func must[T any](t testing.TB, value T, err error) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func learn(t testing.TB, data *arrowbn.Data, o Options) *Result {
	t.Helper()
	result, err := Learn(t.Context(), data, o)
	return must(t, result, err)
}

func compare(t testing.TB, a, b *arrowbn.Graph) *Comparison {
	t.Helper()
	c, err := Compare(a, b)
	return must(t, c, err)
}

// addColumn adds a variable whose state in each row is what state returns.
func addColumn(data *arrowbn.Data, name string, states, rows int, state func(row int) int) {
	column := make([]uint8, rows)
	for row := range column {
		column[row] = uint8(state(row))
	}
	data.Variables = append(data.Variables, &arrowbn.Variable{Field: arrowbn.Field{Name: name}, States: make([]arrowbn.State, states)})
	data.States = append(data.States, column)
}

// tangle draws variables v0, v1, ... of 2 to most states, each a noisy blend of two earlier ones.
func tangle(seed uint64, variables, rows, most int) *arrowbn.Data {
	random, data := rand.New(rand.NewPCG(seed, 0)), &arrowbn.Data{}
	hidden := [][]float64{make([]float64, rows)}
	for v := range variables {
		a, b, values := hidden[random.IntN(len(hidden))], hidden[random.IntN(len(hidden))], make([]float64, rows)
		states := 2 + random.IntN(most-1)
		addColumn(data, fmt.Sprint("v", v), states, rows, func(row int) int {
			values[row] = 0.6*a[row] + 0.5*b[row] + 0.6*random.NormFloat64()
			return min(max(int((values[row]/3+0.5)*float64(states)), 0), states-1)
		})
		hidden = append(hidden, values)
	}
	return data
}

// edges reads names two at a time.
func edges(names ...string) (list []arrowbn.Edge) {
	for pair := range slices.Chunk(names, 2) {
		list = append(list, arrowbn.Edge{Parent: pair[0], Child: pair[1]})
	}
	return list
}

func arrows(g *arrowbn.Graph) (list []string) {
	for _, e := range g.Edges {
		list = append(list, e.Parent+">"+e.Child)
	}
	slices.Sort(list)
	return list
}

// reference returns a published network's graph and 5,000 rows drawn from it.
func reference(t testing.TB, name string) (*arrowbn.Graph, *arrowbn.Data) {
	t.Helper()
	open := func(path string) *os.File {
		file, err := os.Open(path)
		t.Cleanup(func() { file.Close() })
		return must(t, file, err)
	}
	network, err := arrowbn.ReadBIF(open("../../fixtures/networks/" + name + ".bif"))
	network = must(t, network, err)
	reader := parquet.NewReader(open("testdata/" + name + "_5000_1.parquet"))
	data := &arrowbn.Data{}
	for _, field := range reader.Schema().Fields() {
		data.Variables, data.States = append(data.Variables, network.Nodes()[network.Index(field.Name())].Variable), append(data.States, nil)
	}
	for rows := make([]parquet.Row, 1); ; {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			for v, value := range row {
				data.States[v] = append(data.States[v], uint8(data.Variables[v].StateOf(arrowbn.Value{Text: value.String()})))
			}
		}
		if errors.Is(err, io.EOF) {
			return network.Graph(), data
		}
		must(t, n, err)
	}
}
