package moves

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
)

// Import reads a graph by its variables' names and trims it, with a note of each edge dropped.
func (s *Space) Import(ctx context.Context, given *arrowbn.Graph) (dag.Graph, []string, error) {
	g := make(dag.Graph, len(s.Names))
	var notes []string
	for _, e := range given.Edges {
		parent, child := s.Index(e.Parent), s.Index(e.Child)
		switch {
		case parent < 0:
			notes = append(notes, fmt.Sprintf("dropped the edge %q -> %q: %[1]q is not a modelled variable", e.Parent, e.Child))
		case child < 0:
			notes = append(notes, fmt.Sprintf("dropped the edge %q -> %q: %[2]q is not a modelled variable", e.Parent, e.Child))
		case !g.Has(parent, child):
			g[child] = dag.With(g[child], parent)
		}
	}
	if len(notes) > 0 && len(notes) == len(given.Edges) && !slices.ContainsFunc(given.Variables, func(name string) bool { return s.Index(name) >= 0 }) {
		return nil, nil, fault.Input("the given graph is not about this table: it has %q -> %q, and no variable that is modelled", given.Edges[0].Parent, given.Edges[0].Child)
	}
	if _, cycle := g.Sort(); cycle != nil {
		return nil, nil, fault.Input("the given graph has a cycle, %s; take an edge of it away", Path(s.Names, append(cycle, cycle[0])...))
	}
	g, dropped := s.Trim(ctx, g)
	return g, append(notes, dropped...), ctx.Err()
}

// Trim adds the required edges to a graph, and drops what breaks a constraint or a limit, with a note of each
// edge dropped. Where there is a choice, the edges that add most to the score stay.
func (s *Space) Trim(ctx context.Context, given dag.Graph) (dag.Graph, []string) {
	var notes []string
	drop := func(parent, child int, why string) {
		notes = append(notes, fmt.Sprintf("dropped the edge %s: it %s", Path(s.Names, parent, child), why))
	}
	g := slices.Clone(s.Required)
	for child, parents := range given {
		wanted := slices.DeleteFunc(slices.Clone(parents), func(v int) bool { return g.Has(v, child) })
		for len(wanted) > 0 && ctx.Err() == nil {
			parent := wanted[0]
			if best := s.Additions(child, g[child], wanted); len(best) > 0 {
				parent = best[0].Parent
			}
			wanted = dag.Without(wanted, parent)
			next := Move{Kind: Add, Parent: parent, Child: child}.On(g)
			_, cycle := next.Sort()
			switch {
			case !s.Allows(parent, child):
				drop(parent, child, "is forbidden, or goes against the tiers")
			case cycle != nil:
				drop(parent, child, "would close a cycle with the required edges")
			case !s.Fits(child, next[child]):
				drop(parent, child, s.Excess(child, next[child]))
			default:
				g = next
			}
		}
	}
	bounded := s.Bound(ctx, s.NewMeter(), g)
	for child, parents := range g {
		for _, parent := range parents {
			if !bounded.Has(parent, child) {
				drop(parent, child, fmt.Sprintf("would take inference past max_cost, %d entries", s.Settings.MaxCost))
			}
		}
	}
	return bounded, notes
}

// Bound returns as much of a graph as keeps to the bound on cost, taking the edges that matter most first.
func (s *Space) Bound(ctx context.Context, meter *dag.Meter, g dag.Graph) dag.Graph {
	if s.Affords(meter, g) {
		return g
	}
	next := func(kept dag.Graph, child int, wanted []int) (additions []Move) {
		if len(wanted) == 0 {
			return nil
		}
		for _, a := range s.Additions(child, kept[child], wanted) {
			additions = append(additions, Move{Add, a.Parent, child, a.Gain})
		}
		return additions
	}
	kept := s.Required
	var waiting []Move
	for child, parents := range g {
		waiting = append(waiting, next(kept, child, parents)...)
	}
	for len(waiting) > 0 && ctx.Err() == nil {
		best := slices.MaxFunc(waiting, func(a, b Move) int { return cmp.Compare(a.Gain, b.Gain) })
		var others []int
		waiting = slices.DeleteFunc(waiting, func(m Move) bool {
			if m.Child == best.Child && m != best {
				others = append(others, m.Parent)
			}
			return m.Child == best.Child
		})
		if with := best.On(kept); s.Affords(meter, with) {
			kept = with
		}
		waiting = append(waiting, next(kept, best.Child, others)...)
	}
	return kept
}

// Export names a graph's variables, in the data's order, and its edges, by child and then parent. An edge keeps
// the origin and justification that it has among the required edges or else in source, which may be nil.
func (s *Space) Export(g dag.Graph, source *arrowbn.Graph) *arrowbn.Graph {
	known := map[[2]int]arrowbn.Edge{}
	if source != nil {
		for _, e := range source.Edges {
			known[[2]int{s.Index(e.Parent), s.Index(e.Child)}] = arrowbn.Edge{Origin: cmp.Or(e.Origin, arrowbn.FromUser), Justification: e.Justification}
		}
	}
	for _, e := range s.Settings.Required {
		known[[2]int{s.Index(e.Parent), s.Index(e.Child)}] = arrowbn.Edge{Origin: arrowbn.FromUser, Justification: e.Justification}
	}
	named := &arrowbn.Graph{Variables: make([]string, len(g)), Edges: []arrowbn.Edge{}}
	pattern := g.Pattern()
	for child, parents := range g {
		named.Variables[s.Columns[child]] = s.Names[child]
		for _, parent := range parents {
			e := known[[2]int{parent, child}]
			e.Parent, e.Child, e.Origin = s.Names[parent], s.Names[child], cmp.Or(e.Origin, arrowbn.FromData)
			e.Reversible = pattern.Neighbours[child].Has(parent)
			named.Edges = append(named.Edges, e)
		}
	}
	return named
}
