package drivers

import (
	"slices"

	"gonum.org/v1/gonum/mathext"
)

const (
	// priorRows shrinks a group's effect, as if it had that many more rows with none.
	priorRows = 4
	// nearlyAsWell is the part of the best gain that a plainer grouping must reach.
	nearlyAsWell = 0.85
)

// A fit is what one effect for each group of rows does for a residual.
type fit struct {
	grouping
	// plain is the coarsest grouping that does nearly as well.
	plain grouping
	// gain is the fall in the sum of squared errors, with each row held out from its own group's effect.
	gain float64
	// chance is that of so large a difference between the groups if there were none.
	chance float64
}

// byLevel adds up the searched rows' residuals.
func (s *Study) byLevel(levelOf []uint8, levels int, residuals []float64) []moments {
	sums := make([]moments, levels)
	for i, level := range levelOf {
		sums[level].add(s.rows[i], residuals[i])
	}
	return sums
}

// bestFit tries each of a column's groupings. The chance allows for that choice.
func (s *Study) bestFit(c *column, residuals []float64) fit {
	levels := s.byLevel(c.searched, len(c.levels), residuals)
	gains := make([]float64, len(c.groupings))
	best := fit{chance: 1}
	for i, g := range c.groupings {
		groups := g.gather(levels)
		gains[i] = heldOutGain(groups)
		best.chance = min(best.chance, s.chanceOf(groups)*float64(len(c.groupings)))
	}
	best.gain = slices.Max(gains)
	best.grouping = c.groupings[slices.Index(gains, best.gain)]
	enough := min(best.gain, nearlyAsWell*best.gain)
	best.plain = c.groupings[slices.IndexFunc(gains, func(gain float64) bool { return gain >= enough })]
	return best
}

// heldOutGain is leave-one-out cross-validation, which needs only the groups' sums.
//
// A group has the weight W and the sum S of its residuals, and one observation in it weighs u = V/W. Without an
// observation whose residual is r, the group's effect is e = (S − u·r)/D, where D = W + (priorRows − 1)·u. That
// observation's squared error falls by 2·r·e − e². With Q = Σ v·r², the group's falls add up to
//
//	2·(S² − Q)/D − ((W − 2u)·S² + u·Q)/D²
//
// This is exact where a group's observations weigh alike. For noise it is below zero on average.
func heldOutGain(groups []moments) (gain float64) {
	for _, g := range groups {
		if g.weight == 0 {
			continue
		}
		unit := g.variance / g.weight
		divisor := g.weight + (priorRows-1)*unit
		squared := g.sum * g.sum
		gain += 2*(squared-g.squares)/divisor - ((g.weight-2*unit)*squared+unit*g.squares)/(divisor*divisor)
	}
	return gain
}

// chanceOf is the p-value of a chi-squared test that every group's residuals have the same mean.
func (s *Study) chanceOf(groups []moments) float64 {
	whole := totalOf(groups)
	statistic, freedom := 0.0, -1.0
	for _, g := range groups {
		if noise := s.noise(g, whole); noise > 0 {
			excess := g.sum - g.weight*whole.mean()
			statistic += excess * excess / noise
			freedom++
		}
	}
	if freedom < 1 {
		return 1
	}
	return mathext.GammaIncRegComp(freedom/2, statistic/2)
}

// A term is one part of an additive model: an effect for each group of the searched rows.
type term struct {
	groupOf []uint8 // by row
	effects []float64
}

func newTerm(c *column, g grouping) *term {
	t := &term{groupOf: make([]uint8, len(c.searched)), effects: make([]float64, g.groups)}
	for i, level := range c.searched {
		t.groupOf[i] = g.groupOf[level]
	}
	return t
}

// refit sets a term's effects to suit what the other terms leave, and updates the residuals.
func (s *Study) refit(t *term, residuals []float64) {
	changes := make([]float64, len(t.effects))
	for group, m := range s.byLevel(t.groupOf, len(t.effects), residuals) {
		if m.weight > 0 {
			effect := (m.sum + m.weight*t.effects[group]) / (m.weight + priorRows*m.variance/m.weight)
			changes[group], t.effects[group] = effect-t.effects[group], effect
		}
	}
	for i, group := range t.groupOf {
		residuals[i] -= changes[group]
	}
}
