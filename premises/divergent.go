package premises

import (
	"cmp"
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

// mostDivergent is the LUCARIO paper's ranking. A context is a state of one member of a variable's Markov
// blanket, or of all its parents, and ranks by the KL divergence of the variable from its base rates.
func mostDivergent(ctx context.Context, source *counter) ([]*candidate, error) {
	tables, err := source.crossNeighbours(ctx)
	if err != nil {
		return nil, err
	}
	found := make([][]*candidate, len(source.nodes))
	err = parallel.For(ctx, len(found), func(_, target int) error {
		for _, member := range source.neighbours(target) {
			t := tables[unordered(target, member)]
			if t.target != target {
				t = t.transposed()
			}
			found[target] = append(found[target], source.divergentRows(t)...)
		}
		if parents := source.nodes[target].Parents; len(parents) > 1 {
			found[target] = append(found[target], source.divergentRows(source.count(target, parents...))...)
		}
		return nil
	})
	all := slices.Concat(found...)
	slices.SortStableFunc(all, func(a, b *candidate) int { return cmp.Compare(b.interest, a.interest) })
	return all[:min(len(all), mostInsights)], err
}

// crossNeighbours counts each variable by each of its neighbours, once for the two.
func (c *counter) crossNeighbours(ctx context.Context) (map[[2]int]*crosstab, error) {
	pairs := distinctPairs(len(c.nodes), c.neighbours)
	tables := make([]*crosstab, len(pairs))
	err := c.crossAll(ctx, pairs, func(i int, t *crosstab) { tables[i] = t })
	byPair := make(map[[2]int]*crosstab, len(pairs))
	for i, pair := range pairs {
		byPair[unordered(pair[0], pair[1])] = tables[i]
	}
	return byPair, err
}

// divergentRows makes a candidate of each row of a table that has support. Its event is the state that gained most.
func (c *counter) divergentRows(t *crosstab) (found []*candidate) {
	const leastDivergence = 0.005 // in nats: about the move from 50% to 55%
	overall := t.totals()
	base, least := normalized(overall), leastSupport(sum(overall), len(t.by))
	for row := range t.rows() {
		if sum(t.row(row)) < least {
			continue
		}
		shares, gained := normalized(t.row(row)), 0
		for state := range shares {
			if shares[state]-base[state] > shares[gained]-base[gained] {
				gained = state
			}
		}
		next := &candidate{event: span{t.target, gained, gained}, within: t.row(row), overall: overall}
		for _, s := range statesOf(c.nodes, t.by, row) {
			next.context = append(next.context, span{s.variable, s.state, s.state})
		}
		next.interest = next.divergence()
		if next.interest >= leastDivergence {
			found = append(found, next)
		}
	}
	return found
}
