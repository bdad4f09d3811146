package structure

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// A chooser picks a variable's parents from those before it in an order: it adds the best one while any gains,
// and then drops the worst while that gains. Its choices are kept in one tree a variable (Andrews and others,
// 2023), which all restarts share.
type chooser struct {
	space *moves.Space
	roots []*choice
	// pairs lists for each child the parents that help only together, and users the children that may pick a variable.
	pairs [][][2]int
	users []dag.Set
}

// A choice is a set of parents on the way to a family.
type choice struct {
	parents, open []int

	grown    sync.Once
	branches []branch // the best first

	shrunk sync.Once
	kept   []int
	score  float64
}

// A branch adds two parents, or one if a and b are the same.
type branch struct {
	a, b int
	gain float64
	next *choice
}

func newChooser(ctx context.Context, space *moves.Space, candidates [][]int) *chooser {
	n := len(candidates)
	c := &chooser{space: space, pairs: hiddenPairs(ctx, space), users: dag.NewSets(n)}
	for child, open := range candidates {
		c.roots = append(c.roots, &choice{parents: space.Required[child], open: open})
		for _, v := range open {
			c.users[v].Add(child)
		}
		for _, pair := range c.pairs[child] {
			c.users[pair[0]].Add(child)
			c.users[pair[1]].Add(child)
		}
	}
	return c
}

// hiddenPairs finds, for each child, the pairs of parents that gain together although neither gains alone.
func hiddenPairs(ctx context.Context, space *moves.Space) [][][2]int {
	pairs := make([][][2]int, len(space.Names))
	for _, triple := range space.Rows.Triples(ctx, 2*len(pairs)) {
		for _, child := range triple {
			pair := dag.Without(triple[:], child)
			if !space.Takes(child, nil, pair[0]) || !space.Takes(child, pair[:1], pair[1]) {
				continue
			}
			alone := space.Family(child, nil) + moves.Tolerance
			if space.Family(child, pair[:1]) <= alone && space.Family(child, pair[1:]) <= alone && space.Family(child, pair) > alone {
				pairs[child] = append(pairs[child], [2]int(pair))
			}
		}
	}
	return pairs
}

// choose returns the child's parents among those before it, with the family's score.
func (c *chooser) choose(child int, before dag.Set) *choice {
	at := c.roots[child]
descend:
	for {
		at.grown.Do(func() { c.grow(child, at) })
		for i := range at.branches {
			if b := &at.branches[i]; before.Has(b.a) && before.Has(b.b) {
				at = b.next
				continue descend
			}
		}
		at.shrunk.Do(func() { c.shrink(child, at) })
		return at
	}
}

func (c *chooser) grow(child int, at *choice) {
	if len(at.open) > 0 {
		// A branch is taken only when no better one could be, so those parents are not tried below it.
		additions := c.space.Additions(child, at.parents, at.open)
		ranked := make([]int, len(additions))
		for i, a := range additions {
			ranked[i] = a.Parent
			if a.Gain > moves.Tolerance {
				next := &choice{parents: dag.With(at.parents, a.Parent), open: ranked[i+1:]}
				at.branches = append(at.branches, branch{a.Parent, a.Parent, a.Gain, next})
			}
		}
	}
	for _, pair := range c.pairs[child] {
		one := dag.With(at.parents, pair[0])
		if !c.space.Takes(child, at.parents, pair[0]) || !c.space.Takes(child, one, pair[1]) {
			continue
		}
		next := &choice{parents: dag.With(one, pair[1]), open: at.open}
		if gain := c.space.Family(child, next.parents) - c.space.Family(child, at.parents); gain > moves.Tolerance {
			at.branches = append(at.branches, branch{pair[0], pair[1], gain, next})
		}
	}
	slices.SortStableFunc(at.branches, func(x, y branch) int { return cmp.Compare(y.gain, x.gain) })
}

func (c *chooser) shrink(child int, at *choice) {
	at.kept, at.score = at.parents, c.space.Family(child, at.parents)
	for dropped := true; dropped; {
		dropped = false
		from := at.kept
		for _, v := range from {
			if c.space.Required.Has(v, child) {
				continue
			}
			fewer := dag.Without(from, v)
			if score := c.space.Family(child, fewer); score > at.score {
				at.kept, at.score, dropped = fewer, score, true
			}
		}
	}
}
