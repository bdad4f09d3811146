package scan

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A numberIndex numbers distinct values from 1. It is an open-addressed table, several times faster than
// a map in the scan's innermost loop.
type numberIndex struct {
	values []float64
	slots  []uint32 // codes, or 0 where free
	shift  int
}

// indexNumbers indexes distinct values, with room for more.
func indexNumbers(values []float64) numberIndex {
	size := max(12, bits.Len(uint(2*len(values))))
	d := numberIndex{values: values, slots: make([]uint32, 1<<size), shift: 64 - size}
	for i, x := range values {
		d.slots[d.slot(x)] = uint32(i + 1)
	}
	return d
}

func (d *numberIndex) slot(x float64) int {
	b := math.Float64bits(x)
	i := int((b ^ b>>32) * 0x9e3779b97f4a7c15 >> d.shift)
	for d.slots[i] != 0 && d.values[d.slots[i]-1] != x {
		i = (i + 1) & (len(d.slots) - 1)
	}
	return i
}

// code adds a value if it is new. It returns 0 for NaN, which is NULL.
func (d *numberIndex) code(x float64) uint32 {
	if math.IsNaN(x) {
		return 0
	}
	if 2*len(d.values) >= len(d.slots) {
		*d = indexNumbers(d.values)
	}
	i := d.slot(x)
	if d.slots[i] == 0 {
		d.values = append(d.values, x)
		d.slots[i] = uint32(len(d.values))
	}
	return d.slots[i]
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

// add takes some rows of a vector. The capacity of codes is the sample's size.
func (s *numberSample) add(numbers []float64, rows []uint16) {
	if s.plain != nil {
		for _, row := range rows {
			s.plain = append(s.plain, numbers[row])
		}
		return
	}
	for _, row := range rows {
		s.codes = append(s.codes, s.index.code(numbers[row]))
	}
	if len(s.index.values) > maxIndexed {
		values := append([]float64{math.NaN()}, s.index.values...)
		plain := make([]float64, len(s.codes), cap(s.codes))
		for row, code := range s.codes {
			plain[row] = values[code]
		}
		*s = numberSample{plain: plain}
	}
}

// finish returns the distinct values in rising order, and each row's code.
func (s *numberSample) finish() ([]float64, []uint32) {
	if s.plain == nil {
		return sortCodes(s.index.values, s.codes, s.index.code), s.codes
	}
	sorted := slices.DeleteFunc(slices.Clone(s.plain), math.IsNaN)
	slices.Sort(sorted)
	if sorted = slices.Compact(sorted); 4*len(sorted) < 3*cap(sorted) {
		sorted = slices.Clone(sorted)
	}
	index, codes := indexNumbers(sorted), make([]uint32, len(s.plain))
	for row, x := range s.plain {
		codes[row] = index.code(x)
	}
	return sorted, codes
}

// textSample holds a column's sampled text as codes into copies of the distinct values.
type textSample struct {
	values []string
	index  map[string]uint32
	bytes  int
	codes  []uint32
}

func (s *textSample) code(text string) uint32 {
	code, ok := s.index[text]
	if !ok {
		if s.index == nil {
			s.index = map[string]uint32{}
		}
		text = strings.Clone(text)
		s.values, s.bytes = append(s.values, text), s.bytes+len(text)
		code = uint32(len(s.values))
		s.index[text] = code
	}
	return code
}

func (s *textSample) finish() ([]string, []uint32) {
	return sortCodes(s.values, s.codes, s.code), s.codes
}

// sortCodes returns values in rising order, and renumbers codes to match.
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
