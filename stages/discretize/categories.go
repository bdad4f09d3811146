package discretize

import (
	"cmp"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A group is the categories that share a state, as indexes of distinct values.
type group struct {
	members []int
	other   bool // it takes the categories that no other group has
	listed  bool // it names its members even so
}

// byCount returns the indexes of the distinct values, the commonest first.
func (c *column) byCount() []int {
	order := make([]int, c.Distinct())
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(c.counts[b], c.counts[a]), a-b) })
	return order
}

// commonest gives each category a group if they fit in the limit. Otherwise the commonest get one, so long
// as they have enough rows, and the rest share the last.
func (c *column) commonest(limit int, enough int64) []group {
	order := c.byCount()
	var groups []group
	for rank, i := range order {
		if len(order) > limit && (rank == limit-1 || rank > 0 && c.counts[i] < enough) {
			return append(groups, group{members: order[rank:], other: true})
		}
		groups = append(groups, group{members: []int{i}})
	}
	return groups
}

// groupStates orders the groups by their first category, with the other group last, and returns their states.
func (c *column) groupStates() []arrowbn.State {
	first := func(g group) int {
		if g.other {
			return c.Distinct()
		}
		return slices.Min(g.members)
	}
	slices.SortFunc(c.groups, func(a, b group) int { return first(a) - first(b) })
	states := make([]arrowbn.State, len(c.groups))
	for s, g := range c.groups {
		if states[s].Other = g.other; g.other && !g.listed {
			continue
		}
		for _, i := range slices.Sorted(slices.Values(g.members)) {
			states[s].Members = append(states[s].Members, c.Texts[i])
		}
	}
	return states
}

// textCells gives the commonest categories a cell each, and the rest one together. Those can only be in the
// other state, which takes the rarest.
func (c *column) textCells() []arrowbn.Cell {
	stateOf := make([]int, c.Distinct())
	for s, g := range c.groups {
		for _, i := range g.members {
			stateOf[i] = s
		}
	}
	order := c.byCount()
	named, unnamed := order[:min(len(order), maxCells)], order[min(len(order), maxCells):]
	slices.Sort(named)
	var cells []arrowbn.Cell
	for _, i := range named {
		if c.counts[i] > 0 {
			cells = append(cells, arrowbn.Cell{State: stateOf[i], Text: c.Texts[i], Count: c.counts[i]})
		}
	}
	rest := arrowbn.Cell{State: len(c.groups) - 1, Rest: true}
	for _, i := range unnamed {
		rest.Count += c.counts[i]
	}
	if rest.Count > 0 {
		cells = append(cells, rest)
	}
	return cells
}
