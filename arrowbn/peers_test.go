package arrowbn_test

import (
	"math"
	"os"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

func TestBIFAsOtherProgramsWriteIt(t *testing.T) {
	read := func(path string) *arrowbn.Network {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return parseNetwork(t, string(text))
	}
	asia := read("../fixtures/networks/asia.bif")
	// Each program orders the variables and parents its own way, so the joint distributions are compared.
	joint := func(n *arrowbn.Network, world int) float64 {
		var findings []arrowbn.Finding
		for i, node := range asia.Nodes() {
			at, weights := n.Index(node.Variable.Name), make([]float64, 2)
			weights[n.Nodes()[at].Variable.StateOf(arrowbn.Value{Text: node.Variable.States[world>>i&1].Label})] = 1
			findings = append(findings, arrowbn.Finding{Variable: at, Weights: weights})
		}
		log, err := n.LogProbability(findings)
		if err != nil {
			t.Fatal(err)
		}
		return math.Exp(log)
	}
	for _, program := range []string{"bnlearn", "pgmpy", "pyagrum"} {
		n := read("testdata/asia." + program + ".bif")
		for world := range 1 << len(asia.Nodes()) {
			if got, want := joint(n, world), joint(asia, world); math.Abs(got-want) > 1e-7 {
				t.Errorf("%s: world %08b has probability %v, want %v", program, world, got, want)
			}
		}
	}
}
