package family

// addWeights adds each row's weight to its entry.
func addWeights(table, entries, weights []uint32) {
	weights = weights[:len(entries)]
	for i, entry := range entries {
		table[entry] += weights[i]
	}
}

// addWeightsTwice is addWeights for two tables. Neighbouring rows often share an entry, and then each addition waits for the
// one before; a second table gives the processor something to do meanwhile.
func addWeightsTwice(a, b, entriesA, entriesB, weights []uint32) {
	entriesB, weights = entriesB[:len(entriesA)], weights[:len(entriesA)]
	for i, weight := range weights {
		a[entriesA[i]] += weight
		b[entriesB[i]] += weight
	}
}

// addOnesPortable is addWeightsTwice where every weight is one.
func addOnesPortable(a, b, entriesA, entriesB []uint32) {
	entriesB = entriesB[:len(entriesA)]
	for i, entry := range entriesA {
		other := entriesB[i]
		a[entry]++
		b[other]++
	}
}
