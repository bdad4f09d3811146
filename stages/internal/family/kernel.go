package family

// shiftInPortable sets to[i] = from[i]*size + states[i] for each i in to.
func shiftInPortable(to, from []uint32, states []uint8, size uint32) {
	from, states = from[:len(to)], states[:len(to)]
	for i := range to {
		to[i] = from[i]*size + uint32(states[i])
	}
}

// tally adds each row's weight to its entry.
func tally(table, entries, weights []uint32) {
	weights = weights[:len(entries)]
	for i, entry := range entries {
		table[entry] += weights[i]
	}
}

// tallyTwo is tally for two tables. Neighbouring rows often share an entry, and then each addition waits for the
// one before; a second table gives the processor something to do meanwhile.
func tallyTwo(a, b, entriesA, entriesB, weights []uint32) {
	entriesB, weights = entriesB[:len(entriesA)], weights[:len(entriesA)]
	for i, weight := range weights {
		a[entriesA[i]] += weight
		b[entriesB[i]] += weight
	}
}

// tallyOnesPortable is tallyTwo where every weight is one.
func tallyOnesPortable(a, b, entriesA, entriesB []uint32) {
	entriesB = entriesB[:len(entriesA)]
	for i, entry := range entriesA {
		other := entriesB[i]
		a[entry]++
		b[other]++
	}
}
