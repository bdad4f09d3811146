package rowset

import "slices"

// steps is about how many bitmaps an index has. Each costs a bit a row; with more, fewer rows are flipped singly.
const steps = 64

// An index ranks a column's rows by code, and keeps at some ranks a bitmap of all the rows before. A run of
// codes is the difference of two such bitmaps, corrected by the few rows between its ends and theirs.
type index struct {
	order    []uint32 // the rows, by rank
	ranks    []uint32 // by code: the rank of its first row, and at the end the number of rows
	marks    []uint32 // the ranks that have a bitmap, from 0 to the number of rows
	prefixes []bitmap // by mark
}

// newIndex returns nil if the index would go over the table's budget.
func (t *Table) newIndex(c *Column) *index {
	x := &index{ranks: make([]uint32, c.limit+1)}
	for _, code := range c.codes {
		x.ranks[code+1]++
	}
	for code := range c.limit {
		x.ranks[code+1] += x.ranks[code]
	}
	x.marks = chooseMarks(x.ranks, uint32(t.rows/steps+1))
	size := int64(4*(t.rows+len(x.ranks)) + 8*len(t.all)*len(x.marks))
	if t.budget.Add(-size) < 0 {
		t.budget.Add(size)
		return nil
	}
	x.order = make([]uint32, t.rows)
	next := slices.Clone(x.ranks)
	for row, code := range c.codes {
		x.order[next[code]] = uint32(row)
		next[code]++
	}
	x.prefixes = []bitmap{t.none}
	for i, mark := range x.marks[1:] {
		prefix := slices.Clone(x.prefixes[i])
		prefix.flip(t.all, x.order[x.marks[i]:mark])
		x.prefixes = append(x.prefixes, prefix)
	}
	return x
}

// chooseMarks puts marks where codes begin, about a gap apart, and on both sides of a code that fills a gap.
func chooseMarks(ranks []uint32, gap uint32) []uint32 {
	marks := []uint32{0}
	for code, rank := range ranks {
		since := rank - marks[len(marks)-1]
		if since > 0 && (since >= gap || code == len(ranks)-1 || ranks[code+1]-rank >= gap) {
			marks = append(marks, rank)
		}
	}
	return marks
}

// nearest returns the mark closest to a rank, and the rows between the two.
func (x *index) nearest(rank uint32) (mark int, between []uint32) {
	mark, _ = slices.BinarySearch(x.marks, rank)
	if mark > 0 && rank-x.marks[mark-1] < x.marks[mark]-rank {
		return mark - 1, x.order[x.marks[mark-1]:rank]
	}
	return mark, x.order[rank:x.marks[mark]]
}

func (x *index) keep(kept, within bitmap, runs []uint32) {
	base := x.prefixes[0]
	var scratch [8][]uint32
	singles := scratch[:0]
	for ; len(runs) > 0; runs = runs[2:] {
		from, to := x.ranks[runs[0]], x.ranks[runs[1]]
		low, nearLow := x.nearest(from)
		high, nearHigh := x.nearest(to)
		// A pass over the bitmaps costs about as much as flipping one row for every four words.
		if int(to-from) <= len(nearLow)+len(nearHigh)+len(kept)/4 {
			singles = append(singles, x.order[from:to])
			continue
		}
		kept.merge(base, within, x.prefixes[low], x.prefixes[high])
		base, singles = kept, append(singles, nearLow, nearHigh)
	}
	if &base[0] != &kept[0] {
		clear(kept)
	}
	for _, rows := range singles {
		kept.flip(within, rows)
	}
}
