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
	blocks    []block
}

type block struct {
	lookups []lookup
	values  [blockTrees][MaxLeaves + 1]float64 // the last is never reached, and saves a bounds check
}

// A lookup has, for each of a feature's bins, the leaves that remain possible.
type lookup struct {
	feature  int
	possible []mask
}

// Compile returns the forest's predictor.
func (f *Forest) Compile() *Predictor {
	p := &Predictor{intercept: f.Intercept}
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
	if at < 0 {
		all := mask{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
		at = len(b.lookups)
		b.lookups = append(b.lookups, lookup{n.Feature, slices.Repeat([]mask{all}, features[n.Feature].Size())})
	}
	leftLeaves := (uint64(1)<<middle - uint64(1)<<first) << (MaxLeaves * (place % 2))
	for bin := range b.lookups[at].possible {
		if !n.Bins.Has(uint8(bin)) {
			b.lookups[at].possible[bin][place/2] &^= leftLeaves
		}
	}
	return b.add(features, tree, place, n.Left+1, middle)
}

// LogOdds fills out with the log-odds of the first rows. bins has a slice for each feature, with each row's bin.
func (p *Predictor) LogOdds(bins [][]uint8, out []float64) {
	var masks [512]mask
	for from := 0; from < len(out); from += len(masks) {
		sums := out[from:min(from+len(masks), len(out))]
		for i := range sums {
			sums[i] = p.intercept
		}
		for i := range p.blocks {
			p.blocks[i].addLeaves(bins, from, masks[:len(sums)], sums)
		}
	}
}

func (b *block) addLeaves(bins [][]uint8, from int, masks []mask, sums []float64) {
	for i := range masks {
		masks[i] = mask{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
	}
	for _, l := range b.lookups {
		for i, bin := range bins[l.feature][from:][:len(masks)] {
			m, possible := &masks[i], &l.possible[bin]
			m[0] &= possible[0]
			m[1] &= possible[1]
			m[2] &= possible[2]
			m[3] &= possible[3]
		}
	}
	for i := range masks {
		sum := 0.0
		for word, leaves := range &masks[i] {
			sum += b.values[2*word][bits.TrailingZeros32(uint32(leaves))] +
				b.values[2*word+1][bits.TrailingZeros32(uint32(leaves>>MaxLeaves))]
		}
		sums[i] += sum
	}
}
