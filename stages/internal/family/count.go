package family

import (
	"slices"
	"sync"

	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/internal/tally"
)

const (
	// block is how many rows are indexed at a time: few enough to stay in the first-level cache.
	block = 1024
	// batchEntries is how many entries are filled in one pass: few enough to stay in the second-level cache.
	batchEntries = 1 << 17
	// batchPanels is how many panels are filled in one pass.
	batchPanels = 4
	// threadRows and threadEntries are the least rows to count, and entries to score, that repay another thread.
	threadRows, threadEntries = 1 << 15, 1 << 12
)

// scratch is one thread's working space.
type scratch struct {
	family, a, b     [block]uint32
	tables           []uint32
	unpacked, totals []uint32
	zeros            []uint32 // all zero between uses
	panels           [batchPanels]panelCounts
	gathered         []largeCounts
	listing          listing
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func sized[T any](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = make([]T, n+n/4)
	}
	return (*buffer)[:n]
}

// A lane is one table of a pass: the family against a candidate, or against a pack of them.
type lane struct {
	members, wanted []int
	codes           []uint8
	size            int
	low, high       int // its place among the pass's entries
}

// count scores and caches the child with its parents and each candidate. It uses up the list of candidates.
func (c *Criterion) count(child int, parents, candidates []int) {
	family := append(slices.Clone(parents), child)
	entries, rows := c.rows.combinations(family), len(c.rows.weights)
	panels, candidates := c.rows.planPanels(entries, candidates)
	var sparse []int
	candidates = slices.DeleteFunc(candidates, func(v int) bool {
		if entries*c.rows.sizes[v] <= 3*rows {
			return false
		}
		sparse = append(sparse, v)
		return true
	})
	if len(sparse) > 0 {
		c.countSparse(child, parents, sparse)
	}
	record := func(candidate int, table []uint32) { c.record(family, candidate, table) }
	c.passes(family, panels, c.plan(entries, candidates), func(filled filledPass) {
		filled.panels = slices.DeleteFunc(filled.panels, func(p filledPanel) bool {
			listed := !slices.ContainsFunc(p.candidates, func(v int) bool { return c.rotates(family, v) })
			if listed {
				c.scoreListed(family, p, min(len(filled.spaces), p.entries*panelWidth/threadEntries+1))
			}
			return listed
		})
		c.eachTable(filled, record)
	})
}

// passes counts some variables against the panels and the lanes, as many at a time as the caches hold.
func (c *Criterion) passes(family []int, panels []*panel, lanes []lane, score func(filledPass)) {
	entries := c.rows.combinations(family)
	for len(lanes)+len(panels) > 0 && c.ctx.Err() == nil {
		n, used := 0, 0
		for ; n < len(lanes) && (n < 2 || used+entries*lanes[n].size <= batchEntries); n++ {
			lanes[n].low, lanes[n].high = used, used+entries*lanes[n].size
			used = lanes[n].high
		}
		batch := min(len(panels), batchPanels)
		filled := c.pass(family, panels[:batch], lanes[:n])
		score(filled)
		for _, space := range filled.spaces {
			scratches.Put(space)
		}
		panels, lanes = panels[batch:], lanes[n:]
	}
}

// plan puts candidates in packs wherever taking the pack's table apart costs less than the passes saved.
func (c *Criterion) plan(entries int, candidates []int) []lane {
	var lanes []lane
	for _, packing := range c.rows.packings {
		var alone []int
		for len(candidates) > 0 {
			p := packing[candidates[0]]
			if entries*p.size*6 > len(c.rows.weights) {
				alone, candidates = append(alone, candidates[0]), candidates[1:]
				continue
			}
			var wanted []int
			candidates = slices.DeleteFunc(candidates, func(v int) bool {
				if packing[v] == p {
					wanted = append(wanted, v)
				}
				return packing[v] == p
			})
			if len(wanted) > 1 {
				lanes = append(lanes, lane{members: p.members, wanted: wanted, codes: p.codes(), size: p.size})
			} else {
				alone = append(alone, wanted...)
			}
		}
		candidates = alone
	}
	for i, v := range candidates {
		only := candidates[i : i+1]
		lanes = append(lanes, lane{members: only, wanted: only, codes: c.rows.columns[v], size: c.rows.sizes[v]})
	}
	return lanes
}

// A filledPass is the counts of one pass, which lie in the spaces of the threads that made them.
type filledPass struct {
	spaces []*scratch
	panels []filledPanel
	lanes  []lane
}

// pass fills the tables of the panels and the lanes, each thread from its own rows.
func (c *Criterion) pass(family []int, panels []*panel, lanes []lane) filledPass {
	rows, familyEntries, laneEntries := len(c.rows.weights), c.rows.combinations(family), 0
	if len(lanes) > 0 {
		laneEntries = lanes[len(lanes)-1].high
	}
	spaces := make([]*scratch, max(1, min(parallel.Workers(), rows/threadRows)))
	for i := range spaces {
		spaces[i] = scratches.Get().(*scratch)
	}
	filled := filledPass{spaces: spaces, panels: make([]filledPanel, len(panels)), lanes: lanes}
	for i, p := range panels {
		p.band.rows() // made by all the threads, before any waits for it
		filled.panels[i] = filledPanel{panel: p, entries: familyEntries}
		for _, space := range spaces {
			filled.panels[i].parts = append(filled.panels[i].parts, &space.panels[i])
		}
	}
	c.each(len(spaces), len(spaces), func(part int) {
		space := spaces[part]
		clear(sized(&space.tables, laneEntries))
		for i := range panels {
			space.panels[i].reset(familyEntries)
		}
		c.rows.fill(space, family, panels, lanes, part*rows/len(spaces), (part+1)*rows/len(spaces))
	})
	return filled
}

// eachTable gives each candidate's table to a function, which may be called from several threads at once.
func (c *Criterion) eachTable(filled filledPass, use func(candidate int, table []uint32)) {
	entries := 0
	for _, p := range filled.panels {
		entries += p.entries * panelWidth
	}
	for _, l := range filled.lanes {
		entries += l.high - l.low
	}
	c.each(min(len(filled.spaces), entries/threadEntries+1), len(filled.panels)+len(filled.lanes), func(i int) {
		if i < len(filled.panels) {
			filled.panels[i].eachTable(c.rows.sizes, use)
			return
		}
		l := &filled.lanes[i-len(filled.panels)]
		table := filled.spaces[0].tables[l.low:l.high]
		for _, other := range filled.spaces[1:] {
			for entry, n := range other.tables[l.low:l.high] {
				table[entry] += n
			}
		}
		space := scratches.Get().(*scratch)
		defer scratches.Put(space)
		for _, v := range l.wanted {
			use(v, c.rows.unpack(space, table, l.members, v))
		}
	})
}

// each runs a loop, on several threads if more than one would pay.
func (c *Criterion) each(threads, n int, work func(i int)) {
	if threads > 1 {
		// The only error is the context's, which the criterion's caller checks.
		_ = parallel.For(c.ctx, n, func(_, i int) error { work(i); return nil })
		return
	}
	for i := 0; i < n && c.ctx.Err() == nil; i++ {
		work(i)
	}
}

func (r *Rows) fill(space *scratch, family []int, panels []*panel, lanes []lane, low, high int) {
	for ; low < high; low += block {
		n := min(block, high-low)
		index, a, b, weights := space.family[:n], space.a[:n], space.b[:n], r.weights[low:]
		r.index(index, family, low)
		for i, p := range panels {
			space.panels[i].add(p, index, p.band.rows()[low:])
		}
		for pair := range slices.Chunk(lanes, 2) {
			first, second := &pair[0], &pair[len(pair)-1]
			tableA, tableB := space.tables[first.low:], space.tables[second.low:]
			tally.ShiftIn(a, index, first.codes[low:], uint32(first.size))
			if second != first {
				tally.ShiftIn(b, index, second.codes[low:], uint32(second.size))
			}
			switch half := n / 2; {
			case second != first && r.unweighted():
				addOnes(tableA, tableB, a, b)
			case second != first:
				addWeightsTwice(tableA, tableB, a, b, weights)
			case r.unweighted():
				addOnes(tableA, tableA, a[:half], a[half:2*half])
				addWeights(tableA, a[2*half:], weights)
			default:
				addWeights(tableA, a, weights)
			}
		}
	}
}

// unpack sums a table over every member of its pack but v.
func (r *Rows) unpack(space *scratch, table []uint32, members []int, v int) []uint32 {
	if len(members) == 1 {
		return table
	}
	size, packed := r.sizes[v], r.combinations(members)
	run := r.combinations(members[slices.Index(members, v)+1:])
	var states [256]uint8
	for code := range packed {
		states[code] = uint8(code / run % size)
	}
	unpacked := sized(&space.unpacked, len(table)/packed*size)
	clear(unpacked)
	for to := unpacked; len(to) > 0; to, table = to[size:], table[packed:] {
		for code, n := range table[:packed] {
			to[states[uint8(code)]] += n
		}
	}
	return unpacked
}

// rotates reports whether counting the family with a candidate costs far more than scoring it does. The table is then
// scored with each of its variables as the child, since a search will ask for those.
func (c *Criterion) rotates(family []int, candidate int) bool {
	return 16*c.rows.combinations(family)*c.rows.sizes[candidate]*(len(family)+1) < len(c.rows.weights)
}

// record scores a table over the parents, the child and the candidate.
func (c *Criterion) record(family []int, candidate int, table []uint32) {
	members := append(slices.Clip(family), candidate)
	rows, child, entries := len(c.rows.weights), family[len(family)-1], c.rows.combinations(members)
	work := rows + 3*entries
	rotate := c.rotates(family, candidate)
	if rotate {
		work = rows/len(members) + 3*entries
	}
	all, stride := c.key(child, members)-c.asChild[child], entries
	for _, v := range members {
		stride /= c.rows.sizes[v]
		if v == child || rotate {
			score := c.formulas.of(v, entries/c.rows.sizes[v]).apply(table, stride)
			c.store(all-c.asParent[v]+c.asChild[v], score, work)
		}
	}
}

// countSparse scores tables with more entries than there are rows, visiting only the entries that a row falls in.
func (c *Criterion) countSparse(child int, parents, candidates []int) {
	r := c.rows
	rows, states, key := len(r.weights), r.columns[child], c.key(child, parents)
	index := make([]uint32, rows)
	r.index(index, parents, 0)
	c.each(rows/threadRows, len(candidates), func(i int) {
		space := scratches.Get().(*scratch)
		defer scratches.Put(space)
		v := candidates[i]
		combinations := r.combinations(parents) * r.sizes[v]
		zeros := sized(&space.zeros, combinations*(r.sizes[child]+1))
		totals, table := zeros[:combinations], zeros[combinations:]
		inTotals, inTable := sized(&space.totals, rows), sized(&space.unpacked, rows)
		tally.ShiftIn(inTotals, index, r.columns[v], uint32(r.sizes[v]))
		tally.ShiftIn(inTable, inTotals, states, uint32(r.sizes[child]))
		addWeightsTwice(totals, table, inTotals, inTable, r.weights)
		for row := range rows {
			total, entry := &totals[inTotals[row]], &table[inTable[row]]
			inTotals[row], inTable[row] = *total, *entry
			*total, *entry = 0, 0
		}
		c.store(key+c.asParent[v], c.formulas.of(child, combinations).applySparse(states, inTable, inTotals), 6*rows)
	})
}
