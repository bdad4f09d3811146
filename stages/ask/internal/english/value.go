package english

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/ask/internal/wordnet"
)

// bindValues makes conditions of terms, categories and the words for missing, yes and no. It goes from the
// right, so that "the type is X" claims its name before a word of that name can be taken for a value.
func (s *sentence) bindValues() error {
	for i := len(s.items) - 1; i >= 0; i-- {
		var err error
		s.splitLevel(i)
		switch it := s.at(i); {
		case it.used:
		case it.term != "":
			s.bindTerm(i)
		case s.isValue(i):
			err = s.bindList(i)
		case it.is(missing | present):
			s.bindMissing(i)
		case it.is(yes|no) && s.at(i+1).mention == nil:
			s.bindTruth(i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func columnsOf(values []value) (columns []*column) {
	for _, v := range values {
		columns = appendNew(columns, v.column)
	}
	return columns
}

// isValue reports whether an item that may be a value is one here.
func (s *sentence) isValue(i int) bool {
	it := s.at(i)
	if it.values == nil || it.used {
		return false
	}
	left := s.before(i)
	if left != nil && len(common(left.columns, columnsOf(it.values))) > 0 && !left.weak && left != it.mention {
		return true
	}
	if it.values[0].state != nil && it.mention != nil && left == nil && s.at(i+1).mention == nil {
		return false // "how long"
	}
	if m := it.mention; m != nil && (m.first < m.last ||
		(it.named && slices.ContainsFunc(best(m.columns, m.stems, nil), (*column).isFlag))) {
		return false
	}
	if (it.is(missing|present) && left != nil && !left.weak) || (it.named && s.listsColumns(i)) {
		return false
	}
	if it.named && len(common(s.columnsWith(it.stems), columnsOf(it.values))) > 0 {
		return !it.is(noun|measure) || it.values[0].distance == 0 // "survived", where that column is alive or dead
	}
	// A part of some name, or a word that means little, must be written as the value is.
	typed := s.text[it.from:it.to]
	return (!it.is(openClasses) && !it.named) ||
		(it.values[0].distance == 0 && (!it.is(noun|measure) || typed != it.text ||
			len(it.values[0].column.Cells) <= fewCategories))
}

// listsColumns reports whether item i is in a list of names that ends in a comparison, as in "G and A are zero".
func (s *sentence) listsColumns(i int) bool {
	for s.at(i).mention != nil && !s.at(i).used && s.at(s.at(i).mention.last+1).is(joiner) {
		i = s.skip(s.at(i).mention.last, 1, joiner)
		if c := s.conditionAt(i); c != nil {
			return c.comparison != nil && s.at(i).mention != nil
		}
	}
	return false
}

// bindList binds the list of values that ends at last: "red, green or blue".
func (s *sentence) bindList(last int) error {
	first, values, columns := last, s.at(last).values, columnsOf(s.at(last).values)
	for {
		previous := s.skip(first, -1, joiner|article)
		shared := common(columns, columnsOf(s.at(previous).values))
		if !s.between(previous, first, joiner) || len(shared) == 0 || s.at(previous).used {
			break
		}
		first, values, columns = previous, slices.Concat(s.at(previous).values, values), shared
	}
	columns, mentions := s.narrow(first, last, columns)
	if m := s.ownerOf(first, columns); mentions == nil && m != nil {
		columns, mentions = best(common(columns, m.columns), m.stems, nil), []*mention{m}
	}
	if mentions == nil {
		// A natural label means nothing without its column.
		values = filter(values, func(v value) bool { return v.state == nil && slices.Contains(columns, v.column) })
		if len(values) == 0 {
			return fault.NoAnswer("cannot tell which column %s is about; name the column, or give a number",
				s.quote(first, last))
		}
		columns = columnsOf(values)
	}
	columns, err := s.direct(first, last, columns)
	if err != nil {
		return err
	}
	values = filter(values, func(v value) bool { return slices.Contains(columns, v.column) })
	nearer := func(a, b value) int {
		return cmp.Or(a.unsaid-b.unsaid, min(a.distance, byOtherName)-min(b.distance, byOtherName))
	}
	nearest := slices.MinFunc(values, nearer)
	columns = columnsOf(filter(values, func(v value) bool { return nearer(v, nearest) == 0 }))
	c := &condition{column: s.chooseColumn(first, last, columns), anchor: first, last: last, isValue: true}
	for i := first; i <= last; i++ {
		tests, err := s.valueTests(i, c.column)
		if err != nil {
			return err
		}
		if tests != nil {
			c.parts = append(c.parts, c.column.anyOf(tests))
		}
		if m := s.at(i).mention; m != nil {
			m.used = true
		}
	}
	c.test = c.column.anyOf(c.parts)
	c.eachOf = s.between(first, last, and) && !s.between(first, last, not)
	c.isEvent = (s.at(first).word.Mostly(wordnet.Verb) && s.at(first).isParticiple()) ||
		(s.at(first).word.Is(wordnet.Event) && s.head == last+1)
	next := s.at(last + 1)
	inValue := next.is(verb) && !next.used && len(c.members) == 1 && strings.Contains(fold(c.members[0]), next.text)
	if inValue && next.mention != nil {
		mentions = append(mentions, next.mention)
	}
	if next.text == "bound" || inValue {
		c.isEvent = inValue // "rarely travel", for Travel_Rarely
		c.last++
	}
	s.addCondition(c, mentions...)
	return nil
}

// ownerOf returns the nearest mention, earlier in the clause, that tells which of several columns the value at i is
// in, as in "the father of the child is a teacher", or nil.
func (s *sentence) ownerOf(i int, columns []*column) *mention {
	for i--; len(columns) > 1 && !s.at(i).is(barrier|joiner|relative) && !s.at(i).used; i-- {
		if m := s.at(i).mention; m != nil && !m.used && (!m.weak || s.at(i).in("callings")) {
			if named := common(columns, m.columns); len(named) > 0 && !s.isMeasured(m) &&
				s.between(i, len(s.items), verbal) {
				return m
			}
			return nil
		}
	}
	return nil
}

// narrow keeps the columns that the words beside a list of values name.
func (s *sentence) narrow(first, last int, columns []*column) ([]*column, []*mention) {
	var mentions []*mention
	right, via := s.after(last)
	if via != "" || (right != nil && s.at(right.first).is(verb) && !s.at(right.first).named && right.weak &&
		!strings.HasSuffix(s.at(right.first).text, "ing")) {
		right = nil
	}
	for _, m := range []*mention{s.before(first), right} {
		if m == nil || (m.lean != "" && m.last < first && s.at(first).values[0].state == nil) {
			continue
		}
		if named := common(columns, m.columns); len(named) > 0 {
			mentions = append(mentions, m)
			// The words must name one of these, and not rather some other column.
			columns = named
		}
	}
	if mentions == nil {
		return columns, nil
	}
	return best(columns, stemsOf(mentions), nil), mentions
}

// direct applies "from" and "to" in a table that has both an origin and a destination.
func (s *sentence) direct(first, last int, columns []*column) ([]*column, error) {
	origins, destinations := s.origins, s.destinations
	if len(origins) == 0 || len(destinations) == 0 {
		return columns, nil
	}
	at := s.skip(first, -1, article|filler|not)
	word, earlier := s.at(at), s.at(at-1)
	if listed("at in", word.text) {
		word = earlier
	}
	wanted, other := origins, destinations
	switch {
	case s.at(last+1).text == "bound":
		wanted, other = destinations, origins
	case word.is(from), word.in("leaving"):
	case word.is(to) && !listed("belong belongs belonged assigned", earlier.text), word.in("arriving"):
		wanted, other = destinations, origins
	default:
		return columns, nil
	}
	if found := common(columns, wanted); len(found) > 0 {
		return found, nil
	}
	if word.is(to) || len(common(columns, other)) > 0 {
		return nil, fault.NoAnswer("%s is not a value of %s", s.quote(first, last), wanted[0].Name)
	}
	return columns, nil
}

// valueTests returns a test for each value of the column that item i names.
func (s *sentence) valueTests(i int, c *column) ([]test, error) {
	// A few categories that share a word are a family, as private schools are. Among many, it is chance.
	const family = 12
	var tests []test
	var literals []string
	values := filter(s.at(i).values, func(v value) bool { return v.column == c })
	for _, v := range values {
		if v.state != nil {
			s.assume("%s is taken to be %s", s.quote(i, i), v.state.note)
			tests = append(tests, c.within(v.state.span))
		} else if !slices.Contains(literals, v.literal) {
			tests, literals = append(tests, c.oneOf(v.literal)), append(literals, v.literal)
		}
	}
	if len(literals) > 1 {
		if values[0].distance >= byFirstWords && len(c.categories) > family {
			return nil, fault.NoAnswer("%s could be %s in %s; give the whole name", s.quote(i, i),
				strings.Join(literals[:min(len(literals), 6)], " or "), c.Name)
		}
		s.assume("%s is taken to be any of %s", s.quote(i, i), strings.Join(literals, ", "))
	}
	return tests, nil
}

func (s *sentence) bindMissing(i int) {
	m := s.before(i)
	if right, via := s.after(i); right != nil && via == "" && (m == nil || m.weak) {
		m = right
	} else if s.at(i+1).is(article|filler) && s.at(i).is(missing) && s.at(i+2).mention != nil { // "is missing its age"
		m = s.at(i + 2).mention
	}
	if owned := s.owned(i); owned != nil && (m == nil || m.weak) {
		m = owned[0]
	}
	if m == nil || m.used || m == s.at(i).mention {
		return
	}
	columns := best(m.columns, m.stems, nil)
	if m.weak && len(columns[0].fit(m.stems, nil).missing) > 0 {
		return
	}
	if s.at(i).is(present) && s.measured == nil && !s.asks(rating|count|exists) && s.at(i+1).is(stop) {
		return
	}
	c := s.chooseColumn(m.first, m.last, columns)
	t := c.isNull()
	if s.at(i).text == "absent" && c.isFlag() {
		t = c.truth().negated()
	}
	if s.at(i).is(present) {
		if c.isFlag() || (c.low == 0 && s.at(i).is(occur)) {
			s.at(i).role |= filler // "rain is recorded" says that there was some
			return
		}
		t = t.negated()
	}
	s.addCondition(&condition{test: t, column: c, anchor: i}, m)
}

// splitLevel takes "long" out of the mention "long waiting time", once no comparison has claimed it.
func (s *sentence) splitLevel(i int) {
	it, m := s.at(i), s.at(i).mention
	if m == nil || m.used || m.first != i || m.last == i || len(it.stems) >= len(m.stems) {
		return
	}
	// A category that only hints at its column's name is split off too: "an old battery", where that is battery_age.
	describes := func(v value) bool {
		return v.state != nil || (v.isExact() && slices.Contains(m.columns, v.column) && !v.column.says(it.text))
	}
	if !slices.ContainsFunc(it.values, describes) {
		return
	}
	m.first, m.stems = i+1, m.stems[len(it.stems):]
	it.mention = nil
	m.columns = s.columnsWith(m.stems)
}

// bindTerm makes a condition of a term, unless it is part of a phrase about some other column: a term
// "late" for payments says nothing of "ships late".
func (s *sentence) bindTerm(i int) {
	it := s.at(i)
	var mentions []*mention
	if m := it.mention; m != nil {
		inTerm := func(c *column) bool { return strings.Contains(strings.ToLower(it.term), strings.ToLower(c.Name)) }
		if m.first < m.last && !slices.ContainsFunc(best(m.columns, m.stems, nil), inTerm) {
			return
		}
		mentions = append(mentions, m)
	}
	t := negatable(it.term)
	if listed(strings.ToLower(it.term), "or") {
		t.sql = "(" + it.term + ")"
	}
	s.addCondition(&condition{test: t, anchor: i, isEvent: true}, mentions...)
}
