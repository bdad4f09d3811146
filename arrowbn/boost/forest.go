// Package boost learns gradient-boosted decision trees for a yes-or-no outcome, and evaluates them.
//
// Values are first put into at most 256 bins a feature, so that a split is a set of bins, and the best one is found
// from a histogram. [Train] learns a [Forest], [Forest.Compile] makes it quick to evaluate, and [Forest.Shapley]
// shares out one row's log-odds. Nothing depends on the number of threads.
package boost

import "math"

// MaxLeaves and MaxDepth bound a tree. A Predictor holds a tree's leaves in 32 bits, and Shapley is exact to this depth.
const (
	MaxLeaves = 32
	MaxDepth  = 16
)

// A Forest gives a row's log-odds: the intercept, plus the value of the leaf that the row reaches in each tree.
type Forest struct {
	Features  []Feature
	Intercept float64
	Trees     []Tree
}

// A Tree lists its nodes, the root first and each child after its parent.
type Tree []Node

// A Node is a split or a leaf.
type Node struct {
	// Left is the index of the left child, which the right one follows. It is 0 in a leaf.
	Left int
	// A row goes left if its bin of the Feature is in Bins.
	Feature int
	Bins    BinSet
	// Value is a leaf's log-odds, and Share the part of the training rows' weight that reached the node.
	Value, Share float64
}

// A BinSet is a set of one feature's bins.
type BinSet [4]uint64

// Add puts a bin in the set.
func (s *BinSet) Add(bin uint8) { s[bin/64] |= 1 << (bin % 64) }

// Has reports whether a bin is in the set.
func (s *BinSet) Has(bin uint8) bool { return s[bin/64]>>(bin%64)&1 == 1 }

// Logistic turns log-odds into a probability.
func Logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

// LogOdds is the inverse of Logistic, but takes no probability as nearer to 0 or 1 than a millionth.
func LogOdds(p float64) float64 {
	const least = 1e-6
	p = min(max(p, least), 1-least)
	return math.Log(p / (1 - p))
}

// LogLoss is -ln of the probability that some log-odds give to what happened.
func LogLoss(logOdds float64, hit bool) float64 {
	if hit {
		logOdds = -logOdds
	}
	return max(logOdds, 0) + math.Log1p(math.Exp(-math.Abs(logOdds)))
}
