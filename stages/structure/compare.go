package structure

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// maxCompared bounds the variables of a comparison, whose memory grows with their square.
const maxCompared = 20_000

// A Comparison says how graph A differs from graph B, taking B as the truth.
type Comparison struct {
	// Variables counts those of either graph. One that a graph lacks has no edges there.
	Variables int      `json:"variables"`
	OnlyInA   []string `json:"only_in_a"`
	OnlyInB   []string `json:"only_in_b"`
	EdgesA    int      `json:"edges_a"`
	EdgesB    int      `json:"edges_b"`
	// SHD counts the pairs of variables on which the two CPDAGs differ. A wrong direction counts once.
	SHD int `json:"shd"`
	// NHD is the share of entries in which the graphs' adjacency matrices differ. A reversed edge counts twice.
	NHD float64 `json:"nhd"`
	// Directed counts an edge as found only if it points the same way; Skeleton, either way.
	Directed Agreement `json:"directed"`
	Skeleton Agreement `json:"skeleton"`
	// Differences lists each pair on which the graphs or their CPDAGs differ, by name.
	Differences []Difference `json:"differences"`
}

// An Agreement gives the share of A's edges that B has, the share of B's that A has, and their harmonic mean.
// A share of no edges is 1.
type Agreement struct {
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

// A Difference is an edge as A has it, or as B does if A has none.
type Difference struct {
	Parent string `json:"parent"`
	Child  string `json:"child"`
	// Kind is only_in_a, only_in_b, reversed, or compelled: the same edge, whose direction only one CPDAG fixes.
	Kind string `json:"kind"`
	// InSHD is false for a reversed edge whose direction neither CPDAG fixes.
	InSHD bool `json:"in_shd"`
}

// Compare measures a against b. Variables are matched by name in any letter case.
func Compare(a, b *arrowbn.Graph) (*Comparison, error) {
	inA, inB := namesOf(a), namesOf(b)
	keys := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(inA)), maps.Keys(inB)))))
	if len(keys) > maxCompared {
		return nil, fault.Input("the graphs have %d variables; at most %d can be compared", len(keys), maxCompared)
	}
	c := &Comparison{Variables: len(keys), OnlyInA: []string{}, OnlyInB: []string{}, Differences: []Difference{}}
	var names []string
	for _, key := range keys {
		names = append(names, cmp.Or(inA[key], inB[key]))
		if _, ok := inB[key]; !ok {
			c.OnlyInA = append(c.OnlyInA, inA[key])
		}
		if _, ok := inA[key]; !ok {
			c.OnlyInB = append(c.OnlyInB, inB[key])
		}
	}
	if len(keys) > 0 && len(c.OnlyInA)+len(c.OnlyInB) == len(keys) {
		return nil, fault.Input("the two graphs have no variable in common; compare graphs of one table")
	}
	first, errA := numbered("first", a, keys, names)
	second, errB := numbered("second", b, keys, names)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	c.measure(first, second, names)
	return c, nil
}

// namesOf maps each of a graph's names, in lower case, to its spelling.
func namesOf(g *arrowbn.Graph) map[string]string {
	names := map[string]string{}
	for _, e := range g.Edges {
		names[strings.ToLower(e.Parent)], names[strings.ToLower(e.Child)] = e.Parent, e.Child
	}
	for _, name := range g.Variables {
		names[strings.ToLower(name)] = name
	}
	return names
}

func numbered(which string, named *arrowbn.Graph, keys, names []string) (dag.Graph, error) {
	g := make(dag.Graph, len(keys))
	for _, e := range named.Edges {
		parent, _ := slices.BinarySearch(keys, strings.ToLower(e.Parent))
		child, _ := slices.BinarySearch(keys, strings.ToLower(e.Child))
		if !g.Has(parent, child) {
			g[child] = dag.With(g[child], parent)
		}
	}
	if _, cycle := g.Sort(); cycle != nil {
		return nil, fault.Input("the %s graph has a cycle, %s; take an edge of it away", which, moves.Path(names, append(cycle, cycle[0])...))
	}
	return g, nil
}

func (c *Comparison) measure(a, b dag.Graph, names []string) {
	patternA, patternB := a.Pattern(), b.Pattern()
	differ := func(parent, child int, kind string, counted bool) {
		c.Differences = append(c.Differences, Difference{names[parent], names[child], kind, counted})
		if counted {
			c.SHD++
		}
	}
	same, reversed := 0, 0
	for child := range a {
		c.EdgesA, c.EdgesB = c.EdgesA+len(a[child]), c.EdgesB+len(b[child])
		for _, parent := range a[child] {
			freeA, freeB := patternA.Neighbours[child].Has(parent), patternB.Neighbours[child].Has(parent)
			switch {
			case b.Has(parent, child):
				same++
				if freeA != freeB {
					differ(parent, child, "compelled", true)
				}
			case b.Has(child, parent):
				reversed++
				differ(parent, child, "reversed", !freeA || !freeB)
			default:
				differ(parent, child, "only_in_a", true)
			}
		}
		for _, parent := range b[child] {
			if !a.Adjacent(parent, child) {
				differ(parent, child, "only_in_b", true)
			}
		}
	}
	slices.SortFunc(c.Differences, func(x, y Difference) int {
		return cmp.Or(cmp.Compare(x.Parent, y.Parent), cmp.Compare(x.Child, y.Child))
	})
	c.NHD = float64(c.EdgesA+c.EdgesB-2*same) / float64(max(len(a)*len(a), 1))
	c.Directed, c.Skeleton = c.agreement(same), c.agreement(same+reversed)
}

func (c *Comparison) agreement(shared int) Agreement {
	share := func(part, whole int) float64 {
		if whole == 0 {
			return 1
		}
		return float64(part) / float64(whole)
	}
	return Agreement{share(shared, c.EdgesA), share(shared, c.EdgesB), share(2*shared, c.EdgesA+c.EdgesB)}
}
