package rowscore

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// unobserved stands in place of a state. No variable has that many.
const unobserved = arrowbn.MaxStates

// A coder finds the states of one variable's values, as Variable.StateOf does but several times faster.
type coder struct {
	null uint8

	// cuts has the upper end of each range. A number's bucket says in which range to start looking.
	cuts         []float64
	starts       []uint8
	first, scale float64

	// categories is a hash table with linear probing, of which at least three quarters is empty.
	categories []category
	shift      uint
	// unlisted is what a category that is not in the table stands for.
	unlisted category
	// caseless has the categories that their lower case tells apart.
	caseless map[string]string
}

// A category is one text of a variable.
type category struct {
	word  uint64
	text  string
	used  bool
	state uint8
	// number is the category's place in the variable's list, counting from firstCategory.
	number int32
	// rarity is -ln of the category's share of its state.
	rarity float64
}

// The numbers of categories.
const (
	nullCategory = iota
	unlistedCategory
	firstCategory
)

const buckets = 1024

func newCoder(v *arrowbn.Variable) *coder {
	c := &coder{null: unobserved}
	ranges := v.States
	if null := v.NullState(); null >= 0 {
		c.null, ranges = uint8(null), ranges[:null]
	}
	if v.Kind == arrowbn.Text {
		c.listCategories(v)
		return c
	}
	if len(ranges) == 0 {
		return c
	}
	var cuts []float64
	for _, state := range ranges[:len(ranges)-1] {
		cuts = append(cuts, state.High)
	}
	c.setCuts(cuts)
	return c
}

// setCuts makes the coder one of the ranges between rising cuts.
func (c *coder) setCuts(cuts []float64) {
	c.cuts = slices.Clone(cuts)
	if len(c.cuts) > 1 {
		c.first = c.cuts[0]
		if scale := buckets / (c.cuts[len(c.cuts)-1] - c.first); !math.IsInf(scale, 0) {
			c.scale = scale
		}
	}
	c.starts = make([]uint8, buckets+2)
	for _, cut := range c.cuts {
		c.starts[bucket(cut, c.first, c.scale)+1]++
	}
	for b := range buckets + 1 {
		c.starts[b+1] += c.starts[b]
	}
	c.cuts = append(c.cuts, math.Inf(1))
}

// bucket never falls as x rises. It clamps as an integer, which needs no branch.
func bucket(x, first, scale float64) int {
	position := (x - first) * scale
	if position < 1<<30 && position > -1<<30 {
		return max(0, min(int(position), buckets))
	}
	if x < first {
		return 0
	}
	return buckets
}

// numbers codes values, of which NaN and the infinities are NULL.
func (c *coder) numbers(values []float64, states []uint8) {
	states = states[:len(values)]
	// These are copied, since the compiler would read them again after each state is written.
	starts, cuts := c.starts, c.cuts
	first, scale := c.first, c.scale
	for i, x := range values {
		switch {
		case math.IsNaN(x * 0):
			states[i] = c.null
		case starts == nil:
			states[i] = unobserved
		default:
			state := starts[bucket(x, first, scale)]
			state += toByte(x >= cuts[state]) // the usual step, with no branch to mispredict
			for x >= cuts[state] {
				state++
			}
			states[i] = state
		}
	}
}

func toByte(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func (c *coder) listCategories(v *arrowbn.Variable) {
	totals := make([]float64, len(v.States))
	for _, cell := range v.Cells {
		totals[cell.State] += float64(cell.Count)
	}
	c.unlisted = category{state: unobserved}
	if other := v.OtherState(); other >= 0 && v.HasUnlisted() {
		// The table had categories that the model does not name, and this may be one.
		c.unlisted = category{state: uint8(other), rarity: math.Log(max(1, totals[other]))}
	}
	c.unlisted.number = unlistedCategory
	c.caseless = v.Caseless()
	texts := v.Categories()
	width := bits.Len(uint(4 * len(texts)))
	c.categories, c.shift = make([]category, 1<<width), uint(64-width)
	for i, text := range texts {
		value := arrowbn.Value{Text: text}
		state, count := v.StateOf(value), int64(1)
		if cell := v.CellOf(value); cell >= 0 {
			count = max(count, v.Cells[cell].Count)
		}
		*c.slot(text) = category{
			word: word(text), text: text, used: true, state: uint8(state), number: int32(firstCategory + i),
			rarity: math.Log(max(1, totals[state]/float64(count))),
		}
	}
}

// longestExact is the length up to which two texts are equal if their lengths and words are.
const longestExact = 8

// word packs a short text into a number, and hashes a longer one.
func word(text string) uint64 {
	switch n := len(text); {
	case n == 0:
		return 0
	case n < 4:
		return uint64(text[0]) | uint64(text[n/2])<<8 | uint64(text[n-1])<<16
	case n <= longestExact:
		return load32(text) | load32(text[n-4:])<<32
	}
	hash := load32(text[len(text)-4:])
	for ; len(text) > 4; text = text[4:] {
		hash = bits.RotateLeft64(hash*0x9e3779b97f4a7c15, 29) ^ load32(text)
	}
	return hash
}

func load32(s string) uint64 {
	_ = s[3]
	return uint64(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
}

// slot returns the place of a text in the table, or the empty one where it would go.
func (c *coder) slot(text string) *category {
	w := word(text)
	for at := w * 0x9e3779b97f4a7c15 >> c.shift; ; at = (at + 1) & uint64(len(c.categories)-1) {
		s := &c.categories[at]
		if s.word == w && len(s.text) == len(text) && (len(text) <= longestExact || s.text == text) || !s.used {
			return s
		}
	}
}
