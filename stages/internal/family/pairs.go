package family

import "slices"

// maxPairsEntries bounds the table of a group of variables whose pairs are counted together.
const maxPairsEntries = 256

// ScorePairs scores and caches every variable with every other as its one parent, as a search from no edges would
// ask. A pass over the rows costs no more for a few variables together than for one, so this takes fewer passes.
// It does nothing where the rows are so few that the passes cost less than the larger tables.
func (c *Criterion) ScorePairs() {
	r := c.rows
	rest := r.bySize()
	if len(rest) == 0 || len(r.weights) < maxPairsEntries*panelWidth*minPanelRows {
		return
	}
	slices.Reverse(rest) // a variable with many states is cheap in a group, and dear as a candidate
	for len(rest) > 1 {
		n := 1
		for n < len(rest) && r.combinations(rest[:n+1]) <= maxPairsEntries {
			n++
		}
		group, entries := rest[:n], r.combinations(rest[:n])
		panels, alone := r.planPanels(entries, slices.Clone(rest[1:]))
		c.passes(group, panels, c.plan(entries, alone), func(filled filledPass) {
			c.eachTable(filled, func(candidate int, table []uint32) { c.recordPairs(group, candidate, table) })
		})
		rest = rest[n:]
	}
}

// recordPairs scores a candidate with each variable before it in a group, given its table with the whole group.
func (c *Criterion) recordPairs(group []int, candidate int, table []uint32) {
	width := c.rows.sizes[candidate]
	for i, v := range group {
		if v == candidate {
			return
		}
		size, run := c.rows.sizes[v], c.rows.combinations(group[i+1:])
		pair := make([]uint32, size*width)
		for entry := range len(table) / width {
			sums := pair[entry/run%size*width:]
			for state, n := range table[entry*width:][:width] {
				sums[state] += n
			}
		}
		c.record([]int{v}, candidate, pair)
	}
}
