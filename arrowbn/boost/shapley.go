package boost

import "slices"

// The eight-point Gauss-Legendre rule on [0, 1], which is exact for a polynomial of degree below MaxDepth.
var (
	points = curve{
		0.019855071751231912, 0.10166676129318664, 0.2372337950418355, 0.4082826787521751,
		0.5917173212478248, 0.7627662049581645, 0.8983332387068134, 0.9801449282487681,
	}
	pointWeights = curve{
		0.05061426814518813, 0.11119051722668724, 0.15685332293894363, 0.181341891689181,
		0.181341891689181, 0.15685332293894363, 0.11119051722668724, 0.05061426814518813,
	}
)

// A curve is a polynomial's values at the points.
type curve [MaxDepth / 2]float64

// Baseline returns the mean log-odds of the training rows.
func (f *Forest) Baseline() float64 {
	baseline := f.Intercept
	for _, tree := range f.Trees {
		for _, node := range tree {
			baseline += node.Value * node.Share
		}
	}
	return baseline
}

// Shapley returns each feature's exact Shapley value for a row of bins. They add up to its log-odds less Baseline.
//
// The game is TreeSHAP's: at a split on an unknown feature, a row goes both ways as the training rows did. Let z_j
// be the share of rows that a leaf's splits on feature j let through, and o_j be 1 if they let this row through and
// otherwise 0. A leaf of value v then gives feature i
//
//	v (o_i − z_i) ∫₀¹ Π_{j≠i} (z_j (1 − t) + o_j t) dt
//
// One walk of each tree carries the product down and the sum over the leaves up, at the points of the rule.
func (f *Forest) Shapley(bins []uint8) []float64 {
	w := shapleyWalk{
		bins:     bins,
		values:   make([]float64, len(f.Features)),
		passages: slices.Repeat([]passage{{1, 1}}, len(f.Features)),
	}
	for _, tree := range f.Trees {
		w.visit(tree, 0, &pointWeights)
	}
	return w.values
}

// A passage is z and o for the splits on one feature from the root down to a node.
type passage struct{ z, o float64 }

type shapleyWalk struct {
	bins     []uint8
	values   []float64
	passages []passage
}

// visit returns the sum, over the leaves under a node, of their values times their products.
func (w *shapleyWalk) visit(tree Tree, node int, product *curve) (sum curve) {
	n := &tree[node]
	if n.Left == 0 {
		for i := range sum {
			sum[i] = n.Value * product[i]
		}
		return sum
	}
	above := w.passages[n.Feature]
	for child := n.Left; child <= n.Left+1; child++ {
		here := passage{above.z * tree[child].Share / n.Share, above.o}
		if n.Bins.Has(w.bins[n.Feature]) != (child == n.Left) {
			here.o = 0
		}
		// A later split on a feature replaces the earlier one's factor, and its term in the feature's value.
		var next, change curve
		for i, t := range &points {
			now, before := here.z+(here.o-here.z)*t, above.z+(above.o-above.z)*t
			inverse := 1 / (now * before)
			next[i] = product[i] * now * now * inverse
			change[i] = ((here.o-here.z)*before - (above.o-above.z)*now) * inverse
		}
		w.passages[n.Feature] = here
		below := w.visit(tree, child, &next)
		for i := range below {
			w.values[n.Feature] += below[i] * change[i]
			sum[i] += below[i]
		}
	}
	w.passages[n.Feature] = above
	return sum
}
