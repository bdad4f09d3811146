package english

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// An item is a phrase of the sentence, with every sense that it may have.
type item struct {
	text     string
	from, to int
	role     role
	op, cue  string
	// word is what WordNet knows of it, if it is one word.
	word wordnet.Word
	// stems are the words that it adds to a column's name.
	stems []string
	// named is set if it is a column's whole name.
	named bool
	// lean is the side of zero that it speaks of: ">" for "late", "<" for "early", "<=" for "on time".
	lean string
	// denies is set if it is the opposite of the flag that its stems name.
	denies bool
	// ofTable is set if it describes the whole table, and so every row.
	ofTable    bool
	values     []value
	term       string
	skipped    error
	unit       *unit
	operand    *operand
	comparison *comparison

	mention *mention
	// used is set once the item is part of a condition, or names a column that is asked about.
	used bool
	// taken is set on the last word of a column that a marker has claimed, once it is silenced.
	taken bool
	// passed is set if it has a meaning of its own, which the reading does without.
	passed bool
}

func (it *item) is(roles role) bool { return it.role&roles != 0 }

// in reports whether the item is in one of the sets of words/sets.txt.
func (it *item) in(sets ...string) bool { return isIn(it.text, it.word, sets...) }

func (it *item) endsIn(ending string) bool {
	first, _, _ := strings.Cut(it.text, " ")
	return strings.HasSuffix(first, ending)
}

func (it *item) isPlural() bool {
	inflected := len(it.word.Lemmas) > 0 && it.word.Lemmas[0] != it.text && it.word.Can(wordnet.Noun)
	regular := singular(it.text) != it.text && !strings.HasSuffix(it.text, "us")
	return regular || (inflected && !it.word.Mostly(wordnet.Verb)) || listed("people staff data those", it.text)
}

// linked reports whether the item may stand for something in the table.
func (it *item) linked() bool {
	return it.stems != nil || it.values != nil || it.term != "" || it.comparison != nil
}

func (it *item) known() bool {
	return it.role != 0 || it.linked() || it.unit != nil || it.operand != nil
}

// findItems takes, at each token, the longest phrase that has a sense.
func (s *sentence) findItems() {
	s.items = nil
	for i := 0; i < len(s.tokens); {
		operand, numeric := s.readOperand(i)
		previous := s.at(len(s.items) - 1)
		compared := numeric > 0 && previous.is(compare) && previous.op != "="
		for n := max(min(s.longest, len(s.tokens)-i), numeric); ; n-- {
			it := s.lookUp(i, n)
			if n > numeric && compared && it.values != nil {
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

// lookUp gathers the senses of the n tokens from first on.
func (s *sentence) lookUp(first, n int) *item {
	tokens := s.tokens[first : first+n]
	it := &item{text: spaced(tokens), from: tokens[0].from, to: tokens[n-1].to}
	p := grammar()[it.text]
	if p.role&(suffix|compare) == suffix && n > 1 && s.numberFollows(first+n) {
		p = phrase{} // "over 5 and under 9"
	}
	it.role, it.op, it.cue = p.role, p.op, p.cue
	it.unit = units()[it.text]
	if (n == 1 && tokens[0].isWord()) || words().reworded[it.text] != "" {
		s.addWordSenses(it)
	}
	for _, e := range s.entriesFor(tokens, p) {
		if s.isMeant(e, it, first, n) {
			it.addEntry(e)
		}
	}
	if n == 1 {
		s.addValueForms(it)
	}
	if !it.known() && n > 2 {
		s.addInitials(it, tokens)
	}
	if listed("data value record entry", it.text) && listed("no without", s.beforeNames().text) {
		it.role, it.stems = present, nil // "no price data" says that it is missing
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

// entriesFor finds tokens in the lexicon as they are, or else in the singular, or else by their stems.
func (s *sentence) entriesFor(tokens []token, p phrase) []entry {
	k := key(tokens)
	entries := s.entries[k]
	if entries == nil {
		entries = s.entries[singular(k)]
	}
	if entries == nil && len(k) > 3 && p.role == 0 {
		entries = s.entries[stemKey(tokens)]
	}
	return entries
}

// isMeant keeps ordinary words from being taken for codes: "as" for a category AS, "a" for a column A.
func (s *sentence) isMeant(e entry, it *item, first, n int) bool {
	if n > 1 {
		return s.isPhraseMeant(e, it, first, n)
	}
	typed := s.text[it.from:it.to]
	exact := (typed == e.text && typed != it.text) || s.tokens[first].quoted
	isCode := e.isCode()
	switch {
	case grammar()[it.text].role&^(openClasses|missing|present|operators) != 0:
		opensSentence := first == 0 || listed(". ? !", s.word(first-1))
		inCapitals := len(typed) > 1 && typed == strings.ToUpper(typed)
		structural := it.is(given | stop | joiner | verbal | preposition | article | not | relative)
		mayBeContent := (e.name != nil || (e.value != nil && e.value.distance == 0 && !isCode)) && len(it.text) > 3
		endsClause := first+1 == len(s.tokens) || grammar()[s.word(first+1)].role&(stop|joiner|given) != 0
		if e.value != nil && e.value.isExact() && !isCode && endsClause && grammar()[s.word(first-1)].role&be != 0 {
			return !it.is(yes | no | not) // "the light is on"
		}
		return (exact && (!opensSentence || inCapitals)) || (mayBeContent && !structural && !it.is(yes|no))
	case e.value == nil || exact:
		return true
	case e.value.distance >= byFirstWords && len(e.value.column.Cells) > fewCategories:
		return typed != it.text
	}
	return !isCode || !it.known() || it.values != nil
}

func (s *sentence) isPhraseMeant(e entry, it *item, first, n int) bool {
	if s.word(first) == "no" && !listed("is =", s.word(first-1)) {
		// "No X" denies the column X, though another may have it as a value.
		rest := s.entries[key(s.tokens[first+1:first+n])]
		if slices.ContainsFunc(rest, func(e entry) bool { return e.name != nil }) {
			return false
		}
	}
	// "Check in" may spell checkin, but "C or" does not spell COR.
	opener, closer := grammar()[s.word(first)].role, grammar()[s.word(first+n-1)].role
	fuses := opener&^openClasses == 0 && closer&joiner == 0 && (closer&^openClasses == 0 || len(s.word(first)) > 2)
	parts := func(text string) int {
		return len(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" _-/", r) }))
	}
	typed := parts(s.text[it.from:it.to])
	return fuses || typed == parts(splitCamel(e.text)) || typed == parts(e.text) || opener&not != 0
}

func (it *item) addEntry(e entry) {
	switch {
	case e.name != nil:
		it.named, it.stems, it.denies = true, nil, false
		for _, s := range e.name {
			it.stems = append(it.stems, stem(s.word))
			it.lean = cmp.Or(it.lean, leanOfName(s.word, len(e.name)))
		}
		it.role &= openClasses | operators
	case e.value != nil:
		it.values = append(it.values, *e.value)
		it.role &= openClasses | missing | present | operators
	case e.term != "":
		it.term = cmp.Or(it.term, e.term)
	case e.unit != nil:
		it.unit = e.unit
	case e.subject:
		it.role |= noun
		it.ofTable = true
	default:
		it.skipped = e.skipped
	}
}

// leanOfName returns the lean that a word gives to a name of several words, as "late" does.
func leanOfName(word string, length int) string {
	if poles := words().poles[word]; length > 1 && len(poles) > 0 && poles[0].name == word {
		return poles[0].op
	}
	return ""
}

// closest keeps, in each column, the values that match best. A value typed with its own capitals is
// told from one that differs only in them.
func (s *sentence) closest(it *item, capitalsCount bool) []value {
	typed := s.text[it.from:it.to]
	distance := func(v value) int {
		if capitalsCount && typed != strings.ToLower(typed) && v.literal == predicate.Quote(typed) {
			return -1
		}
		return v.distance
	}
	var kept []value
	for _, v := range it.values {
		beats := func(o value) bool { return o.column == v.column && distance(o) < distance(v) }
		if !slices.ContainsFunc(it.values, beats) {
			kept = appendNew(kept, v)
		}
	}
	return kept
}

// beforeNames returns the item before the words of a column's name that end the items so far, if some do.
func (s *sentence) beforeNames() *item {
	i := len(s.items) - 1
	for s.at(i).stems != nil {
		i--
	}
	if i == len(s.items)-1 {
		return &item{}
	}
	return s.at(i)
}
