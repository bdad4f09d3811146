package english

import "github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"

// A verbRank says how surely a verb is the main clause's own.
type verbRank int

const (
	noVerb verbRank = iota
	gerund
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
	if it.is(verbal) {
		return true
	}
	return c != nil && (c.isEvent || (it.comparison != nil && it.comparison.isVerb) || it.word.Mostly(wordnet.Verb))
}

func (it *item) isParticiple() bool {
	irregular := it.word.Can(wordnet.Verb) && it.word.Lemmas[0] != it.text && !it.endsIn("s") && !it.endsIn("ing")
	return it.endsIn("ed") || irregular || listed("due set run", it.text)
}

// rankAsVerb says how surely item i is a finite verb.
func (s *sentence) rankAsVerb(i int) verbRank {
	it, c := s.at(i), s.conditionAt(i)
	previous := s.past(i, -1, not)
	afterSubject := s.endsSubject(s.skip(i, -1, not)) || previous.is(relative)
	switch {
	case s.isInfinitive(i), it.comparison != nil && it.comparison.isVerb, it.is(be|auxiliary|have) && !it.endsIn("ing"):
		return finite
	case previous.is(article|preposition) && previous.text != "of", it.is(noun|measure) && !afterSubject:
		return noVerb
	case c != nil && c.comparison != nil && c.first == i && i < c.anchor && !it.is(verb) && it.lean == "" &&
		s.endsSubject(i-1):
		return inRelative // a column's name as a verb: "smokers tip over 3"
	case s.isInsideName(i), it.is(occur) && !s.asks(share):
		return noVerb
	case it.isPlural() && it.word.Is(wordnet.Person) && !it.word.Can(wordnet.Verb):
		return noVerb
	case it.endsIn("ing") && (it.is(verbal) || (c != nil && c.isEvent)):
		return gerund
	case previous.text == "of":
		return noVerb
	case it.is(verb) && it.isParticiple():
		return past
	case it.is(verb) && it.is(noun|measure):
		afterNoun := s.at(i-1).is(noun|relative) || s.at(i+1).comparison != nil || (s.at(i+1).used && afterSubject)
		if afterNoun && !s.at(i+1).is(verbal|relative|stop) {
			return past
		}
		return noVerb
	case it.is(verb):
		return finite
	case c != nil && ((c.isEvent && c.anchor == i) || (it.lean != "" && c.first == i)) && afterSubject &&
		!s.modifiesNoun(c):
		return past
	}
	return noVerb
}

// isInsideName reports whether item i is only a word of the name of a condition's column.
func (s *sentence) isInsideName(i int) bool {
	it, c := s.at(i), s.conditionAt(i)
	if c == nil || c.anchor == i || it.mention == nil {
		return false
	}
	return it.mention.first != i || c.anchor < i || (it.named && !it.is(verb) && it.lean == "")
}

// endsSubject reports whether a noun phrase may end at item i.
func (s *sentence) endsSubject(i int) bool {
	for s.at(i).is(filler) && !isPronoun(s.at(i)) && i > s.head {
		i--
	}
	it := s.at(i)
	return i > s.head && (it.is(noun) || it.used || isPronoun(it))
}

func isPronoun(it *item) bool { return listed("it they he she", it.text) || it.text == "he or she" }

// modifiesNoun reports whether a row's noun follows a condition, perhaps after others: "returned online orders".
func (s *sentence) modifiesNoun(c *condition) bool {
	i := c.last + 1
	for s.at(i).used && !s.at(i).is(verb) && s.at(i).comparison == nil {
		i++
	}
	return s.at(i).is(noun) && !s.at(i).used
}

// findPivot returns the verb that parts the main clause's subject from what is said of it, or -1.
func (s *sentence) findPivot(main []int) (pivot int, surest verbRank) {
	pivot = -1
	relativeOpen, begun := false, false
	for _, i := range main {
		it, r := s.at(i), s.rankAsVerb(i)
		previous := s.past(i, -1, not|filler)
		if s.at(i-1).is(relative) || isPronoun(s.at(i-1)) || s.at(i-1).text == "there" {
			previous = s.at(i - 1)
		}
		switch {
		case it.text == "who", it.is(relative) && s.endsSubject(s.skip(i, -1, comma|and|preposition)) &&
			s.at(i-1).text != "it":
			relativeOpen = true
		case r == noVerb:
			isSubject := (isPronoun(it) || it.text == "there") && !s.at(i+1).is(relative|preposition)
			begun = begun || it.used || it.is(noun) || isSubject
		case !begun && it.is(be|auxiliary) && s.conditionAt(i) == nil && !s.asks(share):
			// The verb of "how often is" and "how likely is it" comes before its subject.
		case previous.text == "it" && it.text == "be" && listed("for that to", s.at(i+1).text):
			begun = false // "how likely would it be for"
		case previous.is(be|auxiliary|have) && begun && !s.isInfinitive(i), previous.text == "to":
			// It is the rest of a verb group.
		case previous.is(and|or) && pivot >= 0:
		default:
			// "In what share of cases does X leave" has a later verb, if any.
			fronted := s.at(s.head-1).text == "what" && s.at(s.head-2).is(preposition)
			if relativeOpen || (fronted && pivot < 0 && it.is(be|auxiliary)) {
				r, relativeOpen = inRelative, false
			}
			begun = true
			if r >= surest && surest < finite {
				pivot, surest = i, r
			}
		}
	}
	return pivot, surest
}
