package english

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// addWordSenses gives one word its class, and finds it in the columns' names.
func (s *sentence) addWordSenses(it *item) {
	if it.role&^(openClasses|operators) != 0 && !it.is(missing|present) {
		return
	}
	text := cmp.Or(words().reworded[it.text], it.text)
	it.word = wordnet.Look(text)
	if len(it.word.Parts) == 0 && strings.HasSuffix(text, "ans") {
		it.word = wordnet.Look(singular(text)) // "Mexicans"
	}
	if it.word.Can(wordnet.Verb) && it.in("leading verbs") {
		it.role |= verb
	}
	it.ofTable = s.title[stem(text)]
	if s.isRowNoun(it) {
		it.role |= noun
	}
	if it.isDegree() {
		return // its cue names the column
	}
	for _, p := range words().poles[text] {
		if s.byStem[stem(p.name)] != nil && (p.op == ">" || !s.spellings[text]) {
			it.stems, it.lean = []string{stem(p.name)}, p.op
			return
		}
	}
	root := s.nameWord(text, it)
	if root == "" {
		root = s.deniedFlag(it)
		it.denies = root != ""
	}
	if root == "" {
		return
	}
	it.stems = []string{root}
	if it.endsIn("ed") && !it.is(verb) && slices.ContainsFunc(s.byStem[root], (*column).isSigned) {
		it.lean = ">"
	}
}

// isRowNoun reports whether a word may stand for any row of this table.
func (s *sentence) isRowNoun(it *item) bool {
	kinds := []string{"people", "things"}
	if !s.hasCallings {
		kinds = append(kinds, "callings")
	}
	if s.subject != "" {
		// Only the likes of the subject will do: in a table of orders, "patients" are not the rows.
		kinds = filter(kinds, func(kind string) bool { return slices.Contains(set(kind), s.subject) })
	}
	if it.ofTable && it.isPlural() {
		return true
	}
	isNoun := !it.endsIn("ed") && (!it.endsIn("ing") || slices.Contains(set("things"), it.text))
	return isNoun && (it.in(append(kinds, "periods")...) || s.identified[stem(it.text)])
}

// nameWord returns the stem under which a word, in some form, is in the columns' names, or "".
func (s *sentence) nameWord(text string, it *item) string {
	forms := append([]string{text}, it.word.Lemmas...)
	if long := words().long[text]; len(long) == 1 && len(text) > 2 {
		forms = append(forms, long[0])
	}
	if it.word.Mostly(wordnet.Adjective) && it.role == 0 {
		forms = append(forms, it.word.Kin...) // "racial"
	}
	for _, form := range forms {
		if root := stem(form); s.byStem[root] != nil {
			return root
		}
	}
	if it.role&^verb != 0 {
		return ""
	}
	const shortest, leastCut = 3, 2
	for n := len(text) - leastCut; n >= shortest; n-- {
		if s.clipped[text[:n]] {
			return stem(text[:n])
		}
	}
	return ""
}

// opposites lists the words that mean the opposite of an item.
func (it *item) opposites() []string {
	all := it.word.Opposites
	for _, lemma := range it.word.Lemmas {
		all = slices.Concat(all, words().opposites[lemma])
	}
	return all
}

// deniedFlag returns the stem of a yes-or-no column's whole name that an item is the opposite of, or "".
func (s *sentence) deniedFlag(it *item) string {
	if it.role != 0 {
		return ""
	}
	for _, opposite := range it.opposites() {
		root := stem(opposite)
		namesFlag := func(c *column) bool { return c.isFlag() && c.isWhollyNamed([]string{root}) }
		if slices.ContainsFunc(s.byStem[root], namesFlag) {
			return root
		}
	}
	return ""
}

// addValueForms finds the categories that a word is another form of: Japan for "Japanese", rain for "rainy".
func (s *sentence) addValueForms(it *item) {
	if it.values != nil || it.named || (it.role != 0 && !it.in("callings")) {
		return
	}
	for _, form := range s.formsOf(it) {
		tokens := tokenize(form)
		for _, e := range s.entriesFor(tokens, grammar()[form]) {
			// Short codes meet words by chance, but for the names of countries.
			isCode := e.isCode() && !listed("USA US UK", e.text)
			if e.value != nil && e.value.state == nil && !isCode &&
				(e.value.unsaid == 0 || e.value.column.hasFewValues()) {
				v := *e.value
				v.distance = max(v.distance, byOtherName)
				it.values, it.role = append(it.values, v), 0
			}
		}
	}
	if it.values == nil && it.stems == nil && it.role == 0 {
		s.addOtherValue(it)
	}
}

// formsOf lists the words that an item may stand for in a category: its other forms, and the short forms that only
// cut it off, as "gov" does. Of the countries that an adjective is of, it keeps one that begins as the adjective does.
func (s *sentence) formsOf(it *item) []string {
	const shortest, leastCut = 3, 2
	forms := slices.Concat(it.word.Lemmas, it.word.Kin)
	isOwn := func(form string) bool {
		return s.entries[form] != nil && len(form) > shortest && strings.HasPrefix(it.text, form[:shortest])
	}
	if own := filter(it.word.Kin, isOwn); len(own) > 0 {
		forms = own
	}
	for n := len(it.text) - leastCut; n >= shortest && len(it.word.Parts) > 0; n-- {
		if short := it.text[:n]; s.entries[short] != nil && !isEnglish(short) {
			forms = append(forms, short)
		}
	}
	for _, code := range s.contractions {
		if len(it.word.Parts) > 0 && isContraction(code, it.text) {
			forms = append(forms, code)
		}
	}
	return forms
}

// isContraction reports whether a code is a word with some of its inner letters left out, as "ctrl" is.
func isContraction(code, word string) bool {
	if len(code) >= len(word) || code[0] != word[0] || code[len(code)-1] != word[len(word)-1] {
		return false
	}
	for _, letter := range code {
		_, rest, found := strings.Cut(word, string(letter))
		if !found {
			return false
		}
		word = rest
	}
	return true
}

// addOtherValue reads the opposite of one of a column's two values as the other.
func (s *sentence) addOtherValue(it *item) {
	for _, opposite := range it.opposites() {
		for _, e := range s.entries[opposite] {
			if e.value == nil || !e.value.isExact() || len(e.value.column.categories) != 2 {
				continue
			}
			c := e.value.column
			other := c.categories[0]
			if predicate.Quote(other) == e.value.literal {
				other = c.categories[1]
			}
			it.values = append(it.values, value{column: c, literal: predicate.Quote(other), distance: byOtherName})
		}
	}
}

// addInitials reads "gross domestic product" as a column named GDP.
func (s *sentence) addInitials(it *item, tokens []token) {
	var initials string
	for i, t := range tokens {
		inside := i > 0 && i < len(tokens)-1 && listed("of on per in", t.text)
		if !t.isWord() || (grammar()[t.text].role != 0 && !inside) {
			return
		}
		initials += t.text[:1]
	}
	unknown := func(t token) bool { return !s.spellings[t.text] && s.byStem[t.root] == nil && !isCommonWord(t.text) }
	for _, c := range s.byStem[stem(initials)] {
		inCapitals := strings.Contains(c.Name, strings.ToUpper(initials))
		if inCapitals && words().long[initials] == nil && slices.ContainsFunc(tokens, unknown) {
			it.stems = []string{stem(initials)}
			s.assume("%q is taken to be %s", it.text, strings.ToUpper(initials))
		}
	}
}

// isCommonWord reports whether a word is a verb or a noun that many questions have, whatever their table.
func isCommonWord(text string) bool {
	return isIn(text, wordnet.Look(text), "leading verbs", "people", "things", "periods")
}

// isDegree reports whether an item is a form of an adjective that names a column, as "oldest" is.
func (it *item) isDegree() bool {
	return it.cue != "" && it.is(rank|trend|compare) && !it.is(spread) && !listed("good time", it.cue)
}

// spellOutDegrees turns "oldest" into "highest" and "old", and "older than", with no number after it, into
// "higher", "old" and "than".
func (s *sentence) spellOutDegrees() {
	for i := len(s.items) - 1; i >= 0; i-- {
		it := s.at(i)
		var added []*item
		if it.isDegree() && !it.linked() {
			cue := &item{text: it.cue, from: it.from, to: it.to}
			if s.byStem[stem(it.cue)] != nil {
				cue.stems = []string{stem(it.cue)}
			}
			added = append(added, cue)
		}
		if it.is(compare) && strings.HasSuffix(it.text, "than") && len(it.op) == 1 && !s.comparesColumns(i) {
			it.role, it.op = trend, map[string]string{">": descending, "<": ascending}[it.op]
			added = append(added, &item{text: "than", from: it.from, to: it.to, role: contrast})
		}
		if it.is(rank | trend) {
			s.items = slices.Insert(s.items, i+1, added...)
		}
	}
}

// comparesColumns reports whether the item at i has the name of a column of numbers on each side.
func (s *sentence) comparesColumns(i int) bool {
	namesNumbers := func(it *item) bool {
		fits := (*column).isOrdered
		if listed("after before since", s.at(i).text) {
			fits = (*column).isDated
		}
		return it.stems != nil && it.values == nil && slices.ContainsFunc(s.columnsWith(it.stems), fits)
	}
	left, right := s.past(i, -1, be|auxiliary|not|to), s.past(i, 1, article|filler)
	return s.at(i).cue == "" && namesNumbers(left) && !left.is(verb) && namesNumbers(right)
}
