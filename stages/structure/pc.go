package structure

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/tablebayes/tablebayes/internal/parallel"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/family"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

// pcWork bounds the work of one size of conditioning set, since the number of sets grows exponentially.
const pcWork = 20e9

// A tester makes G-tests of conditional independence.
type tester struct {
	rows  *family.Rows
	fit   *family.Criterion
	level float64
}

// pc is PC-stable (Colombo and Maathuis, 2014): it cuts each pair that some set of their neighbours makes
// independent, and directs the edges left by which sets did so.
func pc(ctx context.Context, space *moves.Space, _ dag.Graph) (dag.Graph, []string) {
	p := dag.NewPattern(len(space.Names))
	for a := range space.Names {
		for b := range a {
			if space.Allows(a, b) || space.Allows(b, a) {
				p.Link(a, b)
			}
		}
	}
	separators, notes := thin(ctx, space, p)
	skeleton := make([][]int, len(p.Neighbours))
	for v, around := range p.Neighbours {
		skeleton[v] = slices.Collect(around.All())
	}
	directKnown(space, p)
	for middle, around := range skeleton {
		for i, a := range around {
			for _, b := range around[:i] {
				separator, cut := separators[[2]int{a, b}]
				if cut && !slices.Contains(separator, middle) && !p.Parents[a].Has(middle) && !p.Parents[b].Has(middle) {
					p.Direct(a, middle)
					p.Direct(b, middle)
				}
			}
		}
	}
	p.Complete()
	g, _ := p.Extend()
	g, dropped := space.Trim(ctx, g)
	return g, append(notes, dropped...)
}

// thin cuts the independent pairs, and returns the set that separated each, keyed by the later variable first.
func thin(ctx context.Context, space *moves.Space, p dag.Pattern) (separators map[[2]int][]int, notes []string) {
	t := tester{space.Rows, family.New(ctx, space.Rows, family.LogLikelihood, 0), cmp.Or(space.Settings.Significance, 0.05)}
	separators = map[[2]int][]int{}
	for size := 0; ; size++ {
		var pairs [][2]int
		for a, around := range p.Neighbours {
			for b := range around.All() {
				if b < a && !space.Required.Adjacent(a, b) {
					pairs = append(pairs, [2]int{a, b})
				}
			}
		}
		each := max(int(pcWork*effort(space)/float64(2*(space.Rows.Total()+1000)*(len(pairs)+1))), 2)
		trials := make([]trial, len(pairs))
		if parallel.For(ctx, len(pairs), func(_, i int) error {
			trials[i] = trial{tester: t, a: pairs[i][0], b: pairs[i][1], left: each}
			trials[i].separate(p, size)
			return nil
		}) != nil {
			return separators, nil
		}
		for i, trial := range trials {
			if trial.independent {
				p.Cut(trial.a, trial.b)
				separators[pairs[i]] = trial.given
			}
		}
		if slices.ContainsFunc(trials, func(t trial) bool { return t.left == 0 && !t.independent }) {
			return separators, []string{fmt.Sprintf("pc ran out of work while testing with %d variables given, so it may keep edges that further tests would cut; raise effort to go on", size)}
		}
		if !slices.ContainsFunc(trials, func(t trial) bool { return t.left < each }) {
			return separators, nil
		}
	}
}

// A trial looks for a set that makes one pair independent.
type trial struct {
	tester
	a, b        int
	given       []int
	independent bool
	left        int // tests that it may still make
}

func (t *trial) separate(p dag.Pattern, size int) {
	t.try(dag.Without(slices.Collect(p.Neighbours[t.a].All()), t.b), nil, size)
	if size > 0 {
		t.try(dag.Without(slices.Collect(p.Neighbours[t.b].All()), t.a), nil, size)
	}
}

// try tests given with each choice of more variables from the pool. A test on too few rows finds independence.
// Skipping such tests instead would leave a small table's graph dense with edges that nothing supports.
func (t *trial) try(pool, given []int, more int) {
	sizes := t.rows.Sizes()
	freedom, entries := (sizes[t.a]-1)*(sizes[t.b]-1), sizes[t.a]*sizes[t.b]
	for _, v := range given {
		freedom, entries = freedom*sizes[v], entries*sizes[v]
	}
	if t.independent || entries > family.MaxEntries {
		return
	}
	if more == 0 {
		gain := t.fit.Family(t.a, dag.With(given, t.b)) - t.fit.Family(t.a, given)
		t.left, t.given = t.left-1, given
		t.independent = freedom == 0 || mathext.GammaIncRegComp(float64(freedom)/2, max(gain, 0)) > t.level
		return
	}
	for i := 0; i+more <= len(pool) && t.left > 0; i++ {
		t.try(pool[i+1:], dag.With(given, pool[i]), more-1)
	}
}
