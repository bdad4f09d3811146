package arrowbn

import (
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// Joint returns the probability of each combination of some variables' states given the findings, the last
// variable changing fastest. It takes one inference.
func (n *Network) Joint(variables []int, given []Finding) ([]float64, error) {
	const mostEntries = 1 << 22
	entries := 1
	for i, variable := range variables {
		if err := n.checkIndex(variable); err != nil {
			return nil, err
		}
		v := n.nodes[variable].Variable
		if slices.Contains(variables[:i], variable) {
			return nil, fault.Input("%q is listed twice", v.Name)
		}
		entries *= len(v.States)
		if entries > mostEntries {
			return nil, fault.NoAnswer("the columns have over %d combinations of states; name fewer", mostEntries)
		}
	}
	if len(variables) == 1 {
		return n.Distribution(variables[0], given)
	}
	known, err := n.appendFindings(nil, given)
	if err != nil {
		return nil, err
	}
	joint, err := n.engine.JointPosterior(variables, known)
	if err == nil && joint == nil {
		return nil, ErrImpossible
	}
	return joint, err
}
