package family

import (
	"slices"
	"sync"
)

// This file turns the counters that the threads have filled for a panel into its candidates' scores.

// listedEntries is about how many entries are listed at a time: few enough to stay in the first-level cache.
const listedEntries = 128

// A filledPanel is a panel with each thread's counts, for a family that has so many entries.
type filledPanel struct {
	*panel
	parts   []*panelCounts
	entries int
}

// eachTable gives each candidate's whole table to a function, which must not keep it.
func (p filledPanel) eachTable(sizes []int, use func(candidate int, table []uint32)) {
	space := scratches.Get().(*scratch)
	defer scratches.Put(space)
	totals := sized(&space.gathered, p.entries)
	clear(totals)
	for entry := range totals {
		for _, part := range p.parts {
			part.addTo(&totals[entry], entry)
		}
	}
	first := 1
	for _, v := range p.candidates {
		size := sizes[v]
		table := sized(&space.unpacked, p.entries*size)
		for entry := range totals {
			counts, rest := table[entry*size+1:][:size-1], totals[entry][0]
			for i, n := range totals[entry][first:][:len(counts)] {
				counts[i] = n
				rest -= n
			}
			table[entry*size] = rest
		}
		use(v, table)
		first += size - 1
	}
}

// A listing has the counters of those entries and rows of a family's table that any row of data falls in.
type listing struct {
	entries, rows []largeCounts
	states        []uint8 // the child's, for each entry
}

// list fills a listing from some rows of the table, each of which has so many entries.
func (p filledPanel) list(l *listing, low, high, width int) {
	l.entries, l.rows, l.states = l.entries[:0], l.rows[:0], l.states[:0]
	for row := low; row < high; row++ {
		before := len(l.entries)
		for state := range width {
			entry := row*width + state
			if !slices.ContainsFunc(p.parts, func(part *panelCounts) bool { return part.has(entry) }) {
				continue
			}
			l.entries, l.states = append(l.entries, largeCounts{}), append(l.states, uint8(state))
			for _, part := range p.parts {
				part.addTo(&l.entries[len(l.entries)-1], entry)
			}
		}
		if len(l.entries) > before {
			l.rows = append(l.rows, l.entries[before])
			for i := before + 1; i < len(l.entries); i++ {
				addLarge(&l.rows[len(l.rows)-1], &l.entries[i])
			}
		}
	}
}

// sumListed sums a listing's terms for the candidate that has so many states, and its counters from first on.
func (f *formula) sumListed(l *listing, first, size int) (sum int64) {
	for i, state := range l.states {
		sum += f.entries[state].sumCounters(l.entries[i][0], l.entries[i][first:][:size-1])
	}
	for i := range l.rows {
		sum -= f.row.sumCounters(l.rows[i][0], l.rows[i][first:][:size-1])
	}
	return sum
}

// sumCounters sums the terms of some counts, and of what they leave of a total.
func (t *term) sumCounters(total uint32, counts []uint32) (sum int64) {
	for _, n := range counts {
		sum += t.at(n)
		total -= n
	}
	return sum + t.at(total)
}

// scoreListed scores a panel's candidates from the entries that have a count. In a large table those are few.
func (c *Criterion) scoreListed(family []int, p filledPanel, threads int) {
	child := family[len(family)-1]
	width := c.rows.sizes[child]
	rows, step := p.entries/width, listedEntries/width+1
	formulas := make([]*formula, len(p.candidates))
	for i, v := range p.candidates {
		formulas[i] = c.formulas.of(child, rows*c.rows.sizes[v])
	}
	var mutex sync.Mutex
	totals := make([]sums, len(p.candidates))
	c.each(threads, threads, func(thread int) {
		space := scratches.Get().(*scratch)
		defer scratches.Put(space)
		own := make([]sums, len(p.candidates))
		for low := thread * step; low < rows; low += threads * step {
			p.list(&space.listing, low, min(low+step, rows), width)
			first := 1
			for i, v := range p.candidates {
				size := c.rows.sizes[v]
				own[i].add(formulas[i].both(func(f *formula) int64 { return f.sumListed(&space.listing, first, size) }))
				first += size - 1
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		for i := range p.candidates {
			totals[i].add(own[i])
		}
	})
	for i, v := range p.candidates {
		key := c.key(child, family) - c.asParent[child] + c.asParent[v]
		c.store(key, formulas[i].score(totals[i]), c.rows.total+3*p.entries*c.rows.sizes[v])
	}
}
