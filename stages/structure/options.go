package structure

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/internal/family"
)

// Off turns off a limit or the edge penalty, where zero would mean the default.
const Off = -1

// Options says how to search. The zero value of each field means its default.
type Options struct {
	// Search is order (the default), hc, tabu, ges, pc or none.
	Search string `json:"search,omitempty" yaml:"search,omitempty"`
	// Score names the criterion: dirichlet (the default), bic, aic, k2 or bdeu.
	Score string `json:"score,omitempty" yaml:"score,omitempty"`
	// PriorWeight is the prior's weight in rows: in the whole table for bdeu (10), and in each row of it for
	// dirichlet, where by default each table takes the better of 12 and 0.5.
	PriorWeight float64 `json:"prior_weight,omitempty" yaml:"prior_weight,omitempty"`
	// EdgePenalty is taken from the score for each edge: by default ln(variables) for dirichlet, else nothing.
	EdgePenalty float64 `json:"edge_penalty,omitempty" yaml:"edge_penalty,omitempty"`
	// EdgePrior gives log-odds to add to the score for an edge {parent, child}. Unknown names are ignored.
	EdgePrior map[[2]string]float64 `json:"-" yaml:"-"`
	// MaxParents limits each variable's parents. By default only the size of its table does.
	MaxParents int `json:"max_parents,omitempty" yaml:"max_parents,omitempty"`
	// MaxTableRows limits the combinations of a variable's parents' states, each of which is a premise (5,000).
	MaxTableRows int `json:"max_table_rows,omitempty" yaml:"max_table_rows,omitempty"`
	// MaxTableCells limits those combinations times the variable's own states (100,000).
	MaxTableCells int `json:"max_table_cells,omitempty" yaml:"max_table_cells,omitempty"`
	// MaxCost limits the entries of the junction tree, and so the time of an exact answer (300,000, or 3,000 a
	// variable if that is more).
	MaxCost int `json:"max_cost,omitempty" yaml:"max_cost,omitempty"`
	// Required lists edges that the graph must have, and Forbidden edges that it must not.
	Required  []arrowbn.Edge `json:"required,omitempty" yaml:"required,omitempty"`
	Forbidden []arrowbn.Edge `json:"forbidden,omitempty" yaml:"forbidden,omitempty"`
	// Tiers lists groups of variables, causes first. No edge goes from a later group to an earlier one.
	Tiers [][]string `json:"tiers,omitempty" yaml:"tiers,omitempty"`
	// Init is the graph to start from. Its edges that break a constraint or a limit are dropped, with a note.
	Init *arrowbn.Graph `json:"init,omitempty" yaml:"-"`
	// Effort scales the work that order and pc may do (1). Work is counted, never timed.
	Effort float64 `json:"effort,omitempty" yaml:"effort,omitempty"`
	// Significance is the level of pc's tests of independence (0.05).
	Significance float64 `json:"significance,omitempty" yaml:"significance,omitempty"`
	// Bootstrap is how many resampled tables to search as well, to give each edge a confidence.
	Bootstrap int `json:"bootstrap,omitempty" yaml:"bootstrap,omitempty"`
	// Seed settles the restarts and the resampling.
	Seed uint64 `json:"seed,omitempty" yaml:"-"`
}

const (
	// maxSetting keeps a weight, a penalty or an effort far from overflowing a score or a budget.
	maxSetting = 1e6
	// minWeight keeps the prior of a single entry from vanishing.
	minWeight = 1e-6
	// maxBootstrap is ten times the samples that fix a confidence to within a few percent.
	maxBootstrap = 10_000
)

// Validate reports every fault in the options that can be seen without the data.
func (o Options) Validate() error {
	var faults fault.List
	unsetOrWithin := func(x, low, high float64) bool { return x == 0 || (low <= x && x <= high) }
	criteria := []string{family.Dirichlet, family.BIC, family.AIC, family.K2, family.BDeu}
	faults.Check(o.Search == "" || searches[o.Search] != nil,
		"there is no search %q; the choices are %s", o.Search, strings.Join(slices.Sorted(maps.Keys(searches)), ", "))
	faults.Check(o.Score == "" || slices.Contains(criteria, o.Score),
		"there is no score %q%s", o.Score, suggest.Hint(o.Score, criteria))
	faults.Check(unsetOrWithin(o.PriorWeight, minWeight, maxSetting),
		"prior_weight is %v; it must be from %v to %v", o.PriorWeight, minWeight, maxSetting)
	faults.Check(o.EdgePenalty == Off || unsetOrWithin(o.EdgePenalty, 0, maxSetting),
		"edge_penalty is %v; it must be from 0 to %v, or -1 for none", o.EdgePenalty, maxSetting)
	faults.Check(unsetOrWithin(o.Effort, 0, maxSetting), "effort is %v; it must be from 0 to %v", o.Effort, maxSetting)
	faults.Check(o.Significance >= 0 && o.Significance < 1,
		"significance is %v; it must be between 0 and 1", o.Significance)
	faults.Check(o.Bootstrap >= 0 && o.Bootstrap <= maxBootstrap,
		"bootstrap is %d; it must be from 0 to %d", o.Bootstrap, maxBootstrap)
	faults.Check(o.Bootstrap == 0 || o.Search != "none",
		"bootstrap repeats a search, and the search is none; choose a search, or leave bootstrap out")
	faults.Check(o.Init == nil || o.Search != "pc",
		"pc starts from the complete graph and cannot use init; choose another search, or leave init out")
	const limit = "%s is %d; it must be 1 or more, or -1 for no limit"
	faults.Check(o.MaxParents >= Off, limit, "max_parents", o.MaxParents)
	faults.Check(o.MaxTableRows >= Off, limit, "max_table_rows", o.MaxTableRows)
	faults.Check(o.MaxTableCells >= Off, limit, "max_table_cells", o.MaxTableCells)
	faults.Check(o.MaxCost >= Off, limit, "max_cost", o.MaxCost)
	for _, e := range slices.Concat(o.Required, o.Forbidden) {
		faults.Check(!strings.EqualFold(e.Parent, e.Child),
			"the edge %q -> %q needs two different variables", e.Parent, e.Child)
	}
	tiers := map[string]int{}
	for i, tier := range o.Tiers {
		for _, name := range tier {
			first, seen := tiers[strings.ToLower(name)]
			faults.Check(!seen || first == i, "%q is in tiers %d and %d; keep it in one", name, first+1, i+1)
			tiers[strings.ToLower(name)] = i
		}
	}
	byNames := func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }
	for _, pair := range slices.SortedFunc(maps.Keys(o.EdgePrior), byNames) {
		odds := o.EdgePrior[pair]
		faults.Check(math.Abs(odds) <= maxSetting,
			"the prior log-odds of %q -> %q are %v; they must be within ±%v", pair[0], pair[1], odds, maxSetting)
	}
	return faults.Err()
}

// ForRecovery returns the options that best recover the true graph of a table of this size, as opposed to
// those that answer questions best.
func ForRecovery(rows, variables int) Options {
	// Odds of one to the number of variables an edge expect a few neighbours a variable, however wide the table.
	sparse := math.Log(float64(max(variables, 2)))
	// On samples from published networks, BDeu does best at 100 rows, ties at 250 and loses at 1,000.
	const plenty = 1000
	if rows < plenty {
		return Options{Score: family.BDeu, PriorWeight: 1, EdgePenalty: sparse, MaxCost: Off, Effort: 3}
	}
	// A Dirichlet prior charges little for a table row that is seldom met, so its edges must pay more.
	return Options{Score: family.Dirichlet, EdgePenalty: 2 * sparse, MaxCost: Off, Effort: 3}
}
