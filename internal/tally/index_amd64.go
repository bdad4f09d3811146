//go:build !purego

package tally

import "golang.org/x/sys/cpu"

// ShiftIn sets to[i] = from[i]*size + states[i] for each i in to, eight rows an instruction where the processor can.
func ShiftIn(to, from []uint32, states []uint8, size uint32) {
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
