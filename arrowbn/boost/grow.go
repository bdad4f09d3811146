package boost

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

const (
	// maxTreeFeatures bounds the features that one tree may use, and so the time and memory that it takes.
	maxTreeFeatures = 128
	// maxStep bounds a leaf's value. Where an outcome is rare, the curvature is small and Newton's step overshoots.
	maxStep = 1
	// lanes is how many features are counted in one pass over a leaf's rows, so that their additions overlap.
	lanes = 4
	// parallelRows is the size from which a leaf is worth counting on several threads.
	parallelRows = 20_000
)

// moments are sums of the loss's gradient and curvature.
type moments struct{ g, h float64 }

func (m moments) plus(n moments) moments  { return moments{m.g + n.g, m.h + n.h} }
func (m moments) minus(n moments) moments { return moments{m.g - n.g, m.h - n.h} }

// packed is moments as two whole numbers, the gradient in the high 32 bits and the curvature in the low. One
// addition then adds both, and exactly.
type packed int64

func (p packed) unpack(unit moments) moments {
	return moments{float64(p>>32) * unit.g, float64(uint32(p)) * unit.h}
}

// A histogram has the moments of each bin, for each of a tree's features.
type histogram [][256]packed

// A grower grows trees on one set of rows.
type grower struct {
	*Data
	settings
	weights []float64
	random  *rand.Rand
	// train has the rows to learn from, and own those that only follow the splits. Both rise.
	train, own  []int32
	trainWeight float64
	// gradients has each training row's moments, as multiples of unit.
	gradients []packed
	unit      moments

	// features are those of the tree being grown.
	features []int
	// The rest is scratch space.
	rows, overflow []int32
	spare          []histogram
	ranked         []rankedBin
	unpacked       [256]moments
}

// A leaf is a node that may yet be split.
type leaf struct {
	node, depth int
	train, own  []int32
	total       moments
	histogram   histogram
	best        split
}

// grow grows a tree, always splitting the leaf that gains most. It returns the leaves with their rows.
func (g *grower) grow(ctx context.Context) (Tree, []*leaf, error) {
	g.chooseFeatures()
	g.rows = append(append(g.rows[:0], g.train...), g.own...)
	root := &leaf{train: g.rows[:len(g.train)], own: g.rows[len(g.train):]}
	var total packed
	for _, row := range root.train {
		total += g.gradients[row]
	}
	root.total = total.unpack(g.unit)
	if err := g.count(ctx, root); err != nil {
		return nil, nil, err
	}
	root.best = g.bestSplit(root)
	tree, leaves := Tree{{}}, []*leaf{root}
	for len(leaves) < g.leaves {
		at := 0
		for i, l := range leaves {
			if l.best.gain > leaves[at].best.gain {
				at = i
			}
		}
		parent := leaves[at]
		if parent.best.gain <= 0 {
			break
		}
		left, right, err := g.divide(ctx, parent)
		if err != nil {
			return nil, nil, err
		}
		left.node, right.node = len(tree), len(tree)+1
		tree[parent.node] = Node{Left: left.node, Feature: parent.best.feature, Bins: parent.best.bins}
		tree = append(tree, Node{}, Node{})
		leaves[at] = left
		leaves = append(leaves, right)
	}
	g.finish(tree, leaves)
	return tree, leaves, nil
}

// chooseFeatures draws a tree's features, in rising order.
func (g *grower) chooseFeatures() {
	g.features = g.random.Perm(len(g.Features))[:min(len(g.Features), maxTreeFeatures)]
	slices.Sort(g.features)
}

// finish sets the leaves' values by one Newton step, and every node's share.
func (g *grower) finish(tree Tree, leaves []*leaf) {
	for _, l := range leaves {
		weight := float64(len(l.train))
		if g.Weights != nil {
			weight = 0
			for _, row := range l.train {
				weight += g.weights[row]
			}
		}
		step := -g.rate * l.total.g / (l.total.h + ridge)
		tree[l.node] = Node{Value: min(max(step, -maxStep), maxStep), Share: weight / g.trainWeight}
		g.spare = append(g.spare, l.histogram)
	}
	for i, node := range slices.Backward(tree) {
		if node.Left != 0 {
			tree[i].Share = tree[node.Left].Share + tree[node.Left+1].Share
		}
	}
}

// divide splits a leaf. Only the smaller child is counted: the other's histogram is what remains of the parent's.
func (g *grower) divide(ctx context.Context, parent *leaf) (left, right *leaf, err error) {
	left = &leaf{depth: parent.depth + 1, total: parent.best.left}
	right = &leaf{depth: parent.depth + 1, total: parent.total.minus(parent.best.left)}
	left.train, right.train = g.partition(parent.train, &parent.best)
	left.own, right.own = g.partition(parent.own, &parent.best)
	small, large := left, right
	if len(small.train) > len(large.train) {
		small, large = right, left
	}
	if err := g.count(ctx, small); err != nil {
		return nil, nil, err
	}
	large.histogram = parent.histogram
	for i, feature := range g.features {
		from := &large.histogram[i]
		for bin, m := range small.histogram[i][:g.Features[feature].Size()] {
			from[bin] -= m
		}
	}
	left.best, right.best = g.bestSplit(left), g.bestSplit(right)
	return left, right, nil
}

// partition puts the rows that go left first, and keeps the order of each side. It writes each row to both sides
// and advances one, since a branch on the row's bin would often be mispredicted.
func (g *grower) partition(rows []int32, s *split) (left, right []int32) {
	g.overflow = slices.Grow(g.overflow[:0], len(rows))[:len(rows)]
	overflow, bins := g.overflow, g.Bins[s.feature]
	lefts := 0
	for i, row := range rows {
		rows[lefts], overflow[i-lefts] = row, row
		bin := bins[row]
		lefts += int(s.bins[bin/64] >> (bin % 64) & 1)
	}
	copy(rows[lefts:], overflow)
	return rows[:lefts], rows[lefts:]
}

// count gives a leaf its histogram.
func (g *grower) count(ctx context.Context, l *leaf) error {
	passes := (len(g.features) + lanes - 1) / lanes
	if last := len(g.spare) - 1; last >= 0 {
		l.histogram, g.spare = g.spare[last], g.spare[:last]
	} else {
		l.histogram = make(histogram, passes*lanes)
	}
	if len(l.train) >= parallelRows && parallel.Workers() > g.members {
		return parallel.For(ctx, passes, func(_, pass int) error {
			g.countLanes(l, pass*lanes)
			return nil
		})
	}
	for pass := range passes {
		g.countLanes(l, pass*lanes)
	}
	return nil
}

// countLanes counts the features from first on. Lanes beyond the last feature count it again, and are never read.
func (g *grower) countLanes(l *leaf, first int) {
	gradients := g.gradients
	lane := func(i int) (*[256]packed, []uint8) {
		feature := g.features[min(first+i, len(g.features)-1)]
		sums := &l.histogram[first+i]
		clear(sums[:g.Features[feature].Size()])
		return sums, g.Bins[feature]
	}
	sums0, bins0 := lane(0)
	sums1, bins1 := lane(1)
	sums2, bins2 := lane(2)
	sums3, bins3 := lane(3)
	// With one length for all, a row's index is checked once.
	bins0, bins1 = bins0[:len(gradients)], bins1[:len(gradients)]
	bins2, bins3 = bins2[:len(gradients)], bins3[:len(gradients)]
	for _, row := range l.train {
		m := gradients[row]
		sums0[bins0[row]] += m
		sums1[bins1[row]] += m
		sums2[bins2[row]] += m
		sums3[bins3[row]] += m
	}
}
