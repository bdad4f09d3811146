// Package suggest finds the valid names nearest to a mistyped one.
package suggest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// longest bounds the quadratic comparison; no one mistypes a name of more runes than this.
const longest = 256

// Distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func Distance(a, b string) int {
	x, y := []rune(a), []rune(b)
	if len(x) > longest || len(y) > longest {
		if a == b {
			return 0
		}
		return max(len(x), len(y))
	}
	older, old, row := make([]int, len(y)+1), make([]int, len(y)+1), make([]int, len(y)+1)
	for j := range old {
		old[j] = j
	}
	for i := 1; i <= len(x); i++ {
		row[0] = i
		for j := 1; j <= len(y); j++ {
			change := 1
			if x[i-1] == y[j-1] {
				change = 0
			}
			row[j] = min(old[j]+1, row[j-1]+1, old[j-1]+change)
			if i > 1 && j > 1 && x[i-1] == y[j-2] && x[i-2] == y[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, old, row = old, row, older
	}
	return old[len(y)]
}

type candidate struct {
	name     string
	distance int
}

func rank(name string, valid []string) []candidate {
	name = strings.ToLower(name)
	all := make([]candidate, len(valid))
	for i, v := range valid {
		all[i] = candidate{v, Distance(name, strings.ToLower(v))}
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.name, b.name)) })
	return all
}

// Hint ends an error message: `; did you mean "x"?` where a valid name is close, and otherwise the nearest few.
func Hint(name string, valid []string) string {
	const few = 5
	all := rank(name, valid)
	if len(all) == 0 {
		return ""
	}
	if all[0].distance <= len(name)/3 {
		return "; did you mean " + strconv.Quote(all[0].name) + "?"
	}
	var quoted []string
	for _, s := range all[:min(few, len(all))] {
		quoted = append(quoted, strconv.Quote(s.name))
	}
	if len(all) <= few {
		return "; the choices are " + strings.Join(quoted, ", ")
	}
	return "; the nearest are " + strings.Join(quoted, ", ")
}
