package spark

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// countKeys counts the numbers and the families.
func (c *counting) countKeys(ctx context.Context) error {
	keys := newKeySpace(c.vars, c.parents)
	// Without OUTER, Spark would test that the array is not empty, and so compute it twice.
	entries := fmt.Sprintf(`SELECT position, key, get(numbers, position) AS x
FROM (%s) LATERAL VIEW OUTER posexplode(keys) AS position, key`, c.packSQL(keys))
	statement := c.states + "SELECT key, min(x), max(x), count(*) FROM (" + searchSQL(entries, keys) + ") GROUP BY key"
	states := make([]int, len(c.vars))
	return c.session.each(ctx, statement, func(columns []arrow.Array, row int) {
		if columns[0].IsNull(row) {
			c.hasStrays = true
			return
		}
		key, count := columns[0].(*array.Int64).Value(row), columns[3].(*array.Int64).Value(row)
		b := keys.blockOf(key)
		switch {
		case b.members != nil:
			b.unpack(key, c.vars, states)
			for _, child := range b.children {
				c.found[child].Counts[c.entryOf(child, states)] += count
			}
		case columns[1].IsNull(row):
			c.counter.AddNulls(b.variable, count)
		default:
			low, high := columns[1].(*array.Float64).Value(row), columns[2].(*array.Float64).Value(row)
			c.addCell(b.variable, arrowbn.Cell{Low: low, High: high, Count: count})
		}
	})
}

// entryOf returns the index of some states in a family's table.
func (c *counting) entryOf(child int, states []int) (entry int) {
	for _, parent := range c.parents[child] {
		entry = entry*len(c.vars[parent].States) + states[parent]
	}
	return entry*len(c.vars[child].States) + states[child]
}

// packSQL makes a row's arrays of keys and of numbers. The numbers' keys come first, in the same order. A row with
// a stray has NULL for the keys that do not count, and at least one such.
func (c *counting) packSQL(keys *keySpace) string {
	var all, strays, numbers []string
	for i, slots := range keys.slots {
		if slots == nil {
			continue
		}
		x := fmt.Sprint("x", i)
		key := fmt.Sprintf("IF(%s IS NULL, %dL, %dL)", x, slots.last(), slots.first)
		strays = append(strays, fmt.Sprintf("IF(s%d = %d, %s, NULL)", i, noState, key))
		if wholes := keys.wholes[i]; wholes != nil {
			offset := fmt.Sprintf("%s - %sD", x, number(wholes.low))
			key = fmt.Sprintf("IF(%[1]s >= 0 AND %[1]s < %[2]d AND %[3]s = rint(%[3]s), %[4]dL | BIGINT(%[1]s), %[5]s)",
				offset, 1<<wholes.width, x, wholes.first, key)
		}
		all, numbers = append(all, key), append(numbers, x)
	}
	for _, joint := range keys.joints {
		key, shift := fmt.Sprintf("%dL", joint.first), 0
		for _, member := range joint.members {
			key += fmt.Sprintf(" | shiftleft(BIGINT(s%d), %d)", member, shift)
			shift += widthOf(c.vars, member)
		}
		all = append(all, key)
	}
	return fmt.Sprintf("SELECT %s IF(%s, array(%s), array(%s)) AS keys, array(%s) AS numbers FROM states",
		endOfChain, c.noStraysSQL(), commas(all), commas(append(strays, "NULL")), commas(append(numbers, "DOUBLE(NULL)")))
}

// searchSQL moves each number that has the first key of a block of slots to its own slot's key. That is a binary
// search, unrolled into one SELECT for each bit of the slot. The array lows has the least number of each key, and
// infinity where there is none.
func searchSQL(entries string, keys *keySpace) string {
	if keys.slotKeys == 0 {
		return entries
	}
	lows := slices.Repeat([]string{"inf"}, int(keys.slotKeys))
	var widths []string
	for _, slots := range keys.slots {
		if slots == nil {
			continue
		}
		widths = append(widths, fmt.Sprint(slots.width))
		for i, edge := range slots.edges {
			lows[int(slots.first)+i+1] = number(edge)
		}
	}
	query := fmt.Sprintf(`SELECT *, %s AS lows,
IF(key < %d AND x IS NOT NULL, coalesce(get(array(%s), position), 0), 0) AS width FROM (%s)`,
		arraySQL(lows, "DOUBLE"), keys.slotKeys, strings.Join(widths, ", "), entries)
	for bit := keys.blocks[0].width - 1; bit >= 0; bit-- {
		query = fmt.Sprintf(`SELECT x, lows, width,
IF(width > %d AND get(lows, INT(key | %d)) <= x, key | %[2]d, key) AS key FROM (%s)`, bit, 1<<bit, query)
	}
	return query
}
