package boost

import (
	"cmp"
	"slices"
)

const (
	// ridge is the L2 penalty on a leaf's value.
	ridge = 3
	// leastLeafRows is about the fewest rows in a leaf. Rows are reckoned from their curvature, which saves counting.
	leastLeafRows = 10
	// featureShare is the chance that a split may use a feature.
	featureShare = 0.5
	// Categories are ranked as if each had categoryPrior more curvature. Those with fewer rows in the leaf than
	// leastCategoryRows are ranked as one.
	categoryPrior     = 10
	leastCategoryRows = 10
)

// A split sends some bins of a feature left. Its gain is twice the fall in the loss, to second order:
//
//	G_left² / (H_left + ridge) + G_right² / (H_right + ridge) − G² / (H + ridge)
type split struct {
	feature int
	bins    BinSet
	left    moments
	gain    float64
}

// A search looks for one leaf's best split.
type search struct {
	total moments
	// perRow is the mean curvature of the leaf's rows, and least is the curvature that each side must have.
	perRow, least float64
	// score is the first two terms of the best gain so far.
	score float64
	best  split
}

// improves takes a left side as the best if it is, and leaves the caller to say which bins make it up.
func (s *search) improves(left moments) bool {
	right := s.total.minus(left)
	a, b := left.h+ridge, right.h+ridge
	sum := left.g*left.g*b + right.g*right.g*a // the score times ab, which saves dividing for most splits
	if sum <= s.score*a*b || left.h < s.least || right.h < s.least {
		return false
	}
	s.score, s.best.left = sum/(a*b), left
	return true
}

// bestSplit returns a leaf's best split among a random share of the features. It has no gain if there is none.
func (g *grower) bestSplit(l *leaf) split {
	const leastCurvature = 1e-3 // so that no leaf is empty
	if l.depth == MaxDepth || len(l.train) < 2 || len(g.features) == 0 {
		return split{}
	}
	rows := float64(len(l.train)) * max(1, g.trainWeight/float64(len(g.train))) // a row of counts is many
	unsplit := l.total.g * l.total.g / (l.total.h + ridge)
	s := search{total: l.total, perRow: l.total.h / rows, score: unsplit}
	s.least = max(leastLeafRows*s.perRow, leastCurvature)
	certain := g.random.IntN(len(g.features))
	for i, feature := range g.features {
		if i != certain && g.random.Float64() >= featureShare {
			continue
		}
		bins := g.unpacked[:g.Features[feature].Size()]
		for bin := range bins {
			bins[bin] = l.histogram[i][bin].unpack(g.unit)
		}
		if g.Features[feature].Categorical {
			g.ranked = s.tryCategories(feature, bins, g.ranked[:0])
		} else {
			s.tryCuts(feature, bins)
		}
	}
	s.best.gain = s.score - unsplit
	return s.best
}

// tryCuts tries each cut of a number, with NULL on the left and, if any row has it, on the right.
func (s *search) tryCuts(feature int, bins []moments) {
	null := bins[NullBin]
	if s.improves(null) {
		s.takeRange(feature, NullBin, NullBin)
	}
	hasNull := null.h > s.perRow/100
	first, last := 0, 0
	var below moments
	for bin := FirstBin; bin < len(bins)-1; bin++ {
		below = below.plus(bins[bin])
		if s.improves(below.plus(null)) {
			first, last = NullBin, bin
		}
		if hasNull && s.improves(below) {
			first, last = FirstBin, bin
		}
	}
	if last > 0 {
		s.takeRange(feature, first, last)
	}
}

func (s *search) takeRange(feature, first, last int) {
	s.best.feature, s.best.bins = feature, BinSet{}
	for bin := first; bin <= last; bin++ {
		s.best.bins.Add(uint8(bin))
	}
}

// A rankedBin is a category with its leaf value, by which categories are put in order.
type rankedBin struct {
	bin   uint8
	value float64
}

// tryCategories orders the categories by their own values, and tries each cut of that order, since the best
// division is among those (Fisher, 1958). Thin categories go with the unlisted ones, and those always go right.
// It returns its scratch space.
func (s *search) tryCategories(feature int, bins []moments, ranked []rankedBin) []rankedBin {
	value := func(m moments) float64 { return m.g / (m.h + categoryPrior) }
	thin := s.total
	for bin, m := range bins {
		if bin != FirstBin && m.h >= leastCategoryRows*s.perRow {
			ranked = append(ranked, rankedBin{uint8(bin), value(m)})
			thin = thin.minus(m)
		}
	}
	ranked = append(ranked, rankedBin{FirstBin, value(thin)})
	slices.SortFunc(ranked, func(a, b rankedBin) int {
		if a.value != b.value {
			return cmp.Compare(a.value, b.value)
		}
		return cmp.Compare(a.bin, b.bin)
	})
	// Every cut leaves the thin categories on one side, so the other side is a run from one end of the order.
	for range 2 {
		var left moments
		taken := 0
		for i := 0; ranked[i].bin != FirstBin; i++ {
			left = left.plus(bins[ranked[i].bin])
			if s.improves(left) {
				taken = i + 1
			}
		}
		if taken > 0 {
			s.best.feature, s.best.bins = feature, BinSet{}
			for _, r := range ranked[:taken] {
				s.best.bins.Add(r.bin)
			}
		}
		slices.Reverse(ranked)
	}
	return ranked
}
