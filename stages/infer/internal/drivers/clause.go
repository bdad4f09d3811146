package drivers

import (
	"cmp"
	"math"
	"slices"
)

// bestClause returns the clause on a column that leaves the best part of some rows, with its net quality. The
// clause has no levels if the column does not divide the rows.
func (c *covering) bestClause(column *column, rows []int32) (best clause, quality float64) {
	levels := make([]moments, len(column.levels))
	for _, row := range rows {
		levels[column.searched[row]].add(c.rows[row], c.excess[row])
	}
	most := totalOf(levels).weight * (1 - 1e-9) // a clause must leave something out
	quality = math.Inf(-1)
	consider := func(members []int, m moments, length int) {
		if net := c.netQuality(m, length); m.weight > 0 && m.weight < most && net > quality {
			best, quality = clause{column, members, length}, net
		}
	}
	consider([]int{nullLevel}, levels[nullLevel], clauseLength)
	if column.isText() {
		column.eachSet(levels, consider)
	} else {
		eachRange(levels, consider)
	}
	best.levels = slices.Sorted(slices.Values(best.levels))
	return best, quality
}

// A visitor is shown a clause's levels, which it must not change, with their moments and the clause's length.
type visitor func(members []int, m moments, length int)

// eachRange visits each run of levels other than NULL.
func eachRange(levels []moments, visit visitor) {
	all := make([]int, len(levels))
	for i := range all {
		all[i] = i
	}
	for first := 1; first < len(levels); first++ {
		var run moments
		for last := first; last < len(levels); last++ {
			run.merge(levels[last])
			length := clauseLength
			if first > 1 && last < len(levels)-1 {
				length++
			}
			visit(all[first:last+1], run, length)
		}
	}
}

// eachSet visits the likeliest sets of categories: a few, gathered greedily, and all but the worst.
func (c *column) eachSet(levels []moments, visit visitor) {
	var named []int
	for level := 1; level < len(levels); level++ {
		if !c.levels[level].rest && levels[level].weight > 0 {
			named = append(named, level)
		}
	}
	if len(named) == 0 {
		return
	}
	worst := slices.MinFunc(named, func(a, b int) int { return cmp.Compare(levels[a].sum, levels[b].sum) })
	var chosen []int
	var set moments
	qualityWith := func(level int) float64 {
		both := set
		both.merge(levels[level])
		return qualityOf(both)
	}
	for len(chosen) < mostListed && len(named) > 0 {
		next := slices.MaxFunc(named, func(a, b int) int { return cmp.Compare(qualityWith(a), qualityWith(b)) })
		named = slices.DeleteFunc(named, func(level int) bool { return level == next })
		chosen = append(chosen, next)
		set.merge(levels[next])
		visit(chosen, set, clauseLength+len(chosen)-1)
	}
	var others []int
	var rest moments
	for level := 1; level < len(levels); level++ {
		if level != worst {
			others = append(others, level)
			rest.merge(levels[level])
		}
	}
	visit(others, rest, clauseLength+1)
}
