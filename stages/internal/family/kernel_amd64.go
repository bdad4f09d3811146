//go:build !purego

package family

import "golang.org/x/sys/cpu"

// addOnes is addOnesPortable, but reads sixteen entries before it writes any: on many virtual machines a load
// may not pass an earlier store whose address is still unknown. It does not check that the entries are in the tables.
func addOnes(a, b, entriesA, entriesB []uint32) {
	done := len(entriesA) &^ 7
	if done > 0 {
		addOnesBatched(&a[0], &b[0], &entriesA[0], &entriesB[:done][0], done)
	}
	addOnesPortable(a, b, entriesA[done:], entriesB[done:])
}

// addOnesBatched needs n to be a positive multiple of 8.
//
//go:noescape
func addOnesBatched(a, b, entriesA, entriesB *uint32, n int)

// hasPanels reports whether the processor has the instructions that make a panel worth using.
var hasPanels = cpu.X86.HasAVX2

// addToPanel counts the rows at i, i+gap, i+2×gap and i+3×gap, for each i below n, which must be positive. It stops
// after the four that make one of their entries nearly full, and returns how many fours it has counted. It does not
// check that the entries are among the counters.
//
//go:noescape
func addToPanel(p *probes, counters *smallCounts, entries *uint32, rows *bandRow, n, gap int) int

// widen adds an entry's small counts to its large ones.
//
//go:noescape
func widen(to *largeCounts, from *smallCounts)

//go:noescape
func addLarge(to, from *largeCounts)
