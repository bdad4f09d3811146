package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lookup"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// maxTargets bounds the time that a build spends on scorers, and the memory that they take in a reader.
const maxTargets = 32

// A Target declares an outcome. Its cuts become bounds of states, the search favours its edges, and it gets a
// scorer of its own.
type Target struct {
	// Name is by default the condition.
	Name      string `yaml:"name" json:"name,omitempty"`
	Condition string `yaml:"condition" json:"condition"`
	// Evidence lists the columns that its scores may use. By default they are all but those that restate its own.
	Evidence []string `yaml:"evidence" json:"evidence,omitempty"`
}

// UnmarshalYAML lets a job file give a target as its condition alone.
func (t *Target) UnmarshalYAML(decode func(any) error) error {
	if decode(&t.Condition) == nil {
		return nil
	}
	type fields Target
	return decode((*fields)(t))
}

func (t Target) name() string { return strings.TrimSpace(cmp.Or(t.Name, t.Condition)) }

func validateTargets(targets []Target) error {
	var faults fault.List
	faults.Check(len(targets) <= maxTargets, "there are %d targets, and the limit is %d", len(targets), maxTargets)
	named := map[string]bool{}
	for _, t := range targets {
		_, err := arrowbn.ParsePredicate(t.Condition)
		faults.Check(err == nil, "the target %q: %v", t.name(), err)
		faults.Check(strings.TrimSpace(t.Condition) != "", "a target has no condition; write one such as churn = 'yes'")
		faults.Check(!named[t.name()], "the target %q is declared twice", t.name())
		named[t.name()] = true
	}
	return faults.Err()
}

// A declaredTarget is a target bound to a table.
type declaredTarget struct {
	// Target has only the evidence that the user named, until the model's variables are known.
	artifacts.Target
	// event is the bound condition, and variables has the index in it of each of the target's Columns.
	event     arrowbn.Event
	variables []int
}

// declare binds the job's targets to a sample, before its states are chosen.
func (j *job) declare(ctx context.Context, sample *scan.Sample) ([]declaredTarget, error) {
	if len(j.Targets) == 0 {
		return nil, nil
	}
	network, err := outline(ctx, sample.Table)
	if err != nil {
		return nil, err
	}
	columns := lookup.Columns{Network: network, Treatments: sample.Treatments}
	var targets []declaredTarget
	for _, t := range j.Targets {
		declared, err := bindTarget(columns, t.name(), t.Condition)
		if err == nil {
			declared.Evidence, err = namedEvidence(columns, t.Evidence, declared.Columns)
		}
		if err != nil {
			return nil, fault.Input("the target %q: %v", t.name(), err)
		}
		targets = append(targets, declared)
	}
	return targets, nil
}

// outline returns a network with no edges and rough states, which is enough to bind conditions to a table's columns.
func outline(ctx context.Context, table *arrowbn.Table) (*arrowbn.Network, error) {
	variables, err := discretize.Table(ctx, table, discretize.Options{Binning: discretize.Quantile})
	if err != nil {
		return nil, err
	}
	nodes := make([]arrowbn.Node, len(variables))
	for i, v := range variables {
		even := slices.Repeat([]float64{1 / float64(len(v.States))}, len(v.States))
		nodes[i] = arrowbn.Node{Variable: v, Probabilities: even}
	}
	return arrowbn.NewNetwork(nodes)
}

func bindTarget(columns lookup.Columns, name, condition string) (declaredTarget, error) {
	t := declaredTarget{Target: artifacts.Target{Name: name, Condition: strings.TrimSpace(condition)}}
	parsed, err := arrowbn.ParsePredicate(condition)
	if err != nil {
		return t, err
	}
	if t.event, err = columns.TargetEvent(parsed); err != nil {
		return t, err
	}
	if t.event.Clauses != nil {
		if _, err := columns.TargetBoxes(condition); err != nil {
			return t, err
		}
	}
	t.variables = t.event.Variables()
	for _, variable := range t.variables {
		t.Columns = append(t.Columns, columns.Network.Nodes()[variable].Variable.Name)
	}
	return t, nil
}

// namedEvidence finds the variables that a user named as a target's evidence. A column brings those derived from it.
func namedEvidence(columns lookup.Columns, names, own []string) (evidence []string, err error) {
	for _, name := range names {
		var found []string
		for _, node := range columns.Network.Nodes() {
			v := node.Variable
			listed := v.List != nil && strings.EqualFold(v.List.Column, name)
			if strings.EqualFold(v.Name, name) || strings.EqualFold(v.Source, name) || listed {
				found = append(found, v.Name)
			}
		}
		switch {
		case found == nil && wasUnvarying(columns.Treatments, name): // it may vary again tomorrow
		case found == nil:
			return nil, columns.Missing(name)
		case slices.ContainsFunc(found, func(v string) bool { return slices.Contains(own, v) }):
			return nil, fmt.Errorf("its evidence names %q, which is the target's own column; take that out", name)
		}
		evidence = appendNew(evidence, found)
	}
	if len(names) > 0 && evidence == nil {
		return nil, errors.New("every column of its evidence is constant; name one that varies")
	}
	return evidence, nil
}

func wasUnvarying(treatments []artifacts.Treatment, name string) bool {
	return slices.ContainsFunc(treatments, func(t artifacts.Treatment) bool {
		return strings.EqualFold(t.Column, name) && t.Unvarying()
	})
}

// conditionsOf lists the targets' conditions by their columns.
func conditionsOf(targets []declaredTarget) map[string][]arrowbn.Condition {
	byColumn := map[string][]arrowbn.Condition{}
	for _, t := range targets {
		conditions := slices.Clone(t.event.Conditions)
		for _, clause := range t.event.Clauses {
			conditions = append(conditions, clause.Conditions...)
		}
		for _, c := range conditions {
			name := t.Columns[slices.Index(t.variables, c.Variable())]
			byColumn[name] = append(byColumn[name], c)
		}
	}
	return byColumn
}

// hits says of each row of a table whether it meets the target. A NULL does not.
func (t *declaredTarget) hits(table *arrowbn.Table) []bool {
	columns := make([]*arrowbn.Column, len(t.Columns))
	for i, name := range t.Columns {
		columns[i] = table.Column(name)
	}
	holds := t.event.Formula().Evaluator()
	values := make([]arrowbn.Value, slices.Max(t.variables)+1)
	hits := make([]bool, table.Rows())
	for row := range hits {
		for i, column := range columns {
			values[t.variables[i]] = column.Value(column.Codes[row])
		}
		hits[row], _ = holds(values) // only a computation across columns can fail, and bindTarget refused those
	}
	return hits
}

// chooseEvidence settles the target's evidence. Parts of its own columns are never evidence. Unless the user named
// the evidence, neither is a column whose value settles one of them, or is settled by one, in every row.
func (t *declaredTarget) chooseEvidence(network *arrowbn.Network) {
	named := t.Evidence
	t.Evidence = []string{}
	for _, node := range network.Nodes() {
		v := node.Variable
		var part, tied bool
		for _, name := range t.Columns {
			own := network.Nodes()[network.Index(name)].Variable
			part = part || v.PartOf(&own.Field) || own.PartOf(&v.Field)
			tied = tied || slices.Contains(v.FunctionOf, own.Name) || slices.Contains(own.FunctionOf, v.Name)
		}
		switch {
		case slices.Contains(t.Columns, v.Name), named != nil && !slices.Contains(named, v.Name):
		case part, tied && named == nil:
			t.Tied = append(t.Tied, v.Name)
		default:
			t.Evidence = append(t.Evidence, v.Name)
		}
	}
}
