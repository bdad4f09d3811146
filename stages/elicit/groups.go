package elicit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/llm"
)

// smallestGroup is where halving stops: a reply on so few variables that is cut off has another cause.
const smallestGroup = 6

// propose asks about all the variables at once if it can, and otherwise in ever smaller overlapping groups.
func propose(ctx context.Context, model LLM, variables []Variable, o Options) (edges []arrowbn.Edge, notes []string, err error) {
	size := min(o.GroupSize, len(variables))
	for {
		if size == len(variables) {
			edges, err = askOnce(ctx, model, variables, o.Attempts)
		} else {
			edges, notes, err = askInGroups(ctx, model, variables, size, o.Attempts)
		}
		if !llm.Truncated(err) {
			return edges, notes, err
		}
		if size <= smallestGroup {
			return nil, nil, fmt.Errorf("even for %d variables, %w", size, err)
		}
		size = max(size/2, smallestGroup)
	}
}

// askInGroups cuts the variables into blocks of half a group, and asks about each two blocks together, so
// that every pair of variables meets at least once.
func askInGroups(ctx context.Context, model LLM, variables []Variable, size, attempts int) ([]arrowbn.Edge, []string, error) {
	blocks := slices.Collect(slices.Chunk(variables, size/2))
	blockOf := map[string]int{}
	for i, v := range variables {
		blockOf[v.Name] = i / (size / 2)
	}
	poll := ballot{}
	for i, first := range blocks {
		for _, second := range blocks[i+1:] {
			edges, err := askOnce(ctx, model, slices.Concat(first, second), attempts)
			if err != nil {
				return nil, nil, err
			}
			poll.add(edges)
		}
	}
	// A pair within a block is asked about in every group of that block. Where a group lacks the variable
	// between two others it shows a false direct edge, so most of them must agree.
	share := func(e pair) float64 {
		if blockOf[e.parent] == blockOf[e.child] {
			return float64(poll[e].votes) / float64(len(blocks)-1)
		}
		return 1
	}
	notes := []string{fmt.Sprintf("the LLM was asked in %d overlapping groups of up to %d variables", len(blocks)*(len(blocks)-1)/2, size)}
	var edges []arrowbn.Edge
	grown := reach{}
	for _, e := range poll.byVotes() {
		if share(e) < 0.5 {
			continue
		}
		if grown.add(e) != nil {
			notes = append(notes, fmt.Sprintf("dropped the LLM's edge %v: with those from other groups it closes a cycle", e))
			continue
		}
		edges = append(edges, poll[e].Edge)
	}
	return edges, notes, nil
}

// A ballot counts how often each edge was proposed, and keeps its first justification.
type ballot map[pair]nominee

type nominee struct {
	arrowbn.Edge
	votes int
}

func (b ballot) add(edges []arrowbn.Edge) {
	for _, e := range edges {
		key := pair{e.Parent, e.Child}
		n, seen := b[key]
		if !seen {
			n.Edge = e
		}
		n.votes++
		b[key] = n
	}
}

func (b ballot) byVotes() []pair {
	return slices.SortedFunc(maps.Keys(b), func(x, y pair) int {
		return cmp.Or(b[y].votes-b[x].votes, cmp.Compare(x.parent, y.parent), cmp.Compare(x.child, y.child))
	})
}
