package scan

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A numberDictionary numbers distinct values from 1, as they are met. It is an open-addressed table,
// several times faster than a map in the scan's innermost loop.
type numberDictionary struct {
	values []float64
	slots  []uint32 // codes, or 0 where free
	shift  int
}

func (d *numberDictionary) slot(x float64) int {
	b := math.Float64bits(x)
	i := int((b ^ b>>32) * 0x9e3779b97f4a7c15 >> d.shift)
	for d.slots[i] != 0 && d.values[d.slots[i]-1] != x {
		i = (i + 1) & (len(d.slots) - 1)
	}
	return i
}

// code returns 0 for NaN, which is NULL.
func (d *numberDictionary) code(x float64) uint32 {
	if math.IsNaN(x) {
		return 0
	}
	if 2*len(d.values) >= len(d.slots) {
		d.grow()
	}
	i := d.slot(x)
	if d.slots[i] == 0 {
		d.values = append(d.values, x)
		d.slots[i] = uint32(len(d.values))
	}
	return d.slots[i]
}

func (d *numberDictionary) grow() {
	d.slots = make([]uint32, max(1<<13, 2*len(d.slots)))
	d.shift = 64 - bits.TrailingZeros(uint(len(d.slots)))
	for i, x := range d.values {
		d.slots[d.slot(x)] = uint32(i + 1)
	}
}

// A textDictionary does the same for text, which it copies.
type textDictionary struct {
	values []string
	codes  map[string]uint32
	bytes  int
}

func (d *textDictionary) code(text string) uint32 {
	code, ok := d.codes[text]
	if !ok {
		if d.codes == nil {
			d.codes = map[string]uint32{}
		}
		text = strings.Clone(text)
		d.values, d.bytes = append(d.values, text), d.bytes+len(text)
		code = uint32(len(d.values))
		d.codes[text] = code
	}
	return code
}

// sortCodes returns a dictionary's values in rising order, and renumbers codes to match.
func sortCodes[T cmp.Ordered](values []T, codes []uint32, codeOf func(T) uint32) []T {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	recode := make([]uint32, len(values)+1)
	for i, value := range sorted {
		recode[codeOf(value)] = uint32(i + 1)
	}
	for row, code := range codes {
		codes[row] = recode[code]
	}
	return sorted
}
