package elicit

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/stages/structure"
)

func network(t testing.TB, name string) *arrowbn.Network {
	t.Helper()
	file, err := os.Open("../../fixtures/networks/" + name + ".bif")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	net, err := arrowbn.ReadBIF(file)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

// draw samples rows of states, parents first.
func draw(net *arrowbn.Network, rows int, seed uint64) *arrowbn.Data {
	nodes, rng := net.Nodes(), rand.New(rand.NewPCG(seed, 1))
	data := &arrowbn.Data{States: make([][]uint8, len(nodes))}
	var fill func(i int)
	fill = func(i int) {
		if data.States[i] != nil {
			return
		}
		for _, p := range nodes[i].Parents {
			fill(p)
		}
		size := len(nodes[i].Variable.States)
		for row := range rows {
			at := 0
			for _, p := range nodes[i].Parents {
				at = at*len(nodes[p].Variable.States) + int(data.States[p][row])
			}
			state := 0
			for u := rng.Float64() - nodes[i].Probabilities[at*size]; u > 0 && state < size-1; u -= nodes[i].Probabilities[at*size+state] {
				state++
			}
			data.States[i] = append(data.States[i], uint8(state))
		}
	}
	for i, node := range nodes {
		fill(i)
		data.Variables = append(data.Variables, node.Variable)
	}
	return data
}

// An adviser is a simulated LLM. It holds one belief, so voting cannot average its errors away.
type adviser struct{ *arrowbn.Graph }

func (a adviser) Complete(context.Context, string, []string, json.RawMessage) (string, error) {
	return reply(a.Variables, edgesOf(a.Graph)...), nil
}

// simulate spoils a share of the true edges: a third each go missing, are reversed and are replaced.
// With a share of one, all are replaced.
func simulate(truth *arrowbn.Graph, share float64, seed uint64) adviser {
	rng, grown, belief := rand.New(rand.NewPCG(seed, 2)), reach{}, &arrowbn.Graph{Variables: truth.Variables}
	add := func(parent, child string) bool {
		if slices.ContainsFunc(belief.Edges, func(e arrowbn.Edge) bool { return joins(e, parent, child) }) || grown.add(pair{parent, child}) != nil {
			return false
		}
		belief.Edges = append(belief.Edges, arrowbn.Edge{Parent: parent, Child: child})
		return true
	}
	order, spoiled := rng.Perm(len(truth.Edges)), int(share*float64(len(truth.Edges))+0.5)
	for _, i := range order[spoiled:] {
		add(truth.Edges[i].Parent, truth.Edges[i].Child)
	}
	for n, i := range order[:spoiled] {
		if share == 1 || n%3 == 0 {
			for pick := func() string { return truth.Variables[rng.IntN(len(truth.Variables))] }; !add(pick(), pick()); {
			}
		} else if n%3 == 1 {
			add(truth.Edges[i].Child, truth.Edges[i].Parent) // missing instead, if that closes a cycle
		}
	}
	return adviser{belief}
}

// meanSHD returns the mean distance from the truth of the adviser, the data alone and llm-prior.
func meanSHD(t testing.TB, networks []string, runs, rows int, spoiled float64) (means [3]float64) {
	t.Helper()
	for _, name := range networks {
		net := network(t, name)
		for seed := range uint64(runs) {
			data, advice := draw(net, rows, seed), simulate(net.Graph(), spoiled, seed)
			search := structure.ForRecovery(rows, len(data.Variables))
			alone, err := structure.Learn(t.Context(), data, search)
			if err != nil {
				t.Fatal(err)
			}
			search.Search = LLMPrior
			both, err := Learn(t.Context(), advice, data, search, Options{})
			if err != nil {
				t.Fatal(err)
			}
			for i, g := range []*arrowbn.Graph{advice.Graph, alone.Graph, both.Graph} {
				difference, err := structure.Compare(g, net.Graph())
				if err != nil {
					t.Fatal(err)
				}
				means[i] += float64(difference.SHD) / float64(runs*len(networks))
			}
		}
	}
	return means
}

func TestPriorHelpsOnFewRowsAndYieldsOnMany(t *testing.T) {
	networks := []string{"asia", "child", "insurance"}
	if shd := meanSHD(t, networks, 2, 100, 0.3); shd[2] >= min(shd[0], shd[1]) {
		t.Errorf("on 100 rows the adviser, the data and both give %.1f", shd)
	}
	if shd := meanSHD(t, networks, 1, 5000, 1); shd[2] > 1.1*shd[1] {
		t.Errorf("on 5,000 rows a random adviser, the data and both give %.1f", shd)
	}
}

func TestPriorKeepsAdviceThatFits(t *testing.T) {
	for _, rows := range []int{100, 250} {
		if shd := meanSHD(t, []string{"child", "insurance"}, 2, rows, 0); shd[2] > shd[1]/4 {
			t.Errorf("on %d rows the true graph as adviser, the data and both give %.1f", rows, shd)
		}
	}
}

// BenchmarkSimulatedAdviser measures llm-prior on all the networks at hand.
func BenchmarkSimulatedAdviser(b *testing.B) {
	networks := []string{"asia", "cancer", "earthquake", "child", "insurance", "alarm", "hailfinder"}
	for _, c := range []struct {
		name    string
		rows    int
		spoiled float64
	}{{"100 rows, true", 100, 0}, {"100 rows, 30% wrong", 100, 0.3}, {"5000 rows, random", 5000, 1}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				for i, shd := range meanSHD(b, networks, 5, c.rows, c.spoiled) {
					b.ReportMetric(shd, []string{"adviser-SHD", "data-SHD", "llm-prior-SHD"}[i])
				}
			}
		})
	}
}
