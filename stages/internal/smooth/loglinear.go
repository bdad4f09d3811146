package smooth

import (
	"context"
	"math"
	"slices"
)

const (
	// maxDegree is the highest of the polynomials. What is rougher is left to the counts themselves.
	maxDegree = 6
	// vaguePrecision lets the child's own factors go wherever the others need them.
	vaguePrecision = 0.01
	// tailFreedom is the degrees of freedom of the coefficients' prior.
	tailFreedom = 3
	// tolerance is the least gain of a step, in nats, that calls for another.
	tolerance = 0.01
	// maxWork bounds the fitting of one table, at about a second. Only a huge one takes fewer steps for it.
	maxWork = 1 << 30
	// underflow is the least sum of a row's factors that can be divided by.
	underflow = 1e-200
)

// A logLinear model has P(child | parents) proportional to a product of one factor for each parent:
//
//	ln P(y | x) = b[y] + sum over parents j, their features f and the child's features g of θ[j,f,g] f(x[j]) g(y) + constant
//
// Each θ has a normal prior, whose variance is learned from the counts too. So it can fill in a table that has
// far more entries than there are rows.
type logLinear struct {
	*Family
	child        basis
	terms        []term
	coefficients []float64 // b, less the log of the child's marginal, and then each term's θ
	precision    []float64 // of each coefficient's prior
	scratch      []float64
	passes       int // over the seen rows, so far
}

// A term is one parent's part of the model. Its matrices have a row for each of the parent's states and a
// column for each of the child's.
type term struct {
	basis
	offset, size int       // of its coefficients
	scale        float64   // of their variances
	observed     []float64 // counts
	expected     []float64
	factors      []float64
}

func (t *term) of(all []float64) []float64 { return all[t.offset:][:t.size] }

func newLogLinear(f *Family) *logLinear {
	m := &logLinear{Family: f, child: newBasis(f.variable, f.marginal, maxDegree)}
	m.precision = filled(f.width, vaguePrecision)
	largest := 0
	for j, parent := range f.parents {
		entries := len(parent.States) * f.width
		t := term{scale: 1, offset: len(m.precision)}
		t.observed = make([]float64, entries)
		t.expected = make([]float64, entries)
		t.factors = make([]float64, entries)
		rows := make([]float64, len(parent.States))
		for _, row := range f.seen {
			state := int(row.states[j])
			rows[state] += row.total
			for y, n := range row.counts {
				t.observed[state*f.width+y] += float64(n)
			}
		}
		t.basis = newBasis(parent, rows, maxDegree)
		t.size = t.features * m.child.features
		for _, a := range t.variance {
			for _, b := range m.child.variance {
				m.precision = append(m.precision, 1/(a*b))
			}
		}
		m.terms, largest = append(m.terms, t), max(largest, entries)
	}
	m.coefficients, m.scratch = make([]float64, len(m.precision)), make([]float64, largest)
	return m
}

// passWork is about how many nanoseconds one pass over the seen rows takes.
func (m *logLinear) passWork() int {
	return 2*len(m.seen)*m.width*len(m.parents) + 40*len(m.coefficients)
}

// train takes turns at the coefficients and at their priors, and returns the effective number of parameters.
func (m *logLinear) train(ctx context.Context, effort Effort) (freedom float64) {
	information, steps := m.information(), min(effort.steps, 1+maxWork/(effort.rounds*m.passWork()))
	for round := 0; round < effort.rounds && ctx.Err() == nil; round++ {
		for j := range m.terms {
			if round > 0 {
				m.revisePrior(&m.terms[j], information)
			}
		}
		addScaled(information, 1, m.precision)
		minimize(m.loss, m.coefficients, information, steps, tolerance)
		information = m.information()
	}
	for i, known := range information {
		freedom += known / (known + m.precision[i])
	}
	return freedom
}

// setFactors computes the factors for some coefficients. It returns the child's own factors, and the sum over
// the rows of the logs of all their factors.
func (m *logLinear) setFactors(coefficients []float64) (base []float64, logs float64) {
	base = make([]float64, m.width)
	for y := range base {
		base[y] = coefficients[y] + math.Log(m.marginal[y]+statePrior)
	}
	logs = exponentiate(base, m.marginal)
	for j := range m.terms {
		t := &m.terms[j]
		half := m.scratch[:t.features*m.width]
		m.child.expandColumns(half, t.of(coefficients))
		t.expandRows(t.factors, half, m.width)
		for start := 0; start < len(t.factors); start += m.width {
			logs += exponentiate(t.factors[start:][:m.width], t.observed[start:])
		}
	}
	return base, logs
}

// exponentiate turns logs into factors of which the greatest is 1, and returns their logs' sum over some counts.
func exponentiate(logs, counts []float64) (total float64) {
	top := slices.Max(logs)
	for y, x := range logs {
		total += counts[y] * (x - top)
		logs[y] = math.Exp(x - top)
	}
	return total
}

// product fills p with the product of the factors for a row of the table, and returns its sum.
func (m *logLinear) product(p, base []float64, states []uint8) float64 {
	copy(p, base)
	for j, state := range states {
		for y, factor := range m.terms[j].factors[int(state)*len(p):][:len(p)] {
			p[y] *= factor
		}
	}
	return sum(p)
}

// loss is the negative log of the likelihood times the prior.
func (m *logLinear) loss(coefficients, gradient []float64) float64 {
	m.passes++
	base, logs := m.setFactors(coefficients)
	loss, p := -logs, make([]float64, m.width)
	for j := range m.terms {
		clear(m.terms[j].expected)
	}
	for _, row := range m.seen {
		total := m.product(p, base, row.states)
		if !(total > underflow) {
			return math.Inf(1)
		}
		loss += row.total * math.Log(total)
		for j, state := range row.states {
			addScaled(m.terms[j].expected[int(state)*m.width:][:m.width], row.total/total, p)
		}
	}
	clear(gradient[:m.width])
	for j := range m.terms {
		t := &m.terms[j]
		addScaled(t.expected, -1, t.observed)
		half := m.scratch[:t.features*m.width]
		t.projectRows(half, t.expected, m.width)
		m.child.projectColumns(t.of(gradient), half)
	}
	for excess := range slices.Chunk(m.terms[0].expected, m.width) {
		addScaled(gradient[:m.width], 1, excess)
	}
	for i, x := range coefficients {
		loss += m.precision[i] * x * x / 2
		gradient[i] += m.precision[i] * x
	}
	return loss
}

// information returns the diagonal of the Fisher information of the coefficients.
func (m *logLinear) information() []float64 {
	information := make([]float64, len(m.coefficients))
	base, _ := m.setFactors(m.coefficients)
	features, squares := m.child.features, m.child.squared()
	p, means, spreads := make([]float64, m.width), make([]float64, features), make([]float64, features)
	byState := make([][]float64, len(m.terms))
	for j, t := range m.terms {
		byState[j] = make([]float64, t.states*features)
	}
	for _, row := range m.seen {
		scale(p, 1/m.product(p, base, row.states))
		for y, x := range p {
			information[y] += row.total * x * (1 - x)
		}
		m.child.projectColumns(means, p)
		squares.projectColumns(spreads, p)
		for g, mean := range means {
			spreads[g] = max(spreads[g]-mean*mean, 0)
		}
		for j, state := range row.states {
			addScaled(byState[j][int(state)*features:][:features], row.total, spreads)
		}
	}
	for j := range m.terms {
		t := &m.terms[j]
		t.squared().projectRows(t.of(information), byState[j], features)
	}
	return information
}

// revisePrior learns the scale of a term's coefficients by MacKay's rule, and then lets each one's variance
// move toward its own size, which makes the prior a Student's t: a few may be far larger than the rest.
func (m *logLinear) revisePrior(t *term, information []float64) {
	coefficients, precision := t.of(m.coefficients), t.of(m.precision)
	information = t.of(information)
	expected := func(i int) float64 { return t.variance[i/m.child.features] * m.child.variance[i%m.child.features] }
	// Half a small coefficient is imagined, so that the scale stays positive where the counts settle nothing.
	size, settled := 0.05/t.scale, 0.5
	for i, x := range coefficients {
		size += x * x * precision[i]
		settled += information[i] / (information[i] + precision[i])
	}
	t.scale *= size / settled
	for i, x := range coefficients {
		known := information[i] / (information[i] + precision[i])
		precision[i] = (tailFreedom + known) / (tailFreedom*t.scale*expected(i) + x*x)
	}
}

// table returns the model's distribution for every row of the table.
func (m *logLinear) table() []float64 {
	base, _ := m.setFactors(m.coefficients)
	table, states := make([]float64, len(m.counts)), make([]uint8, len(m.parents))
	for p := range slices.Chunk(table, m.width) {
		if total := m.product(p, base, states); total > underflow {
			scale(p, 1/total)
		} else { // the parents rule out every state between them
			copy(p, m.shares())
		}
		m.advance(states)
	}
	return table
}
