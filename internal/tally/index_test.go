package tally

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestShiftInMatchesThePortableLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 70 {
		from, states := make([]uint32, n+1), make([]uint8, n+1)
		for i := range from {
			from[i], states[i] = random.Uint32N(1<<20), uint8(random.Uint32())
		}
		got, want := slices.Clone(from), slices.Clone(from)
		ShiftIn(got[:n], got, states, 255)
		shiftInPortable(want[:n], from, states, 255)
		if !slices.Equal(got, want) {
			t.Fatalf("%d rows: got %v, want %v", n, got, want)
		}
	}
}

func TestCrossCountsEveryRowOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, rows := range []int{0, 1, 7, block, 2*block + 3} {
		first, second := make([]uint8, rows), make([]uint8, rows)
		got, want := make([]int32, 3*200), make([]int32, 3*200)
		for i := range rows {
			first[i], second[i] = uint8(random.IntN(3)), uint8(random.IntN(200))
			want[200*int(first[i])+int(second[i])]++
		}
		Cross(got, first, second, 200)
		if !slices.Equal(got, want) {
			t.Errorf("%d rows: got %v, want %v", rows, got, want)
		}
	}
}
