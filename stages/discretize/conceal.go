package discretize

import (
	"maps"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// LeastShared is how many rows must share a value for a concealed variable to name it. Booleans are left as they
// are, since their two values are known without the table.
const LeastShared = 5

// concealStates regroups the column so that no state names a rare value.
func (c *column) concealStates() {
	switch c.Kind {
	case arrowbn.Boolean:
	case arrowbn.Text:
		c.concealGroups()
	default:
		c.concealCuts()
	}
}

// concealGroups moves the rare categories to the other group, which then lists no members.
func (c *column) concealGroups() {
	isRare := func(i int) bool { return c.counts[i] < c.least }
	if !slices.ContainsFunc(c.byCount(), isRare) {
		return
	}
	var groups []group
	other := group{other: true}
	for _, g := range c.groups {
		var named group
		for _, member := range g.members {
			if isRare(member) || (g.other && !g.listed) {
				other.members = append(other.members, member)
			} else {
				named.members = append(named.members, member)
			}
		}
		if named.members != nil {
			groups = append(groups, named)
		}
	}
	if len(groups) == MaxStates {
		other.members = append(other.members, groups[MaxStates-1].members...)
		groups = groups[:MaxStates-1]
	}
	groups = append(groups, other)
	c.groups = groups
}

// concealCuts drops the cuts that would leave a state too few rows, and moves those that fall on a rare value.
func (c *column) concealCuts() {
	var cuts []float64
	begin := 0
	for _, cut := range c.cuts {
		start := c.startOf(cut)
		if start > begin && start < c.Distinct() && c.Numbers[start] == cut && c.counts[start] < c.least {
			start, cut = c.freeCut(start)
		}
		if start > begin && sum(c.counts[begin:start]) >= c.least && sum(c.counts[start:]) >= c.least {
			cuts, begin = append(cuts, cut), start
		}
	}
	c.cuts = cuts
}

// freeCut finds a cut that is no rare value, before the given start or one soon after it. In a long run of
// consecutive whole numbers every cut is some row's value, and so singles out none: there the cut stays.
func (c *column) freeCut(start int) (int, float64) {
	const tried = 32
	for i := start; i < min(start+tried, c.Distinct()); i++ {
		if c.counts[i] >= c.least {
			return i, c.Numbers[i]
		}
		cut := between(&c.Field, c.Numbers[i-1], c.Numbers[i])
		if cut < c.Numbers[i] && (c.Kind == arrowbn.Number || cut == math.Trunc(cut)) {
			return i, cut
		}
	}
	return start, c.Numbers[start]
}

// between returns a round number above low and below high, or high if there is none.
func between(f *arrowbn.Field, low, high float64) float64 {
	top := math.Nextafter(high, low)
	if x := roundest(f, low, top); low < x && x < top && (f.Kind != arrowbn.Integer || x == math.Trunc(x)) {
		return x
	}
	if middle := low/2 + high/2; low < middle {
		return middle
	}
	return high
}

// AdmitConcealed is Admit for concealed variables. A column's strays share one unnamed state if any is counted
// fewer than least times.
func AdmitConcealed(vars []*arrowbn.Variable, strays []arrowbn.Stray, least int64) []*arrowbn.Variable {
	vars = slices.Clone(vars)
	for _, stray := range strays {
		v := *vars[stray.Variable]
		if v.Kind != arrowbn.Text || stray.Value.Null || stray.Count >= least || v.OtherState() >= 0 {
			continue
		}
		v.States = slices.Clone(v.States)
		at := len(v.States)
		if v.NullState() >= 0 {
			at--
		}
		if at < MaxStates {
			v.States = slices.Insert(v.States, at, arrowbn.State{Other: true})
		} else {
			v.States[at-1].Other = true
		}
		Label(&v)
		vars[stray.Variable] = &v
	}
	return Admit(vars, strays)
}

// Conceal rewrites a counted variable's cells, markers, order and labels so that they hold no value that is counted
// fewer than least times. Its states must be concealed already, and keep their counts. If the counts were added to
// those of a concealed variable, earlier is that one; otherwise it is nil.
func Conceal(v, earlier *arrowbn.Variable, least int64) {
	v.Markers = maps.Clone(v.Markers)
	maps.DeleteFunc(v.Markers, func(_ string, count int64) bool { return count < least })
	switch v.Kind {
	case arrowbn.Boolean:
	case arrowbn.Text:
		concealCategories(v, least)
		v.Order = concealedOrder(v)
	default:
		concealNumbers(v, earlier, least)
	}
	Label(v)
}

// concealCategories counts the rare categories together, in the Rest cell.
func concealCategories(v *arrowbn.Variable, least int64) {
	rest := arrowbn.Cell{State: v.OtherState(), Rest: true}
	var cells []arrowbn.Cell
	for _, cell := range v.Cells {
		if cell.Rest || (cell.Count < least && cell.State == rest.State) {
			rest.Count += cell.Count
		} else {
			cells = append(cells, cell)
		}
	}
	if rest.Count > 0 {
		cells = append(cells, rest)
	}
	v.Cells = cells
}

// concealedOrder returns the order of the categories that a variable lists. It has none if some rows' categories
// are unlisted, since a range could not say on which side those rows lie.
func concealedOrder(v *arrowbn.Variable) []string {
	if v.HasUnlisted() {
		return nil
	}
	listed := v.Categories()
	return slices.DeleteFunc(slices.Clone(v.Order), func(category string) bool {
		_, found := slices.BinarySearch(listed, category)
		return !found
	})
}

// concealNumbers keeps the cells of common values, and joins the others into ranges that count least rows or more.
// A range's ends are then moved outward, off the values, to round numbers in the gaps beside it.
func concealNumbers(v, earlier *arrowbn.Variable, least int64) {
	var cells []arrowbn.Cell
	for rest := v.Cells; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].State == rest[0].State {
			end++
		}
		cells = append(cells, joinRare(rest[:end], v.States[rest[0].State], least)...)
		rest = rest[end:]
	}
	concealed := map[float64]bool{} // ends that would otherwise creep outward with each update
	if earlier != nil {
		for _, cell := range earlier.Cells {
			concealed[cell.Low], concealed[cell.High] = true, true
		}
	}
	v.Cells = slices.Clone(cells)
	for i, cell := range cells {
		if cell.Low == cell.High {
			continue
		}
		// An end moves by less than the range's own width, so that little is spread over a gap where no row lies.
		width := cell.High/2 - cell.Low/2
		below, above := max(cell.Low-width, -math.MaxFloat64), min(cell.High+width, math.MaxFloat64)
		if i > 0 {
			below = max(below, v.Cells[i-1].High)
		}
		if i+1 < len(cells) {
			above = min(above, cell.High/2+cells[i+1].Low/2)
		}
		state := v.States[cell.State]
		if !concealed[cell.Low] {
			v.Cells[i].Low = max(state.Low, between(&v.Field, below, cell.Low))
		}
		if !concealed[cell.High] && cell.High < above {
			v.Cells[i].High = max(cell.High, between(&v.Field, cell.High, min(above, state.High)))
			if v.Cells[i].High >= min(above, state.High) {
				v.Cells[i].High = cell.High // no number lies between
			}
		}
	}
}

// joinRare joins one state's cells until each has least rows. Rows that are left over join the range
// before them. Beside a common value they are counted as that value, which a range would blur.
func joinRare(cells []arrowbn.Cell, state arrowbn.State, least int64) []arrowbn.Cell {
	var joined []arrowbn.Cell
	var open arrowbn.Cell
	settle := func() {
		if open.Count == 0 || len(joined) == 0 {
			return
		}
		last := &joined[len(joined)-1]
		if last.Low < last.High {
			last.High = open.High
		}
		last.Count += open.Count
		open = arrowbn.Cell{}
	}
	for _, cell := range cells {
		switch common := cell.Low == cell.High && cell.Count >= least; {
		case common:
			settle()
			cell.Count += open.Count // those before the state's first cell
			open = cell
		case open.Count == 0:
			open = cell
		default:
			open.High = cell.High
			open.Count += cell.Count
		}
		if open.Count >= least {
			joined, open = append(joined, open), arrowbn.Cell{}
		}
	}
	settle()
	if open.Count > 0 {
		// The whole state is rare, so all that its cell tells is that the rows are in it.
		open.High = min(max(0, math.Nextafter(state.Low, state.High)), math.Nextafter(state.High, state.Low))
		open.Low = math.Nextafter(open.High, state.Low)
		joined = append(joined, open)
	}
	return joined
}
