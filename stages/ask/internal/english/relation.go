package english

import (
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A party is one of the two things that a question relates: a whole column, or a condition.
type party struct {
	at        int
	column    *column
	condition *condition
}

// relatesColumns reports whether the question asks how two things go together: "is A independent of B", "A versus
// B", "does a higher A mean a lower B".
func (s *sentence) relatesColumns() bool {
	if s.sides != nil || s.againstRest {
		return false
	}
	if s.contains(relation) {
		return true
	}
	columns := filter(s.loose, s.standsForColumn)
	trends := filter(s.items, func(it *item) bool { return it.is(trend) })
	return len(s.groups) == 0 && len(columns) == 2 &&
		(len(trends) == 2 || (s.contains(contrast|chart) && !s.contains(aggregate|count)))
}

// targetRelation measures the outcome in each group of the other party.
func (s *sentence) targetRelation() error {
	word := max(s.find(relation|contrast|trend|chart), 0)
	if s.asks(count) || (s.contains(aggregate) && s.quantity() != nil && s.at(s.find(aggregate)).text != "mean") {
		return s.targetAmount() // "how does the average X vary with Y"
	}
	if s.contains(rank) || (s.at(word).cue == "verb" && !s.at(0).is(auxiliary)) {
		return fault.NoAnswer("cannot tell what %s says here; reword it", s.quote(word, word))
	}
	parties := s.parties()
	if len(parties) != 2 {
		return fault.NoAnswer("%s needs two columns or conditions to relate", s.quote(word, word))
	}
	outcome, other := parties[0], parties[1]
	affects := s.at(word).op == "affects" || s.at(word).is(trend)
	if affects {
		outcome, other = other, outcome
	}
	isCategories := func(p party) bool { return p.condition == nil && !p.column.isQuantity() }
	fewerValues := outcome.condition == nil && other.condition == nil && outcome.column.hasFewValues() &&
		other.column.isQuantity()
	unordered := !affects && s.between(word, outcome.at, opening|preposition|filler) && outcome.at > word
	if (isCategories(outcome) && !isCategories(other)) ||
		(unordered && (fewerValues || (outcome.condition == nil && other.condition != nil &&
			outcome.column.hasFewValues()))) {
		outcome, other = other, outcome
	}
	s.groupBy(other)
	for _, it := range s.items {
		if it.is(trend | aggregate | contrast) {
			it.role = filler
		}
	}
	s.reading.Asks = AsksDependence
	switch {
	case outcome.condition != nil:
		outcome.condition.target = true
	case outcome.column.isQuantity():
		s.measured = outcome.column
		s.aggregate("avg")
		if outcome.column.isSummed() && !affects && other.column != nil && s.isTotalled(other.column, word) {
			s.aggregate("sum")
			s.reading.Asks = 0
		}
	default:
		s.measured, s.reading.Asks = outcome.column, 0
		return s.distribute()
	}
	return nil
}

// isTotalled reports whether an amount is added up in the groups of a column. It is over time, and may be for
// categories.
func (s *sentence) isTotalled(by *column, word int) bool {
	overTime := by.calendar != 0 || by.isDated() || !slices.Contains(s.columns, by)
	return overTime || (!by.isQuantity() && s.either(word, word, likely, likely))
}

// parties lists what may be related, in order. Conditions count only as far as whole columns are too few.
func (s *sentence) parties() (all []party) {
	for _, m := range s.loose {
		if s.standsForColumn(m) && !slices.ContainsFunc(m.columns, s.isInReading) {
			c := s.chooseColumn(m.first, m.last, best(m.columns, m.stems, nil))
			s.use(m)
			if !slices.ContainsFunc(all, func(p party) bool { return p.column == c }) {
				all = append(all, party{at: m.first, column: c})
			}
		}
	}
	if len(s.groups) > 0 && len(all) < 2 {
		all = append(all, party{at: len(s.items), column: s.groups[0]})
	}
	conditions := filter(s.conditions, func(c *condition) bool {
		ofTime := c.column != nil && (c.column.calendar != 0 || c.column.isDated())
		setsTheTime := ofTime && s.opener(c) != nil
		return !s.isSupposed(c) && !setsTheTime
	})
	if len(all)+len(conditions) > 2 {
		conditions = filter(conditions, func(c *condition) bool {
			return (c.isEvent && !s.at(c.last).isPlural()) || s.opener(c) == nil
		})
	}
	if len(all) < 2 {
		for _, c := range conditions {
			all = append(all, party{c.anchor, c.column, c})
		}
	}
	slices.SortFunc(all, func(a, b party) int { return a.at - b.at })
	return all
}

// groupBy groups by a party's column. A condition that picks one value of many is set against the rest instead.
func (s *sentence) groupBy(p party) {
	c := p.condition
	if c != nil {
		s.conditions = filter(s.conditions, func(other *condition) bool { return other != c })
	}
	if c != nil && (c.column == nil || (!c.column.isFlag() && len(c.column.categories) != 2)) {
		c.parts = []test{c.test, c.negated()}
		s.sides = c
		return
	}
	s.groups = appendNew(s.groups, p.column)
}
