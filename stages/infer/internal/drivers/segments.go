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
// exceed the mean by S in all, has the quality S/√W: its excess in standard errors, which balances a high rate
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
	// A segment's length counts clauseLength for each clause, and 1 for each further bound or category in one. For each
	// unit it gives up a part of its quality, to stay short, and a part of a standard error, lest it follow the noise.
	clauseLength = 3
	lengthShare  = 0.02
	lengthErrors = 0.25
	// mostOverlap is the part of the smaller of two segments that they may share.
	mostOverlap = 0.4
	// leastQuality is the part of the first segment's quality that the others need.
	leastQuality = 0.1
	// A segment is slight if both its rise above the overall mean, and that rise's quality, are under this part of the
	// first segment's.
	slight = 0.25
)

// A clause holds a column to some of its levels.
type clause struct {
	column *column
	levels []int
	length int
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
	// deviations has each searched row's outcome less the mean. excess measures from the centre of the present search
	// instead, and is zero where a segment covers the row.
	deviations, excess []float64
	covered            []bool
	// standardError is that of a segment's quality.
	standardError float64
	taken         []segment
}

// Segments returns conditions on the drivers under which the outcome is well above its mean, the best first.
func (s *Study) Segments(ctx context.Context, drivers []Driver) ([]string, error) {
	c := &covering{Study: s, deviations: s.deviations(), every: make([]int32, len(s.rows))}
	c.excess, c.covered = make([]float64, len(s.rows)), make([]bool, len(s.rows))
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
		// Against the rows that are left, a second cause stands out whole. But the best such segment may be no
		// better than the overall mean, and then a narrower one is sought against that.
		centres := []float64{0}
		if len(c.taken) > 0 {
			centres = []float64{c.meanLeft(), 0}
		}
		for _, centre := range centres {
			if err := c.takeBest(ctx, centre); err != nil {
				return nil, err
			}
			if len(c.taken) > len(conditions) {
				break
			}
		}
		if len(c.taken) == len(conditions) {
			break
		}
		conditions = append(conditions, c.condition(c.taken[len(conditions)]))
	}
	return conditions, nil
}

// meanLeft is the mean deviation of the rows that no segment has.
func (c *covering) meanLeft() float64 {
	var left moments
	for row, deviation := range c.deviations {
		if !c.covered[row] {
			left.add(c.rows[row], deviation)
		}
	}
	return left.mean()
}

// takeBest takes the acceptable segment that most exceeds a centre, if there is one.
func (c *covering) takeBest(ctx context.Context, centre float64) error {
	for row, deviation := range c.deviations {
		c.excess[row] = deviation - centre
		if c.covered[row] {
			c.excess[row] = 0
		}
	}
	whole := c.sum(c.excess, c.every, 0)
	c.standardError = math.Sqrt(whole.squares / whole.weight)
	found := make([][]segment, len(c.usable))
	err := parallel.For(ctx, len(found), func(_, i int) error {
		found[i] = c.grow(c.usable[i])
		return nil
	})
	candidates := slices.Concat(found...)
	slices.SortStableFunc(candidates, func(a, b segment) int { return cmp.Compare(b.quality, a.quality) })
	if best := slices.IndexFunc(candidates, c.accepts); best >= 0 {
		c.taken = append(c.taken, candidates[best])
		for _, row := range candidates[best].rows {
			c.covered[row] = true
		}
	}
	return err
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
	length := 0
	for _, clause := range clauses {
		length += clause.length
	}
	s.quality = c.netQuality(c.sum(c.excess, s.rows, 0), length)
	return s
}

func without(clauses []clause, i int) []clause { return slices.Concat(clauses[:i], clauses[i+1:]) }

func qualityOf(m moments) float64 { return m.sum / math.Sqrt(m.weight) }

// netQuality is a segment's quality less the price of its length beyond one plain clause.
func (c *covering) netQuality(m moments, length int) float64 {
	extra := float64(length - clauseLength)
	return qualityOf(m)*(1-lengthShare*extra) - lengthErrors*extra*c.standardError
}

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

// sum adds up how far some rows' values are above a centre.
func (c *covering) sum(values []float64, rows []int32, centre float64) (m moments) {
	for _, row := range rows {
		m.add(c.rows[row], values[row]-centre)
	}
	return m
}

// accepts reports whether a segment is worth adding to those that were taken.
func (c *covering) accepts(s segment) bool {
	if s.quality <= 0 || (len(c.taken) > 0 && c.isDwarfed(s, c.taken[0])) {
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
	return max(c.chanceAbove(c.excess, s.rows), c.chanceAbove(c.deviations, s.rows)) < falseAlarms/choices
}

func (c *covering) isDwarfed(s, first segment) bool {
	own, firsts := c.sum(c.deviations, s.rows, 0), c.sum(c.deviations, first.rows, 0)
	isSlight := own.mean() < slight*firsts.mean() && qualityOf(own) < slight*qualityOf(firsts)
	return isSlight || s.quality < leastQuality*first.quality
}

// overlap is the weight that two segments share, as a part of the smaller one's.
func (c *covering) overlap(a, b segment) float64 {
	shared := c.sum(c.excess, c.meeting(a.rows, b.clauses), 0).weight
	return shared / min(c.sum(c.excess, a.rows, 0).weight, c.sum(c.excess, b.rows, 0).weight)
}

// chanceWithin is the p-value of a score test that a part of some rows has a greater excess than the rest of them.
func (c *covering) chanceWithin(part, rows []int32) float64 {
	centre := c.sum(c.excess, rows, 0).mean()
	inside, whole := c.sum(c.excess, part, centre), c.sum(c.excess, rows, centre)
	outside := moments{variance: whole.variance - inside.variance, squares: whole.squares - inside.squares}
	share := inside.weight / whole.weight
	return upperTail(inside.sum, (1-share)*(1-share)*c.noise(inside, whole)+share*share*c.noise(outside, whole))
}

// chanceAbove is the p-value of a test that some rows' values are above zero.
func (c *covering) chanceAbove(values []float64, rows []int32) float64 {
	inside, whole := c.sum(values, rows, 0), c.sum(values, c.every, 0)
	return upperTail(inside.sum, c.noise(inside, whole)*(1-inside.weight/whole.weight))
}

// upperTail is the chance that a normal variable with the mean 0 and that variance is above x.
func upperTail(x, variance float64) float64 {
	if variance <= 0 {
		return 1
	}
	return math.Erfc(x/math.Sqrt(2*variance)) / 2
}
