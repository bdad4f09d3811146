// Package fit turns counts into probability tables.
//
// Each row of a table is the mean of a Dirichlet posterior: (count + weight * prior) / (rows + weight). The
// prior comes from a smaller model of the same counts, so a row with few counts borrows from those like it.
package fit

import (
	"cmp"
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/internal/smooth"
)

// The methods of smoothing, each named for its prior.
const (
	// LogLinear is a regression of the variable on its parents, in which neighbouring ranges are alike.
	LogLinear = "loglinear"
	// Marginal is the variable's own distribution, whatever its parents' states.
	Marginal = "marginal"
)

// The bounds on a weight keep every probability well above zero, and every sum finite.
const minWeight, maxWeight = 1e-6, 1e9

// Options says how to smooth the nodes that have no Smoothing of their own.
type Options struct {
	// Method is LogLinear, the default, or Marginal.
	Method string `json:"method,omitempty" yaml:"method,omitempty"`
	// Weight is how many rows the prior counts as, in each row of a table. By default each node takes the one
	// that best predicts each of its rows from the others.
	Weight float64 `json:"weight,omitempty" yaml:"weight,omitempty"`
}

// Validate reports every fault in the options.
func (o Options) Validate() error {
	var faults fault.List
	methods := []string{LogLinear, Marginal}
	faults.Check(o.Method == "" || slices.Contains(methods, o.Method),
		"unknown smoothing method %q%s", o.Method, suggest.Hint(o.Method, methods))
	faults.Check(o.Weight == 0 || (minWeight <= o.Weight && o.Weight <= maxWeight),
		"the smoothing weight is %v; it must be from %v to %v", o.Weight, minWeight, maxWeight)
	return faults.Err()
}

// Network fits a table to each node's counts, and records how in its Smoothing. A method or weight that a node
// already has is kept. No probability is zero.
func Network(ctx context.Context, counts *arrowbn.Counts, o Options) (*arrowbn.Network, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	nodes := slices.Clone(counts.Nodes)
	vars := make([]*arrowbn.Variable, len(nodes))
	for i, node := range nodes {
		if err := check(nodes, i); err != nil {
			return nil, err
		}
		vars[i] = node.Variable
	}
	err := parallel.For(ctx, len(nodes), func(_, i int) error {
		f, s := smooth.NewFamily(vars, i, nodes[i].Parents, nodes[i].Counts), &nodes[i].Smoothing
		s.Method = cmp.Or(s.Method, o.Method, LogLinear)
		var prior *smooth.Prior
		if s.Method == Marginal {
			prior = f.Marginal()
		} else {
			prior = f.LogLinear(ctx, smooth.Thorough)
		}
		s.Weight = cmp.Or(s.Weight, o.Weight)
		if s.Weight == 0 {
			s.Weight, _ = prior.BestWeight()
		}
		nodes[i].Probabilities = prior.Posterior(s.Weight)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return arrowbn.NewNetwork(nodes)
}

// check refuses a node whose counts do not suit its family.
func check(nodes []arrowbn.Node, i int) error {
	node, entries := nodes[i], 1.0
	for _, member := range append(slices.Clone(node.Parents), i) {
		if member < 0 || member >= len(nodes) || nodes[member].Variable == nil {
			return fault.Input("node %d or one of its parents has no variable", i)
		}
		v := nodes[member].Variable
		if len(v.States) == 0 || len(v.States) > arrowbn.MaxStates {
			return fault.Input("variable %q has %d states; it must have 1 to %d", v.Name, len(v.States), arrowbn.MaxStates)
		}
		entries *= float64(len(v.States))
	}
	if float64(len(node.Counts)) != entries || slices.Min(node.Counts) < 0 {
		return fault.Input("variable %q needs %.0f counts, none negative, and has %d",
			node.Variable.Name, entries, len(node.Counts))
	}
	if err := (Options{node.Smoothing.Method, node.Smoothing.Weight}).Validate(); err != nil {
		return fault.Input("variable %q: %w", node.Variable.Name, err)
	}
	return nil
}
