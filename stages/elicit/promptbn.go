package elicit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const metaPrompt = `You design Bayesian networks. You are given variables, each with a name, a description and a distribution.
Work out from their meanings which variables directly influence which, and give the network's structure.

Think about each variable in turn: what directly causes it, among the others? Draw an edge from the cause to the effect.
Leave out an influence that only passes through another variable, and leave out mere correlations.

Give the same graph twice, in one JSON object:
- "nodes": every variable exactly once, as {"node_name": NAME, "parents": [NAME, ...]};
- "edges": every edge exactly once, as {"from": PARENT, "to": CHILD, "justification": ONE SHORT SENTENCE}.
The two lists must agree. Use only the given names, spelled exactly. The graph must have no cycle.`

// proposal is a reply to the meta-prompt.
type proposal struct {
	Nodes []struct {
		Name    string   `json:"node_name"`
		Parents []string `json:"parents"`
	} `json:"nodes"`
	Edges []struct{ From, To, Justification string } `json:"edges"`
	// Wrapped is the form in the paper's own example.
	Wrapped *proposal `json:"bn"`
}

const (
	// mostEnumerated keeps the schema's four lists of names under OpenAI's 1,000 enum values.
	mostEnumerated       = 240
	longestJustification = 500
	// mostProblems is how many faults of one reply are told to the model.
	mostProblems = 12
)

func proposalSchema(names []string) object {
	name := object{"type": "string"}
	// OpenAI refuses an enum value that holds a quote or a line break.
	if len(names) <= mostEnumerated && !strings.ContainsAny(strings.Join(names, ""), "\"\n") {
		name["enum"] = names
	}
	n := len(names)
	node := record(property{"node_name", name}, property{"parents", object{"type": "array", "items": name, "maxItems": n - 1}})
	edge := record(property{"from", name}, property{"to", name}, property{"justification", object{"type": "string"}})
	return record(property{"nodes", object{"type": "array", "items": node, "minItems": n, "maxItems": n}},
		property{"edges", object{"type": "array", "items": edge}})
}

func namesOf(variables []Variable) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Name
	}
	return names
}

// askOnce is Algorithm 1 of the PromptBN paper: one prompt, asked again until its answer is valid.
func askOnce(ctx context.Context, model LLM, variables []Variable, attempts int) ([]arrowbn.Edge, error) {
	names := namesOf(variables)
	var edges []arrowbn.Edge
	sketch := dialogue{system: metaPrompt, request: object{"variables": variables}, schema: proposalSchema(names)}
	err := converse(ctx, model, attempts, sketch, func(reply []byte) (err error) {
		edges, err = readProposal(reply, names)
		return err
	})
	return edges, err
}

// A pair is a directed edge between two variables, by name.
type pair struct{ parent, child string }

func (p pair) String() string { return fmt.Sprintf("%q -> %q", p.parent, p.child) }

// A review collects what is wrong with a proposal.
type review struct {
	names    []string
	problems []string
}

func (r *review) fault(format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); len(r.problems) < mostProblems && !slices.Contains(r.problems, problem) {
		r.problems = append(r.problems, problem)
	}
}

// known returns a variable's own spelling of a name, or "" if there is no such variable.
func (r *review) known(name string) string {
	if i := slices.IndexFunc(r.names, func(n string) bool { return n == name || strings.EqualFold(n, strings.TrimSpace(name)) }); i >= 0 {
		return r.names[i]
	}
	r.fault("%.80q is not one of the variables", name)
	return ""
}

// nodeView returns the edges that the node list states.
func (r *review) nodeView(p *proposal) []pair {
	var pairs []pair
	listed := map[string]bool{}
	for _, node := range p.Nodes {
		child := r.known(node.Name)
		if listed[child] && child != "" {
			r.fault("%q is in nodes more than once", child)
		}
		listed[child] = true
		for _, name := range node.Parents {
			if parent := r.known(name); parent != "" && child != "" {
				pairs = append(pairs, pair{parent, child})
			}
		}
	}
	for _, name := range r.names {
		if !listed[name] {
			r.fault("%q is missing from nodes", name)
		}
	}
	return pairs
}

// readProposal makes the paper's two checks, that the views agree and that there is no cycle, and also
// checks the names.
func readProposal(reply []byte, names []string) ([]arrowbn.Edge, error) {
	p := &proposal{}
	if err := json.Unmarshal(reply, p); err != nil {
		return nil, fmt.Errorf("the JSON does not have the form asked for (%w)", err)
	}
	if p.Wrapped != nil {
		p = p.Wrapped
	}
	r := &review{names: names}
	byNode, inNodes, inEdges := r.nodeView(p), map[pair]bool{}, map[pair]bool{}
	for _, e := range byNode {
		inNodes[e] = true
	}
	var edges []arrowbn.Edge
	grown := reach{}
	for _, given := range p.Edges {
		e := pair{r.known(given.From), r.known(given.To)}
		if e.parent == "" || e.child == "" || inEdges[e] {
			continue
		}
		inEdges[e] = true
		if !inNodes[e] {
			r.fault("%v is in edges, but not among the parents in nodes", e)
		}
		if back := grown.add(e); back != nil {
			r.fault("the edges form a cycle, %q", back)
		}
		edges = append(edges, arrowbn.Edge{Parent: e.parent, Child: e.child, Origin: arrowbn.FromLLM, Justification: tidy(given.Justification)})
	}
	for _, e := range byNode {
		if !inEdges[e] {
			r.fault("%v is among the parents in nodes, but not in edges", e)
		}
	}
	if len(r.problems) > 0 {
		return nil, errors.New(strings.Join(r.problems, "; "))
	}
	return edges, nil
}

// tidy makes a model's words fit to store and show.
func tidy(text string) string {
	printable := strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f {
			return ' '
		}
		return r
	}, text)
	return fmt.Sprintf("%.*s", longestJustification, oneLine(printable))
}

// reach is a growing acyclic graph: each variable's children.
type reach map[string][]string

// add adds an edge, unless it would close a cycle, which it then returns.
func (g reach) add(e pair) []string {
	if back := g.path(e.child, e.parent, map[string]bool{}); back != nil {
		return append(back, e.child)
	}
	g[e.parent] = append(g[e.parent], e.child)
	return nil
}

func (g reach) path(from, to string, seen map[string]bool) []string {
	if from == to {
		return []string{to}
	}
	seen[from] = true
	for _, child := range g[from] {
		if !seen[child] {
			if rest := g.path(child, to, seen); rest != nil {
				return append([]string{from}, rest...)
			}
		}
	}
	return nil
}
