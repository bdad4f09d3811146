//go:build !amd64 || purego

package tally

// ShiftIn sets to[i] = from[i]*size + states[i] for each i in to.
func ShiftIn(to, from []uint32, states []uint8, size uint32) { shiftInPortable(to, from, states, size) }
