package validate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
)

const (
	// examQuestions fixes a mean error to within a few percent.
	examQuestions = 800
	// Every other question has up to fewConditions, as most real ones do. The rest have more, up to
	// manyConditions, and narrower ones, so that few rows match and the network must answer.
	fewConditions, manyConditions = 3, 7
	// A given is mostly drawn from this many columns: those that depend most on the target.
	relatedColumns = 8
	// relationWork bounds rows times pairs of columns when those are sought.
	relationWork                     = 1 << 26
	minRelationRows, maxRelationRows = 200, 4000
)

// A condition holds for a run of a column's levels.
type condition struct{ column, first, last int }

type question struct {
	target         condition
	given          []condition
	train, heldOut counted
}

// ask draws the questions. Each given is made to fit some held-out row, so every question has a true answer.
func (e *Exam) ask(ctx context.Context, seed uint64) error {
	if len(e.columns) < 2 {
		return nil
	}
	random := rand.New(rand.NewPCG(seed, math.MaxUint64))
	targets := random.Perm(len(e.columns))[:min(len(e.columns), examQuestions)]
	levels := e.sampleLevels(min(max(relationWork/(len(targets)*len(e.columns)), minRelationRows), maxRelationRows), random)
	xlogx := tally.XLogX(len(levels[0]))
	e.questions = make([]question, examQuestions)
	return parallel.For(ctx, len(targets), func(_, t int) error {
		random := rand.New(rand.NewPCG(seed, uint64(len(e.columns)+t)))
		related := byDependence(levels, targets[t], xlogx)
		for i, round := t, t; i < len(e.questions); i, round = i+len(targets), round+1 {
			q := e.draw(targets[t], related, round%2 == 1, random)
			q.train, q.heldOut = e.train.count(q.target, q.given), e.heldOut.count(q.target, q.given)
			e.questions[i] = q
		}
		return nil
	})
}

func (e *Exam) draw(target int, related []int, narrow bool, random *rand.Rand) question {
	row, top := e.heldOut.rows[random.IntN(len(e.heldOut.rows))], e.columns[target].top
	q := question{target: condition{column: target}}
	switch level := 1 + random.IntN(max(top-1, 1)); {
	case top <= 1: // whether it is NULL
	case e.columns[target].Kind == arrowbn.Text:
		q.target.first, q.target.last = level, level
	case random.IntN(2) == 0:
		q.target.first, q.target.last = 1, level
	default:
		q.target.first, q.target.last = level+1, top
	}
	conditions := 1 + random.IntN(fewConditions)
	if narrow {
		conditions = fewConditions + random.IntN(manyConditions-fewConditions+1)
	}
	related = slices.Clone(related)
	for ; conditions > 0 && len(related) > 0; conditions-- {
		among := len(related)
		if random.IntN(4) > 0 {
			among = min(among, relatedColumns-len(q.given))
		}
		i := random.IntN(among)
		q.given = append(q.given, e.around(related[i], row, narrow, random))
		related = slices.Delete(related, i, i+1)
	}
	return q
}

// around draws a condition that a row meets.
func (e *Exam) around(column, row int, narrow bool, random *rand.Rand) condition {
	level, top := e.columns[column].level(row), e.columns[column].top
	c := condition{column, level, level}
	if level == 0 || e.columns[column].Kind == arrowbn.Text {
		return c
	}
	reach, shapes := 1+top/4, 4 // of which two are open at one end
	if narrow {
		reach, shapes = 1+top/maxLevels, 8
	}
	switch shape := random.IntN(shapes); {
	case shape == 0 && level < top:
		c.first = 1
	case shape == 1 && level > 1:
		c.last = top
	default:
		c.first, c.last = max(level-random.IntN(reach), 1), min(level+random.IntN(reach), top)
	}
	return c
}

// sampleLevels returns, for each column, the levels of some random rows, with neighbouring ranges paired.
func (e *Exam) sampleLevels(rows int, random *rand.Rand) [][]uint8 {
	levels := make([][]uint8, len(e.columns))
	for range rows {
		row := random.IntN(len(e.columns[0].Codes))
		for i, c := range e.columns {
			level := c.level(row)
			if c.Kind != arrowbn.Text && c.top >= maxLevels/2 {
				level = (level + 1) / 2
			}
			levels[i] = append(levels[i], uint8(level))
		}
	}
	return levels
}

// byDependence returns the other columns, first those with the most mutual information with the target. Over the
// counts n of a pair's table and the counts m of the other's levels, that rises with Σ n ln n − Σ m ln m.
func byDependence(levels [][]uint8, target int, xlogx []float64) []int {
	var others []int
	information := make([]float64, len(levels))
	const width = maxLevels + 1
	height := int(slices.Max(levels[target])) + 1
	for other := range levels {
		if other == target {
			continue
		}
		others = append(others, other)
		var joint [width * width]int32
		tally.Cross(joint[:], levels[other], levels[target], height)
		sum := 0.0
		for counts := range slices.Chunk(joint[:width*height], height) {
			var inLevel int32
			for _, n := range counts {
				sum += xlogx[n]
				inLevel += n
			}
			sum -= xlogx[inLevel]
		}
		information[other] = sum
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(information[b], information[a]) })
	return others
}
