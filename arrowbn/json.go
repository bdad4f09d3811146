package arrowbn

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// maxGraphBytes leaves room for the tables of an exported network, which ReadGraph passes over.
const maxGraphBytes = 256 << 20

type jsonNode struct {
	Name          string      `json:"name"`
	Kind          Kind        `json:"kind"`
	Type          string      `json:"type,omitempty"`
	Description   string      `json:"description,omitempty"`
	Unit          string      `json:"unit,omitempty"`
	States        []jsonState `json:"states"`
	Parents       []string    `json:"parents"`
	Probabilities [][]float64 `json:"probabilities"`
}

type jsonState struct {
	Label     string   `json:"label"`
	Natural   string   `json:"natural_label"`
	Condition string   `json:"condition"`
	Low       *float64 `json:"low,omitempty"`
	High      *float64 `json:"high,omitempty"`
	Members   []string `json:"members,omitempty"`
	Other     bool     `json:"other,omitempty"`
	Null      bool     `json:"null,omitempty"`
	Count     int64    `json:"count,omitempty"`
}

// WriteJSON writes the network on one line: the fields of its Graph, and "nodes" with the states and tables.
// Edges, if not nil, stand in for the network's own, which have strengths but no origins.
func (n *Network) WriteJSON(w io.Writer, edges []Edge) error {
	document := struct {
		*Graph
		Nodes []jsonNode `json:"nodes"`
	}{Graph: n.Graph()}
	if edges != nil {
		document.Edges = edges
	}
	for _, node := range n.nodes {
		v := node.Variable
		out := jsonNode{Name: v.Name, Kind: v.Kind, Type: v.SQLType, Description: v.Description, Unit: v.Unit, Parents: []string{},
			Probabilities: slices.Collect(slices.Chunk(node.Probabilities, len(v.States)))}
		for _, p := range node.Parents {
			out.Parents = append(out.Parents, n.nodes[p].Variable.Name)
		}
		for i, s := range v.States {
			state := jsonState{Label: s.Label, Natural: s.Natural, Condition: v.Condition(i), Members: s.Members, Other: s.Other, Null: s.Null, Count: s.Count}
			if v.Kind != Text && !s.Null {
				state.Low, state.High = ifFinite(s.Low), ifFinite(s.High)
			}
			out.States = append(out.States, state)
		}
		document.Nodes = append(document.Nodes, out)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

func ifFinite(x float64) *float64 {
	if math.IsInf(x, 0) {
		return nil
	}
	return &x
}

// ReadGraph reads a Graph as JSON, or the graph of a network that WriteJSON wrote. Without "variables", the
// graph has those that its edges name. It refuses a cycle.
func ReadGraph(r io.Reader) (*Graph, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxGraphBytes+1))
	if err != nil {
		return nil, fault.Input("reading the graph: %w", err)
	}
	if len(text) > maxGraphBytes {
		return nil, fault.Input("the graph is larger than the limit of %d MB", maxGraphBytes>>20)
	}
	const shape = `a graph is {"variables": ["a", "b"], "edges": [{"parent": "a", "child": "b"}]}`
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	g := new(Graph)
	if err := json.Unmarshal(text, g); err != nil {
		var syntax *json.SyntaxError
		if errors.As(err, &syntax) {
			return nil, fault.Input("line %d: %w; %s", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err, shape)
		}
		return nil, fault.Input("%w; %s", err, shape)
	}
	var present struct{ Edges json.RawMessage }
	if g.Edges == nil && (json.Unmarshal(text, &present) != nil || present.Edges == nil) {
		return nil, fault.Input(`the JSON has no "edges"; %s`, shape)
	}
	if slices.ContainsFunc(g.Edges, func(e Edge) bool { return e.Parent == "" || e.Child == "" }) {
		return nil, fault.Input("an edge lacks its parent or its child; %s", shape)
	}
	if err := g.settle(); err != nil {
		return nil, err
	}
	return g, nil
}

// settle checks a graph that was read, and spells each edge's ends as the variables are spelled.
func (g *Graph) settle() error {
	listed, index := g.Variables != nil, map[string]int{}
	for i, name := range g.Variables {
		if _, twice := index[strings.ToLower(name)]; twice || name == "" {
			return fault.Input("the graph's variable %q is empty, or is listed twice", name)
		}
		index[strings.ToLower(name)] = i
	}
	parents, seen := make([][]int, len(g.Variables)), map[[2]int]bool{}
	for i := range g.Edges {
		e := &g.Edges[i]
		var ends [2]int
		for j, name := range []*string{&e.Parent, &e.Child} {
			v, known := index[strings.ToLower(*name)]
			if !known && listed {
				return fault.Input("an edge names %q, which is not among the graph's variables%s", *name, suggest.Hint(*name, g.Variables))
			}
			if !known {
				v, index[strings.ToLower(*name)] = len(g.Variables), len(g.Variables)
				g.Variables, parents = append(g.Variables, *name), append(parents, nil)
			}
			ends[j], *name = v, g.Variables[v]
		}
		if seen[ends] {
			return fault.Input("the graph has the edge %q -> %q twice", e.Parent, e.Child)
		}
		seen[ends], parents[ends[1]] = true, append(parents[ends[1]], ends[0])
	}
	if len(g.Variables) > maxVariables {
		return fault.Input("the graph has %d variables; the limit is %d", len(g.Variables), maxVariables)
	}
	_, err := parentsFirst(g.Variables, parents)
	return err
}
