package premises

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/tally"
)

func categorical(name string, labels ...string) *arrowbn.Variable {
	v := &arrowbn.Variable{Field: arrowbn.Field{Name: name, Kind: arrowbn.Text}}
	for s, label := range labels {
		v.States = append(v.States, arrowbn.State{Label: label, Natural: label, Members: []string{label}})
		v.Cells = append(v.Cells, arrowbn.Cell{State: s, Text: label})
	}
	return v
}

// weather draws rows in which storms bring long delays, and code is another name for the sky.
func weather(t *testing.T) (*arrowbn.Network, *arrowbn.Data) {
	t.Helper()
	inf := math.Inf(1)
	delay := &arrowbn.Variable{
		Field: arrowbn.Field{Name: "dep_delay", Kind: arrowbn.Integer, Unit: "minutes", Description: "departure delay"},
		States: []arrowbn.State{
			{Label: "under 10", Natural: "low", Low: -inf, High: 10}, {Label: "10 to 59", Natural: "high", Low: 10, High: 60},
			{Label: "at least 60", Natural: "very high", Low: 60, High: inf},
		},
		Cells: []arrowbn.Cell{{Low: 0, High: 9}, {State: 1, Low: 10, High: 59}, {State: 2, Low: 60, High: 300}},
	}
	code := categorical("code", "c", "s")
	code.FunctionOf = []string{"sky"}
	data := &arrowbn.Data{Variables: []*arrowbn.Variable{categorical("sky", "clear", "storm"), delay, code, categorical("coin", "h", "t")}}
	data.States = make([][]uint8, 4)
	rng := rand.New(rand.NewPCG(1, 1))
	for row := range 1000 {
		sky, late := uint8(0), uint8(0)
		if row < 100 {
			sky, late = 1, uint8(1+row%2)
		} else if row < 150 {
			late = 1
		}
		for i, state := range []uint8{sky, late, sky, uint8(rng.IntN(2))} {
			data.States[i] = append(data.States[i], state)
			data.Variables[i].States[state].Count++
		}
	}
	var nodes []arrowbn.Node
	for i, parents := range [][]int{nil, {0, 3}, {0}, nil} {
		node := arrowbn.Node{Variable: data.Variables[i], Parents: parents, Counts: tally.Family(data, i, parents)}
		for c := range node.Variable.Cells {
			node.Variable.Cells[c].Count = node.Variable.States[c].Count
		}
		size := len(node.Variable.States)
		for row := range len(node.Counts) / size {
			node.Probabilities = append(node.Probabilities, normalized(floats(node.Counts[row*size:][:size]))...)
		}
		nodes = append(nodes, node)
	}
	net, err := arrowbn.NewNetwork(nodes)
	if err != nil {
		t.Fatal(err)
	}
	return net, data
}

func TestEveryTableRowIsAPremise(t *testing.T) {
	net, _ := weather(t)
	list, err := List(net)
	if err != nil || len(list) != 1+4+2+1 {
		t.Fatalf("%d premises (%v), want 8", len(list), err)
	}
	if want := "Overall, sky is clear (90%)."; list[0].TextNumeric != want || list[0].KL != 0 {
		t.Errorf("got %q with divergence %v, want %q", list[0].TextNumeric, list[0].KL, want)
	}
	storm := list[3]
	if !strings.HasPrefix(storm.TextNumeric, "When sky is storm and coin is h, dep_delay is ") || !strings.Contains(storm.TextNumeric, "at least 60 minutes (") ||
		!strings.Contains(storm.TextNatural, "departure delay is ") || !strings.Contains(storm.TextNatural, "very high (") {
		t.Errorf("wordings:\n%s\n%s", storm.TextNumeric, storm.TextNatural)
	}
	if storm.Support+list[4].Support != 100 {
		t.Errorf("storms have support %d + %d, want 100", storm.Support, list[4].Support)
	}
}

func TestPercentKeepsCertaintyApart(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 1e-9: "under 0.1%", 0.004: "0.4%", 0.5: "50%", 0.996: "99.6%", 0.99999: "over 99.9%", 1: "100%"} {
		if got := percent(share); got != want {
			t.Errorf("percent(%v) = %s, want %s", share, got, want)
		}
	}
}
