// Package exact is exact inference on a discrete Bayesian network, by variable elimination.
//
// The shape of a question (its variables, and how many states each finding spans) is planned into a list of
// steps, each of which multiplies two factors and sums variables out. A plan depends on the shape alone, so
// an answer has the same bits whatever was asked before it.
package exact

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

const (
	// maxStates is the most states that a variable may have.
	maxStates = 255
	// smallestTotal is where plain arithmetic stops being trusted: above it, whatever underflowed on the
	// way is a hundred orders of magnitude too small to matter.
	smallestTotal = 1e-200
	// maxPooledEntries keeps one large question from holding its memory for good.
	maxPooledEntries = 1 << 21
)

// A Table is the distribution of its last variable given the others. The last changes fastest.
type Table struct {
	Variables []int
	Values    []float64
}

// A Finding weighs each state of one variable, from 0 to 1.
type Finding struct {
	Variable int
	Weights  []float64
}

// An Engine answers questions on one network. It is safe for concurrent use.
type Engine struct {
	sizes    []int
	tables   []Table
	positive []bool // the table has no zero

	plans planCache
	tree  func() *tree
	runs  sync.Pool
}

// New returns an engine for a valid network, in which tables[v] is that of variable v and has rows that sum to one.
func New(sizes []int, tables []Table) *Engine {
	e := &Engine{sizes: sizes, tables: tables, positive: make([]bool, len(tables))}
	for v, table := range tables {
		e.positive[v] = !slices.Contains(table.Values, 0)
	}
	e.tree = sync.OnceValue(func() *tree { return newTree(e) })
	e.runs.New = func() any { return newRun(e) }
	return e
}

// LogProbability returns the natural log of the findings' probability, or -Inf. No two may share a variable.
func (e *Engine) LogProbability(findings []Finding) (float64, error) {
	r := e.begin()
	defer r.end()
	if !r.observe(findings) {
		return math.Inf(-1), nil
	}
	values, logs, err := r.solve(goal{})
	if err != nil {
		return 0, err
	}
	total := values[0]
	if !logs {
		total = math.Log(total)
	}
	for _, v := range r.observed {
		if r.extent[v] == 1 && r.weights[v][0] != 1 {
			total += math.Log(r.weights[v][0])
		}
	}
	return min(total, 0), nil
}

// Posterior fills out with the variable's distribution given the findings, and reports whether they can happen.
func (e *Engine) Posterior(variable int, findings []Finding, out []float64) (possible bool, err error) {
	r := e.begin()
	defer r.end()
	if !r.observe(findings) {
		return false, nil
	}
	r.kept[0] = variable
	values, logs, err := r.solve(goal{keep: r.kept[:], relative: true})
	if err != nil {
		return false, err
	}
	if logs && !exponentiate(values) {
		return false, nil
	}
	clear(out)
	total := sum(values)
	for i, x := range values {
		out[r.low[variable]+i] = x / total
	}
	return true, nil
}

// exponentiate turns logs into numbers in the same proportions, unless all stand for zero.
func exponentiate(logs []float64) bool {
	top := slices.Max(logs)
	if math.IsInf(top, -1) {
		return false
	}
	for i, x := range logs {
		logs[i] = math.Exp(x - top)
	}
	return true
}

func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}

// A goal is what a plan computes: the joint probability of the findings and the kept variables.
type goal struct {
	keep []int
	// relative allows a result that is only in proportion, so that d-separated factors can be left out.
	relative bool
	// direct rules out the junction tree's marginals.
	direct bool
	// stepwise sums out one variable a step and keeps each axis apart, so that a sampler can walk back.
	stepwise bool
}

// A run is the memory for answering one question.
type run struct {
	*Engine
	// A finding narrows variable v to extent[v] states from low[v], which weights[v] weighs.
	low, extent []int
	weights     [][]float64
	observed    []int // in rising order

	kept    [1]int
	key     []byte
	slots   [][]float64 // the plan's inputs, then each step's result
	arena   []float64
	planner *planner
}

func newRun(e *Engine) *run {
	n := len(e.sizes)
	return &run{Engine: e, low: make([]int, n), extent: slices.Clone(e.sizes), weights: make([][]float64, n)}
}

func (e *Engine) begin() *run { return e.runs.Get().(*run) }

func (r *run) end() {
	for _, v := range r.observed {
		r.low[v], r.extent[v], r.weights[v] = 0, r.sizes[v], nil
	}
	r.observed = r.observed[:0]
	if cap(r.arena) > maxPooledEntries {
		r.arena, r.slots = nil, nil
	}
	r.runs.Put(r)
}

// observe narrows each variable to the states that its finding allows, and reports whether all have some.
func (r *run) observe(findings []Finding) bool {
	for _, f := range findings {
		low, high := 0, len(f.Weights)
		for low < high && f.Weights[low] == 0 {
			low++
		}
		if low == high {
			return false
		}
		for f.Weights[high-1] == 0 {
			high--
		}
		if high-low == len(f.Weights) && allOnes(f.Weights) {
			continue
		}
		r.low[f.Variable], r.extent[f.Variable], r.weights[f.Variable] = low, high-low, f.Weights[low:high]
		r.observed = append(r.observed, f.Variable)
	}
	slices.Sort(r.observed)
	return true
}

func allOnes(weights []float64) bool {
	for _, w := range weights {
		if w != 1 {
			return false
		}
	}
	return true
}

// weighted reports whether an observed variable's weights must be a factor. One state's is only a constant.
func (r *run) weighted(v int) bool { return r.extent[v] > 1 && !allOnes(r.weights[v]) }

// solve returns the goal's values, as logs if they are too small to trust otherwise.
func (r *run) solve(g goal) (values []float64, logs bool, err error) {
	p, err := r.planFor(g)
	if err != nil {
		return nil, false, err
	}
	if values = r.execute(p, false); sum(values) >= smallestTotal {
		return values, false, nil
	}
	g.direct = true
	if p, err = r.planFor(g); err != nil {
		return nil, false, err
	}
	return r.execute(p, true), true, nil
}

// planFor returns the plan for a goal that keeps one variable, up to a constant, or none.
func (r *run) planFor(g goal) (*plan, error) {
	key := r.key[:0]
	key = append(key, flag(g.direct), byte(len(g.keep)))
	for _, v := range g.keep {
		key = binary.AppendUvarint(key, uint64(v))
	}
	for _, v := range r.observed {
		key = append(binary.AppendUvarint(key, uint64(v)), byte(r.extent[v]), flag(r.weighted(v)))
	}
	r.key = key
	if p := r.plans.get(key); p != nil {
		return p, nil
	}
	p, err := r.plan(g)
	if err == nil && r.plans.repeats(key) {
		r.plans.put(key, p.clone())
	}
	return p, err
}

func flag(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// execute runs a plan's steps and returns the last one's result, which lasts until the run's next.
func (r *run) execute(p *plan, logs bool) []float64 { return r.executeInto(nil, p, logs) }

// result runs a plan's steps and returns the last one's result, in memory of its own.
func (r *run) result(p *plan) []float64 {
	return r.executeInto(make([]float64, p.steps[len(p.steps)-1].entries), p, false)
}

func (r *run) executeInto(result []float64, p *plan, logs bool) []float64 {
	r.slots = r.slots[:0]
	for _, in := range p.inputs {
		values := in.values
		if values == nil {
			values = r.weights[in.variable]
		}
		for _, cut := range in.cuts {
			values = values[r.low[cut.variable]*cut.stride:]
		}
		r.slots = append(r.slots, values)
	}
	entries := p.entries - len(result)
	if cap(r.arena) < entries {
		r.arena = make([]float64, entries+entries/4)
	}
	free := r.arena[:entries]
	for i := range p.steps {
		s, out := &p.steps[i], result
		if result == nil || i < len(p.steps)-1 {
			out, free = free[:s.entries], free[s.entries:]
		}
		if logs {
			s.runLogs(out, r.operand(p, s.a), r.operand(p, s.b))
		} else {
			s.run(out, r.slots[s.a], r.slots[s.b])
		}
		r.slots = append(r.slots, out)
	}
	return r.slots[len(r.slots)-1]
}

// operand returns a slot of a run in logs, where the inputs alone are still plain numbers.
func (r *run) operand(p *plan, slot int) logOperand {
	return logOperand{values: r.slots[slot], plain: slot < len(p.inputs)}
}

// Joint returns the distribution of some variables, the last changing fastest.
func (e *Engine) Joint(variables []int) ([]float64, error) {
	r := e.begin()
	defer r.end()
	p, err := r.plan(goal{keep: variables, direct: true})
	if err != nil {
		return nil, err
	}
	return r.result(p), nil
}
