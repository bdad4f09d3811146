package spark

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// This file writes the SQL that looks a value up in a table of ours. It uses only expressions that Spark compiles
// to Java. Its functions that take a lambda are interpreted, and its maps are searched from end to end.

// rangeSQL gives results[i] where cuts[i-1] <= x < cuts[i], by a balanced tree of comparisons. x must not be NULL.
func rangeSQL(x string, cuts []float64, results []int) string {
	if len(cuts) == 0 {
		return strconv.Itoa(results[0])
	}
	middle := len(cuts) / 2
	below := rangeSQL(x, cuts[:middle], results[:middle+1])
	above := rangeSQL(x, cuts[middle+1:], results[middle+1:])
	return fmt.Sprintf("IF(%s < %sD, %s, %s)", x, number(cuts[middle]), below, above)
}

// categorySQL gives the result that is listed for the text x, or else unlisted. x must not be NULL. The results are
// tried in turn, so those that have the most rows in the cells come first.
func categorySQL(x string, results map[string]int, unlisted int, cells []arrowbn.Cell) string {
	members := map[int][]string{}
	for _, text := range slices.Sorted(maps.Keys(results)) {
		if result := results[text]; result != unlisted {
			members[result] = append(members[result], text)
		}
	}
	if len(members) == 0 {
		return strconv.Itoa(unlisted)
	}
	rows := map[int]int64{}
	for _, cell := range cells {
		if !cell.Rest {
			rows[results[cell.Text]] += cell.Count
		}
	}
	commonestFirst := func(a, b int) int { return cmp.Or(cmp.Compare(rows[b], rows[a]), cmp.Compare(a, b)) }
	var cases strings.Builder
	for _, result := range slices.SortedFunc(maps.Keys(members), commonestFirst) {
		fmt.Fprintf(&cases, " WHEN %s IN (%s) THEN %d", x, literals(members[result]), result)
	}
	return fmt.Sprintf("CASE%s ELSE %d END", cases.String(), unlisted)
}

func literals(texts []string) string {
	written := make([]string, len(texts))
	for i, text := range texts {
		written[i] = literal(text)
	}
	return strings.Join(written, ", ")
}

// arraySQL writes a long array of numbers. Spark splits one string far sooner than it parses thousands of literals.
// As a subquery the array reaches the executors as packed bytes, where a constant would be a Java object for
// each element.
func arraySQL(items []string, elementType string) string {
	return fmt.Sprintf("(SELECT CAST(split(list, ',') AS ARRAY<%s>) FROM VALUES ('%s') AS lists(list))",
		elementType, strings.Join(items, ","))
}

// endOfChain is a hint that ends a chain of operators that Spark compiles together. Coalescing to more partitions
// than there are moves no row.
const endOfChain = "/*+ COALESCE(2147483647) */"

func number(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

func commas(items []string) string { return strings.Join(items, ",\n") }
