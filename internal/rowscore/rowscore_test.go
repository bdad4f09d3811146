package rowscore

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
)

// A table is a Batch with a slice of values for each column.
type table [][]arrowbn.Value

func (t table) Numbers(column int, rows []int32, out []float64) {
	for i, row := range rows {
		if out[i] = t[column][row].Number; t[column][row].Null {
			out[i] = math.NaN()
		}
	}
}

func (t table) Texts(column int, rows []int32, out []string, null []bool) {
	for i, row := range rows {
		out[i], null[i] = t[column][row].Text, t[column][row].Null
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func network(t *testing.T, name string) *arrowbn.Network {
	t.Helper()
	return must(arrowbn.ReadBIF(strings.NewReader(string(must(os.ReadFile("../../fixtures/networks/" + name + ".bif"))))))
}

func scoreAll(t *testing.T, e *Engine, goal Goal, columns []Column, rows table) []Result {
	t.Helper()
	out := make([]Result, len(rows[0]))
	if err := must(e.Scorer(goal, columns)).Score(rows, Sequence(len(out)), out); err != nil {
		t.Fatal(err)
	}
	return out
}

func near(a, b float64) bool {
	return a == b || math.Abs(a-b) <= 1e-10*max(1, math.Abs(b)) || math.IsNaN(a) && math.IsNaN(b)
}

// randomRows draws rows of some variables, with gaps and with states that the network may rule out.
func randomRows(net *arrowbn.Network, random *rand.Rand, variables []int, count int) ([]Column, table, [][]arrowbn.Finding) {
	columns, rows, evidence := make([]Column, len(variables)), make(table, len(variables)), make([][]arrowbn.Finding, count)
	sampler := must(net.NewSampler(random.Uint64()))
	for row := range count {
		drawn := must(sampler.Next())
		for i, index := range variables {
			v, value := net.Nodes()[index].Variable, drawn[index]
			switch random.IntN(4 * len(variables)) {
			case 0:
				value = arrowbn.Value{Null: true}
			case 1:
				value = arrowbn.Value{Text: v.Categories()[0]}
			}
			columns[i], rows[i] = Column{Name: strings.ToUpper(v.Name), Kind: arrowbn.Text}, append(rows[i], value)
			if state := v.StateOf(value); state >= 0 {
				finding := arrowbn.Finding{Variable: index, Weights: make([]float64, len(v.States))}
				finding.Weights[state] = 1
				evidence[row] = append(evidence[row], finding)
			}
		}
	}
	return columns, rows, evidence
}

func TestScoresEqualExactInference(t *testing.T) {
	impossible := 0
	for _, name := range []string{"asia", "child", "insurance", "alarm", "hailfinder"} {
		net := network(t, name)
		engine, random := must(New(net, artifacts.Manifest{}, nil)), rand.New(rand.NewPCG(7, 7))
		for range 20 {
			order, targets := random.Perm(len(net.Nodes())), 1+random.IntN(3)
			var conditions []string
			for _, index := range order[:targets] {
				v := net.Nodes()[index].Variable
				conditions = append(conditions, fmt.Sprintf("%q <> '%s'", v.Name, v.Categories()[0]))
			}
			target := strings.Join(conditions, " AND ")
			var findings []arrowbn.Finding
			for _, c := range must(must(arrowbn.ParsePredicate(target)).Bind(net)) {
				findings = append(findings, c.Finding())
			}
			columns, rows, evidence := randomRows(net, random, order[targets:][:1+random.IntN(len(order)-targets)], 30)
			scores := scoreAll(t, engine, Goal{Probability, target}, columns, rows)
			predictions := scoreAll(t, engine, Goal{Prediction, net.Nodes()[order[0]].Variable.Name}, columns, rows)
			surprises := scoreAll(t, engine, Goal{Measure: Surprise}, columns, rows)
			for row, given := range evidence {
				want, err := net.Probability(findings, given)
				likeliest := math.NaN()
				if errors.Is(err, arrowbn.ErrImpossible) {
					want, impossible = math.NaN(), impossible+1
				} else {
					distribution := must(net.Distribution(order[0], given))
					if likeliest = slices.Max(distribution); !near(distribution[predictions[row].State], likeliest) {
						t.Fatalf("%s: predicted state %d of %v", name, predictions[row].State, distribution)
					}
				}
				got, wanted := []float64{scores[row].Value, predictions[row].Value, surprises[row].Value}, []float64{want, likeliest, -must(net.LogProbability(given))}
				if !slices.EqualFunc(got, wanted, near) {
					t.Fatalf("%s: %s given %v: got %v, want %v", name, target, given, got, wanted)
				}
			}
		}
	}
	if impossible == 0 {
		t.Error("no row was impossible, so that case went untested")
	}
}

func TestResultsDoNotDependOnBatchesThreadsOrMemory(t *testing.T) {
	net, goal := network(t, "alarm"), Goal{Probability, "BP = 'LOW'"}
	random := rand.New(rand.NewPCG(1, 2))
	columns, rows, _ := randomRows(net, random, slices.DeleteFunc(random.Perm(37), func(i int) bool { return i%3 == 0 }), 1500)
	want := scoreAll(t, must(New(net, artifacts.Manifest{}, nil)), goal, columns, rows)
	engine := must(New(net, artifacts.Manifest{}, nil))
	var threads sync.WaitGroup
	for _, size := range []int{1, 7, 100, 500} {
		threads.Go(func() {
			got := make([]Result, len(want))
			for from := 0; from < len(got); from += size {
				if from%500 == 0 { // leave the memos no room, so that the plans are dropped too
					engine.mu.RLock()
					engine.budget.used.Store(memoryBudget - 500)
					engine.mu.RUnlock()
				}
				to := min(from+size, len(got))
				if err := must(engine.Scorer(goal, columns)).Score(rows, Sequence(to)[from:], got[from:to]); err != nil {
					t.Error(err)
				}
			}
			if !slices.EqualFunc(got, want, func(a, b Result) bool { return math.Float64bits(a.Value) == math.Float64bits(b.Value) }) {
				t.Errorf("batches of %d gave other results", size)
			}
		})
	}
	threads.Wait()
}

func TestManyColumnsDoNotUnderflow(t *testing.T) {
	const children = 1000
	bif := "network n {}\nvariable c { type discrete [2] {a, b}; }\nprobability (c) { table 0.5, 0.5; }\n"
	var columns []Column
	var rows table
	for i := range children {
		bif += fmt.Sprintf("variable x%d { type discrete [3] {p, q, r}; }\nprobability (x%[1]d | c) { (a) 0.001, 0.002, 0.997; (b) 0.002, 0.001, 0.997; }\n", i)
		columns, rows = append(columns, Column{Name: fmt.Sprint("x", i), Kind: arrowbn.Text}), append(rows, []arrowbn.Value{{Text: "pq"[i%2:][:1]}})
	}
	rows[0][0].Text = "q" // two more q than p: four to one
	engine := must(New(must(arrowbn.ReadBIF(strings.NewReader(bif))), artifacts.Manifest{}, nil))
	if got := scoreAll(t, engine, Goal{Probability, "c = 'a'"}, columns, rows)[0].Value; !near(got, 0.8) {
		t.Errorf("probability %v, want 0.8", got)
	}
	want := -math.Log(0.5*(2+0.5)) - children/2*math.Log(0.001*0.002)
	if got := scoreAll(t, engine, Goal{Measure: Surprise}, columns, rows)[0].Value; !near(got, want) {
		t.Errorf("surprise %v, want %v", got, want)
	}
}

func TestCoderAgreesWithStateOf(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.OneOf(rapid.Float64(), rapid.Map(rapid.IntRange(-20, 20), func(i int) float64 { return float64(i) / 2 }))
		cuts := slices.Compact(slices.Sorted(slices.Values(rapid.SliceOfN(number, 0, 200).Draw(t, "cuts"))))
		v := &arrowbn.Variable{Field: arrowbn.Field{Kind: arrowbn.Number}}
		values := rapid.SliceOf(number).Draw(t, "values")
		for _, cut := range cuts {
			v.States, values = append(v.States, arrowbn.State{High: cut}), append(values, cut, max(-math.MaxFloat64, math.Nextafter(cut, math.Inf(-1))))
		}
		v.States = append(v.States, arrowbn.State{High: math.Inf(1)})
		states := make([]uint8, len(values))
		newCoder(v).numbers(values, states)
		for i, x := range values {
			if want := v.StateOf(arrowbn.Value{Number: x}); int(states[i]) != want {
				t.Fatalf("%v is in state %d, want %d", x, states[i], want)
			}
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab\x00")), 0, 14, -1)
		v := &arrowbn.Variable{Field: arrowbn.Field{Kind: arrowbn.Text}}
		known := rapid.SliceOfNDistinct(text, 1, 100, rapid.ID).Draw(t, "categories")
		for _, category := range known {
			v.States = append(v.States, arrowbn.State{Members: []string{category}})
		}
		c := newCoder(v)
		for _, probe := range append(rapid.SliceOf(text).Draw(t, "others"), known...) {
			if found, want := c.slot(probe), slices.Index(known, probe); found.used != (want >= 0) || found.used && int(found.state) != want {
				t.Fatalf("%q gave %+v, want state %d", probe, found, want)
			}
		}
	})
}

func TestNearMiss(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"carier", "carrier"}: true, {"Dep Delay", "dep_delay"}: true, {"huor", "hour"}: true, {"temprture", "temperature"}: true,
		{"cntry", "country"}: true, {"qty", "quantity"}: true, {"destination", "dest"}: true, {"country_code", "country"}: true,
		{"homeCountry", "country"}: true, {"delay", "dep_delay"}: true, {"age", "mileage"}: false, {"age", "agent"}: false,
		{"id", "store_id"}: false, {"sku", "stock_unit"}: false, {"date", "distance"}: false,
		{"arr_delay", "dep_delay"}: false, {"lag1", "lag2"}: false, {"x", "y"}: false, {"year", "hour"}: false, {"+/-", "%"}: false,
	} {
		if got := nearMiss(pair[0], pair[1]); got != want {
			t.Errorf("nearMiss(%q) = %v", pair, got)
		}
	}
}

func TestTurnedTablesGiveTheSameProducts(t *testing.T) {
	net := network(t, "insurance")
	for target, node := range net.Nodes() {
		columns, rows, _ := randomRows(net, rand.New(rand.NewPCG(3, 3)), without(rand.New(rand.NewPCG(3, 3)).Perm(len(net.Nodes())), target), 2*turnAfter)
		engine, goal := must(New(net, artifacts.Manifest{}, nil)), Goal{Prediction, node.Variable.Name}
		before := make([]Result, 100)
		must(0, must(engine.Scorer(goal, columns)).Score(rows, Sequence(len(before)), before))
		after := scoreAll(t, engine, goal, columns, rows)[:len(before)]
		if !slices.EqualFunc(before, after, func(a, b Result) bool { return near(a.Value, b.Value) && a.State == b.State }) {
			t.Errorf("%s: the results changed", goal.Text)
		}
	}
}
