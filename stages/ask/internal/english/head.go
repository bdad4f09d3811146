package english

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// findLimit takes the number out of "top 3", "the 3 most common" and "which 3 cities have the most".
func (s *sentence) findLimit() {
	for i, it := range s.items {
		o, previous, next := it.operand, s.at(i-1), s.at(i+1)
		whole := o != nil && o.isNumber() && !o.ordinal && o.unit == nil && o.number == math.Trunc(o.number)
		if !whole || o.number < 1 || o.isYear() || next.is(ratio) {
			continue
		}
		if previous.text == "the" && o.number <= 3 && next.is(measure) && next.isPlural() && !s.contains(rank) {
			s.silence(i, i) // "the two groups"
			continue
		}
		afterTop := listed("top bottom", previous.text)
		hasSubject := s.at(i-2).stems != nil && !s.at(i-2).is(verb)
		if previous.text == "top" && hasSubject && (next.unit != nil || next.is(barrier|preposition)) {
			previous.role, previous.op = compare, ">" // "prices top 10 dollars"
			continue
		}
		opensList := i == 0 || listed("the which what list name", previous.text)
		beforeRank := next.is(rank) && !next.is(suffix)
		beforeGroups := opensList && next.isPlural() && s.at(i+2).is(have|relative|preposition|verbal) &&
			s.between(i, len(s.items), rank) && !s.between(-1, i, rank)
		if afterTop || beforeRank || beforeGroups {
			s.reading.Limit = int(min(o.number, math.MaxInt32))
			*it = item{text: "which", from: it.from, to: it.to, role: filler}
			return
		}
	}
}

// settleOperators decides, of each word that may ask something or name something, which it does: "total" in
// "total sales" and in "total bill".
func (s *sentence) settleOperators() {
	for i, it := range s.items {
		if it.text == "given" && s.past(i, -1, not|filler).is(be|have) && !isPronoun(s.at(i-1)) {
			it.role, it.word = verb, wordnet.Look(it.text) // "was given"
		}
		if it.is(verb) && it.stems != nil && s.standsAsNoun(i) {
			it.role = it.role&^verb | measure
		}
		if it.text == "draw" && listed("we you i they", s.at(i-1).text) {
			it.role = filler // "we draw one at random"
		}
		if it.is(operators) && !s.past(i, -1, not).is(be) {
			it.values = filter(it.values, func(v value) bool { return v.state == nil }) // only "is average" is a size
			if len(it.values) == 0 {
				it.values = nil
			}
		}
		if !it.is(operators) || (it.is(openClasses) && !it.is(rank|relation|aggregate)) || !it.linked() {
			continue
		}
		asName, asOperator := farFetched, likely
		next := s.past(i, 1, article)
		switch {
		case s.continuesName(i-1, i) || s.continuesName(i, i+1):
			asName, asOperator = likely, possible
		case !it.named && !slices.ContainsFunc(it.values, func(v value) bool { return v.unsaid == 0 }):
			// It may repeat the column of a value: "likes tea best", where that is best_drink.
			hasValue := func(other *item) bool {
				return len(common(s.columnsWith(it.stems), columnsOf(other.values))) > 0
			}
			if it.stems != nil && slices.ContainsFunc(s.items, hasValue) {
				asName = possible
			}
		case next.stems != nil && len(common(s.columnsWith(next.stems), columnsOf(it.values))) > 0:
			asName, asOperator = likely, possible
		case (next.stems != nil && !next.is(noun)) || next.text == "of":
			asName = possible
		default:
			asName, asOperator = likely, possible
		}
		if s.either(i, i, asName, asOperator) {
			it.role &^= operators
		} else {
			it.stems, it.values, it.named = nil, nil, false
		}
	}
}

// standsAsNoun reports whether a word that may be a verb is none here: "a high charge", "3 awards".
func (s *sentence) standsAsNoun(i int) bool {
	it, previous := s.at(i), s.at(i-1)
	if it.is(noun) || it.isParticiple() || it.endsIn("ing") {
		return false
	}
	counted := previous.comparison != nil && previous.comparison.first().isNumber() &&
		previous.comparison.first().unit == nil &&
		it.isPlural() && it.word.Can(wordnet.Noun) && !s.at(i+1).is(preposition|article) && !s.at(i+1).linked()
	described := previous.values != nil && previous.word.Mostly(wordnet.Adjective) &&
		!previous.word.Is(wordnet.Person) && s.at(i-2).is(article)
	return previous.is(article) || counted || described
}

// continuesName reports whether two items are different words of one column's name.
func (s *sentence) continuesName(i, j int) bool {
	a, b := s.at(i), s.at(j)
	if a.stems == nil || b.stems == nil {
		return false
	}
	hasBoth := func(n name) bool {
		first, second := n.slotOf(a.stems), n.slotOf(b.stems)
		return first >= 0 && second >= 0 && first != second
	}
	columns := s.columnsWith(slices.Concat(a.stems, b.stems))
	return slices.ContainsFunc(columns, func(c *column) bool { return slices.ContainsFunc(c.names, hasBoth) })
}

// findHead finds the words that ask. "Share" and "rate" ask only after "what", or if nothing else does.
func (s *sentence) findHead() error {
	s.findExistence()
	var firm, loose []int
	for i, it := range s.items {
		switch {
		case !it.is(asking):
		case it.is(measure | ratio):
			if s.asksLoosely(i) {
				loose = append(loose, i)
				if s.past(i, -1, be|article).text == "what" && it.is(ratio) {
					firm = append(firm, i)
				}
			}
		case it.is(amount) && s.at(i+1).is(trend),
			it.is(spread) && !it.is(rank) && s.at(i+1).is(each) && i > 0 && loose != nil:
			it.role = filler // "how much higher"
		default:
			firm = append(firm, i)
		}
	}
	firm = s.dropEchoes(firm)
	if len(firm) > 1 {
		return fault.NoAnswer("both %s and %s ask something; ask one thing at a time",
			s.quote(firm[0], firm[0]), s.quote(firm[1], firm[1]))
	}
	s.head = append(append(firm, loose...), -1)[0]
	s.frontHead()
	for i, it := range s.items {
		if i != s.head {
			it.role &^= asking
		}
	}
	if s.head >= 0 {
		head := s.at(s.head)
		head.role &= asking | rank | trend
		head.stems, head.unit, head.values = nil, nil, nil
	}
	return nil
}

// asksLoosely reports whether "rate", "share" or "number" may ask something, and is not part of a column's name.
func (s *sentence) asksLoosely(i int) bool {
	namesQuantity := func(it *item) bool {
		if it.stems == nil || (it.is(noun) && !it.named) || it.values != nil || it.lean != "" || it.term != "" {
			return false
		}
		columns := best(s.columnsWith(it.stems), it.stems, nil)
		return len(columns) > 0 && !slices.ContainsFunc(columns, func(c *column) bool { return !c.isQuantity() })
	}
	it, previous := s.at(i), s.at(i-1)
	switch {
	case it.named && s.past(i, -1, be|article).text != "what":
		return s.either(i, i, possible, likely)
	case namesQuantity(previous) && !previous.is(noun), s.continuesName(i-1, i) && !previous.is(noun):
		return s.either(i, i, possible, likely)
	case it.is(count) && previous.is(aggregate) && listed("avg median", previous.op):
		return false // "the average number of"
	case it.is(count) && s.at(i+1).text == "of" && namesQuantity(s.at(i+2)) &&
		(!s.at(i+2).is(noun) || len(s.at(i+2).stems) > 1):
		if it.text == "total number" || it.text == "total count" {
			it.role, it.op = aggregate, "sum"
		}
		return false
	}
	return true
}

// findExistence makes a head of the "any" in "did any", and of the "there" in "is there a".
func (s *sentence) findExistence() {
	if s.contains((asking &^ count) | relation | difference | trend | rank) {
		return
	}
	for i, it := range s.items {
		next := s.at(i + 1)
		opens := it.is(be|auxiliary|have) && s.at(i-1).is(stop|comma) && !s.between(-1, i, count)
		if opens && listed("there any anyone anybody", next.text) {
			next.role = exists
			return
		}
		if it.text == "any" && s.at(0).is(auxiliary) && s.at(i-1).is(verb|have) && s.at(i-2).is(noun) &&
			!s.contains(count) {
			it.role = exists // "does the table have any"
			return
		}
	}
}

// dropEchoes leaves out the heads that only repeat another, as in "what share of men and what share of women".
func (s *sentence) dropEchoes(heads []int) []int {
	if len(heads) != 2 {
		return heads
	}
	a, b := s.at(heads[0]), s.at(heads[1])
	joint := s.past(heads[1], -1, filler|article|be)
	switch {
	case a.role == b.role && joint.is(and|contrast):
		s.asksTwice = joint.is(and)
		b.role = filler
		return heads[:1]
	case a.is(spread) && !a.is(rank) && b.is(spread):
		a.role = filler
		return heads[1:]
	}
	return heads
}

// frontHead reads "A given B, probability?" as "probability A given B".
func (s *sentence) frontHead() {
	last := s.head > 0 && s.skip(s.head, 1, stop) >= len(s.items) && s.at(s.head-1).is(comma|stop)
	if last && !s.at(0).is(given|preposition) && s.between(0, s.head, given) && !s.between(0, s.head-1, comma|stop) {
		s.items = slices.Concat(s.items[s.head:s.head+1], s.items[:s.head-1])
		s.head = 0
	}
}

// asks reports whether the head has one of the roles.
func (s *sentence) asks(roles role) bool { return s.at(s.head).is(roles) }
