package structure

import (
	"cmp"
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// An operator inserts or deletes the edge from x to y in an equivalence class. The undirected neighbours of y
// in clique count as its parents.
type operator struct {
	x, y   int
	clique []int
	gain   float64
}

// ges is greedy equivalence search (Chickering, 2002): it inserts the best edge into the class while any
// gains, and then deletes likewise.
func ges(ctx context.Context, space *moves.Space, g dag.Graph) (dag.Graph, []string) {
	phases := []struct {
		list  func(*moves.Space, dag.Pattern, int, []int) []operator
		apply func(dag.Pattern, operator)
	}{{insertions, insertEdge}, {deletions, deleteEdge}}
	meter := space.NewMeter()
	for _, phase := range phases {
		refused := map[[2]int]bool{} // by a constraint or a limit, which is slow to find out
		for moved := true; moved && ctx.Err() == nil; {
			moved = false
			pattern := g.Pattern()
			var operators []operator
			for y := range g {
				for _, clique := range cliques(space, pattern, y) {
					operators = append(operators, phase.list(space, pattern, y, clique)...)
				}
			}
			slices.SortStableFunc(operators, func(a, b operator) int { return cmp.Or(cmp.Compare(b.gain, a.gain), a.x-b.x) })
			for _, op := range operators {
				if refused[[2]int{op.x, op.y}] || ctx.Err() != nil || !pattern.Adjacent(op.x, op.y) && leadsBack(pattern, op) {
					continue
				}
				next := g.Pattern()
				phase.apply(next, op)
				directKnown(space, next)
				next.Complete()
				if extended, exact := next.Extend(); exact && space.Legal(meter, extended) {
					g, moved = extended, true
					break
				}
				refused[[2]int{op.x, op.y}] = true
			}
		}
	}
	return g, nil
}

// cliques lists the cliques among y's undirected neighbours, the empty one too, that fit beside its parents.
func cliques(space *moves.Space, p dag.Pattern, y int) [][]int {
	all := [][]int{nil}
	for v := range p.Neighbours[y].All() {
		for _, clique := range all {
			if larger := dag.With(clique, v); p.Clique(larger) && space.Fits(y, parentsWith(p, y, larger)) {
				all = append(all, larger)
			}
		}
	}
	return all
}

func parentsWith(p dag.Pattern, y int, clique []int) []int {
	return slices.AppendSeq(slices.Clone(clique), p.Parents[y].All())
}

func insertions(space *moves.Space, p dag.Pattern, y int, clique []int) (operators []operator) {
	outside := slices.DeleteFunc(slices.Collect(p.Neighbours[y].All()), func(v int) bool { return slices.Contains(clique, v) })
	open := []int{}
	for x := range p.Parents {
		if !p.Adjacent(x, y) && !slices.ContainsFunc(outside, func(v int) bool { return p.Adjacent(v, x) }) {
			open = append(open, x)
		}
	}
	for _, a := range space.Additions(y, parentsWith(p, y, clique), open) {
		if a.Gain > moves.Tolerance {
			operators = append(operators, operator{a.Parent, y, clique, a.Gain})
		}
	}
	return operators
}

// leadsBack reports whether a path that never goes against an arrow leads from y to x, avoiding the clique.
func leadsBack(p dag.Pattern, op operator) bool {
	seen := dag.NewSet(len(p.Parents))
	for _, v := range op.clique {
		seen.Add(v)
	}
	for queue := []int{op.x}; len(queue) > 0 && !seen.Has(op.y); queue = queue[1:] {
		for _, behind := range []dag.Set{p.Parents[queue[0]], p.Neighbours[queue[0]]} {
			for v := range behind.All() {
				if !seen.Has(v) {
					seen.Add(v)
					queue = append(queue, v)
				}
			}
		}
	}
	return seen.Has(op.y)
}

func insertEdge(p dag.Pattern, op operator) {
	for _, v := range op.clique {
		if !p.Adjacent(v, op.x) {
			p.Direct(v, op.y)
		}
	}
	p.Direct(op.x, op.y)
}

func deletions(space *moves.Space, p dag.Pattern, y int, clique []int) (operators []operator) {
	for _, x := range slices.AppendSeq(slices.Collect(p.Parents[y].All()), p.Neighbours[y].All()) {
		without := dag.Without(parentsWith(p, y, clique), x)
		with := append(slices.Clip(without), x)
		if slices.ContainsFunc(clique, func(v int) bool { return !p.Adjacent(v, x) }) || !space.Fits(y, with) {
			continue
		}
		if gain := space.Family(y, without) - space.Family(y, with); gain > moves.Tolerance {
			operators = append(operators, operator{x, y, clique, gain})
		}
	}
	return operators
}

func deleteEdge(p dag.Pattern, op operator) {
	p.Cut(op.x, op.y)
	for _, v := range slices.Collect(p.Neighbours[op.y].All()) {
		if p.Adjacent(v, op.x) && !slices.Contains(op.clique, v) {
			p.Direct(op.y, v)
			if p.Neighbours[op.x].Has(v) {
				p.Direct(op.x, v)
			}
		}
	}
}

// directKnown directs each undirected edge that the user's constraints allow only one way.
func directKnown(space *moves.Space, p dag.Pattern) {
	for a := range p.Neighbours {
		for _, b := range slices.Collect(p.Neighbours[a].All()) {
			if space.Required.Has(a, b) || !space.Allows(b, a) {
				p.Direct(a, b)
			}
		}
	}
}
