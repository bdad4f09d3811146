package english

import (
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// bindNegations applies each "not" to the next condition.
func (s *sentence) bindNegations() error {
	for i, it := range s.items {
		if !it.is(not) || it.used {
			continue
		}
		next := slices.IndexFunc(s.conditions, func(c *condition) bool { return c.anchor > i })
		if next < 0 || s.between(i, s.conditions[next].anchor, barrier|joiner) || s.at(s.skip(i, 1, be|have)).text == "both" ||
			s.at(i+1).text == "only" || listed("no non without", it.text) && !s.reaches(i, 1, article|measure|verb) {
			return fault.NoAnswer("cannot tell what %s denies", s.quote(i, i))
		}
		c := s.conditions[next]
		c.test, c.denied, it.used = c.negated(), it.text != "non", true
	}
	return nil
}

// joinAlternatives makes one condition of two on the same column that "or" joins, or "and" where both list values.
func (s *sentence) joinAlternatives() error {
	for k := len(s.conditions) - 1; k > 0; k-- {
		a, b := s.conditions[k-1], s.conditions[k]
		either := false
		for i := a.last + 1; i < b.anchor; i++ {
			if it := s.at(i); it.is(or) && !it.used {
				either, it.used = true, true
			}
		}
		alike := a.column == b.column && a.column != nil && !s.between(a.last, b.anchor, barrier)
		shared := filter(a.members, func(m string) bool { return slices.Contains(b.members, m) })
		switch {
		case either && !alike:
			return fault.NoAnswer("%s joins different columns with \"or\"; ask about each on its own", s.quote(a.first, b.last))
		case either && a.denied && !b.denied:
			return fault.NoAnswer("cannot tell how much of %s is denied; use \"neither ... nor\"", s.quote(a.first, b.last))
		case !either && alike && a.last+1 == b.first && len(shared) > 0: // "Chicago Midway"
			a.test, a.last = a.column.oneOf(shared...), b.last
			s.conditions = slices.Delete(s.conditions, k, k+1)
		case either, alike && a.members != nil && b.members != nil && s.between(a.last, b.anchor, joiner) && !s.between(a.last, b.anchor, verbal):
			a.test, a.last = a.column.anyOf([]test{a.test, b.test}), b.last
			s.conditions = slices.Delete(s.conditions, k, k+1)
		}
	}
	for i, it := range s.items {
		if it.is(or) && !it.used {
			return fault.NoAnswer("cannot tell what %s joins", s.quote(i, min(i+1, len(s.items)-1)))
		}
	}
	return nil
}
