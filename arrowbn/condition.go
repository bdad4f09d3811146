package arrowbn

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// A Condition is what a predicate says of one variable: for each raw value, true, false or NULL.
type Condition struct {
	index    int
	variable *Variable
	text     string
	truth    truth
	named    []Value
}

// Variable returns the index of the condition's node.
func (c Condition) Variable() int { return c.index }

// String returns the condition as it was written.
func (c Condition) String() string { return c.text }

// Values lists the values that the condition names with =, <> or IN.
func (c Condition) Values() []Value { return c.named }

// Alphabetical reports whether the condition takes a range of text, and not only named categories or all but those.
func (c Condition) Alphabetical() bool {
	edges := c.truth.yes.texts.Edges
	for len(edges) >= 2 && edges[1] == afterText(edges[0]) {
		edges = edges[2:]
	}
	return c.variable.Kind == Text && len(edges) > 0
}

// SplitsUnlisted reports whether the condition is a range of text on a variable that does not list all its
// categories. Its Finding is then only a guess.
func (c Condition) SplitsUnlisted() bool { return c.variable.HasUnlisted() && c.Alphabetical() }

// Holds reports whether the condition is true of a value.
func (c Condition) Holds(v Value) bool {
	switch yes := c.truth.yes; {
	case v.Null:
		return yes.null
	case c.variable.Kind == Text:
		return yes.texts.Has(v.Text)
	default:
		return yes.numbers.Has(v.Number)
	}
}

// And joins two conditions on the same variable.
func (c Condition) And(d Condition) Condition {
	c.text, c.truth, c.named = c.text+" AND "+d.text, c.truth.and(d.truth), slices.Concat(c.named, d.named)
	return c
}

// Not is SQL's NOT: it holds where c is false, and neither holds where c is NULL.
func (c Condition) Not() Condition {
	c.text, c.truth = "NOT ("+c.text+")", c.truth.not()
	return c
}

// Empty reports whether no value of the variable's type, seen or not, meets the condition.
func (c Condition) Empty() bool { return !c.possible(c.truth.yes) }

// Implies reports whether d, on the same variable, holds for every value that c holds for.
func (c Condition) Implies(d Condition) bool { return !c.possible(c.truth.yes.and(d.truth.yes.not())) }

func (c Condition) possible(s valueSet) bool {
	if c.variable.Kind == Text {
		return s.null || !s.texts.Empty()
	}
	return s.null || c.variable.admits(s.numbers, math.Inf(-1), math.Inf(1))
}

// admits reports whether the set has, from low up to high, a number that the field could hold. A single
// number always counts, for it is merely unseen; a range between two whole numbers does not.
func (f *Field) admits(s predicate.Set[float64], low, high float64) bool {
	least, greatest := f.domain()
	for from, to := range s.Within(max(low, least), min(high, after(greatest))) {
		if f.Kind == Number || math.Ceil(from) < to || to == after(from) && f.Kind != Boolean {
			return true
		}
	}
	return false
}

// domain returns the least and greatest number that the field can hold.
func (f *Field) domain() (least, greatest float64) {
	switch {
	case f.Kind == Boolean:
		return 0, 1
	case f.Derivation == Month:
		return 1, 12
	case f.Derivation == Weekday:
		return 1, 7
	case f.Derivation == Hour:
		return 0, 23
	}
	return -math.MaxFloat64, math.MaxFloat64
}

func after(x float64) float64 { return math.Nextafter(x, math.Inf(1)) }

// Codes returns the codes of a column for which the condition holds, as rising pairs: the first code of a
// run, and the one after its last.
func (c Condition) Codes(column *Column) []uint32 {
	yes := c.truth.yes
	runs := make([]uint32, 0, 4+len(yes.numbers.Edges)+len(yes.texts.Edges))
	if yes.null {
		runs = append(runs, 0, 1)
	}
	if c.variable.Kind == Text {
		return appendRuns(runs, yes.texts, column.Texts)
	}
	return appendRuns(runs, yes.numbers, column.Numbers)
}

func appendRuns[T cmp.Ordered](runs []uint32, s predicate.Set[T], distinct []T) []uint32 {
	flip := func(place int) {
		if last := len(runs) - 1; last >= 0 && runs[last] == uint32(place+1) {
			runs = runs[:last]
		} else {
			runs = append(runs, uint32(place+1))
		}
	}
	if s.Below {
		flip(0)
	}
	for _, edge := range s.Edges {
		place, _ := slices.BinarySearch(distinct, edge)
		flip(place)
	}
	if len(runs)%2 == 1 {
		flip(len(distinct))
	}
	return runs
}

// A valueSet is a set of raw values. A variable's kind says whether numbers or texts is the one that counts.
type valueSet struct {
	null    bool
	numbers predicate.Set[float64]
	texts   predicate.Set[string]
}

func (s valueSet) not() valueSet { return valueSet{!s.null, s.numbers.Not(), s.texts.Not()} }

func (s valueSet) and(t valueSet) valueSet {
	return valueSet{s.null && t.null, s.numbers.And(t.numbers), s.texts.And(t.texts)}
}

func (s valueSet) or(t valueSet) valueSet {
	return valueSet{s.null || t.null, s.numbers.Or(t.numbers), s.texts.Or(t.texts)}
}

// truth is three-valued logic over all values at once: where a condition is true, and where it is false.
type truth struct{ yes, no valueSet }

func (t truth) not() truth        { return truth{t.no, t.yes} }
func (t truth) and(u truth) truth { return truth{t.yes.and(u.yes), t.no.or(u.no)} }
func (t truth) or(u truth) truth  { return truth{t.yes.or(u.yes), t.no.and(u.no)} }

// exactly is true on a set and false everywhere else.
func exactly(s valueSet) truth { return truth{s, s.not()} }

// unlessNull is true on a set, false on other values, and NULL on NULL, as comparisons are.
func unlessNull(s valueSet) truth {
	t := exactly(s)
	t.no.null = false
	return t
}
