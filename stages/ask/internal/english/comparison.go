package english

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A comparison is a test that still lacks its column: "between 10 and 30 minutes".
type comparison struct {
	bounds []bound
	// either joins the bounds with OR.
	either bool
	// eachOf is set if they are values that "and" joins.
	eachOf bool
	// cues are stems that hint at the column: of a unit, or of a comparative.
	cues []string
	// firm is a cue that the column must fit: nothing but an age is "older".
	firm string
	// isVerb is set for "exceeds" and the like.
	isVerb bool
}

// A bound is an operator and its operand, or "between" and two.
type bound struct {
	op        string
	low, high *operand
}

func (c *comparison) first() *operand { return c.bounds[0].low }

func (c *comparison) isEquality() bool {
	return !slices.ContainsFunc(c.bounds, func(b bound) bool { return b.op != "=" && b.op != "<>" })
}

func (c *comparison) hint(it *item) {
	if it.cue != "" {
		c.cues = append(c.cues, stem(it.cue))
	}
	if it.cue != "" && !listed("long far", it.cue) {
		c.firm = stem(it.cue)
	}
}

func against(op string, x float64) *comparison {
	return &comparison{bounds: []bound{{op: op, low: &operand{number: x}}}}
}

// findComparisons replaces each operand, with the words around it that compare, by one item.
func (s *sentence) findComparisons() {
	s.splitDays()
	for i := 0; i < len(s.items); i++ {
		c, end := s.readComparison(i)
		if c == nil {
			continue
		}
		it := &item{text: s.at(i).text, from: s.at(i).from, to: s.at(end - 1).to, comparison: c}
		if end == i+1 {
			it.values = s.at(i).values
		} else {
			it.values = s.bracket(c)
		}
		s.items = slices.Replace(s.items, i, end, it)
	}
	for i, it := range s.items {
		// What is left of these is no part of a comparison.
		switch {
		case it.comparison != nil:
		case it.text == "over" && s.at(i+1).in("periods"), it.text == "over" && s.at(i+2).in("periods"):
			it.role = each
		case it.is(compare) && s.comparesColumns(i):
		case it.op == "=":
			it.role = be
		case it.text == "after":
			it.role = given
		case it.text == "one":
			it.role = noun
		case it.op == "<>":
			it.role = be | not
		case it.text == "plus", it.is(preposition | stop):
			it.role &^= compare | suffix | opening | through
		}
	}
}

// splitDays turns "on July 4" into a month and a day, which a table holds in two columns.
func (s *sentence) splitDays() {
	for i := 0; i < len(s.items); i++ {
		it := s.at(i)
		if it.operand == nil || it.operand.calendar != days {
			continue
		}
		if s.at(s.skip(i, -1, article)).is(compare|opening|through|not|or) || s.at(i+1).is(suffix|through|or) ||
			s.at(i-2).operand != nil {
			it.operand = &operand{problem: "needs a year"}
			continue
		}
		day := *it
		day.operand = &operand{number: it.operand.number, ordinal: true}
		it.operand = &operand{calendar: months, ordinals: it.operand.ordinals}
		s.items = slices.Insert(s.items, i+1, &day)
	}
}

var signs = map[string]string{"positive": ">", "negative": "<", "nonzero": "<>", "nonnegative": ">="}

func (s *sentence) readComparison(i int) (*comparison, int) {
	if op := signs[s.at(i).text]; op != "" && s.at(i).values == nil && !s.at(i).named {
		return against(op, 0), i + 1
	}
	c := &comparison{}
	end := s.readBound(c, i)
	if end == i {
		return nil, i
	}
	for {
		next := s.skip(end-1, 1, joiner)
		more := &comparison{}
		after := s.readBound(more, next)
		if next == end || after == next || !s.continues(c, more, i, end, after) {
			break
		}
		c.either = c.either || s.at(next-1).is(or) || more.isEquality()
		c.eachOf = more.isEquality() && s.at(next-1).is(and)
		c.bounds = append(c.bounds, more.bounds...)
		c.cues = append(c.cues, more.cues...)
		end = after
	}
	c.shareUnits()
	return c, end
}

// continues reports whether more, which ends at after, tests the same column as c, which spans start to end.
func (s *sentence) continues(c, more *comparison, start, end, after int) bool {
	last, next := c.bounds[len(c.bounds)-1], more.bounds[0]
	if last.low.calendar != next.low.calendar || last.low.isNumber() != next.low.isNumber() {
		return false
	}
	before, following := s.at(s.skip(start, -1, be|filler|preposition)), s.at(after)
	if last.low.isNumber() && before.stems != nil && !before.is(verb|noun) && following.stems != nil &&
		!following.is(verb) {
		return false // each has its own column: "age over 1 and under 3 children"
	}
	if c.isEquality() && more.isEquality() {
		return last.low.unit == nil || last.low.unit == next.low.unit
	}
	if last.low.unit != nil || before.is(not) || s.at(end).is(not) || len(c.bounds) > 1 || !last.low.isNumber() {
		return false
	}
	if s.at(end).is(or) {
		return true
	}
	return s.at(end).is(and) && last.op[0] == '>' && next.op[0] == '<' &&
		(last.low.number < next.low.number || next.low.unit != nil)
}

// shareUnits gives "1 to 2 hours" its first unit, and "$10 to 20" its second.
func (c *comparison) shareUnits() {
	var all []*operand
	var shared *unit
	for _, b := range c.bounds {
		all = append(all, b.low, cmp.Or(b.high, b.low))
		shared = cmp.Or(cmp.Or(b.high, b.low).unit, b.low.unit, shared)
	}
	for _, o := range all {
		o.unit = cmp.Or(o.unit, shared)
	}
}

// readBound adds the bound at i to c, and returns where it ends: at i if there is none.
func (s *sentence) readBound(c *comparison, i int) int {
	first, at := s.at(i), i
	if s.opensSecondSide(i) {
		return i
	}
	if first.is(compare|opening) && s.at(i).operand == nil {
		at = s.pastThe(i)
		// "between the ages of 20 and 30", "over age 60"
		if name := s.at(at); name.stems != nil && name.operand == nil &&
			listed("age ages year years hour hours month months", name.text) {
			if next := s.skip(at, 1, preposition); s.at(next).operand != nil {
				c.cues, c.firm, at = name.stems, name.stems[0], next
			}
		}
	}
	low, end := s.readAmount(c, at)
	if low == nil || (at == i && s.isValueFirst(i, end)) {
		return i
	}
	b := bound{op: "=", low: low}
	isRange := (s.at(end).is(through) && (at == i || first.is(opening) || first.op == "=")) ||
		(s.at(end).text == "and" && strings.HasSuffix(first.text, "between") && !s.between(-1, i, difference))
	if high, after := s.readAmount(c, s.pastThe(end)); isRange && high != nil && agree(low, high) {
		c.bounds = append(c.bounds, bound{"between", low, high})
		if s.at(after).text == "inclusive" {
			after++
		}
		return after
	}
	if first.is(opening) && !first.is(preposition) {
		return i
	}
	if first.is(compare) {
		b.op = first.op
		c.hint(first)
		c.isVerb = listed("exceed exceeds exceeded top tops topped surpass surpasses surpassed equals equal",
			first.text)
	}
	if b.op == "=" {
		end = s.readSuffix(c, &b, end)
	}
	if first.is(opening) && b.op == "=" {
		return i // "from" is only a preposition here
	}
	c.bounds = append(c.bounds, b)
	return end
}

// opensSecondSide reports whether a "more than" is followed by the other side of a comparison, and not by a bound:
// "do 4 door cars cost more than 2 door cars".
func (s *sentence) opensSecondSide(i int) bool {
	if !strings.HasSuffix(s.at(i).text, "than") || s.at(i+1).operand == nil {
		return false
	}
	for j := range i {
		if c := s.at(j).comparison; c != nil && c.isEquality() && s.at(j+1).stems != nil &&
			s.at(j+1).text == s.at(i+2).text {
			return true
		}
	}
	return s.at(i + 1).operand.ordinal
}

// isValueFirst reports whether the item is better read as a category, as "first" is where a class is 'First'.
func (s *sentence) isValueFirst(i, end int) bool {
	it := s.at(i)
	return (end == i+1 && !isDigits(it.text) && slices.ContainsFunc(it.values, func(v value) bool {
		return v.distance == 0 && v.state == nil
	})) ||
		(it.named && it.stems != nil && !isDigits(it.text) && it.operand.isNumber()) ||
		(it.text == "one" && s.at(end).is(noun) && s.at(i-1).is(verb|filler) && !s.at(end).named) ||
		(it.text == "one" && !s.at(end).is(suffix|or) && s.at(end).stems == nil && end == i+1 &&
			!s.at(i-1).is(be|preposition))
}

// agree reports whether two operands can end one range, and gives "6 to 9 pm" its first half of the day.
func agree(low, high *operand) bool {
	if high.calendar == hhmm && low.isNumber() && low.unit == nil && low.number >= 0 && low.number <= 12 {
		low.calendar, low.number = hhmm, low.number*60
		if low.number+12*60 < high.number {
			low.number += 12 * 60
		}
	}
	return low.calendar == high.calendar && low.isNumber() == high.isNumber()
}

// readSuffix reads "or more", which may stand after the column's name: "20 goals or more".
func (s *sentence) readSuffix(c *comparison, b *bound, end int) int {
	at := end
	for s.at(at).stems != nil && s.at(at).operand == nil && !s.at(at).is(suffix) {
		at++
	}
	it := s.at(at)
	if !it.is(suffix) || (it.is(compare|and) && s.at(at+1).operand != nil) || (it.text == "plus" && at > end) {
		return end
	}
	b.op = cmp.Or(it.op, ">=")
	c.hint(it)
	if at > end {
		it.role, it.op = filler, ""
		return end
	}
	if next := s.at(end + 1); next.unit != nil && b.low.unit == nil { // "30 or more minutes"
		b.low.unit, c.cues = next.unit, append(c.cues, next.stems...)
		end++
	}
	return end + 1
}

// readAmount reads a copy of the operand at i with its units: "1 hour and 30 minutes".
func (s *sentence) readAmount(c *comparison, i int) (*operand, int) {
	if s.at(i).operand == nil {
		return nil, i
	}
	o, next := *s.at(i).operand, s.at(i+1)
	if next.unit == nil || !o.isNumber() || o.ordinal || (o.number >= firstYear && next.text == "year") ||
		(next.named && len(next.text) <= 2) {
		return &o, i + 1
	}
	o.unit, c.cues = next.unit, append(c.cues, next.stems...)
	end := i + 2
	if s.at(end).text == "and" && s.at(end+1).text == "a" && s.at(end+2).text == "half" {
		o.number += 0.5
		return &o, end + 3
	}
	if s.at(end).text == "and" && !strings.HasSuffix(s.at(i-1).text, "between") {
		end++
	}
	if part, smaller := s.at(end).operand,
		s.at(end+1).unit; part != nil && part.isNumber() && smaller != nil && smaller.size < o.unit.size {
		if x, ok := o.unit.convert(o.number, smaller); ok {
			o.number, o.unit = x+part.number, smaller
			return &o, end + 2
		}
	}
	return &o, i + 2
}

// pastThe returns the index after i, or after an article there that is no number.
func (s *sentence) pastThe(i int) int {
	if s.at(i+1).is(article) && s.at(i+1).operand == nil {
		return i + 2
	}
	return i + 1
}

// bracket finds the categories that spell out a comparison, as ">50K", "65+" and "18-24" do.
func (s *sentence) bracket(c *comparison) (values []value) {
	b := c.bounds[0]
	if len(c.bounds) > 1 || !b.low.isNumber() {
		return nil
	}
	for ending, size := range map[string]float64{"": 1, "k": 1000} {
		write := func(o *operand) string { return strconv.FormatFloat(o.number/size, 'f', -1, 64) + ending }
		keys := []string{b.op + write(b.low)}
		if b.op == ">=" {
			keys = append(keys, write(b.low)+"+")
		} else if b.high != nil {
			keys = []string{write(b.low) + "-" + write(b.high)}
		}
		for _, k := range keys {
			for _, e := range s.entries[k] {
				if e.value != nil {
					values = append(values, *e.value)
				}
			}
		}
	}
	return values
}
