package english

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// bindNegations applies each "not" to the next condition, which must be in its clause.
func (s *sentence) bindNegations() error {
	for i, it := range s.items {
		if !it.is(not) || it.used {
			continue
		}
		next := slices.IndexFunc(s.conditions, func(c *condition) bool { return c.anchor > i })
		inClause := next >= 0 && !s.between(i, s.conditions[next].anchor, barrier|joiner|relative)
		switch {
		case !inClause && s.past(i, -1, noun|relative|auxiliary|be|have|filler|article).is(contrast):
			s.againstRest, it.role = true, filler // "than those who do not"
			continue
		case !inClause && s.findingBefore(s.skip(i, 1, be)) != nil:
			next = slices.Index(s.conditions, s.findingBefore(s.skip(i, 1, be)))
		case !inClause && s.deniesClause(i, next):
		case !inClause, s.past(i, 1, be|have).text == "both", listed("only all every", s.at(i+1).text),
			listed("no non without", it.text) && !s.reaches(i, article|measure|verb):
			return fault.NoAnswer("cannot tell what %s denies", s.quote(i, i))
		}
		c := s.conditions[next]
		c.test, c.parts, c.eachOf = c.negated(), nil, false
		c.denial, it.used = it.text, true
	}
	return nil
}

// findingBefore returns the flag that item i says is there, as in "a leak was detected", or nil.
func (s *sentence) findingBefore(i int) *condition {
	it, c := s.at(i), s.conditionAt(s.skip(i, -1, be|have|not))
	says := it.is(occur|present) || (it.in("detecting") && it.isParticiple())
	if !says || c == nil || c.column == nil || !c.column.isFlag() {
		return nil
	}
	return c
}

// deniesClause reports whether the "not" at i denies a clause that a verb brings in: "does not think that A".
func (s *sentence) deniesClause(i, next int) bool {
	return next >= 0 && s.at(i+1).is(verb) && s.at(i+2).text == "that" &&
		!s.between(i+2, s.conditions[next].anchor, barrier|joiner|relative)
}

// joinConditions makes one condition of those that "or" joins, and of those that list values of one column.
func (s *sentence) joinConditions() error {
	s.joinSides()
	for k := len(s.conditions) - 1; k > 0; k-- {
		a, b := s.conditions[k-1], s.conditions[k]
		either := s.takeOr(a, b)
		alike := a.column == b.column && a.column != nil && !s.between(a.last, b.anchor, barrier)
		shared := common(a.members, b.members)
		// "among men and among women"
		again := a.column == b.column && s.at(a.last+1).is(and) && s.at(a.last+2).is(given)
		listsBoth := (alike || again) && a.members != nil && b.members != nil && s.between(a.last, b.anchor, joiner)
		switch {
		case either && a.isDenied() && !b.isDenied() && !s.between(a.last, b.anchor, verbal) && s.deniesBoth(a, b):
			b.test, b.denial = b.negated(), a.denial
			s.at(s.skip(a.last, 1, comma)).role = and
			continue
		case either && !alike:
			if err := s.checkAlternatives(k); err != nil {
				return err
			}
			a.test = anyTest(a.test, b.test)
			a.columns = slices.Concat(a.columns, b.columns, []*column{a.column, b.column})
			a.column, a.parts = nil, nil
		case !either && alike && len(shared) > 0 && !s.between(a.last, b.anchor, joiner):
			a.test = a.column.oneOf(shared...) // two parts of one value's name
		case either, listsBoth && (s.asksTwice || !s.between(a.last, b.anchor, verbal)):
			a.add(b)
			a.eachOf = !either
		default:
			continue
		}
		a.last = b.last
		s.conditions = slices.Delete(s.conditions, k, k+1)
	}
	for i, it := range s.items {
		if it.is(or) && !it.used {
			return fault.NoAnswer("cannot tell what %s joins", s.quote(i, min(i+1, len(s.items)-1)))
		}
	}
	return nil
}

// joinSides joins the conditions on one column that a comparison compares, however far apart they stand.
func (s *sentence) joinSides() {
	if !s.compares() {
		return
	}
	for k := len(s.conditions) - 1; k > 0; k-- {
		b := s.conditions[k]
		j := slices.IndexFunc(s.conditions[:k], func(a *condition) bool {
			alike := a.column == b.column && (a.column != nil || a.sql == b.opposite)
			return alike && a.sql != b.sql && s.between(a.last, b.anchor, contrast|joiner|to|preposition)
		})
		if j < 0 {
			continue
		}
		a := s.conditions[j]
		a.add(b)
		a.contrasted = s.between(a.last, b.anchor, contrast)
		s.takeOr(a, b)
		s.conditions = slices.Delete(s.conditions, k, k+1)
	}
}

// takeOr reports whether two neighbours are alternatives: "A or B", or the first two of "A, B or C".
func (s *sentence) takeOr(a, b *condition) (found bool) {
	for i := a.last + 1; i < b.anchor; i++ {
		if it := s.at(i); it.is(or) && !it.used {
			found, it.used = true, true
		}
	}
	return found || (b.columns != nil && s.at(a.last+1).is(comma) && !s.between(a.last, b.first, barrier|and|relative))
}

// deniesBoth settles "not A or B". After "no", "without" and "do not", it means neither.
func (s *sentence) deniesBoth(a, b *condition) bool {
	if a.denial != "not" || s.past(a.anchor, -1, not|article|have|verb).is(auxiliary) {
		return true
	}
	return s.either(a.first, b.last, likely, likely)
}

// checkAlternatives refuses an "or" between the conditions at k-1 and k if it may join more than those two.
func (s *sentence) checkAlternatives(k int) error {
	a, b := s.conditions[k-1], s.conditions[k]
	unclear := s.between(a.last, b.anchor, barrier)
	bracketed := s.past(a.first, -1, article|verbal).text == "either"
	if k > 1 && !bracketed {
		previous := s.conditions[k-2]
		modifies := previous.last+1 == a.first && previous.isValue && a.isValue && !a.isEvent
		conjoined := s.between(previous.last, a.first, and) && !s.between(previous.last, a.first, barrier)
		unclear = unclear || modifies || conjoined || (previous.column == b.column && b.column != nil)
	}
	if k+1 < len(s.conditions) {
		next := s.conditions[k+1]
		modifies := b.last+1 == next.first && !next.isEvent
		conjoined := s.between(b.last, next.first, and) && !s.between(b.last, next.first, barrier)
		unclear = unclear || modifies || (conjoined && !bracketed) || (next.column == a.column && a.column != nil)
	}
	if unclear {
		return fault.NoAnswer(`cannot tell how much the "or" in %s joins; use "either ... or", or ask in SQL`,
			s.quote(a.first, b.last))
	}
	return nil
}

// anyTest joins tests, of any columns, with OR.
func anyTest(tests ...test) test {
	var parts []string
	for _, t := range tests {
		if t.alternatives != nil {
			parts = append(parts, t.alternatives...)
		} else {
			parts = append(parts, t.sql)
		}
	}
	sql := "(" + strings.Join(parts, " OR ") + ")"
	return test{sql: sql, opposite: "NOT " + sql, alternatives: parts}
}
