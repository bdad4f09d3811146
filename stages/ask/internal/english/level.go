package english

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// A level is a vague size, and the shares of the rows between which it lies, the least values first.
type level struct {
	name     string
	from, to float64
}

var levels = sync.OnceValue(func() (all []level) {
	for _, r := range records("levels") {
		from, _ := strconv.ParseFloat(r.head[0], 64)
		to, _ := strconv.ParseFloat(r.head[1], 64)
		all = append(all, level{r.body[0], from, to})
	}
	return all
})

// addLevels enters "high", "very low" and the like as ranges of a column of numbers.
func (l *lexicon) addLevels(c *column, exactLabels bool) {
	if !c.isOrdered() || len(c.Labels) > 0 {
		return
	}
	if exactLabels || c.isDated() {
		for _, state := range c.States {
			natural, _, _ := strings.Cut(state.Natural, " (") // states may share a word
			if !state.Null && !strings.ContainsAny(natural, "0123456789") {
				note := fmt.Sprintf("the state of %s named %q, and no other", c.Name, state.Natural)
				l.addValue(natural, value{column: c, state: &stretch{span{state.Low, state.High, true}, note}},
					maxPartial+1)
			}
		}
		return
	}
	for _, lv := range levels() {
		if r := c.stretchOf(lv); r != nil {
			l.addValue(lv.name, value{column: c, state: r}, maxPartial+1)
		}
	}
}

// A stretch is the range that a vague word is taken to mean, with a note that says so.
type stretch struct {
	span
	note string
}

// stretchOf returns a level's range, or nil if the column's states are too coarse to have one. Its ends are those
// boundaries between states that come nearest to the level's shares.
func (c *column) stretchOf(lv level) *stretch {
	states := filter(c.States, func(s arrowbn.State) bool { return !s.Null })
	total := 0.0
	for _, s := range states {
		total += float64(s.Count)
	}
	if len(states) < 2 || total == 0 {
		return nil
	}
	// The arcsine makes 1% against 2% as large a miss as 43% against 50%.
	miss := func(a, b float64) float64 { return math.Abs(math.Asin(math.Sqrt(a)) - math.Asin(math.Sqrt(b))) }
	boundary := func(share, open float64) (cut, below float64) {
		if share == 0 || share == 1 {
			return open, share
		}
		rows := 0.0
		for i, s := range states[:len(states)-1] {
			rows += float64(s.Count)
			if i == 0 || miss(rows/total, share) < miss(below, share) {
				cut, below = s.High, rows/total
			}
		}
		return cut, below
	}
	low, from := boundary(lv.from, math.Inf(-1))
	high, to := boundary(lv.to, math.Inf(1))
	if low >= high {
		return nil
	}
	r := span{low, high, true}
	return &stretch{r, fmt.Sprintf("%s, which holds in %.2g%% of the rows with a value", c.within(r).sql,
		100*(to-from))}
}
