package family

// shiftInPortable sets to[i] = from[i]*size + states[i] for each i in to.
func shiftInPortable(to, from []uint32, states []uint8, size uint32) {
	from, states = from[:len(to)], states[:len(to)]
	for i := range to {
		to[i] = from[i]*size + uint32(states[i])
	}
}

// tally adds each row's weight to its cell.
func tally(table, cells, weights []uint32) {
	weights = weights[:len(cells)]
	for i, cell := range cells {
		table[cell] += weights[i]
	}
}

// tallyTwo is tally for two tables. Neighbouring rows often share a cell, and then each addition waits for the
// one before; a second table gives the processor something to do meanwhile.
func tallyTwo(a, b, cellsA, cellsB, weights []uint32) {
	cellsB, weights = cellsB[:len(cellsA)], weights[:len(cellsA)]
	for i, weight := range weights {
		a[cellsA[i]] += weight
		b[cellsB[i]] += weight
	}
}

// tallyOnesPortable is tallyTwo where every weight is one.
func tallyOnesPortable(a, b, cellsA, cellsB []uint32) {
	cellsB = cellsB[:len(cellsA)]
	for i, cell := range cellsA {
		other := cellsB[i]
		a[cell]++
		b[other]++
	}
}
