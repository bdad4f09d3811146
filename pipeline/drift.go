package pipeline

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/validate"
)

// A DriftReport compares a table with a model.
type DriftReport struct {
	RunID string `json:"run_id"`
	Rows  int64  `json:"rows"`
	// ComparedRows leaves out the rows that hold a value with no state, which count only towards that variable's shift.
	ComparedRows int64   `json:"compared_rows"`
	Threshold    float64 `json:"threshold"`
	// Drifted names the variables past the threshold, the furthest first, and then those whose column
	// is missing or has another type.
	Drifted   []string                 `json:"drifted"`
	Variables []validate.VariableDrift `json:"variables"`
	// SchemaChanges lists the model's columns that the table lacks or has as another type, and NewColumns
	// those that the model's table did not have.
	SchemaChanges []scan.Change `json:"schema_changes"`
	NewColumns    []string      `json:"new_columns"`
}

// Err returns an arrowbn.ErrGate that names what drifted, or nil if nothing did.
func (r *DriftReport) Err() error {
	if len(r.Drifted) == 0 {
		return nil
	}
	return fault.Gate("the table has drifted from the model in %s", abridged(r.Drifted))
}

// defaultThreshold is where the population stability index is by custom taken to show a real change.
const defaultThreshold = 0.1

// Drift compares c's table with a model, variable by variable, leaving out those that c.Exclude names and
// those derived from them. A threshold of zero means 0.1.
func Drift(ctx context.Context, model string, c Config, threshold float64) (*DriftReport, error) {
	if threshold < 0 || math.IsNaN(threshold) || math.IsInf(threshold, 0) {
		return nil, fault.Input("the threshold is %v; it must be above zero", threshold)
	}
	ignored := slices.Clone(c.Exclude)
	c.Exclude = nil
	run, j, err := resume(model, c)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	net, err := run.Network()
	if err != nil {
		return nil, err
	}
	for i, name := range ignored {
		if net.Index(name) < 0 {
			return nil, fault.Input("the model has no variable %q%s", name, suggest.Hint(name, net.Graph().Variables))
		}
		ignored[i] = net.Nodes()[net.Index(name)].Variable.Name
	}
	for _, node := range net.Nodes() {
		if v := node.Variable; v.Derivation != "" && slices.Contains(ignored, v.Source) {
			ignored = append(ignored, v.Name)
		}
	}
	nodes := without(net.Nodes(), ignored)
	if len(nodes) == 0 {
		return nil, fault.Input("every variable is left out, so there is nothing to compare")
	}
	o := j.scanOptionsFor(nodes)
	o.AllowChanges = true
	j.stage("scan")
	source, err := j.open(ctx, o)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	sample, err := source.Sample(ctx)
	if err != nil {
		return nil, err
	}
	r := &DriftReport{
		RunID: run.Manifest().RunID, Rows: sample.TotalRows, Threshold: cmp.Or(threshold, defaultThreshold), Drifted: []string{},
		SchemaChanges: append([]scan.Change{}, sample.Changes...), NewColumns: newColumns(run.Manifest().Columns, sample.Treatments),
	}
	var unread []string
	for _, field := range o.Fields {
		if sample.Table.Column(field.Name) == nil {
			unread = append(unread, field.Name)
		}
	}
	nodes = without(nodes, unread)
	j.stage("count")
	vars, parents := shapeOf(nodes)
	fresh, err := count(ctx, source, sample, vars, parents)
	if err != nil {
		return nil, err
	}
	r.Variables, r.ComparedRows = validate.Drift(nodes, fresh, r.Threshold), fresh.Rows
	for _, v := range r.Variables {
		if v.Drifted() {
			r.Drifted = append(r.Drifted, v.Name)
		}
	}
	r.Drifted = append(r.Drifted, unread...)
	return r, nil
}

func newColumns(before, after []artifacts.Treatment) []string {
	names := []string{}
	for _, t := range after {
		if !slices.ContainsFunc(before, func(old artifacts.Treatment) bool { return strings.EqualFold(old.Column, t.Column) }) {
			names = append(names, t.Column)
		}
	}
	return names
}

// without drops some variables, and sums them out of their children's counts.
func without(old []arrowbn.Node, names []string) (nodes []arrowbn.Node) {
	moved := map[int]int{}
	for i, node := range old {
		if !slices.Contains(names, node.Variable.Name) {
			moved[i] = len(moved)
		}
	}
	for i, node := range old {
		if _, stays := moved[i]; !stays {
			continue
		}
		next := arrowbn.Node{Variable: node.Variable, Counts: node.Counts}
		inner := len(node.Counts) // the cells under one state of the parent in hand
		for _, parent := range node.Parents {
			size := len(old[parent].Variable.States)
			inner /= size
			if index, stays := moved[parent]; stays {
				next.Parents = append(next.Parents, index)
				continue
			}
			sums := make([]int64, len(next.Counts)/size)
			for cell, count := range next.Counts {
				sums[cell/(inner*size)*inner+cell%inner] += count
			}
			next.Counts = sums
		}
		nodes = append(nodes, next)
	}
	return nodes
}
