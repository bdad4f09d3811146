package rarity

import (
	"cmp"
	"math"
	"slices"

	"github.com/tablebayes/tablebayes/stages/scan/internal/place"
)

// A Row is a row that may be kept, with the number of the table's rows that it stands for.
type Row struct {
	place.Row
	Weight float64
	Level  uint8
}

// Reduce keeps at most limit of the rows, and gives the weight of the others to those kept of the same level. The
// seed must differ from any that drew the rows.
func Reduce(rows []Row, limit int, seed uint64) []Row {
	if len(rows) <= limit {
		return rows
	}
	var strata [][]Row
	for _, row := range rows {
		for len(strata) <= int(row.Level) {
			strata = append(strata, nil)
		}
		strata[row.Level] = append(strata[row.Level], row)
	}
	kept := make([]Row, 0, limit)
	for level, size := range allocate(strata, limit) {
		kept = append(kept, thin(strata[level], size, seed)...)
	}
	return kept
}

// allocate shares the limit among the levels, in proportion to weight·2^level, as far as their rows go.
func allocate(strata [][]Row, limit int) []int {
	claims := make([]float64, len(strata))
	for level, rows := range strata {
		claims[level] = math.Ldexp(weightOf(rows), level)
	}
	sizes := make([]int, len(strata))
	fill := func(rate float64) (total int) {
		for level, rows := range strata {
			sizes[level] = int(min(math.Ceil(claims[level]*rate), float64(len(rows))))
			total += sizes[level]
		}
		return total
	}
	fits, exceeds := 1e-100, 1e100
	for range 64 {
		rate := math.Sqrt(fits * exceeds)
		if fill(rate) <= limit {
			fits = rate
		} else {
			exceeds = rate
		}
	}
	spare := limit - fill(fits) // left by levels that would grow at the same rate
	for level, rows := range strata {
		more := min(spare, len(rows)-sizes[level])
		sizes[level] += more
		spare -= more
	}
	return sizes
}

func weightOf(rows []Row) (total float64) {
	for _, row := range rows {
		total += row.Weight
	}
	return total
}

// thin keeps size of the rows, each with a chance in proportion to its weight. A row whose chance would pass 1 is
// kept as it is. Of the rest, those with the least draw/weight are kept (Ohlsson's sequential Poisson sampling),
// and share the weight of all of the rest evenly, so that the total stays exact.
func thin(rows []Row, size int, seed uint64) []Row {
	if size >= len(rows) {
		return rows
	}
	if size == 0 {
		return nil
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Place, b.Place))
	})
	certain, weight := 0, weightOf(rows)
	for certain < size-1 && rows[certain].Weight*float64(size-certain) >= weight {
		weight -= rows[certain].Weight
		certain++
	}
	rest, wanted := rows[certain:], size-certain
	key := func(row Row) float64 { return place.Draw(seed, row.Place) / row.Weight }
	keys := make([]float64, len(rest))
	for i, row := range rest {
		keys[i] = key(row)
	}
	lastIn := place.Nth(keys, wanted-1)
	kept := rows[:certain]
	for _, row := range rest {
		if len(kept) < size && key(row) <= lastIn {
			row.Weight = weight / float64(wanted)
			kept = append(kept, row)
		}
	}
	return kept
}
