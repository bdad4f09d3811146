package arrowbn

import (
	"slices"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/internal/exact"
)

// A Node is a variable with its parents and its probability table.
type Node struct {
	Variable *Variable
	// Parents are indexes of other nodes.
	Parents []int
	// Probabilities has one row for each combination of the parents' states, the last parent changing
	// fastest, and in each row one entry for each of the variable's states.
	Probabilities []float64
	// Counts has the same layout. It is nil in a network that was not fitted to rows.
	Counts    []int64
	Smoothing Smoothing
}

// Smoothing records how a node's counts became probabilities, so that new counts can be fitted alike.
type Smoothing struct {
	Method string
	// Weight is how many rows the prior counts as, in each row of the table.
	Weight float64
}

// A Network is a Bayesian network. It never changes, and is safe for concurrent use.
type Network struct {
	nodes    []Node
	index    map[string]int
	order    []int // parents before children
	children [][]int
	engine   *exact.Engine
	edges    func() []Edge
}

// NewNetwork checks the nodes and makes a network of them. The caller must not change them afterwards.
func NewNetwork(nodes []Node) (*Network, error) {
	n := &Network{nodes: nodes}
	if err := n.check(); err != nil {
		return nil, err
	}
	sizes, tables := make([]int, len(nodes)), make([]exact.Table, len(nodes))
	for i, node := range nodes {
		sizes[i] = len(node.Variable.States)
		tables[i] = exact.Table{Variables: append(slices.Clip(node.Parents), i), Values: node.Probabilities}
	}
	n.engine = exact.New(sizes, tables)
	n.edges = sync.OnceValue(n.measureEdges)
	return n, nil
}

// Nodes returns the network's nodes, which the caller must not change.
func (n *Network) Nodes() []Node { return n.nodes }

// Index returns the index of the node of that name in any letter case, or -1.
func (n *Network) Index(name string) int {
	if i, ok := n.index[strings.ToLower(name)]; ok {
		return i
	}
	return -1
}

// Blanket returns a variable's Markov blanket in rising order: its parents, its children and their other parents.
func (n *Network) Blanket(variable int) []int {
	blanket := slices.Concat(n.nodes[variable].Parents, n.children[variable])
	for _, child := range n.children[variable] {
		blanket = append(blanket, n.nodes[child].Parents...)
	}
	slices.Sort(blanket)
	return slices.DeleteFunc(slices.Compact(blanket), func(v int) bool { return v == variable })
}

// A Finding is evidence on one variable: for each state, the share of it that meets a condition.
type Finding struct {
	Variable int
	Weights  []float64
}
