package validate

import (
	"cmp"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// A VariableDrift says how one variable differs between a model and new rows. Its distances are on the
// scale of the population stability index, less what chance gives, and zero where chance explains them.
type VariableDrift struct {
	Name string `json:"name"`
	// Shift is the distance between the two distributions of the variable on its own.
	Shift   float64 `json:"shift"`
	Shifted bool    `json:"shifted"`
	// Change is how far the variable's ties to its neighbours moved, and ChangedWith names those that did.
	Change      float64  `json:"change"`
	ChangedWith []string `json:"changed_with,omitempty"`
	// NewValues lists the commonest categories that the model never saw, or a first NULL, and NewRows
	// counts the rows that hold any.
	NewValues []string `json:"new_values,omitempty"`
	NewRows   int64    `json:"new_rows,omitempty"`
	// Nulls is the share of the new rows that are NULL, and Outside the share beyond the model's range.
	Nulls   float64 `json:"nulls"`
	Outside float64 `json:"outside"`
}

// MeasureValues sets Nulls and Outside, from a sample of the new rows.
func (d *VariableDrift) MeasureValues(v *arrowbn.Variable, fresh *arrowbn.Column) {
	counts, rows := fresh.Frequencies(), float64(len(fresh.Codes))
	d.Nulls = float64(counts[0]) / rows
	if len(v.Cells) == 0 {
		return
	}
	var outside int64
	for i, number := range fresh.Numbers {
		if number < v.Cells[0].Low || number > v.Cells[len(v.Cells)-1].High {
			outside += counts[i+1]
		}
	}
	d.Outside = float64(outside) / rows
}

// Drifted reports whether the variable went past the threshold in either way.
func (d VariableDrift) Drifted() bool { return d.Shifted || len(d.ChangedWith) > 0 }

// Drift compares the counts in a network's nodes with those of new rows for the same variables and graph. The variables
// that moved most come first.
func Drift(nodes []arrowbn.Node, fresh *arrowbn.Counts, threshold float64) []VariableDrift {
	drifts := make([]VariableDrift, len(nodes))
	for i, node := range nodes {
		drifts[i] = shiftOf(node.Variable, fresh, i)
		drifts[i].Shifted = drifts[i].Shift > threshold
	}
	tie := func(a, b int, distance float64) {
		for _, ends := range [][2]int{{a, b}, {b, a}} {
			d := &drifts[ends[0]]
			d.Change, d.ChangedWith = d.Change+distance, append(d.ChangedWith, nodes[ends[1]].Variable.Name)
		}
	}
	for child, node := range nodes {
		after := fresh.Nodes[child].Counts
		whole := distance(node.Counts, after, len(node.Variable.States))
		// A few rows spread over a large table show little, though they may show that one edge has moved. But
		// an edge also moves when another parent shifts, and then only the whole table can tell.
		limit := threshold / 2
		if whole <= threshold {
			parentShifted := slices.ContainsFunc(node.Parents, func(parent int) bool { return drifts[parent].Shifted })
			if parentShifted || drifts[child].Shifted {
				continue
			}
			limit = threshold
		}
		blamed := false
		for _, parent := range node.Parents {
			if d := edgeChange(nodes, fresh.Nodes, parent, child); d > limit {
				tie(parent, child, d)
				blamed = true
			}
		}
		// No one edge moved: either the rows were selected on the child, or the parents act only together.
		if whole > threshold && !blamed && !drifts[child].Shifted {
			for _, parent := range node.Parents {
				tie(parent, child, whole/float64(len(node.Parents)))
			}
		}
	}
	slices.SortFunc(drifts, func(a, b VariableDrift) int {
		return cmp.Or(cmp.Compare(b.Shift+b.Change, a.Shift+a.Change), cmp.Compare(a.Name, b.Name))
	})
	return drifts
}

// shiftOf compares a variable's own counts, with values that the model never saw as one more state.
func shiftOf(v *arrowbn.Variable, fresh *arrowbn.Counts, i int) VariableDrift {
	const mostListed = 10
	d, now := VariableDrift{Name: v.Name}, fresh.Nodes[i].Variable
	before, after := make([]int64, len(v.States)+1), make([]int64, len(v.States)+1)
	for s := range v.States {
		before[s], after[s] = v.States[s].Count, now.States[s].Count
	}
	unseen := slices.DeleteFunc(slices.Clone(fresh.Strays), func(s arrowbn.Stray) bool { return s.Variable != i })
	for _, cell := range now.Cells {
		if value := (arrowbn.Value{Text: cell.Text}); v.Kind == arrowbn.Text && !cell.Rest && v.CellOf(value) < 0 {
			unseen = append(unseen, arrowbn.Stray{Value: value, Count: cell.Count})
		}
	}
	slices.SortStableFunc(unseen, func(a, b arrowbn.Stray) int { return cmp.Compare(b.Count, a.Count) })
	for _, u := range unseen {
		d.NewRows += u.Count
		if len(d.NewValues) < mostListed {
			d.NewValues = append(d.NewValues, v.Literal(u.Value))
		}
		if v.StateOf(u.Value) < 0 {
			after[len(v.States)] += u.Count
		}
	}
	d.Shift = distance(before, after, len(before))
	return d
}

// edgeChange measures the tie between a child and one parent. It takes the smaller of the two directions,
// since a mere shift in one end leaves the other, given it, as it was.
func edgeChange(before, after []arrowbn.Node, parent, child int) float64 {
	conditional := func(given, of int) float64 {
		old := tally.FamilyOf(before, child).Marginal(before, given, of)
		fresh := tally.FamilyOf(after, child).Marginal(after, given, of)
		return distance(old.Entries, fresh.Entries, len(before[of].Variable.States))
	}
	return min(conditional(parent, child), conditional(child, parent))
}
