// Package moves is the ground that every search walks on: which graphs the user's constraints and limits
// allow, what each scores, and the legal moves from one to the next.
package moves

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/family"
)

// A Space is the graphs that a search may visit. Its variables are numbered in order of name, so the order of
// a table's columns changes nothing. It is safe for concurrent use.
type Space struct {
	// Settings has every default of the score and the limits filled in.
	Settings Settings
	Names    []string
	// Columns gives each variable's index in the data, and Sizes its number of states.
	Columns, Sizes []int
	// Required is the graph of the required edges.
	Required  dag.Graph
	Rows      *family.Rows
	Criterion *family.Criterion
	// Shortlists, if a search has set it, holds the only parents that a walk may add to each child. It is for tables
	// that are too wide to try every pair again and again, and must not be set while the space is in use elsewhere.
	Shortlists [][]int

	byName map[string]int
	barred []dag.Set // by child, the parents that it may not have
	prior  []map[int]float64
}

// New checks the settings against the data. Scores mean nothing once ctx has ended, so check it last.
func New(ctx context.Context, data *arrowbn.Data, settings Settings) (*Space, error) {
	n := len(data.Variables)
	if len(data.States) != n {
		return nil, fault.Input("the data has %d variables but %d columns of states", n, len(data.States))
	}
	s := &Space{Settings: settings.resolved(n), Columns: make([]int, n), byName: map[string]int{}}
	for i := range s.Columns {
		s.Columns[i] = i
	}
	slices.SortFunc(s.Columns, func(a, b int) int { return strings.Compare(data.Variables[a].Name, data.Variables[b].Name) })
	var columns [][]uint8
	for v, column := range s.Columns {
		name, states := data.Variables[column].Name, data.States[column]
		if len(states) != data.Rows() {
			return nil, fault.Input("variable %q has %d rows, but the first has %d", name, len(states), data.Rows())
		}
		if _, repeated := s.byName[strings.ToLower(name)]; repeated {
			return nil, fault.Input("two variables are named %q; rename one", name)
		}
		s.byName[strings.ToLower(name)] = v
		s.Names = append(s.Names, name)
		s.Sizes = append(s.Sizes, max(len(data.Variables[column].States), 1))
		columns = append(columns, states)
	}
	rows, err := family.NewRows(ctx, columns)
	if err != nil {
		return nil, err
	}
	for v, seen := range rows.Sizes() {
		if seen > s.Sizes[v] {
			return nil, fault.Input("variable %q has %d states, but its rows have %d", s.Names[v], s.Sizes[v], seen)
		}
	}
	if err := s.constrain(); err != nil {
		return nil, err
	}
	return s.On(ctx, rows), nil
}

// On returns the same space scored on other rows of the same variables.
func (s Space) On(ctx context.Context, rows *family.Rows) *Space {
	s.Rows, s.Criterion = rows, family.New(ctx, rows, s.Settings.Score, s.Settings.PriorWeight)
	return &s
}

// Index returns the variable of that name in any letter case, or -1.
func (s *Space) Index(name string) int {
	if v, ok := s.byName[strings.ToLower(name)]; ok {
		return v
	}
	return -1
}

func (s *Space) constrain() error {
	n := len(s.Names)
	s.Required, s.barred, s.prior = make(dag.Graph, n), dag.NewSets(n), make([]map[int]float64, n)
	var faults fault.List
	find := func(where, name string) int {
		v := s.Index(name)
		if v < 0 {
			faults.Add("%s names %q, which is not a modelled variable%s", where, name, suggest.Hint(name, s.Names))
		}
		return v
	}
	for _, e := range s.Settings.Forbidden {
		parent, child := find("a forbidden edge", e.Parent), find("a forbidden edge", e.Child)
		if parent >= 0 && child >= 0 {
			s.barred[child].Add(parent)
		}
	}
	later := dag.NewSet(n)
	for _, tier := range slices.Backward(s.Settings.Tiers) {
		below := slices.Clone(later)
		for _, name := range tier {
			if v := find("a tier", name); v >= 0 {
				s.barred[v].Join(below)
				later.Add(v)
			}
		}
	}
	for _, e := range s.Settings.Required {
		parent, child := find("a required edge", e.Parent), find("a required edge", e.Child)
		if parent >= 0 && child >= 0 && !s.Required.Has(parent, child) {
			s.Required[child] = dag.With(s.Required[child], parent)
		}
	}
	for pair, odds := range s.Settings.EdgePrior {
		if parent, child := s.Index(pair[0]), s.Index(pair[1]); parent >= 0 && child >= 0 {
			if s.prior[child] == nil {
				s.prior[child] = map[int]float64{}
			}
			s.prior[child][parent] += family.Round(odds)
		}
	}
	s.checkRequired(&faults)
	return faults.Err()
}

func (s *Space) checkRequired(faults *fault.List) {
	if _, cycle := s.Required.Sort(); cycle != nil {
		faults.Add("the required edges form a cycle, %s; take one away", Path(s.Names, append(cycle, cycle[0])...))
		return
	}
	for child, parents := range s.Required {
		for _, parent := range parents {
			faults.Check(s.Allows(parent, child),
				"the edge %s is required, but is forbidden or goes against the tiers", Path(s.Names, parent, child))
		}
		if excess := s.Excess(child, parents); excess != "" {
			faults.Add("the required edges into %q %s; require fewer, or raise the limit", s.Names[child], excess)
		}
	}
	faults.Check(s.Affords(s.NewMeter(), s.Required),
		"the variables and required edges alone take inference past max_cost, %d entries; raise the limit",
		s.Settings.MaxCost)
}

// Path words a chain of edges: "a" -> "b".
func Path(names []string, variables ...int) string {
	quoted := make([]string, len(variables))
	for i, v := range variables {
		quoted[i] = fmt.Sprintf("%q", names[v])
	}
	return strings.Join(quoted, " -> ")
}

// Allows reports whether the forbidden edges and the tiers leave this edge open.
func (s *Space) Allows(parent, child int) bool {
	return parent != child && !s.barred[child].Has(parent)
}

// room returns the most states that one more parent of the child could have.
func (s *Space) room(child int, parents []int) int {
	if len(parents) >= s.Settings.MaxParents {
		return 0
	}
	room := min(s.Settings.MaxTableRows, s.Settings.MaxTableCells/s.Sizes[child])
	for _, v := range parents {
		room /= s.Sizes[v]
	}
	return room
}

// Fits reports whether a family keeps to the limits on parents and on table size.
func (s *Space) Fits(child int, parents []int) bool {
	last := len(parents) - 1
	return last < 0 || s.Sizes[parents[last]] <= s.room(child, parents[:last])
}

// Takes reports whether the constraints and the limits on a family let the child have one more parent, v.
func (s *Space) Takes(child int, parents []int, v int) bool {
	return s.Allows(v, child) && s.Sizes[v] <= s.room(child, parents) && !slices.Contains(parents, v)
}

// Excess says which limit a family breaks, or returns "".
func (s *Space) Excess(child int, parents []int) string {
	rows := 1.0
	for _, v := range parents {
		rows *= float64(s.Sizes[v])
	}
	switch {
	case s.Fits(child, parents):
		return ""
	case len(parents) > s.Settings.MaxParents:
		return fmt.Sprintf("would pass max_parents, %d", s.Settings.MaxParents)
	case rows > float64(s.Settings.MaxTableRows):
		return fmt.Sprintf("would pass max_table_rows, %d", s.Settings.MaxTableRows)
	default:
		return fmt.Sprintf("would pass max_table_cells, %d", s.Settings.MaxTableCells)
	}
}

// NewMeter returns a meter for the cost of this space's graphs.
func (s *Space) NewMeter() *dag.Meter { return dag.NewMeter(s.Sizes) }

// Bounded reports whether the cost of inference is limited.
func (s *Space) Bounded() bool { return s.Settings.MaxCost < math.MaxInt }

// Affords reports whether a graph keeps to the bound on the cost of inference.
func (s *Space) Affords(meter *dag.Meter, g dag.Graph) bool {
	return !s.Bounded() || meter.Cost(g) <= float64(s.Settings.MaxCost)
}

// KeepsNear reports whether a child, so many of whose additions have cost too much, should now try only parents that
// are near it in the junction tree. On a wide table nearly all the others cost too much, and each is slow to measure.
func (s *Space) KeepsNear(refusals int) bool { return s.Shortlists != nil && refusals >= 2 }

// Legal reports whether a graph with no cycle keeps to every constraint and limit.
func (s *Space) Legal(meter *dag.Meter, g dag.Graph) bool {
	for child, parents := range g {
		barred := slices.ContainsFunc(parents, func(v int) bool { return !s.Allows(v, child) })
		lacking := slices.ContainsFunc(s.Required[child], func(v int) bool { return !g.Has(v, child) })
		if barred || lacking || !s.Fits(child, parents) {
			return false
		}
	}
	return s.Affords(meter, g)
}

// Prior returns the log-odds of an edge before any row is seen.
func (s *Space) Prior(parent, child int) float64 {
	return s.prior[child][parent] - s.Settings.EdgePenalty
}

func (s *Space) priors(child int, parents []int) float64 {
	sum := 0.0
	for _, v := range parents {
		sum += s.Prior(v, child)
	}
	return sum
}

// Family scores a family that fits, with its edges' priors.
func (s *Space) Family(child int, parents []int) float64 {
	return s.Criterion.Family(child, parents) + s.priors(child, parents)
}

// Score is the sum of a graph's families' scores.
func (s *Space) Score(g dag.Graph) float64 {
	sum := 0.0
	for child, parents := range g {
		sum += s.Family(child, parents)
	}
	return sum
}

// An Addition is one more parent for a family, and what it adds to the score.
type Addition struct {
	Parent int
	Gain   float64
}

// Additions scores each candidate that the family can take, the best first and ties by name. With nil
// candidates it tries every variable.
func (s *Space) Additions(child int, parents, candidates []int) []Addition {
	var open []int
	if candidates == nil {
		candidates = s.Columns // every variable, in some order
	}
	for _, v := range candidates {
		if s.Takes(child, parents, v) {
			open = append(open, v)
		}
	}
	before := s.Criterion.Family(child, parents)
	additions := make([]Addition, len(open))
	for i, after := range s.Criterion.Extend(child, parents, open) {
		additions[i] = Addition{open[i], after - before + s.Prior(open[i], child)}
	}
	slices.SortFunc(additions, func(a, b Addition) int {
		if a.Gain == b.Gain {
			return a.Parent - b.Parent
		}
		return cmp.Compare(b.Gain, a.Gain)
	})
	return additions
}
