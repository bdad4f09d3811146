package bif

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Write writes BIF that other programs can read. Names that their parsers would refuse are respelled, and
// the true ones kept in a property that Read restores.
func Write(w io.Writer, variables []Variable) error {
	out := bufio.NewWriter(w)
	names, states := make([]string, len(variables)), make([][]string, len(variables))
	for i, v := range variables {
		names[i], states[i] = v.Name, identifiers(v.States, true)
	}
	names = identifiers(names, false)
	fmt.Fprint(out, "network unknown {\n}\n")
	for i, v := range variables {
		fmt.Fprintf(out, "variable %s {\n  type discrete [ %d ] { %s };\n", names[i], len(v.States), strings.Join(states[i], ", "))
		if names[i] != v.Name || !slices.Equal(states[i], v.States) {
			escaped := []string{url.QueryEscape(v.Name)}
			for _, state := range v.States {
				escaped = append(escaped, url.QueryEscape(state))
			}
			fmt.Fprintf(out, "  property %s = \"%s\";\n", namesProperty, strings.Join(escaped, ":"))
		}
		if v.Null {
			fmt.Fprintf(out, "  property %s = \"last\";\n", nullProperty)
		}
		fmt.Fprint(out, "}\n")
	}
	for i, v := range variables {
		writeTable(out, v, names[i], names, states)
	}
	return out.Flush()
}

func writeTable(out *bufio.Writer, v Variable, name string, names []string, states [][]string) {
	sizes, at, words := make([]int, len(v.Parents)), make([]int, len(v.Parents)), make([]string, len(v.Parents))
	for j, p := range v.Parents {
		sizes[j], words[j] = len(states[p]), names[p]
	}
	if len(v.Parents) > 0 {
		name += " | " + strings.Join(words, ", ")
	}
	fmt.Fprintf(out, "probability ( %s ) {\n", name)
	width := len(v.States)
	for row := range len(v.Table) / width {
		RowStates(at, sizes, row)
		for j, p := range v.Parents {
			words[j] = states[p][at[j]]
		}
		if len(v.Parents) > 0 {
			fmt.Fprintf(out, "  (%s) ", strings.Join(words, ", "))
		} else {
			fmt.Fprint(out, "  table ")
		}
		fmt.Fprintf(out, "%s;\n", AppendRow(nil, v.Table[row*width:][:width], ", "))
	}
	fmt.Fprint(out, "}\n")
}

// AppendRow writes numbers so that they read back to the same bits.
func AppendRow(text []byte, row []float64, separator string) []byte {
	for i, p := range row {
		if i > 0 {
			text = append(text, separator...)
		}
		text = strconv.AppendFloat(text, p, 'g', -1, 64)
	}
	return text
}

var keywords = []string{"network", "variable", "probability", "property", "type", "discrete", "default", "table"}

// patterns describe what pyAgrum's parser, the strictest, takes as a name and as a whole number.
var patterns = sync.OnceValue(func() (p struct{ name, number, other *regexp.Regexp }) {
	p.name = regexp.MustCompile(`^([A-Za-z_]|[0-9]+_)[A-Za-z0-9_.-]*$`)
	p.number = regexp.MustCompile(`^-?[0-9]{1,9}$`)
	p.other = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)
	return p
})

var signs = strings.NewReplacer("<=", " le ", ">=", " ge ", "<", " lt ", ">", " gt ", "+", " plus ")

// identifiers respells names where it must, keeping them distinct. A state may be a whole number.
func identifiers(names []string, states bool) []string {
	p := patterns()
	valid := func(name string) bool {
		return p.name.MatchString(name) && !slices.Contains(keywords, name) || states && p.number.MatchString(name)
	}
	taken := map[string]bool{}
	for _, name := range names {
		taken[name] = valid(name)
	}
	spelled := slices.Clone(names)
	for i, name := range names {
		if valid(name) {
			continue
		}
		stem := strings.Trim(p.other.ReplaceAllString(signs.Replace(name), "_"), "_")
		if !valid(stem) || p.number.MatchString(stem) {
			stem = "_" + stem
		}
		spelled[i] = stem
		for n := 2; taken[spelled[i]]; n++ {
			spelled[i] = stem + "_" + strconv.Itoa(n)
		}
		taken[spelled[i]] = true
	}
	return spelled
}
