//go:build !amd64 || purego

package family

func shiftIn(to, from []uint32, states []uint8, size uint32) { shiftInPortable(to, from, states, size) }

func tallyOnes(a, b, entriesA, entriesB []uint32) { tallyOnesPortable(a, b, entriesA, entriesB) }
