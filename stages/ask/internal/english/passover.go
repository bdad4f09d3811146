package english

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// passOverUnknown gives a harmless role to each word that the table lacks, if its class and its place show that it
// cannot be a condition. Any other is refused, since to drop a condition is to answer another question.
func (s *sentence) passOverUnknown() {
	s.passOverFollowUp()
	s.passOverRounding()
	for i, it := range slices.Backward(s.items) {
		if it.in("ages") && it.values == nil && s.isAgeSettled(i) && !s.past(i, -1, some).is(have|not) &&
			s.past(i, -1, some).text != "with" {
			it.stems = nil // "children under 12" are no count of children
		}
		if it.role == 0 && !it.named && it.values == nil && s.isCounted(i) &&
			!slices.ContainsFunc(s.columnsWith(it.stems), (*column).isNumeric) && it.stems != nil &&
			len(s.columnsWith(it.stems)) > 1 {
			it.role = noun // several columns are named after it
		}
		if it.known() {
			continue
		}
		switch {
		case it.ofTable:
			it.role = noun
		case s.completesValue(i):
			continue
		case it.skipped == nil && s.isPointedAt(i):
			it.role = filler
		case it.skipped != nil, it.in("telling verbs", "ages") && !s.isAgeSettled(i), s.isProperName(i):
			continue
		case it.in("ages"), s.isAnyRow(i):
			it.role = noun
		case it.in("qualifiers") && (s.at(i+1).stems != nil || s.at(i+1).is(measure)):
			it.role = filler
		case s.isStateVerb(i):
			it.role = verb
		case s.fillsName(i), s.continuesName(i-1, i+1) && !s.at(i-1).is(openClasses) && s.text[it.from-1] == '-':
			it.role = measure
		default:
			continue
		}
		it.passed = true
	}
}

// completesValue links a word to the value beside it that has the word's beginning, as "Mod/Lib" has of "moderate".
func (s *sentence) completesValue(i int) bool {
	const shortest = 3
	it := s.at(i)
	begins := func(t token) bool { return len(t.text) >= shortest && strings.HasPrefix(it.text, t.text) }
	for _, v := range slices.Concat(s.past(i, 1, or).values, s.past(i, -1, or).values) {
		if v.unsaid > 0 && slices.ContainsFunc(tokenize(v.literal), begins) {
			it.values = appendNew(it.values, v)
		}
	}
	return it.values != nil
}

// isPointedAt reports whether a name describes the whole table, as in "these Ohio voters".
func (s *sentence) isPointedAt(i int) bool {
	inName := func(j int) bool { return s.at(j).is(comma) || s.at(j).passed || !s.at(j).known() }
	first, last := i, i
	for inName(first - 1) {
		first--
	}
	for inName(last+1) && !s.at(last+1).is(noun) {
		last++
	}
	return s.at(first-1).text == "these" && s.at(last+1).is(noun) && s.isProperName(i)
}

// isProperName reports whether a word has a capital that its place in the sentence does not explain.
func (s *sentence) isProperName(i int) bool {
	first, _ := utf8.DecodeRuneInString(s.text[s.at(i).from:])
	return unicode.IsUpper(first) && !s.at(i-1).is(stop)
}

// isAgeSettled reports whether a word such as "children" adds nothing: the question gives the age in numbers, or the
// word is "adults" and the table shows no one younger.
func (s *sentence) isAgeSettled(i int) bool {
	const adult = 18
	next := s.past(i, 1, relative|be|noun)
	if next.comparison != nil || listed("aged age", next.text) {
		return s.at(i).in("ages")
	}
	hasMinors := func(c *column) bool { return c.says("age") && c.low < adult }
	return singular(s.at(i).text) == "adult" && !slices.ContainsFunc(s.columns, hasMinors)
}

// isAnyRow reports whether a noun is said to be the whole population: "a randomly chosen X", "these Xs".
func (s *sentence) isAnyRow(i int) bool {
	it := s.at(i)
	if !it.word.Can(wordnet.Noun) || (it.word.Is(wordnet.Person) && s.hasCallings) {
		return false
	}
	next := s.at(i + 1)
	isHead := !next.is(noun) && (next.known() || !next.word.Mostly(wordnet.Noun))
	isChosen := s.at(i-1).is(chosen) || next.is(chosen)
	inData := listed("in from", next.text) &&
		listed("data dataset table sample study survey", s.past(i+1, 1, article|filler).text)
	pointed := listed("these this", s.at(i-1).text) && (it.isPlural() || it.word.Is(wordnet.Person))
	// A thing is the whole population unless a column could tell it from other things.
	onlyKind := s.isCounted(i) && it.word.Is(wordnet.Thing) && !s.hasKinds && s.subject == "" && !s.hasRowNoun()
	return isHead && it.word.Mostly(wordnet.Noun) && (isChosen || pointed || onlyKind || (inData && s.isCounted(i)))
}

// isCounted reports whether item i is the plural in "how many Xs" or "what share of the Xs".
func (s *sentence) isCounted(i int) bool {
	j := s.skip(i, -1, article|filler)
	if s.at(j).text == "of" {
		j--
	}
	return s.at(i).isPlural() && s.at(j).is(count|share)
}

// hasRowNoun reports whether some word of the question stands for any row.
func (s *sentence) hasRowNoun() bool {
	return slices.ContainsFunc(s.items, func(it *item) bool { return it.is(noun) && it.in("people", "things") })
}

// passOverRounding passes over a sentence that says how to write the answer: "Round to two decimal places."
func (s *sentence) passOverRounding() {
	for i, it := range s.items {
		if it.text != "round" || it.linked() || i == 0 || !s.past(i, -1, filler).is(stop) {
			continue
		}
		last := i
		for !s.at(last + 1).is(stop) {
			last++
		}
		s.passOver(i, last)
	}
}

// isStateVerb reports whether a word is a verb of being, thinking or perceiving whose object is in the table.
// A verb of doing may be a condition of its own: "returned furniture".
func (s *sentence) isStateVerb(i int) bool {
	it, previous := s.at(i), s.at(i-1)
	states := (it.word.Mostly(wordnet.Verb) && it.word.Is(wordnet.State)) || it.in("gaining verbs")
	if !states || (previous.is(article|preposition) && previous.text != "to") {
		return false
	}
	j := s.skip(i, 1, article|filler)
	if s.at(j).text == "that" {
		j = s.skip(j, 1, article|filler)
	}
	return s.at(j).linked()
}

// fillsName reports whether a noun only says more fully what a link beside it is: "air pollution", "blue eyes",
// "source of wealth". Before a column of numbers it might pick some of the rows, as in "toy sales".
func (s *sentence) fillsName(i int) bool {
	it, previous, next := s.at(i), s.at(i-1), s.at(i+1)
	if !it.word.Mostly(wordnet.Noun) || it.word.Is(wordnet.Person) {
		return false
	}
	namesCategories := func(name *item) bool {
		return name.stems != nil && !name.is(noun|verb) &&
			!slices.ContainsFunc(s.columnsWith(name.stems), (*column).isOrdered)
	}
	isThing := it.word.Is(wordnet.Thing)
	afterValue := isThing && slices.ContainsFunc(previous.values, func(v value) bool { return v.state == nil })
	beforeName := !it.isPlural() && namesCategories(next) && !next.isPlural() && !next.endsIn("ed")
	afterOf := previous.text == "of" && namesCategories(s.at(i-2)) && !it.isPlural() && !next.is(noun) &&
		!slices.ContainsFunc(s.columnsWith(s.at(i-2).stems), (*column).isFlag)
	afterAdjective := namesCategories(previous) && previous.word.Mostly(wordnet.Adjective) && isThing &&
		!slices.ContainsFunc(s.columnsWith(previous.stems), (*column).isFlag)
	opinion := s.at(i - 2)
	isObject := previous.text == "the" && opinion.values != nil && opinion.word.Can(wordnet.Verb) && !next.is(noun)
	return afterValue || afterAdjective || isObject || beforeName || afterOf
}

// passOverFollowUp passes over "24 hours after the treatment" in a table with no numbers or dates, where it can
// only say when the outcome was observed.
func (s *sentence) passOverFollowUp() {
	if slices.ContainsFunc(s.columns, (*column).isOrdered) {
		return
	}
	for i, it := range s.items {
		if it.comparison == nil || it.values != nil {
			continue
		}
		next := s.at(i + 1)
		if start := s.deadlineStart(i); start >= 0 {
			s.passOver(start, i+1)
			continue
		}
		if it.comparison.first().unit == nil {
			continue
		}
		timed := listed("within after", it.text) || (it.comparison.isEquality() && listed("after later", next.text))
		if it.comparison.first().unit.dimension != duration || !timed || listed("old age", next.text) {
			continue
		}
		last := i
		if listed("after later of", next.text) {
			for last++; !s.at(last+1).linked() && (s.at(last+1).is(article|verb) || !s.at(last+1).known()); {
				last++
			}
		}
		s.passOver(i, last)
	}
}

// deadlineStart returns the start of "by the end of the first year" or "within the first year", whose ordinal is
// item i, or -1.
func (s *sentence) deadlineStart(i int) int {
	start := s.skip(i, -1, article|filler)
	if s.at(start).text == "of" && s.at(start-1).text == "end" {
		start = s.skip(start-1, -1, article)
	}
	if !s.at(i).comparison.first().ordinal || !s.at(i+1).in("periods") ||
		!listed("by within at after", s.at(start).text) {
		return -1
	}
	return start
}

func (s *sentence) passOver(first, last int) {
	s.silence(first, last)
	for _, it := range s.items[first : last+1] {
		it.passed = true
	}
}

// checkKnown refuses a sentence with words that have no sense.
func (s *sentence) checkKnown() error {
	var unknown []string
	hint := ""
	for i := 0; i < len(s.items); i++ {
		it, first := s.at(i), i
		if it.known() {
			continue
		}
		if it.skipped != nil {
			return it.skipped
		}
		for !s.at(i + 1).known() {
			i++
		}
		unknown = append(unknown, s.quote(first, i))
		mistyped := len(it.text) > 5 && len(it.word.Parts) == 0 && unicode.IsLetter(rune(it.text[0]))
		if !mistyped {
			continue
		}
		if near := suggest.Hint(it.text, slices.Collect(maps.Keys(s.spellings))); strings.HasSuffix(near, "?") {
			hint = near
		}
	}
	if unknown == nil {
		return nil
	}
	hint = cmp.Or(hint, "; reword it, or add a synonym, a label or a term to the model's config")
	return fault.NoAnswer("cannot tell what is meant by %s: no column, value or term is called so%s",
		strings.Join(unknown, " and "), hint)
}

// checkLeftovers refuses a sentence with a part that the reading does not account for, and lists the words that
// it passed over.
func (s *sentence) checkLeftovers() error {
	const idle = filler | article | be | auxiliary | have | preposition | joiner | stop | given | relative |
		occur | rank | trend | contrast | difference | relation
	for i, it := range s.items {
		switch {
		case it.used || i == s.head:
		case it.skipped != nil && s.at(i+1).text == "of" && !it.isPlural():
			return it.skipped
		case it.is(noun) && !s.restricts(i):
			it.passed = grammar()[it.text].role == 0 && singular(it.text) != s.subject
		case it.is(each) && !s.isIdleMarker(i):
			return fault.NoAnswer("cannot tell which column %s groups by", s.quote(i, min(i+1, len(s.items)-1)))
		case it.is(measure) && s.isAttached(i), it.text == "evidence" && s.contains(relation|difference|trend):
		case it.is(idle | each), it.is(ratio) && s.reaches(i, preposition|article|noun):
		case it.is(opening) && s.contains(difference|relation|trend),
			it.is(present) && s.measured != nil && s.at(i+1).is(stop):
		case it.is(verb) && s.isLight(i):
			it.passed = it.mention == nil && s.skip(i, 1, article) != s.head && i > 0
		case it.is(compare|suffix|opening|through) || (it.unit != nil && !it.is(noun)):
			return fault.NoAnswer("%s has no number to go with it", s.quote(i, i))
		default:
			return fault.NoAnswer("cannot tell what %s says here; reword it", s.quote(i, i))
		}
	}
	s.listPassed()
	return nil
}

func (s *sentence) listPassed() {
	for i := 0; i < len(s.items); i++ {
		if first := i; s.at(i).passed {
			for s.at(i+1).passed && s.at(i+1).role == s.at(i).role {
				i++
			}
			s.reading.PassedOver = appendNew(s.reading.PassedOver, s.phrase(first, i))
		}
	}
}

// isAttached reports whether a word such as "level" or "result" stands beside a column or a value that it is of.
func (s *sentence) isAttached(i int) bool {
	isAnchor := func(j int) bool { return s.at(j).used || s.at(j).taken || s.at(j).ofTable }
	for j := i - 1; ; j-- {
		if isAnchor(j) || (j == s.head && j >= 0) || s.at(j).is(rank) {
			return true
		}
		if (!s.at(j).is(measure|filler) && !listed("on in the", s.at(j).text)) || s.at(j).is(stop) {
			break
		}
	}
	j := i + 1
	for !isAnchor(j) && s.at(j).is(measure|article|preposition|filler|be|not|noun|verb|auxiliary) {
		if s.at(j).is(preposition) && s.past(i, -1, article|not).is(have) && s.at(j).text != "of" {
			return false // "has symptoms in June"
		}
		j++
	}
	return isAnchor(j)
}

// isIdleMarker reports whether a word such as "by" or "each", with no column after it, asks for no groups. "Per
// customer" does ask for them, unless a customer is a row.
func (s *sentence) isIdleMarker(i int) bool {
	next := s.past(i, 1, article|filler)
	if !next.is(noun) || next.used {
		return (s.at(i).is(preposition) && !next.is(measure) && (next.mention == nil || !next.named)) || next.used ||
			next.is(rank|aggregate) || i+1 == s.head || s.reaches(i, measure|article)
	}
	ofAnyRow := s.at(i).text != "per" && s.at(i).text != "by" && next.isPlural()
	averages := strings.HasPrefix(s.reading.Target, "avg(") && !next.in("periods") &&
		(next.ofTable || (next.mention == nil && !s.identified[stem(next.text)]))
	return ofAnyRow || averages || (s.asks(spread) && next.ofTable) || s.at(i-1).is(verb)
}

// restricts reports whether a noun that could stand for any row says more here: "at night", "with a loan", "last year".
func (s *sentence) restricts(i int) bool {
	it, previous, next := s.at(i), s.at(i-1), s.at(i+1)
	opener := s.past(i, -1, article)
	isPeriod := it.in("periods")
	switch {
	case it.is(each) || (opener.is(each) && !opener.is(preposition)) || opener.text == "per":
		return false // isIdleMarker judges it
	case it.ofTable && !isPeriod && !opener.is(not):
		return false
	case it.named && it.mention != nil && it.mention.columns[0].categories != nil && !isPeriod && !it.in("people"):
		return !slices.ContainsFunc(it.mention.columns, s.isInReading)
	case it.in("callings") && !it.isPlural() &&
		((next.is(noun) && !next.in("people")) || (it.word.Mostly(wordnet.Adjective) && next.used)):
		return true // "American cars"
	case previous.used || (next.used && !next.is(verbal|not) && next.comparison == nil):
		return false
	case isPeriod && listed("this these last", previous.text):
		return true
	case isPeriod && opener.text == "during" && !next.is(relative|given) && next.text != "with":
		return true
	case opener.is(have) || listed("with without", opener.text):
		return !next.is(preposition) && it.text != "others" && it.text != "the rest"
	case opener.is(be):
		return next.is(joiner|barrier) && s.skip(i, -1, article) > s.head+1 && s.head >= 0
	}
	anyone := listed("someone anyone somebody anybody everyone", it.text) || it.text == "the rest"
	return previous.is(preposition) && previous.text != "of" && !it.isPlural() && !anyone && !next.is(noun)
}

// isLight reports whether a verb states no condition of its own. It may lead to one ("works in sales"), follow a
// count ("5 units are sold"), have the measured column as its object, or only say that a row is there.
func (s *sentence) isLight(i int) bool {
	it := s.at(i)
	if it.text == "last" && s.at(i+1).is(noun) {
		return false
	}
	if it.in("leaving") && listed("in on during at within", s.at(i+1).text) && it.mention == nil {
		return false // "left in June" says that they left
	}
	j := i + 1
	for ; !s.at(j).used && s.at(j).is(links|noun|rank|trend|aggregate) && j != s.head; j++ {
		if s.at(j).is(be|have|auxiliary) && !listed("to that", s.at(j-1).text) && !s.between(i, j, noun|filler) {
			break // "those who work are"
		}
	}
	before := s.conditionAt(s.skip(i, -1, be|have|auxiliary))
	followsCount := before != nil && before.comparison != nil && before.last > before.anchor
	opensSentence := s.past(i, -1, filler).is(stop) && !it.endsIn("ing") && !it.endsIn("ed")
	inRelative := s.past(i, -1, be|have|auxiliary|not).is(relative)
	ofMeasure := (s.measured != nil || j == s.head) && !inRelative && !it.named
	isThere := it.in("idle verbs") && (!s.asks(rating) || s.isSupposedAt(i) || s.at(i-1).is(noun))
	return s.at(j).used || followsCount || s.findingBefore(i) != nil || opensSentence || ofMeasure || isThere
}
