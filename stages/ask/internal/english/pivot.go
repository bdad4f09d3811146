package english

import "strings"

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
	case c != nil && c.comparison != nil && c.first == i && i < c.anchor && !it.is(verb) && it.lean == "" && s.endsSubject(i-1) && !previous.is(not):
		return inRelative // a column's name as a verb: "smokers tip over 3"
	case c != nil && c.anchor != i && it.mention != nil && (it.mention.first != i || c.anchor < i || it.named && !it.is(verb)):
		return 0 // part of a name
	case it.is(occur) && !s.at(s.head).is(share):
		return 0
	case strings.HasSuffix(strings.Fields(it.text + " x")[0], "ing") && (it.is(verbal) || c != nil && c.isEvent):
		return gerund
	case previous.text == "of":
		return 0
	case it.is(verb) && (strings.HasSuffix(it.text, "ed") || listed("left flown flew paid sold made sent bought held took taken went due found kept spent brought chosen driven run set seen", it.text)):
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
		case previous.text == "it" && it.text == "be" && listed("for that to", s.at(i+1).text): // "how likely would it be for"
			begun = false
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
