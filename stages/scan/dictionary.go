package scan

import (
	"cmp"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// slots is the table of an index that numbers distinct values from 1. It is open-addressed, with linear probing,
// and is several times faster than a map in the scan's innermost loops.
type slots struct {
	codes []uint32 // 0 where free
	shift uint
}

// The table has 2^fewestBits slots at least, and is sparse while it has under 2^denseBits.
const fewestBits, denseBits = 11, 16

// newSlots makes a table with room for more than so many values. A small table is kept sparse, since a value that is
// not in its first slot costs a mispredicted branch. A large one is filled to a half, to save memory.
func newSlots(values int) slots {
	size := max(fewestBits, bits.Len(uint(8*values)))
	if size >= denseBits {
		size = max(denseBits, bits.Len(uint(2*values)))
	}
	return slots{codes: make([]uint32, 1<<size), shift: uint(64 - size)}
}

// room is how many values the table takes before it must grow.
func (s slots) room() int {
	if len(s.codes) < 1<<denseBits {
		return len(s.codes) / 8
	}
	return len(s.codes) / 2
}

// golden is 2^64 over the golden ratio. Multiplying by it spreads evenly spaced keys evenly.
const golden = 0x9e3779b97f4a7c15

func (s slots) first(key uint64) int { return int((key ^ key>>32) * golden >> (s.shift & 63)) }

func (s slots) next(slot int) int { return (slot + 1) & (len(s.codes) - 1) }

// put stores a code that is not yet in the table.
func (s slots) put(key uint64, code int) {
	slot := s.first(key)
	for s.codes[slot] != 0 {
		slot = s.next(slot)
	}
	s.codes[slot] = uint32(code)
}

// A numberIndex gives codes to numbers.
type numberIndex struct {
	// values has each code's number. It starts with NaN, which is NULL.
	values []float64
	slots  slots
}

// numberKey is a whole number itself, so that neighbouring integers never compete for a slot. A fraction adds its bits.
func numberKey(x float64) uint64 {
	whole := int64(x)
	return uint64(whole) + math.Float64bits(x-float64(whole))
}

// indexNumbers indexes NaN and the distinct values that follow it.
func indexNumbers(values []float64) numberIndex {
	d := numberIndex{values: values, slots: newSlots(len(values))}
	for code := 1; code < len(values); code++ {
		d.slots.put(numberKey(values[code]), code)
	}
	return d
}

// encode writes the code of each number, and adds those that are new.
func (d *numberIndex) encode(numbers []float64, codes []uint32) {
	if d.values == nil {
		*d = indexNumbers([]float64{math.NaN()})
	}
	for row := 0; row < len(numbers); row++ {
		row += d.encodeKnown(numbers[row:], codes[row:])
		if row < len(numbers) {
			codes[row] = d.add(numbers[row])
		}
	}
}

// encodeKnown codes numbers up to the first that is new, and returns how many those were. It calls nothing, so its
// variables stay in registers.
func (d *numberIndex) encodeKnown(numbers []float64, codes []uint32) int {
	values, table := d.values, d.slots
	codes = codes[:len(numbers)]
	for row, x := range numbers {
		slot := table.first(numberKey(x))
		code := table.codes[slot]
		for values[code] != x {
			if math.IsNaN(x) {
				code = 0
				break
			}
			if code == 0 {
				return row
			}
			slot = table.next(slot)
			code = table.codes[slot]
		}
		codes[row] = code
	}
	return len(numbers)
}

func (d *numberIndex) add(x float64) uint32 {
	code := len(d.values)
	d.values = append(d.values, x)
	d.slots.put(numberKey(x), code)
	if code >= d.slots.room() {
		*d = indexNumbers(d.values)
	}
	return uint32(code)
}

// maxIndexed is how many distinct numbers are coded as they come. Past it, an index for every column at
// once would cost more memory than the values themselves.
const maxIndexed = 1 << 16

// numberSample holds a column's sampled numbers: as codes while few are distinct, and then as they are.
type numberSample struct {
	index numberIndex
	codes []uint32
	plain []float64
}

// add takes more numbers, of about so many in all.
func (s *numberSample) add(numbers []float64, expected int) {
	if s.plain != nil {
		s.plain = append(s.plain, numbers...)
		return
	}
	if s.codes == nil {
		s.codes = make([]uint32, 0, expected)
	}
	s.index.encode(numbers, extend(&s.codes, len(numbers)))
	if len(s.index.values) > maxIndexed {
		plain := make([]float64, len(s.codes), cap(s.codes))
		for row, code := range s.codes {
			plain[row] = s.index.values[code]
		}
		*s = numberSample{plain: plain}
	}
}

// extend lengthens a list of codes, and returns the new part.
func extend(codes *[]uint32, more int) []uint32 {
	start := len(*codes)
	*codes = slices.Grow(*codes, more)[:start+more]
	return (*codes)[start:]
}

// finish returns the distinct values in rising order, and each row's code.
func (s *numberSample) finish() ([]float64, []uint32) {
	if s.plain == nil {
		return sortCodes(s.index.values, s.codes), s.codes
	}
	sorted := append(make([]float64, 0, 1+len(s.plain)), math.NaN())
	for _, x := range s.plain {
		if !math.IsNaN(x) {
			sorted = append(sorted, x)
		}
	}
	slices.Sort(sorted[1:])
	sorted = slices.Compact(sorted)
	if 4*len(sorted) < 3*cap(sorted) {
		sorted = slices.Clone(sorted)
	}
	index, codes := indexNumbers(sorted), make([]uint32, len(s.plain))
	index.encode(s.plain, codes)
	return sorted[1:], codes
}

// A textIndex gives codes to texts. It does not copy them.
type textIndex struct {
	// values and keys have each code's text and key. Code 0 is NULL.
	values []string
	keys   []textKey
	slots  slots
}

// A textKey is a short text as DuckDB packs it, or a long one's length, first bytes and hash.
type textKey struct{ head, tail uint64 }

func (k textKey) hash() uint64 { return k.head ^ k.tail*golden }

var textSeed = maphash.MakeSeed()

// reset forgets the texts, and keeps the memory.
func (d *textIndex) reset() {
	d.values, d.keys = append(d.values[:0], ""), append(d.keys[:0], textKey{})
	if d.slots.codes == nil {
		d.slots = newSlots(0)
	}
	clear(d.slots.codes)
}

// encode writes the code of each listed row of a vector, and adds the texts that are new.
func (d *textIndex) encode(v duck.Vector, rows []uint16, codes []uint32) {
	for i, listed := range rows {
		row := int(listed)
		if !v.Valid(row) {
			codes[i] = 0
			continue
		}
		head, tail, short := v.Packed(row)
		if !short {
			tail = maphash.String(textSeed, v.String(row))
		}
		key := textKey{head, tail}
		slot := d.slots.first(key.hash())
		code := d.slots.codes[slot]
		for code != 0 && (d.keys[code] != key || (!short && d.values[code] != v.String(row))) {
			slot = d.slots.next(slot)
			code = d.slots.codes[slot]
		}
		if code == 0 {
			code = d.add(key, v.String(row))
		}
		codes[i] = code
	}
}

func (d *textIndex) add(key textKey, text string) uint32 {
	code := len(d.values)
	d.values, d.keys = append(d.values, text), append(d.keys, key)
	d.slots.put(key.hash(), code)
	if code >= d.slots.room() {
		d.slots = newSlots(len(d.keys))
		for known := 1; known <= code; known++ {
			d.slots.put(d.keys[known].hash(), known)
		}
	}
	return uint32(code)
}

// textSample holds a column's sampled text as codes into copies of the distinct values.
type textSample struct {
	index textIndex
	bytes int
	codes []uint32
}

// add takes some rows of a vector, of about so many in all.
func (s *textSample) add(v duck.Vector, rows []uint16, expected int) {
	if s.codes == nil {
		s.codes = make([]uint32, 0, expected)
		s.index.reset()
	}
	known := len(s.index.values)
	s.index.encode(v, rows, extend(&s.codes, len(rows)))
	fresh := s.index.values[known:]
	for i, text := range fresh {
		fresh[i] = strings.Clone(text)
		s.bytes += len(text)
	}
}

func (s *textSample) distinct() int { return len(s.index.values) - 1 }

func (s *textSample) finish() ([]string, []uint32) {
	return sortCodes(s.index.values, s.codes), s.codes
}

// sortCodes takes each code's value, and returns those other than NULL in rising order. It renumbers codes to match.
func sortCodes[T cmp.Ordered](values []T, codes []uint32) []T {
	if len(values) <= 1 {
		return nil
	}
	type entry struct {
		value T
		code  int
	}
	entries := make([]entry, len(values)-1)
	for i, value := range values[1:] {
		entries[i] = entry{value, i + 1}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	sorted, recode := make([]T, len(entries)), make([]uint32, len(values))
	for i, e := range entries {
		sorted[i], recode[e.code] = e.value, uint32(i+1)
	}
	if slices.IsSorted(recode) {
		return sorted // the values came in order
	}
	for row, code := range codes {
		codes[row] = recode[code]
	}
	return sorted
}
