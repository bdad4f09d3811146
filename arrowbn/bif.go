package arrowbn

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tablebayes/tablebayes/arrowbn/internal/bif"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// ReadBIF reads a network in the Bayesian Interchange Format, XMLBIF, Hugin's NET or GeNIe's XDSL, plain or gzipped.
// Each variable is Text, with one category a state. A row that sums to within 0.01 of one is rescaled.
func ReadBIF(r io.Reader) (*Network, error) {
	variables, err := bif.Read(r)
	if err != nil {
		return nil, err
	}
	nodes := make([]Node, len(variables))
	for i, read := range variables {
		v := &Variable{Field: Field{Name: strings.Clone(read.Name), Kind: Text, SQLType: "VARCHAR"}}
		v.Source = v.Name
		for s, state := range read.States {
			state = strings.Clone(state) // so as not to hold on to the whole file
			if read.Null && s == len(read.States)-1 {
				v.States = append(v.States, State{Label: state, Natural: state, Null: true})
				continue
			}
			v.States = append(v.States, State{Label: state, Natural: state, Members: []string{state}})
			v.Cells = append(v.Cells, Cell{State: s, Text: state})
		}
		slices.SortFunc(v.Cells, func(a, b Cell) int { return strings.Compare(a.Text, b.Text) })
		nodes[i] = Node{Variable: v, Parents: read.Parents, Probabilities: read.Table}
	}
	return NewNetwork(nodes)
}

// WriteBIF writes the network with each state named by its label. Names that BIF does not allow are
// respelled for other programs, and ReadBIF restores them, and the NULL states.
func (n *Network) WriteBIF(w io.Writer) error {
	variables := make([]bif.Variable, len(n.nodes))
	for i, node := range n.nodes {
		variables[i] = bif.Variable{
			Name: node.Variable.Name, States: node.Variable.stateLabels(), Null: node.Variable.NullState() >= 0,
			Parents: node.Parents, Table: node.Probabilities,
		}
	}
	return bif.Write(w, variables)
}

func (v *Variable) stateLabels() []string {
	labels := make([]string, len(v.States))
	for s, state := range v.States {
		labels[s] = state.Label
	}
	return labels
}

// WriteXMLBIF writes the network as XMLBIF 0.3. It refuses a name that XML cannot hold.
func (n *Network) WriteXMLBIF(w io.Writer) error {
	for _, node := range n.nodes {
		for _, name := range append(node.Variable.stateLabels(), node.Variable.Name) {
			if !utf8.ValidString(name) || strings.ContainsFunc(name, notXML) {
				return fault.Input("%q, of variable %q, has a character that XML cannot hold; write BIF instead", name, node.Variable.Name)
			}
		}
	}
	out := bufio.NewWriter(w)
	element := func(tag, text string) {
		fmt.Fprintf(out, "  <%s>", tag)
		_ = xml.EscapeText(out, []byte(text)) // Flush reports the error
		fmt.Fprintf(out, "</%s>\n", tag)
	}
	fmt.Fprint(out, xml.Header, "<BIF VERSION=\"0.3\">\n<NETWORK>\n<NAME>unknown</NAME>\n")
	for _, node := range n.nodes {
		fmt.Fprintln(out, `<VARIABLE TYPE="nature">`)
		element("NAME", node.Variable.Name)
		for _, state := range node.Variable.States {
			element("OUTCOME", state.Label)
		}
		if node.Variable.NullState() >= 0 {
			element("PROPERTY", bif.NullProperty)
		}
		fmt.Fprintln(out, "</VARIABLE>")
	}
	for _, node := range n.nodes {
		fmt.Fprintln(out, "<DEFINITION>")
		element("FOR", node.Variable.Name)
		for _, p := range node.Parents {
			element("GIVEN", n.nodes[p].Variable.Name)
		}
		fmt.Fprintln(out, "  <TABLE>")
		for row := range slices.Chunk(node.Probabilities, len(node.Variable.States)) {
			fmt.Fprintf(out, "    %s\n", bif.AppendRow(nil, row, " "))
		}
		fmt.Fprintln(out, "  </TABLE>\n</DEFINITION>")
	}
	fmt.Fprintln(out, "</NETWORK>\n</BIF>")
	return out.Flush()
}

func notXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}
