package english

import (
	"cmp"
	"slices"
"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// A condition is a test of one column, or a term.
type condition struct {
	test
	column *column // nil for a term
	// first and last are the items that it spans, and anchor the one that says the most.
	first, last, anchor int
	// comparison is what made it, if one did; stems named its column.
	comparison *comparison
	stems      []string
	early      bool
	// isValue is set if it names a category, and isEvent if it is a flag or a term.
	isValue, isEvent bool
	// borrows is set if it took its verb from before another condition: "leaves JFK an hour late".
	borrows bool
	denied  bool
	target  bool
}

func (s *sentence) addCondition(c *condition, mentions ...*mention) {
	c.first, c.last = c.anchor, max(c.anchor, c.last)
	for i := c.first; i <= c.last; i++ {
		s.at(i).used = true
	}
	for _, m := range mentions {
		s.use(m)
		c.first, c.last = min(c.first, m.first), max(c.last, m.last)
	}
	at, _ := slices.BinarySearchFunc(s.conditions, c, func(a, b *condition) int { return a.anchor - b.anchor })
	s.conditions = slices.Insert(s.conditions, at, c)
}

// conditionAt returns the condition that item i is a part of, or nil.
func (s *sentence) conditionAt(i int) *condition {
	for _, c := range s.conditions {
		if s.at(i).used && c.first <= i && i <= c.last {
			return c
		}
	}
	return nil
}

func (s *sentence) bindComparisons() error {
	for i, it := range s.items {
		if it.comparison == nil {
			continue
		}
		err := s.bindComparison(i)
		if err != nil && it.values == nil {
			return err
		}
	}
	return nil
}

// bindComparison tries the words around a comparison, the likeliest first, until some fit a column that can take it.
func (s *sentence) bindComparison(i int) error {
	c := s.at(i).comparison
	for _, b := range c.bounds {
		if problem := cmp.Or(b.low.problem, cmp.Or(b.high, b.low).problem); problem != "" {
			return fault.NoAnswer("%s %s", s.quote(i, i), problem)
		}
		if b.low.note != "" {
			s.assume("%s", b.low.note)
		}
	}
	var refusal error
	for _, mentions := range s.readings(i) {
		stems := stemsOf(mentions)
		columns := filter(s.columnsWith(stems), func(col *column) bool { return s.suits(col, i, mentions) })
		if len(columns) > 0 {
			return s.settle(i, columns, mentions)
		}
		if m := mentions[0]; refusal == nil && len(mentions) == 1 && !m.weak && c.first().isNumber() {
			refusal = s.misfit(i, m)
		}
	}
	if refusal != nil {
		return refusal
	}
	if m := s.at(i - 1).mention; m != nil && !m.used && !m.weak && s.at(i-1).values == nil && !slices.ContainsFunc(m.columns, (*column).isFlag) && c.first().isNumber() {
		return fault.NoAnswer("%s does not fit the column %s", s.quote(m.first, i), m.columns[0].Name)
	}
	if columns := s.implied(i); len(columns) > 0 {
		return s.settle(i, columns, nil)
	}
	return fault.NoAnswer("cannot tell which column %s is about; name the column", s.quote(i, i))
}

// misfit says why the numeric column that a mention names cannot take a comparison, or returns nil if it names none.
func (s *sentence) misfit(i int, m *mention) error {
	for _, col := range best(m.columns, m.stems, nil) {
		if _, err := col.apply(s.at(i).comparison, false); err != nil && col.isNumeric() && !col.isFlag() && s.at(m.first).values == nil {
			return fault.NoAnswer("cannot compare %s with %s: %v", col.Name, s.quote(i, i), err)
		}
	}
	return nil
}

func stemsOf(mentions []*mention) (stems []string) {
	for _, m := range mentions {
		stems = append(stems, m.stems...)
	}
	return stems
}

// readings lists the sets of mentions that may name the column of the comparison at i.
func (s *sentence) readings(i int) (all [][]*mention) {
	left := s.before(i)
	right, via := s.after(i)
	if right != nil && s.at(right.first).is(verb) && !s.at(right.first).named && s.at(right.first).lean == "" && (left != nil || via != "") && right.weak {
		right = nil // the sentence's own verb
	}
	if right != nil && via != "" && s.isNoun(right) && (right.first > i+2 || !listed("at on upon", via) || strings.HasSuffix(s.at(right.first).text, "s")) {
		right = nil // "for flights", but not "at departure"
	}
	if left != nil && right != nil {
		all = append(all, []*mention{left, right})
	}
	counted := right != nil && (via == "" || via == "of" || via == "in" && s.at(i).comparison.first().unit != nil)
	if counted && (s.at(i).comparison.first().ordinal || !right.weak && s.at(s.skip(right.last, 1, be)).comparison == nil) {
		all = append(all, []*mention{right})
	}
	if left != nil && !left.weak {
		all = append(all, []*mention{left})
	}
	if counted {
		all = append(all, []*mention{right})
	}
	// "the fare of a first-class passenger is over 50"
	if s.at(i).comparison.isVerb || s.at(s.skip(i, -1, not|filler)).is(be) {
		for j := i - 1; j >= 0 && !s.at(j).is(barrier|joiner); j-- {
			if m := s.at(j).mention; m != nil && !m.used && !m.weak && m != left && m.last == j && s.at(j+1).is(preposition) {
				all = append(all, []*mention{m})
			}
		}
	}
	if left != nil && left.weak {
		all = append(all, []*mention{left})
	}
	return all
}

// suits reports whether a column, named by these mentions, can be what the comparison at i is about.
func (s *sentence) suits(col *column, i int, mentions []*mention) bool {
	c := s.at(i).comparison
	if _, err := col.apply(c, false); err != nil || c.firm != "" && !slices.Contains(s.byStem[c.firm], col) {
		return false
	}
	if slices.ContainsFunc(mentions, func(m *mention) bool { return !m.weak }) || !c.first().isNumber() {
		return true
	}
	m, o := mentions[0], c.first()
	if o.unit != nil && col.dimension != "" {
		return true
	}
	if it := s.at(m.first); s.isNoun(m) {
		// "flight 15", "the day is after 15" and "over 500 students", but not "flights over 500".
		isName := m.first > i || it.text == singular(it.text) && !s.at(m.first-1).is(some) && (it.named || c.isEquality())
		return o.unit == nil && isName && len(col.fit(m.stems, nil).missing) == 0
	}
	if o.isYear() && c.first().number > 0 && s.at(i-1).text == "in" {
		return col.calendar == years || col.isDated()
	}
	return !o.ordinal || col.calendar == days || m.first > i
}

// implied lists the columns that a comparison is about when no word names one.
func (s *sentence) implied(i int) []*column {
	c := s.at(i).comparison
	o := c.first()
	able := filter(s.columns, func(col *column) bool { _, err := col.apply(c, false); return err == nil })
	keep := func(test func(*column) bool) []*column { return filter(able, test) }
	cued := keep(func(col *column) bool {
		return slices.ContainsFunc(c.cues, func(cue string) bool { return slices.Contains(s.byStem[cue], col) }) && (o.unit == nil || col.measures(o.unit))
	})
	if c.firm != "" {
		return keep(func(col *column) bool { return slices.Contains(s.byStem[c.firm], col) })
	}
	// "over 10 minutes but under 30"
	if j := s.skip(i, -1, be|not|filler); s.at(j).is(and | or) {
		if previous := s.conditionAt(s.skip(j, -1, comma)); previous != nil && !previous.isValue && !previous.isEvent && slices.Contains(able, previous.column) {
			if o.unit == nil || previous.column.measures(o.unit) {
				return []*column{previous.column}
			}
		}
	}
	previous := s.at(s.skip(i, -1, be|not|relative|filler|auxiliary|to))
	ages := keep(func(col *column) bool { return col.says("age") && len(col.fit([]string{"age"}, nil).missing) == 0 })
	switch {
	case !o.isNumber():
		return able
	case o.unit != nil && len(cued) > 0:
		return cued
	case o.unit != nil:
		return keep(func(col *column) bool { return col.measures(o.unit) })
	case len(cued) > 0:
		return cued
	case o.isYear() && !s.at(i-1).is(be) || o.isYear() && len(ages) == 0 && listed("before after between since", s.at(i).text):
		if named := keep(func(col *column) bool { return col.calendar == years }); len(named) > 0 {
			return named
		}
		return keep((*column).isDated)
	case o.ordinal:
		return keep(func(col *column) bool { return col.calendar == days })
	case c.isEquality() && o.number > lastYear:
		return keep(func(col *column) bool {
			return col.says("zip code id") && col.CellOf(arrowbn.Value{Number: o.number}) >= 0
		})
	case o.width > 0 || !c.isEquality() && (previous.is(noun|and) || previous.values != nil || previous.mention != nil && !previous.is(verb)):
		return filter(ages, func(col *column) bool { return o.number <= col.high }) // "women over 60"
	}
	return nil
}

// calendarCues are the words of a name that an operand makes needless: nobody says "in the month June".
func calendarCues(o *operand) []string {
	if o.isNumber() && !o.isYear() {
		return nil
	}
	return []string{"time", "hour", "date", "year", "month", "day", "weekday", "week", "quarter"}
}

// settle picks among the columns, with the help of earlier words in the clause if need be, and makes the condition.
func (s *sentence) settle(i int, columns []*column, mentions []*mention) error {
	c := s.at(i).comparison
	cond := &condition{anchor: i, comparison: c, stems: stemsOf(mentions)}
	cues := append(calendarCues(c.first()), c.cues...)
	first := i
	for _, m := range mentions {
		first, cond.early = min(first, m.first), cond.early || m.lean == "<"
	}
	chosen := best(columns, cond.stems, cues)
	for j := first - 1; len(chosen) > 1 && j >= 0 && !s.at(j).is(barrier); j-- {
		m := s.at(j).mention
		if m == nil || m.last != j || s.at(j).is(noun) && m.weak && s.at(j).text != "departure" && s.at(j).text != "departures" {
			continue
		}
		stems := slices.Concat(cond.stems, m.stems)
		if narrowed := filter(columns, func(col *column) bool { return slices.Contains(m.columns, col) }); len(narrowed) > 0 && (!m.used || m.weak) {
			chosen, cond.stems = best(narrowed, stems, cues), stems
			if cond.borrows = slices.ContainsFunc(s.items[j:first], func(it *item) bool { return it.values != nil || it.comparison != nil }); !m.weak {
				s.use(m)
			}
		}
		if s.at(j).is(verb) {
			break
		}
	}
	if finer := filter(chosen, func(col *column) bool { return col.calendar != hours }); c.first().calendar == hhmm && len(finer) > 0 {
		chosen = finer
	}
	if len(chosen) != 1 {
		last := i
		for _, m := range mentions {
			last = max(last, m.last)
		}
		return s.ambiguous(first, last, chosen)
	}
	cond.column = chosen[0]
	cond.test, _ = cond.column.apply(c, cond.early) // suits has tried it
	if u := c.first().unit; u != nil && cond.column.unit == nil && u.size > 0 && u.dimension != proportion {
		s.assume("%s has no stated unit, and is taken to be in %s", cond.column.Name, u)
	}
	// In "flights over 3 hours" the noun has helped, but is still the subject.
	s.addCondition(cond, filter(mentions, func(m *mention) bool {
		return !s.isNoun(m) || m.first > i || c.first().unit == nil && c.first().isNumber()
	})...)
	return nil
}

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

// checkUsed refuses a sentence with a part that no condition accounts for.
func (s *sentence) checkUsed() error {
	const idle = filler | article | be | auxiliary | have | preposition | noun | measure | joiner | stop | given | relative
	for i, it := range s.items {
		switch {
		case it.used || i == s.head:
		case it.is(noun) && it.mention == nil && nounKinds()[singular(it.text)] != 0 && s.subject == "":
			s.assume("%s is taken to mean any row", s.quote(i, i))
		case it.is(idle), it.is(occur), it.is(ratio) && s.reaches(i, 1, preposition|article|noun):
		case it.is(verb) && (s.spread != nil || s.reaches(i, 1, links|noun) || s.reaches(i, -1, verbal|not) && it.mention == nil):
		case it.is(compare|suffix|opening|through) || it.unit != nil:
			return fault.NoAnswer("%s has no number to go with it", s.quote(i, i))
		default:
			return fault.NoAnswer("cannot tell what %s says here; reword it", s.quote(i, i))
		}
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
