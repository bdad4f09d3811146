package spark

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/statesql"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// What one entry of the counting query counts.
const (
	familyEntry = iota // place is the cell of the family's table
	knownEntry         // place is a number's slot, or text is a category that the variable names
	novelEntry         // text is a category that it does not name, or NULL for all those past the first few
	nullEntry
)

// Count implements scan.Source in one pass. Each row is turned into an entry for each family and each
// value, and the entries are grouped. GROUPING SETS would do the same, but only for 64 columns.
func (s *source) Count(ctx context.Context, vars []*arrowbn.Variable, parents [][]int) (*arrowbn.Counts, error) {
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	statement, err := s.countSQL(vars, parents)
	if err != nil {
		return nil, err
	}
	found := make([]arrowbn.Node, len(vars))
	for i, v := range vars {
		size := len(v.States)
		for _, p := range parents[i] {
			size *= len(vars[p].States)
		}
		found[i] = arrowbn.Node{Variable: &arrowbn.Variable{}, Counts: make([]int64, size)}
	}
	counter, rows := tally.New(vars, parents), int64(0)
	err = s.session.each(ctx, statement, func(columns []arrow.Array, row int) {
		whole := func(column int) int64 { return columns[column].(*array.Int64).Value(row) }
		i, count := int(whole(0)), whole(6)
		cell := arrowbn.Cell{Count: count}
		switch kind := whole(1); {
		case kind == familyEntry:
			found[i].Counts[whole(2)] = count
			if i == 0 {
				rows += count
			}
			return
		case kind == nullEntry:
			counter.AddNulls(i, count)
			return
		case vars[i].Kind != arrowbn.Text:
			cell.Low, cell.High = columns[4].(*array.Float64).Value(row), columns[5].(*array.Float64).Value(row)
		case columns[3].IsNull(row):
			cell.Rest = true
		default:
			cell.Text = strings.Clone(columns[3].ValueStr(row))
		}
		found[i].Variable.Cells = append(found[i].Variable.Cells, cell)
	})
	if err != nil {
		return nil, err
	}
	counter.AddNodes(rows, found)
	return counter.Counts(), nil
}

// countSQL builds the query in layers: raw values x, their slots k, their states s, then entries.
// A value with no state has a NULL one; its row gives entries for such values only.
func (s *source) countSQL(vars []*arrowbn.Variable, parents [][]int) (string, error) {
	var values, slots, states, placed, entries []string
	for i, v := range vars {
		value, err := s.valueSQL(&v.Field)
		if err != nil {
			return "", err
		}
		x, k, state := fmt.Sprint("x", i), fmt.Sprint("k", i), fmt.Sprint("s", i)
		slot, stateOfSlot := numberSlots(v, x, k)
		kind, place, text, number := strconv.Itoa(knownEntry), k, "NULL", x
		if v.Kind == arrowbn.Text {
			slot, stateOfSlot = categorySlots(v, x, k)
			kind, place, text, number = fmt.Sprintf("IF(%s IS NULL, %d, %d)", k, novelEntry, knownEntry), "0", x, "NULL"
		}
		values, slots = append(values, value+" AS "+x), append(slots, slot+" AS "+k)
		states = append(states, fmt.Sprintf("IF(%s IS NULL, %s, %s) AS %s", x, stateSQL(v.NullState()), stateOfSlot, state))
		placed = append(placed, state+" IS NOT NULL")

		cell := "0"
		for _, member := range append(parents[i][:len(parents[i]):len(parents[i])], i) {
			cell = fmt.Sprintf("(%s) * %d + s%d", cell, len(vars[member].States), member)
		}
		entries = append(entries,
			entry(i, "placed", strconv.Itoa(familyEntry), cell, "NULL", "NULL"),
			entry(i, "placed OR "+state+" IS NULL", fmt.Sprintf("IF(%s IS NULL, %d, %s)", x, nullEntry, kind), place, text, number))
	}
	list := func(items []string) string { return strings.Join(items, ",\n") }
	return fmt.Sprintf(`WITH
raw AS (SELECT %s FROM %s),
slots AS (SELECT *, %s FROM raw),
states AS (SELECT *, %s FROM slots),
marked AS (SELECT *, array_min(array(%s)) AS placed FROM states),
entries AS (SELECT inline(array(%s)) FROM marked),
grouped AS (SELECT variable, kind, place, text, min(x) AS low, max(x) AS high, count(*) AS n FROM entries WHERE wanted GROUP BY variable, kind, place, text),
capped AS (SELECT *, IF(row_number() OVER (PARTITION BY variable, kind ORDER BY text) > %d AND kind = %d, NULL, text) AS kept FROM grouped)
SELECT variable, kind, place, kept, min(low), max(high), sum(n) FROM capped GROUP BY variable, kind, place, kept`,
		list(values), view, list(slots), list(states), list(placed), list(entries), arrowbn.MaxCells, novelEntry), nil
}

func entry(variable int, wanted, kind, place, text, number string) string {
	return fmt.Sprintf("named_struct('variable', %dL, 'wanted', %s, 'kind', BIGINT(%s), 'place', BIGINT(%s), 'text', STRING(%s), 'x', DOUBLE(%s))",
		variable, wanted, kind, place, text, number)
}

func stateSQL(state int) string {
	if state < 0 {
		return "NULL"
	}
	return strconv.Itoa(state)
}

// numberSlots finds x's slot among the variable's edges, and the slot k's state.
func numberSlots(v *arrowbn.Variable, x, k string) (slot, state string) {
	edges := tally.Edges(v)
	first := v.StateOf(arrowbn.Value{Number: math.Inf(-1)})
	if first < 0 {
		return "0", stateSQL(first)
	}
	states := []string{strconv.Itoa(first)}
	for _, edge := range edges {
		states = append(states, strconv.Itoa(v.StateOf(arrowbn.Value{Number: edge})))
	}
	return slotSQL(edges, x), fmt.Sprintf("get(%s, %s)", arraySQL(states, "INT"), k)
}

// slotSQL counts the edges that are at or below x, by a binary search.
func slotSQL(edges []float64, x string) string {
	if len(edges) == 0 {
		return "0"
	}
	var texts, steps []string
	for _, edge := range edges {
		texts = append(texts, strconv.FormatFloat(edge, 'g', -1, 64))
	}
	for step := 1; step <= len(edges); step *= 2 {
		steps = append([]string{strconv.Itoa(step)}, steps...)
	}
	return fmt.Sprintf("aggregate(array(%s), 0, (below, step) -> IF(get(%s, below + step - 1) <= %s, below + step, below))",
		strings.Join(steps, ", "), arraySQL(texts, "DOUBLE"), x)
}

// arraySQL writes a list as one string, which Spark folds into a constant far sooner than it parses thousands
// of numbers.
func arraySQL(items []string, kind string) string {
	return fmt.Sprintf("CAST(split('%s', ',') AS ARRAY<%s>)", strings.Join(items, ","), kind)
}

// categorySlots gives the state of a category that the variable names as its slot, and NULL for any other.
func categorySlots(v *arrowbn.Variable, x, k string) (slot, state string) {
	never := statesql.Branch{When: "false"} // gives the CASE an arm and a type, if no category is listed
	branches := append([]statesql.Branch{never}, statesql.Spark.Listed(v, x)...)
	return statesql.Case(branches, stateSQL), fmt.Sprintf("coalesce(%s, %s)", k, stateSQL(v.OtherState()))
}
