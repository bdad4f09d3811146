package infer

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A Comparison answers one question on two sides, such as two givens, and sets the answers against each other.
type Comparison struct {
	Question
	Versus string `json:"versus"`
	// Groups has the two sides, in the order in which they were asked.
	Groups []Group `json:"groups"`
	// Difference is the first side less the second, and Ratio the first over the second.
	Difference Contrast `json:"difference"`
	Ratio      Contrast `json:"ratio"`
	// Basis has the rows and the warnings of both sides.
	Basis
}

// A Contrast is a difference or a ratio of two measures. Each number is nil if a side lacks it, or it is not finite.
type Contrast struct {
	Value   *float64 `json:"value"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
	Counted *float64 `json:"counted"`
}

// comparison sets the request's given against its Versus.
func (m *Model) comparison(r Request) (*Comparison, error) {
	first, firstBasis, firstErr := m.Number(Question{Target: r.Target, Given: r.Given})
	second, secondBasis, secondErr := m.Number(Question{Target: r.Target, Given: r.Versus})
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return nil, err
	}
	c := compare(r, first, second, joinBases(firstBasis, secondBasis))
	if m.kept == nil {
		return c, nil
	}
	one, oneErr := m.parseGiven(r.Given)
	other, otherErr := m.parseGiven(r.Versus)
	if err := cmp.Or(oneErr, otherErr); err != nil {
		return nil, err
	}
	both, err := m.rowsOf(one.and(other))
	if err != nil {
		return nil, err
	}
	defer both.Release()
	if shared := tableRows(both.Sum()); shared > 0 {
		*c.Matched -= shared
		rows := FormatNumber(float64(shared), true) + " rows"
		if c.Weighted {
			rows = "rows that weigh " + FormatNumber(float64(shared), true)
		}
		c.Warnings = append(c.Warnings, Warning{"overlapping_groups",
			rows + " are on both sides; to compare a group with the rest, negate its condition"})
	}
	return c, nil
}

// Number answers a question that has one number for its answer: a probability or an aggregate.
func (m *Model) Number(question Question) (Group, Basis, error) {
	group := Group{By: map[string]any{}, Given: strings.TrimSpace(question.Given)}
	if m.isAggregate(question.Target) {
		a, err := m.aggregate(question)
		if err != nil {
			return Group{}, Basis{}, err
		}
		group.Measure = a.Measure
		group.Matched, group.TargetNulls = a.Matched, a.TargetNulls
		return group, a.Basis, nil
	}
	a, err := m.probability(question)
	if err != nil {
		return Group{}, Basis{}, err
	}
	return a.AsGroup(), a.Basis, nil
}

// AsGroup gives an answer the form that the sides of a comparison have.
func (a *Answer) AsGroup() Group {
	group := Group{By: map[string]any{}, Given: strings.TrimSpace(a.Given), Matched: a.Matched, TargetNulls: a.TargetNulls}
	group.setProbability(a.Estimate)
	return group
}

// joinBases adds up the rows of two sides, and lists each of their warnings once.
func joinBases(first, second Basis) Basis {
	both := first
	if first.Matched != nil && second.Matched != nil {
		both.Matched = new(*first.Matched + *second.Matched)
	}
	both.Warnings = slices.Clone(first.Warnings)
	for _, w := range second.Warnings {
		if !slices.Contains(both.Warnings, w) {
			both.Warnings = append(both.Warnings, w)
		}
	}
	return both
}

// compare sets two sides against each other, taking their errors as independent.
//
// The intervals are Newcombe's: each end of the difference takes the two arms of the sides' intervals that point its
// way, and adds them in quadrature. So a lopsided interval, as a rare event has, stays lopsided. The ratio's is the
// same on the logarithms.
func compare(r Request, first, second Group, basis Basis) *Comparison {
	c := &Comparison{Question: Question{Target: r.Target, Given: r.Given}, Versus: r.Versus, Basis: basis}
	c.Groups = []Group{first, second}
	a, b := first.Measure, second.Measure
	c.Difference.Value = finite(orNaN(a.Value) - orNaN(b.Value))
	c.Difference.Counted = finite(orNaN(a.Counted) - orNaN(b.Counted))
	below, above := arms(a, b, func(x float64) float64 { return x })
	c.Difference.Low = finite(orNaN(c.Difference.Value) - below)
	c.Difference.High = finite(orNaN(c.Difference.Value) + above)
	if a.clock != nil {
		return c // dates have no ratio
	}
	c.Ratio.Value = finite(orNaN(a.Value) / orNaN(b.Value))
	c.Ratio.Counted = finite(orNaN(a.Counted) / orNaN(b.Counted))
	if a.Exact() && b.Exact() {
		c.Ratio.Low, c.Ratio.High = c.Ratio.Value, c.Ratio.Value
		return c
	}
	// A side whose interval crosses zero has no logarithm, and leaves the ratio without an interval.
	sign := math.Copysign(1, orNaN(a.Value))
	below, above = arms(a, b, func(x float64) float64 { return math.Log(sign * x) })
	if sign < 0 {
		below, above = above, below
	}
	if !math.IsNaN(below + above) {
		c.Ratio.Low = finite(orNaN(c.Ratio.Value) * math.Exp(-below))
		c.Ratio.High = finite(orNaN(c.Ratio.Value) * math.Exp(above))
	}
	return c
}

// arms returns how far the interval of scale(a) - scale(b) reaches each way, or NaN if it is not known.
func arms(a, b Measure, scale func(float64) float64) (below, above float64) {
	arm := func(m Measure, end *float64) float64 { return scale(orNaN(end)) - scale(orNaN(m.Value)) }
	quadrature := func(x, y float64) float64 { return math.Sqrt(x*x + y*y) }
	return quadrature(arm(a, a.Low), arm(b, b.High)), quadrature(arm(a, a.High), arm(b, b.Low))
}

func orNaN(x *float64) float64 {
	if x == nil {
		return math.NaN()
	}
	return *x
}

// finite returns nil for an infinity or NaN.
func finite(x float64) *float64 {
	if !isFinite(x) {
		return nil
	}
	return &x
}
