package exact

import (
	"math"
	"slices"
)

// An axis is one loop of a step: n turns, each of which moves a, b and c entries through the two factors and
// the result. The result sums over an axis whose c is zero.
type axis struct {
	n, a, b, c int
	variable   int
}

// A step multiplies the factors in slots a and b into a result of so many entries.
type step struct {
	a, b    int
	entries int
	outer   []axis
	inner   block
	kernel  kernel
}

// A block is a step's three innermost loops. The result always sums over the middle one.
type block struct {
	rows, terms, lanes axis
	// adds says that an entry of the result is reached again, so the block adds to it and does not set it.
	adds bool
}

// A kernel is a way to run a block. All but the strided one read consecutive entries of a along the lanes.
type kernel uint8

const (
	single  kernel = iota // there is no block: the outer axes are all the loops
	strided               // any strides
	scaled                // the result is consecutive along the lanes, and b is constant
	paired                // the result and b are both consecutive
	dotted                // the result sums over the lanes, and b is consecutive
)

// nest merges the axes that run on from each other, and moves three into the block.
func (s *step) nest() {
	axes := s.outer[:0]
	for _, x := range s.outer {
		if last := len(axes) - 1; last >= 0 && axes[last].a == x.a*x.n && axes[last].b == x.b*x.n && axes[last].c == x.c*x.n {
			x.n *= axes[last].n
			axes = axes[:last]
		}
		axes = append(axes, x)
	}
	s.outer = axes
	innermost := len(axes) - 1
	s.kernel = strided
	if innermost >= 0 {
		s.kernel = kernelFor(&axes[innermost])
	}
	if s.kernel == strided { // no axis suits vectors, so the longest saves the most turns of the other loops
		for i := range axes {
			if axes[i].n > axes[innermost].n {
				innermost = i
			}
		}
	}
	s.inner.lanes = s.take(innermost)
	s.inner.terms = s.take(s.lastSummed())
	s.inner.adds = s.lastSummed() >= 0
	s.inner.rows = s.take(len(s.outer) - 1)
}

func kernelFor(lanes *axis) kernel {
	switch {
	case lanes.n < vectorLanes || lanes.a != 1 || lanes.b > 1 || lanes.c > 1 || lanes.b+lanes.c == 0:
		return strided
	case lanes.c == 0:
		return dotted
	case lanes.b == 0:
		return scaled
	}
	return paired
}

// lastSummed returns the place of the innermost outer axis that the result sums over, or -1.
func (s *step) lastSummed() int {
	i := len(s.outer) - 1
	for i >= 0 && s.outer[i].c != 0 {
		i--
	}
	return i
}

// take removes an outer axis. With none to take it returns a loop of one turn.
func (s *step) take(i int) axis {
	if i < 0 {
		return axis{n: 1}
	}
	x := s.outer[i]
	s.outer = append(s.outer[:i], s.outer[i+1:]...)
	return x
}

func (s *step) run(c, a, b []float64) {
	if s.inner.adds || s.kernel == single {
		clear(c)
	}
	s.loop(s.outer, c, a, b)
}

func (s *step) loop(axes []axis, c, a, b []float64) {
	if len(axes) == 0 {
		s.inner.run(s.kernel, c, a, b)
		return
	}
	x := &axes[0]
	for i := range x.n {
		s.loop(axes[1:], c[i*x.c:], a[i*x.a:], b[i*x.b:])
	}
}

// A logOperand reads a factor as logs.
type logOperand struct {
	values []float64
	plain  bool
}

func (o logOperand) at(i int) float64 {
	if o.plain {
		return math.Log(o.values[i])
	}
	return o.values[i]
}

// runLogs is run on logs. It is slow, but no number of findings, however they conflict, makes it underflow.
func (s *step) runLogs(c []float64, a, b logOperand) {
	for i := range c {
		c[i] = math.Inf(-1)
	}
	axes := s.outer
	if s.kernel != single {
		axes = append(slices.Clip(axes), s.inner.rows, s.inner.terms, s.inner.lanes)
	}
	var loop func(axes []axis, ic, ia, ib int)
	loop = func(axes []axis, ic, ia, ib int) {
		if len(axes) == 0 {
			c[ic] = addLogs(c[ic], a.at(ia)+b.at(ib))
			return
		}
		x := &axes[0]
		for i := range x.n {
			loop(axes[1:], ic+i*x.c, ia+i*x.a, ib+i*x.b)
		}
	}
	loop(axes, 0, 0, 0)
}

func addLogs(x, y float64) float64 {
	if x < y {
		x, y = y, x
	}
	if math.IsInf(y, -1) {
		return x
	}
	return x + math.Log1p(math.Exp(y-x))
}
