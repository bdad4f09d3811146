package drivers

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

// Segments are found by subgroup discovery with sequential covering. A segment with the weight W, whose outcomes
// exceed the overall mean by S in all, has the quality S/√W: its excess in standard errors, which balances a high rate
// against many rows. A search starts from each of the first drivers, adds the best clause on another, and then chooses
// each clause again given the rest. The rows of a segment that was taken then count as ordinary, so that the next one
// gains nothing by covering them again.

const (
	mostSegments = 5
	mostClauses  = 3
	// segmentColumns is how many of the drivers may appear in segments.
	segmentColumns = 8
	// mostListed is the most categories in one clause.
	mostListed = 4
	// A segment pays these factors of its quality for each clause, and for each further bound or category in one.
	clauseCost = 1.06
	valueCost  = 1.02
	// mostOverlap is the part of the smaller of two segments that they may share.
	mostOverlap = 0.4
	// leastQuality is the part of the first segment's quality that the others need.
	leastQuality = 0.1
)

// A clause holds a column to some of its levels.
type clause struct {
	column *column
	levels []int
	// cost is the factor of quality that its length takes.
	cost float64
}

type segment struct {
	clauses []clause
	rows    []int32
	quality float64
}

// A covering is a search for segments under way.
type covering struct {
	*Study
	usable []*column
	every  []int32
	// excess is each searched row's outcome less the mean, or zero once a segment has the row.
	excess []float64
	taken  []segment
}

// Segments returns conditions on the drivers under which the outcome is well above its mean, the best first.
func (s *Study) Segments(ctx context.Context, drivers []Driver) ([]string, error) {
	c := &covering{Study: s, excess: s.deviations(), every: make([]int32, len(s.rows))}
	for i := range c.every {
		c.every[i] = int32(i)
	}
	for _, driver := range drivers {
		if driver.Echoes == "" && len(c.usable) < segmentColumns {
			c.usable = append(c.usable, s.columns[driver.Candidate])
		}
	}
	var conditions []string
	for len(c.taken) < mostSegments {
		found := make([][]segment, len(c.usable))
		err := parallel.For(ctx, len(found), func(_, i int) error {
			found[i] = c.grow(c.usable[i])
			return nil
		})
		if err != nil {
			return nil, err
		}
		candidates := slices.Concat(found...)
		slices.SortStableFunc(candidates, func(a, b segment) int { return cmp.Compare(b.quality, a.quality) })
		best := slices.IndexFunc(candidates, c.accepts)
		if best < 0 {
			break
		}
		c.taken = append(c.taken, candidates[best])
		conditions = append(conditions, c.condition(candidates[best]))
		for _, row := range candidates[best].rows {
			c.excess[row] = 0
		}
	}
	return conditions, nil
}

// condition writes a segment in SQL, with its columns in the drivers' order.
func (c *covering) condition(s segment) string {
	var parts []string
	for _, column := range c.usable {
		for _, clause := range s.clauses {
			if clause.column == column {
				parts = append(parts, column.describe(clause.levels).Condition)
			}
		}
	}
	return strings.Join(parts, " AND ")
}

// grow returns a segment of each length that starts from one column.
func (c *covering) grow(start *column) []segment {
	var grown []segment
	var last segment
	last.rows = c.every
	for len(last.clauses) < mostClauses {
		var best clause
		bestQuality := math.Inf(-1)
		for _, column := range c.usable {
			isUsed := slices.ContainsFunc(last.clauses, func(used clause) bool { return used.column == column })
			if isUsed || (len(grown) == 0 && column != start) {
				continue
			}
			if next, quality := c.bestClause(column, last.rows); quality > bestQuality {
				best, bestQuality = next, quality
			}
		}
		if best.levels == nil {
			break
		}
		last = c.refine(append(slices.Clone(last.clauses), best))
		grown = append(grown, last)
	}
	return grown
}

// refine chooses each clause again, given the others, and measures the segment.
func (c *covering) refine(clauses []clause) segment {
	within := c.every
	if len(clauses) > 1 {
		for i := range clauses {
			within = c.meeting(c.every, without(clauses, i))
			if better, _ := c.bestClause(clauses[i].column, within); better.levels != nil {
				clauses[i] = better
			}
		}
	}
	s := segment{clauses: clauses, rows: c.meeting(within, clauses[len(clauses)-1:])}
	s.quality = qualityOf(c.sum(s.rows, 0))
	for _, clause := range clauses {
		s.quality /= clause.cost
	}
	return s
}

func without(clauses []clause, i int) []clause { return slices.Concat(clauses[:i], clauses[i+1:]) }

func qualityOf(m moments) float64 { return m.sum / math.Sqrt(m.weight) }

// meeting returns those of the rows that meet all the clauses.
func (c *covering) meeting(rows []int32, clauses []clause) []int32 {
	for _, clause := range clauses {
		var wanted [256]int
		for _, level := range clause.levels {
			wanted[level] = 1
		}
		kept, count := make([]int32, len(rows)), 0
		for _, row := range rows {
			kept[count] = row
			count += wanted[clause.column.searched[row]]
		}
		rows = kept[:count]
	}
	return rows
}

// sum adds up how far the rows' excess is above a centre.
func (c *covering) sum(rows []int32, centre float64) (m moments) {
	for _, row := range rows {
		m.add(c.rows[row], c.excess[row]-centre)
	}
	return m
}

// bestClause returns the clause on a column that leaves the best part of some rows, with its quality less its cost. The
// clause has no levels if the column does not divide the rows.
func (c *covering) bestClause(column *column, rows []int32) (best clause, quality float64) {
	levels := make([]moments, len(column.levels))
	for _, row := range rows {
		levels[column.searched[row]].add(c.rows[row], c.excess[row])
	}
	most := totalOf(levels).weight * (1 - 1e-9) // a clause must leave something out
	quality = math.Inf(-1)
	consider := func(members []int, m moments, cost float64) {
		if m.weight > 0 && m.weight < most && qualityOf(m)/cost > quality {
			best, quality = clause{column, members, cost}, qualityOf(m)/cost
		}
	}
	consider([]int{nullLevel}, levels[nullLevel], clauseCost)
	if column.isText() {
		column.eachSet(levels, consider)
	} else {
		eachRange(levels, consider)
	}
	best.levels = slices.Sorted(slices.Values(best.levels))
	return best, quality
}

// A visitor is shown a clause's levels, which it must not change, with their moments and the clause's cost.
type visitor func(members []int, m moments, cost float64)

// eachRange visits each run of levels other than NULL.
func eachRange(levels []moments, visit visitor) {
	all := make([]int, len(levels))
	for i := range all {
		all[i] = i
	}
	for first := 1; first < len(levels); first++ {
		var run moments
		for last := first; last < len(levels); last++ {
			run.merge(levels[last])
			cost := clauseCost
			if first > 1 && last < len(levels)-1 {
				cost *= valueCost
			}
			visit(all[first:last+1], run, cost)
		}
	}
}

// eachSet visits the likeliest sets of categories: a few, gathered greedily, and all but the worst.
func (c *column) eachSet(levels []moments, visit visitor) {
	var named []int
	for level := 1; level < len(levels); level++ {
		if !c.levels[level].rest && levels[level].weight > 0 {
			named = append(named, level)
		}
	}
	if len(named) == 0 {
		return
	}
	worst := slices.MinFunc(named, func(a, b int) int { return cmp.Compare(levels[a].sum, levels[b].sum) })
	var chosen []int
	var set moments
	qualityWith := func(level int) float64 {
		both := set
		both.merge(levels[level])
		return qualityOf(both)
	}
	for cost := clauseCost; len(chosen) < mostListed && len(named) > 0; cost *= valueCost {
		next := slices.MaxFunc(named, func(a, b int) int { return cmp.Compare(qualityWith(a), qualityWith(b)) })
		named = slices.DeleteFunc(named, func(level int) bool { return level == next })
		chosen = append(chosen, next)
		set.merge(levels[next])
		visit(chosen, set, cost)
	}
	var others []int
	var rest moments
	for level := 1; level < len(levels); level++ {
		if level != worst {
			others = append(others, level)
			rest.merge(levels[level])
		}
	}
	visit(others, rest, clauseCost*valueCost)
}

// accepts reports whether a segment is worth adding to those that were taken.
func (c *covering) accepts(s segment) bool {
	if s.quality <= 0 || (len(c.taken) > 0 && s.quality < leastQuality*c.taken[0].quality) {
		return false
	}
	if slices.ContainsFunc(c.taken, func(earlier segment) bool { return c.overlap(s, earlier) > mostOverlap }) {
		return false
	}
	choices := 1.0
	for i, clause := range s.clauses {
		ways := float64(len(c.usable) * len(clause.column.levels))
		if c.chanceWithin(s.rows, c.meeting(c.every, without(s.clauses, i))) > falseAlarms/ways {
			return false // the clause does not earn its place
		}
		choices *= ways
	}
	return c.chanceAboveMean(s.rows) < falseAlarms/choices
}

// overlap is the weight that two segments share, as a part of the smaller one's.
func (c *covering) overlap(a, b segment) float64 {
	shared := c.sum(c.meeting(a.rows, b.clauses), 0).weight
	return shared / min(c.sum(a.rows, 0).weight, c.sum(b.rows, 0).weight)
}

// chanceWithin is the p-value of a score test that a part of some rows has a greater excess than the rest of them.
func (c *covering) chanceWithin(part, rows []int32) float64 {
	centre := c.sum(rows, 0).mean()
	inside, whole := c.sum(part, centre), c.sum(rows, centre)
	outside := moments{variance: whole.variance - inside.variance, squares: whole.squares - inside.squares}
	share := inside.weight / whole.weight
	return upperTail(inside.sum, (1-share)*(1-share)*inside.noise(whole)+share*share*outside.noise(whole))
}

// chanceAboveMean is the p-value of a test that some rows' excess is above zero.
func (c *covering) chanceAboveMean(rows []int32) float64 {
	inside, whole := c.sum(rows, 0), c.sum(c.every, 0)
	return upperTail(inside.sum, inside.noise(whole)*(1-inside.weight/whole.weight))
}

// upperTail is the chance that a normal variable with the mean 0 and that variance is above x.
func upperTail(x, variance float64) float64 {
	if variance <= 0 {
		return 1
	}
	return math.Erfc(x/math.Sqrt(2*variance)) / 2
}
