package english

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// compares reports whether the question sets one thing against another.
func (s *sentence) compares() bool { return s.contains(contrast|difference|trend) && !s.ranked }

// findSides takes out the condition whose parts a comparison compares: "men" and "women".
func (s *sentence) findSides() error {
	if !s.compares() {
		return nil
	}
	lists := filter(s.conditions, func(c *condition) bool { return len(c.parts) > 1 })
	if marked := filter(lists, func(c *condition) bool { return c.contrasted }); len(marked) > 0 {
		lists = marked
	}
	if len(lists) == 0 {
		return nil
	}
	last := lists[len(lists)-1]
	s.sides = lists[s.chooseAny(lists[0].first, last.last, len(lists))]
	s.conditions = filter(s.conditions, func(c *condition) bool { return c != s.sides })

	// In "are men more likely to be A than B", the sides are two outcomes.
	later := slices.ContainsFunc(s.conditions, func(c *condition) bool {
		return c.anchor > s.head && c.anchor < s.sides.anchor
	})
	toBe := s.asks(chance) && s.at(s.head+1).text == "to" && s.sides.anchor > s.head && !later
	outcomeFollows := slices.ContainsFunc(s.conditions, func(c *condition) bool { return c.anchor > s.sides.anchor })
	if s.sides.column != nil && ((toBe && !outcomeFollows) || (s.asks(chance) && len(s.conditions) == 0)) {
		s.measured, s.sides = s.sides.column, nil
		for _, it := range s.items {
			if it.is(contrast | difference | trend) {
				it.role = filler
			}
		}
		s.at(s.head).role, s.weighsOutcomes = spread, true
	}
	return nil
}

// order returns the order that the question asks for, or "".
func (s *sentence) order() string {
	order := ""
	for _, it := range s.items {
		if it.is(rank|sorting) || (it.is(trend) && s.ranked) {
			order = it.op // the last counts, as in "the top 3 with the fewest"
		}
	}
	return order
}

// finishRequest gives each condition that is not the target its place, and writes the request.
func (s *sentence) finishRequest() error {
	if err := s.groupByLoose(); err != nil {
		return err
	}
	for _, step := range []func() error{s.imposeSettings, s.groupLists, s.compareWithRest, s.rankGroups} {
		if err := step(); err != nil {
			return err
		}
	}
	var targets, givens []string
	for _, c := range s.conditions {
		if c.target {
			targets = appendNew(targets, c.sql)
		} else {
			givens = appendNew(givens, c.sql)
		}
	}
	r := &s.reading
	if r.Target == "" {
		r.Target = strings.Join(targets, " AND ")
	}
	if r.Target == "" || (len(targets) > 0 && len(common(targets, givens)) == len(targets)) {
		return s.noTarget()
	}
	with := func(t test) string { return strings.Join(append(slices.Clone(givens), t.sql), " AND ") }
	switch {
	case s.sides == nil:
		r.Given = strings.Join(givens, " AND ")
	case s.sides.listsValues() && s.offersChoice():
		r.Given, r.Order = with(s.sides.test), s.at(s.find(trend)).op
		s.groups = appendNew(s.groups, s.sides.column)
	case len(s.sides.parts) == 2 && len(s.groups) == 0:
		r.Given, r.Versus = with(s.sides.parts[0]), with(s.sides.parts[1])
	case s.sides.listsValues():
		r.Given = with(s.sides.test)
		s.groups = appendNew(s.groups, s.sides.column)
	default:
		return fault.NoAnswer("only two things can be compared, and not also in groups")
	}
	for _, c := range s.groups {
		r.By = append(r.By, c.sql)
	}
	return nil
}

// offersChoice reports whether a comparison asks which side comes first: "who pays more, men or women?"
func (s *sentence) offersChoice() bool {
	return s.contains(trend) && !s.contains(contrast|difference) && listed("who which", s.at(0).text)
}

// isSupposed reports whether a condition is in a clause that "if" or the like opens.
func (s *sentence) isSupposed(c *condition) bool { return s.clauseOpener(c).is(given) }

func (s *sentence) clauseOpener(c *condition) *item {
	i := c.first - 1
	for !s.at(i).is(barrier | comma) {
		i--
	}
	return s.at(i)
}

// imposeSettings makes settings of the conditions after "what if".
func (s *sentence) imposeSettings() error {
	for _, c := range slices.Clone(s.conditions) {
		if c.target || !s.clauseOpener(c).is(imposed) {
			continue
		}
		if c.column == nil || len(c.members) != 1 {
			return fault.NoAnswer(`%s is not one value that could be imposed; give one, or say "given"`,
				s.quote(c.first, c.last))
		}
		s.reading.Do = append(s.reading.Do, c.column.sql+"="+c.members[0])
		s.conditions = filter(s.conditions, func(other *condition) bool { return other != c })
	}
	if i := s.find(imposed); len(s.reading.Do) > 1 && !s.between(i, len(s.items), and) {
		return fault.NoAnswer("cannot tell which of the conditions after %s is imposed; put the others first",
			s.quote(i, i))
	}
	if len(s.reading.Adjust) > 0 && len(s.reading.Do) == 0 {
		return fault.NoAnswer(`adjusting needs a value to impose, as in "what if every order were shipped by air"`)
	}
	return nil
}

// groupLists gives "the rate for men and women" one answer for each.
func (s *sentence) groupLists() error {
	grouped := false
	for _, c := range s.conditions {
		if c.target || !c.eachOf || !c.listsValues() || s.reading.Kind != "" {
			continue
		}
		adds := s.reading.Target == countRows || strings.HasPrefix(s.reading.Target, "sum(")
		separate, pooled := likely, farFetched
		switch {
		case s.asksTwice:
		case len(s.groups) > 0 && s.contains(rank), c.column.ordinals != nil,
			s.measured != nil && s.reading.Target == s.measured.sql:
			separate, pooled = farFetched, likely
		case adds:
			pooled = likely
		}
		if slices.Contains(s.groups, c.column) || s.either(c.first, c.last, separate, pooled) {
			s.groups, grouped = appendNew(s.groups, c.column), true
		}
	}
	if s.asksTwice && !grouped {
		return fault.NoAnswer("the question asks two things; ask one at a time")
	}
	return nil
}

// compareWithRest completes "are smokers more likely to be ill", which names one side only.
func (s *sentence) compareWithRest() error {
	if !s.compares() || s.sides != nil || len(s.groups) > 0 {
		return nil
	}
	i := s.find(contrast | difference | trend)
	givens := filter(s.conditions, func(c *condition) bool { return !c.target && !s.isSupposed(c) })
	if len(givens) == 0 {
		givens = filter(s.conditions, func(c *condition) bool { return !c.target })
	}
	than := s.find(contrast)
	namesOther := than >= 0 && slices.ContainsFunc(s.conditions, func(c *condition) bool {
		return !c.target && c.anchor > than
	})
	if len(givens) == 0 || namesOther || !s.contains(trend|contrast) {
		return fault.NoAnswer("cannot tell what %s compares; name two values of one column", s.quote(i, i))
	}
	last := givens[len(givens)-1]
	s.sides = givens[s.chooseAny(givens[0].first, last.last, len(givens))]
	s.sides.parts = []test{s.sides.test, s.sides.negated()}
	s.conditions = filter(s.conditions, func(c *condition) bool { return c != s.sides })
	return nil
}

func (s *sentence) rankGroups() error {
	i := s.find(rank)
	if len(s.groups) == 0 {
		if (i >= 0 && !s.asks(spread)) || s.reading.Limit > 0 {
			return fault.NoAnswer("cannot tell what %s ranks; name a column to group by", s.quote(i, i))
		}
		return nil
	}
	s.reading.Order = s.order()
	moreIsBetter := s.measured != nil && (s.measured.isSummed() || s.measured.says("rating score"))
	if s.at(i).cue == "time" && s.measured == nil {
		return fault.NoAnswer("%s needs a column of dates or years", s.quote(i, i))
	}
	if s.at(i).cue == "good" && !moreIsBetter {
		s.reading.Order = []string{descending, ascending}[s.choose(i, i, likely, likely)]
	}
	return nil
}
