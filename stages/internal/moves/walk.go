package moves

import (
	"context"
	"slices"

	"github.com/tablebayes/tablebayes/stages/internal/dag"
)

// Kind says what a move does to its edge.
type Kind uint8

// The kinds of move.
const (
	Add Kind = iota
	Remove
	Reverse
)

// A Move changes one edge. For Remove and Reverse, Parent and Child are the edge as it stands.
type Move struct {
	Kind          Kind
	Parent, Child int
	Gain          float64
}

// Same reports whether two moves do the same to the same edge, whatever they gain.
func (m Move) Same(o Move) bool {
	return m.Kind == o.Kind && m.Parent == o.Parent && m.Child == o.Child
}

// On returns the graph after the move.
func (m Move) On(g dag.Graph) dag.Graph {
	g = slices.Clone(g)
	if m.Kind == Add {
		g[m.Child] = dag.With(g[m.Child], m.Parent)
	} else {
		g[m.Child] = dag.Without(g[m.Child], m.Parent)
	}
	if m.Kind == Reverse {
		g[m.Parent] = dag.With(g[m.Parent], m.Child)
	}
	return g
}

func (m Move) before(o Move) bool {
	switch {
	case m.Gain != o.Gain:
		return m.Gain > o.Gain
	case m.Kind != o.Kind:
		return m.Kind > o.Kind
	case m.Parent != o.Parent:
		return m.Parent < o.Parent
	}
	return m.Child < o.Child
}

// Tolerance is the least gain that counts as one; a smaller one is rounding.
const Tolerance = 1e-6

// A Walk stands on one graph of a space and knows the moves from it. It is for one goroutine.
type Walk struct {
	// Candidates, if set before the first move is listed, holds the only parents that each child may gain.
	Candidates [][]int
	// Price is the least that a move must gain for each entry that it adds to the junction tree.
	Price float64
	// Sparing puts off scoring an edge while it would close a cycle. That saves much of one climb's counting, but
	// leaves fewer scores cached for a search that comes back with other graphs.
	Sparing bool

	space    *Space
	graph    dag.Graph
	families []childMoves
	meter    *dag.Meter
	cost     float64
	joined   dag.Triangulation
	refusals int // in this step
	// measured is the move whose graph the meter measured last, if it has measured none since, and measuredCost its cost.
	measured     *Move
	measuredCost float64
	queue        []queued
	steps        int64
}

// childMoves holds what is known of the moves into one child, until its parents change.
type childMoves struct {
	known     bool
	additions []Addition
	putOff    []int     // see Sparing
	removals  []float64 // the gain from dropping each parent
	// rises remembers by how much an addition would have raised the cost when it was refused. It is not
	// measured again until the cost has fallen enough for that, since measuring is the slow part of a step.
	rises    []float64
	refusals int
}

// Walk starts at a graph that keeps to the constraints and limits, such as Required or what Trim returns.
func (s *Space) Walk(g dag.Graph) *Walk {
	n := len(g)
	w := &Walk{space: s, graph: make(dag.Graph, n), families: make([]childMoves, n), joined: dag.NewSets(n)}
	w.meter = s.NewMeter()
	w.Jump(g)
	return w
}

// Graph returns the graph that the walk stands on. Later moves do not change it.
func (w *Walk) Graph() dag.Graph { return w.graph }

// Work measures the walk's effort so far, apart from the criterion's and in the same units.
func (w *Walk) Work() int64 { return 10*w.steps + dag.WorkPerStep*w.meter.Steps }

// Apply makes a move that Best returned.
func (w *Walk) Apply(m Move) {
	if w.measured == nil || !w.measured.Same(m) {
		w.Jump(m.On(w.graph))
		return
	}
	w.stand(m.On(w.graph), w.measuredCost)
}

// Jump goes to any graph that keeps to the constraints and to the limits on families.
func (w *Walk) Jump(g dag.Graph) {
	cost := 0.0
	if w.space.Bounded() {
		cost = w.meter.Cost(g)
	}
	w.stand(g, cost)
}

// stand goes to a graph that, if the cost is bounded, the meter has just measured.
func (w *Walk) stand(g dag.Graph, cost float64) {
	for v := range g {
		if !slices.Equal(g[v], w.graph[v]) {
			w.families[v] = childMoves{}
		}
	}
	w.graph, w.cost = g, cost
	w.measured = nil
	if w.space.Bounded() {
		w.meter.Triangulation(w.joined)
	}
}

func (w *Walk) learn(child int, ancestors []dag.Set) *childMoves {
	f, parents := &w.families[child], w.graph[child]
	// An edge from one of the child's own children closes no cycle if it replaces the edge to it.
	usable := func(v int) bool { return !ancestors[v].Has(child) || w.reversible(child, v, ancestors) }
	if f.known && !slices.ContainsFunc(f.putOff, usable) {
		return f
	}
	*f = childMoves{known: true}
	candidates := w.space.Columns // every variable, in some order
	switch {
	case w.Candidates != nil && w.Candidates[child] != nil:
		candidates = w.Candidates[child]
	case w.space.Shortlists != nil:
		candidates = w.space.Shortlists[child]
	}
	if w.Sparing {
		f.putOff = slices.DeleteFunc(slices.Clone(candidates), usable)
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(v int) bool { return !usable(v) })
	}
	f.additions = w.space.Additions(child, parents, candidates)
	f.rises = make([]float64, len(f.additions))
	now := w.space.Family(child, parents)
	for _, v := range parents {
		f.removals = append(f.removals, w.space.Family(child, dag.Without(parents, v))-now)
	}
	w.steps += int64(100 + 10*len(f.additions))
	return f
}

// reversible reports whether the graph has this edge, and no other path between its ends.
func (w *Walk) reversible(parent, child int, ancestors []dag.Set) bool {
	belowParent := func(v int) bool { return ancestors[v].Has(parent) }
	return w.graph.Has(parent, child) && !slices.ContainsFunc(w.graph[child], belowParent)
}

// Best returns up to n legal moves that gain more than floor, the best first and ties by name. It leaves out
// those that skip, which may be nil, reports.
func (w *Walk) Best(n int, floor float64, skip func(Move) bool) []Move {
	ancestors := w.graph.Ancestors()
	w.enqueueAll(ancestors, floor)
	var best []Move
	for len(best) < n && len(w.queue) > 0 {
		next := w.pop()
		if next.Kind == Add {
			w.enqueueAddition(next.Child, next.rank+1, ancestors, floor)
		}
		if (skip == nil || !skip(next.Move)) && w.affords(next) {
			best = append(best, next.Move)
		}
	}
	return best
}

// Climb makes the best move until none gains.
func (w *Walk) Climb(ctx context.Context) {
	for ctx.Err() == nil {
		best := w.Best(1, Tolerance, nil)
		if len(best) == 0 {
			return
		}
		w.Apply(best[0])
	}
}

// Slack returns how many more entries the bound allows the junction tree.
func (w *Walk) Slack() float64 { return float64(w.space.Settings.MaxCost) - w.cost }

// paysFor reports whether a move with this gain may raise the cost by so much.
func (w *Walk) paysFor(gain, rise float64) bool {
	return rise <= w.Slack() && (w.Price == 0 || rise*w.Price <= gain)
}

func (w *Walk) affords(q queued) bool {
	if !w.space.Bounded() {
		return true
	}
	w.measured, w.measuredCost = &q.Move, w.meter.Cost(q.On(w.graph))
	rise := w.measuredCost - w.cost
	if w.paysFor(q.Gain, rise) {
		return true
	}
	w.refusals++
	if q.Kind == Add {
		w.families[q.Child].rises[q.rank] = rise
		w.families[q.Child].refusals++
	}
	return false
}

// hopeless guesses, without measuring, that an addition costs too much: its family is in no clique yet, and the
// growth of its own table would be too much. At the bound nearly every addition is refused, and a wide table has
// tens of thousands, so the guess is used once many in a step have been.
func (w *Walk) hopeless(child int, a Addition) bool {
	const many = 32
	if w.space.KeepsNear(w.families[child].refusals) && !w.joined.Near(a.Parent, child, w.graph[child]) {
		return true
	}
	if w.Price == 0 && w.refusals < many {
		return false
	}
	entries, inside := w.space.Sizes[child], w.joined.Joins(a.Parent, child)
	for _, v := range w.graph[child] {
		entries, inside = entries*w.space.Sizes[v], inside && w.joined.Joins(a.Parent, v)
	}
	return !inside && !w.paysFor(a.Gain, float64(entries*(w.space.Sizes[a.Parent]-2)))
}

func (w *Walk) enqueueAll(ancestors []dag.Set, floor float64) {
	w.queue, w.refusals = w.queue[:0], 0
	for child, parents := range w.graph {
		f := w.learn(child, ancestors)
		w.enqueueAddition(child, 0, ancestors, floor)
		w.steps += int64(5 + 5*len(parents))
		for i, parent := range parents {
			if w.space.Required.Has(parent, child) {
				continue
			}
			w.push(queued{Move: Move{Remove, parent, child, f.removals[i]}}, floor)
			if !w.reversible(parent, child, ancestors) {
				continue
			}
			back := w.learn(parent, ancestors).additions
			if at := slices.IndexFunc(back, func(a Addition) bool { return a.Parent == child }); at >= 0 {
				w.push(queued{Move: Move{Reverse, parent, child, f.removals[i] + back[at].Gain}}, floor)
			}
		}
	}
}

// enqueueAddition queues the child's best addition from a rank on that makes no cycle.
func (w *Walk) enqueueAddition(child, rank int, ancestors []dag.Set, floor float64) {
	f := &w.families[child]
	for ; rank < len(f.additions) && f.additions[rank].Gain > floor; rank++ {
		w.steps++
		a := f.additions[rank]
		closesCycle := ancestors[a.Parent].Has(child)
		if !closesCycle && w.paysFor(a.Gain, f.rises[rank]) && !w.hopeless(child, a) {
			w.push(queued{Move{Add, a.Parent, child, a.Gain}, rank}, floor)
			return
		}
	}
}

// queued is a move in the walk's heap, with an addition's rank among its child's.
type queued struct {
	Move
	rank int
}

// The heap is written out because container/heap would allocate for every move of every step.
func (w *Walk) push(q queued, floor float64) {
	if q.Gain <= floor {
		return
	}
	w.queue = append(w.queue, q)
	for i := len(w.queue) - 1; i > 0 && q.before(w.queue[(i-1)/2].Move); i = (i - 1) / 2 {
		w.queue[i], w.queue[(i-1)/2] = w.queue[(i-1)/2], q
	}
}

func (w *Walk) pop() queued {
	top, last := w.queue[0], len(w.queue)-1
	w.queue[0], w.queue = w.queue[last], w.queue[:last]
	for i, next := 0, 1; next < last; i, next = next, 2*next+1 {
		if next+1 < last && w.queue[next+1].before(w.queue[next].Move) {
			next++
		}
		if !w.queue[next].before(w.queue[i].Move) {
			break
		}
		w.queue[i], w.queue[next] = w.queue[next], w.queue[i]
	}
	return top
}
