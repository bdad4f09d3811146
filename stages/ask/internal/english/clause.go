package english

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// markTargets marks the conditions whose rate is asked for. All the others are given.
//
// They lie in the main clause, and are what its verb says of its subject, up to the first phrase of place or time.
// Where no verb parts the two, each way to part them is a reading.
func (s *sentence) markTargets() error {
	if c := s.conditionAt(s.head - 1); c != nil && s.namesRate(c) {
		for _, same := range s.conditions {
			// The rate may be named twice: "the rate of the group with the highest rate".
			if next := s.at(same.last + 1); same == c ||
				(same.sql == c.sql && (next.is(ratio) || s.at(same.last).is(ratio))) {
				same.target = true
				if next.is(ratio) {
					next.role |= filler
				}
			}
		}
		return nil
	}
	main := s.mainClause()
	conditions := filter(s.conditions, func(c *condition) bool { return slices.Contains(main, c.anchor) })
	if len(conditions) == 0 && (s.sides != nil || s.asks(trend) || s.at(s.head).text == "likely") {
		return s.markEvent() // "is churn more likely for men than for women"
	}
	if len(conditions) == 0 {
		return s.noTarget()
	}
	start, pivot := s.firstTarget(main, conditions)
	if start < 0 {
		return s.noTarget()
	}
	s.extendTarget(conditions[start:], pivot)
	return nil
}

func (s *sentence) noTarget() error {
	if s.head < 0 {
		return fault.NoAnswer("cannot tell what the question asks about")
	}
	return fault.NoAnswer("cannot tell what %s asks about: no condition on a column is its target",
		s.quote(s.head, s.head))
}

// namesRate reports whether the condition just before the head is its target, as in "the survival rate" and
// "Acme's share", but not "Acme's chance of failure".
func (s *sentence) namesRate(c *condition) bool {
	head := s.at(s.head)
	if strings.HasPrefix(head.text, "how ") || !head.is(chance|share) || head.is(rank|trend|cause) ||
		head.text == "likely" {
		return false
	}
	ofFollows := s.at(s.head+1).text == "of"
	if c.isEvent {
		return !ofFollows || !s.isPossessive(c.last)
	}
	return c.isValue && (head.is(share) || !ofFollows || (!s.isPossessive(c.last) && head.text == "rate"))
}

func (s *sentence) isPossessive(i int) bool {
	typed := s.text[s.at(i).from:min(s.at(i).to+1, len(s.text))]
	return strings.ContainsAny(typed, "'’")
}

// isSupposedAt reports whether item i is in a clause that "if" or the like opens.
func (s *sentence) isSupposedAt(i int) bool { return s.isSupposed(&condition{first: i}) }

// mainClause lists the items after the head, without the clauses that "if" and the like open.
func (s *sentence) mainClause() (main []int) {
	inside, found := true, false
	opened := 0
	for i := s.head + 1; i < len(s.items); i++ {
		it, previous := s.at(i), s.at(i-1)
		endsSentence := it.is(stop) && (!previous.used || (!it.used && s.conditionAt(i-1) != s.conditionAt(i+1)))
		switch {
		case endsSentence && found:
			return main
		case endsSentence:
			inside = true
		case it.text == "given" && previous.is(some):
		case it.is(given), it.text == "where" && !previous.is(noun):
			if inside && found && it.text == "while" {
				s.assume(`"while" is taken to mean "given"; say "and" to ask about both`)
			}
			inside, opened = false, i
		case !inside:
			inside = s.resumes(i, opened, found)
		}
		if inside {
			main = append(main, i)
			found = found || it.used
		}
	}
	return main
}

// resumes reports whether the main clause goes on at item i, after the given that the item at opened began.
// It has had a condition already if found is set.
func (s *sentence) resumes(i, opened int, found bool) bool {
	it, previous := s.at(i), s.at(i-1)
	switch {
	case s.isInfinitive(i) && s.at(s.head).text == "how likely", previous.is(comma) && it.text == "that":
		return true
	case found:
		return false
	case previous.is(comma) && it.is(verbal), s.at(opened).text == "among" && previous.is(noun) && it.is(article):
		return true
	}
	return i > opened+1 && (it.text == "then" || (it.text == "that" && !previous.is(noun)) ||
		(previous.is(comma) && !it.is(and)))
}

// firstTarget returns the index of the first condition that is asked about, or -1, and the item that ends the
// subject, or -1.
func (s *sentence) firstTarget(main []int, conditions []*condition) (start, pivot int) {
	pivot, rank := s.findPivot(main)
	first := conditions[0]
	subject := slices.IndexFunc(main, func(i int) bool { return s.at(i).is(noun) && !s.at(i).used })
	if subject >= 0 {
		subject = main[subject]
	}
	// The first condition leads if it describes no noun. It acts if it could be one itself, as "women" can.
	leads := !s.asks(share) && (subject < 0 || subject > first.last) && !s.modifiesNoun(first)
	acts := first.isValue && first.first == first.anchor && subject < 0 && s.at(first.first-1).text != "it"
	if leads && pivot > first.last {
		// What follows may only say where: "X on trips that leave", "X using cash", "rain falls in June".
		verb := s.at(pivot)
		falls := subject < 0 && listed("fall falls fell", verb.text) && s.at(pivot+1).is(preposition) && !verb.used
		loose := (rank == gerund && !acts && !s.at(first.first-1).is(some)) || s.at(first.first-1).text == "it"
		subordinate := rank < finite && (loose || s.between(first.last, pivot, noun))
		if falls || subordinate || (len(conditions) == 1 &&
			(first.comparison != nil || (first.isEvent && rank < finite))) {
			return 0, -1
		}
	}
	if pivot >= 0 {
		return s.afterPivot(conditions, pivot), pivot
	}
	if opener := s.opener(first); opener != nil && opener.text != "to" {
		if listed("that this it", s.at(slices.Index(s.items, opener)-1).text) {
			return -1, -1 // "how likely is that in June"
		}
	}
	// "How often are women in first class" has its verb before its subject.
	inverted := acts && s.asks(often) && s.at(s.head+1).is(be) && s.at(s.head+2).text != "there" &&
		!s.between(s.head, len(s.items), occur)
	if len(conditions) == 1 || (leads && !inverted) {
		return 0, -1
	}
	if subject < 0 {
		subject = first.last
	}
	return s.afterSubject(conditions, subject)
}

// afterPivot returns the index of the first condition of what the verb says, or -1.
func (s *sentence) afterPivot(conditions []*condition, pivot int) int {
	start := slices.IndexFunc(conditions, func(c *condition) bool { return c.last >= pivot })
	if start < 0 {
		return -1
	}
	// In "x > 5 and y is 2", only the last has a verb.
	for start > 0 && conditions[start].first < pivot &&
		s.past(conditions[start].first, -1, article|filler).is(and|comma) {
		if opener := s.opener(conditions[start-1]); opener != nil && opener.text != "of" {
			break
		}
		start--
	}
	if start+1 < len(conditions) && conditions[start+1].borrows && conditions[start].isValue {
		start++ // "leaves Paris an hour late"
	}
	return start
}

// afterSubject finds the target where there is no verb, as in "the share of online orders from Texas".
func (s *sentence) afterSubject(conditions []*condition, subject int) (start, pivot int) {
	first, last := conditions[0], len(conditions)-1
	start = slices.IndexFunc(conditions, func(c *condition) bool { return c.anchor > subject })
	if start >= 0 {
		opener := s.opener(conditions[start])
		bare := slices.IndexFunc(conditions[start:], func(c *condition) bool {
			return s.opener(c) == nil && !s.past(c.first, -1, article).is(and)
		})
		switch {
		case bare >= 0 && s.at(s.head+1).is(be):
			return start + bare, subject
		case start == 0 && s.asks(chance) && opener != nil && opener.text == "with" && s.at(subject-1).is(some):
			return 0, -1 // "the chance of a day with fog in June"
		case start == 1 && opener != nil && s.asks(chance) && s.at(first.first-1).is(some):
			return 0, -1 // "the chance of a rainy day in June"
		case start == 1 && opener != nil && !s.asks(often) && (opener.text == "for" || s.sides != nil):
			return 0, -1
		case start == 1 && opener != nil && opener.text == "in" && s.asks(share) &&
			s.past(s.head, -1, rank|trend).is(article):
			if subject == first.last {
				return 0, -1 // "the proportion of women in first class"
			}
		case start == 1 && opener == nil && s.asks(share) && s.at(conditions[1].last).isPlural() &&
			conditions[1].isEvent:
			// "The share of female smokers" may be a share of either.
		case start == last && (start == 0 || s.asks(often) || (s.asks(share) && !first.isEvent)):
			return start, subject
		}
	}
	if s.either(first.first, conditions[last].last, likely, likely) {
		return 0, -1
	}
	return last, subject
}

// opener returns the preposition that opens a condition, or nil.
func (s *sentence) opener(c *condition) *item {
	if it := s.at(c.first); it.comparison != nil {
		o := it.comparison.first()
		if (!o.isNumber() && !it.comparison.isEquality()) ||
			(o.isYear() && listed("before after since between from", it.text)) {
			return it // "after 6 pm"
		}
	}
	for i := c.first - 1; i >= 0 && i != s.head && !s.at(i).used; i-- {
		it := s.at(i)
		if it.is(preposition) {
			return it
		}
		if !it.is(article | filler | not | measure) {
			break
		}
	}
	return nil
}

// extendTarget marks the first condition and those that go on from it. A phrase of place or time ends the
// target: "is returned in February" asks about February's orders.
func (s *sentence) extendTarget(conditions []*condition, pivot int) {
	first := conditions[0]
	first.target = true
	// In "is an online order from Texas", all that describes the noun is asked about.
	article := s.skip(first.first, -1, not)
	describes := pivot >= 0 && s.at(article).is(some) && s.past(article, -1, not|from).is(be) &&
		(first.isValue || s.modifiesNoun(first))
	// So it is in "are women who smoke".
	isPeople := s.at(first.last).isPlural() && s.at(first.last).word.Is(wordnet.Person)
	describes = describes || (pivot >= 0 && s.at(article).is(be) &&
		(isPeople || (s.modifiesNoun(first) && s.between(first.last, len(s.items), relative))))
	for k := 1; k < len(conditions); k++ {
		previous, c := conditions[k-1], conditions[k]
		unclear := func() bool { return s.either(first.first, c.last, likely, likely) }
		opener := s.opener(c)
		joined := s.between(previous.last, c.first, and) || (s.between(previous.last, c.first, comma) && opener == nil)
		adjacent := opener == nil && !s.between(previous.last, c.first, preposition|relative|verbal) &&
			!s.at(c.first).is(verb)
		switch {
		case !previous.target:
			// After such a phrase, "and" could go on from it or from the target.
			newVerb := pivot >= 0 && s.between(previous.last, c.anchor, be|have|auxiliary)
			afterComma := s.at(previous.last+1).is(comma) && s.at(previous.last+2).is(and) && opener == nil
			c.target = joined && (newVerb || afterComma) && !s.between(first.last, c.first, relative|noun) && unclear()
		case joined && !s.between(previous.last, len(s.items), and) && !strings.HasSuffix(s.at(s.head).text, "("):
			// Outside a list or P(...), a comma may as well bring in the given.
			only := s.at(c.first-1).text == "only" || s.past(c.last, 1, noun).text == "only"
			c.target = !only && unclear()
		case joined:
			c.target = true
		case adjacent && pivot < 0 && !s.at(c.anchor-1).used:
			c.target = unclear()
		case adjacent, c.anchor == previous.anchor, pivot >= 0 && s.goesOn(previous, c, describes):
			c.target = !previous.isDenied() || unclear()
		}
	}
}

// goesOn reports whether a phrase belongs to the target before it: the end of a route, or more that describes a noun.
func (s *sentence) goesOn(previous, c *condition, describes bool) bool {
	opener := s.opener(c)
	if opener == nil {
		return describes
	}
	route := opener.is(to|from) && previous.isValue && c.isValue && s.at(previous.anchor-1).is(to|from)
	ofTime := c.column == nil || c.column.calendar != 0 || c.column.isDated()
	held := listed("with without", opener.text) && !c.isValue && previous.isValue &&
		!s.between(previous.last, c.first, noun)
	return route || held || (describes && !listed("for during", opener.text) && !ofTime)
}
