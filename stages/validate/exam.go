// Package validate measures a network against rows that it has not seen.
package validate

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/parallel"
)

// An Exam is a table's held-out rows, and random questions with their counts in those rows and in the others.
// The questions are about raw values, so networks with different states can take the same exam.
type Exam struct {
	columns        []*column // in order of name
	train, heldOut part
	questions      []question
}

// NewExam sets an exam on some rows of a table, given as distinct indexes. The rest are the training rows.
func NewExam(ctx context.Context, t *arrowbn.Table, heldOut []int, seed uint64) (*Exam, error) {
	if len(heldOut) == 0 || len(heldOut) >= t.Rows() {
		return nil, fault.Input("%d of %d rows are held out; validation needs rows on both sides", len(heldOut), t.Rows())
	}
	held := make([]bool, t.Rows())
	for _, row := range heldOut {
		if row < 0 || row >= t.Rows() || held[row] {
			return nil, fault.Input("held-out row %d is repeated, or is not among the table's %d", row, t.Rows())
		}
		held[row] = true
	}
	train := make([]int, 0, t.Rows()-len(heldOut))
	for row, isHeld := range held {
		if !isHeld {
			train = append(train, row)
		}
	}
	e := &Exam{train: newPart(train, len(t.Columns)), heldOut: newPart(heldOut, len(t.Columns))}
	byName := slices.SortedFunc(slices.Values(t.Columns), func(a, b *arrowbn.Column) int { return strings.Compare(a.Name, b.Name) })
	e.columns = make([]*column, len(byName))
	err := parallel.For(ctx, len(byName), func(_, i int) error {
		e.columns[i] = newColumn(byName[i], heldOut, rand.New(rand.NewPCG(seed, uint64(i))))
		e.train.add(i, e.columns[i])
		e.heldOut.add(i, e.columns[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	return e, e.ask(ctx, seed)
}

// maxLevels is how many parts of a column the questions can tell apart, besides NULL.
const maxLevels = 15

// A column is a table's column divided into levels, of which conditions are made. Level 0 is NULL. The others
// are ranges with random ends, or the commonest categories and then the rest.
type column struct {
	*arrowbn.Column
	levelOf []uint8 // by code
	top     int     // the highest level
	// The codes at the ends of each level.
	leastCode, greatestCode [maxLevels + 1]uint32
	// The training rows, by code and by level.
	trained   []int64
	levelRows [maxLevels + 1]int64
}

func newColumn(raw *arrowbn.Column, heldOut []int, random *rand.Rand) *column {
	c := &column{Column: raw, levelOf: make([]uint8, raw.Distinct()+1), trained: raw.Frequencies()}
	for _, row := range heldOut {
		c.trained[raw.Codes[row]]--
	}
	if raw.Kind == arrowbn.Text {
		c.levelCategories()
	} else {
		c.levelRanges(random)
	}
	for code, rows := range c.trained {
		level := c.levelOf[code]
		c.levelRows[level] += rows
		if c.leastCode[level] == 0 {
			c.leastCode[level] = uint32(code)
		}
		c.greatestCode[level] = uint32(code)
	}
	c.top = int(slices.Max(c.levelOf))
	return c
}

func (c *column) levelCategories() {
	codes := make([]int, c.Distinct())
	for i := range codes {
		codes[i] = i + 1
	}
	slices.SortStableFunc(codes, func(a, b int) int { return int(c.trained[b] - c.trained[a]) })
	for rank, code := range codes {
		c.levelOf[code] = uint8(min(rank+1, maxLevels))
	}
}

func (c *column) levelRanges(random *rand.Rand) {
	var total, below int64
	for _, n := range c.trained[1:] {
		total += n
	}
	end := func(part int) float64 { return (float64(part) + random.Float64() - 0.5) / maxLevels * float64(total) }
	level, part, next := uint8(1), 1, end(1)
	for code := 1; code < len(c.levelOf); code++ {
		if float64(below) > next && part < maxLevels {
			level++
			for float64(below) > next && part < maxLevels {
				part++
				next = end(part)
			}
		}
		c.levelOf[code] = level
		below += c.trained[code]
	}
}

func (c *column) level(row int) int { return int(c.levelOf[c.Codes[row]]) }
