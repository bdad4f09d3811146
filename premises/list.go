package premises

import (
	"math"
	"strconv"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// List returns one premise for each row of each probability table, in the network's order. It refuses
// what CheckSize does.
func List(net *arrowbn.Network) ([]Premise, error) {
	if err := CheckSize(net); err != nil {
		return nil, err
	}
	nodes, words := net.Nodes(), wordsOf(net)
	total := 0
	for _, node := range nodes {
		total += len(node.Probabilities) / len(node.Variable.States)
	}
	list := make([]Premise, 0, total)
	for target, node := range nodes {
		base, err := tally.BaseRates(net, target)
		if err != nil {
			return nil, err
		}
		size := len(base)
		for row := range len(node.Probabilities) / size {
			shares, given := node.Probabilities[row*size:][:size], statesOf(nodes, node.Parents, row)
			p := words.premise(target, given, shares)
			p.ID, p.KL = "p"+strconv.Itoa(len(list)+1), divergence(shares, base)
			ending := "."
			if node.Counts != nil {
				if p.Support = sum(node.Counts[row*size:][:size]); p.Support == 0 {
					ending = ". This is an estimate without rows."
				}
			}
			p.TextNumeric, p.TextNatural = words.describeRow(target, given, shares, ending)
			list = append(list, p)
		}
	}
	return list, nil
}

// A setting is one variable in one state.
type setting struct{ variable, state int }

// statesOf decodes a row of a table over the variables, of which the last changes fastest.
func statesOf(nodes []arrowbn.Node, variables []int, row int) []setting {
	settings := make([]setting, len(variables))
	for i := len(variables) - 1; i >= 0; i-- {
		size := len(nodes[variables[i]].Variable.States)
		settings[i] = setting{variables[i], row % size}
		row /= size
	}
	return settings
}

func sum[T int64 | float64](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

func normalized(weights []float64) []float64 {
	shares, total := make([]float64, len(weights)), sum(weights)
	for i, w := range weights {
		if total > 0 {
			shares[i] = w / total
		}
	}
	return shares
}

// divergence is KL(p, q) = sum of p ln(p/q), in nats. States that either rules out add nothing.
func divergence(p, q []float64) float64 {
	total := 0.0
	for i := range p {
		if p[i] > 0 && q[i] > 0 {
			total += p[i] * math.Log(p[i]/q[i])
		}
	}
	return max(total, 0)
}

// eventDivergence is the divergence between two chances of one event.
func eventDivergence(p, q float64) float64 {
	return divergence([]float64{p, 1 - p}, []float64{q, 1 - q})
}
