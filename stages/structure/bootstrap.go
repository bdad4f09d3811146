package structure

import (
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// Bootstrap sets the confidence of the result's edges. It draws so many tables from the data's rows, with
// replacement, and has learn find a graph for each, in the way that the result was found. An edge's confidence is
// the share of those graphs that join its two variables, in either direction.
func (r *Result) Bootstrap(
	data *arrowbn.Data, tables int, seed uint64, learn func(*arrowbn.Data) (*Result, error),
) error {
	if tables == 0 {
		return nil
	}
	random := rand.New(rand.NewPCG(seed, uint64(tables)))
	rows := make([]int, data.Rows())
	joined := map[[2]string]int{}
	for range tables {
		for i := range rows {
			rows[i] = random.IntN(len(rows))
		}
		slices.Sort(rows)
		found, err := learn(tally.Select(data, rows))
		if err != nil {
			return err
		}
		for _, e := range found.Graph.Edges {
			joined[[2]string{e.Parent, e.Child}]++
			joined[[2]string{e.Child, e.Parent}]++
		}
	}
	for i, e := range r.Graph.Edges {
		r.Graph.Edges[i].Confidence = new(float64(joined[[2]string{e.Parent, e.Child}]) / float64(tables))
	}
	return nil
}
