package infer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// Cutting the arrows into a column gives the effect of imposing it only if the graph is the causal one, in the
// edges that it lacks as much as in those that it has. A table cannot show that: graphs with opposite arrows fit it
// equally well, and a search picks among them for the sake of prediction. So only the user can vouch for a graph.

// checkCausal refuses to cut the arrows into a variable unless the user gave the whole graph.
func (m *Model) checkCausal(v *arrowbn.Variable) error {
	edges, err := m.edges()
	if err != nil {
		return err
	}
	options, err := m.graphOptions()
	if err != nil {
		return err
	}
	doubt := m.doubtAbout(v.Name, edges, options)
	if doubt == "" {
		return nil
	}
	return fault.NoAnswer("this model cannot tell what imposing %q would do: %s. Name the columns that come before it "+
		"and move the target too with %s, or only observe the value with %s", v.Name, doubt,
		fault.Option("adjust"), fault.Option("given"))
}

func (m *Model) graphOptions() (graphOptions, error) {
	var options struct {
		Structure graphOptions `json:"structure"`
	}
	if len(m.manifest.Options) > 0 {
		if err := json.Unmarshal(m.manifest.Options, &options); err != nil {
			return graphOptions{}, fmt.Errorf("the model is damaged: its options cannot be read: %w", err)
		}
	}
	return options.Structure, nil
}

// doubtAbout says why the graph is not the user's own word on a column's causes, or returns "" if it is.
func (m *Model) doubtAbout(column string, edges []arrowbn.Edge, o graphOptions) string {
	hasOrigin := func(origin arrowbn.Origin) bool {
		return slices.ContainsFunc(edges, func(e arrowbn.Edge) bool { return e.Origin == origin })
	}
	switch {
	case hasOrigin(arrowbn.FromLLM):
		return "an LLM drew its arrows, and you have not confirmed them as causes"
	case hasOrigin(arrowbn.FromData):
		return "its arrows were learned from the table, and need not be causes"
	case m.manifest.TotalRows == 0:
		return "" // the network was imported, and no table had a say
	case o.Search != "none" && o.leavesChoice(m.network):
		return "a search of the table chose which edges its graph has, and those need not be the causes"
	case len(edges) == 0 || !o.mentions(column):
		return "the graph that it was given says nothing of that column"
	}
	for _, e := range o.Init.Edges {
		if !hasEdge(edges, e.Parent, e.Child) && !m.canSpare(e, o) {
			return fmt.Sprintf("the edge %q -> %q of your graph was dropped, as the build's notes explain",
				e.Parent, e.Child)
		}
	}
	return ""
}

// graphOptions is what a manifest's options say of how the graph came about.
type graphOptions struct {
	Search    string         `json:"search"`
	Init      arrowbn.Graph  `json:"init"`
	Required  []arrowbn.Edge `json:"required"`
	Forbidden []arrowbn.Edge `json:"forbidden"`
	Tiers     [][]string     `json:"tiers"`
}

// leavesChoice reports whether a search was free to decide on some pair of variables.
func (o graphOptions) leavesChoice(network *arrowbn.Network) bool {
	nodes := network.Nodes()
	for i, node := range nodes {
		for _, other := range nodes[:i] {
			a, b := node.Variable.Name, other.Variable.Name
			joined := hasEdge(o.Required, a, b) || hasEdge(o.Required, b, a)
			keptApart := hasEdge(o.Forbidden, a, b) && hasEdge(o.Forbidden, b, a)
			if !joined && !keptApart {
				return true
			}
		}
	}
	return false
}

func (o graphOptions) mentions(column string) bool {
	names := slices.Clone(o.Init.Variables)
	for _, e := range slices.Concat(o.Init.Edges, o.Required, o.Forbidden) {
		names = append(names, e.Parent, e.Child)
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
}

// canSpare reports whether the graph still says what the user meant without one of the edges that it was given.
func (m *Model) canSpare(e arrowbn.Edge, o graphOptions) bool {
	return hasEdge(o.Forbidden, e.Parent, e.Child) || m.isDeadEnd(e.Parent, o.Init) || m.isDeadEnd(e.Child, o.Init)
}

// isDeadEnd reports whether a variable of the user's graph is not modelled, and ties no others together: it never
// varies, or is neither a common cause nor a link in a chain.
func (m *Model) isDeadEnd(name string, graph arrowbn.Graph) bool {
	if m.network.Index(name) >= 0 {
		return false
	}
	var parents, children int
	for _, e := range graph.Edges {
		if strings.EqualFold(e.Child, name) {
			parents++
		}
		if strings.EqualFold(e.Parent, name) {
			children++
		}
	}
	unvarying := slices.ContainsFunc(m.manifest.Columns, func(t artifacts.Treatment) bool {
		return strings.EqualFold(t.Column, name) && t.Unvarying() && !t.BuildOnly
	})
	return unvarying || children == 0 || (children == 1 && parents == 0)
}

func hasEdge(edges []arrowbn.Edge, parent, child string) bool {
	return slices.ContainsFunc(edges, func(e arrowbn.Edge) bool {
		return strings.EqualFold(e.Parent, parent) && strings.EqualFold(e.Child, child)
	})
}
