package discretize

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
)

// Binning names a way to group values into states.
type Binning string

// The binnings.
const (
	// Dependence merges the values that tell least apart about the other columns.
	Dependence Binning = "dependence"
	// Quantile gives each range about as many rows.
	Quantile Binning = "quantile"
	// Width gives each range the same length.
	Width Binning = "width"
)

const (
	// MaxStates is the most states that an option may ask for. It leaves room for NULL.
	MaxStates = arrowbn.MaxStates - 1

	defaultPlainStates = 5
	// Under Dependence, the limits are high, and Tolerance decides how many states a column needs.
	defaultStates, defaultCategories = 24, 32
	defaultExactValues               = 12 // months
	defaultTolerance                 = 0.04
)

// Options says how to discretize. The zero value gives dependence-preserving states. No count of states
// includes NULL, which has a state of its own wherever it occurs.
type Options struct {
	Binning Binning `json:"binning,omitempty" yaml:"binning,omitempty"`
	// States is the most states for a column of numbers, dates or times: by default 24 under Dependence,
	// and otherwise 5.
	States int `json:"states,omitempty" yaml:"states,omitempty"`
	// ExactValues gives each value a state in such a column if it has at most this many, even above States.
	// It is 12 if States is left to Dependence.
	ExactValues int `json:"exact_values,omitempty" yaml:"exact_values,omitempty"`
	// MaxCategories is the most states for a column of text: by default 32 under Dependence, which merges
	// like categories, and otherwise MaxStates, past which the rarest share one state.
	MaxCategories int `json:"max_categories,omitempty" yaml:"max_categories,omitempty"`
	// Tolerance lets Dependence merge a column below a limit that was left at its default, down to six states,
	// while a merge loses less than about this many nats a row on the other columns. By default it is 0.04.
	Tolerance float64 `json:"tolerance,omitempty" yaml:"tolerance,omitempty"`
	// ColumnStates replaces the settings above for the columns that it names.
	ColumnStates map[string]int `json:"column_states,omitempty" yaml:"column_states,omitempty"`
	// Cuts gives, for a column, the values at which its second and later states begin, in rising order:
	// "15", "2013-06-01", "2013-06-01 12:00:00" or "12:00:00", by the column's kind.
	Cuts map[string][]string `json:"cuts,omitempty" yaml:"cuts,omitempty"`
	// Keep has, by a column's name, conditions that no state of it may straddle.
	Keep map[string][]arrowbn.Condition `json:"-" yaml:"-"`
	// ConcealBelow keeps every value that fewer rows have out of the states' members and bounds.
	// The function Conceal does the same for the cells, once all the rows are counted.
	ConcealBelow int64 `json:"-" yaml:"-"`
	// Guides lists the rows from which Dependence judges what to merge, so that the others can test the
	// result fairly. Nil means all. The values of every row get a state.
	Guides []int `json:"-" yaml:"-"`
}

// Validate reports every fault that can be seen without the table.
func (o Options) Validate() error {
	var faults fault.List
	binning, binnings := string(o.Binning), []string{string(Dependence), string(Quantile), string(Width)}
	faults.Check(binning == "" || slices.Contains(binnings, binning),
		"unknown binning %q%s", binning, suggest.Hint(binning, binnings))
	limit := func(name string, n int) {
		faults.Check(n == 0 || (2 <= n && n <= MaxStates), "%s is %d; it must be from 2 to %d", name, n, MaxStates)
	}
	limit("states", o.States)
	limit("exact_values", o.ExactValues)
	limit("max_categories", o.MaxCategories)
	faults.Check(o.Tolerance >= 0 && !math.IsInf(o.Tolerance, 0),
		"tolerance is %v; it must be a number above 0", o.Tolerance)
	for _, name := range slices.Sorted(maps.Keys(o.ColumnStates)) {
		limit(`the number of states for "`+name+`"`, o.ColumnStates[name])
	}
	for _, name := range slices.Sorted(maps.Keys(o.Cuts)) {
		n := len(o.Cuts[name])
		faults.Check(0 < n && n < MaxStates, "column %q has %d cuts; give from 1 to %d", name, n, MaxStates-1)
	}
	return faults.Err()
}

// limits returns the most states for a column that has no setting of its own, and its tolerance, which is 0
// unless it may end with fewer.
func (o Options) limits(c *arrowbn.Column) (states int, tolerance float64) {
	text, tolerance := c.Kind == arrowbn.Text, cmp.Or(o.Tolerance, defaultTolerance)
	switch {
	case text && o.MaxCategories != 0:
		return o.MaxCategories, 0
	case text && o.Binning != Dependence:
		return MaxStates, 0
	case text && c.Distinct() <= defaultCategories:
		return defaultCategories, 0
	case text:
		return defaultCategories, tolerance
	case c.Distinct() <= o.ExactValues:
		return o.ExactValues, 0
	case o.States != 0:
		return o.States, 0
	case o.Binning != Dependence:
		return defaultPlainStates, 0
	case c.Distinct() <= cmp.Or(o.ExactValues, defaultExactValues):
		return defaultStates, 0
	default:
		return defaultStates, tolerance
	}
}

// applyOverrides gives the columns their own limits and cuts.
func (o Options) applyOverrides(t *arrowbn.Table, columns []*column) error {
	var faults []error
	find := func(setting, name string) *column {
		if i := slices.Index(t.Columns, t.Column(name)); i >= 0 {
			return columns[i]
		}
		names := make([]string, len(columns))
		for i, c := range columns {
			names[i] = c.Name
		}
		faults = append(faults, fault.Input("%s are given for %q, which is not a modelled column%s", setting, name, suggest.Hint(name, names)))
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(o.ColumnStates)) {
		if c := find("states", name); c != nil && o.ColumnStates[name] != 0 {
			c.limit, c.tolerance = o.ColumnStates[name], 0
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Cuts)) {
		if c := find("cuts", name); c != nil {
			var err error
			c.cuts, err = parseCuts(&c.Field, o.Cuts[name])
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}
