// Package inspect sums up a run, as JSON or as text.
package inspect

import (
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/premises"
)

// Options narrows a view.
type Options struct {
	// Variable keeps only that variable, its edges, and the insights that name it.
	Variable string
	// Insights is the most insights to keep.
	Insights int
}

// A View is what there is to show of a run. In JSON, the manifest's fields are its own.
type View struct {
	artifacts.Manifest
	Variables []Variable         `json:"variables"`
	Edges     []arrowbn.Edge     `json:"edges"`
	Insights  []premises.Premise `json:"insights"`

	narrowed bool
}

// A Variable is a node, without its table.
type Variable struct {
	Name        string             `json:"name"`
	Type        arrowbn.Kind       `json:"type"`
	SQLType     string             `json:"sql_type"`
	Description string             `json:"description,omitempty"`
	Unit        string             `json:"unit,omitempty"`
	Source      string             `json:"source_column,omitempty"`
	Derivation  arrowbn.Derivation `json:"derivation,omitempty"`
	Synonyms    []string           `json:"synonyms,omitempty"`
	Markers     map[string]int64   `json:"markers,omitempty"`
	FunctionOf  []string           `json:"function_of,omitempty"`
	Parents     []string           `json:"parents"`
	States      []State            `json:"states"`
}

// A State is one of a variable's states. Low or High is absent where a range is open-ended.
type State struct {
	Label   string   `json:"label"`
	Natural string   `json:"natural_label"`
	Low     *float64 `json:"low,omitempty"`
	High    *float64 `json:"high,omitempty"`
	Members []string `json:"members,omitempty"`
	Other   bool     `json:"is_other,omitempty"`
	Null    bool     `json:"is_null,omitempty"`
	Count   int64    `json:"count"`
}

// Read makes a view of a run.
func Read(run *artifacts.Run, o Options) (*View, error) {
	if o.Insights < 0 {
		return nil, fault.Input("%s is %d; it must be 0 or more", fault.Option("insights"), o.Insights)
	}
	network, err := run.Network()
	if err != nil {
		return nil, err
	}
	edges, err := run.Edges()
	if err != nil {
		return nil, err
	}
	insights, err := run.Insights()
	if err != nil {
		return nil, err
	}
	v := &View{Manifest: run.Manifest(), Edges: append([]arrowbn.Edge{}, edges...), Insights: append([]premises.Premise{}, insights...)}
	for i := range network.Nodes() {
		v.Variables = append(v.Variables, newVariable(network.Nodes(), i))
	}
	if o.Variable != "" {
		at, err := lookup.Columns{Network: network, Treatments: v.Columns}.Find(o.Variable)
		if err != nil {
			return nil, err
		}
		v.narrow(at)
	}
	v.Insights = v.Insights[:min(o.Insights, len(v.Insights))]
	return v, nil
}

func newVariable(nodes []arrowbn.Node, i int) Variable {
	v := nodes[i].Variable
	out := Variable{
		Name: v.Name, Type: v.Kind, SQLType: v.SQLType, Description: v.Description, Unit: v.Unit, Source: v.Source,
		Derivation: v.Derivation, Synonyms: v.Synonyms, Markers: v.Markers, FunctionOf: v.FunctionOf, Parents: []string{},
	}
	for _, parent := range nodes[i].Parents {
		out.Parents = append(out.Parents, nodes[parent].Variable.Name)
	}
	for _, s := range v.States {
		bound := func(x float64) *float64 {
			if v.Kind == arrowbn.Text || s.Null || math.IsInf(x, 0) {
				return nil
			}
			return &x
		}
		out.States = append(out.States, State{
			Label: s.Label, Natural: s.Natural, Low: bound(s.Low), High: bound(s.High), Members: s.Members, Other: s.Other, Null: s.Null, Count: s.Count,
		})
	}
	return out
}

func (v *View) narrow(variable int) {
	name := v.Variables[variable].Name
	v.narrowed, v.Variables = true, v.Variables[variable:variable+1]
	v.Edges = slices.DeleteFunc(v.Edges, func(e arrowbn.Edge) bool { return e.Parent != name && e.Child != name })
	v.Insights = slices.DeleteFunc(v.Insights, func(p premises.Premise) bool {
		return p.Target != name && !slices.ContainsFunc(p.Conditions, func(c premises.Condition) bool { return c.Variable == name })
	})
}
