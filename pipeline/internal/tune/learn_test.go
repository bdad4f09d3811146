package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tabletest"
	"github.com/tablebayes/tablebayes/stages/discretize"
	"github.com/tablebayes/tablebayes/stages/structure"
)

func defaults() Options {
	return Options{HoldOut: 0.2, Search: structure.Learn, Stage: func(string) {}}
}

func mustLearn(t *testing.T, table *arrowbn.Table, r Options) *Result {
	t.Helper()
	l, err := Learn(t.Context(), table, r)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *Result) edgeList() string {
	var edges []string
	for _, e := range l.Graph.Graph.Edges {
		edges = append(edges, e.Parent+">"+e.Child)
	}
	return strings.Join(edges, " ")
}

// hiddenRule returns nine independent columns, A to I, and a J that a rule makes of A and B.
func hiddenRule(seed uint64, states int, rule func(a, b float64) float64) *arrowbn.Table {
	const rows = 5000
	random, t := rand.New(rand.NewPCG(seed, 0)), &arrowbn.Table{}
	for _, name := range "ABCDEFGHI" {
		t.Columns = append(t.Columns, tabletest.Numbers(string(name), arrowbn.Integer, rows, func(int) float64 { return float64(random.IntN(states)) }))
	}
	j := func(row int) float64 { return rule(tabletest.At(t.Columns[0], row), tabletest.At(t.Columns[1], row)) }
	return tabletest.Of(append(t.Columns, tabletest.Numbers("J", arrowbn.Integer, rows, j))...)
}

// linkedMeasures returns columns that each follow the two before, with noise.
func linkedMeasures(rows, columns int) *arrowbn.Table {
	random, t := rand.New(rand.NewPCG(1, 1)), &arrowbn.Table{}
	for i := range columns {
		t.Columns = append(t.Columns, tabletest.Numbers(fmt.Sprint("x", i), arrowbn.Number, rows, func(row int) float64 {
			x := random.NormFloat64()
			for _, c := range t.Columns[max(i-2, 0):] {
				x = tabletest.At(c, row)*0.8 - x
			}
			return math.Round(100*x) / 100
		}))
	}
	return t
}

func TestLearnFindsHiddenRules(t *testing.T) {
	for seed := range uint64(5) {
		for from := range 2 {
			product := func(a, b float64) float64 { return (a + float64(from)) * (b + float64(from)) }
			if got := mustLearn(t, hiddenRule(seed, 5, product), defaults()).edgeList(); got != "A>J B>J" {
				t.Errorf("seed %d: a product of values from %d gave %s", seed, from, got)
			}
		}
		got := mustLearn(t, hiddenRule(seed, 2, func(a, b float64) float64 { return math.Abs(a - b) }), defaults()).edgeList()
		if !slices.Contains([]string{"A>J B>J", "A>B J>B", "B>A J>A"}, got) {
			t.Errorf("seed %d: xor gave %s", seed, got)
		}
	}
}

func TestLearnClaimsNothingOfNoise(t *testing.T) {
	random, table := rand.New(rand.NewPCG(5, 5)), &arrowbn.Table{}
	for i := range 12 {
		table.Columns = append(table.Columns, tabletest.Numbers(fmt.Sprint("x", i), arrowbn.Number, 400, func(int) float64 { return random.Float64() }))
	}
	if l := mustLearn(t, table, defaults()); l.edgeList() != "" || l.Card.Gain > 0.001 {
		t.Errorf("independent columns gave the edges %q and a gain of %v", l.edgeList(), l.Card.Gain)
	}
}

func TestLearnTinyTables(t *testing.T) {
	for _, rows := range []int{1, 2, 3, 49, 50} {
		for _, columns := range []int{1, 3} {
			l := mustLearn(t, linkedMeasures(rows, columns), defaults())
			if graded := rows >= 50; (l.Card != nil) != graded || (l.Notes == nil) != graded || len(l.Graph.Parents) != columns || l.NetworkWeight <= 0 {
				t.Errorf("%d rows of %d columns gave %+v", rows, columns, l)
			}
		}
	}
}

func TestLearnIgnoresColumnOrderAndThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	table := linkedMeasures(1000, 7)
	first := mustLearn(t, table, defaults())
	runtime.GOMAXPROCS(3)
	slices.Reverse(table.Columns)
	second := mustLearn(t, table, defaults())
	slices.Reverse(second.Variables)
	if first.edgeList() != second.edgeList() || !reflect.DeepEqual(first.Variables, second.Variables) || first.NetworkWeight != second.NetworkWeight {
		t.Errorf("got %s, and then %s", first.edgeList(), second.edgeList())
	}
	if q := first.Card.Questions; first.Card.Gain < 0.1 || q.Brier >= q.CountingBrier {
		t.Errorf("the card is poor: %+v", first.Card)
	}
}

func TestLearnKeepsWhatTheUserSet(t *testing.T) {
	for _, once := range []bool{false, true} {
		r, calls := defaults(), 0
		var last *structure.Result
		r.Discretize, r.Structure = discretize.Options{States: 3}, structure.Options{Search: "hc", Score: "bic"}
		r.NetworkWeight, r.SearchOnce = 33, once
		r.Search = func(ctx context.Context, d *arrowbn.Data, o structure.Options) (_ *structure.Result, err error) {
			if calls++; !reflect.DeepEqual(o, r.Structure) || calls == 2 && d.Rows() != 500 {
				t.Errorf("search %d got %d rows and %+v", calls, d.Rows(), o)
			}
			last, err = structure.Learn(ctx, d, o)
			return last, err
		}
		l := mustLearn(t, linkedMeasures(500, 4), r)
		if l.Graph != last || l.NetworkWeight != 33 || len(l.Variables[0].States) != 3 || (calls == 1) != once {
			t.Errorf("once %v: %d searches gave %+v", once, calls, l)
		}
	}
}

func TestLearnKeepsAGivenGraphWhole(t *testing.T) {
	given := &arrowbn.Graph{}
	for _, parent := range []string{"x0", "x1", "x2"} {
		given.Edges = append(given.Edges, arrowbn.Edge{Parent: parent, Child: "x3"})
	}
	// A table of 24^3 rows and 24^4 entries passes each of the three default limits.
	o := defaults()
	o.HoldOut = 0
	o.Discretize = discretize.Options{Binning: discretize.Quantile, States: 24}
	o.Structure = structure.Options{Search: "none", Init: given}
	table := linkedMeasures(500, 4)
	if got := mustLearn(t, table, o); got.edgeList() != "x0>x3 x1>x3 x2>x3" {
		t.Errorf("kept %q, with the notes %q", got.edgeList(), got.Graph.Notes)
	}
	o.Structure.MaxTableRows = 1000
	if got := mustLearn(t, table, o); len(got.Graph.Graph.Edges) != 2 || len(got.Graph.Notes) != 1 {
		t.Errorf("the user's own limit kept %q, with the notes %q", got.edgeList(), got.Graph.Notes)
	}
}

func TestLearnBootstrapsTheRefinedGraph(t *testing.T) {
	table, r := linkedMeasures(600, 4), defaults()
	plain := mustLearn(t, table, r)
	r.Structure.Bootstrap = 5
	l := mustLearn(t, table, r)
	if l.edgeList() != plain.edgeList() || l.edgeList() == "" {
		t.Fatalf("the bootstrap changed %q to %q", plain.edgeList(), l.edgeList())
	}
	for _, e := range l.Graph.Graph.Edges {
		if e.Confidence == nil || *e.Confidence < 0.4 {
			t.Errorf("%s > %s has little or no confidence", e.Parent, e.Child)
		}
	}
}

func TestLearnStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := defaults()
	r.Search = func(ctx context.Context, d *arrowbn.Data, o structure.Options) (*structure.Result, error) {
		defer cancel()
		return structure.Learn(ctx, d, o)
	}
	if _, err := Learn(ctx, linkedMeasures(200, 3), r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLearn(b *testing.B) {
	for _, shape := range [][2]int{{2000, 60}, {100_000, 200}, {1_000_000, 20}} {
		b.Run(fmt.Sprint(shape[0], "x", shape[1]), func(b *testing.B) {
			table := linkedMeasures(shape[0], shape[1])
			for b.Loop() {
				if _, err := Learn(b.Context(), table, defaults()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*shape[0]*shape[1])/b.Elapsed().Seconds(), "values/s")
		})
	}
}
