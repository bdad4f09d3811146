package tally

import "math"

// Cross counts the rows by the states of two columns, into a table with a row for each state of the first and so many
// columns. It counts as many rows as the first has.
func Cross(counts []int32, first, second []uint8, columns int) {
	var scratch [512]uint32
	for start := 0; start < len(first); start += len(scratch) {
		index := scratch[:min(len(scratch), len(first)-start)]
		ShiftIn(index, index, first[start:], 0)
		ShiftIn(index, index, second[start:], uint32(columns))
		addOnes(counts, index)
	}
}

// XLogX returns n ln n for each count up to most, from which the mutual information of a table is summed.
func XLogX(most int) []float64 {
	terms := make([]float64, most+1)
	for n := 1; n <= most; n++ {
		terms[n] = float64(n) * math.Log(float64(n))
	}
	return terms
}

func shiftInPortable(to, from []uint32, states []uint8, size uint32) {
	from, states = from[:len(to)], states[:len(to)]
	for i := range to {
		to[i] = from[i]*size + uint32(states[i])
	}
}

// addOnes adds one to the count of each entry. It reads four entries before it writes any count, since on many
// virtual machines a load may not pass an earlier store whose address is still unknown. The four are far apart,
// since neighbouring rows often share an entry, and then each addition waits for the one before.
func addOnes[T int32 | int64](counts []T, entries []uint32) {
	n := len(entries) / 4
	second, third, fourth := entries[n:][:n], entries[2*n:][:n], entries[3*n:][:n]
	for i, a := range entries[:n] {
		b := second[i]
		c := third[i]
		d := fourth[i]
		counts[a]++
		counts[b]++
		counts[c]++
		counts[d]++
	}
	for _, entry := range entries[4*n:] {
		counts[entry]++
	}
}
