package english

import (
	"cmp"
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// bindFindings reads what is said of a test, a column that is positive or negative. In "the test for X is positive"
// and "the test shows X", X is what the test is about, and no condition.
func (s *sentence) bindFindings() error {
	for i, it := range s.items {
		m := it.mention
		if m == nil || m.first != i || !slices.ContainsFunc(m.columns, (*column).isFlag) {
			continue
		}
		test := s.testBefore(i)
		if test == nil || slices.Contains(m.columns, test) {
			continue
		}
		lead := s.skip(i, -1, article|measure|not)
		if s.at(lead).text == "of" {
			lead = s.skip(lead, -1, article|measure|not)
		}
		switch {
		case s.at(lead).text == "for":
			s.silence(lead, m.last)
		case s.at(lead).in("detecting"):
			s.silence(m.first, m.last)
			it.role, it.values = 0, []value{{column: test, literal: test.yes[0]}}
		default:
			continue
		}
		it.passed = true
	}
	return nil
}

// testBefore returns the test that the words before item i, in its clause, name or give the result of, or nil.
func (s *sentence) testBefore(i int) *column {
	for i--; !s.at(i).is(barrier | joiner | relative); i-- {
		columns := columnsOf(s.at(i).values)
		if m := s.at(i).mention; m != nil && !m.weak {
			columns = m.columns
		}
		if tests := filter(columns, (*column).isTest); len(tests) == 1 {
			return tests[0]
		}
	}
	return nil
}

// bindTruth reads "smoker is yes" and "churn = no".
func (s *sentence) bindTruth(i int) {
	m := s.before(i)
	if m == nil || (s.at(i).is(not) && !s.at(i+1).is(barrier|joiner|filler|preposition|verbal)) {
		return
	}
	columns := best(filter(m.columns, func(c *column) bool { return c.yes != nil || c.no != nil }), m.stems, nil)
	if len(columns) == 0 {
		return
	}
	c := s.chooseColumn(m.first, m.last, columns)
	t := c.truth()
	if s.at(i).is(no) {
		t = t.negated()
		if c.no != nil {
			t = c.oneOf(c.no...)
		}
	}
	s.addCondition(&condition{test: t, column: c, anchor: i}, m)
}

// truth is the test that a column says yes, or at least not no.
func (c *column) truth() test {
	if c.yes == nil {
		return c.oneOf(c.no...).negated()
	}
	t := c.oneOf(c.yes...)
	others := len(c.categories) - len(c.yes) - len(c.no)
	switch {
	case c.no == nil && others == 0:
		t.opposite = c.isNull().sql
	case c.no != nil && others <= 0:
		t.opposite, t.others = c.oneOf(c.no...).sql, c.no
	}
	return t
}

// bindMentions reads the names that stand alone: "survived", "has children", "arrives late". One that states no
// condition is left for the shape of the question to place.
func (s *sentence) bindMentions() error {
	s.bindColumnPairs()
	for i := len(s.items) - 1; i >= 0; i-- {
		m := s.at(i).mention
		if m == nil || m.used || m.last != i {
			continue
		}
		shared, err := s.shareComparison(m)
		if !shared && err == nil && !s.shareValue(m) {
			err = s.bindAlone(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bindColumnPairs reads "the price is above the cost".
func (s *sentence) bindColumnPairs() {
	for i, it := range s.items {
		if !it.is(compare) || it.used {
			continue
		}
		left, right := s.before(i), s.past(i, 1, article|filler).mention
		if left == nil || right == nil || right.used {
			continue
		}
		var pair []*column
		for _, m := range []*mention{left, right} {
			if ordered := filter(m.columns, (*column).isOrdered); len(ordered) > 0 {
				pair = append(pair, s.chooseColumn(m.first, m.last, best(ordered, m.stems, nil)))
			}
		}
		if len(pair) == 2 && pair[0] != pair[1] && pair[0].isDated() == pair[1].isDated() {
			write := func(op string) string { return pair[0].sql + " " + op + " " + pair[1].sql }
			t := test{sql: write(it.op), opposite: write(contrary[it.op])}
			if it.text[0] == 'e' || (it.text[0] == 's' && it.op == ">") {
				it.role = verb // "exceeds", "surpasses"
			}
			s.addCondition(&condition{test: t, anchor: i}, left, right)
		}
	}
}

// shareComparison reads "the height and the width exceed 15".
func (s *sentence) shareComparison(m *mention) (bool, error) {
	next := s.conditionAt(s.skip(m.last, 1, joiner|article))
	if next == nil || next.comparison == nil || !s.between(m.last, next.first, and|or) ||
		s.at(next.first).mention == nil {
		return false, nil
	}
	if s.at(m.last).is(noun) || m.lean != "" || (s.isHeld(m) && !s.at(m.first-1).is(some)) ||
		s.contains(aggregate|relation) {
		return false, nil
	}
	able := filter(m.columns, func(c *column) bool {
		return c.takes(next.comparison) && c != next.column && !c.isFlag()
	})
	if len(able) == 0 {
		return false, nil
	}
	if s.between(next.first, next.anchor, not) {
		return false, fault.NoAnswer(`cannot tell how much of %s is denied; use "neither ... nor"`,
			s.quote(m.first, next.last))
	}
	c := *next
	c.column = s.chooseColumn(m.first, m.last, best(able, m.stems, next.stems))
	c.anchor, c.last = m.first, m.last
	c.test, _ = c.column.apply(c.comparison, c.mirrored)
	s.addCondition(&c, m)
	return true, nil
}

// shareValue reads "the father or the mother is a teacher".
func (s *sentence) shareValue(m *mention) bool {
	at := m.last + 1
	for !s.at(at).used && s.at(at).is(and|or|article|filler|noun) {
		at++
	}
	next := s.conditionAt(at)
	if next == nil || !next.isValue || next.first == next.anchor || !s.between(m.last, next.first, and|or) ||
		s.between(next.first, next.anchor, not) {
		return false
	}
	values := s.at(next.anchor).values
	columns := filter(common(m.columns, columnsOf(values)), func(c *column) bool { return c != next.column })
	if len(columns) == 0 || len(next.members) != 1 {
		return false
	}
	c := &condition{column: s.chooseColumn(m.first, m.last, best(columns, m.stems, nil)), anchor: m.first,
		isValue: true}
	c.test = c.column.oneOf(next.members...)
	s.addCondition(c, m)
	return true
}

// isHeld reports whether a mention is something that a row has or lacks: "with a garage", "no children".
func (s *sentence) isHeld(m *mention) bool {
	opener := s.past(m.first, -1, some|measure)
	return opener.is(have|not) || (opener.text == "with" && !s.past(m.first-1, -1, filler).is(relation))
}

// isPresent reports whether the words before a mention say that there is some of it.
func (s *sentence) isPresent(m *mention, c *column) bool {
	opener, next := s.past(m.first, -1, some|measure), s.conditionAt(m.last+1)
	switch {
	case next != nil && !next.isEvent && s.at(m.last+1).mention != nil && !s.at(m.last+1).is(verb):
		return false // it describes the next name: "wind gusts"
	case s.isHeld(m):
		return true
	case s.at(m.first - 1).is(some):
		return opener.is(verb|be|rating|exists) || (opener.text == "of" && s.asks(rating)) || opener.is(relative)
	case s.past(m.first, -1, some|be).text == "there":
		return true
	}
	// "The chance of rain", but not "the share of children".
	isThing := !s.at(m.first).word.Is(wordnet.Person)
	return isThing && c.isOftenZero() && s.asks(chance|often) && listed("of is there", opener.text) &&
		s.at(m.first-2).is(asking|be)
}

func (s *sentence) bindAlone(m *mention) error {
	first, last := s.at(m.first), s.at(m.last)
	columns := best(m.columns, m.stems, nil)
	flags := filter(m.columns, (*column).isFlag)
	if len(flags) > 0 && !first.named && !columns[0].isWhollyNamed(m.stems) {
		columns = best(flags, m.stems, nil)
	}
	c := columns[0]
	present, whole := s.isPresent(m, c), c.isWhollyNamed(m.stems)
	if subject := s.past(m.first, -1, auxiliary|not|be|have|to); c.isFlag() && subject.is(noun) {
		whole = whole || c.isWhollyNamed(slices.Concat(subject.stems, m.stems)) // "the car does not start"
	}
	if c.isQuantity() && ((m.lean != "" && !s.isMeasured(m)) || (present && c.isSigned() && !m.weak)) {
		return s.bindSign(m)
	}
	denied := s.past(m.first, -1, some|measure).text == "no"
	meant := c.isFlag() || denied || (present && (first.named || first.isPlural()) && !first.is(noun|verb))
	leadsOn := last.is(verb) && !last.named && s.reaches(m.last, from|to|article)
	if m.weak && (!whole || !meant || leadsOn) {
		return nil
	}
	if c.isFlag() && !first.named && slices.ContainsFunc(c.names[0], m.leavesOutSense) {
		return nil // "weight" does not say low_weight
	}
	if c.isFlag() && (s.isBeside(m, c) ||
		(first.ofTable && s.at(m.last+1).is(noun) && s.asks(rating) && !first.named)) {
		s.use(m)
		return nil
	}
	if next := s.conditionAt(m.last + 1); c.isFlag() && next != nil && s.isCompound(m, next) {
		return fault.NoAnswer("%s may be one thing or two; name one column, or join them with \"and\"",
			s.quote(m.first, next.last))
	}
	if first.in("ages") && !s.isHeld(m) && !c.isFlag() {
		return s.passOverAge(m)
	}
	done := whole && (last.endsIn("ed") || (last.word.Mostly(wordnet.Verb) && last.endsIn("s") && s.asks(rating))) &&
		!s.isMeasured(m)
	c = s.chooseColumn(m.first, m.last, filter(columns, func(other *column) bool {
		return other == c || c.isFlag() || present
	}))
	var t test
	switch {
	case m.lean == "<":
		return fault.NoAnswer("%s is more than %s can tell", s.quote(m.first, m.last), c.Name)
	case c.isFlag(), present && c.no != nil:
		t = c.truth()
	case s.asks(rating) && s.isBeside(m, nil):
		s.use(m)
		return nil
	case (present || done) && c.low == 0 && c.isQuantity():
		t = test{sql: c.compared(">", 0).sql, opposite: c.oneOf("0").sql}
	case c.NullState() >= 0 && whole && s.isHeld(m) && !s.contains(each):
		t = c.isNull().negated()
	default:
		return nil
	}
	if first.denies != (m.lean == "<=") { // "died", or "on time" for a flag that says late
		t = t.negated()
	}
	s.addCondition(&condition{test: t, column: c, anchor: m.first, isEvent: true}, m)
	return nil
}

// leavesOutSense reports whether a mention lacks a word of a flag's name that denies or grades the rest.
func (m *mention) leavesOutSense(s slot) bool {
	changesSense := grammar()[s.word].role&(not|compare|rank|trend) != 0 || listed("low high", s.word)
	return changesSense && !s.optional && name{s}.slotOf(m.stems) < 0
}

// isCompound reports whether a mention and the flag after it may be one noun, as in "with a housing loan".
func (s *sentence) isCompound(m *mention, next *condition) bool {
	second := s.at(next.first)
	isNoun := second.word.Mostly(wordnet.Noun) && !second.isPlural()
	return s.isHeld(m) && s.at(m.first-1).is(some) && next.column != nil && next.column.isFlag() && isNoun &&
		s.past(next.last, 1, filler).is(barrier|joiner|verbal|preposition)
}

// passOverAge reads "children" as people, and not as a column that counts each one's children.
func (s *sentence) passOverAge(m *mention) error {
	if s.contains(aggregate) && s.isMeasured(m) {
		return nil
	}
	if !s.isAgeSettled(m.last) {
		return fault.NoAnswer("cannot tell who counts as %s; give an age, or add a term to the model's config",
			s.quote(m.first, m.last))
	}
	s.silence(m.first, m.last)
	s.at(m.last).role = noun
	return nil
}

// isMeasured reports whether a word that calls for a quantity leads to a mention: "the average amount paid".
func (s *sentence) isMeasured(m *mention) bool {
	i := m.first - 1
	for s.at(i).is(article|measure|noun) || s.at(i).text == "of" || (s.at(i).mention != nil && !s.at(i).used) {
		i--
	}
	asksHow := listed("how", s.at(i).text) && !s.asks(rating)
	return s.at(i).is(aggregate|amount) || asksHow || (s.at(i).is(rank|trend) && !s.at(i).is(asking) && m.lean == "")
}

// isBeside reports whether a mention only repeats the column of the condition next to it. A flag must be that column.
func (s *sentence) isBeside(m *mention, flag *column) bool {
	for _, i := range []int{s.skip(m.first, -1, preposition|article|filler), s.skip(m.last, 1, links&^not)} {
		c := s.conditionAt(i)
		if c != nil && slices.Contains(m.columns, c.column) && (flag == nil || (c.column == flag && !c.isEvent)) {
			return true
		}
	}
	return false
}

// bindSign reads "late", "early", "on time" and "a profit" as comparisons with zero.
func (s *sentence) bindSign(m *mention) error {
	op := cmp.Or(m.lean, ">")
	isExactly := func(it *item) bool { return listed("exactly precisely", it.text) }
	if op == "<=" && slices.ContainsFunc(s.items[max(m.first-1, 0):m.last], isExactly) {
		op = "="
	}
	s.at(m.last).comparison = against(op, 0)
	m.lean = "" // the comparison has the sign
	mentions := []*mention{m}
	right, via := s.after(m.last)
	if right != nil && !s.startsAfresh(m.last, right, via) && len(common(m.columns, right.columns)) > 0 {
		mentions = append(mentions, right)
	}
	columns := filter(s.columnsWith(stemsOf(mentions)), (*column).isNumeric)
	if len(columns) == 0 {
		return fault.NoAnswer("%s names no column of numbers; give a value", s.quote(m.first, m.last))
	}
	s.settle(m.last, columns, mentions).isEvent = true
	return nil
}
