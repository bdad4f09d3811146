package infer

import (
	"cmp"
	"math"
	"slices"
)

// A histogram is a distribution of numbers: the kept rows' values in one group, or the network's. Its bars are in
// rising order, and each weighs more than zero.
type histogram []bar

// A bar is one value. For kept rows, weight and variance are those of their rowset.Sum.
type bar struct {
	value, weight, variance float64
}

func (h histogram) weight() (total float64) {
	for _, b := range h {
		total += b.weight
	}
	return total
}

// variance is that of the weighted count of the rows.
func (h histogram) variance() (total float64) {
	for _, b := range h {
		total += b.variance
	}
	return total
}

// rows is Kish's effective sample size, which is the number of rows if they have no weights.
func (h histogram) rows() float64 {
	if len(h) == 0 {
		return 0
	}
	weight := h.weight()
	return weight * weight / h.variance()
}

// sum adds up the values. It carries each addition's rounding error along (Neumaier's method), so that a sum of
// prices comes out in whole cents.
func (h histogram) sum() float64 {
	var total, lost float64
	for _, b := range h {
		term := float64(b.value * b.weight)
		next := total + term
		if math.Abs(total) >= math.Abs(term) {
			lost += (total - next) + term
		} else {
			lost += (term - next) + total
		}
		total = next
	}
	return total + lost
}

func (h histogram) least() float64    { return h[0].value }
func (h histogram) greatest() float64 { return h[len(h)-1].value }

// mean stays between the least and the greatest value, whatever is lost in rounding.
func (h histogram) mean() float64 {
	var total, weight float64
	for _, b := range h {
		total += float64(b.value * b.weight)
		weight += b.weight
	}
	return within(total/weight, h.least(), h.greatest())
}

// spread is the mean squared distance of the values from a centre.
func (h histogram) spread(centre float64) float64 {
	var total, weight float64
	for _, b := range h {
		total += b.weight * (b.value - centre) * (b.value - centre)
		weight += b.weight
	}
	return total / weight
}

// squaredError is the variance of the rows' weighted mean, as the rows themselves show it.
func (h histogram) squaredError(mean float64) (total float64) {
	for _, b := range h {
		total += b.variance * (b.value - mean) * (b.value - mean)
	}
	weight := h.weight()
	return total / (weight * weight)
}

// reaching returns the least value up to which the bars weigh more than some weight.
func (h histogram) reaching(weight float64) float64 {
	below := 0.0
	for _, b := range h {
		below += b.weight
		if below > weight {
			return b.value
		}
	}
	return h.greatest()
}

// quantile returns the value that has a share of the weight below it.
func (h histogram) quantile(level float64) float64 { return h.reaching(level * h.weight()) }

// quantileOfRows is SQL's quantile_cont, which interpolates between the two rows beside the rank level·(rows - 1).
// Weights other than counts give the rows no ranks, and then it is the plain quantile.
func (h histogram) quantileOfRows(level float64) float64 {
	if h.variance() != h.weight() {
		return h.quantile(level)
	}
	rank := level * max(0, h.weight()-1)
	before := math.Floor(rank)
	low, high := h.reaching(before), h.reaching(before+1)
	return low + (high-low)*(rank-before)
}

// mixed returns both histograms as one, in which the other has a share of the weight.
func (h histogram) mixed(other histogram, share float64) histogram {
	both := slices.Concat(h.scaledTo(1-share), other.scaledTo(share))
	both.sort()
	return both
}

func (h histogram) sort() {
	slices.SortStableFunc(h, func(a, b bar) int { return cmp.Compare(a.value, b.value) })
}

func (h histogram) scaledTo(weight float64) histogram {
	if weight == 0 {
		return nil
	}
	scaled, factor := slices.Clone(h), weight/h.weight()
	for i := range scaled {
		scaled[i].weight *= factor
	}
	return scaled
}
