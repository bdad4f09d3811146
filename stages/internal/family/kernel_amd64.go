//go:build !purego

package family

import "golang.org/x/sys/cpu"

// shiftIn is shiftInPortable, eight rows an instruction where the processor can.
func shiftIn(to, from []uint32, states []uint8, size uint32) {
	done := 0
	if cpu.X86.HasAVX2 && len(to) >= 16 {
		done = len(to) &^ 15
		shiftInAVX2(&to[0], &from[:done][0], &states[:done][0], done, size)
	}
	shiftInPortable(to[done:], from[done:], states[done:], size)
}

// shiftInAVX2 needs n to be a positive multiple of 16.
//
//go:noescape
func shiftInAVX2(to, from *uint32, states *uint8, n int, size uint32)

// tallyOnes is tallyOnesPortable, but reads sixteen entries before it writes any: on many virtual machines a load
// may not pass an earlier store whose address is still unknown. It does not check that the entries are in the tables.
func tallyOnes(a, b, entriesA, entriesB []uint32) {
	done := len(entriesA) &^ 7
	if done > 0 {
		tallyOnesBatched(&a[0], &b[0], &entriesA[0], &entriesB[:done][0], done)
	}
	tallyOnesPortable(a, b, entriesA[done:], entriesB[done:])
}

// tallyOnesBatched needs n to be a positive multiple of 8.
//
//go:noescape
func tallyOnesBatched(a, b, entriesA, entriesB *uint32, n int)
