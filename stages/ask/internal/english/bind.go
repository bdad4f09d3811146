package english

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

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
	if u := c.first().unit; u != nil && u.dimension == duration && listed("last past next first", s.at(i-1).text) &&
		s.at(i-2).is(article) {
		return fault.NoAnswer("cannot tell when %s begins; give dates", s.quote(i-2, i))
	}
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
			s.settle(i, columns, mentions)
			return nil
		}
		if m := mentions[0]; refusal == nil && len(mentions) == 1 && !m.weak && c.first().isNumber() {
			refusal = s.misfit(i, m)
		}
	}
	if refusal != nil {
		return refusal
	}
	if m := s.at(i - 1).mention; m != nil && !m.used && !m.weak && s.at(i-1).values == nil &&
		!slices.ContainsFunc(m.columns, (*column).isFlag) && c.first().isNumber() {
		return fault.NoAnswer("%s does not fit the column %s", s.quote(m.first, i), m.columns[0].Name)
	}
	if columns := s.implied(i); len(columns) > 0 {
		s.settle(i, columns, nil)
		return nil
	}
	return fault.NoAnswer("cannot tell which column %s is about; name the column", s.quote(i, i))
}

// misfit says why the numeric column that a mention names cannot take a comparison, or returns nil if it names none.
func (s *sentence) misfit(i int, m *mention) error {
	for _, col := range best(m.columns, m.stems, nil) {
		if _, err := col.apply(s.at(i).comparison, false); err != nil && col.isNumeric() && !col.isFlag() &&
			s.at(m.first).values == nil {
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
	if right != nil && s.startsAfresh(i, right, via) {
		right = nil
	}
	if left != nil && right != nil {
		all = append(all, []*mention{left, right})
	}
	counted := right != nil && (via == "" || via == "of" ||
		(listed("in from", via) && s.at(i).comparison.first().unit != nil))
	if counted && (s.at(i).comparison.first().ordinal ||
		(!right.weak && s.at(s.skip(right.last, 1, be)).comparison == nil)) {
		all = append(all, []*mention{right})
	}
	if left != nil && !left.weak {
		all = append(all, []*mention{left})
	}
	if counted {
		all = append(all, []*mention{right})
	}
	if s.at(i).comparison.isVerb || s.at(s.skip(i, -1, not|filler)).is(be|verb) {
		for _, m := range s.owned(i) {
			all = append(all, []*mention{m})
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
	if _, err := col.apply(c, false); err != nil || (c.firm != "" && !slices.Contains(s.byStem[c.firm], col)) {
		return false
	}
	m, o := mentions[0], c.first()
	if s.isPointInTime(i) && m.first < i {
		return col.calendar == years || col.isDated()
	}
	if o.ordinal && col.dimension == duration {
		return false // "the first year" is not a length of 1
	}
	if slices.ContainsFunc(mentions, func(m *mention) bool { return !m.weak }) || !o.isNumber() {
		return true
	}
	if o.unit != nil && col.dimension != "" {
		return true
	}
	if it := s.at(m.first); s.isNoun(m) {
		// "route 15", "the day is after 15" and "over 500 students", but not "routes over 500".
		anyRow := s.at(m.first-1).is(some) && !s.at(m.first-2).is(have) && s.at(m.first-2).text != "with"
		isName := m.first > i || (s.at(m.last+1).text == "of" && m.last+2 == i) ||
			(!it.isPlural() && !anyRow && (it.named || c.isEquality())) || s.standsForColumn(m)
		return o.unit == nil && isName && len(col.fit(m.stems, nil).missing) == 0
	}
	return !o.ordinal || col.calendar == days || m.first > i
}

// isPointInTime reports whether the comparison at i is a year, by its form and the word before it: "in 2014".
func (s *sentence) isPointInTime(i int) bool {
	it := s.at(i)
	opened := listed("in during for", s.at(i-1).text) || listed("since before after", it.text)
	return it.comparison.first().isYear() && opened
}

// implied lists the columns that a comparison is about when no word names one.
func (s *sentence) implied(i int) []*column {
	c := s.at(i).comparison
	o := c.first()
	able := filter(s.columns, func(col *column) bool { return col.takes(c) })
	keep := func(test func(*column) bool) []*column { return filter(able, test) }
	cued := keep(func(col *column) bool {
		return slices.ContainsFunc(c.cues, func(cue string) bool { return slices.Contains(s.byStem[cue], col) }) &&
			(o.unit == nil || (col.measures(o.unit) && len(col.fit(c.cues, nil).missing) <= 1))
	})
	if c.firm != "" {
		return keep(func(col *column) bool { return slices.Contains(s.byStem[c.firm], col) })
	}
	if previous := s.listedBefore(i); slices.Contains(able, previous) && (o.unit == nil || previous.measures(o.unit)) {
		return []*column{previous}
	}
	ages := keep(func(col *column) bool { return col.says("age") && len(col.fit([]string{"age"}, nil).missing) == 0 })
	switch {
	case !o.isNumber():
		return able
	case o.unit != nil && len(cued) > 0:
		return cued
	case o.unit != nil:
		return keep(func(col *column) bool {
			// A unit that opens a long name, as in months_since_last_visit, is too little of that name.
			opensName := len(col.names) > 0 && units()[col.names[0][0].word] == o.unit && len(col.names[0]) > 2
			return col.measures(o.unit) && !opensName && (col.unit != nil || !col.says("age") || s.followsPerson(i))
		})
	case len(cued) > 0:
		return cued
	case (o.isYear() && !s.at(i-1).is(be)) ||
		(o.isYear() && len(ages) == 0 && listed("before after between since", s.at(i).text)):
		if named := keep(func(col *column) bool { return col.calendar == years }); len(named) > 0 {
			// A year of something particular, far from its own values, is likelier some other year: "founded before
			// 1900".
			return filter(named, func(col *column) bool {
				return len(col.fit([]string{"year"}, nil).missing) == 0 ||
					(o.number >= col.low-1 && o.number <= col.high+1)
			})
		}
		return keep((*column).isDated)
	case o.ordinal && ((s.past(i, -1, article).text == "on" && !s.at(i+1).is(noun)) || s.at(i-1).from == s.at(i).from):
		return keep(func(col *column) bool { return col.calendar == days })
	case o.width > 0 || (!c.isEquality() && s.followsPerson(i)):
		return ages // "women over 60"
	}
	return nil
}

// listedBefore returns the column of the comparison that the one at i goes on from, as in "over 10 but under 30"
// and "in 2016 than in 2017", or nil.
func (s *sentence) listedBefore(i int) *column {
	j := s.skip(i, -1, be|not|filler|article)
	if s.compares() {
		j = s.skip(i, -1, be|not|filler|article|preposition|noun)
	}
	if !s.at(j).is(and | or | contrast) {
		return nil
	}
	previous := s.conditionAt(s.skip(j, -1, comma|trend))
	if previous == nil || previous.comparison == nil {
		return nil
	}
	return previous.column
}

// calendarCues are the words of a name that an operand makes needless: nobody says "in the month June".
func calendarCues(o *operand) []string {
	if o.isNumber() && !o.isYear() {
		return nil
	}
	return []string{"time", "hour", "date", "year", "month", "day", "weekday", "week", "quarter"}
}

// settle picks among the columns, with the help of earlier words in the clause if need be, and makes the condition.
func (s *sentence) settle(i int, columns []*column, mentions []*mention) *condition {
	c := s.at(i).comparison
	cond := &condition{anchor: i, comparison: c, stems: stemsOf(mentions)}
	cues := append(calendarCues(c.first()), c.cues...)
	first := i
	for _, m := range mentions {
		first = min(first, m.first)
		cond.mirrored = cond.mirrored || m.lean == "<"
	}
	fittest := best(columns, cond.stems, cues)
	for j := first - 1; len(fittest) > 1 && j >= 0 && !s.at(j).is(barrier); j-- {
		m := s.at(j).mention
		if m == nil || m.last != j || (s.at(j).is(noun) && m.weak) {
			continue
		}
		stems := slices.Concat(cond.stems, m.stems)
		if narrowed := filter(columns, func(col *column) bool {
			return slices.Contains(m.columns,
				col)
		}); len(narrowed) > 0 && (!m.used || m.weak) {
			fittest, cond.stems = best(narrowed, stems, cues), stems
			cond.borrows = slices.ContainsFunc(s.items[j:first], func(it *item) bool {
				return it.values != nil || it.comparison != nil
			})
			if !m.weak {
				s.use(m)
			}
		}
		if s.at(j).is(verb) {
			break
		}
	}
	if finer := filter(fittest, func(col *column) bool { return col.calendar != hours }); c.first().calendar == hhmm &&
		len(finer) > 0 {
		fittest = finer
	}
	last := i
	for _, m := range mentions {
		last = max(last, m.last)
	}
	cond.column = s.chooseColumn(first, last, fittest)
	cond.test, _ = cond.column.apply(c, cond.mirrored) // suits has tried it
	cond.parts, cond.eachOf = cond.column.partsOf(c, cond.mirrored), c.eachOf
	if u := c.first().unit; u != nil && cond.column.unit == nil && u.size > 0 && u.dimension != proportion {
		s.assume("%s has no stated unit, and is taken to be in %s", cond.column.Name, u)
	}
	// In "trips over 3 hours" the noun has helped, but is still the subject.
	if len(mentions) == 1 && s.isNoun(mentions[0]) && first < i && !s.at(s.skip(first, -1, article)).is(have) &&
		s.at(first-1).text != "with" && (c.first().unit != nil || !c.first().isNumber()) {
		mentions = nil
	}
	s.addCondition(cond, mentions...)
	return cond
}

// startsAfresh reports whether the mention after the comparison at i is the sentence's own verb or noun,
// as in "over 5 leaves" and "over 5 for orders", but not "over 5 at delivery".
func (s *sentence) startsAfresh(i int, m *mention, via string) bool {
	it := s.at(m.first)
	if s.isNoun(m) && via != "" {
		return m.first > i+2 || !listed("at on upon from", via) || strings.HasSuffix(it.text, "s")
	}
	return it.is(verb) && !it.is(noun|measure) && !it.named && (via == "" || !strings.HasSuffix(it.text, "ing"))
}

// followsPerson reports whether item i is said of someone, so that a bare number there is an age.
func (s *sentence) followsPerson(i int) bool {
	previous := s.at(s.skip(i, -1, be|not|relative|filler|auxiliary|to))
	switch {
	case previous.is(noun):
		return (!previous.in("things", "periods") && !previous.word.Is(wordnet.Thing)) || previous.in("people")
	case previous.is(and), previous.values != nil:
		return true
	case previous.mention != nil && slices.ContainsFunc(previous.mention.columns, (*column).isFlag):
		return true
	}
	return s.at(s.skip(i, -1, not)).is(be) && (previous.is(barrier) || previous.used)
}
