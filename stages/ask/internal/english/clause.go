package english

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// findHead finds the words that ask. "Share" and "rate" ask only after "what", or if nothing else does.
func (s *sentence) findHead() error {
	var firm, loose []int
	for i, it := range s.items {
		switch {
		case !it.is(asking):
		case !it.is(ratio) && !it.named && it.text != "mix" || s.at(s.skip(i, -1, be|article)).text == "what":
			firm = append(firm, i)
		default:
			loose = append(loose, i)
		}
	}
	if len(firm) > 1 {
		return fault.NoAnswer("both %s and %s ask something; ask one thing at a time", s.quote(firm[0], firm[0]), s.quote(firm[1], firm[1]))
	}
	if firm == nil && loose == nil {
		return fault.NoAnswer("the question asks for no probability; begin with \"how likely\", \"what share of\" or \"what is the distribution of\"")
	}
	s.head = append(firm, loose...)[0]
	s.frontHead()
	for i, it := range s.items {
		if i != s.head {
			it.role &^= asking
		}
	}
	head := s.at(s.head)
	head.role, head.stems, head.unit = head.role&asking, nil, nil
	return nil
}

// frontHead reads "A given B, probability?" as "probability A given B".
func (s *sentence) frontHead() {
	last := s.skip(s.head, 1, stop) >= len(s.items) && s.at(s.head-1).is(comma|stop)
	if last && !s.at(0).is(given|preposition) && s.between(0, s.head, given) && !s.between(0, s.head-1, comma|stop) {
		s.items, s.head = slices.Concat(s.items[s.head:s.head+1], s.items[:s.head-1]), 0
	}
}

// findTarget marks the conditions that are asked about. All the others are given.
func (s *sentence) findTarget() error {
	if s.spread != nil {
		return nil
	}
	if c := s.conditionAt(s.head - 1); c != nil && s.namesRate(c) {
		c.target = true
		return nil
	}
	main := s.mainClause()
	conditions := filter(s.conditions, func(c *condition) bool { return slices.Contains(main, c.anchor) })
	if len(conditions) == 0 {
		return s.noTarget()
	}
	start, pivot, err := s.firstTarget(main, conditions)
	if err != nil {
		return err
	}
	return s.extendTarget(conditions[start:], pivot)
}

func (s *sentence) noTarget() error {
	return fault.NoAnswer("cannot tell what %s asks about: no condition on a column is its target", s.quote(s.head, s.head))
}

// mainClause lists the items after the head, without the clauses that "if" and the like open.
func (s *sentence) mainClause() (main []int) {
	inside, found := true, false
	opened := 0
	for i := s.head + 1; i < len(s.items); i++ {
		it, previous := s.at(i), s.at(i-1)
		switch {
		case it.is(stop) && !it.used && s.conditionAt(i-1) != s.conditionAt(i+1) || it.is(stop) && !previous.used:
			if found {
				return main
			}
			inside = true
		case it.text == "given" && previous.is(some):
		case it.is(given), it.text == "where" && !previous.is(noun):
			if inside && found && it.text == "while" {
				s.assume(`"while" is taken to mean "given"; say "and" to ask about both`)
			}
			inside, opened = false, i
		case inside:
		case s.isInfinitive(i) && s.at(s.head).text == "how likely", previous.is(comma) && (it.text == "that" || it.is(verbal) && !found):
			inside = true
		case !found && i > opened+1 && (it.text == "then" || it.text == "that" && !previous.is(noun) || previous.is(comma) && !it.is(and)),
			!found && s.at(opened).text == "among" && previous.is(noun) && it.is(article):
			inside = true
		}
		if inside {
			main = append(main, i)
			found = found || it.used
		}
	}
	return main
}

// firstTarget returns the index of the first condition that is asked about, and the item that ends the subject, or -1.
func (s *sentence) firstTarget(main []int, conditions []*condition) (start, pivot int, err error) {
	pivot, rank := s.findPivot(main)
	first := conditions[0]
	subject := slices.IndexFunc(main, func(i int) bool { return s.at(i).is(noun) && !s.at(i).used })
	if subject >= 0 {
		subject = main[subject]
	}
	// The first condition leads if it describes no noun; it acts if it could be one itself, as "women" can.
	leads := !s.at(s.head).is(share) && (subject < 0 || subject > first.last) && !s.modifiesNoun(first)
	acts := first.isValue && first.first == first.anchor && subject < 0 && s.at(first.first-1).text != "it"
	if leads && pivot > first.last {
		// What follows only says where: "X on flights that leave", "X flying United", "rain falls in June".
		falls := subject < 0 && listed("fall falls fell", s.at(pivot).text) && s.at(pivot+1).is(preposition) && !s.at(pivot).used
		loose := rank == gerund && !acts && !s.at(first.first-1).is(some) || s.at(first.first-1).text == "it"
		if falls || rank < finite && (loose || s.between(first.last, pivot, noun)) || len(conditions) == 1 && first.comparison != nil {
			return 0, -1, nil
		}
	}
	if pivot >= 0 {
		start, err = s.afterPivot(conditions, pivot)
		return start, pivot, err
	}
	if opener := s.opener(first); opener != nil && opener.text != "to" && listed("that this it", s.at(slices.Index(s.items, opener)-1).text) {
		return 0, 0, s.noTarget() // "how likely is that in June"
	}
	// "How often are women in first class" has its verb before its subject.
	inverted := acts && s.at(s.head).is(often) && s.at(s.head+1).is(be) && s.at(s.head+2).text != "there" && !s.between(s.head, len(s.items), occur)
	if len(conditions) == 1 || leads && !inverted {
		return 0, -1, nil
	}
	if subject < 0 {
		subject = first.last
	}
	return s.afterSubject(conditions, subject)
}

// afterPivot returns the first condition of what the verb says.
func (s *sentence) afterPivot(conditions []*condition, pivot int) (int, error) {
	start := slices.IndexFunc(conditions, func(c *condition) bool { return c.last >= pivot })
	if start < 0 {
		return 0, s.noTarget()
	}
	// "x > 5 and y is 2", where only the last has a verb
	for start > 0 && conditions[start].first < pivot && s.at(s.skip(conditions[start].first, -1, article|filler)).is(and|comma) {
		if opener := s.opener(conditions[start-1]); opener != nil && opener.text != "of" {
			break
		}
		start--
	}
	if start+1 < len(conditions) && conditions[start+1].borrows && conditions[start].isValue {
		start++ // "leaves JFK an hour late"
	}
	return start, nil
}

// afterSubject finds the target where there is no verb, as in "the share of United flights from Newark".
func (s *sentence) afterSubject(conditions []*condition, subject int) (start, pivot int, err error) {
	start = slices.IndexFunc(conditions, func(c *condition) bool { return c.anchor > subject })
	if start < 0 {
		return 0, 0, s.unclearTarget(conditions)
	}
	head, first := s.at(s.head), conditions[0]
	bare := slices.IndexFunc(conditions[start:], func(c *condition) bool {
		return s.opener(c) == nil && !s.at(s.skip(c.first, -1, article)).is(and)
	})
	switch opener := s.opener(conditions[start]); {
	case bare >= 0 && s.at(s.head+1).is(be):
		return start + bare, subject, nil
	case start == 0 && head.is(chance) && opener != nil && opener.text == "with" && s.at(subject-1).is(some):
		return 0, -1, nil // "the chance of a day with fog in June"
	case start == 1 && opener != nil && (head.is(chance) && s.at(first.first-1).is(some) || !head.is(often) && opener.text == "for"):
		return 0, -1, nil // "the chance of a rainy day in June"
	case start == len(conditions)-1 && (start == 0 || head.is(often) || head.is(share) && !first.isEvent):
		return start, subject, nil
	}
	return 0, 0, s.unclearTarget(conditions)
}

func (s *sentence) unclearTarget(conditions []*condition) error {
	return fault.NoAnswer("cannot tell which part of %s is asked about and which is given; use \"given\" or \"if\"",
		s.quote(conditions[0].first, conditions[len(conditions)-1].last))
}

// opener returns the preposition that opens a condition, or nil.
func (s *sentence) opener(c *condition) *item {
	if it := s.at(c.first); it.comparison != nil && !it.comparison.first().isNumber() && !it.comparison.isEquality() ||
		it.comparison != nil && it.comparison.first().isYear() && listed("before after since between from", it.text) {
		return it // "after 6 pm"
	}
	for i := c.first - 1; i > s.head && !s.at(i).used; i-- {
		if it := s.at(i); it.is(preposition) {
			return it
		} else if !it.is(article | filler | not | measure) {
			break
		}
	}
	return nil
}

// extendTarget marks the first condition and those that go on from it. A phrase of place or time ends the
// target: "is cancelled in February" asks about February's flights.
func (s *sentence) extendTarget(conditions []*condition, pivot int) error {
	conditions[0].target = true
	// In "is a United flight from Newark", all that describes the noun is asked about.
	c := conditions[0]
	article := s.skip(c.first, -1, not)
	describes := pivot >= 0 && s.at(article).is(some) && s.at(s.skip(article, -1, not)).is(be) && (c.isValue || s.modifiesNoun(c))
	for k := 1; k < len(conditions); k++ {
		previous, c := conditions[k-1], conditions[k]
		opener := s.opener(c)
		joined := s.between(previous.last, c.first, and) || s.between(previous.last, c.first, comma) && opener == nil
		adjacent := opener == nil && !s.between(previous.last, c.first, preposition|relative|verbal) && !s.at(c.first).is(verb)
		route := opener != nil && opener.is(to|from) && previous.isValue && c.isValue && pivot >= 0 && s.at(previous.anchor-1).is(to|from)
		switch {
		case !previous.target:
			// After such a phrase, "and" could go on from it or from the target.
			afresh := pivot >= 0 && s.between(previous.last, c.anchor, be|have|auxiliary) || s.at(previous.last+1).is(comma) && s.at(previous.last+2).is(and) && opener == nil
			if joined && afresh && !s.between(conditions[0].last, c.first, relative|noun) {
				return s.unclearTarget(conditions)
			}
		case joined && !s.between(previous.last, len(s.items), and) && !strings.HasSuffix(s.at(s.head).text, "("):
			// Outside a list or P(...), a comma may as well bring in the given.
			if s.at(c.first-1).text != "only" && s.at(s.skip(c.last, 1, noun)).text != "only" {
				return s.unclearTarget(conditions)
			}
		case joined:
			c.target = true
		case adjacent && pivot < 0 && !s.at(c.anchor-1).used:
			return s.unclearTarget(conditions)
		case adjacent, route, describes && (opener == nil || !listed("for during", opener.text) && c.column != nil && c.column.calendar == 0 && !c.column.isDated()), c.anchor == previous.anchor,
			pivot >= 0 && opener != nil && listed("with without", opener.text) && !c.isValue && !s.between(previous.last, c.first, noun) && previous.isValue:
			if previous.denied {
				return fault.NoAnswer("cannot tell how much of %s is denied; join its parts with \"and\"", s.quote(previous.first, c.last))
			}
			c.target = true
		}
	}
	return nil
}

// namesRate reports whether the condition just before the head is its target, as in "the survival rate" and
// "Delta's share", but not "Delta's chance of cancellation".
func (s *sentence) namesRate(c *condition) bool {
	head := s.at(s.head)
	if strings.HasPrefix(head.text, "how ") || !head.is(chance|share) || head.text == "likely" || s.at(s.head-1).is(barrier) {
		return false
	}
	return c.isEvent && (s.at(s.head+1).text != "of" || s.at(c.first-1).text == "the") || c.isValue && (head.is(share) || s.at(s.head+1).text != "of")
}
