package arrowbn

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/internal/exact"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// ErrImpossible is the error for a given whose probability is zero. It is also an ErrNoAnswer.
var ErrImpossible = fault.NoAnswer("the given cannot happen: the network gives it a probability of zero")

// fewFindings is as many as fit in a buffer on the stack.
const fewFindings = 8

// Probability returns P(target | given) by exact inference. Each list has at most one finding a variable.
// Where both have one, the target's must already be intersected with the given's, which it replaces in
// the numerator.
func (n *Network) Probability(target, given []Finding) (float64, error) {
	var buffers [2][fewFindings]exact.Finding
	both, err := n.appendFindings(buffers[0][:0], target)
	if err != nil {
		return 0, err
	}
	known, err := n.appendFindings(buffers[1][:0], given)
	if err != nil {
		return 0, err
	}
	if len(target) == 1 {
		return n.share(target[0], known)
	}
	for _, f := range known {
		if weightsOf(both[:len(target)], f.Variable) == nil {
			both = append(both, f)
		}
	}
	denominator, err := n.engine.LogProbability(known)
	if err != nil {
		return 0, err
	}
	if math.IsInf(denominator, -1) {
		return 0, ErrImpossible
	}
	numerator, err := n.engine.LogProbability(both)
	if err != nil {
		return 0, err
	}
	return min(1, math.Exp(numerator-denominator)), nil
}

// share answers for a target on one variable, from that variable's distribution.
func (n *Network) share(target Finding, given []exact.Finding) (float64, error) {
	var buffer [MaxStates]float64
	posterior := buffer[:len(target.Weights)]
	if err := n.posterior(target.Variable, given, posterior); err != nil {
		return 0, err
	}
	allowed := weightsOf(given, target.Variable)
	// Dividing by the total makes a certain target exactly one.
	var hit, total float64
	for s, p := range posterior {
		w := target.Weights[s]
		if allowed != nil && p > 0 {
			w /= allowed[s]
		}
		hit, total = hit+float64(p*min(w, 1)), total+p
	}
	return hit / total, nil
}

// Distribution returns the probability of each of a variable's states given the findings.
func (n *Network) Distribution(variable int, given []Finding) ([]float64, error) {
	if err := n.checkIndex(variable); err != nil {
		return nil, err
	}
	var buffer [fewFindings]exact.Finding
	known, err := n.appendFindings(buffer[:0], given)
	if err != nil {
		return nil, err
	}
	posterior := make([]float64, len(n.nodes[variable].Variable.States))
	if err := n.posterior(variable, known, posterior); err != nil {
		return nil, err
	}
	return posterior, nil
}

func (n *Network) posterior(variable int, given []exact.Finding, out []float64) error {
	possible, err := n.engine.Posterior(variable, given, out)
	if err == nil && !possible {
		return ErrImpossible
	}
	return err
}

// LogProbability returns the natural log of the probability that all the findings hold, or -Inf if they cannot.
func (n *Network) LogProbability(findings []Finding) (float64, error) {
	var buffer [fewFindings]exact.Finding
	known, err := n.appendFindings(buffer[:0], findings)
	if err != nil {
		return 0, err
	}
	return n.engine.LogProbability(known)
}

// Intervene returns the network in which a variable is set from outside, as in Pearl's do: it loses its
// parents, and takes each state in proportion to its weight.
func (n *Network) Intervene(variable int, weights []float64) (*Network, error) {
	if err := n.checkWeights(variable, weights, math.MaxFloat64/MaxStates); err != nil {
		return nil, err
	}
	v, row := n.nodes[variable].Variable, slices.Clone(weights)
	if normalize(row) == 0 {
		return nil, fault.NoAnswer("the intervention leaves %q no state to take", v.Name)
	}
	nodes := slices.Clone(n.nodes)
	nodes[variable] = Node{Variable: v, Probabilities: row}
	return NewNetwork(nodes)
}

// normalize scales a row to sum to one, unless it is all zeros, and returns the sum that it had.
func normalize(row []float64) float64 {
	total := sumOf(row)
	if total > 0 {
		for i := range row {
			row[i] /= total
		}
	}
	return total
}

func sumOf(row []float64) (total float64) {
	for _, p := range row {
		total += p
	}
	return total
}

func weightsOf(findings []exact.Finding, variable int) []float64 {
	for _, f := range findings {
		if f.Variable == variable {
			return f.Weights
		}
	}
	return nil
}

// appendFindings checks findings, and converts them for the engine.
func (n *Network) appendFindings(list []exact.Finding, findings []Finding) ([]exact.Finding, error) {
	for _, f := range findings {
		if err := n.checkWeights(f.Variable, f.Weights, 1+sumTolerance); err != nil {
			return nil, err
		}
		if weightsOf(list, f.Variable) != nil {
			return nil, fault.Input("%q has two findings; intersect its conditions into one", n.nodes[f.Variable].Variable.Name)
		}
		list = append(list, exact.Finding(f))
	}
	return list, nil
}

func (n *Network) checkIndex(variable int) error {
	if variable < 0 || variable >= len(n.nodes) {
		return fault.Input("there is no variable %d in a network of %d", variable, len(n.nodes))
	}
	return nil
}

func (n *Network) checkWeights(variable int, weights []float64, most float64) error {
	if err := n.checkIndex(variable); err != nil {
		return err
	}
	v := n.nodes[variable].Variable
	if len(weights) != len(v.States) {
		return fault.Input("%q has %d states, and was given %d weights", v.Name, len(v.States), len(weights))
	}
	for s, w := range weights {
		if !(w >= 0 && w <= most) {
			return fault.Input("the weight %v of %q in %q is not a share from 0 to 1", w, v.States[s].Label, v.Name)
		}
	}
	return nil
}
