package exact

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// longEngine is a network too large to enumerate, whose variables' parents are among the three before them.
func longEngine(random *rand.Rand, zeros float64) *Engine {
	sizes, tables := make([]int, 16), make([]Table, 16)
	for v := range sizes {
		sizes[v] = 2 + random.IntN(20)
		var family []int
		for _, back := range random.Perm(min(v, 3))[:min(v, 2)] {
			family = append(family, v-1-back)
		}
		tables[v] = randomTable(random, sizes, append(family, v), zeros)
	}
	return New(sizes, tables)
}

func TestShortcutsAgreeWithTheTables(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 5))
		e := longEngine(random, []float64{0, 0.7}[seed%2])
		for range 100 {
			findings, target := randomFindings(random, e.sizes, random.IntN(5)), random.IntN(len(e.sizes))
			want, wantErr := e.JointPosterior([]int{target}, findings)
			got := make([]float64, e.sizes[target])
			possible, err := e.Posterior(target, findings, got)
			if err != nil || wantErr != nil || possible != (want != nil) {
				t.Fatalf("seed %d: possible %v, want %v (%v, %v)", seed, possible, want, err, wantErr)
			}
			for s := range want {
				if !(math.Abs(got[s]-want[s]) <= 1e-12*want[s]) {
					t.Fatalf("seed %d: state %d has %v, want %v", seed, s, got[s], want[s])
				}
			}
		}
		if made := len(e.tree().shortcuts.factors); made < 10 {
			t.Errorf("seed %d: only %d shortcuts were made", seed, made)
		}
	}
}

func TestDroppedShortcutsComeBackTheSame(t *testing.T) {
	e := longEngine(rand.New(rand.NewPCG(1, 6)), 0)
	answers := func(before func()) (all []float64) {
		random := rand.New(rand.NewPCG(2, 6))
		for range 50 {
			before()
			target := random.IntN(len(e.sizes))
			out := make([]float64, e.sizes[target])
			if _, err := e.Posterior(target, randomFindings(random, e.sizes, 3), out); err != nil {
				t.Fatal(err)
			}
			all = append(all, out...)
		}
		return all
	}
	want := answers(func() {})
	kept := len(e.tree().shortcuts.factors)
	got := answers(func() { e.tree().shortcutEntries.Store(maxShortcutEntries + 1) })
	if !slices.Equal(got, want) {
		t.Error("the answers changed when the shortcuts were dropped")
	}
	if left := len(e.tree().shortcuts.factors); left > kept/2 {
		t.Errorf("%d of %d shortcuts are still kept", left, kept)
	}
}
