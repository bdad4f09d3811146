package infer

import (
	"fmt"
	"slices"
	"strconv"
)

// checkReach warns of each intervention that cannot move the answer about some variables, whatever the tables hold.
func (q *inquiry) checkReach(targets ...int) {
	for _, c := range q.forced {
		reached := q.connectedTo(c.Variable())
		if slices.ContainsFunc(targets, func(target int) bool { return reached[target] }) {
			continue
		}
		names := make([]string, len(targets))
		for i, target := range targets {
			names[i] = strconv.Quote(q.network.Nodes()[target].Variable.Name)
		}
		q.warn("no_causal_path", fmt.Sprintf("no path from %q to %s is open, so in this graph imposing it has no effect",
			q.variable(c).Name, few(names)))
	}
}

// connectedTo marks the variables that are d-connected to an imposed one, given the rest of the evidence.
//
// It is Shachter's Bayes ball. A path runs on through a chain or a common cause unless that variable's state is
// known, and turns at a common effect only if something is known of it or of one of its descendants. A condition
// that leaves several states open therefore opens paths, and blocks none.
func (q *inquiry) connectedTo(imposed int) []bool {
	nodes := q.network.Nodes()
	children := make([][]int, len(nodes))
	for child, node := range nodes {
		for _, parent := range node.Parents {
			children[parent] = append(children[parent], child)
		}
	}
	observed, known := make([]bool, len(nodes)), make([]bool, len(nodes))
	for _, f := range q.evidence {
		open := slices.DeleteFunc(slices.Clone(f.Weights), func(weight float64) bool { return weight == 0 })
		observed[f.Variable], known[f.Variable] = true, len(open) == 1
	}
	// A clause is like a common effect of its variables that has been observed.
	tied := make([][]int, len(nodes))
	for _, c := range q.givenClauses {
		for _, variable := range c.Variables {
			tied[variable] = append(tied[variable], c.Variables...)
		}
	}
	known[imposed] = false

	reached := make([]bool, len(nodes))
	wentUp, wentDown := make([]bool, len(nodes)), make([]bool, len(nodes))
	var visit func(variable int, fromChild bool)
	visit = func(variable int, fromChild bool) {
		reached[variable] = !known[variable]
		goesUp := (fromChild && !known[variable]) || (!fromChild && observed[variable])
		if goesUp && !wentUp[variable] {
			wentUp[variable] = true
			for _, parent := range nodes[variable].Parents {
				visit(parent, true)
			}
		}
		if !known[variable] && !wentDown[variable] {
			wentDown[variable] = true
			for _, child := range children[variable] {
				visit(child, false)
			}
			for _, other := range tied[variable] {
				visit(other, true)
			}
		}
	}
	visit(imposed, true)
	return reached
}
