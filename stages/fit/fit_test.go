package fit

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func ordered(name string, states int) *arrowbn.Variable {
	v := &arrowbn.Variable{Field: arrowbn.Field{Name: name, Kind: arrowbn.Integer}}
	for s := range states {
		v.States = append(v.States, arrowbn.State{Label: fmt.Sprint(s), Low: float64(s), High: float64(s + 1)})
	}
	v.States[0].Low, v.States[states-1].High = math.Inf(-1), math.Inf(1)
	return v
}

// star returns the counts of a network whose last variable has all the others as parents.
func star(counts []int64, vars ...*arrowbn.Variable) *arrowbn.Counts {
	all := &arrowbn.Counts{}
	var parents []int
	for i, v := range vars[:len(vars)-1] {
		all.Nodes, parents = append(all.Nodes, arrowbn.Node{Variable: v, Counts: make([]int64, len(v.States))}), append(parents, i)
	}
	all.Nodes = append(all.Nodes, arrowbn.Node{Variable: vars[len(vars)-1], Parents: parents, Counts: counts})
	return all
}

func child(t *testing.T, counts *arrowbn.Counts, o Options) arrowbn.Node {
	t.Helper()
	net, err := Network(t.Context(), counts, o)
	if err != nil {
		t.Fatal(err)
	}
	return net.Nodes()[len(counts.Nodes)-1]
}

func TestMarginalMatchesItsFormula(t *testing.T) {
	node := child(t, star([]int64{6, 0, 1, 2, 0, 0}, ordered("a", 3), ordered("b", 2)), Options{Method: Marginal, Weight: 4})
	for i, want := range []float64{0.9, 0.1, 4.0 / 7, 3.0 / 7, 0.75, 0.25} { // the marginal is 7.5 and 2.5 in 10
		if math.Abs(node.Probabilities[i]-want) > 1e-12 {
			t.Errorf("entry %d is %v, want %v", i, node.Probabilities[i], want)
		}
	}
}

func TestLogLinearFillsASparseTable(t *testing.T) {
	const size, rows = 12, 400
	var truth []float64
	for row := range size * size {
		p, total := make([]float64, size), 0.0
		for y := range p {
			p[y] = math.Exp(-math.Pow(float64(y)-float64(row/size+row%size)/2, 2) / 2)
			total += p[y]
		}
		for _, x := range p {
			truth = append(truth, x/total)
		}
	}
	random, counts := rand.New(rand.NewPCG(1, 1)), make([]int64, len(truth))
	for drawn := 0; drawn < rows; {
		if entry := random.IntN(len(truth)); random.Float64() < truth[entry] {
			counts[entry]++
			drawn++
		}
	}
	divergence := func(method string) (mean float64) {
		for i, q := range child(t, star(counts, ordered("a", size), ordered("b", size), ordered("c", size)), Options{Method: method}).Probabilities {
			mean += truth[i] * math.Log(truth[i]/q) / (size * size)
		}
		return mean
	}
	if got, plain := divergence(LogLinear), divergence(Marginal); got > 0.08 || got > plain/4 {
		t.Errorf("the table is %.3f nats from the truth, and %.3f under the marginal prior", got, plain)
	}
}

func TestCountsOverruleThePrior(t *testing.T) {
	xor := []int64{500, 0, 0, 500, 0, 500, 500, 0} // which no log-linear model can express
	for i, p := range child(t, star(xor, ordered("a", 2), ordered("b", 2), ordered("c", 2)), Options{}).Probabilities {
		if math.Abs(p-float64(xor[i])/500) > 0.001 {
			t.Errorf("entry %d is %v", i, p)
		}
	}
}

func TestAnyCountsGivePositiveTablesThatRefitAlike(t *testing.T) {
	for seed := range uint64(300) {
		random, entries := rand.New(rand.NewPCG(seed, 0)), 1
		var vars []*arrowbn.Variable
		for i := range 1 + random.IntN(4) {
			v := ordered(fmt.Sprint("v", i), 1+random.IntN(6))
			if random.IntN(3) == 0 {
				v.Kind = arrowbn.Text
			}
			if random.IntN(3) == 0 {
				v.States = append(v.States, arrowbn.State{Label: "NULL", Null: true})
			}
			vars, entries = append(vars, v), entries*len(v.States)
		}
		counts := make([]int64, entries)
		for range random.IntN(entries + 1) {
			counts[random.IntN(entries)] = 1 << random.IntN(1+int(seed)%45)
		}
		input := star(counts, vars...)
		node := child(t, input, Options{})
		if least := slices.Min(node.Probabilities); !(least > 0) {
			t.Fatalf("seed %d: a probability is %v", seed, least)
		}
		input.Nodes[len(vars)-1].Smoothing = node.Smoothing
		if again := child(t, input, Options{Method: Marginal, Weight: 1000}); !reflect.DeepEqual(node, again) {
			t.Fatalf("seed %d: the node's own smoothing was not kept", seed)
		}
	}
}

func TestRefusals(t *testing.T) {
	good, future := star([]int64{1, 2}, ordered("a", 2)), star([]int64{1, 2}, ordered("a", 2))
	future.Nodes[0].Smoothing.Method = "spline"
	for name, c := range map[string]struct {
		counts *arrowbn.Counts
		o      Options
	}{
		"method":         {good, Options{Method: "laplace"}},
		"weight":         {good, Options{Weight: math.NaN()}},
		"stored method":  {future, Options{}},
		"too few counts": {star([]int64{1}, ordered("a", 2)), Options{}},
		"negative count": {star([]int64{1, -1}, ordered("a", 2)), Options{}},
	} {
		if _, err := Network(t.Context(), c.counts, c.o); !errors.Is(err, arrowbn.ErrInput) {
			t.Errorf("%s: got %v, want an input error", name, err)
		}
	}
}
