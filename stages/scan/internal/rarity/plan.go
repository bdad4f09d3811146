// Package rarity chooses the rows that a model keeps of a table that is too tall to keep whole.
//
// A uniform sample of a fifth of a table has a fifth of each rare event, which is too few to compare groups by.
// So the sample is stratified. Each row has a level, from the rarest thing that it holds, and each level doubles
// its chance of being kept, up to certainty. A kept row's weight is the inverse of that chance, so weighted counts
// have no bias whatever the levels are (Horvitz and Thompson).
//
// Levels come from the exact counts. Each column is put in order of rarity in a few ways: numbers from each end,
// categories from the least common, NULL by itself, and states by their share under their parents' states. A
// value's rank is the number of rows that are at least as rare in such an order, and
//
//	level = 1 + floor(log2(reach / rank)), or 0 if rank > reach.
//
// The chance is then about in inverse proportion to the rank, so one order costs about the same whatever the
// column holds. The reach is the greatest that all the orders together can afford with half of the rows kept.
package rarity

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// fewestRows is the smallest sample that is stratified. In a smaller one a level could well go without a row.
const fewestRows = 100

// A Plan gives each row of a table its level: the highest of its values' and its families'.
type Plan struct {
	// Rate is the least chance that any row has of being kept.
	Rate float64
	// Top is the level at which that is certain.
	Top       uint8
	Variables []Variable
	Families  []Family
	// Expected bounds how many rows above level 0 are drawn, on average. It is 0 if there are none.
	Expected int
}

// A Class is what a plan knows of a value.
type Class struct{ State, Level uint8 }

// A Variable gives each value of one variable its class.
type Variable struct {
	*arrowbn.Variable
	Null Class
	// Slots has the class of the numbers x with Edges[i-1] <= x < Edges[i].
	Edges []float64
	Slots []Class
	// Texts has the classes of categories, and Unlisted that of any other.
	Texts    map[string]Class
	Unlisted Class

	locator tally.Locator
	// bySlot is Slots and then Null, as the locator numbers them.
	bySlot []Class
}

// A Family gives a level to each combination of some variables' states, the last changing fastest.
type Family struct {
	Members []int
	Levels  []uint8
}

// NewPlan plans to keep limit rows of a table that has more.
func NewPlan(counts *arrowbn.Counts, limit int) *Plan {
	total, budget := float64(counts.Rows), float64(limit)/2
	p := &Plan{Rate: budget / total}
	p.Top = uint8(math.Ceil(-math.Log2(p.Rate)))
	rankings := make([]ranking, len(counts.Nodes))
	var rare []group
	for i, node := range counts.Nodes {
		rankings[i] = rankNode(node, total)
		rare = append(rare, rankings[i].rare()...)
	}
	reach := 0.0
	if limit >= fewestRows {
		reach = p.greatestReach(rare, budget, total)
	}
	drawn, _ := p.cost(rare, reach)
	p.Expected = int(math.Ceil(min(drawn, float64(limit))))
	for i, node := range counts.Nodes {
		p.add(i, node, rankings[i], reach)
	}
	return p
}

// Chance returns the chance that a row of that level is drawn.
func (p *Plan) Chance(level uint8) float64 { return min(1, p.Rate*float64(uint64(1)<<level)) }

func (p *Plan) level(g group, reach float64) uint8 {
	return min(p.Top, uint8(bits.Len64(uint64(min(reach/g.rank, 1<<62)))))
}

// cost returns how many rows of the groups above level 0 are drawn, and how many more that is than at level 0.
// Both are upper bounds, since a row that is in several groups counts in each.
func (p *Plan) cost(groups []group, reach float64) (drawn, extra float64) {
	for _, g := range groups {
		if level := p.level(g, reach); level > 0 {
			drawn += float64(g.rows * p.Chance(level))
			extra += float64(g.rows * (p.Chance(level) - p.Rate))
		}
	}
	return drawn, extra
}

// greatestReach bisects on a logarithmic scale, between a reach that raises no group and one that keeps all whole.
func (p *Plan) greatestReach(groups []group, budget, total float64) float64 {
	affordable, dear := 0.5, math.Ldexp(total*ordinary, int(p.Top))
	for dear > 1.01*affordable {
		reach := math.Sqrt(affordable * dear)
		if _, extra := p.cost(groups, reach); extra <= budget {
			affordable = reach
		} else {
			dear = reach
		}
	}
	return affordable
}

// add turns one node's ranks into classes.
func (p *Plan) add(index int, node arrowbn.Node, r ranking, reach float64) {
	v := Variable{Variable: node.Variable, Texts: map[string]Class{}}
	v.Null = Class{State: uint8(max(v.NullState(), 0)), Level: p.level(r.null, reach)}
	v.Unlisted.State = uint8(max(v.OtherState(), 0))
	for i, cell := range v.Cells {
		class := Class{State: uint8(cell.State), Level: p.level(r.cells[i], reach)}
		switch {
		case cell.Rest:
			v.Unlisted = class
		case v.Kind == arrowbn.Text:
			v.Texts[cell.Text] = class
		case i == 0:
			v.Slots = []Class{class}
		case class != v.Slots[len(v.Slots)-1]: // every number lies in a cell, so the gaps may go to either side
			v.Edges, v.Slots = append(v.Edges, cell.Low), append(v.Slots, class)
		}
	}
	if v.Slots == nil {
		v.Slots = []Class{{}}
	}
	v.locator, v.bySlot = tally.NewLocator(v.Edges), append(slices.Clip(v.Slots), v.Null)
	p.Variables = append(p.Variables, v)

	var levels []uint8
	for cell, g := range r.contexts {
		level := p.level(g, reach)
		if level == 0 {
			continue
		}
		if levels == nil {
			levels = make([]uint8, len(node.Counts))
		}
		levels[cell] = level
	}
	if levels != nil {
		members := append(append([]int{}, node.Parents...), index)
		p.Families = append(p.Families, Family{Members: members, Levels: levels})
	}
}
