package rowset

import (
	"math/bits"
	"slices"
)

const (
	// blockWords is how many words of a set are turned into row numbers at a time, so that they stay in the cache.
	blockWords = 32
	// Cross gives every combination a counter if they are at most denseLeast, or else fewer than both denseMost
	// and the set's rows.
	denseLeast, denseMost = 1 << 12, 1 << 20
)

// An Axis sorts rows into classes by their codes in a column.
type Axis struct {
	Column *Column
	// Classes has a class for each code, below Size.
	Classes []uint32
	Size    int
}

// AxisOf returns the axis on which each of a column's codes is its own class.
func AxisOf(c *Column) Axis {
	classes := make([]uint32, c.limit)
	for code := range classes {
		classes[code] = uint32(code)
	}
	return Axis{Column: c, Classes: classes, Size: len(classes)}
}

// Cross is GROUP BY. It adds up the set's rows for each combination of the axes' classes, and visits those that
// have any rows, in order, the last axis changing fastest. The slice that it passes is used again.
func (s *Set) Cross(axes []Axis, visit func(classes []uint32, sum Sum)) {
	combinations := 1.0
	for _, axis := range axes {
		combinations *= float64(axis.Size)
	}
	switch {
	case len(axes) == 0:
		if sum := s.Sum(); sum.Rows > 0 {
			visit(nil, sum)
		}
	case combinations <= denseLeast || combinations <= float64(min(denseMost, s.Count())):
		s.crossByCounting(axes, int(combinations), visit)
	default:
		s.crossBySorting(axes, visit)
	}
}

// appendRows appends the numbers of the rows in some of the set's words.
func (s *Set) appendRows(rows []uint32, from, to int) []uint32 {
	for i := from; i < to; i++ {
		for word := s.rows[i]; word != 0; word &= word - 1 {
			rows = append(rows, uint32(i*64+bits.TrailingZeros64(word)))
		}
	}
	return rows
}

// crossByCounting makes one pass, with a counter for every combination.
func (s *Set) crossByCounting(axes []Axis, combinations int, visit func([]uint32, Sum)) {
	counts := make([]uint32, combinations)
	var sums []Sum
	if s.table.weights != nil {
		sums = make([]Sum, combinations)
	}
	var rowBuffer, placeBuffer [blockWords * 64]uint32
	for from := 0; from < len(s.rows); from += blockWords {
		to := min(from+blockWords, len(s.rows))
		if sums == nil && s.rows[from:to].isFull() {
			countRun(counts, placeBuffer[:(to-from)*64], axes, from*64)
			continue
		}
		rows := s.appendRows(rowBuffer[:0], from, to)
		places := placeBuffer[:len(rows)]
		clear(places)
		for _, axis := range axes {
			axis.place(places, rows)
		}
		for _, place := range places {
			counts[place]++
		}
		if sums != nil {
			for i, place := range places {
				sums[place].Add(s.table.sumOf(int(rows[i])))
			}
		}
	}
	classes := make([]uint32, len(axes))
	for place, count := range counts {
		if count == 0 {
			continue
		}
		rest := uint32(place)
		for i := len(axes) - 1; i >= 0; i-- {
			size := uint32(axes[i].Size)
			classes[i], rest = rest%size, rest/size
		}
		if sums != nil {
			visit(classes, sums[place])
		} else {
			visit(classes, plainRow.times(int64(count)))
		}
	}
}

func (b bitmap) isFull() bool {
	return !slices.ContainsFunc(b, func(word uint64) bool { return word != ^uint64(0) })
}

// countRun counts as many consecutive rows as there are places, which needs no row numbers.
func countRun(counts, places []uint32, axes []Axis, first int) {
	clear(places)
	for _, axis := range axes {
		classes, size := axis.Classes, uint32(axis.Size)
		for i, code := range axis.Column.codes[first:][:len(places)] {
			places[i] = places[i]*size + classes[code]
		}
	}
	for _, place := range places {
		counts[place]++
	}
}

// place appends each row's class to its place, as the last digit of a number in mixed radix.
func (a Axis) place(places, rows []uint32) {
	codes, size := a.Column.codes, uint32(a.Size)
	places = places[:len(rows)]
	for i, row := range rows {
		places[i] = places[i]*size + a.Classes[codes[row]]
	}
}

func (a Axis) classOf(row uint32) uint32 { return a.Classes[a.Column.codes[row]] }

// crossBySorting puts the rows in order with one counting sort for each axis, and then adds up each run.
func (s *Set) crossBySorting(axes []Axis, visit func([]uint32, Sum)) {
	rows := s.appendRows(make([]uint32, 0, s.Count()), 0, len(s.rows))
	sorted := make([]uint32, len(rows))
	for _, axis := range slices.Backward(axes) {
		starts := make([]uint32, axis.Size+1)
		for _, row := range rows {
			starts[axis.classOf(row)+1]++
		}
		for class := range axis.Size {
			starts[class+1] += starts[class]
		}
		for _, row := range rows {
			class := axis.classOf(row)
			sorted[starts[class]] = row
			starts[class]++
		}
		rows, sorted = sorted, rows
	}
	current, next := make([]uint32, len(axes)), make([]uint32, len(axes))
	var sum Sum
	for _, row := range rows {
		for i, axis := range axes {
			next[i] = axis.classOf(row)
		}
		if sum.Rows > 0 && !slices.Equal(current, next) {
			visit(current, sum)
			sum = Sum{}
		}
		current, next = next, current
		sum.Add(s.table.sumOf(int(row)))
	}
	if sum.Rows > 0 {
		visit(current, sum)
	}
}
