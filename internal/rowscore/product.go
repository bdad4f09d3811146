package rowscore

import (
	"slices"

	"github.com/tablebayes/tablebayes/internal/tally"
)

// productEntries is how many products are worked on together: what the fastest cache holds.
const productEntries = 2048

// A productSpace is the memory in which a machine multiplies tables.
type productSpace struct {
	// states has the states of the rows in hand, for each variable that is marked in gathered.
	states   [][]uint8
	gathered []bool
	// starts has, for each table, the place of each row's first number.
	starts    [][]uint32
	exponents []int
}

// turn copies the tables of the query variable's children so that it changes fastest. A row then reads
// neighbouring numbers, and not one from each of many cache lines.
func (p *plan) turn() {
	size := p.root.size
	for _, t := range p.tables {
		stride := t.strideOf(p.query)
		if stride > 1 && p.budget.take(8*len(t.table)) {
			turned := &step{scope: t.scope, strides: []int{1}, radixes: slices.Clone(t.radixes), table: make([]float64, len(t.table))}
			for i, radix := range t.radixes {
				if radix < uint64(stride) {
					turned.radixes[i] *= uint64(size)
				}
			}
			for start := 0; start < len(t.table); start += size * stride {
				for s := range size {
					for inner, x := range t.table[start+s*stride:][:stride] {
						turned.table[start+inner*size+s] = x
					}
				}
			}
			t = turned
		}
		p.turned = append(p.turned, t)
	}
}

// multiplyTables scores rows for which nothing is summed out. For each state s of the query variable, such a row's
// weight is the product over the tables of table[start + s*stride], where start follows from its observed states.
// The work goes a few tables at a time and not a row at a time, so that many reads are under way at once. The factors
// are always multiplied in the same order, so a result does not depend on the rows around it.
func (m *machine) multiplyTables(p *plan, tables []*step, rows []int32, out []Result) {
	size := p.root.size
	starts := m.products.findStarts(tables, m.states, rows)
	step := max(1, productEntries/size)
	for first := 0; first < len(rows); first += step {
		some := rows[first:min(first+step, len(rows))]
		m.scratch, m.products.exponents = resize(m.scratch, len(some)*size), resize(m.products.exponents, len(some))
		products, exponents := m.scratch, m.products.exponents
		clear(exponents)
		fillWithOnes(products)
		for group := 0; group < len(tables); group += maxFactors {
			var factors [maxFactors]factor
			count := min(maxFactors, len(tables)-group)
			for i, t := range tables[group : group+count] {
				factors[i] = factor{t.table, starts[group+i][first:][:len(some)], t.strideOf(p.query)}
			}
			multiplyFactors(products, size, factors[:count])
			for i := range some {
				exponents[i] += rescale(products[i*size:][:size])
			}
		}
		for i, row := range some {
			out[row] = p.goal.result(products[i*size:][:size], exponents[i])
		}
	}
}

// findStarts returns, for each table, the place of each row's first number. The rows are in rising order.
func (s *productSpace) findStarts(tables []*step, states [][]uint8, rows []int32) [][]uint32 {
	s.states, s.gathered = resize(s.states, len(states)), resize(s.gathered, len(states))
	clear(s.gathered)
	s.starts = resize(s.starts, len(tables))
	for i, t := range tables {
		starts := resize(s.starts[i], len(rows))
		clear(starts)
		// This is Horner's rule. A table's radixes rise, and each divides the next.
		last := uint64(0)
		for j, v := range slices.Backward(t.observed) {
			tally.ShiftIn(starts, starts, s.statesOf(v, states[v], rows), uint32(last/t.radixes[j]))
			last = t.radixes[j]
		}
		if last > 1 {
			for row := range starts {
				starts[row] *= uint32(last)
			}
		}
		s.starts[i] = starts
	}
	return s.starts
}

// statesOf returns a variable's states on some of the batch's rows.
func (s *productSpace) statesOf(variable int, all []uint8, rows []int32) []uint8 {
	if len(rows) == len(all) {
		return all
	}
	if !s.gathered[variable] {
		some := resize(s.states[variable], len(rows))
		for i, row := range rows {
			some[i] = all[row]
		}
		s.states[variable], s.gathered[variable] = some, true
	}
	return s.states[variable]
}

func fillWithOnes(products []float64) {
	products[0] = 1
	for filled := 1; filled < len(products); filled *= 2 {
		copy(products[filled:], products[:filled])
	}
}

// A factor is a table as some rows read it: number s of row i is at starts[i] + s*stride.
type factor struct {
	table  []float64
	starts []uint32
	stride int
}

// multiplyFactors multiplies each row's size products by the factors, in their order.
func multiplyFactors(products []float64, size int, factors []factor) {
	isScattered := func(f factor) bool { return f.stride != 1 && size > 1 }
	for len(factors) > 0 {
		if len(factors) >= 3 && !slices.ContainsFunc(factors[:3], isScattered) {
			multiplyThree(products, size, &factors[0], &factors[1], &factors[2])
			factors = factors[3:]
		} else {
			multiplyOne(products, size, &factors[0])
			factors = factors[1:]
		}
	}
}

func multiplyOne(products []float64, size int, f *factor) {
	table, stride := f.table, f.stride
	for i, start := range f.starts {
		product, at := products[i*size:][:size], int(start)
		for s := range product {
			product[s] *= table[at]
			at += stride
		}
	}
}

// multiplyThree needs factors in which a row's numbers are neighbours.
func multiplyThree(products []float64, size int, a, b, c *factor) {
	for i := range a.starts {
		product := products[i*size:][:size]
		x := a.table[a.starts[i]:][:len(product)]
		y := b.table[b.starts[i]:][:len(product)]
		z := c.table[c.starts[i]:][:len(product)]
		for s := range product {
			product[s] = product[s] * x[s] * y[s] * z[s]
		}
	}
}
