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
	left, right  side
	// sums and weights have an entry for each row of the table: the sum of its factors, and its count over that.
	sums, weights []float64
	scratch       []float64
	passes        int // over the seen rows, so far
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
	for _, parent := range f.parents {
		entries := len(parent.States) * f.width
		t := term{basis: basis{states: len(parent.States)}, scale: 1}
		t.observed = make([]float64, entries)
		t.expected = make([]float64, entries)
		t.factors = make([]float64, entries)
		m.terms = append(m.terms, t)
	}
	m.left, m.right = newSides(m.terms, f.width)
	counts := func(i int, into []float64) {
		for y, n := range f.seen[i].counts {
			into[y] += float64(n)
		}
	}
	m.sumByState(f.width, counts, func(j int) []float64 { return m.terms[j].observed })
	for j, parent := range f.parents {
		t := &m.terms[j]
		var rows []float64
		for counts := range slices.Chunk(t.observed, f.width) {
			rows = append(rows, sum(counts))
		}
		t.basis = newBasis(parent, rows, maxDegree)
		t.offset, t.size = len(m.precision), t.features*m.child.features
		for _, a := range t.variance {
			for _, b := range m.child.variance {
				m.precision = append(m.precision, 1/(a*b))
			}
		}
	}
	m.coefficients = make([]float64, len(m.precision))
	m.sums, m.weights = make([]float64, len(f.counts)/f.width), make([]float64, len(f.counts)/f.width)
	m.scratch = make([]float64, max(len(m.left.factors), len(m.right.factors)))
	return m
}

// sides returns the combinations of the two sides that make a row of the table.
func (m *logLinear) sides(row int) (left, right int) {
	return row / m.right.combinations, row % m.right.combinations
}

// sumByState adds up so many numbers for each seen row, which add(i, into) adds for the i-th. The j-th term gets a
// row of sums for each of its states in into(j).
func (m *logLinear) sumByState(columns int, add func(i int, into []float64), into func(j int) []float64) {
	byLeft, byRight := make([]float64, m.left.combinations*columns), make([]float64, m.right.combinations*columns)
	for i, row := range m.seen {
		left, right := m.sides(row.index)
		add(i, byLeft[left*columns:][:columns])
		add(i, byRight[right*columns:][:columns])
	}
	m.left.sumByState(byLeft, columns, into)
	m.right.sumByState(byRight, columns, func(j int) []float64 { return into(len(m.left.terms) + j) })
}

// passWork is the work that one pass over the seen rows is charged.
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

// setFactors computes the factors for some coefficients, and their sums. It returns the sum over the counted rows
// of the logs of all their factors.
func (m *logLinear) setFactors(coefficients []float64) (logs float64) {
	base := make([]float64, m.width)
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
	m.left.setFactors(base)
	m.right.setFactors(filled(m.width, 1))
	transposed := m.scratch[:len(m.right.factors)]
	transpose(transposed, m.right.factors, m.width)
	multiply(m.sums, m.left.factors, transposed, m.right.combinations)
	return logs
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

// distribution fills p with the model's distribution for a row of the table.
func (m *logLinear) distribution(p []float64, row int) {
	if !(m.sums[row] > underflow) { // the parents rule out every state between them
		copy(p, m.shares())
		return
	}
	left, right := m.sides(row)
	a, b := m.left.row(m.left.factors, left), m.right.row(m.right.factors, right)
	share := 1 / m.sums[row]
	for y := range p {
		p[y] = a[y] * b[y] * share
	}
}

// loss is the negative log of the likelihood times the prior.
func (m *logLinear) loss(coefficients, gradient []float64) float64 {
	m.passes++
	loss := -m.setFactors(coefficients)
	for i := range m.seen {
		row := &m.seen[i]
		total := m.sums[row.index]
		if !(total > underflow) {
			return math.Inf(1)
		}
		loss += row.total * math.Log(total)
		m.weights[row.index] = row.total / total
	}
	multiply(m.left.expected, m.weights, m.right.factors, m.width)
	multiplyTransposed(m.right.expected, m.weights, m.left.factors, m.width)
	m.left.setExpected()
	m.right.setExpected()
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
	m.setFactors(m.coefficients)
	features := m.child.features
	variances := make([]float64, len(m.seen)*features)
	const block = 64 // rows, so that their distributions stay in the cache
	distributions, means := make([]float64, block*m.width), make([]float64, block*features)
	for first := 0; first < len(m.seen); first += block {
		rows := m.seen[first:min(first+block, len(m.seen))]
		for i, row := range rows {
			p := distributions[i*m.width:][:m.width]
			m.distribution(p, row.index)
			for y, x := range p {
				information[y] += row.total * x * (1 - x)
			}
		}
		size := len(rows) * features
		m.child.moments(means[:size], variances[first*features:][:size], distributions[:len(rows)*m.width])
	}
	byState := make([][]float64, len(m.terms))
	for j := range m.terms {
		byState[j] = make([]float64, m.terms[j].states*features)
	}
	weighted := func(i int, into []float64) { addScaled(into, m.seen[i].total, variances[i*features:]) }
	m.sumByState(features, weighted, func(j int) []float64 { return byState[j] })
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
	m.setFactors(m.coefficients)
	table := make([]float64, len(m.counts))
	for row := range m.sums {
		m.distribution(table[row*m.width:][:m.width], row)
	}
	return table
}
