package english

import "slices"

// A mention is a run of words that are all in the names of some columns.
type mention struct {
	first, last int
	stems       []string
	columns     []*column
	lean        string
	// weak is set if its words could all be there without meaning a column: "orders", "leaves".
	weak bool
	used bool
}

// columnsWith lists the columns whose names have all the stems.
func (l *lexicon) columnsWith(stems []string) []*column {
	return filter(l.columns, func(c *column) bool {
		return !slices.ContainsFunc(stems, func(root string) bool { return !slices.Contains(l.byStem[root], c) })
	})
}

func (s *sentence) findMentions() error {
	var open *mention
	for i, it := range s.items {
		if i == s.head || (it.stems == nil && !it.is(measure|ratio)) {
			if !s.bridges(i) {
				open = nil
			}
			continue
		}
		if open == nil || !s.extend(open, i) {
			open = nil
			if it.stems == nil {
				continue
			}
			open = &mention{first: i, stems: it.stems, columns: s.columnsWith(it.stems), weak: true}
		}
		open.last, it.mention = i, open
		open.lean = max(open.lean, it.lean)
		open.weak = open.weak && it.is(openClasses|missing|present) && (!it.named || len(it.stems) == 1)
	}
	return nil
}

// bridges reports whether item i may stand between the words of one name: "time in the air".
func (s *sentence) bridges(i int) bool {
	it := s.at(i)
	if it.is(and | or) {
		// Two words of one name, as in siblings_spouses, unless either names a column by itself.
		alone := func(side *item) bool {
			return slices.ContainsFunc(s.columnsWith(side.stems), func(c *column) bool {
				return c.isWhollyNamed(side.stems)
			})
		}
		left, right := s.at(i-1), s.at(i+1)
		return s.continuesName(i-1, i+1) && !alone(left) && !alone(right) && left.values == nil &&
			right.values == nil && !right.is(verb)
	}
	return listed("of the in to per on at upon", it.text) || (it.text == "a" && s.at(i+1).unit != nil)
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
	repeats := i > m.last+1 && len(both) > 0 && both[0].fit(stems, nil).matched == both[0].fit(m.stems, nil).matched
	if it.stems != nil && len(both) > 0 && !repeats &&
		(!it.is(noun) || m.lean != "" || i > m.last+1 || slices.ContainsFunc(both, endsName)) {
		// A row's noun, or a value, joins only a name that it completes: "order date", but not "orders placed".
		loose := (last.is(noun) && m.first == m.last) || it.is(noun) || last.values != nil || it.values != nil ||
			(i > m.last+1 && it.is(verb) && !last.is(verb))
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
	return i == m.last+1 && (!m.weak || (last.named && !last.is(verb))) &&
		((it.is(measure) && !it.named) || (it.is(ratio) && slices.ContainsFunc(m.columns, isRate)))
}

// links may stand between a column's name and what is said of it.
const links = filler | article | be | auxiliary | have | preposition | not | measure | relative | verb

// before returns the unused mention that item i is said of: "the price is not over 5".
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
		} else if (!it.is(links) && it.text != ":") || it.is(noun|given) || it.text == "with" {
			break
		}
	}
	return weak
}

// after returns the unused mention that follows item i, and the preposition between them if there is one.
func (s *sentence) after(i int) (m *mention, via string) {
	next := i + 1
	if it := s.at(next); it.mention == nil &&
		(listed("of in on at from upon per for during a", it.text) || it.is(measure)) {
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

// isNoun reports whether a mention is only a word for a row.
func (s *sentence) isNoun(m *mention) bool { return m.first == m.last && s.at(m.first).is(noun) }

// owned lists the unused mentions, earlier in the clause of item i, that a phrase parts from their verb:
// "the price of a new car is".
func (s *sentence) owned(i int) (all []*mention) {
	for j := i - 1; j >= 0 && !s.at(j).is(barrier|joiner); j-- {
		if m := s.at(j).mention; m != nil && !m.used && !m.weak && m.last == j && s.at(j+1).is(preposition) &&
			!s.isMeasured(m) {
			all = append(all, m)
		}
	}
	return all
}
