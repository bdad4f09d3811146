package rowset

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

func randomCodes(random *rand.Rand, rows, limit int) []uint32 {
	codes := make([]uint32, rows)
	for row := range codes {
		if codes[row] = uint32(random.IntN(limit)); random.IntN(3) == 0 {
			codes[row] = uint32(limit / 2)
		}
	}
	return codes
}

func randomRuns(random *rand.Rand, limit int) []uint32 {
	var runs []uint32
	for range random.IntN(12) {
		runs = append(runs, uint32(random.IntN(limit+1)))
	}
	slices.Sort(runs)
	runs = slices.Compact(runs)
	return runs[:len(runs)&^1]
}

func inRuns(runs []uint32, code uint32) bool {
	passed, _ := slices.BinarySearch(runs, code+1)
	return passed%2 == 1
}

func checkRandomSet(t *testing.T, random *rand.Rand, table *Table, a, b *Column) {
	runsA, runsB := randomRuns(random, int(a.limit)), randomRuns(random, int(b.limit))
	var outer int64
	want := make([]int64, a.limit)
	for row, code := range a.codes {
		if inRuns(runsA, code) {
			if outer++; inRuns(runsB, b.codes[row]) {
				want[code]++
			}
		}
	}
	set := table.All()
	defer set.Release()
	set.Keep(a, runsA)
	subset := set.Subset()
	defer subset.Release()
	subset.Keep(b, runsB)
	subset.Keep(a, runsA)
	if set.Count() != outer || set.rows.countPortable() != outer || !slices.Equal(subset.Frequencies(a), want) {
		t.Errorf("%d rows, runs %v and %v: the sets differ from a plain loop's", table.rows, runsA, runsB)
	}
}

func TestSetsEqualAPlainLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{0, 1, 63, 64, 511, 512, 513, 5000} {
		for _, limit := range []int{1, 3, 200, 4000} {
			for _, budget := range []int64{0, 1 << 30} {
				table := New(rows, budget)
				a, b := NewColumn(randomCodes(random, rows, limit), limit), NewColumn(randomCodes(random, rows, 90), 90)
				var group sync.WaitGroup
				for worker := range uint64(3) {
					group.Go(func() {
						own := rand.New(rand.NewPCG(worker, uint64(rows)))
						for range 15 {
							checkRandomSet(t, own, table, a, b)
						}
					})
				}
				group.Wait()
				if indexed := a.index.Load() != nil; indexed != (budget > 0) {
					t.Errorf("budget %d: indexed is %v", budget, indexed)
				}
			}
		}
	}
}

func TestMergeEqualsThePortableLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var maps [6]bitmap
	for i := range maps {
		for range 3 * wordsPerStep {
			maps[i] = append(maps[i], random.Uint64())
		}
	}
	maps[0].merge(maps[2], maps[3], maps[4], maps[5])
	maps[1].mergePortable(maps[2], maps[3], maps[4], maps[5])
	if !slices.Equal(maps[0], maps[1]) {
		t.Error("the two loops differ")
	}
	maps[0].intersect(maps[2], maps[3])
	maps[1].intersectPortable(maps[2], maps[3])
	if !slices.Equal(maps[0], maps[1]) {
		t.Error("the two intersections differ")
	}
}

func TestRepeatedSelectionsEqualAPlainLoop(t *testing.T) {
	const rows, limit = 5000, 200
	for _, budget := range []int64{8 << 10, 1 << 20} { // the first holds only a few selections
		random := rand.New(rand.NewPCG(5, 6))
		table := New(rows, 1<<30)
		table.selections.budget = budget
		a, b := NewColumn(randomCodes(random, rows, limit), limit), NewColumn(randomCodes(random, rows, limit), limit)
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				for turn := range uint64(60) {
					own := rand.New(rand.NewPCG(turn%10, 7))
					if turn%20 < 10 {
						checkRandomSet(t, own, table, a, b)
					} else {
						checkRandomSet(t, own, table, b, a) // the same runs, on the other columns
					}
				}
			})
		}
		group.Wait()
		bitmaps := 0
		for _, kept := range table.selections.rows {
			bitmaps += min(1, len(kept))
		}
		if table.selections.bytes > budget || (budget == 1<<20 && bitmaps < 20) {
			t.Errorf("budget %d: %d bitmaps take %d bytes", budget, bitmaps, table.selections.bytes)
		}
	}
}
