package smooth

import (
	"context"
	"math"
	"slices"
)

// Effort bounds the fitting of a log-linear model: rounds of so many steps, each round under a revised prior.
type Effort struct{ rounds, steps int }

// Thorough is enough that more changes no answer, and Quick enough to rank families.
var (
	Thorough = Effort{rounds: 3, steps: 15}
	Quick    = Effort{rounds: 2, steps: 8}
)

// A chosen weight is a power of two between these. The prior has seen the row that is left out, and would
// earn more weight than it deserves.
const minWeight, maxWeight = 0.5, 64.0

// A Prior is a first guess at each row of a family's table, from a model with few parameters.
type Prior struct {
	*Family
	table   []float64
	freedom float64 // the model's effective number of parameters
	// Work is what the guess took, in units of about a nanosecond.
	Work int64
}

// Marginal guesses the variable's own distribution for every row.
func (f *Family) Marginal() *Prior {
	table := slices.Repeat(f.shares(), len(f.counts)/f.width)
	return &Prior{Family: f, table: table, freedom: float64(f.width - 1), Work: int64(5 * len(f.counts))}
}

// LogLinear guesses from a regression of the variable on its parents. Once ctx ends, the guess is poor.
func (f *Family) LogLinear(ctx context.Context, effort Effort) *Prior {
	if len(f.parents) == 0 || f.width == 1 {
		return f.Marginal()
	}
	model := newLogLinear(f)
	p := &Prior{Family: f, freedom: model.train(ctx, effort)}
	p.table = model.table()
	// Mixing in the marginal, with the weight of one row, keeps the model from calling anything
	// far rarer than the counts can show.
	share, shares := 1/(sum(f.marginal)+2), f.shares()
	for row := range slices.Chunk(p.table, f.width) {
		scale(row, 1-share)
		addScaled(row, share, shares)
	}
	p.Work = int64((model.passes+10)*model.passWork() + 10*len(f.counts))
	return p
}

// BestWeight returns the prior's weight under which each counted row is likeliest when it is left out, and
// the sum of the logs of those likelihoods: Σ n ln((n − 1 + weight × prior) / (total − 1 + weight)).
func (p *Prior) BestWeight() (best, bestSum float64) {
	bestSum = math.Inf(-1)
	for weight := maxWeight; weight >= minWeight; weight /= 2 {
		logSum := 0.0
		for _, row := range p.seen {
			for y, n := range row.counts {
				if n > 0 {
					leftOut := (float64(n-1) + weight*p.table[row.index*p.width+y]) / (row.total - 1 + weight)
					logSum += float64(n) * math.Log(leftOut)
				}
			}
		}
		if logSum < bestSum-1e-6 {
			break
		}
		if logSum > bestSum+1e-6 {
			best, bestSum = weight, logSum
		}
	}
	return best, bestSum
}

// LogLikelihood estimates the log-likelihood of as many new rows as were counted. It is BestWeight's sum, less
//
//	the prior's effective parameters × the mean over the table's seen rows of weight / (total − 1 + weight)
//
// The prior was fitted with the row that is left out, which flatters that sum. Akaike's correction takes off one
// nat a parameter, and the second factor scales it by the prior's share in the estimate.
func (p *Prior) LogLikelihood() float64 {
	weight, leftOut := p.BestWeight()
	priorShares := 0.0
	for _, row := range p.seen {
		priorShares += weight / (row.total - 1 + weight)
	}
	return leftOut - p.freedom*priorShares/float64(max(len(p.seen), 1))
}

// Expected returns the table that leans on the prior most, whose errors on the counted rows are nearest to
// those on new ones.
func (p *Prior) Expected() []float64 { return p.Posterior(maxWeight) }

// Posterior returns the table that the counts give under a prior of some weight.
func (p *Prior) Posterior(weight float64) []float64 {
	table := slices.Clone(p.table)
	for _, row := range p.seen {
		for y, n := range row.counts {
			table[row.index*p.width+y] = (float64(n) + weight*table[row.index*p.width+y]) / (row.total + weight)
		}
	}
	return table
}
