// Package fit turns counts into probability tables.
package fit

import (
	"context"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// Options says how to smooth. The zero value lets each node's counts choose.
type Options struct {
	// Weight is how many rows the prior is worth in each row of a table.
	Weight float64 `json:"weight,omitempty" yaml:"weight,omitempty"`
}

// Validate reports every fault in the options.
func (o Options) Validate() error {
	if !(o.Weight >= 0) || math.IsInf(o.Weight, 0) {
		return fault.Input("the smoothing weight is %v; it must be above 0", o.Weight)
	}
	return nil
}

// Network fits a table to each node's counts. No probability is zero.
func Network(ctx context.Context, counts *arrowbn.Counts, o Options) (*arrowbn.Network, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	nodes := slices.Clone(counts.Nodes)
	err := parallel.For(ctx, len(nodes), func(_, i int) error {
		node := &nodes[i]
		if node.Smoothing.Method == "" {
			node.Smoothing = arrowbn.Smoothing{Method: "marginal", Weight: o.Weight}
			if o.Weight == 0 {
				node.Smoothing.Weight = 4
			}
		}
		size := len(node.Variable.States)
		prior, total := make([]float64, size), 0.5*float64(size)
		for j, n := range node.Counts {
			prior[j%size] += float64(n)
			total += float64(n)
		}
		for row := range slices.Chunk(node.Counts, size) {
			rows := node.Smoothing.Weight
			for _, n := range row {
				rows += float64(n)
			}
			for s, n := range row {
				node.Probabilities = append(node.Probabilities, (float64(n)+node.Smoothing.Weight*(prior[s]+0.5)/total)/rows)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return arrowbn.NewNetwork(nodes)
}
