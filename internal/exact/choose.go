package exact

const (
	// cheapCost is a number of entries that takes less time to multiply than to plan another way. It grows by
	// visitCost for each of the network's variables, since a plan through the tree visits every clique.
	cheapCost, visitCost = 5_000, 25
	// dearCost is where trying the other orders starts to pay, even for a question that is asked once.
	dearCost = 400_000
)

// A source is a factor that a plan may start from: a table, a finding's weights or one of the tree's factors.
type source struct {
	variables []int
	values    []float64 // nil for weights, and for a stored factor that is not yet fetched
	positive  bool
	stored    *stored
}

// A route is one way to a goal: what to multiply, and the order in which to sum out.
type route struct {
	sources []source
	order   []int
	cost    float64
}

// plan compiles the cheaper route to a goal. The plan is in the planner's memory, and lasts until the run's next.
func (r *run) plan(g goal) (*plan, error) {
	p := r.plannerFor(g)
	best, err := p.choose()
	if err != nil {
		return nil, err
	}
	for _, h := range [...]heuristic{leastFill, leastWork} {
		if best.cost > dearCost {
			p.reorder(best, h)
		}
	}
	return p.compile(best)
}

func (r *run) plannerFor(g goal) *planner {
	if r.planner == nil {
		r.planner = newPlanner(r)
	}
	p := r.planner
	p.goal = g
	clear(p.asked)
	for _, v := range r.observed {
		p.asked.add(v)
	}
	for _, v := range g.keep {
		p.asked.add(v)
	}
	return p
}

// choose picks a route, from the network's tables or from its junction tree. A survey takes as long as many
// multiplications, so the size of the tables, which is about the least that their route costs, says which to skip.
func (p *planner) choose() (*route, error) {
	direct, other := &p.routes[0], &p.routes[1]
	tables := p.ancestors(direct.sources[:0])
	direct.sources = tables
	read := 0.0
	for i := range tables {
		read += float64(entriesOf(p.extent, tables[i].variables))
	}
	cheap := float64(cheapCost + visitCost*len(p.sizes))
	surveyed := p.direct || read <= cheap || p.tree() == nil
	if surveyed {
		p.survey(direct, tables)
		if p.direct || direct.cost <= cheap || p.tree() == nil {
			return direct, nil
		}
	}
	t := p.tree()
	p.survey(other, p.shorten(t, p.subtree(t, other.sources[:0])))
	if !surveyed && other.cost > read {
		p.survey(direct, tables)
		surveyed = true
	}
	if surveyed && direct.cost <= other.cost {
		return direct, p.fetch(t, direct.sources)
	}
	if p.fetch(t, other.sources) == nil {
		return other, nil
	}
	if !surveyed {
		p.survey(direct, tables)
	}
	return direct, p.fetch(t, direct.sources)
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
	p.graph.load(sources)
	if p.relative {
		sources = p.connected(sources)
	}
	r.sources = sources
	r.order, r.cost = p.graph.eliminate(r.order[:0], p.keep, leastSize)
}

func (p *planner) reorder(r *route, h heuristic) {
	p.graph.load(r.sources)
	var cost float64
	if p.list, cost = p.graph.eliminate(p.list[:0], p.keep, h); cost < r.cost {
		r.order, r.cost = append(r.order[:0], p.list...), cost
	}
}

// connected drops, from the sources and their graph, those that the findings d-separate from the kept variables.
// A part with a zero in it stays, since it may show that the findings are impossible.
func (p *planner) connected(sources []source) []source {
	starts := p.list[:0]
	for _, v := range p.keep {
		if p.extent[v] > 1 {
			starts = append(starts, v)
		}
	}
	for i := range sources {
		if sources[i].positive {
			continue
		}
		if v := p.firstOpen(&sources[i]); v >= 0 {
			starts = append(starts, v)
		}
	}
	p.list = starts
	p.graph.keepReached(starts, p.seen)
	kept := sources[:0]
	for i := range sources {
		v := p.firstOpen(&sources[i])
		if (v >= 0 && p.graph.members.has(v)) || !sources[i].positive {
			kept = append(kept, sources[i])
		}
	}
	return kept
}

// firstOpen returns a source's first variable that has several states left, or -1 if the findings make it a constant.
func (p *planner) firstOpen(s *source) int {
	for _, v := range s.variables {
		if p.extent[v] > 1 {
			return v
		}
	}
	return -1
}
