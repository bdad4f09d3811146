package english

import (
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

const (
	// longestName is the most tokens of a name or a value that are matched.
	longestName = 16
	// maxPartial is the most categories that a column may have and still be known by parts of their names.
	maxPartial = 300
	// fewCategories is the most among which any part of a name, in any letter case, is distinctive.
	fewCategories = 30
)

// A lexicon holds the words of one table.
type lexicon struct {
	columns []*column
	// entries is keyed by key.
	entries map[string][]entry
	// byStem lists the columns with a name that each stem fits.
	byStem map[string][]*column
	// spellings holds the words that a typo may be mended to.
	spellings map[string]bool
	subject   string
	// title has the stems of the table's name, and identified those of the things that a skipped column names one by
	// one, as customer_id does.
	title, identified map[string]bool
	// clipped has the words of the columns' names that are no English words, and may be the start of one.
	clipped map[string]bool
	// contractions lists the categories, among few, that are a word without its vowels.
	contractions []string
	// origins and destinations are the columns that "from" and "to" point to.
	origins, destinations []*column
	// hasCallings is set if a column could tell one kind of person from another.
	// hasKinds is the same for things.
	hasCallings, hasKinds bool
	// longest is the most tokens worth looking up.
	longest int
}

// An entry is a phrase with one meaning: a column's name, a value, a unit, a term, the subject or a skipped column.
type entry struct {
	text    string
	name    name
	value   *value
	term    string
	unit    *unit
	subject bool
	skipped error
}

// isCode reports whether an entry is a few capitals that may spell a word by chance, as AS and MAY do. OWN beside
// MORTGAGE is a word.
func (e entry) isCode() bool {
	short := len(e.text) <= 3 && e.text == strings.ToUpper(e.text) && !isDigits(e.text)
	return short && (e.value == nil || !e.value.column.inCapitals)
}

// A value is a category, a labelled number, or the range that a vague word stands for.
type value struct {
	column  *column
	literal string
	state   *stretch
	// distance is 0 for the value's own name or label, and more for a looser match.
	distance int
	// unsaid counts the words of its name that a partial match leaves out.
	unsaid int
}

func (v value) isExact() bool { return v.distance == 0 && v.state == nil }

const (
	byOtherName = iota + 1
	byFirstWords
	byOtherWords
)

func newLexicon(t Table) *lexicon {
	l := &lexicon{
		entries: map[string][]entry{}, byStem: map[string][]*column{}, spellings: map[string]bool{},
		title: map[string]bool{}, identified: map[string]bool{}, clipped: map[string]bool{},
		subject: fold(t.Subject), longest: longestPhrase,
	}
	l.addTitle(t)
	for _, v := range t.Variables {
		l.columns = append(l.columns, newColumn(v))
	}
	l.completeClipped()
	for _, c := range l.columns {
		l.addNames(c)
		l.addValues(c)
		l.addLevels(c, t.ExactLabels)
		l.addUnit(c)
		l.hasCallings = l.hasCallings || (c.Kind == arrowbn.Text && len(c.names) > 0 &&
			c.names[0][:1].says(set("calling columns")))
		l.hasKinds = l.hasKinds || (c.Kind == arrowbn.Text && c.saysAny(set("kind columns")))
	}
	l.origins = filter(l.columns, func(c *column) bool { return c.saysAny(set("origins")) })
	l.destinations = filter(l.columns, func(c *column) bool {
		return c.saysAny(set("destinations")) || strings.HasPrefix(c.Name, "to_")
	})
	for _, term := range slices.Sorted(maps.Keys(t.Terms)) {
		l.add(term, entry{term: t.Terms[term]})
		for _, other := range words().valueNames[key(tokenize(term))] {
			if t.Terms[other] == "" {
				l.add(other, entry{term: t.Terms[term]})
			}
		}
	}
	for name, refusal := range t.Skipped {
		l.add(name, entry{skipped: refusal})
	}
	for _, word := range slices.Concat(set("spelled"), strings.Fields(monthNames+" "+dayNames)) {
		l.spellings[word] = true
	}
	return l
}

// addTitle enters the words that hold for every row.
func (l *lexicon) addTitle(t Table) {
	for _, token := range tokenize(splitCamel(t.Name)) {
		if len(token.text) > 2 && token.isWord() {
			l.title[token.root] = true
			for _, kin := range wordnet.Look(token.text).Kin {
				l.title[stem(kin)] = true
			}
		}
	}
	for name := range t.Skipped {
		if tokens := tokenize(splitCamel(name)); len(tokens) == 2 && listed("id name number key", tokens[1].text) {
			l.identified[tokens[0].root] = true
		}
	}
	for _, text := range append(slices.Clone(t.Constants), t.Subject) {
		if len(text) > 2 && !strings.ContainsAny(text, "0123456789") && grammar()[fold(text)].role&^noun == 0 {
			l.add(text, entry{subject: true})
		}
	}
}

// completeClipped finds the words of names that are cut short, and lets the whole words that other names have stand
// for them.
func (l *lexicon) completeClipped() {
	var slots []slot
	whole := map[string]bool{}
	for _, c := range l.columns {
		for _, s := range slices.Concat(c.names...) {
			switch {
			case len(s.word) <= 2 || grammar()[s.word].role != 0 || words().long[s.word] != nil:
			case isEnglish(s.word):
				for root := range s.fits {
					whole[root] = true
				}
			default:
				l.clipped[s.word] = true
				slots = append(slots, s)
			}
		}
	}
	for _, s := range slots {
		for root := range whole {
			if strings.HasPrefix(root, s.word) {
				s.fits[root] = max(s.fits[root], spelledOut)
			}
		}
	}
}

func (l *lexicon) add(text string, e entry) {
	tokens := tokenize(text)
	if len(tokens) == 0 || len(tokens) > longestName {
		return
	}
	e.text, l.longest = text, max(l.longest, len(tokens)+1)
	l.entries[key(tokens)] = append(l.entries[key(tokens)], e)
	if e.name == nil {
		if k := stemKey(tokens); e.value == nil || e.value.distance == 0 ||
			(e.value.unsaid > 0 && e.value.column.hasFewValues()) {
			l.entries[k] = append(l.entries[k], e)
		}
	}
	for _, t := range tokens {
		l.spellings[t.text] = true
	}
}

// stemKey is the key of the tokens' stems, marked so that it meets no plain key.
func stemKey(tokens []token) string {
	stems := slices.Clone(tokens)
	for i, t := range stems {
		stems[i].text = t.root
	}
	return "\x00" + key(stems)
}

func (l *lexicon) addNames(c *column) {
	for _, n := range c.names {
		var parts []string
		for _, s := range n {
			parts = append(parts, s.word)
			for root := range s.fits {
				if !slices.Contains(l.byStem[root], c) {
					l.byStem[root] = append(l.byStem[root], c)
				}
			}
			for _, word := range words().related[stem(s.word)] {
				l.spellings[word] = true
			}
		}
		text := strings.Join(parts, " ")
		if key(tokenize(c.Name)) == key(tokenize(text)) {
			text = c.Name
		}
		l.add(text, entry{name: n})
	}
}

func (l *lexicon) addValues(c *column) {
	if c.ordinals != nil {
		return // its months or weekdays are operands
	}
	categories := c.categories
	for _, text := range categories {
		literal := predicate.Quote(text)
		onlyTruth := len(text) == 1 || listed("yes no true false", strings.ToLower(text))
		if onlyTruth && (slices.Contains(c.yes, literal) || slices.Contains(c.no, literal)) {
			continue
		}
		l.addValue(text, value{column: c, literal: literal}, len(categories))
		if code := fold(text); c.hasFewValues() && len(code) > 3 && !strings.ContainsAny(code, "aeiou ") {
			l.contractions = append(l.contractions, code)
		}
		other := ""
		if c.says("sex gender") {
			other = map[string]string{"f": "female", "m": "male"}[strings.ToLower(text)]
		} else if c.says("state") {
			other = words().state[text]
		}
		l.addValue(other, value{column: c, literal: literal, distance: byOtherName}, maxPartial+1)
	}
	for _, raw := range slices.Sorted(maps.Keys(c.Labels)) {
		for label := range strings.SplitSeq(c.Labels[raw], " / ") {
			l.addValue(label, value{column: c, literal: c.rawLiteral(raw)}, len(c.Labels))
		}
	}
}

// addValue enters a value under its text, its other names, and, among few enough others, parts of its text.
func (l *lexicon) addValue(text string, v value, among int) {
	at := func(distance int) entry {
		v := v
		v.distance = max(v.distance, distance)
		return entry{value: &v}
	}
	l.add(text, at(0))
	tokens := tokenize(text)
	for _, other := range words().valueNames[key(tokens)] {
		l.add(other, at(byOtherName))
	}
	if hedge, rest, found := strings.Cut(text, " "); found && listed("extremely very quite fairly slightly", hedge) {
		for _, h := range append([]string{hedge}, words().valueNames[hedge]...) {
			for _, other := range words().valueNames[rest] {
				l.add(h+" "+other, at(byOtherName))
			}
		}
	}
	if among > maxPartial || len(tokens) > longestName {
		return
	}
	for first := range tokens {
		for last := first; last < len(tokens) && last-first < len(tokens)-1; last++ {
			part := tokens[first : last+1]
			if !isDistinctive(part) || (first > 0 &&
				(among > fewCategories || grammar()[tokens[first-1].text].role&not != 0)) {
				continue
			}
			e := at(min(byFirstWords+first, byOtherWords))
			e.value.unsaid = len(tokens) - len(part)
			l.add(text[part[0].from:part[len(part)-1].to], e)
			for _, other := range words().valueNames[key(part)] {
				if len(part) > 1 {
					l.add(other, e)
				}
			}
		}
	}
}

// isDistinctive reports whether part of a category's name could be meant as that category.
func isDistinctive(part []token) bool {
	last := part[len(part)-1]
	if !part[0].isWord() || !last.isWord() || (len(last.text) < 3 && len(part) == 1) ||
		grammar()[last.text].role != 0 || part[0].text == "no" {
		return false
	}
	return slices.ContainsFunc(part, func(t token) bool {
		_, isNumber := numberWords()[t.text]
		return t.isWord() && !isNumber && grammar()[t.text].role == 0 && units()[t.text] == nil &&
			(len(part) > 1 || !isCommonWord(t.text))
	})
}

// addUnit enters a column's unit if it is no common one, such as "mg/dL". It converts to nothing.
func (l *lexicon) addUnit(c *column) {
	if c.unit != nil || !c.isNumeric() || key(tokenize(c.Unit)) == "" {
		return
	}
	c.dimension = dimension(c.Unit)
	for _, other := range l.columns {
		if other.Unit == c.Unit && other.unit != nil {
			c.unit = other.unit
			return
		}
	}
	c.unit = &unit{names: strings.Join(strings.Fields(c.Unit), "_"), dimension: c.dimension}
	l.add(c.Unit, entry{unit: c.unit})
}
