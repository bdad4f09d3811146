package place

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// Stored samples rely on these: SplitMix64's first outputs from a state of zero.
func TestHashIsFixed(t *testing.T) {
	for p, want := range []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		if got := Hash(0, uint64(p)); got != want {
			t.Errorf("Hash(0, %d) = %#x, want %#x", p, got, want)
		}
	}
}

func TestPickAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, limit := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 300).Draw(t, "limit")
		rows := rapid.SliceOfN(rapid.Int64Range(0, 900), 1, 4).Draw(t, "rows")
		var want []uint64
		for file, n := range rows {
			for row := range n {
				want = append(want, Of(2+file, row))
			}
		}
		slices.SortFunc(want, func(a, b uint64) int { return cmp.Compare(Hash(seed, a), Hash(seed, b)) })
		want = want[:min(limit, len(want))]
		slices.Sort(want)
		if got, err := Pick(t.Context(), seed, 2, rows, limit); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestMerge(t *testing.T) {
	table := func(file int, texts []string, codes ...uint32) *arrowbn.Table {
		column := &arrowbn.Column{Field: arrowbn.Field{Name: "c", Kind: arrowbn.Text}, Texts: texts, Codes: codes}
		return &arrowbn.Table{Columns: []*arrowbn.Column{column}, Places: []uint64{Of(file, 0), Of(file, 1), Of(file, 2)}}
	}
	a, b := table(0, []string{"b", "d"}, 2, 0, 1), table(1, []string{"a", "d"}, 1, 2, 0)
	first, _ := Rows(1, a)
	second, _ := Rows(0, b)
	tables := []*arrowbn.Table{b, a}
	for _, c := range []struct {
		rows  []Row
		texts []string
		codes []uint32
	}{
		{slices.Concat(first, second), []string{"a", "b", "d"}, []uint32{3, 0, 2, 1, 3, 0}},
		{[]Row{first[2], second[1]}, []string{"b", "d"}, []uint32{1, 2}},
	} {
		merged, err := Merge(tables, c.rows)
		if err != nil {
			t.Fatal(err)
		}
		if got := merged.Columns[0]; !slices.Equal(got.Texts, c.texts) || !slices.Equal(got.Codes, c.codes) {
			t.Errorf("got %+v, want %v and %v", got, c.texts, c.codes)
		}
	}
	if _, err := Merge(tables, []Row{first[0], first[0]}); err == nil {
		t.Error("a file was merged with itself")
	}
}

func TestNthAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.IntRange(0, 30), 1, 100).Draw(t, "keys")
		n := rapid.IntRange(0, len(keys)-1).Draw(t, "n")
		want := slices.Sorted(slices.Values(keys))[n]
		if got := Nth(keys, n); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
