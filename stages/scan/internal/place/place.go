// Package place picks a table's sample: the rows with the smallest seeded hash of their place in the
// source. The choice depends on nothing else, so threads do not change it.
package place

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	rowBits = 40
	// MaxRows bounds the rows of one file, so that a place fits 64 bits.
	MaxRows = 1 << rowBits
	// MaxFiles bounds the files of a model, for the same reason.
	MaxFiles = 1 << (64 - rowBits)
)

// Of returns the place of a row in a file, both counted from zero.
func Of(file int, row int64) uint64 { return uint64(file)<<rowBits + uint64(row) }

// Hash is SplitMix64's output for a place. It is one to one for a given seed, so there are no ties.
// Stored models depend on it: it must never change.
func Hash(seed, place uint64) uint64 { return mix(mix(seed) + (place+1)*0x9e3779b97f4a7c15) }

// Draw returns a number that is spread evenly above 0 and up to 1, and rises with Hash.
func Draw(seed, place uint64) float64 { return float64(Hash(seed, place)>>11+1) / (1 << 53) }

func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Pick returns, in rising order, the places of the limit rows with the smallest hash. The files are
// numbered from firstFile, and rows holds their lengths. No data is needed, and memory follows limit.
func Pick(ctx context.Context, seed uint64, firstFile int, rows []int64, limit int) ([]uint64, error) {
	var total int64
	for _, n := range rows {
		total += n
	}
	if total <= int64(limit) {
		return all(firstFile, rows, total), nil
	}
	// Hashes are even, so a bound a little above the expected one almost always admits enough rows.
	for slack := 6*math.Sqrt(float64(limit)) + 16; ; slack *= 4 {
		bound, expected := uint64(math.MaxUint64), float64(limit)+slack
		if expected < float64(total) {
			bound = uint64(expected / float64(total) * (1 << 64))
		}
		places := make([]uint64, 0, min(total, int64(expected+slack)))
		for file, n := range rows {
			for row := range n {
				if row%(1<<24) == 0 && ctx.Err() != nil {
					return nil, ctx.Err()
				}
				if p := Of(firstFile+file, row); Hash(seed, p) <= bound {
					places = append(places, p)
				}
			}
		}
		if len(places) >= limit || bound == math.MaxUint64 {
			keep := keeper(seed, places, limit)
			return slices.DeleteFunc(places, func(p uint64) bool { return !keep(p) }), nil
		}
	}
}

// all lists every place of some files.
func all(firstFile int, rows []int64, total int64) []uint64 {
	places := make([]uint64, 0, total)
	for file, n := range rows {
		for row := range n {
			places = append(places, Of(firstFile+file, row))
		}
	}
	return places
}

// keeper returns a test for being among the limit places with the smallest hash.
func keeper(seed uint64, places []uint64, limit int) func(place uint64) bool {
	if len(places) <= limit {
		return func(uint64) bool { return true }
	}
	hashes := make([]uint64, len(places))
	for i, p := range places {
		hashes[i] = Hash(seed, p)
	}
	firstOut := Nth(hashes, limit)
	return func(p uint64) bool { return Hash(seed, p) < firstOut }
}

// Nth returns the key that would have index n if the keys were sorted, and reorders them. This is Hoare's selection.
// It takes linear time on keys that come in a random order, as draws do.
func Nth[T cmp.Ordered](keys []T, n int) T {
	low, high := 0, len(keys)-1
	for low < high {
		pivot := keys[n]
		i, j := low, high
		for i <= j {
			for keys[i] < pivot {
				i++
			}
			for keys[j] > pivot {
				j--
			}
			if i <= j {
				keys[i], keys[j] = keys[j], keys[i]
				i, j = i+1, j-1
			}
		}
		if j < n {
			low = i
		}
		if n < i {
			high = j
		}
	}
	return keys[n]
}
