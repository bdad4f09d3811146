package arrowbn

import (
	"math"
	"math/rand/v2"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A verdict is a condition's result. In this order, AND is the lesser of two and OR the greater.
type verdict uint8

const (
	isFalse verdict = iota
	isNull
	isTrue
)

func verdictOf(b bool) verdict {
	if b {
		return isTrue
	}
	return isFalse
}

func verdictIn(v Value) verdict {
	if v.Null {
		return isNull
	}
	return verdictOf(v.Number != 0)
}

// Computed reports whether the condition applies a function or arithmetic to its variable. It is then known only
// by trying values, and not as ranges.
func (c Condition) Computed() bool { return c.truth.decide != nil }

// Check reports the first of a column's values for which the condition cannot be computed.
func (c Condition) Check(column *Column) error {
	for code := 0; c.Computed() && code <= column.Distinct(); code++ {
		if _, err := c.truth.at(column.Value(uint32(code)), c.variable.Kind); err != nil {
			return err
		}
	}
	return nil
}

func (t truth) at(v Value, kind Kind) (verdict, error) {
	switch {
	case t.decide != nil:
		return t.decide(v, kind)
	case t.yes.has(v, kind):
		return isTrue, nil
	case t.no.has(v, kind):
		return isFalse, nil
	}
	return isNull, nil
}

// undecided is the truth of a function, which for all that its sets tell may be true or false of any value.
func undecided(decide func(Value, Kind) (verdict, error)) truth {
	return truth{valueSet{}.not(), valueSet{}.not(), decide}
}

func decideOne(t truth, apply func(verdict) verdict) func(Value, Kind) (verdict, error) {
	decide := t.decide
	if decide == nil {
		return nil
	}
	return func(v Value, kind Kind) (verdict, error) {
		result, err := decide(v, kind)
		if err != nil {
			return isNull, err
		}
		return apply(result), nil
	}
}

func decideTwo(t, u truth, join func(a, b verdict) verdict) func(Value, Kind) (verdict, error) {
	if t.decide == nil && u.decide == nil {
		return nil
	}
	both := &[2]truth{t, u} // a copy, so that plain conditions stay off the heap
	return func(v Value, kind Kind) (verdict, error) {
		a, err := both[0].at(v, kind)
		if err != nil {
			return isNull, err
		}
		b, err := both[1].at(v, kind)
		return join(a, b), err
	}
}

// computed binds a condition that is a function of the variable. It tries it on the ends of each cell, so that
// one which cannot be computed is refused now.
func (b *binder) computed(e *predicate.Expr) (truth, error) {
	v := b.variable
	program, err := compileCondition(e, []*Variable{v})
	if err != nil {
		return truth{}, err
	}
	decide := func(value Value, _ Kind) (verdict, error) {
		result, err := program.Run(&predicate.Frame{Inputs: []predicate.Datum{predicate.Datum(value)}})
		return verdictIn(Value(result)), err
	}
	for _, cell := range v.Cells {
		if cell.Rest {
			continue
		}
		for _, end := range [2]float64{cell.Low, cell.High} {
			if _, err := decide(Value{Number: end, Text: cell.Text}, v.Kind); err != nil {
				return truth{}, err
			}
		}
	}
	return undecided(decide), nil
}

func (c Condition) computedCodes(column *Column) []uint32 {
	var runs []uint32
	limit := uint32(column.Distinct() + 1)
	for code := range limit {
		if inRun := len(runs)%2 == 1; inRun != c.Holds(column.Value(code)) {
			runs = append(runs, code)
		}
	}
	if len(runs)%2 == 1 {
		runs = append(runs, limit)
	}
	return runs
}

// keepComputedShares turns the shares of the states that lie within the condition's bounds into those that meet it.
func (c Condition) keepComputedShares(shares []float64) {
	bounded := c.variable.mixtures(c.truth.yes)
	for state, meeting := range c.meeting(bounded) {
		if len(meeting) == 0 {
			shares[state] = 0
			continue
		}
		share := meeting.total() / bounded[state].total()
		if share < 1-sumTolerance {
			shares[state] *= share
		}
	}
}

// mixtures has, for each state, the values that meet the condition.
func (c Condition) mixtures() []mixture {
	bounded := c.variable.mixtures(c.truth.yes)
	if !c.Computed() {
		return bounded
	}
	return c.meeting(bounded)
}

// meeting drops the values that do not meet the condition. Each span is replaced by some points within it.
func (c Condition) meeting(mixtures []mixture) []mixture {
	// The points tried in all are few enough for a question to take some milliseconds.
	const inAll, fewest, most = 1 << 16, 8, 1024
	tried := min(max(inAll/(len(c.variable.Cells)+1), fewest), most)
	random := rand.New(rand.NewPCG(1, 1))
	meeting := make([]mixture, len(mixtures))
	var points []Value
	for state, values := range mixtures {
		before := 0.0
		for _, part := range values {
			weight := part.sum - before
			before = part.sum
			points = part.appendPoints(points[:0], tried, random, &c.variable.Field)
			for _, point := range points {
				if c.Holds(point) {
					meeting[state].add(component{value: point}, weight/float64(len(points)))
				}
			}
		}
	}
	return meeting
}

// appendPoints appends every value of a component if it has at most n, and otherwise one from each nth of it.
// Each is at a random place in its part, since even steps could keep time with a function such as minute(t).
func (c *component) appendPoints(points []Value, n int, random *rand.Rand, f *Field) []Value {
	if !c.span {
		return append(points, c.value)
	}
	if c.grid.step > 0 {
		first, end := math.Round(c.grid.place(c.value.Number)), math.Round(c.grid.place(c.end))
		if end-first <= float64(n) {
			for k := range max(1, int(end-first)) {
				points = append(points, Value{Number: c.grid.point(first + float64(k))})
			}
			return points
		}
	}
	for i := range n {
		points = append(points, c.at((float64(i)+random.Float64())/float64(n), f))
	}
	return points
}
