package english

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// bindTruth reads "smoker is yes" and "churn = no".
func (s *sentence) bindTruth(i int) {
	m := s.before(i)
	if m == nil || s.at(i).is(not) && !s.at(i+1).is(barrier|joiner|filler|preposition|verbal) {
		return
	}
	columns := best(filter(m.columns, func(c *column) bool { return c.yes != nil || c.no != nil }), m.stems, nil)
	if len(columns) != 1 {
		return
	}
	c := columns[0]
	t := c.truth()
	if s.at(i).is(no) {
		if t = t.negated(); c.no != nil {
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
	switch others := len(Categories(c.Variable)) - len(c.yes) - len(c.no); {
	case c.no == nil && others == 0:
		t.opposite = c.isNull().sql
	case c.no != nil && others <= 0:
		t.opposite = c.oneOf(c.no...).sql
	}
	return t
}

// bindMentions reads the names that stand alone: "survived", "has children", "arrives late".
func (s *sentence) bindMentions() error {
	for i := len(s.items) - 1; i >= 0; i-- {
		m := s.at(i).mention
		if m == nil || m.used || m.last != i {
			continue
		}
		shared, err := s.shareComparison(m)
		if !shared && err == nil {
			err = s.bindAlone(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// shareComparison reads "the departure and arrival delays exceed 15".
func (s *sentence) shareComparison(m *mention) (bool, error) {
	next := s.conditionAt(s.skip(m.last, 1, joiner|article))
	if next == nil || next.comparison == nil || !s.between(m.last, next.first, and|or) || s.at(next.first).mention == nil ||
		s.at(m.last).is(noun) && !slices.Contains(s.byStem["delay"], next.column) || s.at(m.first-1).is(have) || listed("with no without", s.at(m.first-1).text) {
		return false, nil
	}
	able := filter(m.columns, func(c *column) bool { _, err := c.apply(next.comparison, false); return err == nil && c != next.column })
	columns := best(able, m.stems, next.stems)
	if len(columns) == 0 || m.lean != "" {
		return false, nil
	}
	if len(columns) > 1 {
		return false, s.ambiguous(m.first, m.last, columns)
	}
	c := *next
	c.column, c.anchor, c.last = columns[0], m.first, m.last
	c.test, _ = c.column.apply(c.comparison, c.early)
	if s.between(next.first, next.anchor, not) {
		return false, fault.NoAnswer("cannot tell how much of %s is denied; use \"neither ... nor\"", s.quote(m.first, next.last))
	}
	s.addCondition(&c, m)
	return true, nil
}

func (s *sentence) bindAlone(m *mention) error {
	columns := best(m.columns, m.stems, nil)
	if flags := filter(m.columns, (*column).isFlag); len(flags) > 0 && !s.at(m.first).named {
		columns = best(flags, m.stems, nil)
	}
	c := columns[0]
	opener := s.at(s.skip(m.first, -1, some|measure))
	held := opener.is(have|not) || opener.text == "with"
	possessed := held || s.at(m.first-1).is(some) && (opener.is(verb|be|asking) || opener.text == "of") ||
		opener.is(be) && (s.at(s.skip(m.first, -1, some|be)).text == "there") || c.isOftenZero() && (opener.text == "of" || listed("is there", opener.text) && s.at(m.first-2).is(asking|be))
	whole := len(c.fit(m.stems, nil).missing) == 0
	if c.isNumeric() && !c.isFlag() && (m.lean != "" || possessed && c.says("delay") && !m.weak) {
		return s.bindDelay(m)
	}
	meant := c.isFlag() || opener.text == "no" || possessed && s.at(m.first).named && !s.at(m.first).is(noun|verb)
	if m.weak && (!whole || !meant || s.isFollowedByCondition(m)) {
		return nil
	}
	var t test
	switch {
	case m.lean == "<":
		return fault.NoAnswer("%s is more than %s can tell", s.quote(m.first, m.last), c.Name)
	case !c.isFlag() && s.isBeside(m):
		s.use(m)
		return nil
	case len(columns) > 1:
		return s.ambiguous(m.first, m.last, columns)
	case c.isFlag(), possessed && c.no != nil:
		t = c.truth()
	case (possessed || whole && strings.HasSuffix(s.at(m.last).text, "ed") || s.at(m.last).text == "rains") && c.low == 0:
		t = test{sql: c.compared(">", 0).sql, opposite: c.oneOf("0").sql}
	case possessed && c.NullState() >= 0 && whole && held:
		t = c.isNull().negated()
	default:
		return fault.NoAnswer("%s names the column %s, but no value of it or comparison", s.quote(m.first, m.last), c.Name)
	}
	if s.at(m.first).denies != (m.lean == "<=") { // "died", or "on time" for a flag that says delayed
		t = t.negated()
	}
	s.addCondition(&condition{test: t, column: c, anchor: m.first, isEvent: true}, m)
	return nil
}

// isFollowedByCondition reports whether a verb only leads to a condition, as in "left from Newark".
func (s *sentence) isFollowedByCondition(m *mention) bool {
	it := s.at(m.last)
	return it.is(verb) && !it.named && s.reaches(m.last, 1, from|to|article)
}

// isBeside reports whether a mention only repeats the column of the condition next to it.
func (s *sentence) isBeside(m *mention) bool {
	for _, i := range []int{s.skip(m.first, -1, preposition|article|filler), s.skip(m.last, 1, links)} {
		if c := s.conditionAt(i); c != nil && slices.Contains(m.columns, c.column) {
			return true
		}
	}
	return false
}

// bindDelay reads "late", "early", "on time" and "a delay" as comparisons with zero.
func (s *sentence) bindDelay(m *mention) error {
	op := cmp.Or(m.lean, ">")
	if op == "<=" && slices.ContainsFunc(s.items[max(m.first-1, 0):m.last], func(it *item) bool { return listed("exactly precisely", it.text) }) {
		op = "="
	}
	s.at(m.last).comparison = against(op, 0)
	m.lean = "" // the comparison has the sign
	mentions := []*mention{m}
	if right, via := s.after(m.last); right != nil && !s.startsAfresh(m.last, right, via) && len(common(m.columns, right.columns)) > 0 {
		mentions = append(mentions, right)
	}
	columns := filter(s.columnsWith(stemsOf(mentions)), (*column).isNumeric)
	if len(columns) == 0 {
		return fault.NoAnswer("%s names no column of numbers; give a value", s.quote(m.first, m.last))
	}
	return s.settle(m.last, columns, mentions)
}

// isOftenZero reports whether a column is an amount of something that is often absent, such as rain.
func (c *column) isOftenZero() bool {
	var rows int64
	for _, cell := range c.Cells {
		rows += cell.Count
	}
	return c.low == 0 && c.Cells[0].High == 0 && 2*c.Cells[0].Count > rows
}
