package discretize

import (
	"math"
	"slices"
	"strconv"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// keepApart divides every state that holds values on both sides of a condition, while there is room for more states.
func (c *column) keepApart(condition arrowbn.Condition) {
	holds := func(i int) bool { return condition.Holds(c.Value(uint32(i + 1))) }
	if c.Kind == arrowbn.Text {
		c.divideGroups(holds)
		return
	}
	for start := 1; start < c.Distinct(); start++ {
		if holds(start-1) == holds(start) {
			continue
		}
		// The condition's own cut replaces any other between the same two values.
		cuts := slices.DeleteFunc(slices.Clone(c.cuts), func(cut float64) bool { return c.startOf(cut) == start })
		cut := c.edgeOf(condition, c.Numbers[start-1], c.Numbers[start])
		if len(cuts) < MaxStates-1 {
			at, _ := slices.BinarySearch(cuts, cut)
			c.cuts = slices.Insert(cuts, at, cut)
		}
	}
}

// edgeOf returns the cut, above low and at most high, at which a condition changes its answer. It comes from the
// condition's own number wherever that can begin a state.
func (c *column) edgeOf(condition arrowbn.Condition, low, high float64) float64 {
	holds := func(x float64) bool { return condition.Holds(arrowbn.Value{Number: x}) }
	before, edge := low, high
	for middle := before/2 + edge/2; before < middle && middle < edge; middle = before/2 + edge/2 {
		if holds(middle) == holds(low) {
			before = middle
		} else {
			edge = middle
		}
	}
	digits := func(x float64) int { return len(strconv.FormatFloat(x, 'f', -1, 64)) }
	whole := !slices.ContainsFunc(c.Numbers, func(x float64) bool { return x != math.Trunc(x) })
	switch {
	case whole:
		return math.Ceil(edge)
	case digits(edge) <= digits(before): // as for x >= 2.5
		return edge
	case before > low: // as for x > 2.5, where no row has 2.5 itself
		return before
	case c.least > 0:
		return between(&c.Field, low, high)
	}
	return roundest(&c.Field, low, high)
}

// divideGroups splits each group of categories in two by a test. Of the other group, the side with more categories
// keeps that role. If the column is concealed, that group names none, and a rare one stays in it.
func (c *column) divideGroups(holds func(category int) bool) {
	for i, g := range slices.Clone(c.groups) {
		holding := 0
		for _, member := range g.members {
			if holds(member) {
				holding++
			}
		}
		var staying, leaving []int
		for _, member := range g.members {
			withMost := holds(member) == (2*holding > len(g.members))
			if withMost || c.counts[member] < c.least {
				staying = append(staying, member)
			} else {
				leaving = append(leaving, member)
			}
		}
		if leaving != nil && len(c.groups) < MaxStates {
			c.groups[i].members = staying
			c.groups = append(c.groups, group{members: leaving})
		}
	}
}
