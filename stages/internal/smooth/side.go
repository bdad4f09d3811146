package smooth

import "slices"

// A side is the first or the last of a log-linear model's parents. Its matrices have a row for each combination of
// their states, and a column for each of the child's.
//
// A row of the table is a combination from each side, so the sums of all the rows' factors are one matrix product,
// left × rightᵀ. That takes one multiplication for each entry of the table, however many parents there are.
type side struct {
	terms        []term
	width        int
	combinations int
	factors      []float64 // the products of the terms' factors
	expected     []float64
}

// newSides cuts the terms in two, where that leaves the fewest combinations in all.
func newSides(terms []term, width int) (left, right side) {
	cut := 0
	for i := range terms {
		if combinations(terms[:i])+combinations(terms[i:]) < combinations(terms[:cut])+combinations(terms[cut:]) {
			cut = i
		}
	}
	return newSide(terms[:cut], width), newSide(terms[cut:], width)
}

func combinations(terms []term) int {
	n := 1
	for j := range terms {
		n *= terms[j].states
	}
	return n
}

func newSide(terms []term, width int) side {
	n := combinations(terms)
	return side{terms, width, n, make([]float64, n*width), make([]float64, n*width)}
}

func (s *side) row(matrix []float64, i int) []float64 { return matrix[i*s.width:][:s.width] }

// setFactors multiplies a first row by the terms' factors, one term after another. Each row gives way to a row for
// each of the next term's states, and they are written from the end so that none is lost before it is read.
func (s *side) setFactors(first []float64) {
	copy(s.factors, first)
	for j := range s.terms {
		t := &s.terms[j]
		for before := combinations(s.terms[:j]) - 1; before >= 0; before-- {
			for state := t.states - 1; state >= 0; state-- {
				setProducts(s.row(s.factors, before*t.states+state), s.row(s.factors, before), s.row(t.factors, state))
			}
		}
	}
}

// sumByState adds up a matrix that has a row of so many columns for each combination. The j-th term gets a row
// for each of its states in into(j). The matrix is used up.
func (s *side) sumByState(matrix []float64, columns int, into func(j int) []float64) {
	for j := range slices.Backward(s.terms) {
		sums := into(j)
		clear(sums)
		for before := range combinations(s.terms[:j]) {
			rows := matrix[before*len(sums):][:len(sums)]
			addScaled(sums, 1, rows)
			if j == 0 {
				break
			}
			// The term is summed out, which leaves a row for each combination of those before it.
			summed := matrix[before*columns:][:columns]
			copy(summed, rows)
			for state := 1; state < s.terms[j].states; state++ {
				addScaled(summed, 1, rows[state*columns:])
			}
		}
	}
}

// setExpected gives the terms their expected counts. It starts from expected, in which each combination has the
// weighted sum of the other side's factors.
func (s *side) setExpected() {
	setProducts(s.expected, s.expected, s.factors)
	s.sumByState(s.expected, s.width, func(j int) []float64 { return s.terms[j].expected })
}
