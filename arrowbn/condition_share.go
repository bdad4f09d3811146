package arrowbn

import (
	"math"
	"slices"
	"sort"

	"github.com/tablebayes/tablebayes/internal/predicate"
)

// Finding gives the share of each state's rows that meet the condition. It is what a target needs: a value
// never seen has no share.
func (c Condition) Finding() Finding {
	v, yes := c.variable, c.truth.yes
	weights := make([]float64, len(v.States))
	if v.Kind == Text {
		v.textShares(yes.texts, weights)
	} else {
		v.numberShares(yes.numbers, weights)
	}
	if null := v.NullState(); null >= 0 && yes.null {
		weights[null] = 1
	}
	if c.Computed() {
		c.keepComputedShares(weights)
	}
	return Finding{Variable: c.index, Weights: weights}
}

// Evidence is the finding for a given. It differs from Finding where no row meets the condition: then seen
// is false, and the states that would hold such a value are selected. If there are none, every weight is zero.
func (c Condition) Evidence() (f Finding, seen bool) {
	f, v := c.Finding(), c.variable
	for i, weight := range f.Weights {
		if weight > 0 && (v.States[i].Count > 0 || !v.counted()) {
			return f, true
		}
	}
	// Each selected state gets about one row's worth, so that a large one does not drown a small one.
	for i, state := range v.States {
		if shareOf(c.truth.yes.texts, state.Members) > 0 || state.Other && v.HasUnlisted() && !c.truth.yes.texts.Empty() ||
			v.Kind != Text && !state.Null && v.admits(c.truth.yes.numbers, state.Low, state.High) {
			f.Weights[i] = 1 / float64(state.Count+1)
		}
	}
	if c.Computed() {
		c.keepComputedShares(f.Weights)
	}
	if greatest := slices.Max(f.Weights); greatest > 0 {
		for i := range f.Weights {
			f.Weights[i] /= greatest
		}
	}
	return f, false
}

// counted reports whether the variable was fitted to rows, unlike one of an imported network.
func (v *Variable) counted() bool {
	return slices.ContainsFunc(v.States, func(s State) bool { return s.Count > 0 })
}

func (v *Variable) numberShares(s predicate.Set[float64], shares []float64) {
	for i := range v.States {
		state := &v.States[i]
		if state.Null {
			continue
		}
		for from, to := range s.Within(state.Low, state.High) {
			if shares[i] = 1; from > state.Low || to < state.High {
				shares[i] = v.cutShare(s, i)
			}
			break
		}
	}
}

// cutShare is the share of a state that the set cuts through.
func (v *Variable) cutShare(s predicate.Set[float64], index int) float64 {
	state := &v.States[index]
	cells := v.Cells[sort.Search(len(v.Cells), func(i int) bool { return v.Cells[i].State >= index }):]
	var covered, total float64
	edges, in := s.Edges, s.Below
	for i := 0; i < len(cells) && cells[i].State == index; i++ {
		cell := &cells[i]
		for len(edges) > 0 && edges[0] <= cell.Low {
			edges, in = edges[1:], !in
		}
		count := float64(cell.Count)
		total += count
		if len(edges) > 0 && edges[0] <= cell.High {
			covered += count * v.evenShare(s, cell.Low, after(cell.High))
		} else if in {
			covered += count
		}
	}
	switch {
	case total > 0:
		return covered / total
	case v.Kind == Boolean:
		return v.evenShare(s, max(state.Low, 0), min(state.High, 2))
	}
	// With no rows to go by, an open-ended state is all in its tail.
	return v.evenShare(s, max(state.Low, -math.MaxFloat64), min(state.High, math.MaxFloat64))
}

// evenShare is the set's share of the values from low up to high, taken as even.
func (v *Variable) evenShare(s predicate.Set[float64], low, high float64) float64 {
	size := func(from, to float64) float64 {
		if v.Kind != Number {
			from, to = math.Ceil(from), math.Ceil(to)
		}
		return min(to, math.MaxFloat64)/2 - from/2 // halves, so that the widest range is finite
	}
	covered := 0.0
	for from, to := range s.Within(low, high) {
		covered += size(from, to)
	}
	if covered <= 0 {
		return 0
	}
	return min(1, covered/size(low, high))
}

func (v *Variable) textShares(s predicate.Set[string], shares []float64) {
	var totals [MaxStates]float64
	edges, in := s.Edges, s.Below
	for i := range v.Cells {
		cell := &v.Cells[i]
		count := float64(cell.Count)
		totals[cell.State] += count
		if cell.Rest {
			shares[cell.State] += count * v.restShare(s, count)
			continue
		}
		for len(edges) > 0 && edges[0] <= cell.Text {
			edges, in = edges[1:], !in
		}
		if in {
			shares[cell.State] += count
		}
	}
	for i := range v.States {
		switch state := &v.States[i]; {
		case totals[i] > 0:
			shares[i] /= totals[i]
		case len(state.Members) > 0:
			shares[i] = shareOf(s, state.Members)
		case state.Other:
			shares[i] = v.restShare(s, math.Inf(1))
		}
	}
}

func shareOf(s predicate.Set[string], categories []string) float64 {
	covered := 0
	for _, category := range categories {
		if s.Has(category) {
			covered++
		}
	}
	return float64(covered) / float64(max(1, len(categories)))
}

// restShare estimates the set's share of the rows whose categories have no cell. A category that the set
// singles out counts as one row, and a range takes the share that it has of the listed categories.
func (v *Variable) restShare(s predicate.Set[string], rows float64) float64 {
	ranges, singled := predicate.Set[string]{Below: s.Below}, 0.0
	for i := 0; i < len(s.Edges); i++ {
		edge := s.Edges[i]
		if i+1 == len(s.Edges) || s.Edges[i+1] != afterText(edge) {
			ranges.Edges = append(ranges.Edges, edge)
			continue
		}
		if i++; v.CellOf(Value{Text: edge}) >= 0 {
			continue
		}
		if s.Has(edge) {
			singled++
		} else {
			singled--
		}
	}
	share := 0.0
	if len(ranges.Edges) > 0 {
		share = shareOf(ranges, v.Categories())
	} else if ranges.Below {
		share = 1
	}
	return min(1, max(0, share+singled/rows))
}
