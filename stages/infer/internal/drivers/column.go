package drivers

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const (
	// nullLevel is the level of NULL in every column.
	nullLevel = 0
	// mostLevels keeps a level within a byte.
	mostLevels = 250
	// A column with more than mostExactNumbers numbers is cut into about quantiles ranges.
	mostExactNumbers = 128
	quantiles        = 100
	// mostPeriods bounds a date's groups. Finer ones would take the credit for every season and every stormy week.
	mostPeriods = 10
)

// groupCounts are the sizes at which a column is tried. A few large groups show a weak trend, and many small ones a
// narrow peak.
var groupCounts = []int{2, 4, 10, 32, mostLevels}

// A column has its values sorted into levels, which are the finest parts that a condition can name. After NULL come
// rising ranges of numbers, or categories from the commonest down. The levels owe nothing to the outcome.
type column struct {
	Candidate
	levels []level
	// levelOf is indexed by code, and searched by the row of the sample.
	levelOf, searched []uint8
	// groupings go from coarse to fine.
	groupings []grouping
}

type level struct {
	// first and last are the codes of its least and greatest value.
	first, last uint32
	// from is a round number that divides a range from the one before.
	from float64
	// rest marks the level of all the categories that have none of their own.
	rest   bool
	weight float64
}

// A grouping puts neighbouring levels together. NULL stays alone, in group 0.
type grouping struct {
	groupOf []uint8 // by level
	groups  int
}

func newColumn(candidate Candidate, all, searched []Row) *column {
	codes := candidate.Values.Codes
	weights := make([]float64, candidate.Values.Distinct()+1)
	for _, row := range all {
		weights[codes[row.Place]] += row.Weight
	}
	var present []uint32
	for code, weight := range weights {
		if code > 0 && weight > 0 {
			present = append(present, uint32(code))
		}
	}
	c := &column{Candidate: candidate, levels: []level{{weight: weights[0]}}, levelOf: make([]uint8, len(weights))}
	if c.isText() {
		c.addCategories(present, weights)
	} else {
		c.addRanges(present, weights)
	}
	c.searched = make([]uint8, len(searched))
	for i, row := range searched {
		c.searched[i] = c.levelOf[codes[row.Place]]
	}
	isDated := c.Values.Kind == arrowbn.Date || c.Values.Kind == arrowbn.Timestamp
	for _, groups := range groupCounts {
		c.groupings = append(c.groupings, c.group(groups))
		if groups >= len(c.levels)-1 || (isDated && groups >= mostPeriods) {
			break
		}
	}
	return c
}

func (c *column) isText() bool { return c.Values.Kind == arrowbn.Text }

func (c *column) number(code uint32) float64 { return c.Values.Numbers[code-1] }

func (c *column) addLevel(l level, codes []uint32, weights []float64) {
	l.first, l.last = codes[0], codes[len(codes)-1]
	for _, code := range codes {
		c.levelOf[code] = uint8(len(c.levels))
		l.weight += weights[code]
	}
	c.levels = append(c.levels, l)
}

func (c *column) addCategories(codes []uint32, weights []float64) {
	slices.SortStableFunc(codes, func(a, b uint32) int { return cmp.Compare(weights[b], weights[a]) })
	for i := range codes {
		if len(c.levels) == mostLevels {
			c.addLevel(level{rest: true}, codes[i:], weights)
			return
		}
		c.addLevel(level{}, codes[i:i+1], weights)
	}
}

// addRanges cuts at the roundest number near each quantile.
func (c *column) addRanges(codes []uint32, weights []float64) {
	if len(codes) <= mostExactNumbers {
		for i, code := range codes {
			c.addLevel(level{from: c.number(code)}, codes[i:i+1], weights)
		}
		return
	}
	cumulative := make([]float64, len(codes))
	total := 0.0
	for i, code := range codes {
		total += weights[code]
		cumulative[i] = total
	}
	placeOf := func(quantile float64) int {
		place, _ := slices.BinarySearch(cumulative, total*quantile/quantiles)
		return min(place, len(codes)-1)
	}
	start, from := 0, c.number(codes[0])
	for quantile := 1.0; quantile < quantiles; quantile++ {
		low, high := placeOf(quantile-0.5), placeOf(quantile+0.5)
		if low == high {
			continue
		}
		cut := c.roundest(c.number(codes[low]), c.number(codes[high]))
		end, _ := slices.BinarySearchFunc(codes, cut, func(code uint32, x float64) int {
			return cmp.Compare(c.number(code), x)
		})
		c.addLevel(level{from: from}, codes[start:end], weights)
		start, from = end, cut
	}
	c.addLevel(level{from: from}, codes[start:], weights)
}

// roundest returns the simplest value of the column's type that is above low, and at most high.
func (c *column) roundest(low, high float64) float64 {
	switch c.Values.Kind {
	case arrowbn.Timestamp:
		t := c.Values.Instant(high)
		midnight := float64(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location()).UnixMicro())
		if low < midnight && midnight <= high {
			return midnight
		}
	case arrowbn.Number, arrowbn.Integer:
		if low < 0 && high >= 0 {
			return 0
		}
		bits := 64
		if c.Values.SQLType == "FLOAT" {
			bits = 32
		}
		const mostDigits = 15
		for decimals := range mostDigits {
			x, err := strconv.ParseFloat(strconv.FormatFloat(low/2+high/2, 'e', decimals, 64), bits)
			fitsType := c.Values.Kind == arrowbn.Number || x == math.Floor(x)
			if err == nil && fitsType && low < x && x <= high {
				return x
			}
		}
	}
	return high
}

// group makes about that many groups besides NULL's: ranges of equal weight, or the commonest categories and the rest.
func (c *column) group(groups int) grouping {
	g := grouping{groupOf: make([]uint8, len(c.levels)), groups: 1}
	total := 0.0
	for _, l := range c.levels[1:] {
		total += l.weight
	}
	before, lastPart := 0.0, -1
	for i := 1; i < len(c.levels); i++ {
		part := min(i, groups)
		if !c.isText() && groups < len(c.levels)-1 {
			part = int((before + c.levels[i].weight/2) / total * float64(groups))
		}
		if part != lastPart {
			g.groups++
		}
		g.groupOf[i] = uint8(g.groups - 1)
		before, lastPart = before+c.levels[i].weight, part
	}
	return g
}

// gather adds up the levels' moments by group.
func (g grouping) gather(levels []moments) []moments {
	groups := make([]moments, g.groups)
	for level, m := range levels {
		groups[g.groupOf[level]].merge(m)
	}
	return groups
}

// members lists a group's levels.
func (g grouping) members(group int) []int {
	var levels []int
	for level, of := range g.groupOf {
		if int(of) == group {
			levels = append(levels, level)
		}
	}
	return levels
}
