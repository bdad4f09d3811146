package premises

import (
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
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
	var pairs [][2]int
	seen := map[[2]int]bool{}
	for v := range c.nodes {
		partners := neighbours[v]
		if c.data != nil {
			wanted := min(max(2*mostCounted/(len(c.nodes)*max(c.data.Rows(), 1)), fewestPartners), mostPartners)
			if leads.has(v) || wanted >= len(c.nodes)-1 {
				partners = everyOther(v, len(c.nodes))
			} else {
				partners = nearest(neighbours, v, wanted)
			}
		}
		for _, partner := range partners {
			if key := [2]int{min(v, partner), max(v, partner)}; !seen[key] {
				seen[key] = true
				pairs = append(pairs, [2]int{v, partner})
			}
		}
	}
	return pairs
}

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
