package discretize

import (
	"math"
	"slices"
)

const (
	// An atom is one of the fine parts that merging starts from. A column of numbers starts from at least
	// minAtoms, and from atomsPerState for each state that it may keep.
	minAtoms, atomsPerState = 64, 3
	// minAtomRows is the fewest rows that say anything about where an atom belongs.
	minAtomRows = 5
	// heavyShare is the share of a column's values at which one value keeps a state to itself.
	heavyShare = 0.15
	// balance weighs a column's own entropy against what it tells about the others, so that where they give
	// no guidance, states come out even.
	balance = 0.1
	// minStates is where a tolerance stops merging: even a column that tells nothing has a shape to show.
	minStates = 6
)

// A profile counts the guide rows of a part, in all and by each partner's level.
type profile struct {
	rows   int32
	counts [][]int32
}

func (p *profile) absorb(other profile) {
	p.rows += other.rows
	for partner, counts := range other.counts {
		for level, n := range counts {
			p.counts[partner][level] += n
		}
	}
}

// loss measures what is lost when two parts become one. Like Hartemink's criterion it starts from the mutual
// information with each partner that goes, in nats a row. But chance's share of that, half a nat for each degree
// of freedom, is taken off; partners add in quadrature, since they mostly repeat each other; and the result is
// divided by the fourth root of the parts' share of the rows, since people ask much about the tails.
func (g *guide) loss(a, b profile) float64 {
	entropy := g.xlogx[a.rows+b.rows] - g.xlogx[a.rows] - g.xlogx[b.rows]
	squares := 0.0
	for partner, counts := range a.counts {
		lost, others := entropy+0.5, b.counts[partner]
		for level, x := range counts {
			if y := others[level]; x+y > 0 {
				lost -= g.xlogx[x+y] - g.xlogx[x] - g.xlogx[y] + 0.5
			}
		}
		squares += lost * max(lost, 0)
	}
	rows := float64(len(g.rows))
	return (math.Sqrt(squares) + balance*entropy) / rows / math.Sqrt(math.Sqrt(float64(a.rows+b.rows+1)/rows))
}

// done reports whether merging should stop with so many states, where the next merge has some loss.
func (c *column) done(states int, loss float64) bool {
	return states <= c.limit && (states <= minStates || loss >= c.tolerance)
}

// mergeRanges joins neighbouring atoms, the cheapest first, and returns the cuts that remain.
func (g *guide) mergeRanges(c *column) []float64 {
	cuts := c.fineCuts(min(max(minAtoms, atomsPerState*c.limit), MaxStates/2))
	atoms := c.rangeGroups(cuts)
	profiles := g.profiles(c, atoms)
	// A cut beside a heavy value goes only when no other is left, and the heaviest value's go last.
	guards, heavy := make([]float64, len(cuts)), heavyShare*float64(sum(c.counts))
	for i, atom := range atoms {
		if rows := float64(c.counts[atom.members[0]]); len(atom.members) == 1 && rows >= heavy {
			for cut := max(i-1, 0); cut < min(i+1, len(cuts)); cut++ {
				guards[cut] = max(guards[cut], rows)
			}
		}
	}
	losses := make([]float64, len(cuts))
	for i := range cuts {
		losses[i] = g.loss(profiles[i], profiles[i+1])
	}
	for len(cuts) > 0 {
		best := 0
		for i := range cuts {
			if guards[i] < guards[best] || guards[i] == guards[best] && losses[i] < losses[best] {
				best = i
			}
		}
		if states := len(cuts) + 1; c.done(states, losses[best]) || states <= c.limit && guards[best] > 0 {
			break
		}
		profiles[best].absorb(profiles[best+1])
		profiles = slices.Delete(profiles, best+1, best+2)
		cuts, guards, losses = slices.Delete(cuts, best, best+1), slices.Delete(guards, best, best+1), slices.Delete(losses, best, best+1)
		for i := max(best-1, 0); i < min(best+1, len(cuts)); i++ {
			losses[i] = g.loss(profiles[i], profiles[i+1])
		}
	}
	return cuts
}

// fineCuts divides the values into about so many parts, and fewer than twice as many. Parts are smaller in
// the tails, end at round numbers, and keep heavy values apart.
func (c *column) fineCuts(parts int) []float64 {
	if c.Distinct() <= parts {
		return c.cutsAt(everyValue(c.Distinct()))
	}
	share := fairShare(c.counts, parts)
	below := make([]float64, c.Distinct()+1) // the rows before each value, with no value above its share
	var cuts []float64
	for i, n := range c.counts {
		below[i+1] = below[i] + min(float64(n), share)
	}
	total := below[c.Distinct()]
	valueAt := func(position float64) int {
		sine := math.Sin(position / float64(parts) * math.Pi / 2)
		rows := min(max(sine*sine*total, minAtomRows), total-minAtomRows)
		i, _ := slices.BinarySearch(below, rows)
		return min(max(i, 1), c.Distinct()-1)
	}
	const slack = 0.5 // of a part either way, so that no round number is out of every cut's reach
	for position := 1.0; position < float64(parts); position++ {
		cuts = append(cuts, roundest(&c.Field, c.Numbers[valueAt(position-slack)-1], c.Numbers[valueAt(position+slack)]))
	}
	heavy := min(heavyShare, 2/float64(parts)) * float64(sum(c.counts))
	for i := 1; i < c.Distinct(); i++ {
		if float64(max(c.counts[i-1], c.counts[i])) >= heavy {
			cuts = append(cuts, roundest(&c.Field, c.Numbers[i-1], c.Numbers[i]))
		}
	}
	slices.Sort(cuts)
	return slices.CompactFunc(cuts, func(a, b float64) bool { return c.startOf(a) == c.startOf(b) })
}

// rangeGroups lists the values between each two cuts.
func (c *column) rangeGroups(cuts []float64) []group {
	all := make([]int, c.Distinct())
	for i := range all {
		all[i] = i
	}
	groups, begin := make([]group, len(cuts)+1), 0
	for i, cut := range cuts {
		end := c.startOf(cut)
		groups[i].members, begin = all[begin:end], end
	}
	groups[len(cuts)].members = all[begin:]
	return groups
}

// mergeCategories joins any two groups, the cheapest first. The other group stays as it is, so that the
// categories in it are the rarest.
func (g *guide) mergeCategories(c *column) []group {
	groups := c.commonest(MaxStates, 2)
	profiles := g.profiles(c, groups)
	free := len(groups)
	if groups[free-1].other {
		free--
	}
	losses := make([][]float64, free) // for each group, with each earlier one
	for a := range losses {
		losses[a] = make([]float64, a)
		for b := range a {
			losses[a][b] = g.loss(profiles[a], profiles[b])
		}
	}
	for left := len(groups); left > 2; left-- {
		from, into := cheapest(losses)
		if c.done(left, losses[from][into]) {
			break
		}
		groups[into].members = slices.Concat(groups[into].members, groups[from].members)
		profiles[into].absorb(profiles[from])
		groups[from].members = nil
		for x := range free {
			if x != from {
				losses[max(x, from)][min(x, from)] = math.Inf(1)
			}
			if x != into && groups[x].members != nil {
				losses[max(x, into)][min(x, into)] = g.loss(profiles[into], profiles[x])
			}
		}
	}
	groups = slices.DeleteFunc(groups, func(g group) bool { return g.members == nil })
	if !groups[len(groups)-1].other {
		c.openRarest(groups)
	}
	return groups
}

// openRarest lets the merged group with the rarest category take the categories that are not in the table. A
// column with too many to keep apart is likely to bring new ones.
func (c *column) openRarest(groups []group) {
	for _, rare := range slices.Backward(c.byCount()) {
		for i, g := range groups {
			if len(g.members) > 1 && slices.Contains(g.members, rare) {
				groups[i].other, groups[i].listed = true, true
				return
			}
		}
	}
}

func cheapest(losses [][]float64) (row, column int) {
	least := math.Inf(1)
	for a := range losses {
		for b, loss := range losses[a] {
			if loss < least {
				least, row, column = loss, a, b
			}
		}
	}
	return row, column
}
