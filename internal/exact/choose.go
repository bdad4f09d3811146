package exact

import "slices"

const (
	// cheapCost is a number of entries that takes less time to multiply than to plan another way.
	cheapCost = 15_000
	// dearCost is where trying the other orders starts to pay, even for a question that is asked once.
	dearCost = 400_000
)

// A source is a factor that a plan may start from: a table, a finding's weights or a clique's marginal.
type source struct {
	variables []int
	values    []float64 // nil for weights, and for a marginal that is not yet fetched
	positive  bool
	clique    *clique
	key       memoKey
}

// A route is one way to a goal: what to multiply, and the order in which to sum out.
type route struct {
	sources []source
	order   []int
	cost    float64
}

// plan picks the cheaper of two routes, from the network's tables or from its junction tree, and compiles it.
func (r *run) plan(g goal) (*plan, error) {
	if r.planner == nil {
		r.planner = newPlanner(r)
	}
	p := r.planner
	p.goal, p.scopes = g, p.scopes[:0]
	clear(p.asked)
	for _, v := range r.observed {
		p.asked.add(v)
	}
	for _, v := range g.keep {
		p.asked.add(v)
	}
	best := &p.routes[0]
	p.survey(best, p.ancestors(best.sources[:0]))
	if !g.direct && best.cost > cheapCost {
		if t := r.tree(); t != nil {
			other := &p.routes[1]
			p.survey(other, p.subtree(t, other.sources[:0]))
			if other.cost < best.cost && p.fetch(t, other.sources) == nil {
				best = other
			} else if err := p.fetch(t, best.sources); err != nil {
				return nil, err
			}
		}
	}
	for _, h := range [...]heuristic{leastFill, leastWork} {
		if best.cost > dearCost {
			p.reorder(best, h)
		}
	}
	return p.compile(best)
}

// ancestors lists the tables of the asked variables and their ancestors. All others sum to one.
func (p *planner) ancestors(sources []source) []source {
	copy(p.seen, p.asked)
	queue := p.asked.appendTo(p.list[:0])
	for i := 0; i < len(queue); i++ {
		table := &p.tables[queue[i]]
		sources = append(sources, source{variables: table.Variables, values: table.Values, positive: p.positive[queue[i]]})
		for _, v := range table.Variables {
			if !p.seen.has(v) {
				p.seen.add(v)
				queue = append(queue, v)
			}
		}
	}
	p.list = queue
	return sources
}

// survey makes a route of the sources and the findings' weights.
func (p *planner) survey(r *route, sources []source) {
	for i, v := range p.observed {
		if p.weighted(v) {
			// Weights hold zeros, but never only zeros, so they cannot make positive tables impossible.
			sources = append(sources, source{variables: p.observed[i : i+1], positive: true})
		}
	}
	if p.relative {
		sources = p.connected(sources)
	}
	r.sources = sources
	p.graph.load(sources)
	r.order, r.cost = p.graph.eliminate(r.order[:0], p.keep, leastSize)
}

func (p *planner) reorder(r *route, h heuristic) {
	p.graph.load(r.sources)
	var cost float64
	if p.list, cost = p.graph.eliminate(p.list[:0], p.keep, h); cost < r.cost {
		r.order, r.cost = append(r.order[:0], p.list...), cost
	}
}

// connected drops the sources that the findings d-separate from the kept variables. A part with a zero in
// it stays, since it may show that the findings are impossible.
func (p *planner) connected(sources []source) []source {
	for i := range sources {
		for _, v := range sources[i].variables {
			p.leader[v] = v
		}
	}
	for i := range sources {
		part := p.part(&sources[i])
		for _, v := range sources[i].variables {
			if p.extent[v] > 1 {
				p.leader[p.find(v)] = part
			}
		}
	}
	clear(p.seen)
	for _, v := range p.keep {
		if p.extent[v] > 1 {
			p.seen.add(p.find(v))
		}
	}
	for i := range sources {
		if part := p.part(&sources[i]); part >= 0 && !sources[i].positive {
			p.seen.add(part)
		}
	}
	return slices.DeleteFunc(sources, func(s source) bool {
		if part := p.part(&s); part >= 0 {
			return !p.seen.has(part)
		}
		return s.positive
	})
}

// part names the group of linked variables that a source lies in, or is -1 if the findings make it a constant.
func (p *planner) part(s *source) int {
	for _, v := range s.variables {
		if p.extent[v] > 1 {
			return p.find(v)
		}
	}
	return -1
}

func (p *planner) find(v int) int {
	for p.leader[v] != v {
		p.leader[v] = p.leader[p.leader[v]]
		v = p.leader[v]
	}
	return v
}
