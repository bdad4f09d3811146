package english

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// An item is a phrase of the sentence, with every sense that it may have.
type item struct {
	text     string
	from, to int
	role     role
	op, cue  string
	// stems are the words that it adds to a column's name.
	stems []string
	// named is set if it is a column's whole name.
	named bool
	// lean is how a word speaks of a delay: ">" for late, "<" for early, "<=" for on time.
	lean string
	// denies is set if it is the opposite of the flag that its stems name.
	denies     bool
	values     []value
	term       string
	skipped    error
	unit       *unit
	operand    *operand
	comparison *comparison

	mention *mention
	// used is set once the item is part of a condition.
	used bool
}

func (it *item) is(roles role) bool { return it.role&roles != 0 }

func (it *item) known() bool {
	return it.role != 0 || it.stems != nil || it.values != nil || it.term != "" || it.unit != nil || it.operand != nil || it.comparison != nil
}

// findItems takes, at each token, the longest phrase that has a sense.
func (s *sentence) findItems() {
	s.items = nil
	for i := 0; i < len(s.tokens); {
		operand, numeric := s.readOperand(i)
		for n := max(min(s.longest, len(s.tokens)-i), numeric); ; n-- {
			it := s.lookUp(i, n)
			if n > numeric && numeric > 0 && it.values != nil && s.at(len(s.items)-1).is(compare) && s.at(len(s.items)-1).op != "=" {
				continue // "over 2 years" is no category
			}
			if n == numeric {
				it.operand = operand
			}
			if it.known() || it.skipped != nil || n == 1 {
				s.items = append(s.items, it)
				i += n
				break
			}
		}
	}
}

func (s *sentence) lookUp(first, n int) *item {
	tokens := s.tokens[first : first+n]
	it := &item{text: spaced(tokens), from: tokens[0].from, to: tokens[n-1].to}
	p := grammar()[it.text]
	if p.role&suffix != 0 && n > 1 && s.numberFollows(first+n) && p.role&compare == 0 {
		p = phrase{} // "over 5 and under 9"
	}
	it.role, it.op, it.cue, it.unit = p.role, p.op, p.cue, units()[it.text]
	if n == 1 && tokens[0].isWord() || words().reworded[it.text] != "" {
		s.addWordSenses(it)
	}
	k := key(tokens)
	entries := s.entries[k]
	if entries == nil {
		entries = s.entries[singular(k)]
	}
	if entries == nil && len(it.text) > 3 && p.role == 0 {
		entries = s.entries[stemKey(tokens)]
	}
	for _, e := range entries {
		if s.isMeant(e, it, first, n) {
			it.addEntry(e)
		}
	}
	if !it.known() && n > 2 {
		s.addInitials(it, tokens)
	}
	if !it.known() && n == 1 && len(it.text) > 3 && listed(s.title, it.text) {
		it.role = filler
	}
	if listed("data value record entry", it.text) && listed("no without", s.at(s.skipNames()).text) {
		it.role, it.stems = present, nil // "no delay data" says that it is missing
	}
	if listed("roughly approximately about", it.text) && listed("what how", s.word(first+1)) {
		it.role = filler
	}
	it.values = s.closest(it, tokens[0].quoted || first > 0)
	if it.term != "" {
		it.role, it.values = 0, nil
	}
	return it
}

// openClasses are the roles whose words may also be in a column's name.
const openClasses = noun | verb | measure | ratio

func (s *sentence) addWordSenses(it *item) {
	word := cmp.Or(words().reworded[it.text], it.text)
	if it.role&^openClasses != 0 && !it.is(ratio|missing|present) {
		return
	}
	if isVerb(word) {
		it.role |= verb
	}
	if kind := nounKinds()[singular(word)]; kind != 0 && (s.subject == "" || kind == nounKinds()[s.subject] || listed("day time", singular(word))) {
		it.role |= noun
	}
	it.lean = map[string]string{"late": ">", "delayed": ">", "early": "<", "punctual": "<="}[word]
	if it.lean != "" && s.byStem["delay"] != nil {
		word = "delay"
	} else {
		it.lean = ""
	}
	if flag := words().opposite[word]; flag != "" && s.byStem[stem(word)] == nil {
		word, it.denies = flag, true
	}
	if long := words().long[word]; len(long) == 1 && len(word) > 2 && s.byStem[stem(word)] == nil {
		word = long[0]
	}
	if root := stem(word); s.byStem[root] != nil {
		it.stems = []string{root}
	} else if short := s.shortened(word); short != "" && it.role == 0 {
		it.stems = []string{short}
	}
}

// shortened finds the one word in the columns' names that is the start of this word, and no word itself.
func (s *sentence) shortened(word string) string {
	const wholeWords = "air tail wind rain sea car day time sun snow home work over under star pass part head back down land man pay tip age sex fare cut race"
	for n := len(word) - 3; n >= 4; n-- {
		short := word[:n]
		if s.byStem[short] != nil && s.spellings[short] && !listed(wholeWords, short) && nounKinds()[short] == 0 && words().related[short] == nil {
			return short
		}
	}
	return ""
}

// addInitials reads "game winning goals" as a column named GWG.
func (s *sentence) addInitials(it *item, tokens []token) {
	var initials string
	for i, t := range tokens {
		if !t.isWord() || grammar()[t.text].role != 0 && (i == 0 || i == len(tokens)-1 || !listed("of on per in", t.text)) {
			return
		}
		initials += t.text[:1]
	}
	unknown := func(t token) bool { return !s.spellings[t.text] && s.byStem[stem(t.text)] == nil && !isVerb(t.text) }
	for _, c := range s.byStem[stem(initials)] {
		if strings.Contains(c.Name, strings.ToUpper(initials)) && words().long[initials] == nil && slices.ContainsFunc(tokens, unknown) {
			it.stems = []string{stem(initials)}
			s.assume("%q is taken to be %s", it.text, strings.ToUpper(initials))
		}
	}
}

// isMeant keeps ordinary words from being taken for codes: "as" for the carrier AS, "a" for a column A.
func (s *sentence) isMeant(e entry, it *item, first, n int) bool {
	typed := s.text[it.from:it.to]
	opener := grammar()[s.tokens[first].text].role
	exact := typed == e.text && typed != it.text || s.tokens[first].quoted
	switch {
	case n > 1 && s.word(first) == "no" && !listed("is =", s.word(first-1)) &&
		slices.ContainsFunc(s.entries[key(s.tokens[first+1:first+n])], func(e entry) bool { return e.name != nil }):
		return false // "no X" denies the column X, though another may have it as a value
	case n > 1:
		parts := func(text string) int {
			return len(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" _-/", r) }))
		}
		// "Check in" may spell checkin, but "C or" does not spell COR.
		closer := grammar()[s.word(first+n-1)].role
		fuses := opener&^openClasses == 0 && closer&joiner == 0 && (closer&^openClasses == 0 || len(s.word(first)) > 2)
		return fuses || parts(typed) == parts(splitCamel(e.text)) || parts(typed) == parts(e.text) || opener&not != 0
	case opener&^(openClasses|missing|present) != 0 && !it.is(ratio):
		opensSentence := first == 0 || listed(". ? !", s.tokens[first-1].text)
		return exact && (!opensSentence || len(typed) > 1 && typed == strings.ToUpper(typed)) || e.name != nil && len(it.text) > 2 && !it.is(barrier|joiner|verbal|preposition|article|not|relative)
	case e.value == nil || exact:
		return true
	case e.value.distance >= byFirstWords && len(e.value.column.Cells) > fewCategories:
		return typed != it.text
	}
	isCode := len(e.text) <= 3 && e.text == strings.ToUpper(e.text) && !isDigits(e.text)
	return !isCode || !it.known() || it.values != nil
}

func (it *item) addEntry(e entry) {
	switch {
	case e.name != nil:
		it.named, it.stems, it.denies = true, nil, false
		for _, s := range e.name {
			it.stems = append(it.stems, stem(s.word))
		}
		it.role &= openClasses | asking
	case e.value != nil:
		v := *e.value
		it.values = append(it.values, v)
		it.role &= openClasses | missing | present
	case e.term != "":
		it.term = cmp.Or(it.term, e.term)
	case e.unit != nil:
		it.unit = e.unit
	case e.subject:
		it.role |= noun
	default:
		it.skipped = e.skipped
	}
}

// closest keeps, in each column, the values that match best. A value typed with its own capitals is
// told from one that differs only in them.
func (s *sentence) closest(it *item, capitalsCount bool) []value {
	typed := s.text[it.from:it.to]
	rank := func(v value) int {
		if capitalsCount && typed != strings.ToLower(typed) && v.literal == predicate.Quote(typed) {
			return -1
		}
		return v.distance
	}
	var kept []value
	for _, v := range it.values {
		beaten := slices.ContainsFunc(it.values, func(o value) bool { return o.column == v.column && rank(o) < rank(v) })
		if !beaten && !slices.Contains(kept, v) {
			kept = append(kept, v)
		}
	}
	return kept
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
		if near := suggest.Hint(it.text, slices.Collect(maps.Keys(s.spellings))); strings.HasSuffix(near, "?") && len(it.text) > 5 && unicode.IsLetter(rune(it.text[0])) {
			hint = near
		}
	}
	if unknown == nil {
		return nil
	}
	return fault.NoAnswer("cannot tell what is meant by %s: no column, value or term is called so%s", strings.Join(unknown, " and "),
		cmp.Or(hint, "; reword it, or add a synonym, a label or a term to the model's config"))
}

// skipNames returns the index of the last item so far that is no word of a column's name, if such words follow it, or -1.
func (s *sentence) skipNames() int {
	i := len(s.items) - 1
	for s.at(i).stems != nil {
		i--
	}
	if i == len(s.items)-1 {
		return -1
	}
	return i
}
