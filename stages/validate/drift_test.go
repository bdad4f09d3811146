package validate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

// skewed counts rows in a table whose every row has a few common states and many rare ones.
func skewed(random *rand.Rand, rows, groups, size int) []int64 {
	counts := make([]int64, groups*size)
	for range rows {
		counts[int(random.ExpFloat64()*float64(groups)/4)%groups*size+min(int(random.ExpFloat64()*2), size-1)]++
	}
	return counts
}

func TestChanceIsNotDrift(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{1, 2}, {1, 20}, {12, 12}, {200, 12}} {
		for _, modelled := range []int{50, 200_000} {
			before := skewed(random, modelled, shape[0], shape[1])
			for _, rows := range []int{1, 5, 30, 300, 3000} {
				for range 100 {
					if modelled == 50 {
						before = skewed(random, modelled, shape[0], shape[1])
					}
					if d := distance(before, skewed(random, rows, shape[0], shape[1]), shape[1]); d != 0 {
						t.Fatalf("%d rows against %d, in a table of %v, are %v apart", rows, modelled, shape, d)
					}
				}
			}
		}
	}
}

func TestDistance(t *testing.T) {
	psi := 0.15*math.Log(0.65/0.5) - 0.15*math.Log(0.35/0.5)
	for _, c := range []struct {
		name          string
		before, after []int64
		low, high     float64
	}{
		{"the stability index", []int64{500_000, 500_000}, []int64{65_000, 35_000}, 0.97 * psi, 1.03 * psi},
		{"one rare row among twenty", []int64{99_990, 10}, []int64{19, 1}, 0, 0},
		{"a rare state that stays rare", []int64{999_990, 10}, []int64{9975, 25}, 0.001, 0.05},
		{"half of twenty rows in a rare state", []int64{99_990, 10}, []int64{10, 10}, 1, 100},
	} {
		if d := distance(c.before, c.after, 2); d < c.low || d > c.high {
			t.Errorf("%s: %v, want %v to %v", c.name, d, c.low, c.high)
		}
	}
}

// The model and the new rows share few combinations of the child's parents, so its whole table shows nothing.
func TestFewRowsShowABrokenEdge(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(rows int, broken bool) []arrowbn.Node {
		var nodes []arrowbn.Node
		for i, size := range []int{2, 40, 40, 2} {
			v := &arrowbn.Variable{Field: arrowbn.Field{Name: "abcd"[i : i+1]}, States: make([]arrowbn.State, size)}
			nodes = append(nodes, arrowbn.Node{Variable: v, Counts: make([]int64, size)})
		}
		nodes[3].Parents, nodes[3].Counts = []int{0, 1, 2}, make([]int64, 2*40*40*2)
		for range rows {
			a, b, c := random.IntN(2), random.IntN(40), random.IntN(40)
			d := a
			if broken {
				d = random.IntN(2)
			}
			for i, state := range []int{a, b, c, d} {
				nodes[i].Variable.States[state].Count++
			}
			nodes[3].Counts[((a*40+b)*40+c)*2+d]++
		}
		return nodes
	}
	model := draw(300, false)
	for _, broken := range []bool{false, true} {
		var names []string
		for _, d := range Drift(model, &arrowbn.Counts{Nodes: draw(150, broken)}, 0.1) {
			if d.Drifted() {
				names = append(names, d.Name)
			}
		}
		if broken != slices.Equal(names, []string{"a", "d"}) || broken != (names != nil) {
			t.Errorf("broken %v: %q drifted", broken, names)
		}
	}
}
