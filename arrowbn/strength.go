package arrowbn

import (
	"math"
	"slices"
)

// Graph returns the network's variables and edges, each edge with its strength. The edges are in the order
// of their children, and then of each child's parents.
func (n *Network) Graph() *Graph {
	g := &Graph{Variables: make([]string, len(n.nodes)), Edges: slices.Clone(n.edges())}
	for i, node := range n.nodes {
		g.Variables[i] = node.Variable.Name
	}
	return g
}

func (n *Network) measureEdges() []Edge {
	edges := []Edge{}
	for _, node := range n.nodes {
		rows := n.rowWeights(node)
		inner := len(rows)
		for _, p := range node.Parents {
			parent := n.nodes[p].Variable
			inner /= len(parent.States)
			edges = append(edges, Edge{Parent: parent.Name, Child: node.Variable.Name, Strength: information(node, rows, len(parent.States), inner)})
		}
	}
	return edges
}

// ParentShares returns the probability of each combination of a variable's parents' states, in the order of its table's rows.
func (n *Network) ParentShares(variable int) ([]float64, error) {
	if err := n.checkIndex(variable); err != nil {
		return nil, err
	}
	return n.engine.Joint(n.nodes[variable].Parents)
}

// rowWeights returns the probability of each combination of a node's parents: as counted, or else by
// inference, or else, where that is out of reach, even.
func (n *Network) rowWeights(node Node) []float64 {
	width := len(node.Variable.States)
	rows := make([]float64, len(node.Probabilities)/width)
	for i, count := range node.Counts {
		rows[i/width] += float64(count)
	}
	if normalize(rows) > 0 {
		return rows
	}
	if joint, err := n.engine.Joint(node.Parents); err == nil {
		return joint
	}
	return slices.Repeat([]float64{1 / float64(len(rows))}, len(rows))
}

// information is I(child; parent | the other parents) in nats, for the parent whose states lie stride rows apart.
func information(node Node, rows []float64, states, stride int) float64 {
	width := len(node.Variable.States)
	mixed, total := make([]float64, width), 0.0
	for block := 0; block < len(rows); block += states * stride {
		for first := block; first < block+stride; first++ {
			clear(mixed)
			for row := first; row < block+states*stride; row += stride {
				for s, p := range node.Probabilities[row*width:][:width] {
					mixed[s] += float64(rows[row] * p)
				}
			}
			normalize(mixed)
			for row := first; row < block+states*stride; row += stride {
				for s, p := range node.Probabilities[row*width:][:width] {
					if mass := rows[row] * p; mass > 0 {
						total += float64(mass * math.Log(p/mixed[s]))
					}
				}
			}
		}
	}
	return max(total, 0)
}
