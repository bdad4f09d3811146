// Package validate measures a network against rows that it has not seen.
package validate

import (
	"context"
	"math/bits"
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
	columns   []*column // in order of name
	heldOut   []int
	heldSet   rowSet
	trainRows int
	questions []question
}

// NewExam sets an exam on some rows of a table, given as distinct indexes. The rest are the training rows.
func NewExam(ctx context.Context, t *arrowbn.Table, heldOut []int, seed uint64) (*Exam, error) {
	e := &Exam{heldOut: heldOut, heldSet: newRowSet(t.Rows()), trainRows: t.Rows() - len(heldOut)}
	if len(heldOut) == 0 || e.trainRows <= 0 {
		return nil, fault.Input("%d of %d rows are held out; validation needs rows on both sides", len(heldOut), t.Rows())
	}
	for _, row := range heldOut {
		if row < 0 || row >= t.Rows() || e.heldSet.has(row) {
			return nil, fault.Input("held-out row %d is repeated, or is not among the table's %d", row, t.Rows())
		}
		e.heldSet.add(row)
	}
	byName := slices.SortedFunc(slices.Values(t.Columns), func(a, b *arrowbn.Column) int { return strings.Compare(a.Name, b.Name) })
	e.columns = make([]*column, len(byName))
	err := parallel.For(ctx, len(byName), func(_, i int) error {
		e.columns[i] = newColumn(byName[i], heldOut, rand.New(rand.NewPCG(seed, uint64(i))))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return e, e.ask(ctx, seed)
}

// A rowSet has a bit for each row.
type rowSet []uint64

func newRowSet(rows int) rowSet   { return make(rowSet, (rows+63)/64) }
func (s rowSet) add(row int)      { s[row>>6] |= 1 << (row & 63) }
func (s rowSet) has(row int) bool { return s[row>>6]>>(row&63)&1 != 0 }

// maxLevels is how many parts of a column the questions can tell apart, besides NULL.
const maxLevels = 15

// A column is a table's column divided into levels, of which conditions are made. Level 0 is NULL. The others
// are ranges with random ends, or the commonest categories and then the rest.
type column struct {
	*arrowbn.Column
	levelOf []uint8  // by code
	upTo    []rowSet // for each level, the rows at or below it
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
	c.upTo = make([]rowSet, slices.Max(c.levelOf)+1)
	for level := range c.upTo {
		c.upTo[level] = newRowSet(len(raw.Codes))
	}
	for row, code := range raw.Codes {
		c.upTo[c.levelOf[code]].add(row)
	}
	for level := 1; level < len(c.upTo); level++ {
		for i, word := range c.upTo[level-1] {
			c.upTo[level][i] |= word
		}
	}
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

// A counted says how many rows meet a given, and how many of those meet the target.
type counted struct{ matched, hits float64 }

// count fills in a question's counts.
func (e *Exam) count(q *question) {
	var all, held [2]int
	for i, heldWord := range e.heldSet {
		word := ^uint64(0)
		for _, c := range q.given {
			word &= e.word(c, i)
		}
		hits := word & e.word(q.target, i)
		all[0], held[0] = all[0]+bits.OnesCount64(word), held[0]+bits.OnesCount64(word&heldWord)
		all[1], held[1] = all[1]+bits.OnesCount64(hits), held[1]+bits.OnesCount64(hits&heldWord)
	}
	q.heldOut = counted{float64(held[0]), float64(held[1])}
	q.train = counted{float64(all[0] - held[0]), float64(all[1] - held[1])}
}

// word returns the i-th word of the set of rows that meet a condition.
func (e *Exam) word(c condition, i int) uint64 {
	upTo := e.columns[c.column].upTo
	if c.first == 0 {
		return upTo[c.last][i]
	}
	return upTo[c.last][i] &^ upTo[c.first-1][i]
}
