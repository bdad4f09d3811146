package rowscore

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/internal/exact"
	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// maxStepEntries bounds the entries that one step visits for one row: at this size, a tenth of a second.
	maxStepEntries = 1 << 25
	// expectedRepeats is how many combinations of observed states the choice of an order reckons with.
	expectedRepeats = 20_000
	// maxFactors bounds the factors of one product, so that it cannot underflow before it is rescaled.
	maxFactors = 12
	// Orders are tried, up to maxOrders, while the best would cost more than costPerOrder for each one tried.
	maxOrders    = 24
	costPerOrder = 2e6
)

// A planner builds the plan for one goal and one pattern, by variable elimination.
type planner struct {
	engine   *Engine
	goal     *goal
	observed []byte
	// sizes has each variable's number of states, and last that of the variable which joins several targets.
	sizes []int
	// query is the variable that the root keeps, or -1.
	query int
	bytes int
}

func newPlanner(e *Engine, g *goal, pattern []byte) *planner {
	p := &planner{engine: e, goal: g, observed: append(slices.Clip(pattern), 0), query: -1}
	for _, node := range e.net.Nodes() {
		p.sizes = append(p.sizes, len(node.Variable.States))
	}
	p.sizes = append(p.sizes, 1)
	if len(g.targets) == 1 {
		p.query = g.targets[0].Variable
	} else if len(g.targets) > 1 {
		p.query = len(p.sizes) - 1
		first := g.targets[0]
		p.sizes[p.query] = 1 + len(first.Weights)/p.sizes[first.Variable]
	}
	return p
}

func (p *planner) plan() (*plan, error) {
	factors := p.relevant(p.tables())
	order, largest := p.order(factors)
	if largest > maxStepEntries {
		return nil, fault.NoAnswer("scoring from these columns needs a table of %.3g entries, and the limit is %d; give more of the columns, or rebuild with fewer parents or states",
			largest, maxStepEntries)
	}
	for _, v := range order {
		var alone, bucket []*step
		factors = slices.DeleteFunc(factors, func(f *step) bool {
			if !slices.Contains(f.hidden, v) {
				return false
			}
			if len(f.hidden) == 1 {
				alone = append(alone, f)
			} else {
				bucket = append(bucket, f)
			}
			return true
		})
		if len(alone) > 1 && len(bucket) > 0 {
			alone = []*step{p.combine(alone, -1)}
		}
		factors = append(factors, p.combine(append(bucket, alone...), v))
	}
	plan := &plan{goal: p.goal}
	if len(order) == 0 {
		plan.tables = factors
	}
	if len(factors) != 1 || factors[0].table != nil {
		factors = []*step{p.combine(factors, -1)}
	}
	plan.root, plan.bytes, plan.query = factors[0], p.bytes, p.query
	plan.arrange(plan.root, nil)
	return plan, nil
}

// tables returns the tables of the observed and target variables and their ancestors. The rest sum to one.
func (p *planner) tables() []*step {
	nodes := p.engine.net.Nodes()
	var tables []*step
	seen := make([]bool, len(nodes))
	var visit func(v int)
	visit = func(v int) {
		if seen[v] {
			return
		}
		seen[v] = true
		table := p.leaf(append(slices.Clip(nodes[v].Parents), v), nodes[v].Probabilities)
		table.node = v
		tables = append(tables, table)
		for _, parent := range nodes[v].Parents {
			visit(parent)
		}
	}
	for v := range nodes {
		if p.observed[v] == 1 || p.goal.asksAbout(v) {
			visit(v)
		}
	}
	if len(p.goal.targets) > 1 {
		for _, target := range p.goal.targets {
			ones := slices.Repeat([]float64{1}, p.sizes[target.Variable])
			tables = append(tables, p.leaf([]int{p.query, target.Variable}, slices.Concat(ones, target.Weights)))
		}
	}
	return tables
}

// leaf wraps a table whose last variable changes fastest.
func (p *planner) leaf(variables []int, table []float64) *step {
	s := &step{table: table, node: -1}
	stride := 1
	for _, v := range slices.Backward(variables) {
		if p.observed[v] == 1 {
			s.observed, s.radixes = append(s.observed, v), append(s.radixes, uint64(stride))
		} else {
			s.hidden, s.strides = append(s.hidden, v), append(s.strides, stride)
		}
		stride *= p.sizes[v]
	}
	p.bytes += stepBytes
	return s
}

// relevant keeps the tables that unobserved variables link to the query: with the Markov blanket observed,
// only those of the target and its children. The others cancel out, unless a zero among them may show that
// the row cannot happen.
func (p *planner) relevant(tables []*step) []*step {
	if p.query < 0 {
		return tables
	}
	linked, kept := make([]bool, len(p.sizes)), make([]bool, len(tables))
	linked[p.query] = true
	for grown := true; grown; {
		grown = false
		for i, t := range tables {
			if kept[i] {
				continue
			}
			if slices.ContainsFunc(t.hidden, func(v int) bool { return linked[v] }) || t.node >= 0 && p.engine.hasZero[t.node]() {
				kept[i], grown = true, true
				for _, v := range t.hidden {
					linked[v] = true
				}
			}
		}
	}
	var relevant []*step
	for i, t := range tables {
		if kept[i] {
			relevant = append(relevant, t)
		}
	}
	return relevant
}

// A scope is the variables of a factor.
type scope struct{ hidden, observed []int }

func (s scope) join(t scope) scope {
	return scope{union(s.hidden, t.hidden), union(s.observed, t.observed)}
}

func union(a, b []int) []int {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

func without(variables []int, v int) []int {
	return slices.DeleteFunc(slices.Clone(variables), func(u int) bool { return u == v })
}

// order picks the order of elimination, the same on every call, and gives the entries of its largest step.
func (p *planner) order(factors []*step) (best []int, largest float64) {
	least := math.Inf(1)
	random := rand.New(rand.NewPCG(1, 1))
	for try := 0; try < maxOrders && (try == 0 || least > costPerOrder*float64(try)); try++ {
		// A step that few observed variables reach is computed seldom, but putting the others off may make
		// them large. Each try strikes its own balance.
		balance, noise := []float64{0.5, 0, 1}[try%3], float64(min(try/3, 1))
		order, cost, most := p.greedy(factors, func(entries, repeats float64) float64 {
			return math.Log(entries) + balance*math.Log(repeats) + noise*random.NormFloat64()
		})
		if most > maxStepEntries {
			cost = math.MaxFloat64
		}
		if cost < least {
			best, least, largest = order, cost, most
		}
	}
	return best, largest
}

// greedy eliminates the variable of lowest rank, again and again. A step's entries are those of the hidden variables
// that it joins, and its repeats the combinations of the observed ones, for each of which it is computed anew.
func (p *planner) greedy(factors []*step, rank func(entries, repeats float64) float64) (order []int, cost, largest float64) {
	var scopes [][]int
	var keep []int
	for _, f := range factors {
		scopes, keep = append(scopes, slices.Concat(f.hidden, f.observed)), append(keep, f.observed...)
	}
	if p.query >= 0 {
		keep = append(keep, p.query)
	}
	measure := func(v int, neighbours []int) (entries, repeats float64) {
		entries, repeats = float64(p.sizes[v]), 1
		for _, u := range neighbours {
			if p.observed[u] == 1 {
				repeats *= float64(p.sizes[u])
			} else {
				entries *= float64(p.sizes[u])
			}
		}
		return entries, min(repeats, expectedRepeats)
	}
	order, neighbours := exact.Order(p.sizes, scopes, keep, func(v int, neighbours []int) float64 {
		return rank(measure(v, neighbours))
	})
	for i, v := range order {
		entries, repeats := measure(v, neighbours[i])
		cost, largest = cost+entries*repeats, max(largest, entries)
	}
	return order, cost, largest
}

// combine makes the step that multiplies factors and sums over a variable, or over none if that is -1.
func (p *planner) combine(factors []*step, summed int) *step {
	for len(factors) > maxFactors {
		factors = append(slices.Clone(factors[maxFactors:]), p.combine(factors[:maxFactors], -1))
	}
	s := &step{size: 1, terms: 1, keys: 1}
	for _, f := range factors {
		s.scope = s.join(f.scope)
	}
	if summed >= 0 {
		s.hidden, s.terms = without(s.hidden, summed), p.sizes[summed]
	}
	for _, v := range s.hidden {
		s.strides, s.size = append(s.strides, s.size), s.size*p.sizes[v]
	}
	for _, v := range s.observed {
		s.radixes, s.keys = append(s.radixes, uint64(s.keys)), s.keys*float64(p.sizes[v])
	}
	for _, f := range factors {
		in := input{step: f, stride: f.strideOf(summed), offsets: make([]int32, 1, s.size)}
		for _, v := range s.hidden {
			known, stride := len(in.offsets), int32(f.strideOf(v))
			for i := range known * (p.sizes[v] - 1) {
				in.offsets = append(in.offsets, in.offsets[i]+stride)
			}
		}
		s.inputs, s.work = append(s.inputs, in), s.work+f.work+s.size*s.terms
	}
	p.bytes += stepBytes + 4*s.size*len(factors)
	return s
}
