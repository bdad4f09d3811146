package rowscore

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

const (
	// probes is how many neighbouring slots may hold a key.
	probes = 8
	// entryBytes is an entry and its slot, without its values.
	entryBytes = 88
	// maxMemoBytes keeps one step from taking the whole budget.
	maxMemoBytes = memoryBudget / 3
)

// An entry is what a step gave for one combination of observed states: a block, or at the root a result.
type entry struct {
	key      uint64
	result   Result
	values   []float64
	exponent int
}

// A memo is a hash table that threads read and write without locks. It grows while the budget allows, and
// after that new entries replace old ones. Losing an entry only costs time.
type memo struct {
	table   atomic.Pointer[memoTable]
	keys    float64
	size    int
	growing sync.Mutex
}

type memoTable struct {
	slots []atomic.Pointer[entry]
	shift uint
	// room is how many more entries the budget has paid for.
	room atomic.Int64
	paid int
}

var emptyTable = &memoTable{slots: make([]atomic.Pointer[entry], probes), shift: 64}

func newMemo(keys float64, size int) *memo {
	m := &memo{keys: keys, size: size}
	m.table.Store(emptyTable)
	return m
}

func (t *memoTable) near(key uint64) []atomic.Pointer[entry] {
	return t.slots[key*0x9e3779b97f4a7c15>>t.shift:][:probes]
}

func (m *memo) get(key uint64) *entry {
	slots := m.table.Load().near(key)
	for i := range slots {
		if e := slots[i].Load(); e == nil || e.key == key {
			return e
		}
	}
	return nil
}

// usable reports whether the memo has, or can get, any room.
func (m *memo) usable(b *budget) bool {
	if t := m.table.Load(); t.room.Load() <= 0 {
		m.grow(t, b)
	}
	return m.table.Load() != emptyTable
}

func (m *memo) put(e *entry, b *budget) {
	if m.usable(b) {
		m.table.Load().put(e)
	}
}

func (t *memoTable) put(e *entry) {
	slots := t.near(e.key)
	for i := range slots {
		switch old := slots[i].Load(); {
		case old != nil && old.key == e.key:
			return
		case old != nil:
		case t.room.Load() > 0:
			t.room.Add(-1)
			slots[i].Store(e)
			return
		case i > 0:
			slots[0].Store(e)
			return
		default:
			return
		}
	}
	slots[0].Store(e)
}

func (m *memo) grow(old *memoTable, b *budget) {
	entries := int(min(float64(max(4*old.paid, 4)), m.keys, float64(maxMemoBytes/(entryBytes+8*m.size))))
	if entries <= old.paid || !m.growing.TryLock() {
		return
	}
	defer m.growing.Unlock()
	if m.table.Load() != old || !b.take((entries-old.paid)*(entryBytes+8*m.size)) {
		return
	}
	width := bits.Len(uint(2*entries - 1)) // at most half full
	t := &memoTable{slots: make([]atomic.Pointer[entry], 1<<width+probes), shift: uint(64 - width), paid: entries}
	t.room.Store(int64(entries))
	for i := range old.slots {
		if e := old.slots[i].Load(); e != nil {
			t.put(e)
		}
	}
	m.table.Store(t)
}
