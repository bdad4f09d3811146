package english

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// findGroups takes the columns that a word marks as such, before any can be read as a condition: those after
// "which" or "top 3" in a ranking, after "by" or "for each", after "controlling for", and after "distribution of".
func (s *sentence) findGroups() error {
	for i, it := range s.items {
		switch {
		case !s.ranked && s.opensRanking(i):
			if m := s.columnAfter(i); m != nil {
				s.groups = slices.Insert(s.groups, 0, s.takeColumn(m.first, m))
				s.ranked = true
			}
		case i == s.head && it.is(count) && s.countsValues():
		case it.is(each):
			if s.ranked && it.text == "by" && s.namesMeasure(s.columnAfter(i)) {
				continue // "the top 3 cities by sales"
			}
			if m := s.columnAfter(i); it.text == "by" && m != nil && s.at(i-1).endsIn("ed") && s.at(i-2).is(be) &&
				m.columns[0].isFlag() {
				continue // "are owned by smokers"
			}
			per := it.text == "per"
			for _, c := range s.takeColumns(i) {
				if per && c.isQuantity() && (c.isSummed() || !c.isListed()) {
					return fault.NoAnswer("one column cannot be divided by another, such as %s, in English; ask in SQL",
						c.Name)
				}
				s.groups = appendNew(s.groups, c)
			}
		case it.is(adjust):
			for _, c := range s.takeColumns(i) {
				s.reading.Adjust = append(s.reading.Adjust, c.sql)
			}
		case i == s.head && it.is(spread) && (!it.is(rank) || it.cue == "common"):
			if m := s.columnAfter(i); m != nil && !s.at(m.last+1).is(noun) {
				s.measured = s.takeColumn(m.first, m)
			}
		}
	}
	return nil
}

// countsValues reads "how many different X", and "how many X" where X is a column of categories and no word for a row.
func (s *sentence) countsValues() bool {
	i := s.head
	if s.at(i+1).text == "of" {
		i++
	}
	said := s.at(i + 1).is(distinct)
	if said {
		i++
	}
	m := s.columnAfter(i)
	if m == nil || (m.weak && !s.isWholeName(m)) {
		return false
	}
	last := s.at(m.last)
	ofCategories := !slices.ContainsFunc(m.columns, func(c *column) bool { return c.isQuantity() || c.isFlag() })
	if !said && (!ofCategories || !last.isPlural() || last.ofTable || last.in("things", "periods") ||
		last.values != nil || !s.spellings[singular(last.text)]) {
		return false
	}
	s.measured = s.takeColumn(s.head+1, m)
	s.reading.Target = "count(DISTINCT " + s.measured.sql + ")"
	return true
}

// opensRanking reports whether the column after item i is what a ranking ranks, as after "top" and "sort". It tells
// the "which" that asks from the one in "the orders which".
func (s *sentence) opensRanking(i int) bool {
	it, previous := s.at(i), s.at(i-1)
	switch {
	case it.is(rank):
		return listed("top bottom best worst", it.text)
	case it.is(relative) && strings.HasSuffix(it.text, " which"):
		return previous.is(stop) && s.contains(rank|trend)
	case it.is(sorting):
		return s.past(i, -1, filler).is(stop)
	}
	return listed("which what", it.text) && s.contains(rank|trend) &&
		previous.is(stop|comma|preposition|rank|article|filler|verb)
}

func (s *sentence) namesMeasure(m *mention) bool {
	return m != nil && slices.ContainsFunc(m.columns, func(c *column) bool { return c.isQuantity() || c.isFlag() })
}

// takeColumns takes the list of columns after item i.
func (s *sentence) takeColumns(i int) (columns []*column) {
	if dates := s.datesBy(i); dates != nil {
		return []*column{dates}
	}
	for m := s.columnAfter(i); m != nil; m = s.columnAfter(i) {
		columns = append(columns, s.takeColumn(i, m))
		i = s.skip(m.last, 1, comma|and) - 1
		if i == m.last {
			break
		}
	}
	return columns
}

// takeColumn picks the column that a mention names, and silences the items from first to the mention's end.
func (s *sentence) takeColumn(first int, m *mention) *column {
	c := s.chooseColumn(m.first, m.last, best(m.columns, m.stems, nil))
	s.silence(first, m.last)
	s.at(m.last).taken = true
	return c
}

// datesBy reads "over time", and "by year" and "by quarter" where the table has only whole dates.
func (s *sentence) datesBy(i int) *column {
	at := s.skip(i, 1, article)
	part := singular(s.at(at).text)
	if !listed("year quarter time", part) || s.at(at).named ||
		(s.at(at+1).mention != nil && s.at(at+1).mention == s.at(at).mention) {
		return nil
	}
	if part == "time" {
		part = "year"
	}
	own := filter(s.columns, func(c *column) bool {
		return c.calendar == years || (c.isNumeric() && c.isWhollyNamed([]string{"year"}))
	})
	dated := filter(s.columns, (*column).isDated)
	var found *column
	switch {
	case part == "year" && len(own) > 0:
		found = s.chooseColumn(i, at, own)
	case len(dated) > 0 && !slices.ContainsFunc(s.columns,
		func(c *column) bool { return part == "quarter" && c.calendar == quarters }):
		text := part + "(" + s.chooseColumn(i, at, dated).sql + ")"
		found = &column{Variable: &arrowbn.Variable{Field: arrowbn.Field{Name: text, Kind: arrowbn.Text}}, sql: text}
	default:
		return nil
	}
	s.silence(i, at)
	return found
}

// columnAfter returns the mention after item i, if it stands for a whole column and not for a condition on it.
func (s *sentence) columnAfter(i int) *mention {
	const leadIn = article | each | filler | measure
	var m *mention
	for i++; m == nil; i++ {
		it := s.at(i)
		switch {
		case it.mention != nil && !s.onlyDescribes(it.mention):
			m = it.mention
		case it.mention != nil, it.is(noun) && s.past(i, 1, measure).mention != nil, it.text == "of":
		case !it.is(leadIn) || it.text == "which" || it.is(preposition) || it.values != nil:
			return nil
		}
	}
	first, next := s.at(m.first), s.past(m.last, 1, be)
	inName := slices.ContainsFunc(m.columns, func(c *column) bool { return c.says(first.text) })
	namesValue := func(v value) bool { return v.isExact() || (v.state == nil && !inName) }
	isValue := m.first == m.last && !first.named && slices.ContainsFunc(first.values, namesValue)
	compared := next.comparison != nil && next.comparison.first().isNumber() && !next.comparison.first().isYear()
	valued := len(common(m.columns, columnsOf(next.values))) > 0
	isPeriod := first.in("periods") && slices.ContainsFunc(m.columns, func(c *column) bool { return c.calendar != 0 })
	idle := m.weak && ((first.is(verb) && !first.is(noun|measure) && !first.named) ||
		(s.isNoun(m) && !s.isWholeName(m) && !isPeriod))
	if m.used || isValue || compared || valued || idle || first.term != "" {
		return nil
	}
	return m
}

// onlyDescribes reports whether a mention is a common word that leads to another: "order quantity", "number of doors".
func (s *sentence) onlyDescribes(m *mention) bool {
	next := s.at(m.last + 1)
	if next.text == "of" && s.at(m.last).is(measure) && !s.at(m.last).named {
		next = s.at(m.last + 2)
	}
	onlyKind := s.at(m.last).named && next.is(measure) && !next.named // "contract type"
	return m.weak && next.mention != nil && !next.is(verb|noun) && !onlyKind
}

func (s *sentence) isWholeName(m *mention) bool {
	return slices.ContainsFunc(m.columns, func(c *column) bool { return c.isWhollyNamed(m.stems) })
}

// groupByLoose makes groups of the columns that are named and have no other part. That needs a word which calls
// for groups, since "with a contract" names a column too.
func (s *sentence) groupByLoose() error {
	called := s.contains(rank|relation|chart|spread|contrast|difference|trend) && !s.ranked
	for _, m := range s.loose {
		if m.used {
			continue
		}
		columns := best(m.columns, m.stems, nil)
		switch {
		case slices.ContainsFunc(m.columns, s.isInReading):
			s.use(m) // it repeats a column: "the racial gap"
		case !s.standsForColumn(m) && (!s.contains(rank) || len(s.groups) > 0 || !s.precedesRank(m)):
		case s.past(m.first, -1, article|aggregate).is(and) && s.measured != nil && columns[0].isQuantity() &&
			len(s.groups) > 0:
			return fault.NoAnswer("%s is a second thing to measure; ask one thing at a time", s.quote(m.first, m.last))
		case s.at(m.first-1).passed && s.at(m.first-1).is(measure):
			return fault.NoAnswer("%s is no value of %s", s.quote(m.first-1, m.first-1), columns[0].Name)
		case called || (s.at(m.last).endsIn("ly") && columns[0].calendar != 0 && s.measured != nil &&
			s.measured.isSummed() && !s.contains(aggregate)) ||
			(s.at(m.last).isPlural() && !s.asks(rating|exists) && !s.ranked && columns[0].hasFewValues() &&
				s.isGroupedLoosely(m)):
			s.groups = append(s.groups, s.chooseColumn(m.first, m.last, columns))
			s.use(m)
		default:
			return fault.NoAnswer("%s names the column %s, but no value of it or comparison",
				s.quote(m.first, m.last), columns[0].Name)
		}
	}
	return nil
}

// isGroupedLoosely reports whether a preposition makes groups of a plural, as in "the average price for regions".
func (s *sentence) isGroupedLoosely(m *mention) bool {
	return listed("for of in among", s.past(m.first, -1, article|filler).text) && !s.isCounted(m.first)
}

// precedesRank reports whether a common word is what is ranked, as in "the month with the most".
func (s *sentence) precedesRank(m *mention) bool {
	return (s.isWholeName(m) || s.at(m.last).in("periods")) && s.between(m.last, len(s.items), rank) &&
		s.at(m.last+1).is(preposition|relative|have|each)
}

// standsForColumn reports whether a mention must be taken for a column, though it may be made of common words.
func (s *sentence) standsForColumn(m *mention) bool {
	it := s.at(m.first)
	if !m.weak {
		return true
	}
	isAmount := slices.ContainsFunc(m.columns, func(c *column) bool { return c.isQuantity() && c.isSummed() })
	asNoun := !it.is(noun) && s.at(m.first-1).is(article|preposition|aggregate|rank|stop) &&
		s.at(m.first-1).text != "to"
	related := s.contains(relation|chart) && !it.is(verb) && !it.isPlural() && !s.at(m.first-1).is(some)
	asNoun = asNoun || (s.at(m.first-1).is(and) && s.at(m.last+1).is(stop|filler) && !it.is(noun))
	asNoun = asNoun || (s.at(m.first-1).text == "of" && s.at(m.first-2).text == "number" &&
		s.at(m.first-3).is(aggregate) && s.namesQuantity(m))
	return it.named && (!it.is(noun|verb) || asNoun || related || it.is(measure) || (isAmount && it.is(noun)))
}

// isInReading reports whether the reading has a part for a column already.
func (s *sentence) isInReading(c *column) bool {
	tests := func(k *condition) bool { return k.column == c || slices.Contains(k.columns, c) }
	compared := s.sides != nil && s.sides.column == c
	return c == s.measured || compared || slices.Contains(s.groups, c) || slices.ContainsFunc(s.conditions, tests)
}
