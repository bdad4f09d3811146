package english

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// A name is one way to call a column: its own name, its description or a synonym.
type name []slot

// A slot is one word of a name.
type slot struct {
	word string
	// fits says how well each stem stands for the word.
	fits     map[string]int
	optional bool
}

// How well a word stands for another.
const (
	hinted     = iota + 1 // a synonym
	derived               // "death" for "die"
	spelledOut            // "quantity" for "qty"
	same
)

// spellings lists the texts that name the column.
func (c *column) spellings() []string {
	own := splitCamel(c.Name)
	expanded := tokenize(own)
	if whole := tokenize(c.Name); len(whole) == 1 && words().long[whole[0].text] != nil {
		expanded = whole
	}
	for i, t := range expanded {
		denies := t.text == "no" && i+1 < len(expanded) && expanded[i+1].text != "of"
		if long := words().long[t.text]; long != nil && !denies {
			expanded[i].text = long[0]
		} else {
			expanded[i].text = splitCompound(t.text)
		}
	}
	description, _, _ := strings.Cut(c.Description, "(")
	all := []string{own, spaced(expanded), description}
	if strings.Contains(own, "+/-") {
		all = append(all, strings.ReplaceAll(own, "+/-", " plus minus"), strings.ReplaceAll(own, "+/-", " plus/minus"))
	}
	return append(all, c.Synonyms...)
}

func isEnglish(text string) bool { return len(wordnet.Look(text).Parts) > 0 }

// splitCompound parts what is no English word into two, if it ends in one: "firstname", "pclass".
func splitCompound(text string) string {
	const shortest = 4
	if len(text) <= shortest || isEnglish(text) {
		return text
	}
	split := text
	for at := len(text) - shortest; at > 0; at-- {
		start, end := text[:at], text[at:]
		if !isEnglish(end) {
			continue
		}
		if len(start) > 2 && isEnglish(start) {
			return start + " " + end
		}
		split = start + " " + end
	}
	return split
}

func newName(text string) name {
	var n name
	tokens := tokenize(text)
	for i, t := range tokens {
		last := i == len(tokens)-1
		isUnit := i > 0 && last && units()[t.text] != nil && !listed("month year day hour week", t.text)
		isInitial := len(t.text) == 1 && t.isWord() && !last
		idle := slices.Contains(set("optional"), t.text) && (t.text != "a" || !last) &&
			(t.text != "no" || last || tokens[i+1].text == "of")
		idle = idle || (grammar()[t.text].role&(auxiliary|be|have|filler|relative) != 0 && len(t.text) > 1 &&
			i+1 < len(tokens) && len(tokens) > 2)
		optional := idle || isUnit || isInitial || listed(", . ; : ( ) ?", t.text)
		n = append(n, slot{word: t.text, fits: fitsOf(t.text), optional: optional})
	}
	if !slices.ContainsFunc(n, func(s slot) bool { return !s.optional }) {
		for i := range n {
			n[i].optional = false
		}
	}
	return n
}

// fitsOf finds the stems that may stand for a word of a name.
func fitsOf(text string) map[string]int {
	fits := map[string]int{}
	add := func(strength int, words ...string) {
		for _, word := range words {
			fits[stem(word)] = max(fits[stem(word)], strength)
		}
	}
	add(same, text)
	forms := append([]string{text}, filter(words().long[text], func(long string) bool {
		return !strings.Contains(long, " ")
	})...)
	add(spelledOut, forms...)
	for _, form := range forms {
		add(hinted, words().related[stem(form)]...)
		if len(form) < 3 || grammar()[form].role&^(openClasses|operators) != 0 {
			continue
		}
		word := wordnet.Look(form)
		add(derived, word.Lemmas...)
		add(derived, filter(word.Kin, func(kin string) bool {
			return !isIn(kin, wordnet.Word{}, "people", "callings")
		})...)
		if word.Mostly(wordnet.Noun) {
			add(hinted, filter(word.Synonyms, func(synonym string) bool { return grammar()[synonym].role == 0 })...)
		}
	}
	return fits
}

// says reports whether a word of the list, which has spaces between, is in one of the column's names.
func (c *column) says(list string) bool { return c.saysAny(strings.Fields(list)) }

func (c *column) saysAny(words []string) bool {
	return slices.ContainsFunc(c.names, func(n name) bool { return n.says(words) })
}

// says reports whether one of the words is in the name, perhaps shortened.
func (n name) says(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		root := stem(word)
		return slices.ContainsFunc(n, func(s slot) bool { return s.fits[root] >= spelledOut })
	})
}

// isHintedAt reports whether the stems fit a word that a name of the column needs, unlike "number" in num_doors.
func (c *column) isHintedAt(stems []string) bool {
	return slices.ContainsFunc(c.names, func(n name) bool {
		return name(filter(n, func(s slot) bool { return !s.optional })).slotOf(stems) >= 0
	})
}

// slotOf returns the index of the first word of the name that one of the stems fits, or -1.
func (n name) slotOf(stems []string) int {
	return slices.IndexFunc(n, func(s slot) bool {
		return slices.ContainsFunc(stems, func(root string) bool { return s.fits[root] > 0 })
	})
}

// isWhollyNamed reports whether the stems leave out no word that one of the column's names needs.
func (c *column) isWhollyNamed(stems []string) bool {
	f := c.fit(stems, nil)
	return f.matched > 0 && len(f.missing) == 0
}

// A fit says how well some words name a column.
type fit struct {
	// missing are the words of its name that were not said.
	missing []string
	// matched counts the words of the name that were said, and strength adds up how exactly.
	matched, strength int
}

// fit returns the best fit among the column's names. The cues fill slots, but need not.
func (c *column) fit(stems, cues []string) fit {
	var best fit
	for i, n := range c.names {
		var f fit
		for _, s := range n {
			strength := 0
			for _, root := range stems {
				strength = max(strength, s.fits[root])
			}
			f.strength += strength
			switch {
			case strength > 0:
				f.matched++
			case !s.optional && !slices.ContainsFunc(cues, func(cue string) bool { return s.fits[cue] > 0 }):
				f.missing = append(f.missing, stem(s.word))
			}
		}
		said := func(f fit) bool { return f.matched > 0 }
		if i == 0 || (said(f) && !said(best)) || (said(f) == said(best) &&
			(len(f.missing) < len(best.missing) ||
				(len(f.missing) == len(best.missing) && f.strength > best.strength))) {
			best = f
		}
	}
	return best
}

// beats reports whether f leaves out only part of what g does, or is as whole and more exact.
func (f fit) beats(g fit) bool {
	if len(f.missing) == 0 && len(g.missing) == 0 {
		return f.strength > g.strength
	}
	return len(f.missing) < len(g.missing) &&
		!slices.ContainsFunc(f.missing, func(word string) bool { return !slices.Contains(g.missing, word) })
}

// best keeps the columns that no other beats.
func best(columns []*column, stems, cues []string) []*column {
	fits := make(map[*column]fit, len(columns))
	for _, c := range columns {
		fits[c] = c.fit(stems, cues)
	}
	return filter(columns, func(c *column) bool {
		return !slices.ContainsFunc(columns, func(other *column) bool { return fits[other].beats(fits[c]) })
	})
}
