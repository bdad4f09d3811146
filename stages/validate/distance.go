package validate

import "math"

// distance compares two tables of counts row by row, each row having size states. It is the likelihood-ratio
// statistic G, less its mean under no change, over the harmonic size of the two samples. For a small change
// that is the population stability index. It is zero where chance explains G.
//
// Pearson's χ² would not do: in a small table, one row in a rare state takes it past any limit.
func distance(before, after []int64, size int) float64 {
	// A nightly job makes thousands of these tests. Chance passes this margin about once in 50,000.
	const deviations, allowance = 4, 12
	var excess, variance, weight float64
	for row := 0; row < len(before); row += size {
		var old, fresh float64
		for s := range size {
			old, fresh = old+float64(before[row+s]), fresh+float64(after[row+s])
		}
		if old == 0 || fresh == 0 {
			continue
		}
		for s := range size {
			c := stateCounts{total: float64(before[row+s] + after[row+s]), fresh: fresh, rows: old + fresh}
			mean, spread := c.chance()
			excess, variance = excess+c.deviance(float64(after[row+s]))-mean, variance+spread
		}
		weight += old * fresh / (old + fresh)
	}
	if excess <= deviations*math.Sqrt(variance)+allowance {
		return 0
	}
	return excess / weight
}

// stateCounts says that of some rows, so many are fresh, and a total are in one state.
type stateCounts struct{ total, fresh, rows float64 }

// deviance is the state's part of G, if so many of its rows are fresh.
func (c stateCounts) deviance(fresh float64) float64 {
	term := func(seen, expected float64) float64 {
		if seen == 0 {
			return 0
		}
		return 2 * seen * math.Log(seen/expected)
	}
	return term(fresh, c.total*c.fresh/c.rows) + term(c.total-fresh, c.total*(c.rows-c.fresh)/c.rows)
}

// chance returns the deviance's mean and variance when the fresh rows are a random draw from all the rows.
// The variance is never put below χ²'s, which allows for the states' moving together.
func (c stateCounts) chance() (mean, variance float64) {
	if c.total == 0 || c.total == c.rows {
		return 0, 0
	}
	expected := c.total * c.fresh / c.rows
	spread := expected * (1 - c.total/c.rows) * (c.rows - c.fresh) / (c.rows - 1)
	const plenty = 25 // from this variance of the count on, χ² is close enough
	if spread > plenty {
		mean = (c.rows - c.total) / (c.rows - 1)
		return mean, 2 * mean
	}
	// The count is hypergeometric. Each chance follows from the one before.
	reach := 8 + 6*math.Sqrt(spread)
	first, last := max(0, c.total+c.fresh-c.rows, math.Floor(expected-reach)), min(c.total, c.fresh, expected+reach)
	var sum, squares float64
	for k, p := first, 1.0; k <= last; k++ {
		d := c.deviance(k)
		sum, mean, squares = sum+p, mean+p*d, squares+p*d*d
		p *= (c.total - k) * (c.fresh - k) / ((k + 1) * (c.rows - c.total - c.fresh + k + 1))
	}
	mean /= sum
	return mean, max(squares/sum-mean*mean, 2*mean)
}
