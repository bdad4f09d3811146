// Package rowset selects and counts the rows of a table in memory, as bitmaps. A column is scanned until it
// has been asked about a few times, and is then indexed while a memory budget lasts.
package rowset

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// scansBeforeIndex is about how many scans an index costs to build, so a one-off question never pays for one.
const scansBeforeIndex = 6

// A Table holds what the columns of one table share. It is safe for concurrent use.
type Table struct {
	rows       int
	all, none  bitmap
	budget     atomic.Int64
	selections selections
	spare      sync.Pool
	weights    *arrowbn.Weights
	classes    []class // nil where the weights are too many
}

// New makes a table whose indexes take at most budget bytes, and its selections a quarter as much again.
func New(rows int, budget int64) *Table {
	words := (rows/(64*wordsPerStep) + 1) * wordsPerStep
	t := &Table{rows: rows, all: make(bitmap, words), none: make(bitmap, words)}
	for i := range rows / 64 {
		t.all[i] = ^uint64(0)
	}
	t.all[rows/64] = 1<<(rows%64) - 1
	t.budget.Store(budget)
	t.selections.budget = budget / 4
	t.spare.New = func() any { return &Set{table: t, buffers: [2]bitmap{make(bitmap, words), make(bitmap, words)}} }
	return t
}

// A Column has a code for each row of its table. It is safe for concurrent use.
type Column struct {
	codes []uint32
	limit uint32
	scans atomic.Int64
	index atomic.Pointer[index]
}

// NewColumn wraps codes, which are all below limit and must not change.
func NewColumn(codes []uint32, limit int) *Column { return &Column{codes: codes, limit: uint32(limit)} }

// A Set is some of a table's rows. It is for one goroutine.
type Set struct {
	table   *Table
	rows    bitmap // one of the buffers, or borrowed and read-only
	buffers [2]bitmap
}

// All returns every row. Release the set when done with it.
func (t *Table) All() *Set {
	s := t.spare.Get().(*Set)
	s.rows = t.all
	return s
}

// Subset returns a set that starts with the rows of s, which must stay as it is until the subset is released.
func (s *Set) Subset() *Set {
	subset := s.table.All()
	subset.rows = s.rows
	return subset
}

// Release lets the set's memory be used again.
func (s *Set) Release() {
	s.rows = nil
	s.table.spare.Put(s)
}

// Count returns the number of rows.
func (s *Set) Count() int64 { return s.rows.count() }

// Keep drops the rows whose code is in none of the runs: rising pairs of a first code and the one after the last.
func (s *Set) Keep(c *Column, runs []uint32) {
	if c.index.Load() == nil && c.scans.Add(1) == scansBeforeIndex {
		c.index.Store(s.table.newIndex(c))
	}
	x := c.index.Load()
	if x == nil {
		c.scan(s.buffers[0], s.rows, runs)
		s.takeSpare()
		return
	}
	if selected := s.table.selected(c, x, runs); selected != nil {
		s.keepWithin(selected)
		return
	}
	x.keep(s.buffers[0], s.rows, runs)
	s.takeSpare()
}

// keepWithin drops the rows that are not in a bitmap, which must never change.
func (s *Set) keepWithin(rows bitmap) {
	if &s.rows[0] == &s.table.all[0] {
		s.rows = rows
		return
	}
	s.buffers[0].intersect(s.rows, rows)
	s.takeSpare()
}

// takeSpare makes the rows those that have been written into the spare buffer, which is the first.
func (s *Set) takeSpare() {
	s.rows = s.buffers[0]
	s.buffers[0], s.buffers[1] = s.buffers[1], s.buffers[0]
}

func (c *Column) scan(kept, within bitmap, runs []uint32) {
	wanted := make([]uint8, c.limit)
	for ; len(runs) > 0; runs = runs[2:] {
		for code := runs[0]; code < runs[1]; code++ {
			wanted[code] = 1
		}
	}
	for i, word := range within {
		var found uint64
		if word == ^uint64(0) {
			for _, code := range (*[64]uint32)(c.codes[i*64:]) {
				found = found>>1 | uint64(wanted[code])<<63
			}
		} else {
			for ; word != 0; word &= word - 1 {
				bit := bits.TrailingZeros64(word)
				found |= uint64(wanted[c.codes[i*64+bit]]) << (bit & 63)
			}
		}
		kept[i] = found
	}
}

// Frequencies counts the set's rows that have each of a column's codes.
func (s *Set) Frequencies(c *Column) []int64 {
	counts := make([]int64, c.limit)
	for i, word := range s.rows {
		for ; word != 0; word &= word - 1 {
			counts[c.codes[i*64+bits.TrailingZeros64(word)]]++
		}
	}
	return counts
}
