package english

import (
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// A mention is a run of words that are all in the names of some columns.
type mention struct {
	first, last int
	stems       []string
	columns     []*column
	lean        string
	// weak is set if its words could all be there without meaning a column: "flights", "leaves".
	weak bool
	used bool
}

// columnsWith lists the columns whose names have all the stems.
func (l *lexicon) columnsWith(stems []string) []*column {
	return filter(l.columns, func(c *column) bool {
		return !slices.ContainsFunc(stems, func(root string) bool { return !slices.Contains(l.byStem[root], c) })
	})
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !keep(x) })
}

func (s *sentence) findMentions() error {
	var open *mention
	for i, it := range s.items {
		if i == s.head || it.stems == nil && !it.is(measure|ratio) {
			if !listed("of the in to per", it.text) && (it.text != "a" || s.at(i+1).unit == nil) && (open == nil || !slices.Contains(open.stems, "delay") || !listed("on at upon", it.text)) {
				open = nil
			}
			continue
		}
		if open == nil || !s.extend(open, i) {
			if open = nil; it.stems == nil {
				continue
			}
			open = &mention{first: i, stems: it.stems, columns: s.columnsWith(it.stems), weak: true}
		}
		open.last, it.mention = i, open
		open.lean = max(open.lean, it.lean)
		open.weak = open.weak && it.is(openClasses|missing|present) && (!it.named || len(it.stems) == 1)
	}
	if s.at(s.head).is(spread) {
		return s.findSpread()
	}
	return nil
}

// extend adds item i to a mention, if some column has all their words or the item adds no meaning.
func (s *sentence) extend(m *mention, i int) bool {
	it, last := s.at(i), s.at(m.last)
	stems := slices.Concat(m.stems, it.stems)
	both := s.columnsWith(stems)
	endsName := func(c *column) bool {
		return slices.ContainsFunc(c.names, func(n name) bool {
			end := len(n) - 1
			for end > 0 && n[end].optional && n[end].fits[it.stems[0]] == 0 {
				end--
			}
			return n[end].fits[it.stems[0]] > 0
		})
	}
	if it.stems != nil && len(both) > 0 && (!it.is(noun) || m.lean != "" || i > m.last+1 || slices.ContainsFunc(both, endsName)) {
		// A row's noun, or a value, joins only a name that it completes: "flight time", but not "flights flown".
		loose := last.is(noun) && m.first == m.last || it.is(noun) || last.values != nil || it.values != nil || i > m.last+1 && it.is(verb) && !last.is(verb)
		if !loose || slices.ContainsFunc(both, func(c *column) bool {
			f := c.fit(stems, nil)
			return f.matched > 1 && (len(f.missing) == 0 || !it.is(verb))
		}) {
			m.stems, m.columns = stems, both
			return true
		}
	}
	isRate := func(c *column) bool {
		return c.low >= 0 && c.high <= 100 && (c.dimension == "" || c.dimension == proportion)
	}
	return i == m.last+1 && !m.weak && (it.is(measure) && !it.named || it.is(ratio) && slices.ContainsFunc(m.columns, isRate))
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
		if i == 0 || said(f) && !said(best) || said(f) == said(best) &&
			(len(f.missing) < len(best.missing) || len(f.missing) == len(best.missing) && f.strength > best.strength) {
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
	return len(f.missing) < len(g.missing) && !slices.ContainsFunc(f.missing, func(word string) bool { return !slices.Contains(g.missing, word) })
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

func (s *sentence) ambiguous(first, last int, columns []*column) error {
	const few = 6
	var names []string
	for _, c := range columns[:min(few, len(columns))] {
		names = append(names, c.Name)
	}
	if len(columns) > few {
		names = append(names, "another")
	}
	return fault.NoAnswer("%s could be about %s; name the column", s.quote(first, last), strings.Join(names, " or "))
}

// links may stand between a column's name and what is said of it.
const links = filler | article | be | auxiliary | have | preposition | not | measure | relative | verb

// before returns the unused mention that item i is said of: "the delay is not over 5".
func (s *sentence) before(i int) *mention {
	var weak *mention
	for i--; i >= 0 && !s.at(i).used && i != s.head; i-- {
		it := s.at(i)
		if m := it.mention; m != nil {
			if !m.weak {
				return m
			}
			if weak == nil {
				weak = m
			}
			if i = m.first; s.at(m.last).is(noun) || s.at(m.last).named {
				break
			}
		} else if !it.is(links) && it.text != ":" || it.is(noun|given) || it.text == "with" {
			break
		}
	}
	return weak
}

// after returns the unused mention that follows item i, and the preposition between them if there is one.
func (s *sentence) after(i int) (m *mention, via string) {
	next := i + 1
	if it := s.at(next); it.mention == nil && (listed("of in on at from upon per for during a", it.text) || it.is(measure)) {
		next, via = s.skip(next, 1, article), it.text
		if it.is(measure) {
			via = "of"
		}
	}
	if m = s.at(next).mention; m == nil || m.used || m.first != next {
		return nil, ""
	}
	return m, via
}

func (s *sentence) use(m *mention) {
	m.used = true
	for i := m.first; i <= m.last; i++ {
		s.at(i).used = true
	}
}

// findSpread finds the column in "the distribution of X" and "which X is most likely".
func (s *sentence) findSpread() error {
	var m *mention
	for i, it := range s.items[:s.head] {
		if listed("which what how", it.text) && s.at(s.skip(i, 1, be|article)).mention != nil {
			m = s.at(s.skip(i, 1, be|article)).mention
		}
	}
	for i := s.head + 1; m == nil && (s.at(i).mention != nil || s.at(i).is(article|measure) || s.at(i).text == "of"); i++ {
		if !s.at(i).is(noun) || s.at(i+1).mention == nil || s.at(i+1).mention == s.at(i).mention {
			m = s.at(i).mention
		}
	}
	if m == nil {
		m = s.at(s.head - 1).mention
	}
	if m == nil {
		return fault.NoAnswer("%s needs a column, as in \"the distribution of COLUMN\"", s.quote(s.head, s.head))
	}
	columns := best(m.columns, m.stems, nil)
	if len(columns) != 1 {
		return s.ambiguous(m.first, m.last, columns)
	}
	s.spread = columns[0]
	s.use(m)
	return nil
}

// isNoun reports whether a mention is only a word for a row.
func (s *sentence) isNoun(m *mention) bool { return m.first == m.last && s.at(m.first).is(noun) }

// owned lists the unused mentions, earlier in the clause of item i, that a phrase parts from their verb:
// "the fare of a first-class passenger is".
func (s *sentence) owned(i int) (all []*mention) {
	for j := i - 1; j >= 0 && !s.at(j).is(barrier|joiner); j-- {
		if m := s.at(j).mention; m != nil && !m.used && !m.weak && m.last == j && s.at(j+1).is(preposition) {
			all = append(all, m)
		}
	}
	return all
}
