package exact

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Sampler draws states from the exact distribution given some findings. It serves one goroutine.
//
// It eliminates the findings' ancestors once and keeps every factor. Each draw walks the steps backwards,
// choosing a summed variable given those already chosen, and then draws the other variables from their tables.
type Sampler struct {
	run     *run
	plan    *plan
	logs    bool
	summing []int // the steps that sum a variable out, last first
	fixed   []int // the variables with one state left
	rest    []int // the variables that the plan does not touch, parents first
	weights []float64
}

// NewSampler returns a sampler, or nil if the findings cannot happen. In order, parents come before children.
func (e *Engine) NewSampler(findings []Finding, order []int) (*Sampler, error) {
	r := newRun(e)
	if !r.observe(findings) {
		return nil, nil
	}
	p, err := r.plan(goal{direct: true, stepwise: true})
	if err != nil {
		return nil, err
	}
	s := &Sampler{run: r, plan: p, weights: make([]float64, maxStates)}
	if s.logs = r.execute(p, false)[0] < smallestTotal; s.logs && math.IsInf(r.execute(p, true)[0], -1) {
		return nil, nil
	}
	drawn := newSet(len(e.sizes))
	for i, step := range slices.Backward(p.steps) {
		if x := step.summed(); x != nil {
			s.summing = append(s.summing, i)
			drawn.add(x.variable)
		}
	}
	for _, v := range order {
		switch {
		case r.extent[v] == 1:
			s.fixed = append(s.fixed, v)
		case !drawn.has(v):
			s.rest = append(s.rest, v)
		}
	}
	return s, nil
}

func (s *step) summed() *axis {
	for i := range s.outer {
		if s.outer[i].c == 0 {
			return &s.outer[i]
		}
	}
	return nil
}

// Draw fills in a state for each variable.
func (s *Sampler) Draw(random *rand.Rand, states []int) {
	r := s.run
	for _, v := range s.fixed {
		states[v] = r.low[v]
	}
	for _, i := range s.summing {
		s.drawSummed(&s.plan.steps[i], random, states)
	}
	for _, v := range s.rest {
		table, row := &r.tables[v], 0
		for _, parent := range table.Variables[:len(table.Variables)-1] {
			row = row*r.sizes[parent] + states[parent]
		}
		states[v] = pick(table.Values[row*r.sizes[v]:][:r.sizes[v]], random.Float64())
	}
}

func (s *Sampler) drawSummed(step *step, random *rand.Rand, states []int) {
	r, ia, ib := s.run, 0, 0
	for _, x := range step.outer {
		if x.c != 0 {
			turn := states[x.variable] - r.low[x.variable]
			ia, ib = ia+turn*x.a, ib+turn*x.b
		}
	}
	x := step.summed()
	weights, a, b := s.weights[:x.n], r.operand(s.plan, step.a), r.operand(s.plan, step.b)
	for i := range weights {
		if s.logs {
			weights[i] = a.at(ia+i*x.a) + b.at(ib+i*x.b)
		} else {
			weights[i] = a.values[ia+i*x.a] * b.values[ib+i*x.b]
		}
	}
	if s.logs {
		exponentiate(weights)
	}
	states[x.variable] = r.low[x.variable] + pick(weights, random.Float64()*sum(weights))
}

// pick returns the index at which the running sum passes u. Rounding never makes it pick a weight of zero.
func pick(weights []float64, u float64) int {
	for i, w := range weights {
		if u -= w; u < 0 {
			return i
		}
	}
	last := len(weights) - 1
	for last > 0 && weights[last] == 0 {
		last--
	}
	return last
}
