package export

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// ProbLog ends an atom at any quote that no backslash comes straight before, so a backslash is written by its code.
var atomEscapes = strings.NewReplacer(`\`, `\u005c`, `'`, `\'`, "\n", `\n`, "\r", `\r`)

// writeProbLog writes each row of each table as an annotated disjunction over has_state(Variable, State).
// ProbLog's sampler has a built-in value/2, so that name will not do.
func writeProbLog(w io.Writer, s *Subject) error {
	nodes := s.Network.Nodes()
	facts := make([][]string, len(nodes))
	for i, node := range nodes {
		for _, state := range node.Variable.States {
			facts[i] = append(facts[i], fmt.Sprintf("has_state('%s', '%s')", atomEscapes.Replace(node.Variable.Name), atomEscapes.Replace(state.Label)))
		}
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%% Add a question: evidence(%s). query(%s).\n", facts[0][0], facts[len(facts)-1][0])
	for i, node := range nodes {
		sizes, states := make([]int, len(node.Parents)), make([]int, len(node.Parents))
		for j, p := range node.Parents {
			sizes[j] = len(facts[p])
		}
		width := len(facts[i])
		for row := range len(node.Probabilities) / width {
			var heads, body []string
			for state, p := range node.Probabilities[row*width:][:width] {
				heads = append(heads, strconv.FormatFloat(p, 'f', -1, 64)+"::"+facts[i][state])
			}
			// The last parent's state changes fastest from row to row.
			rest := row
			for j := len(sizes) - 1; j >= 0; j-- {
				states[j], rest = rest%sizes[j], rest/sizes[j]
			}
			for j, p := range node.Parents {
				body = append(body, facts[p][states[j]])
			}
			clause := strings.Join(heads, "; ")
			if body != nil {
				clause += " :- " + strings.Join(body, ", ")
			}
			if _, err := fmt.Fprintln(out, clause+"."); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
