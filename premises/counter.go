package premises

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// A counter makes crosstabs from rows if there are any, and otherwise from the network's own tables.
type counter struct {
	net      *arrowbn.Network
	nodes    []arrowbn.Node
	data     *arrowbn.Data
	families []*crosstab // only without data
}

func newCounter(net *arrowbn.Network, data *arrowbn.Data) (*counter, error) {
	c := &counter{net: net, nodes: net.Nodes(), data: data}
	if data != nil {
		return c, nil
	}
	for target := range c.nodes {
		family, err := familyTable(net, target)
		if err != nil {
			return nil, err
		}
		c.families = append(c.families, family)
	}
	return c, nil
}

func (c *counter) variable(i int) *arrowbn.Variable { return c.nodes[i].Variable }

// count needs by to be parents of the target, unless there are rows.
func (c *counter) count(target int, by ...int) *crosstab {
	if c.data != nil {
		return countRows(c.data, target, by)
	}
	return c.families[target].collapse(c.nodes, by)
}

// crossAll counts each pair, the first by the second, and hands the tables to visit, several at a time.
//
// A pass over the rows costs much the same for three variables as for two. So where two pairs in a row have one
// target, and there are far more rows than combinations, both are summed from one table of the three.
func (c *counter) crossAll(ctx context.Context, pairs [][2]int, visit func(pair int, t *crosstab)) error {
	const rowsPerEntry = 16
	size := func(v int) int { return len(c.variable(v).States) }
	var starts []int
	for i := 0; i < len(pairs); i++ {
		starts = append(starts, i)
		if c.data == nil || i+1 == len(pairs) || pairs[i][0] != pairs[i+1][0] {
			continue
		}
		if rowsPerEntry*size(pairs[i][0])*size(pairs[i][1])*size(pairs[i+1][1]) <= c.data.Rows() {
			i++
		}
	}
	starts = append(starts, len(pairs))
	return parallel.For(ctx, len(starts)-1, func(_, pass int) error {
		i := starts[pass]
		if starts[pass+1] == i+1 {
			visit(i, c.count(pairs[i][0], pairs[i][1]))
			return nil
		}
		first, second := c.count(pairs[i][0], pairs[i][1], pairs[i+1][1]).split(c.nodes)
		visit(i, first)
		visit(i+1, second)
		return nil
	})
}

// totals weighs each variable's states. The rows are counted again only for a variable that is in no tie.
func (c *counter) totals(ties []tie) [][]float64 {
	totals := make([][]float64, len(c.nodes))
	for _, t := range ties {
		for _, v := range []int{t.table.target, t.table.by[0]} {
			if c.data != nil && totals[v] == nil {
				totals[v] = t.seenBy(v).table.totals()
			}
		}
	}
	for v := range totals {
		if totals[v] == nil {
			totals[v] = c.count(v).weights
		}
	}
	return totals
}

// neighbours returns the variables that the graph ties to the target, and that count can cross with it.
func (c *counter) neighbours(target int) []int {
	if c.data != nil {
		return c.net.Blanket(target)
	}
	return c.nodes[target].Parents
}

// pairs lists the pairs of variables to cross, each once. The graph hides a cause behind any variable that
// passes it on, so that is every pair where the table is narrow. In a wide one, each variable meets those
// nearest to it in the graph, and a declared outcome meets all.
func (c *counter) pairs(leads leads) [][2]int {
	const (
		mostCounted    = 200_000_000 // rows times pairs
		fewestPartners = 6
		mostPartners   = 80
	)
	neighbours := make([][]int, len(c.nodes))
	for v := range neighbours {
		neighbours[v] = c.neighbours(v)
	}
	return distinctPairs(len(c.nodes), func(v int) []int {
		if c.data == nil {
			return neighbours[v]
		}
		wanted := min(max(2*mostCounted/(len(c.nodes)*max(c.data.Rows(), 1)), fewestPartners), mostPartners)
		if leads.has(v) || wanted >= len(c.nodes)-1 {
			return everyOther(v, len(c.nodes))
		}
		return nearest(neighbours, v, wanted)
	})
}

// distinctPairs pairs each variable with its partners, but for those that have been paired with it already.
func distinctPairs(variables int, partners func(v int) []int) (pairs [][2]int) {
	seen := map[[2]int]bool{}
	for v := range variables {
		for _, partner := range partners(v) {
			if !seen[unordered(v, partner)] {
				seen[unordered(v, partner)] = true
				pairs = append(pairs, [2]int{v, partner})
			}
		}
	}
	return pairs
}

func unordered(a, b int) [2]int { return [2]int{min(a, b), max(a, b)} }

func everyOther(v, variables int) (others []int) {
	for other := range variables {
		if other != v {
			others = append(others, other)
		}
	}
	return others
}

// nearest searches the graph breadth first, until it has found the wanted number of variables.
func nearest(neighbours [][]int, start, wanted int) []int {
	found := []int{start}
	for i := 0; i < len(found) && len(found) <= wanted; i++ {
		for _, next := range neighbours[found[i]] {
			if len(found) <= wanted && !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found[1:]
}
