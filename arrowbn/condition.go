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

// Reaches reports whether the condition may hold for a number from low to high.
func (c Condition) Reaches(low, high float64) bool {
	return !c.truth.yes.numbers.And(predicate.Span(low, after(high))).Empty()
}

// OnlyNamed reports whether the condition holds for nothing but some of its Values.
func (c Condition) OnlyNamed() bool {
	named := []valueSet{{}}
	for _, v := range c.named {
		number, text := predicate.Span(v.Number, after(v.Number)), predicate.Span(v.Text, afterText(v.Text))
		named = append(named, valueSet{numbers: number, texts: text})
	}
	return !c.possible(c.truth.yes.and(predicate.Fold(named, valueSet.or).not()))
}

// Alphabetical reports whether the condition takes a range of text, and not only named categories or all but those.
func (c Condition) Alphabetical() bool {
	edges := c.truth.yes.texts.Edges
	for len(edges) >= 2 && edges[1] == afterText(edges[0]) {
		edges = edges[2:]
	}
	return c.variable.Kind == Text && len(edges) > 0
}

// SplitsUnlisted reports whether the condition is a range or a function of text, on a variable that does not list
// all its categories. Its Finding is then only a guess.
func (c Condition) SplitsUnlisted() bool {
	return c.variable.Kind == Text && c.variable.HasUnlisted() && (c.Computed() || c.Alphabetical())
}

// Holds reports whether the condition is true of a value.
func (c Condition) Holds(v Value) bool {
	result, _ := c.truth.at(v, c.variable.Kind) // a value that cannot be computed meets nothing, and Check reports it
	return result == isTrue
}

// And joins two conditions on the same variable.
func (c Condition) And(d Condition) Condition {
	c.text, c.truth, c.named = predicate.Join(c.text, d.text), c.truth.and(d.truth), slices.Concat(c.named, d.named)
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
// It may miss that where d is Computed.
func (c Condition) Implies(d Condition) bool {
	if d.Computed() {
		return c.text == d.text
	}
	return !c.possible(c.truth.yes.and(d.truth.yes.not()))
}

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
	if c.Computed() {
		return c.computedCodes(column)
	}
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

func (s valueSet) has(v Value, kind Kind) bool {
	switch {
	case v.Null:
		return s.null
	case kind == Text:
		return s.texts.Has(v.Text)
	}
	return s.numbers.Has(v.Number)
}

func (s valueSet) not() valueSet { return valueSet{!s.null, s.numbers.Not(), s.texts.Not()} }

func (s valueSet) and(t valueSet) valueSet {
	return valueSet{s.null && t.null, s.numbers.And(t.numbers), s.texts.And(t.texts)}
}

func (s valueSet) or(t valueSet) valueSet {
	return valueSet{s.null || t.null, s.numbers.Or(t.numbers), s.texts.Or(t.texts)}
}

// truth is three-valued logic over all values at once: where a condition is true, and where it is false.
type truth struct {
	yes, no valueSet
	// decide is set where a function is computed. The sets then only bound where it may be true, and may be false.
	decide func(Value, Kind) (verdict, error)
}

func (t truth) not() truth {
	return truth{t.no, t.yes, decideOne(t, func(v verdict) verdict { return isTrue - v })}
}

func (t truth) and(u truth) truth {
	return truth{t.yes.and(u.yes), t.no.or(u.no), decideTwo(t, u, func(v, w verdict) verdict { return min(v, w) })}
}

func (t truth) or(u truth) truth {
	return truth{t.yes.or(u.yes), t.no.and(u.no), decideTwo(t, u, func(v, w verdict) verdict { return max(v, w) })}
}

// is tests whether t has a result, as IS TRUE and IS NULL do. It is never NULL itself.
func (t truth) is(wanted verdict) truth {
	result := exactly(t.yes)
	if wanted == isNull {
		result = exactly(t.yes.or(t.no).not())
	}
	if t.decide != nil {
		result = undecided(decideOne(t, func(v verdict) verdict { return verdictOf(v == wanted) }))
	}
	return result
}

// exactly is true on a set and false everywhere else.
func exactly(s valueSet) truth { return truth{yes: s, no: s.not()} }

// unlessNull is true on a set, false on other values, and NULL on NULL, as comparisons are.
func unlessNull(s valueSet) truth {
	t := exactly(s)
	t.no.null = false
	return t
}
