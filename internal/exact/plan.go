package exact

import (
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const (
	// maxEntries bounds the factors that one question makes, at 256 MB in all.
	maxEntries = 1 << 25
	// maxWork bounds one question's multiplications, at a second or two.
	maxWork = 1 << 32
)

// A plan is the steps that answer every question of one shape.
type plan struct {
	inputs  []input
	steps   []step
	entries int
}

// An input is a table from its first entry that the findings allow, or, with no values, a variable's weights.
type input struct {
	values   []float64
	variable int
	cuts     []dim
}

// A dim places a variable in a factor's memory.
type dim struct{ variable, stride int }

// A factor is an input or a step's result, while it waits to be multiplied.
type factor struct {
	slot    int
	dims    []dim // by falling stride
	entries int
}

func (f *factor) stride(v int) int {
	for _, d := range f.dims {
		if d.variable == v {
			return d.stride
		}
	}
	return 0
}

// ones is the factor that sums or copies another.
var ones = slices.Repeat([]float64{1}, maxStates)

// A planner holds the memory that planning uses again and again.
type planner struct {
	*run
	goal
	graph       *graph
	routes      [2]route
	asked, seen set
	uses        []int // how many waiting factors have each variable, and one more if it is kept
	holders     []int // the sum of the places of the sources that have each variable
	visits      []visit
	compiled    plan

	list          []int
	live, bucket  []factor
	dims, cuts    []dim
	axes          []axis
	inputs        []input
	steps         []step
	entries, work float64
}

func newPlanner(r *run) *planner {
	n := len(r.sizes)
	return &planner{
		run: r, graph: newGraph(r.extent), asked: newSet(n), seen: newSet(n),
		uses: make([]int, n), holders: make([]int, n),
	}
}

func (p *planner) compile(r *route) (*plan, error) {
	if r.cost > maxWork {
		return nil, tooLarge(r.cost)
	}
	p.load(r.sources)
	for _, v := range r.order {
		if p.uses[v] == 0 {
			continue // it went with an earlier variable
		}
		p.bucket = p.bucket[:0]
		rest := p.live[:0]
		for i := range p.live {
			if f := &p.live[i]; f.stride(v) != 0 {
				p.bucket = append(p.bucket, *f)
			} else {
				rest = append(rest, *f)
			}
		}
		p.live = rest
		p.live = append(p.live, p.sumOut(p.bucket, v))
	}
	result := factor{entries: 1}
	if len(p.live) > 0 {
		result = p.product(p.live, -1)
	}
	p.arrange(result, p.keep)
	if p.entries > maxEntries || p.work > maxWork {
		return nil, tooLarge(max(p.entries, p.work))
	}
	p.compiled = plan{inputs: p.inputs, steps: p.steps, entries: int(p.entries)}
	return &p.compiled, nil
}

func tooLarge(entries float64) error {
	return fault.NoAnswer("exact inference would take %.3g entries, and the limit is %d in memory and %d in all; "+
		"ask about fewer columns, or build a simpler network (a lower %s, or fewer %s)",
		entries, maxEntries, int64(maxWork), fault.Option("structure.max_parents"), fault.Option("states"))
}

// load makes an input and a waiting factor of each source. Slot 0 is the ones.
func (p *planner) load(sources []source) {
	p.inputs = append(p.inputs[:0], input{values: ones})
	p.live, p.steps, p.dims, p.cuts, p.axes, p.entries, p.work = p.live[:0], p.steps[:0], p.dims[:0], p.cuts[:0], p.axes[:0], 0, 0
	clear(p.uses)
	for _, v := range p.keep {
		p.uses[v]++
	}
	for i := range sources {
		s := &sources[i]
		firstDim, firstCut := len(p.dims), len(p.cuts)
		stride, entries := 1, 1
		for _, v := range slices.Backward(s.variables) {
			if p.extent[v] > 1 {
				p.dims = append(p.dims, dim{v, stride})
				p.uses[v]++
				entries *= p.extent[v]
			}
			if p.extent[v] < p.sizes[v] && s.values != nil {
				p.cuts = append(p.cuts, dim{v, stride})
			}
			stride *= p.sizes[v]
		}
		slices.Reverse(p.dims[firstDim:])
		p.live = append(p.live, factor{len(p.inputs), p.dims[firstDim:], entries})
		p.inputs = append(p.inputs, input{s.values, s.variables[0], p.cuts[firstCut:]})
	}
}

// sumOut multiplies the factors that have a variable, and sums over it.
func (p *planner) sumOut(bucket []factor, v int) factor {
	if len(bucket) > 1 {
		return p.product(bucket, v)
	}
	p.uses[v]++
	p.dims = append(p.dims, dim{v, 1})
	return p.multiply(bucket[0], factor{dims: p.dims[len(p.dims)-1:], entries: p.extent[v]}, v)
}

// product multiplies factors two at a time: the smallest, and the one that makes the least product with it.
func (p *planner) product(factors []factor, v int) factor {
	for len(factors) > 1 {
		last := len(factors) - 1
		if last > 1 {
			moveLeast(factors, func(f *factor) int { return f.entries })
			small := &factors[last]
			moveLeast(factors[:last], func(f *factor) int { return p.productEntries(f, small) })
		}
		factors[last-1] = p.multiply(factors[last-1], factors[last], v)
		factors = factors[:last]
	}
	return factors[0]
}

// moveLeast swaps the factor of least size to the end.
func moveLeast(factors []factor, size func(*factor) int) {
	last := len(factors) - 1
	best, least := last, size(&factors[last])
	for i := range factors[:last] {
		if s := size(&factors[i]); s < least {
			best, least = i, s
		}
	}
	factors[best], factors[last] = factors[last], factors[best]
}

func (p *planner) productEntries(a, b *factor) int {
	entries := a.entries
	for _, d := range b.dims {
		if a.stride(d.variable) == 0 {
			entries *= p.extent[d.variable]
		}
	}
	return entries
}

// multiply adds the step for a times b, summed over the variables that no other factor has. A stepwise plan
// sums over v alone.
func (p *planner) multiply(a, b factor, v int) factor {
	if a.entries < b.entries {
		a, b = b, a
	}
	a, b = p.align(a, b)
	first := len(p.axes)
	for _, d := range b.dims {
		if p.uses[d.variable]--; a.stride(d.variable) == 0 {
			p.axes = append(p.axes, axis{variable: d.variable, n: p.extent[d.variable], b: d.stride})
		}
	}
	for _, d := range a.dims {
		p.uses[d.variable]--
		p.axes = append(p.axes, axis{variable: d.variable, n: p.extent[d.variable], a: d.stride, b: b.stride(d.variable)})
	}
	for i := first; i < len(p.axes); i++ {
		if x := &p.axes[i]; p.uses[x.variable] > 0 || p.stepwise && x.variable != v {
			p.uses[x.variable]++
			x.c = 1
		}
	}
	return p.emit(a.slot, b.slot, first)
}

// copyGain is how many times over a step must read a factor for a copy in a better layout to pay.
const copyGain = 4

// align copies a or b, where that pays, so that the innermost loop reads both from consecutive entries.
func (p *planner) align(a, b factor) (factor, factor) {
	if len(a.dims) == 0 {
		return a, b
	}
	work := p.productEntries(&a, &b)
	if work < 256 {
		return a, b
	}
	inner := a.dims[len(a.dims)-1]
	if work >= copyGain*a.entries {
		// Sums are fastest down the rows of a variable that stays, and the longer the better.
		best := inner
		for _, d := range a.dims {
			if p.innerMerit(d, &b) > p.innerMerit(best, &b) {
				best = d
			}
		}
		if best.stride != 1 {
			a = p.moveLast(a, best.variable)
			inner = a.dims[len(a.dims)-1]
		}
	}
	if inner.stride == 1 && b.stride(inner.variable) > 1 && work >= copyGain*b.entries {
		b = p.moveLast(b, inner.variable)
	}
	return a, b
}

func (p *planner) innerMerit(d dim, b *factor) int {
	merit := min(p.extent[d.variable], 16)
	if d.stride == 1 {
		merit += 4
	}
	if shared := b.stride(d.variable) != 0; p.uses[d.variable] > 1+int(flag(shared)) {
		merit *= 2
	}
	return merit
}

func (p *planner) moveLast(f factor, v int) factor {
	p.list = p.list[:0]
	for _, d := range f.dims {
		if d.variable != v {
			p.list = append(p.list, d.variable)
		}
	}
	p.list = append(p.list, v)
	return p.arrange(f, p.list)
}

// arrange adds the step that copies a factor with its variables in a given order.
func (p *planner) arrange(f factor, order []int) factor {
	first := len(p.axes)
	for _, v := range order {
		if p.extent[v] > 1 {
			p.axes = append(p.axes, axis{variable: v, n: p.extent[v], a: f.stride(v), c: 1})
		}
	}
	return p.emit(f.slot, 0, first)
}

// emit adds a step over the axes from first on. Those with a c other than zero make up its result, in order.
func (p *planner) emit(a, b, first int) factor {
	axes, firstDim := p.axes[first:], len(p.dims)
	entries, work := 1, 1.0
	for i := len(axes) - 1; i >= 0; i-- {
		x := &axes[i]
		work *= float64(x.n)
		if x.c != 0 {
			x.c = entries
			entries *= x.n
			p.dims = append(p.dims, dim{x.variable, x.c})
		}
	}
	slices.Reverse(p.dims[firstDim:])
	p.entries += float64(entries)
	p.work += work
	s := step{a: a, b: b, entries: entries, outer: axes}
	if !p.stepwise {
		s.nest()
		p.axes = p.axes[:first+len(s.outer)]
	}
	p.steps = append(p.steps, s)
	return factor{len(p.inputs) + len(p.steps) - 1, p.dims[firstDim:], entries}
}

// clone copies a plan out of the planner's memory.
func (p *plan) clone() *plan {
	kept := &plan{inputs: slices.Clone(p.inputs), steps: slices.Clone(p.steps), entries: p.entries}
	for i := range kept.inputs {
		kept.inputs[i].cuts = slices.Clone(kept.inputs[i].cuts)
	}
	for i := range kept.steps {
		kept.steps[i].outer = slices.Clone(kept.steps[i].outer)
	}
	return kept
}
