package rowset

import (
	"encoding/binary"
	"sync"
)

// noteBytes is what noting a selection counts for. It is far more than that takes, which keeps the notes few.
const noteBytes = 1024

// selections keeps the rows of the runs of codes that a table's questions select again and again, since different
// questions share their conditions. One bitmap is then read, where an index reads two or more and flips rows singly.
// A selection is only noted the first time that it is made. When the budget is spent, all are dropped.
type selections struct {
	mu            sync.RWMutex
	rows          map[selection]bitmap // nil for one that is only noted
	bytes, budget int64
}

type selection struct {
	column *Column
	runs   string
}

// selected returns all the rows of an indexed column that are in the runs, or nil if they were not asked for before.
func (t *Table) selected(c *Column, x *index, runs []uint32) bitmap {
	var buffer [64]byte
	encoded := buffer[:0]
	for _, code := range runs {
		encoded = binary.LittleEndian.AppendUint32(encoded, code)
	}
	s := &t.selections
	s.mu.RLock()
	rows, noted := s.rows[selection{c, string(encoded)}]
	s.mu.RUnlock()
	if rows != nil {
		return rows
	}
	if noted {
		rows = make(bitmap, len(t.all))
		x.keep(rows, t.all, runs)
	}
	s.put(selection{c, string(encoded)}, rows)
	return rows
}

func (s *selections) put(key selection, rows bitmap) {
	size := int64(noteBytes + len(key.runs) + 8*len(rows))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows == nil || s.bytes+size > s.budget {
		s.rows, s.bytes = map[selection]bitmap{}, 0
	}
	s.rows[key] = rows
	s.bytes += size
}
