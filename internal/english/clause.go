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
	for i, it := range s.items {
		if i != s.head {
			it.role &^= asking
		}
	}
	head := s.at(s.head)
	head.role, head.stems, head.unit = head.role&asking, nil, nil
	return nil
}

// findTarget marks the conditions that are asked about. All the others are given.
func (s *sentence) findTarget() error {
	if s.spread != nil {
		return nil
	}
	// "the survival rate", "the chance of X" reversed
	if c := s.conditionAt(s.head - 1); c != nil && listed("rate probability risk likelihood odds chance chances frequency percentage share", s.at(s.head).text) &&
		(c.isEvent || c.isValue) {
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
			inside, opened = false, i
		case inside:
		case s.isInfinitive(i) && s.at(s.head).text == "how likely", previous.is(comma) && (it.text == "that" || it.is(verbal) && !found):
			inside = true
		case !found && i > opened+1 && (it.text == "then" || it.text == "that" && !previous.is(noun) || previous.is(comma) && !it.is(and)):
			inside = true
		}
		if inside {
			main = append(main, i)
			found = found || it.used
		}
	}
	return main
}

// How surely a verb is the main clause's own.
const (
	gerund = iota + 1
	inRelative
	past
	finite
)

func (s *sentence) isInfinitive(i int) bool {
	if s.at(i).text != "to" || listed("scheduled due planned set supposed expected", s.at(i-1).text) {
		return false
	}
	next := s.skip(i, 1, not|filler)
	it, c := s.at(next), s.conditionAt(next)
	return it.is(verbal) || c != nil && (c.isEvent || it.comparison != nil && it.comparison.isVerb)
}

// verbRank says how surely item i is a finite verb, or 0 if it is no verb.
func (s *sentence) verbRank(i int) int {
	it, c := s.at(i), s.conditionAt(i)
	previous := s.at(s.skip(i, -1, not))
	switch {
	case s.isInfinitive(i), it.comparison != nil && it.comparison.isVerb, it.is(be|auxiliary|have) && !strings.HasSuffix(it.text, "ing"):
		return finite
	case previous.is(article|preposition) && previous.text != "of" || it.is(noun|measure) && !s.endsSubject(i-1) && !previous.is(relative):
		return 0
	case c != nil && c.anchor != i && it.mention != nil && (it.mention.first != i || c.anchor < i || it.named && !it.is(verb)):
		return 0 // part of a name
	case it.is(occur) && !s.at(s.head).is(share):
		return 0
	case strings.HasSuffix(strings.Fields(it.text + " x")[0], "ing") && (it.is(verbal) || c != nil && c.isEvent):
		return gerund
	case previous.text == "of":
		return 0
	case it.is(verb) && (strings.HasSuffix(it.text, "ed") || listed("left flown flew paid sold made sent bought held took taken went due", it.text)):
		return past
	case it.is(verb) && it.is(noun|measure) && s.at(i+1).is(verbal|relative|stop):
		return 0
	case it.is(verb) && it.is(noun|measure):
		return map[bool]int{true: past}[s.at(i-1).is(noun|relative) || s.at(i+1).comparison != nil]
	case it.is(verb):
		return finite
	case c != nil && (c.isEvent && c.anchor == i || it.lean != "" && c.first == i) && (s.endsSubject(s.skip(i, -1, not)) || previous.is(relative)) && !s.modifiesNoun(c):
		return past
	}
	return 0
}

// endsSubject reports whether a noun phrase may end at item i.
func (s *sentence) endsSubject(i int) bool {
	return i > s.head && (s.at(i).is(noun) || s.at(i).used || listed("it they he she", s.at(i).text))
}

// modifiesNoun reports whether a row's noun follows a condition, perhaps after others: "cancelled United flights".
func (s *sentence) modifiesNoun(c *condition) bool {
	i := c.last + 1
	for s.at(i).used && !s.at(i).is(verb) && s.at(i).comparison == nil {
		i++
	}
	return s.at(i).is(noun) && !s.at(i).used
}

// findPivot returns the verb that parts the main clause's subject from what is said of it, or -1.
func (s *sentence) findPivot(main []int) (pivot, rank int) {
	pivot = -1
	relativeOpen, begun := false, false
	for _, i := range main {
		it := s.at(i)
		r := s.verbRank(i)
		previous := s.at(s.skip(i, -1, not|filler))
		if s.at(i-1).is(relative) || listed("it they there he she", s.at(i-1).text) {
			previous = s.at(i - 1)
		}
		switch {
		case it.is(relative) && s.endsSubject(s.skip(i, -1, comma|and|preposition)) && s.at(i-1).text != "it":
			relativeOpen = true
		case r == 0:
			begun = begun || it.used || it.is(noun) || listed("it they there he she", it.text) && !s.at(i+1).is(relative|preposition)
		case !begun && it.is(be|auxiliary) && s.conditionAt(i) == nil: // "how often is", "how likely is it"
		case previous.is(be|auxiliary|have) && begun && !s.isInfinitive(i), previous.text == "to": // the rest of a verb group
		case previous.is(and|or) && pivot >= 0:
		default:
			// "In what share of cases does X leave" has a later verb, if any.
			inverted := pivot < 0 && it.is(be|auxiliary) && s.at(s.head-1).text == "what" && s.at(s.head-2).is(preposition)
			if relativeOpen || inverted {
				r, relativeOpen = inRelative, false
			}
			if begun = true; r >= rank && rank < finite {
				pivot, rank = i, r
			}
		}
	}
	return pivot, rank
}

// firstTarget returns the index of the first condition that is asked about, and the pivot if there is one.
func (s *sentence) firstTarget(main []int, conditions []*condition) (start, pivot int, err error) {
	pivot, rank := s.findPivot(main)
	first := conditions[0]
	subject := slices.IndexFunc(main, func(i int) bool { return s.at(i).is(noun) && !s.at(i).used })
	if subject >= 0 {
		subject = main[subject]
	}
	// In "the chance of X on flights that ...", what follows X only says where.
	leads := !s.at(s.head).is(share) && (subject < 0 || subject > first.last) && !s.modifiesNoun(first)
	isActor := first.isValue && first.first == first.anchor && subject < 0
	if leads && rank < finite && pivot > first.last && (s.between(first.last, pivot, noun) || !isActor && rank == gerund && !s.at(first.first-1).is(some)) {
		return 0, -1, nil
	}
	if pivot >= 0 {
		start = slices.IndexFunc(conditions, func(c *condition) bool { return c.last >= pivot })
		if start < 0 {
			if leads && len(conditions) == 1 && rank == finite && s.at(pivot).is(verbal) && !first.isValue {
				return 0, -1, nil // "over an inch of rain falls"
			}
			return 0, 0, s.noTarget()
		}
		// "x > 5 and y is 2", where only the last has a verb
		for start > 0 && conditions[start].first <= pivot && s.at(s.skip(conditions[start].first, -1, article|filler)).is(and|comma) {
			start--
		}
		if start+1 < len(conditions) && conditions[start+1].borrows && conditions[start].isValue {
			start++ // "leaves JFK an hour late"
		}
		return start, pivot, nil
	}
	if leads && isActor && len(conditions) > 1 && s.at(s.head).is(often) && s.at(s.head+1).is(be) && s.at(s.head+2).text != "there" && s.at(s.head+2).text != "it" &&
		!slices.ContainsFunc(main, func(i int) bool { return s.at(i).is(occur) }) {
		subject = first.last
	} else if leads || subject < 0 && len(conditions) == 1 {
		return 0, -1, nil
	} else if subject < 0 {
		subject = first.last
	}
	// With no verb, as in "the share of United flights from Newark", the target follows the subject's noun.
	start = slices.IndexFunc(conditions, func(c *condition) bool { return c.anchor > subject })
	if start < 0 && len(conditions) == 1 {
		return 0, -1, nil
	}
	if start >= 0 {
		if bare := slices.IndexFunc(conditions[start:], func(c *condition) bool { return s.opener(c) == nil }); bare >= 0 && s.at(s.head+1).is(be) {
			return start + bare, subject, nil
		}
		if start == len(conditions)-1 && (start == 0 || !s.at(s.head).is(chance)) {
			return start, subject, nil
		}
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
			if joined && pivot >= 0 && s.between(previous.last, c.anchor, be|have|auxiliary) && !s.between(conditions[0].last, c.first, relative|noun) {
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
