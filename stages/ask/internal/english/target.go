package english

import (
	"cmp"
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
	"github.com/tablebayes/tablebayes/stages/infer"
)

const countRows = "count(*)"

// findTarget settles what is measured. It either sets the request's target, or marks the conditions that make it up.
func (s *sentence) findTarget() error {
	for i, it := range s.items {
		if m := it.mention; m != nil && m.first == i && !m.used {
			s.loose = append(s.loose, m)
		}
	}
	if err := s.checkYesOrNo(); err != nil {
		return err
	}
	switch {
	case s.reading.Target != "":
		return nil
	case s.asks(cause):
		return s.targetCause()
	case s.asks(exists):
		return s.targetExistence()
	case s.relatesColumns():
		return s.targetRelation()
	case s.asks(spread):
		return s.targetSpread()
	case s.asks(rating):
		return s.targetRate()
	}
	return s.targetAmount()
}

// checkYesOrNo refuses "is the average above 30?" and the like, whose conditions are not givens.
func (s *sentence) checkYesOrNo() error {
	first := s.at(0)
	if first.is(be|auxiliary|have) && !s.asks(chance|exists) && !s.weighsOutcomes &&
		!s.contains(relation|trend|difference|contrast) {
		return fault.NoAnswer(`the question asks for a yes or a no; ask "how likely", "how many" or "what is" instead`)
	}
	return nil
}

func (s *sentence) targetCause() error {
	s.reading.Kind = infer.KindWhy
	if m := s.firstLoose(s.head); m != nil {
		s.measure(m, "", m.columns)
		return nil
	}
	return s.markTargets()
}

func (s *sentence) targetExistence() error {
	if len(s.conditions) == 0 {
		return s.noTarget()
	}
	s.reading.Asks = AsksAny
	for _, c := range s.conditions {
		c.target = true
	}
	return nil
}

// firstLoose returns the first mention after item i that must stand for a column, or nil.
func (s *sentence) firstLoose(i int) *mention {
	for _, m := range s.loose {
		if m.first > i && !m.used && s.standsForColumn(m) && !slices.ContainsFunc(m.columns, s.isInReading) {
			return m
		}
	}
	return nil
}

// measure makes one of the columns, which a mention names, the target: under a function, or whole if that is "".
func (s *sentence) measure(m *mention, function string, columns []*column) {
	s.measured = s.chooseColumn(m.first, m.last, best(columns, m.stems, nil))
	s.use(m)
	s.aggregate(function)
}

func (s *sentence) aggregate(function string) {
	s.reading.Target = s.measured.sql
	if function != "" {
		s.reading.Target = function + "(" + s.measured.sql + ")"
	}
}

// targetSpread reads "the distribution of X", "the most common X" and "which X is most likely".
func (s *sentence) targetSpread() error {
	head := s.at(s.head)
	if head.is(rank) && head.cue != "common" && s.ranksRate() {
		head.role = chance | rank
		return s.markTargets()
	}
	if s.measured == nil {
		if m := s.firstLoose(-1); m != nil && !s.ranked {
			s.measure(m, "", m.columns)
		} else if len(s.groups) > 0 {
			s.measured, s.groups = s.groups[0], s.groups[1:]
		} else {
			return fault.NoAnswer(`%s needs a column, as in "the distribution of COLUMN"`, s.quote(s.head, s.head))
		}
	}
	return s.distribute()
}

// distribute asks for the measured column's distribution, or for its counts if they are to be grouped or ranked.
func (s *sentence) distribute() error {
	if err := s.groupByLoose(); err != nil {
		return err
	}
	if s.asks(rank) && !s.measured.isListed() && s.at(s.head).cue != "likely" {
		return fault.NoAnswer("%s has too many values to rank one by one; ask for its distribution", s.measured.Name)
	}
	s.reading.Target = s.measured.sql
	switch {
	case len(s.groups) > 0 && s.measured.isSummed() && listed("breakdown split", s.at(s.head).text):
		s.aggregate("sum")
	case len(s.groups) > 0 && s.measured.isQuantity() && !s.measured.hasFewValues():
	case len(s.groups) > 0 || s.reading.Limit > 0 || s.order() == ascending || s.sides != nil:
		s.reading.Target = countRows
		s.groups = appendNew(s.groups, s.measured)
	}
	return nil
}

// ranksRate tells "which X is most likely to be A", which ranks the rates of A, from "which X is most likely for A".
func (s *sentence) ranksRate() bool {
	next := s.at(s.head + 1)
	switch {
	case len(s.conditions) == 0:
		return false
	case next.text == "to" || next.used:
		return true
	}
	stated := func(c *condition) bool { return s.opener(c) == nil && !s.between(-1, c.first, given) }
	if s.at(s.head).cue == "often" && s.ranked && slices.ContainsFunc(s.conditions, stated) {
		return s.either(s.head, s.head, likely, likely)
	}
	return false
}

// targetRate reads a probability or a share.
func (s *sentence) targetRate() error {
	m := s.firstLoose(s.head)
	leads := m != nil && s.past(s.head, 1, article|preposition|aggregate|filler).mention == m
	switch {
	case leads && s.asks(share) && slices.ContainsFunc(m.columns, (*column).isSummed):
		return fault.NoAnswer("a share of the total of %s cannot be asked for; ask for its total in each group",
			s.quote(m.first, m.last))
	case leads && s.at(s.head).text == "what happens to" && s.namesQuantity(m):
		s.measure(m, "avg", filter(m.columns, (*column).isQuantity))
		return nil
	case leads && len(s.conditions) == 0:
		s.measure(m, "", m.columns)
		return s.distribute()
	case len(s.conditions) == 0 && len(s.groups) > 0 && s.sides == nil &&
		(s.asks(share) || s.at(s.head).text == "frequency"):
		last := len(s.groups) - 1
		s.measured, s.groups = s.groups[last], s.groups[:last]
		return s.distribute()
	}
	if i := s.find(aggregate); i >= 0 && s.at(i).op == "avg" &&
		(i+1 == s.head || s.leadsToEvent(i) || s.at(i).text == "on average") {
		s.at(i).role = filler // "the average rate"
	}
	return s.markTargets()
}

func (s *sentence) namesQuantity(m *mention) bool {
	return slices.ContainsFunc(m.columns, (*column).isQuantity)
}

// targetAmount reads a count or an aggregate, or a fragment that does not say which it wants.
func (s *sentence) targetAmount() error {
	operator := s.find(aggregate)
	if m := s.quantity(); m != nil {
		s.measure(m, "", filter(m.columns, s.isMeasurable))
		if err := s.groupByLoose(); err != nil {
			return err
		}
		return s.findFunction(m, operator)
	}
	if m := s.firstLoose(-1); m != nil && s.head < 0 && len(s.groups) > 0 && !s.contains(rank|aggregate) {
		s.measure(m, "", m.columns) // "contract by region"
		return s.distribute()
	}
	if err := s.groupByLoose(); err != nil {
		return err
	}
	function := s.at(operator).op
	switch {
	case operator >= 0 && function == "sum" && (s.asks(count) || s.countsRows(operator)):
		s.at(operator).role = filler
	case operator >= 0 && function == "avg" && s.leadsToEvent(operator) && !s.asks(count):
		s.at(operator).role = filler
		return s.markEvent()
	case operator >= 0 && (function == "max" || function == "min") && s.asks(count) && len(s.groups) > 0:
		s.at(operator).role, s.at(operator).op = rank, map[string]string{"max": descending, "min": ascending}[function]
	case operator >= 0:
		return fault.NoAnswer("%s needs a column of numbers", s.quote(operator, operator))
	case s.asks(count):
	case len(s.groups) == 0 && s.sides == nil && !s.contains(trend), s.asks(amount):
		return fault.NoAnswer(`cannot tell what is asked; begin with "how likely", "how many" or "what is the average"`)
	default:
		return s.targetFragment()
	}
	s.reading.Target = countRows
	return nil
}

// leadsToEvent reports whether item i is followed by something that happens or not, whose average is its rate.
func (s *sentence) leadsToEvent(i int) bool {
	c := s.conditionAt(s.skip(i, 1, article|preposition))
	return c != nil && c.isEvent && c.comparison == nil
}

// countsRows reports whether item i is followed by a word for rows: "total orders", "most survivors".
func (s *sentence) countsRows(i int) bool {
	for i++; s.at(i).used || s.at(i).is(noun|article) || s.at(i).text == "of"; i++ {
		if s.at(i).isPlural() {
			return true
		}
	}
	return false
}

// targetFragment reads "churn by contract" as a rate, and "orders by region" and "the most survivors" as counts.
func (s *sentence) targetFragment() error {
	operator := s.findLast(rank | trend)
	events := filter(s.conditions, func(c *condition) bool { return c.isEvent || (s.opener(c) == nil && !c.isValue) })
	switch {
	case len(events) > 0 && s.contains(rank) && events[0].comparison != nil && s.at(operator+1).lean == ">" &&
		events[0].column.isSummed():
		s.measured, s.conditions = events[0].column, filter(s.conditions, func(c *condition) bool {
			return c != events[0]
		})
		s.aggregate("sum") // "the most profitable"
		s.assume("%s is taken to go by %s", s.quote(operator, operator+1), s.reading.Target)
		return nil
	case operator >= 0 && s.countsRows(operator) &&
		(s.ranked || s.at(operator).is(rank) || (s.sides != nil && s.contains(exists))):
	case operator < 0 && s.countsRows(s.skip(-1, 1, filler|verb|article)-1):
	case len(events) > 0 && s.contains(rank) && !s.at(operator+1).word.Mostly(wordnet.Adjective) &&
		s.at(operator).text != "highest" && s.at(operator).text != "lowest":
		if s.either(operator, operator, likely, likely) {
			return s.markEvent()
		}
	case len(events) > 0:
		return s.markEvent()
	case operator >= 0 && !s.countsRows(operator) && !s.ranksByRows(operator):
		return fault.NoAnswer("cannot tell what %s measures; name a column of numbers", s.quote(operator, operator))
	case len(s.conditions) > 0 && s.opener(s.conditions[0]) == nil && !s.countsRows(s.conditions[0].last):
		if s.either(s.conditions[0].first, s.conditions[0].last, likely, likely) {
			return s.markEvent()
		}
	}
	s.reading.Target = countRows
	return nil
}

// ranksByRows reports whether a ranking that names nothing to measure is of counts, as "the top 3 cities" is.
func (s *sentence) ranksByRows(operator int) bool {
	ofCategories := len(s.groups) > 0 && !s.groups[0].isQuantity()
	return ofCategories && listed("top bottom", s.at(operator).text) && !s.between(operator, len(s.items), verb)
}

// markEvent makes a target of the one condition that a fragment names as an outcome.
func (s *sentence) markEvent() error {
	stated := filter(s.conditions, func(c *condition) bool { return s.opener(c) == nil && !s.isSupposed(c) })
	if events := filter(stated, func(c *condition) bool {
		return c.isEvent &&
			!s.at(c.last).isPlural()
	}); len(events) > 0 {
		stated = events
	}
	if graded := filter(stated, func(c *condition) bool {
		return s.at(c.last+1).is(trend) ||
			s.at(c.first-1).is(trend)
	}); len(graded) > 0 {
		stated = graded // "leave more often"
	}
	if len(stated) == 0 && len(s.conditions) == 1 {
		stated = s.conditions
	}
	if len(stated) == 0 {
		return s.noTarget()
	}
	first, last := stated[0], stated[len(stated)-1]
	stated[s.chooseAny(first.first, last.last, len(stated))].target = true
	return nil
}

// isMeasurable reports whether a column can be aggregated as the question asks. "Earliest" needs a time.
func (s *sentence) isMeasurable(c *column) bool {
	if s.at(s.find(rank)).cue == "time" {
		return c.isDated() || c.calendar == years
	}
	extreme := listed("min max", s.at(s.find(aggregate)).op)
	return (c.isQuantity() || (c.isDated() && extreme)) && !slices.Contains(s.groups, c)
}

// quantity returns the mention of the column of numbers that is measured, or nil. It is the first after the word
// that calls for one, or else the nearest before it.
func (s *sentence) quantity() *mention {
	quantities := filter(s.loose, func(m *mention) bool {
		return !m.used && slices.ContainsFunc(m.columns, s.isMeasurable)
	})
	if s.asks(count) {
		// Only "how many units" counts a column.
		next := s.past(s.head, 1, aggregate).mention
		if s.at(s.head).text != "how many" || !slices.Contains(quantities, next) ||
			(s.isNoun(next) && !s.standsForColumn(next)) {
			return nil
		}
		return next
	}
	caller := s.find(aggregate)
	if caller < 0 {
		caller = s.findLast(rank | trend | amount)
	}
	candidates := filter(quantities, s.standsForColumn)
	if len(candidates) == 0 && caller >= 0 {
		// A common word will do where one is called for: "how much do they pay", "total worth".
		candidates = filter(quantities, func(m *mention) bool {
			hinted := slices.ContainsFunc(m.columns, func(c *column) bool { return c.isHintedAt(m.stems) })
			return hinted && (!s.isNoun(m) || (s.at(m.first).is(verb) && !s.at(m.first).isPlural()))
		})
	}
	if len(candidates) == 0 {
		return nil
	}
	if listed("most fewest least", s.at(caller).text) && s.at(caller+1).is(noun) &&
		!slices.Contains(candidates, s.at(caller+1).mention) {
		return nil // "the age with the most patients"
	}
	if after := slices.IndexFunc(candidates, func(m *mention) bool { return m.first > caller }); after >= 0 {
		return candidates[after]
	}
	if s.at(caller).is(rank) && s.countsRows(caller) {
		return nil
	}
	return candidates[len(candidates)-1]
}

// findFunction settles what is done with the measured column, which m names. The aggregate is at operator, or -1.
func (s *sentence) findFunction(m *mention, operator int) error {
	c := s.measured
	grouped := len(s.groups) > 0 || s.sides != nil || s.contains(trend)
	extreme := map[string]string{descending: "max", ascending: "min"}[s.order()]
	pick := func(functions ...string) {
		s.aggregate(functions[s.chooseAny(m.first, m.last, len(functions))])
	}
	switch function := cmp.Or(s.at(operator).op, s.functionInName(m)); {
	case operator >= 0 && (function == "max" || function == "min") && s.ranked:
		s.at(operator).role, s.at(operator).op = rank, map[string]string{"max": descending, "min": ascending}[function]
		s.aggregate(function)
		return nil
	case operator >= 0:
		s.at(operator).role = filler
		s.aggregate(function)
		return nil
	case s.contains(rank) && (!grouped || c.isDated() || s.at(s.find(rank)).cue == "time" || s.ranksOneRow(m)):
		return s.findExtreme(extreme)
	case s.contains(rank) && !s.ranked && s.groupsAreMarked():
		s.aggregate(extreme) // "the highest fare in each class"
		s.at(s.find(rank)).role = filler
		return nil
	case function != "" && (function != "sum" || !s.contains(trend)):
		pick(function)
	case s.asks(count) && s.isNoun(m):
		if s.either(m.first, m.last, likely, likely) {
			s.reading.Target = countRows
			return nil
		}
		pick("sum")
	case c.isSummed() && !s.contains(trend):
		pick("sum")
	case !grouped && len(s.conditions) == 0 && (s.contains(chart) || (s.asks(amount) && s.at(m.first).is(verb))):
		s.aggregate("")
		return nil
	case s.asks(count) && !grouped, c.saysAny(set("summed or averaged")) && !s.contains(trend):
		pick("sum", "avg")
	case !grouped && len(s.reading.Adjust) == 0 && !s.contains(imposed):
		pick("avg", "")
	default:
		pick("avg")
	}
	s.assume("%s is taken to mean %s", s.quote(m.first, m.last), s.reading.Target)
	return nil
}

// functionInName returns the aggregate that a word of a mention would be by itself: "sum" for "total bill".
func (s *sentence) functionInName(m *mention) string {
	for _, t := range tokenize(s.phrase(m.first, m.last)) {
		if p := grammar()[t.text]; p.role&aggregate != 0 {
			return p.op
		}
	}
	return ""
}

// groupsAreMarked reports whether every group came from "by" or "for each", and so none is what is ranked.
func (s *sentence) groupsAreMarked() bool {
	return !slices.ContainsFunc(s.loose, func(m *mention) bool {
		return m.used && len(common(m.columns, s.groups)) > 0
	})
}

// ranksOneRow reports whether a ranking is of single rows: "the oldest patient", "the car with the highest price".
func (s *sentence) ranksOneRow(m *mention) bool {
	isOneRow := func(it *item) bool { return it.is(noun) && !it.used && !it.isPlural() }
	after := m.last + 1
	for s.conditionAt(after) != nil {
		after++
	}
	before := s.skip(s.find(rank), -1, article|preposition|relative|have|verb)
	return isOneRow(s.at(after)) || (isOneRow(s.at(before)) && !s.at(before-1).taken)
}

// findExtreme reads "the highest price", and "the make of the car with the highest price".
func (s *sentence) findExtreme(function string) error {
	i := s.find(rank)
	asksName := slices.ContainsFunc(s.items, func(it *item) bool { return singular(it.text) == "name" })
	asksWho := (listed("who which", s.at(0).text) || asksName) && len(s.groups) == 0
	byRange := slices.ContainsFunc(s.groups, func(c *column) bool { return !c.isListed() })
	if asksWho || byRange || s.reading.Limit > 0 || s.at(i).cue == "good" {
		return fault.NoAnswer("%s asks for single rows, which a model does not list; use SQL on the table",
			s.quote(i, i))
	}
	s.aggregate(function)
	if len(s.groups) == 0 {
		s.at(i).role = filler
	}
	return nil
}
