package english

import (
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/predicate"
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
	title     string // the words of the table's name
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

// A value is a category, a labelled number, or a state by its natural label.
type value struct {
	column  *column
	literal string
	state   *arrowbn.State
	// distance is 0 for the value's own name or label, and more for a looser match.
	distance int
	// unsaid counts the words of its name that a partial match leaves out.
	unsaid int
}

const (
	byOtherName = iota + 1
	byFirstWords
	byOtherWords
)

func newLexicon(t Table) *lexicon {
	l := &lexicon{entries: map[string][]entry{}, byStem: map[string][]*column{}, spellings: map[string]bool{}, subject: fold(t.Subject), longest: longestPhrase}
	l.title = spaced(tokenize(splitCamel(t.Name)))
	for _, v := range t.Variables {
		c := newColumn(v)
		l.columns = append(l.columns, c)
		l.addNames(c)
		l.addValues(c)
		l.addUnit(c)
	}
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
	l.add(t.Subject, entry{subject: true})
	for word := range strings.FieldsSeq(`probability likelihood chance chances likely probable percentage percent fraction proportion
		distribution between greater given assuming minutes hours miles missing exceeds ` + monthNames + " " + dayNames) {
		l.spellings[word] = true
	}
	return l
}

func (l *lexicon) add(text string, e entry) {
	tokens := tokenize(text)
	if len(tokens) == 0 || len(tokens) > longestName {
		return
	}
	e.text, l.longest = text, max(l.longest, len(tokens)+1)
	l.entries[key(tokens)] = append(l.entries[key(tokens)], e)
	if e.name == nil {
		if k := stemKey(tokens); e.value == nil || e.value.distance == 0 {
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
	categories := Categories(c.Variable)
	for _, text := range categories {
		literal := predicate.Quote(text)
		if slices.Contains(c.yes, literal) || slices.Contains(c.no, literal) && !strings.EqualFold(text, "none") {
			continue
		}
		l.addValue(text, value{column: c, literal: literal}, len(categories))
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
	for i, state := range c.States {
		natural, _, _ := strings.Cut(state.Natural, " (") // states may share a label: "high (1 of 2)"
		if (c.isNumeric() || c.isDated()) && !c.isFlag() && len(c.Labels) == 0 && !state.Null && !strings.ContainsAny(natural, "0123456789") {
			l.addValue(natural, value{column: c, state: &c.States[i]}, maxPartial+1)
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
			if !isDistinctive(part) || first > 0 && (among > fewCategories || grammar()[tokens[first-1].text].role&not != 0) {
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
	if !part[0].isWord() || !last.isWord() || len(last.text) < 3 && len(part) == 1 || grammar()[last.text].role != 0 || part[0].text == "no" {
		return false
	}
	return slices.ContainsFunc(part, func(t token) bool {
		_, isNumber := numberWords()[t.text]
		return t.isWord() && !isNumber && grammar()[t.text].role == 0 && !isVerb(t.text) && nounKinds()[singular(t.text)] == 0 && units()[t.text] == nil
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
