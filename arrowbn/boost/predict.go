package boost

import (
	"math"
	"math/bits"
	"slices"
)

// blockTrees is how many trees are evaluated at once: two in each word of a mask.
const blockTrees = 8

// A mask has a bit for each leaf of a block's trees, from left to right.
type mask [blockTrees / 2]uint64

// A Predictor evaluates a forest without walking its trees. It is safe for concurrent use.
//
// A split that sends a row right rules out the leaves on its left, and the row's leaf is the first that no split
// rules out (the QuickScorer method). What a feature's splits rule out depends only on the row's bin. So a block of
// trees takes one look-up for each feature that it uses, and no branch.
type Predictor struct {
	intercept float64
	features  int
	blocks    []block
}

type block struct {
	lookups []lookup
	// possible has, for each bin of each lookup's feature, the leaves that remain possible.
	possible []mask
	values   [blockTrees][MaxLeaves + 1]float64 // the last is never reached, and saves a bounds check
}

// A lookup is a feature, and the place of its first bin in a block's masks.
type lookup struct{ feature, first int }

// Compile returns the forest's predictor.
func (f *Forest) Compile() *Predictor {
	p := &Predictor{intercept: f.Intercept, features: len(f.Features)}
	for trees := range slices.Chunk(f.Trees, blockTrees) {
		var b block
		for place, tree := range trees {
			b.add(f.Features, tree, place, 0, 0)
		}
		p.blocks = append(p.blocks, b)
	}
	return p
}

// add enters the subtree under a node, whose leaves are numbered from first. It returns the number after its last.
func (b *block) add(features []Feature, tree Tree, place, node, first int) int {
	n := &tree[node]
	if n.Left == 0 {
		b.values[place][first] = n.Value
		return first + 1
	}
	middle := b.add(features, tree, place, n.Left, first)
	at := slices.IndexFunc(b.lookups, func(l lookup) bool { return l.feature == n.Feature })
	size := features[n.Feature].Size()
	if at < 0 {
		all := mask{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
		at = len(b.lookups)
		b.lookups = append(b.lookups, lookup{n.Feature, len(b.possible)})
		b.possible = append(b.possible, slices.Repeat([]mask{all}, size)...)
	}
	leftLeaves := (uint64(1)<<middle - uint64(1)<<first) << (MaxLeaves * (place % 2))
	for bin := range size {
		if !n.Bins.Has(uint8(bin)) {
			b.possible[b.lookups[at].first+bin][place/2] &^= leftLeaves
		}
	}
	return b.add(features, tree, place, n.Left+1, middle)
}

// LogOdds fills out with the log-odds of the first rows. bins has a slice for each feature, with each row's bin.
func (p *Predictor) LogOdds(bins [][]uint8, out []float64) {
	const chunkRows = 1024 // whose bins stay in the cache while the blocks pass through it
	byRow := make([]uint8, min(chunkRows, len(out))*p.features)
	for from := 0; from < len(out); from += chunkRows {
		sums := out[from:min(from+chunkRows, len(out))]
		for feature := range p.features {
			for i, bin := range bins[feature][from:][:len(sums)] {
				byRow[i*p.features+feature] = bin
			}
		}
		for i := range sums {
			sums[i] = p.intercept
		}
		for b := range p.blocks {
			for i := range sums {
				sums[i] += p.blocks[b].sum(byRow[i*p.features:])
			}
		}
	}
}

// sum adds up the leaves that a row of bins reaches. The mask's words are kept apart, so as to stay in registers.
func (b *block) sum(row []uint8) float64 {
	var m0, m1, m2, m3 uint64 = math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64
	masks := b.possible
	for _, l := range b.lookups {
		possible := &masks[l.first+int(row[l.feature])]
		m0 &= possible[0]
		m1 &= possible[1]
		m2 &= possible[2]
		m3 &= possible[3]
	}
	return (b.pair(0, m0) + b.pair(2, m1)) + (b.pair(4, m2) + b.pair(6, m3))
}

// pair adds up the first possible leaves of two trees.
func (b *block) pair(place int, leaves uint64) float64 {
	return b.values[place][bits.TrailingZeros32(uint32(leaves))] +
		b.values[place+1][bits.TrailingZeros32(uint32(leaves>>MaxLeaves))]
}
