package english

import "slices"

// A condition is a test of one column, or a term, or alternatives over several columns.
type condition struct {
	test
	column *column // nil unless there is just one
	// first and last are the items that it spans, and anchor the one that says the most.
	first, last, anchor int
	// comparison is what made it, if one did; stems named its column.
	comparison *comparison
	stems      []string
	// mirrored is set if its numbers count below zero: "10 minutes early".
	mirrored bool
	// isValue is set if it names a category, and isEvent if it can be a verb: a flag, a term, "died".
	isValue, isEvent bool
	// borrows is set if it took its verb from before another condition: "leaves Paris an hour late".
	borrows bool
	// denial is the word that denied it, if one did.
	denial string

	// parts are the tests that it lists. They are joined by "and" if eachOf is set, by "than" or "versus" if
	// contrasted is, and otherwise by "or".
	parts              []test
	eachOf, contrasted bool
	// columns lists those that it joins with "or", if they are several.
	columns []*column

	target bool
}

func (c *condition) isDenied() bool { return c.denial != "" && c.denial != "non" }

// listsValues reports whether the condition is a list of one column's values.
func (c *condition) listsValues() bool { return c.column != nil && len(c.members) > 1 }

// add makes another condition, on the same column, one more part of this one.
func (c *condition) add(other *condition) {
	partsOf := func(k *condition) []test {
		if k.parts == nil {
			return []test{k.test}
		}
		return k.parts
	}
	c.parts = slices.Concat(partsOf(c), partsOf(other))
	if c.column == nil {
		c.test = anyTest(c.parts...)
	} else {
		c.test = c.column.anyOf(c.parts)
	}
}

func (s *sentence) addCondition(c *condition, mentions ...*mention) {
	c.first, c.last = c.anchor, max(c.anchor, c.last)
	for i := c.first; i <= c.last; i++ {
		s.at(i).used = true
	}
	for _, m := range mentions {
		s.use(m)
		c.first, c.last = min(c.first, m.first), max(c.last, m.last)
	}
	at, _ := slices.BinarySearchFunc(s.conditions, c, func(a, b *condition) int { return a.anchor - b.anchor })
	s.conditions = slices.Insert(s.conditions, at, c)
}

// conditionAt returns the condition that item i is a part of, or nil.
func (s *sentence) conditionAt(i int) *condition {
	for _, c := range s.conditions {
		if s.at(i).used && c.first <= i && i <= c.last {
			return c
		}
	}
	return nil
}
