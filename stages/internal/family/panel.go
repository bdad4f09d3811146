package family

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/tablebayes/tablebayes/internal/parallel"
)

// A panel counts a family against a dozen candidates in about the time that one takes alone. Each entry of the
// family's table has a line of one-byte counters, one for each state of each candidate, and a few vector
// instructions add a row to the whole line. The first counter counts every row, so a candidate's first state
// needs none: it has the rows that the others lack.

const (
	panelWidth = 64
	// bandWidth is how many variables a panel can draw on, since one instruction picks from sixteen bytes.
	bandWidth = 16
	// nearlyFull is the count from which four more rows could overflow a byte.
	nearlyFull = 252
	// A panel is not worth its cost for fewer candidates, for one with more states, or with fewer rows an entry.
	minPanelMembers, maxPanelStates, minPanelRows = 3, 22, 8
)

type (
	bandRow     [bandWidth]uint8
	smallCounts [panelWidth]uint8
	largeCounts [panelWidth]uint32
)

// A band holds some variables' states a row at a time.
type band struct {
	members []int
	rows    func() []bandRow
}

// newBands returns each variable's band, or nil for one that no panel can count.
func (r *Rows) newBands() []*band {
	bands := make([]*band, len(r.sizes))
	if !hasPanels || !r.unweighted() {
		return bands
	}
	small := slices.DeleteFunc(r.bySize(), func(v int) bool { return r.sizes[v] > maxPanelStates })
	for members := range slices.Chunk(small, bandWidth) {
		b := &band{members, sync.OnceValue(func() []bandRow { return r.interleave(members) })}
		for _, v := range members {
			bands[v] = b
		}
	}
	return bands
}

func (r *Rows) interleave(members []int) []bandRow {
	rows := make([]bandRow, r.total)
	// The loop has no error, and a band must be whole even if a search is cancelled.
	_ = parallel.For(context.Background(), (r.total+block-1)/block, func(_, i int) error {
		part := rows[i*block : min((i+1)*block, r.total)]
		for first := 0; first < len(members); first += 4 {
			// Four at a time make one write a row. The last member is repeated where they run out.
			column := func(place int) []uint8 {
				return r.columns[members[min(first+place, len(members)-1)]][i*block:][:len(part)]
			}
			a, b := column(0), column(1)
			c, d := column(2), column(3)
			for row := range part {
				four := uint32(a[row]) | uint32(b[row])<<8 | uint32(c[row])<<16 | uint32(d[row])<<24
				binary.LittleEndian.PutUint32(part[row][first:], four)
			}
		}
		return nil
	})
	return rows
}

// probes says what each counter counts: the rows in which a member of the band has a state.
type probes struct{ members, states [panelWidth]uint8 }

// everyRow is a member that is taken to have state 0 in every row.
const everyRow = 0x80

type panel struct {
	probes
	band       *band
	candidates []int
	used       int // of the counters
}

func newPanel(b *band) *panel {
	p := &panel{band: b, used: 1}
	p.members[0] = everyRow
	return p
}

func (p *panel) add(v, size int) {
	for state := 1; state < size; state++ {
		p.members[p.used], p.states[p.used] = uint8(slices.Index(p.band.members, v)), uint8(state)
		p.used++
	}
	p.candidates = append(p.candidates, v)
}

// planPanels puts in panels the candidates that suit one, for a family with so many entries, and returns the rest.
func (r *Rows) planPanels(entries int, candidates []int) (panels []*panel, rest []int) {
	if len(candidates) < minPanelMembers || entries*minPanelRows > r.total {
		return nil, candidates
	}
	// The small ones go first, so that those left over are few.
	slices.SortStableFunc(candidates, func(a, b int) int { return r.sizes[a] - r.sizes[b] })
	open := map[*band]*panel{}
	for _, v := range candidates {
		b := r.bands[v]
		if b == nil {
			rest = append(rest, v)
			continue
		}
		if open[b] == nil || open[b].used+r.sizes[v]-1 > panelWidth {
			open[b] = newPanel(b)
			panels = append(panels, open[b])
		}
		open[b].add(v, r.sizes[v])
	}
	worthwhile := panels[:0]
	for _, p := range panels {
		if len(p.candidates) >= minPanelMembers {
			worthwhile = append(worthwhile, p)
		} else {
			rest = append(rest, p.candidates...)
		}
	}
	return worthwhile, rest
}

// panelCounts is what one thread has counted for a panel. An entry's counters are moved to large ones before they
// overflow, which in a large table few ever do.
type panelCounts struct {
	small  []smallCounts
	places []uint32 // for each entry, one more than its index in large, or 0
	large  []largeCounts
}

func (c *panelCounts) reset(entries int) {
	clear(sized(&c.small, entries))
	clear(sized(&c.places, entries))
	c.large = c.large[:0]
}

// add counts some rows of the panel's band, given their entries in the family's table.
func (c *panelCounts) add(p *panel, entries []uint32, rows []bandRow) {
	rows = rows[:len(entries)]
	gap := len(entries) / 4
	for done := 0; done < gap; {
		done += addToPanel(&p.probes, &c.small[0], &entries[done], &rows[done], gap-done, gap)
		for i := done - 1; i < 4*gap; i += gap {
			c.makeRoom(entries[i])
		}
	}
	for i := 4 * gap; i < len(entries); i++ {
		for counter, member := range p.members[:p.used] {
			if member == everyRow || rows[i][member] == p.states[counter] {
				c.small[entries[i]][counter]++
			}
		}
		c.makeRoom(entries[i])
	}
}

func (c *panelCounts) makeRoom(entry uint32) {
	if c.small[entry][0] < nearlyFull {
		return
	}
	if c.places[entry] == 0 {
		c.large = append(c.large, largeCounts{})
		c.places[entry] = uint32(len(c.large))
	}
	widen(&c.large[c.places[entry]-1], &c.small[entry])
	c.small[entry] = smallCounts{}
}

// addTo adds an entry's counts to a total.
func (c *panelCounts) addTo(total *largeCounts, entry int) {
	if c.small[entry][0] > 0 {
		widen(total, &c.small[entry])
	}
	if c.places[entry] > 0 {
		addLarge(total, &c.large[c.places[entry]-1])
	}
}

func (c *panelCounts) has(entry int) bool { return c.small[entry][0] > 0 || c.places[entry] > 0 }
