package spark

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

// A keySpace gives an integer key to each thing that is counted, other than text. Keys come in blocks whose sizes
// are powers of two, and whose first keys are multiples of their sizes. A key is then made by shifts and ORs alone.
// Spark checks each sum and product of integers for overflow, which would cost more than the rest of the work.
type keySpace struct {
	// slots and wholes are by variable, and nil where it has no such block.
	slots, wholes []*block
	joints        []*block
	// blocks has them all in the order of their keys: first those of slots, which end at slotKeys.
	blocks   []*block
	slotKeys int64
}

// A block is the keys from first to first + 2^width - 1. There are three kinds:
//
//   - In a block of slots, a number's key is first plus the count of the edges at or below it. The last key is NULL's.
//   - In a block of wholes, a whole number x has the key first + x - low. That spares it the search for its slot.
//   - In a joint block, the low bits of a key are the members' states side by side, the first member's lowest.
type block struct {
	first int64
	width int

	variable int
	edges    []float64
	low      float64

	members []int
	// children are the variables whose families lie within the members.
	children []int
}

const (
	// maxWholesWidth keeps a block of wholes to about as many keys as a block of slots may have.
	maxWholesWidth = 14
	// smallJointWidth is the width up to which families are counted together, since their keys still fit in a cache.
	smallJointWidth = 12
)

func (b *block) last() int64 { return b.first + 1<<b.width - 1 }

func newKeySpace(vars []*arrowbn.Variable, parents [][]int) *keySpace {
	k := &keySpace{slots: make([]*block, len(vars)), wholes: make([]*block, len(vars))}
	for i, v := range vars {
		if v.Kind != arrowbn.Text {
			edges := tally.Edges(v)
			nullSlot := len(edges) + 1
			k.slots[i] = &block{variable: i, edges: edges, width: bits.Len(uint(nullSlot))}
			k.wholes[i] = wholesOf(i, v)
		}
	}
	k.joints = jointsOf(vars, parents)
	k.slotKeys = k.allot(0, k.slots)
	k.allot(k.slotKeys, slices.Concat(k.wholes, k.joints))
	return k
}

// wholesOf returns a block for the whole numbers that a variable's cells span, or nil if those are too many.
func wholesOf(index int, v *arrowbn.Variable) *block {
	isWhole := v.Kind == arrowbn.Integer || v.Kind == arrowbn.Boolean || v.Kind == arrowbn.Date
	if !isWhole || len(v.Cells) == 0 {
		return nil
	}
	low := v.Cells[0].Low
	span := v.Cells[len(v.Cells)-1].High - low
	if span >= 1<<maxWholesWidth {
		return nil
	}
	return &block{variable: index, low: low, width: bits.Len(uint(span))}
}

// jointsOf puts each family into a joint block. From the widest down, a family joins the first block that holds its
// members already, or that stays small with them. Each block costs an entry for every row.
func jointsOf(vars []*arrowbn.Variable, parents [][]int) (joints []*block) {
	families := make([]*block, len(vars))
	for i := range vars {
		members := append(slices.Clone(parents[i]), i)
		families[i] = &block{members: members, children: []int{i}, width: widthOf(vars, members...)}
	}
	slices.SortStableFunc(families, widestFirst)
	for _, family := range families {
		merged := false
		for _, joint := range joints {
			union := slices.Concat(joint.members, family.members)
			slices.Sort(union)
			union = slices.Compact(union)
			width := widthOf(vars, union...)
			if merged = width <= max(joint.width, smallJointWidth); merged {
				joint.members, joint.width = union, width
				joint.children = append(joint.children, family.children...)
				break
			}
		}
		if !merged {
			joints = append(joints, family)
		}
	}
	return joints
}

// widthOf is how many bits some variables' states take. Each takes at least one, which bounds a block's members.
func widthOf(vars []*arrowbn.Variable, members ...int) (width int) {
	for _, member := range members {
		width += max(1, bits.Len(uint(len(vars[member].States)-1)))
	}
	return width
}

func widestFirst(a, b *block) int { return cmp.Compare(b.width, a.width) }

// allot gives keys from next on to the blocks that are not nil, and returns the key after them. With the widest
// first, no keys are wasted between them.
func (k *keySpace) allot(next int64, blocks []*block) int64 {
	blocks = slices.DeleteFunc(slices.Clone(blocks), func(b *block) bool { return b == nil })
	slices.SortStableFunc(blocks, widestFirst)
	for _, b := range blocks {
		size := int64(1) << b.width
		b.first = (next + size - 1) / size * size
		next = b.last() + 1
	}
	k.blocks = append(k.blocks, blocks...)
	return next
}

// blockOf returns the block that holds a key.
func (k *keySpace) blockOf(key int64) *block {
	return k.blocks[sort.Search(len(k.blocks), func(i int) bool { return key <= k.blocks[i].last() })]
}

// unpack writes the states that a joint block's key stands for, each at its variable's index.
func (b *block) unpack(key int64, vars []*arrowbn.Variable, states []int) {
	for _, member := range b.members {
		width := widthOf(vars, member)
		states[member] = int(key & (1<<width - 1))
		key >>= width
	}
}
