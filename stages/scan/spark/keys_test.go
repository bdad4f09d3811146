package spark

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func TestKeysOfRandomNetworks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		vars := make([]*arrowbn.Variable, 1+random.IntN(30))
		parents := make([][]int, len(vars))
		for i := range vars {
			vars[i] = &arrowbn.Variable{States: make([]arrowbn.State, 1+random.IntN(40))}
			vars[i].Kind = []arrowbn.Kind{arrowbn.Text, arrowbn.Integer, arrowbn.Number}[random.IntN(3)]
			vars[i].Cells = []arrowbn.Cell{{Low: -5, High: float64(random.IntN(30_000))}}
			parents[i] = random.Perm(i)[:random.IntN(min(i, 4)+1)]
		}
		keys := newKeySpace(vars, parents)
		var next int64
		for _, b := range keys.blocks {
			if b.first < next || b.first%(1<<b.width) != 0 || keys.blockOf(b.first) != b || keys.blockOf(b.last()) != b {
				t.Fatalf("the block %+v overlaps another, or is not aligned", b)
			}
			next = b.last() + 1
		}
		counted := make([]int, len(vars))
		for _, joint := range keys.joints {
			for _, child := range joint.children {
				counted[child]++
				outside := func(member int) bool { return !slices.Contains(joint.members, member) }
				if outside(child) || slices.ContainsFunc(parents[child], outside) {
					t.Fatalf("%v lacks some of the family of %d", joint.members, child)
				}
			}
		}
		if slices.Min(counted) != 1 || slices.Max(counted) != 1 {
			t.Fatalf("the families are counted %v times", counted)
		}
	}
}
