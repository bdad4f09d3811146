package structure

import (
	"fmt"
	"slices"

	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// limits says which of Refine's changes are legal. Changes to different children may be checked at once.
//
// On a wide table, measuring a graph's cost takes longer than fitting a family. So there only additions are measured
// before they are fitted, and a verdict stands until the child's parents change.
type limits struct {
	space  *moves.Space
	meters []*dag.Meter // by worker
	wide   bool
	joined dag.Triangulation // of the graph that the round began with
	// Both are by child.
	verdicts []map[string]bool
	refusals []int
}

func newLimits(space *moves.Space) *limits {
	n := len(space.Columns)
	l := &limits{
		space:    space,
		wide:     space.Shortlists != nil,
		joined:   dag.NewSets(n),
		verdicts: make([]map[string]bool, n),
		refusals: make([]int, n),
	}
	for range parallel.Workers() {
		l.meters = append(l.meters, space.NewMeter())
	}
	return l
}

func (l *limits) beginRound(g dag.Graph) {
	if l.wide {
		l.meters[0].Cost(g)
		l.meters[0].Triangulation(l.joined)
	}
}

// forget must be called for each child at first, and again when its parents have changed.
func (l *limits) forget(child int) { l.verdicts[child] = map[string]bool{} }

// mayAllow reports whether a change to g is legal or, on a wide table, likely enough to be that it is worth fitting.
func (l *limits) mayAllow(c change, g dag.Graph, meter *dag.Meter) bool {
	if !l.wide {
		return l.allows(c, g, meter)
	}
	child, wanted := c.families[0].child, c.families[0].parents
	if legal, known := l.verdicts[child][fmt.Sprint(c.families)]; known {
		return legal
	}
	if len(wanted) <= len(g[child]) {
		return l.fits(c)
	}
	far := slices.ContainsFunc(wanted, func(v int) bool { return !l.joined.Near(v, child, g[child]) })
	if far && l.space.KeepsNear(l.refusals[child]) {
		return false
	}
	return l.allows(c, g, meter)
}

// allows reports whether a change to g keeps to the limits and leaves no cycle.
func (l *limits) allows(c change, g dag.Graph, meter *dag.Meter) bool {
	if !l.fits(c) {
		return false
	}
	changed := c.on(g)
	_, cycle := changed.Sort()
	legal := cycle == nil && l.space.Affords(meter, changed)
	if l.wide {
		child := c.families[0].child
		l.verdicts[child][fmt.Sprint(c.families)] = legal
		if !legal {
			l.refusals[child]++
		}
	}
	return legal
}

func (l *limits) fits(c change) bool {
	return !slices.ContainsFunc(c.families, func(f parentSet) bool { return !l.space.Fits(f.child, f.parents) })
}
