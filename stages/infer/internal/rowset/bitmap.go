package rowset

import "math/bits"

// A bitmap has a bit for each row. Its length is a multiple of wordsPerStep, and never zero.
type bitmap []uint64

// wordsPerStep is how many words the vector loops take at a time.
const wordsPerStep = 8

// flip flips those of the rows that are within.
func (b bitmap) flip(within bitmap, rows []uint32) {
	within = within[:len(b)]
	for _, row := range rows {
		b[row/64] ^= within[row/64] & (1 << (row % 64))
	}
}

// mergePortable sets b to base ^ within & (x ^ y).
func (b bitmap) mergePortable(base, within, x, y bitmap) {
	base, within, x, y = base[:len(b)], within[:len(b)], x[:len(b)], y[:len(b)]
	for i := range b {
		b[i] = base[i] ^ within[i]&(x[i]^y[i])
	}
}

// intersectPortable sets b to x & y.
func (b bitmap) intersectPortable(x, y bitmap) {
	x, y = x[:len(b)], y[:len(b)]
	for i := range b {
		b[i] = x[i] & y[i]
	}
}

func (b bitmap) countPortable() int64 {
	count := 0
	for _, word := range b {
		count += bits.OnesCount64(word)
	}
	return int64(count)
}
