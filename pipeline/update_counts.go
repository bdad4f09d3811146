package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/fit"
	"github.com/tablebayes/tablebayes/stages/scan"
)

// extend adds the source's rows to the contents. It returns the kept rows' states, if any are kept.
func (u *update) extend(ctx context.Context, sample *scan.Sample, c *artifacts.Contents) (*arrowbn.Data, error) {
	j := u.job
	if err := u.checkColumns(ctx, sample.Seen()); err != nil {
		return nil, err
	}
	before, misfits := j.makeRoom(c.Network.Nodes(), sample.Seen())
	j.stage("count")
	vars, parents := shapeOf(before)
	fresh, err := count(ctx, u.source, sample, vars, parents)
	if err != nil {
		return nil, err
	}
	if strays := slices.Concat(fresh.Strays, misfits); len(strays) > 0 {
		return nil, strayError(vars, strays)
	}
	if fresh.Rows != sample.TotalRows {
		return nil, fmt.Errorf("the table changed while it was being read: it had %d rows, and then %d were counted", sample.TotalRows, fresh.Rows)
	}
	if !u.TrustNew && !u.ledger.whole() {
		if err := u.checkNew(ctx, c.Network.Nodes(), fresh.Nodes); err != nil {
			return nil, err
		}
	}
	j.stage("fit")
	m, counter := &c.Manifest, tally.New(vars, parents)
	counter.AddNodes(m.TotalRows, before)
	counter.AddNodes(fresh.Rows, fresh.Nodes)
	counts := counter.Counts()
	if c.Rows, err = j.keep(ctx, u.source, sample, c.Rows, counts); err != nil {
		return nil, err
	}
	for i, node := range counts.Nodes {
		counts.Nodes[i].Smoothing = c.Network.Nodes()[i].Smoothing
		refresh(node.Variable, sample.Seen(), c.Rows)
	}
	j.conceal(counts, c.Network.Nodes())
	grown := grownVariables(c.Network.Nodes(), before)
	if c.Network, err = fit.Network(ctx, counts, fit.Options{}); err != nil {
		return nil, err
	}
	c.Edges = withStrengths(c.Edges, c.Network)
	m.TotalRows, m.SkippedRows = counts.Rows, m.SkippedRows+sample.SkippedRows
	m.Weight = addedWeight(m.Weight, sample.Weight)
	notes := []string{fmt.Sprintf("the last update added %s %s; the graph and report card are the build's",
		humanize.Comma(fresh.Rows), english.PluralWord(int(fresh.Rows), "row", ""))}
	if len(grown) > 0 {
		notes = append(notes, "the last update gave states to new values of "+strings.Join(grown, ", "))
	}
	stale, err := j.refreshTargets(ctx, c)
	if err != nil {
		return nil, err
	}
	notes = append(notes, stale...)
	for _, note := range sample.Notes {
		notes = append(notes, "the last update: "+note)
	}
	m.Notes, m.UpdateNotes = slices.Concat(m.Notes[:len(m.Notes)-m.UpdateNotes], notes), len(notes)
	m.Columns = slices.Clone(m.Columns)
	for i, t := range m.Columns {
		// The new rows' values in these columns were not read, so the claim holds only of the build's.
		if t.Unvarying() {
			t.BuildOnly = true
			m.Columns[i] = t.Reworded()
		}
	}
	j.recordRules(c, sample.Table)
	j.withhold(m, c.Network)
	if c.Rows == nil {
		return nil, nil
	}
	vars, _ = shapeOf(counts.Nodes)
	return j.statesOf(c.Rows, vars)
}

// makeRoom returns the counted nodes with cells and states for the values of new rows, and the values that would
// change the meaning of a state.
func (j *job) makeRoom(nodes []arrowbn.Node, fresh *arrowbn.Table) (roomy []arrowbn.Node, misfits []arrowbn.Stray) {
	// The states of a variable with no edge do not matter, since its cells answer for it.
	linked := make([]bool, len(nodes))
	for i, node := range nodes {
		for _, parent := range node.Parents {
			linked[i], linked[parent] = true, true
		}
	}
	userCuts := slices.Collect(maps.Keys(j.discretizeOptions().Cuts))
	vars, moved := make([]*arrowbn.Variable, len(nodes)), make([][]int, len(nodes))
	for i, node := range nodes {
		v := node.Variable
		cutByUser := slices.ContainsFunc(userCuts, func(name string) bool { return strings.EqualFold(name, v.Name) })
		e := discretize.Extend(v, fresh.Column(v.Name), discretize.ExtendOptions{
			Fixed: !linked[i] || cutByUser, Private: j.keepLimit() == 0,
		})
		vars[i], moved[i] = e.Variable, e.Moved
		for _, misfit := range e.Misfits {
			misfit.Variable = i
			misfits = append(misfits, misfit)
		}
	}
	for i, node := range nodes {
		counts := tally.FamilyOf(nodes, i).Spread(vars, moved).Entries
		roomy = append(roomy, arrowbn.Node{Variable: vars[i], Parents: node.Parents, Counts: counts})
	}
	return roomy, misfits
}

// grownVariables quotes the names of the variables that have gained states.
func grownVariables(before, after []arrowbn.Node) (names []string) {
	for i, node := range after {
		if len(node.Variable.States) > len(before[i].Variable.States) {
			names = append(names, fmt.Sprintf("%q", node.Variable.Name))
		}
	}
	return names
}

// refresh brings what a variable says of its values up to date with new rows. kept may be nil.
func refresh(v *arrowbn.Variable, fresh, kept *arrowbn.Table) {
	discretize.Label(v)
	if markers := fresh.Column(v.Name).Markers; len(markers) > 0 {
		sum := maps.Clone(markers)
		for marker, count := range v.Markers {
			sum[marker] += count
		}
		v.Markers = sum
	}
	v.FunctionOf = slices.DeleteFunc(slices.Clone(v.FunctionOf), func(name string) bool {
		return !determines(fresh, name, v.Name) || (kept != nil && !determines(kept, name, v.Name))
	})
}

// determines reports whether each value of one column goes with a single value of another.
func determines(t *arrowbn.Table, from, to string) bool {
	cause, effect := t.Column(from), t.Column(to)
	image := make([]uint32, cause.Distinct()+1)
	for row, code := range cause.Codes {
		if value := effect.Codes[row] + 1; image[code] == 0 {
			image[code] = value
		} else if image[code] != value {
			return false
		}
	}
	return true
}

func strayError(vars []*arrowbn.Variable, strays []arrowbn.Stray) error {
	var found []string
	for _, stray := range strays {
		v := vars[stray.Variable]
		found = append(found, fmt.Sprintf("%s in %q (%s)", v.Literal(stray.Value), v.Name, english.Plural(int(stray.Count), "row", "")))
	}
	return fault.Gate("the model has no state for %s; nothing was published. Rebuild it from all the rows with pipeline build", abridged(found))
}

// addedWeight returns the weight of a model of counts to which rows were added, or nil if it has none.
func addedWeight(before, added *artifacts.Weight) *artifacts.Weight {
	if before == nil {
		return nil
	}
	sum := *before
	sum.Rows += added.Rows
	sum.Total += added.Total
	sum.EffectiveRows += added.EffectiveRows
	return &sum
}
