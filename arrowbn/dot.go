package arrowbn

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// In a quoted DOT label a backslash starts an escape, and an ampersand an entity.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\x00", `\0`, "&", "&amp;")

// WriteDOT writes the graph for Graphviz. A stronger edge is thicker, and a reversible one dashed.
func (g *Graph) WriteDOT(w io.Writer) error {
	out := bufio.NewWriter(w)
	quote := func(name string) string { return `"` + dotEscapes.Replace(name) + `"` }
	fmt.Fprintln(out, "digraph network {\n  node [shape=box, style=rounded];")
	for _, name := range g.Variables {
		fmt.Fprintf(out, "  %s [label=%[1]s];\n", quote(name))
	}
	strongest := 0.0
	for _, e := range g.Edges {
		strongest = max(strongest, e.Strength)
	}
	for _, e := range g.Edges {
		var attributes []string
		if e.Strength > 0 {
			attributes = append(attributes, fmt.Sprintf("penwidth=%.2f", 0.5+3.5*e.Strength/strongest))
		}
		if e.Reversible {
			attributes = append(attributes, "style=dashed")
		}
		fmt.Fprintf(out, "  %s -> %s", quote(e.Parent), quote(e.Child))
		if attributes != nil {
			fmt.Fprintf(out, " [%s]", strings.Join(attributes, ", "))
		}
		fmt.Fprintln(out, ";")
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
