package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/validate"
)

// A DriftReport compares a table with a model.
type DriftReport struct {
	RunID string `json:"run_id"`
	Rows  int64  `json:"rows"`
	// ComparedRows leaves out the rows that hold a value with no state, which count towards shifts but not changes.
	ComparedRows int64   `json:"compared_rows"`
	Threshold    float64 `json:"threshold"`
	// Drifted names what fails the gate, the likeliest cause first: "duplicates" and "rows" for the whole table, then
	// the variables that moved furthest, and then those whose column is missing or has another type.
	Drifted   []string                 `json:"drifted"`
	Variables []validate.VariableDrift `json:"variables"`
	// Duplicates is the share of the rows that equal an earlier one.
	Duplicates   float64       `json:"duplicates"`
	FailedChecks []FailedCheck `json:"failed_checks"`
	// SchemaChanges lists the model's columns that the table lacks or has as another type, and NewColumns
	// those that the model's table did not have.
	SchemaChanges []scan.Change `json:"schema_changes"`
	NewColumns    []string      `json:"new_columns"`
	// NoLongerConstant names the columns that the build skipped for holding one value or none, and that now hold another.
	NoLongerConstant []string `json:"no_longer_constant"`
}

// Err returns an arrowbn.ErrGate that names what drifted, or nil if nothing did.
func (r *DriftReport) Err() error {
	if len(r.Drifted) == 0 {
		return nil
	}
	return fault.Gate("the table has drifted from the model in %s", abridged(r.Drifted))
}

// Drift compares c's table with a model, variable by variable. Of the config it uses what names and reads
// the table, and Drift.
func Drift(ctx context.Context, model string, c Config) (*DriftReport, error) {
	run, j, err := resume(model, c)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	report, err := j.drift(ctx, run)
	if errors.Is(err, fault.ErrNoRows) && j.Drift.MinRows > 0 {
		return j.emptyDrift(run), nil
	}
	return report, err
}

// emptyDrift is the report on a table that has no rows, and should have some.
func (j *job) emptyDrift(run *artifacts.Run) *DriftReport {
	r := &DriftReport{
		RunID: run.Manifest().RunID, Threshold: j.Drift.threshold(), FailedChecks: j.Drift.checkTable(0, scan.Duplicates{}),
		Variables: []validate.VariableDrift{}, SchemaChanges: []scan.Change{}, NewColumns: []string{}, NoLongerConstant: []string{},
	}
	r.Drifted = r.failures()
	return r
}

func (j *job) drift(ctx context.Context, run *artifacts.Run) (*DriftReport, error) {
	net, err := run.Network()
	if err != nil {
		return nil, err
	}
	manifest := run.Manifest()
	ignored, err := matching(j.Drift.Ignore, manifest.Columns, net)
	if err != nil {
		return nil, err
	}
	if _, err := matching(slices.Sorted(maps.Keys(j.Drift.Columns)), manifest.Columns, net); err != nil {
		return nil, err
	}
	nodes := without(net.Nodes(), ignored)
	if len(nodes) == 0 {
		return nil, fault.Input("every variable is left out, so there is nothing to compare")
	}
	o := j.scanOptionsFor(nodes, manifest.Columns)
	o.AllowChanges = true
	constants := slices.DeleteFunc(slices.Clone(manifest.Columns), func(t artifacts.Treatment) bool {
		return !t.Unvarying() || slices.Contains(ignored, t.Column)
	})
	for _, t := range constants {
		o.Fields = append(o.Fields, scan.ConstantField(t, manifest.TimeZone))
	}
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
		RunID: manifest.RunID, Rows: sample.TotalRows, Threshold: j.Drift.threshold(), Drifted: []string{},
		NewColumns: newColumns(manifest.Columns, sample.Treatments), NoLongerConstant: noLongerConstant(constants, sample),
	}
	r.SchemaChanges = slices.DeleteFunc(append([]scan.Change{}, sample.Changes...), func(c scan.Change) bool {
		return slices.ContainsFunc(constants, func(t artifacts.Treatment) bool { return t.Column == c.Column })
	})
	var unread []string
	for _, node := range nodes {
		if sample.Table.Column(node.Variable.Name) == nil {
			unread = append(unread, node.Variable.Name)
		}
	}
	nodes = without(nodes, unread)
	j.stage("count")
	vars, parents := shapeOf(nodes)
	fresh, err := count(ctx, source, sample, vars, parents)
	if err != nil {
		return nil, err
	}
	if err := countOwnValues(ctx, source, sample, vars, fresh); err != nil {
		return nil, err
	}
	r.Variables, r.ComparedRows = validate.Drift(nodes, fresh, r.Threshold), fresh.Rows
	var duplicates scan.Duplicates
	if counter, ok := source.(scan.DuplicateCounter); ok {
		if duplicates, err = counter.Duplicates(ctx); err != nil {
			return nil, err
		}
	}
	r.Duplicates = duplicates.Share
	r.FailedChecks = append([]FailedCheck{}, j.Drift.checkTable(r.Rows, duplicates)...)
	for i := range r.Variables {
		v := &r.Variables[i]
		v.MeasureValues(net.Nodes()[net.Index(v.Name)].Variable, sample.Table.Column(v.Name))
		r.FailedChecks = append(r.FailedChecks, j.Drift.checkVariable(v)...)
	}
	j.Drift.excuseChanges(r.Variables)
	_, misfits := j.makeRoom(nodes, sample.Seen())
	r.FailedChecks = append(r.FailedChecks, checkStrays(nodes, slices.Concat(fresh.Strays, misfits))...)
	r.Drifted = append(r.failures(), unread...)
	return r, nil
}

// failures names what fails the gate. A variable that fails a check of its values is a surer cause than one that
// has only moved, since a fault in one column moves its ties to all its neighbours.
func (r *DriftReport) failures() []string {
	names := []string{}
	add := func(name string) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, check := range r.FailedChecks {
		if check.Check != "update" {
			add(cmp.Or(check.Variable, check.Check))
		}
	}
	for _, v := range r.Variables {
		refused := slices.ContainsFunc(r.FailedChecks, func(c FailedCheck) bool { return c.Variable == v.Name })
		if v.Drifted() || refused {
			add(v.Name)
		}
	}
	return names
}

// countOwnValues gives the variables that have no strays their counts over all the rows. A row with a stray is in no
// family's table, but its other values still tell whether their variables have shifted.
func countOwnValues(ctx context.Context, source scan.Source, sample *scan.Sample, vars []*arrowbn.Variable, fresh *arrowbn.Counts) error {
	if len(fresh.Strays) == 0 {
		return nil
	}
	admitted := discretize.Admit(vars, fresh.Strays)
	all, err := count(ctx, source, sample, admitted, make([][]int, len(vars)))
	if err != nil {
		return err
	}
	for i, v := range vars {
		if admitted[i] == v {
			fresh.Nodes[i].Variable = all.Nodes[i].Variable
		}
	}
	return nil
}

// matching returns the columns that the patterns name, and the variables derived from those. A skipped column
// may be named too, since one that a build models tonight may be constant tomorrow.
func matching(patterns []string, columns []artifacts.Treatment, net *arrowbn.Network) (names []string, err error) {
	var all []string
	for _, t := range columns {
		all = append(all, t.Column)
	}
	for _, pattern := range patterns {
		matched := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !textutil.MatchName(pattern, name) })
		if len(matched) == 0 {
			return nil, fault.Input("the model has no column %q, which the drift settings name%s", pattern, suggest.Hint(pattern, all))
		}
		names = append(names, matched...)
	}
	for _, node := range net.Nodes() {
		if v := node.Variable; v.Derivation != "" && slices.Contains(names, v.Source) {
			names = append(names, v.Name)
		}
	}
	return names, nil
}

// noLongerConstant names those of the columns in which the sample has a value that the build did not see.
func noLongerConstant(constants []artifacts.Treatment, sample *scan.Sample) []string {
	names := []string{}
	for _, t := range constants {
		retyped := slices.ContainsFunc(sample.Changes, func(c scan.Change) bool { return c.Column == t.Column && c.Now != "" })
		c := sample.Table.Column(t.Column)
		if retyped || (c != nil && !scan.StillConstant(t, c)) {
			names = append(names, t.Column)
		}
	}
	return names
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
		next := arrowbn.Node{Variable: node.Variable}
		var family []int
		for _, parent := range node.Parents {
			if index, stays := moved[parent]; stays {
				next.Parents, family = append(next.Parents, index), append(family, parent)
			}
		}
		next.Counts = tally.FamilyOf(old, i).Marginal(old, append(family, i)...).Entries
		nodes = append(nodes, next)
	}
	return nodes
}
