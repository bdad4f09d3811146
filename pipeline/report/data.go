package report

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/premises"
)

// pageData is what the page's script reads.
type pageData struct {
	Manifest  artifacts.Manifest `json:"manifest"`
	Variables []variableData     `json:"variables"`
	Edges     []arrowbn.Edge     `json:"edges"`
	Insights  []premises.Premise `json:"insights"`
	Findings  []finding          `json:"findings,omitempty"`
}

type variableData struct {
	Name        string       `json:"name"`
	Kind        arrowbn.Kind `json:"kind"`
	Description string       `json:"description,omitempty"`
	Unit        string       `json:"unit,omitempty"`
	// Synonyms also has the table's terms, and the names of its targets, whose conditions name the variable.
	Synonyms []string          `json:"synonyms,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Clock is "month", "weekday", "hour" or "hhmm" where the numbers stand for those.
	Clock      string      `json:"clock,omitempty"`
	FunctionOf []string    `json:"function_of,omitempty"`
	States     []stateData `json:"states"`
}

type stateData struct {
	Label   string   `json:"label"`
	Natural string   `json:"natural"`
	Members []string `json:"members,omitempty"`
	Null    bool     `json:"null,omitempty"`
	Share   float64  `json:"share"`
	// First and Last are the least and greatest whole numbers in a state of a variable that has a Clock.
	First float64 `json:"first,omitempty"`
	Last  float64 `json:"last,omitempty"`
	// Condition selects the state in a question.
	Condition string `json:"condition"`
}

func dataOf(c *artifacts.Contents) (*pageData, error) {
	data := &pageData{Manifest: c.Manifest, Edges: c.Edges, Insights: c.Insights}
	data.Manifest.Options, data.Manifest.Checksums = nil, nil
	data.Manifest.Source = artifacts.Source{Table: c.Manifest.Source.Table}
	terms := termsByVariable(c)
	for i, node := range c.Network.Nodes() {
		shares, err := tally.BaseRates(c.Network, i)
		if err != nil {
			return nil, err
		}
		data.Variables = append(data.Variables, variableDataOf(node.Variable, shares, terms[i]))
	}
	return data, nil
}

func variableDataOf(v *arrowbn.Variable, shares []float64, terms []string) variableData {
	data := variableData{
		Name: v.Name, Kind: v.Kind, Description: v.Description, Unit: v.Unit, Synonyms: slices.Concat(v.Synonyms, terms),
		Labels: v.Labels, Clock: clockOf(v), FunctionOf: v.FunctionOf,
	}
	for s, state := range v.States {
		entry := stateData{
			Label: state.Label, Natural: state.Natural, Null: state.Null, Share: shares[s], Condition: v.Condition(s),
		}
		if !state.Other {
			entry.Members = state.Members
		}
		if data.Clock != "" && !state.Null {
			entry.First = max(math.Ceil(state.Low), v.Cells[0].Low)
			entry.Last = min(math.Ceil(state.High)-1, v.Cells[len(v.Cells)-1].High)
		}
		data.States = append(data.States, entry)
	}
	return data
}

// clockOf tells what part of a date or a time a variable's numbers are. The table's own column of weekdays is left as
// it is, since nothing says on which day its week starts.
func clockOf(v *arrowbn.Variable) string {
	if v.Kind != arrowbn.Integer || len(v.Cells) == 0 {
		return ""
	}
	least, greatest := v.Cells[0].Low, v.Cells[len(v.Cells)-1].High
	switch {
	case v.Derivation != "":
		return string(v.Derivation)
	case strings.EqualFold(v.Unit, "HHMM") && least >= 0 && greatest <= 2400:
		return "hhmm"
	case strings.EqualFold(v.Name, "month") && least == 1 && greatest == 12:
		return string(arrowbn.Month)
	case strings.EqualFold(v.Name, "hour") && least >= 0 && greatest == 23:
		return string(arrowbn.Hour)
	}
	return ""
}

// termsByVariable lists the terms and the targets' names whose conditions name each variable, by its index.
func termsByVariable(c *artifacts.Contents) map[int][]string {
	conditions := map[string]string{}
	maps.Copy(conditions, c.Manifest.Terms)
	for _, target := range c.Manifest.Targets {
		conditions[target.Name] = target.Condition
	}
	terms := map[int][]string{}
	for _, term := range slices.Sorted(maps.Keys(conditions)) {
		condition, err := arrowbn.ParsePredicate(conditions[term])
		if err != nil || term == conditions[term] {
			continue
		}
		for _, column := range condition.Columns() {
			index := c.Network.Index(column)
			terms[index] = append(terms[index], term)
		}
	}
	return terms
}
