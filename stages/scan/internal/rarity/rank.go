package rarity

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const (
	// rareShare is the most of the table's rows that one order may count as rare.
	rareShare = 0.05
	// ordinary multiplies the rank of a value that is no outlier. Every column has two ends and a least common
	// value, and in a wide table those would otherwise crowd out the few real outliers.
	ordinary = 8
	// A category is an outlier if it has under this part of an even share of the rows.
	outlyingShare = 1.0 / 8
	// A number is an outlier if it lies this many interquartile ranges beyond a quartile: Tukey's far fences.
	fenceRanges = 3
	// Numbers with at most this many values may be codes, so they are also ranked as categories are.
	mostCodes = 255
	// A state is rare under its parents if it has at most this share of their rows.
	rareInContext = 0.01
	// mostContexts bounds the rare cells of one family, which an engine may have to list in SQL.
	mostContexts = 1024
)

// A group is rows that are equally rare. Its rank is infinite if they are not rare at all.
type group struct {
	rows, rank float64
}

// A ranking has the groups of one node.
type ranking struct {
	cells []group // one for each of the variable's cells
	null  group
	// contexts has the rare cells of the family's table, by their index in it.
	contexts map[int]group
	// indexes lists the keys of contexts in a fixed order.
	indexes []int
}

func rankNode(node arrowbn.Node, total float64) ranking {
	v := node.Variable
	r := ranking{cells: make([]group, len(v.Cells)), null: group{rank: math.Inf(1)}}
	for i, cell := range v.Cells {
		r.cells[i] = group{rows: float64(cell.Count), rank: math.Inf(1)}
	}
	if null := v.NullState(); null >= 0 {
		r.null.rows = float64(v.States[null].Count)
		r.null.lower(r.null.rows, true, total)
	}
	if v.Kind != arrowbn.Text && len(v.Cells) > 0 {
		r.rankTails(v.Cells, total)
	}
	if v.Kind == arrowbn.Text || len(v.Cells) <= mostCodes {
		r.rankCategories(v.Cells, total)
	}
	if len(node.Parents) > 0 {
		r.rankContexts(node, total)
	}
	return r
}

// lower gives the group a rank in one more order, where so many rows are at least as rare as its own.
func (g *group) lower(asRare float64, outlier bool, total float64) {
	if asRare > rareShare*total {
		return
	}
	if !outlier {
		asRare *= ordinary
	}
	g.rank = min(g.rank, max(asRare, 1))
}

// rankTails orders numbers from each end.
func (r *ranking) rankTails(cells []arrowbn.Cell, total float64) {
	var rows float64
	for _, g := range r.cells {
		rows += g.rows
	}
	var below, firstQuartile, thirdQuartile float64
	for i, cell := range cells {
		if below <= rows/4 {
			firstQuartile = cell.Low
		}
		if below <= rows*3/4 {
			thirdQuartile = cell.High
		}
		below += r.cells[i].rows
	}
	fence := fenceRanges * (thirdQuartile - firstQuartile)
	below = 0
	for i, cell := range cells {
		g := &r.cells[i]
		g.lower(below+g.rows, cell.Low < firstQuartile-fence, total)
		g.lower(rows-below, cell.High > thirdQuartile+fence, total)
		below += g.rows
	}
}

// rankCategories orders values from the least common. Those with no cell of their own come first.
func (r *ranking) rankCategories(cells []arrowbn.Cell, total float64) {
	order := make([]int, len(cells))
	for i := range order {
		order[i] = i
	}
	each := func(i int) float64 {
		if cells[i].Rest {
			return 0
		}
		return r.cells[i].rows
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(each(a), each(b)) })
	evenShare := (total - r.null.rows) / float64(len(cells))
	var asRare float64
	for _, i := range order {
		asRare += r.cells[i].rows
		r.cells[i].lower(asRare, each(i) < outlyingShare*evenShare, total)
	}
}

// rankContexts orders the cells of a family's table by their share of the rows that have the same parents' states.
// It takes those whose state is far rarer there than in the table as a whole: the failures of one good plant,
// where others fail often.
func (r *ranking) rankContexts(node arrowbn.Node, total float64) {
	states := node.Variable.States
	shares := map[int]float64{}
	for start := 0; start < len(node.Counts); start += len(states) {
		counts := node.Counts[start : start+len(states)]
		var rows int64
		for _, count := range counts {
			rows += count
		}
		for state, count := range counts {
			share := float64(count) / float64(max(rows, 1))
			usual := float64(states[state].Count) / total
			if count > 0 && share <= rareInContext && share < outlyingShare*usual {
				shares[start+state] = share
				r.indexes = append(r.indexes, start+state)
			}
		}
	}
	slices.SortStableFunc(r.indexes, func(a, b int) int { return cmp.Compare(shares[a], shares[b]) })
	r.indexes = r.indexes[:min(len(r.indexes), mostContexts)]
	r.contexts = map[int]group{}
	var asRare float64
	for _, index := range r.indexes {
		g := group{rows: float64(node.Counts[index]), rank: math.Inf(1)}
		asRare += g.rows
		g.lower(asRare, false, total)
		r.contexts[index] = g
	}
}

// rare lists the groups that have a rank.
func (r *ranking) rare() []group {
	groups := append(slices.Clone(r.cells), r.null)
	for _, index := range r.indexes {
		groups = append(groups, r.contexts[index])
	}
	return slices.DeleteFunc(groups, func(g group) bool { return math.IsInf(g.rank, 1) })
}
