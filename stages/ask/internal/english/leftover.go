package english

import "github.com/tablebayes/tablebayes/internal/fault"

// checkUsed refuses a sentence with a part that no condition accounts for.
func (s *sentence) checkUsed() error {
	const idle = filler | article | be | auxiliary | have | preposition | measure | joiner | stop | given | relative | occur
	for i, it := range s.items {
		switch {
		case it.used || i == s.head:
		case it.is(noun) && !s.restricts(i):
			if it.mention == nil && nounKinds()[singular(it.text)] != 0 && s.subject == "" {
				s.assume("%s is taken to mean any row", s.quote(i, i))
			}
		case it.is(idle), it.is(ratio) && s.reaches(i, 1, preposition|article|noun), it.is(verb) && s.isLight(i):
		case it.is(compare|suffix|opening|through) || it.unit != nil && !it.is(noun):
			return fault.NoAnswer("%s has no number to go with it", s.quote(i, i))
		default:
			return fault.NoAnswer("cannot tell what %s says here; reword it", s.quote(i, i))
		}
	}
	return nil
}

// restricts reports whether a noun that could stand for any row says more here: "at night", "with a loan", "last year".
func (s *sentence) restricts(i int) bool {
	it, previous, next := s.at(i), s.at(i-1), s.at(i+1)
	opener := s.at(s.skip(i, -1, article))
	switch {
	case previous.used || next.used && !next.is(verbal|not) && next.comparison == nil:
		return false
	case listed("day night week month year season time", singular(it.text)) && (listed("this these last", previous.text) || opener.text == "during" && !next.is(relative|given) && next.text != "with"):
		return true
	case opener.is(have) || listed("with without", opener.text):
		return !next.is(preposition)
	case opener.is(be):
		return next.is(joiner|barrier) && s.skip(i, -1, article) != s.head+1
	}
	return previous.is(preposition) && previous.text != "of" && it.text == singular(it.text) && !listed("people staff data those someone anyone somebody anybody", it.text) && !next.is(noun)
}

// isLight reports whether a verb only leads to a condition, or follows a count: "works in sales", "5 units are sold".
func (s *sentence) isLight(i int) bool {
	if s.at(i).text == "last" && s.at(i+1).is(noun) {
		return false
	}
	j := i + 1
	for ; !s.at(j).used && s.at(j).is(links|noun); j++ {
		if s.at(j).is(be|have|auxiliary) && s.at(j-1).text != "to" && !s.between(i, j, noun) {
			break // "those who work are"
		}
	}
	before := s.conditionAt(s.skip(i, -1, be|have|auxiliary))
	return s.at(j).used || s.spread != nil && s.at(j).is(barrier) || before != nil && before.comparison != nil && before.last > before.anchor
}
