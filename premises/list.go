package premises

import (
	"context"
	"math"
	"strconv"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// List returns one premise for each row of each probability table, in the network's order. It refuses
// what CheckSize does.
func List(net *arrowbn.Network) ([]Premise, error) {
	if err := CheckSize(net); err != nil {
		return nil, err
	}
	nodes, words := net.Nodes(), wordsOf(net)
	starts := make([]int, len(nodes)+1)
	for i, node := range nodes {
		starts[i+1] = starts[i] + len(node.Probabilities)/len(node.Variable.States)
	}
	list := make([]Premise, starts[len(nodes)])
	err := parallel.For(context.Background(), len(nodes), func(_, target int) error {
		base, err := tally.BaseRates(net, target)
		if err != nil {
			return err
		}
		words.listTable(list[starts[target]:starts[target+1]], starts[target]+1, nodes, target, base)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return list, nil
}

// listTable fills in the premises of the target's table, and numbers them from firstID.
func (words vocabulary) listTable(list []Premise, firstID int, nodes []arrowbn.Node, target int, base []float64) {
	node, size := &nodes[target], len(base)
	given := make([]setting, len(node.Parents))
	conditions := make([]Condition, len(list)*len(given))
	outcomes := make([]Outcome, len(list)*size)
	for row := range list {
		shares := node.Probabilities[row*size:][:size]
		decodeRow(given, nodes, node.Parents, row)
		p := &list[row]
		p.ID = "p" + strconv.Itoa(firstID+row)
		p.Target = node.Variable.Name
		p.Conditions = words.conditions(part(conditions, row, len(given)), given)
		p.Distribution = words[target].outcomes(part(outcomes, row, size), shares)
		p.KL = divergence(shares, base)
		ending := "."
		if node.Counts != nil {
			p.Support = sum(node.Counts[row*size:][:size])
			if p.Support == 0 {
				ending = ". This is an estimate without rows."
			}
		}
		p.TextNumeric, p.TextNatural = words.describeRow(target, given, shares, ending)
	}
}

// part returns the i-th of a list's equal parts. Appending to it cannot overwrite the next.
func part[T any](list []T, i, size int) []T { return list[i*size : (i+1)*size : (i+1)*size] }

// A setting is one variable in one state.
type setting struct{ variable, state int }

// statesOf decodes a row of a table over the variables, of which the last changes fastest.
func statesOf(nodes []arrowbn.Node, variables []int, row int) []setting {
	settings := make([]setting, len(variables))
	decodeRow(settings, nodes, variables, row)
	return settings
}

func decodeRow(settings []setting, nodes []arrowbn.Node, variables []int, row int) {
	for i := len(variables) - 1; i >= 0; i-- {
		size := len(nodes[variables[i]].Variable.States)
		settings[i] = setting{variables[i], row % size}
		row /= size
	}
}

func sum[T int64 | float64](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

func normalized(weights []float64) []float64 {
	return normalizedInto(make([]float64, len(weights)), weights)
}

func normalizedInto(shares, weights []float64) []float64 {
	total := sum(weights)
	for i, w := range weights {
		shares[i] = 0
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
