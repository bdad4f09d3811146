package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan"
	"github.com/tablebayes/tablebayes/stages/validate"
)

// defaultThreshold is where the population stability index is by custom taken to show a real change.
const defaultThreshold = 0.1

// DriftOptions says what counts as drift. Calibrate learns them from past partitions.
type DriftOptions struct {
	// Threshold is the distance past which a variable has drifted. Nil means 0.1, and zero all that chance does not explain.
	Threshold *float64 `yaml:"threshold,omitempty" json:"threshold,omitempty"`
	// Ignore names columns that are expected to move, where * matches any text. What is derived from them goes too.
	Ignore []string `yaml:"ignore,omitempty,flow" json:"ignore,omitempty"`
	// MinRows and MaxRows bound the table's size. Zero is no bound.
	MinRows int64 `yaml:"min_rows,omitempty" json:"min_rows,omitempty"`
	MaxRows int64 `yaml:"max_rows,omitempty" json:"max_rows,omitempty"`
	// Duplicates is the greatest share of rows that may equal an earlier one. Nil fails only a table that is there twice.
	Duplicates *float64 `yaml:"duplicates,omitempty" json:"duplicates,omitempty"`
	// Columns holds limits for single variables, by name.
	Columns map[string]DriftLimits `yaml:"columns,omitempty" json:"columns,omitempty"`
}

// DriftLimits are one variable's. Nil leaves a distance to the threshold, and a share unchecked.
type DriftLimits struct {
	Shift  *float64 `yaml:"shift,omitempty" json:"shift,omitempty"`
	Change *float64 `yaml:"change,omitempty" json:"change,omitempty"`
	// Nulls is the greatest share of NULLs, and Outside that of numbers beyond the range that the model has seen.
	Nulls   *float64 `yaml:"nulls,omitempty" json:"nulls,omitempty"`
	Outside *float64 `yaml:"outside,omitempty" json:"outside,omitempty"`
}

// MarshalYAML writes a variable's limits on one line.
func (l DriftLimits) MarshalYAML() (any, error) {
	type plain DriftLimits
	var node yaml.Node
	err := node.Encode(plain(l))
	node.Style = yaml.FlowStyle
	return &node, err
}

func (o *DriftOptions) threshold() float64 { return *cmp.Or(o.Threshold, new(defaultThreshold)) }

func (o *DriftOptions) limitsOf(variable string) DriftLimits {
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		if strings.EqualFold(name, variable) {
			return o.Columns[name]
		}
	}
	return DriftLimits{}
}

func (o *DriftOptions) validate() error {
	var faults []error
	check := func(name string, value *float64, most float64, kind string) {
		if value != nil && (*value < 0 || *value > most || math.IsNaN(*value)) {
			faults = append(faults, fault.Input("%s is %v; it is a %s, such as 0.1", name, *value, kind))
		}
	}
	const furthest = 1e9
	check("threshold", o.Threshold, furthest, "distance")
	check("drift's duplicates", o.Duplicates, 1, "share")
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		limits, of := o.Columns[name], fmt.Sprintf(" of %q", name)
		check("the shift"+of, limits.Shift, furthest, "distance")
		check("the change"+of, limits.Change, furthest, "distance")
		check("the nulls"+of, limits.Nulls, 1, "share")
		check("the outside"+of, limits.Outside, 1, "share")
	}
	if o.MinRows < 0 || o.MaxRows < 0 || (o.MaxRows > 0 && o.MaxRows < o.MinRows) {
		faults = append(faults, fault.Input("drift's min_rows is %d and its max_rows %d; no table has such a size", o.MinRows, o.MaxRows))
	}
	return errors.Join(faults...)
}

// A FailedCheck is a finding other than a distance that fails the gate.
type FailedCheck struct {
	// Check is "duplicates", "rows", "nulls", "range" or "update".
	Check string `json:"check"`
	// Variable is empty for a check of the whole table.
	Variable string `json:"variable,omitempty"`
	Message  string `json:"message"`
}

// checkTable judges the table as a whole. A table that is there twice also has too many rows, so that comes first.
func (o *DriftOptions) checkTable(rows int64, d scan.Duplicates) (failed []FailedCheck) {
	// Rows that repeat by nature come once, twice or many times. Only a second load makes nearly all of them pairs.
	const fewestPairs, nearlyAll = 30, 0.9
	loadedTwice := d.Pairs >= fewestPairs && float64(d.Pairs) > nearlyAll*float64(d.Distinct)
	if (o.Duplicates == nil && loadedTwice) || exceeds(d.Share, o.Duplicates) {
		message := fmt.Sprintf("%s of the rows are duplicates of others", measured(d.Share))
		failed = append(failed, FailedCheck{Check: "duplicates", Message: message})
	}
	size := "the table has " + humanize.Comma(rows) + " rows, and should have "
	if rows < o.MinRows {
		failed = append(failed, FailedCheck{Check: "rows", Message: size + "at least " + humanize.Comma(o.MinRows)})
	} else if o.MaxRows > 0 && rows > o.MaxRows {
		failed = append(failed, FailedCheck{Check: "rows", Message: size + "at most " + humanize.Comma(o.MaxRows)})
	}
	return failed
}

// checkVariable applies a variable's own limit to its shift, and checks its NULLs and its range.
func (o *DriftOptions) checkVariable(v *validate.VariableDrift) (failed []FailedCheck) {
	limits := o.limitsOf(v.Name)
	if limits.Shift != nil {
		v.Shifted = v.Shift > *limits.Shift
	}
	if exceeds(v.Nulls, limits.Nulls) {
		message := fmt.Sprintf("%q is NULL in %s of the rows, and may be in %s",
			v.Name, measured(v.Nulls), measured(*limits.Nulls))
		failed = append(failed, FailedCheck{"nulls", v.Name, message})
	}
	if exceeds(v.Outside, limits.Outside) {
		message := fmt.Sprintf("%q is beyond the model's range in %s of the rows", v.Name, measured(v.Outside))
		failed = append(failed, FailedCheck{"range", v.Name, message})
	}
	return failed
}

// excuseChanges clears the changed ties of each variable that is within its own limit. A variable stays suspect if it
// is over half way there, and has changed more than a neighbour that fails: it is the likelier cause.
func (o *DriftOptions) excuseChanges(variables []validate.VariableDrift) {
	share := func(v validate.VariableDrift) float64 {
		if limit := o.limitsOf(v.Name).Change; limit != nil {
			return v.Change / *limit
		}
		return math.Inf(1)
	}
	for i, v := range variables {
		blames := func(other validate.VariableDrift) bool {
			return share(other) > 1 && other.Change < v.Change && slices.Contains(other.ChangedWith, v.Name)
		}
		suspect := share(v) > 0.5 && slices.ContainsFunc(variables, blames)
		if share(v) <= 1 && !suspect {
			variables[i].ChangedWith = nil
		}
	}
}

// checkStrays fails each variable that has a value for which an update would refuse the table.
func checkStrays(nodes []arrowbn.Node, strays []arrowbn.Stray) (failed []FailedCheck) {
	for i, node := range nodes {
		var values []string
		for _, stray := range strays {
			if stray.Variable == i {
				values = append(values, node.Variable.Literal(stray.Value))
			}
		}
		if name := node.Variable.Name; values != nil {
			message := fmt.Sprintf("an update would refuse the table, since %q has no state for %s", name, abridged(values))
			failed = append(failed, FailedCheck{"update", name, message})
		}
	}
	return failed
}

func exceeds(share float64, limit *float64) bool { return limit != nil && share > *limit }

// measured words a share that stands beside its limit. It keeps a decimal, and two digits of a share under 1%, where
// the premises' whole percentages would show the two as equal.
func measured(share float64) string {
	percent, decimals := 100*share, 1
	if percent > 0 && percent < 1 {
		decimals += int(math.Ceil(-math.Log10(percent)))
	}
	return humanize.FtoaWithDigits(percent, decimals) + "%"
}
