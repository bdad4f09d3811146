package structure

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/internal/dag"
	"github.com/tablebayes/tablebayes/stages/internal/moves"
)

func TestScoresMatchBnlearn(t *testing.T) {
	text, err := os.ReadFile("testdata/scores.csv")
	records, err := csv.NewReader(strings.NewReader(string(must(t, text, err)))).ReadAll()
	scores := map[string]Options{
		"bic": {Score: "bic"}, "aic": {Score: "aic"}, "k2": {Score: "k2"},
		"bdeu_1": {Score: "bdeu", PriorWeight: 1}, "bdeu_10": {Score: "bdeu"},
	}
	for _, record := range must(t, records, err)[1:] {
		truth, data := reference(t, record[0])
		for name, o := range scores {
			want, err := strconv.ParseFloat(record[slices.Index(records[0], name)], 64)
			o.Search, o.Init = "none", truth
			if got := learn(t, data, o).Score; math.Abs(got-must(t, want, err)) > 1e-4 {
				t.Errorf("%s %s = %f, want %f", record[0], name, got, want)
			}
		}
	}
}

func TestSearchesRecoverPublishedNetworks(t *testing.T) {
	for _, c := range []struct {
		network, search string
		most            int
	}{
		{"child", "order", 0}, {"alarm", "order", 8}, {"asia", "order", 1},
		{"child", "ges", 0}, {"earthquake", "ges", 0}, {"earthquake", "pc", 0}, {"child", "pc", 12}, {"asia", "tabu", 1},
	} {
		truth, data := reference(t, c.network)
		if got := compare(t, learn(t, data, Options{Search: c.search, Score: "bic"}).Graph, truth).SHD; got > c.most {
			t.Errorf("%s on %s: SHD %d, want at most %d", c.search, c.network, got, c.most)
		}
	}
}

// bnlearn's PC-stable has a mean SHD of 62.8 on 100 rows of this network.
func TestPCStaysSparseOnFewRows(t *testing.T) {
	truth, data := reference(t, "hailfinder")
	for v := range data.States {
		data.States[v] = data.States[v][:100]
	}
	if got := compare(t, learn(t, data, Options{Search: "pc", MaxCost: Off}).Graph, truth).SHD; got > 70 {
		t.Errorf("SHD %d, want at most 70", got)
	}
}

func TestBetterSearchesNeverLoseToClimbing(t *testing.T) {
	for seed := range uint64(4) {
		data := tangle(seed, 10, 1000, 5)
		o := Options{Search: "hc", MaxCost: Off}
		climbed := learn(t, data, o).Score
		for _, o.Search = range []string{"tabu", "order"} {
			if got := learn(t, data, o).Score; got < climbed {
				t.Errorf("seed %d: %s scores %f, hc %f", seed, o.Search, got, climbed)
			}
		}
	}
}

// withFunction returns independent columns A, B, ... and then J, a function of A and B.
func withFunction(seed uint64, columns, states, results int, f func(a, b int) int) *arrowbn.Data {
	random, data := rand.New(rand.NewPCG(seed, 1)), &arrowbn.Data{}
	for v := range columns {
		addColumn(data, string(rune('A'+v%9))+strings.Repeat("x", v/9), states, 5000, func(int) int { return random.IntN(states) })
	}
	addColumn(data, "J", results, 5000, func(row int) int { return f(int(data.States[0][row]), int(data.States[1][row])) })
	return data
}

func TestProductHasExactlyItsTwoParents(t *testing.T) {
	for seed := range uint64(3) {
		for first := range 2 {
			data := withFunction(seed, 9, 5, 26, func(a, b int) int { return (a + first) * (b + first) })
			for _, o := range []Options{{}, {Score: "bic"}, {Score: "bdeu"}, ForRecovery(5000, 10)} {
				if got := arrows(learn(t, data, o).Graph); !slices.Equal(got, []string{"A>J", "B>J"}) {
					t.Errorf("seed %d, states from %d, %+v: %v", seed, first, o, got)
				}
			}
		}
	}
}

func TestParentsThatOnlyHelpTogether(t *testing.T) {
	for _, c := range []struct{ columns, states int }{{9, 2}, {9, 3}, {9, 5}, {60, 2}} {
		data := withFunction(1, c.columns, c.states, c.states, func(a, b int) int { return (a + b) % c.states })
		for _, o := range []Options{{Effort: 0.1}, {Score: "bic", Effort: 0.1}, ForRecovery(5000, 10)} {
			got := arrows(learn(t, data, o).Graph)
			got = slices.DeleteFunc(got, func(e string) bool { return c.columns > 9 && strings.Trim(e, "ABJ>") != "" })
			if !slices.Contains([]string{"A>J B>J", "A>B J>B", "B>A J>A"}, strings.Join(got, " ")) {
				t.Errorf("%+v, %+v: %v", c, o, got)
			}
		}
	}
}

func TestThreadsAndColumnOrderChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, data := range []*arrowbn.Data{tangle(1, 12, 600, 5), tangle(2, 8, 70_000, 12)} {
		reversed := &arrowbn.Data{Variables: slices.Clone(data.Variables), States: slices.Clone(data.States)}
		slices.Reverse(reversed.Variables)
		slices.Reverse(reversed.States)
		for _, search := range allSearches {
			o := Options{Search: search, MaxCost: 500, Bootstrap: 1, Effort: 0.5}
			runtime.GOMAXPROCS(1)
			want := learn(t, data, o)
			runtime.GOMAXPROCS(5)
			if got := learn(t, reversed, o); !reflect.DeepEqual(got.Graph.Edges, want.Graph.Edges) || got.Score != want.Score {
				t.Errorf("%s: %v, want %v", search, arrows(got.Graph), arrows(want.Graph))
			}
		}
	}
}

func TestEverySearchKeepsToConstraintsAndLimits(t *testing.T) {
	for seed := range uint64(12) {
		data, random := tangle(seed, 9, 800, 5), rand.New(rand.NewPCG(seed, 2))
		name := func(i int) string { return data.Variables[i].Name } // v0 to v8 are already in order of name
		p := random.Perm(9)
		free := learn(t, data, Options{Search: "hc", Score: "aic"}).Graph
		o := Options{
			Score: []string{"aic", "dirichlet", "k2"}[seed%3], Effort: 0.2, Seed: seed,
			MaxParents: 2 + random.IntN(2), MaxTableRows: 25 + random.IntN(20), MaxTableCells: 125, MaxCost: 180 + random.IntN(200),
			Required: edges(name(p[0]), name(p[1]), name(p[1]), name(p[2])),
			Tiers:    [][]string{{name(p[3]), name(p[4])}, {name(p[5])}, {name(p[6]), name(p[2])}},
		}
		o.Forbidden = slices.DeleteFunc(slices.Clone(free.Edges[:3]), func(e arrowbn.Edge) bool { return e.Child == name(p[1]) || e.Child == name(p[2]) })
		for _, o.Search = range append([]string{"none"}, allSearches...) {
			if o.Init = nil; o.Search == "none" || o.Search != "pc" && seed%2 == 0 {
				o.Init = free
			}
			if broken := breach(data, o, learn(t, data, o).Parents, p); broken != "" {
				t.Errorf("seed %d, %s: %s", seed, o.Search, broken)
			}
		}
	}
}

func breach(data *arrowbn.Data, o Options, g dag.Graph, p []int) string {
	var sizes []int
	for _, v := range data.Variables {
		sizes = append(sizes, len(v.States))
	}
	tier := map[int]int{p[3]: 1, p[4]: 1, p[5]: 2, p[6]: 3, p[2]: 3}
	for child, parents := range g {
		rows := 1
		for _, parent := range parents {
			rows *= sizes[parent]
			forbidden := slices.ContainsFunc(o.Forbidden, func(e arrowbn.Edge) bool {
				return e.Parent == data.Variables[parent].Name && e.Child == data.Variables[child].Name
			})
			if forbidden || tier[child] > 0 && tier[parent] > tier[child] {
				return fmt.Sprintf("has %d -> %d", parent, child)
			}
		}
		if len(parents) > o.MaxParents || rows > o.MaxTableRows || rows*sizes[child] > o.MaxTableCells {
			return fmt.Sprintf("%d has parents %v", child, parents)
		}
	}
	if _, cycle := g.Sort(); cycle != nil || !g.Has(p[0], p[1]) || !g.Has(p[1], p[2]) {
		return fmt.Sprintf("a cycle, or no required edge, in %v", g)
	}
	if cost := dag.NewMeter(sizes).Cost(g); cost > float64(o.MaxCost) {
		return fmt.Sprintf("costs %v", cost)
	}
	return ""
}

func TestTakingTheBestListedMoveIsClimbing(t *testing.T) {
	data, o := tangle(3, 10, 2000, 5), Options{Search: "hc", Score: "bic", MaxCost: 300}
	space, err := moves.New(t.Context(), data, moves.Settings(o))
	walk := must(t, space, err).Walk(space.Required)
	for {
		best := walk.Best(10, math.Inf(-1), nil)
		for _, m := range best {
			if gain := space.Score(m.On(walk.Graph())) - space.Score(walk.Graph()); gain != m.Gain {
				t.Fatalf("%+v gains %v", m, gain)
			}
		}
		if best[0].Gain <= moves.Tolerance {
			break
		}
		walk.Apply(best[0])
	}
	if got, want := arrows(space.Export(walk.Graph(), nil)), arrows(learn(t, data, o).Graph); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSparingListsTheSameMoves(t *testing.T) {
	for seed := range uint64(20) {
		space, err := moves.New(t.Context(), tangle(seed, 8, 500, 4), moves.Settings{Score: "bic", MaxCost: Off})
		full, sparing := must(t, space, err).Walk(space.Required), space.Walk(space.Required)
		sparing.Sparing = true
		random := rand.New(rand.NewPCG(seed, 0))
		for range 60 {
			got, want := sparing.Best(100, math.Inf(-1), nil), full.Best(100, math.Inf(-1), nil)
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, at %v: got %v, want %v", seed, full.Graph(), got, want)
			}
			move := want[random.IntN(len(want))]
			full.Apply(move)
			sparing.Apply(move)
		}
	}
}

func TestInitIsTrimmedWithNotes(t *testing.T) {
	given := &arrowbn.Graph{Edges: edges("v0", "v1", "V1", "v2", "gone", "v2", "v2", "v3", "v4", "v0")}
	given.Edges[1].Origin, given.Edges[1].Justification = arrowbn.FromLLM, "because"
	got := learn(t, tangle(1, 5, 200, 3), Options{Search: "none", Init: given, Forbidden: edges("v2", "v3"), Required: edges("v0", "v4")})
	want := []arrowbn.Edge{
		{Parent: "v0", Child: "v1", Origin: arrowbn.FromUser, Reversible: true},
		{Parent: "v1", Child: "v2", Origin: arrowbn.FromLLM, Justification: "because", Reversible: true},
		{Parent: "v0", Child: "v4", Origin: arrowbn.FromUser, Reversible: true},
	}
	notes := []string{
		`dropped the edge "gone" -> "v2": "gone" is not a modelled variable`,
		`dropped the edge "v4" -> "v0": it would close a cycle with the required edges`,
		`dropped the edge "v2" -> "v3": it is forbidden, or goes against the tiers`,
	}
	if !reflect.DeepEqual(got.Graph.Edges, want) || !slices.Equal(got.Notes, notes) {
		t.Errorf("got %+v\n%q", got.Graph.Edges, got.Notes)
	}
}

func TestEveryEdgePastALimitGetsANote(t *testing.T) {
	truth, data := reference(t, "insurance")
	for limit, o := range map[string]Options{"max_cost": {MaxCost: 1000}, "max_parents": {MaxParents: 1}, "max_table_rows": {MaxTableRows: 9}, "max_table_cells": {MaxTableCells: 40}} {
		o.Search, o.Init = "none", truth
		got := learn(t, data, o)
		if len(got.Notes) == 0 || len(got.Notes)+len(got.Graph.Edges) != len(truth.Edges) || !strings.Contains(got.Notes[0], limit) {
			t.Errorf("%s: %d edges, notes %q", limit, len(got.Graph.Edges), got.Notes)
		}
	}
}

func TestEdgePriorDecidesOnlyWhereRowsAreFew(t *testing.T) {
	o := Options{Score: "bic", EdgePrior: map[[2]string]float64{{"C", "D"}: 6, {"A", "J"}: -20, {"J", "A"}: -20, {"no", "such"}: 1}}
	data := withFunction(1, 4, 2, 2, func(a, _ int) int { return a })
	if got := arrows(learn(t, data, o).Graph); !slices.Equal(got, []string{"A>J", "C>D"}) {
		t.Errorf("5,000 rows: %v", got)
	}
	for v := range data.States {
		data.States[v] = data.States[v][:20]
	}
	if got := arrows(learn(t, data, o).Graph); slices.Contains(got, "A>J") || slices.Contains(got, "J>A") || !slices.Contains(got, "C>D") {
		t.Errorf("20 rows: %v", got)
	}
}

func TestBootstrapAndReversible(t *testing.T) {
	_, data := reference(t, "asia")
	for _, e := range learn(t, data, Options{Score: "bic", Bootstrap: 10, Effort: 0.2, EdgePrior: map[[2]string]float64{{"asia", "tub"}: 4}}).Graph.Edges {
		weak := e.Parent == "asia"
		if e.Confidence == nil || (*e.Confidence < 1) != weak {
			t.Errorf("%s -> %s has confidence %v", e.Parent, e.Child, *e.Confidence)
		}
		if e.Reversible != (weak || e.Parent == "smoke" || e.Child == "smoke") {
			t.Errorf("%s -> %s: reversible is %v", e.Parent, e.Child, e.Reversible)
		}
	}
}

func TestTablesWithNothingToLearn(t *testing.T) {
	constant := &arrowbn.Data{}
	addColumn(constant, "a", 1, 50, func(int) int { return 0 })
	addColumn(constant, "b", 3, 50, func(int) int { return 2 })
	for i, data := range []*arrowbn.Data{{}, tangle(1, 3, 0, 3), tangle(1, 3, 1, 3), tangle(1, 1, 100, 3), constant} {
		for _, search := range allSearches {
			for _, score := range []string{"dirichlet", "bic", "aic", "k2", "bdeu"} {
				got := learn(t, data, Options{Search: search, Score: score, Bootstrap: 2, Effort: 0.1})
				if len(got.Graph.Edges) > 0 || len(got.Graph.Variables) != len(data.Variables) || !(got.Score < 1e-6 && got.Score > -1e3) {
					t.Errorf("table %d, %s, %s: %+v scores %v", i, search, score, got.Graph, got.Score)
				}
			}
		}
	}
}

func TestBadOptions(t *testing.T) {
	for _, c := range []struct {
		o    Options
		want []string
	}{
		{Options{Search: "boss", Score: "bdue", MaxParents: -2, PriorWeight: math.NaN()}, []string{`no search "boss"`, `did you mean "bdeu"`, "max_parents is -2", "prior_weight is NaN"}},
		{Options{Effort: math.Inf(1), Significance: 1, Bootstrap: -1, EdgePenalty: -3}, []string{"effort", "significance", "bootstrap", "edge_penalty"}},
		{Options{Tiers: [][]string{{"v1"}, {"V1"}}, Required: edges("v0", "v0")}, []string{"tiers 1 and 2", "two different"}},
		{Options{Tiers: [][]string{{"v11"}}, Forbidden: edges("v0", "w")}, []string{`a tier names "v11"`, `a forbidden edge names "w"`}},
		{Options{Required: edges("v0", "v1", "v1", "v2", "v2", "v0")}, []string{`cycle, "v1" -> "v2" -> "v0" -> "v1"`}},
		{Options{Required: edges("v0", "v1"), Tiers: [][]string{{"v1"}, {"v0"}}}, []string{"is required, but"}},
		{Options{Required: edges("v0", "v1", "v2", "v1"), MaxParents: 1, MaxCost: 3}, []string{"max_parents, 1", "max_cost, 3"}},
		{Options{Init: &arrowbn.Graph{Edges: edges("v0", "v1", "v1", "v0")}}, []string{"has a cycle"}},
		{Options{Init: &arrowbn.Graph{Edges: edges("x", "y")}}, []string{"not about this table"}},
		{Options{Init: &arrowbn.Graph{}, Search: "pc"}, []string{"cannot use init"}},
		{Options{EdgePrior: map[[2]string]float64{{"v0", "v1"}: math.Inf(1)}}, []string{"log-odds"}},
	} {
		_, err := Learn(t.Context(), tangle(1, 3, 10, 3), c.o)
		for _, want := range c.want {
			if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

// fuse is a context that ends after it has been asked so many times.
type fuse struct {
	context.Context
	left chan struct{}
}

func (f fuse) Err() error {
	select {
	case f.left <- struct{}{}:
		return nil
	default:
		return context.Canceled
	}
}

func TestCancellingAtAnyMomentGivesAnErrorOrTheWholeResult(t *testing.T) {
	data := tangle(1, 8, 300, 4)
	for _, search := range allSearches {
		o := Options{Search: search, Bootstrap: 1, MaxCost: 100, Effort: 0.2}
		want := learn(t, data, o)
		for asked := 0; ; asked += 1 + asked/3 {
			got, err := Learn(fuse{t.Context(), make(chan struct{}, asked)}, data, o)
			if errors.Is(err, context.Canceled) {
				continue
			}
			if asked == 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("%s after %d: %+v, %v", search, asked, got, err)
			}
			break
		}
	}
}

func BenchmarkLearn(b *testing.B) {
	for _, size := range [][3]int{{16, 300_000, 8}, {60, 2000, 16}} {
		data := tangle(1, size[0], size[1], size[2])
		for _, search := range allSearches {
			b.Run(fmt.Sprintf("%dx%d/%s", size[1], size[0], search), func(b *testing.B) {
				for b.Loop() {
					learn(b, data, Options{Search: search})
				}
				b.ReportMetric(float64(size[1]*b.N)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}
