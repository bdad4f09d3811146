package arrowbn_test

import (
	"encoding/csv"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

const fixtureNetworks = "../fixtures/networks"

var networksDir = flag.String("networks", fixtureNetworks, "the directory of the reference networks")

func readNetwork(t testing.TB, name string) *arrowbn.Network {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(*networksDir, name+".bif"))
	if err != nil {
		t.Fatal(err)
	}
	return parseNetwork(t, string(text))
}

func parseNetwork(t testing.TB, text string) *arrowbn.Network {
	t.Helper()
	n, err := arrowbn.ReadBIF(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func bound(t testing.TB, n *arrowbn.Network, text string) []arrowbn.Condition {
	t.Helper()
	p, err := arrowbn.ParsePredicate(text)
	if err != nil {
		t.Fatal(err)
	}
	conditions, err := p.Bind(n)
	if err != nil {
		t.Fatal(err)
	}
	return conditions
}

func found(t testing.TB, n *arrowbn.Network, text string) (findings []arrowbn.Finding) {
	t.Helper()
	for _, c := range bound(t, n, text) {
		findings = append(findings, c.Finding())
	}
	return findings
}

func TestReferenceAnswers(t *testing.T) {
	file, err := os.Open("testdata/inference.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	networks, checked, worst := map[string]*arrowbn.Network{}, 0, 0.0
	for _, row := range rows[1:] {
		name := row[0]
		if *networksDir == fixtureNetworks && slices.Contains([]string{"blockchain", "consequenceCovid", "disputed3"}, name) {
			continue
		}
		if networks[name] == nil {
			networks[name] = readNetwork(t, name)
		}
		n := networks[name]
		want, _ := strconv.ParseFloat(row[3], 64)
		got, err := n.Probability(found(t, n, row[1]), found(t, n, row[2]))
		if err != nil || !(math.Abs(got-want) <= 1e-9) {
			t.Errorf("%q: %v, %v", row, got, err)
		}
		checked, worst = checked+1, max(worst, math.Abs(got-want))
	}
	if t.Logf("%d answers, the worst off by %.2g", checked, worst); checked < 280 {
		t.Error("too few answers were checked")
	}
}

func TestTargetsThatShareAVariableWithTheGiven(t *testing.T) {
	n := readNetwork(t, "asia")
	smoke, lung := n.Index("smoke"), n.Index("lung")
	given := []arrowbn.Finding{{Variable: smoke, Weights: []float64{0.5, 1}}}
	narrower := arrowbn.Finding{Variable: smoke, Weights: []float64{0.25, 0}}
	for _, c := range []struct {
		target []arrowbn.Finding
		want   float64
	}{
		{nil, 1},
		{given, 1},
		{[]arrowbn.Finding{narrower}, 0.125 / 0.75},
		{[]arrowbn.Finding{narrower, {Variable: lung, Weights: []float64{1, 0}}}, 0.0125 / 0.75},
		{[]arrowbn.Finding{narrower, {Variable: lung, Weights: []float64{0, 0}}}, 0},
	} {
		if got, err := n.Probability(c.target, given); err != nil || !(math.Abs(got-c.want) < 1e-14) {
			t.Errorf("%v: %v, %v; want %v", c.target, got, err, c.want)
		}
	}
}

func TestImpossibleGiven(t *testing.T) {
	n := readNetwork(t, "asia")
	const given = "either = 'yes' AND lung = 'no' AND tub = 'no'"
	// The given d-separates xray from the zero that makes it impossible.
	for _, target := range []string{"xray = 'yes'", "asia = 'yes'", "xray = 'yes' AND smoke = 'no'", "lung = 'no'"} {
		if _, err := n.Probability(found(t, n, target), found(t, n, given)); !errors.Is(err, arrowbn.ErrImpossible) || !errors.Is(err, arrowbn.ErrNoAnswer) {
			t.Errorf("%s: error %v", target, err)
		}
	}
	if logP, err := n.LogProbability(found(t, n, given)); err != nil || !math.IsInf(logP, -1) {
		t.Errorf("log probability %v, %v", logP, err)
	}
	if _, err := n.NewSampler(1, bound(t, n, given)...); !errors.Is(err, arrowbn.ErrImpossible) {
		t.Errorf("sampler: error %v", err)
	}
}

func TestBadFindings(t *testing.T) {
	n := readNetwork(t, "asia")
	for _, given := range [][]arrowbn.Finding{
		{{Variable: -1}}, {{Variable: 8}}, {{Weights: []float64{1}}}, {{Weights: []float64{1, math.NaN()}}},
		{{Weights: []float64{2, 0}}}, {{Weights: []float64{1, 0}}, {Weights: []float64{1, 0}}},
	} {
		if _, err := n.Distribution(1, given); !errors.Is(err, arrowbn.ErrInput) {
			t.Errorf("%v: error %v", given, err)
		}
	}
}

func TestInterventionLeavesCausesAlone(t *testing.T) {
	n := readNetwork(t, "asia")
	forced, err := n.Intervene(n.Index("lung"), []float64{3, 0})
	if err != nil {
		t.Fatal(err)
	}
	for target, want := range map[string]float64{"smoke = 'yes'": 0.5, "lung = 'yes'": 1, "xray = 'yes'": 0.98} {
		if got, err := forced.Probability(found(t, n, target), nil); err != nil || math.Abs(got-want) > 1e-12 {
			t.Errorf("%s: %v, %v; want %v", target, got, err, want)
		}
	}
	if _, err := n.Intervene(0, []float64{0, 0}); !errors.Is(err, arrowbn.ErrNoAnswer) {
		t.Errorf("no state to take: error %v", err)
	}
	var names []string
	for _, v := range n.Blanket(n.Index("lung")) {
		names = append(names, n.Nodes()[v].Variable.Name)
	}
	if !slices.Equal(names, []string{"tub", "smoke", "either"}) {
		t.Errorf("the blanket of lung is %v", names)
	}
}

func TestStrengthIsConditionalInformation(t *testing.T) {
	const coin = "{ type discrete [2] {0, 1}; }\n"
	n := parseNetwork(t, "variable a"+coin+"variable b"+coin+"variable idle"+coin+"variable xor"+coin+`
		probability (a) { table 0.5 0.5; } probability (b) { table 0.25 0.75; } probability (idle) { table 0.5 0.5; }
		probability (xor | a, idle, b) { table 1 0 1 0 0 1 0 1  0 1 0 1 1 0 1 0; }`)
	want := map[string]float64{"a": math.Ln2, "idle": 0, "b": -0.25*math.Log(0.25) - 0.75*math.Log(0.75)}
	edges := n.Graph().Edges
	for _, e := range edges {
		if math.Abs(e.Strength-want[e.Parent]) > 1e-12 || len(edges) != len(want) {
			t.Errorf("%+v, want %v", e, want[e.Parent])
		}
	}
}

func TestNewNetworkRefusesDamage(t *testing.T) {
	for want, damage := range map[string]func(a, b *arrowbn.Node){
		`cycle: "asia" -> "tub" -> "asia"`: func(a, b *arrowbn.Node) { a.Parents, a.Probabilities = []int{1}, b.Probabilities },
		"no name":                          func(a, _ *arrowbn.Node) { a.Variable = nil },
		"same name":                        func(a, _ *arrowbn.Node) { a.Variable.Name = "TUB" },
		"not in the network":               func(_, b *arrowbn.Node) { b.Parents = []int{99} },
		`"asia" twice`:                     func(_, b *arrowbn.Node) { b.Parents = []int{0, 0} },
		"call for 2":                       func(_, b *arrowbn.Node) { b.Parents = nil },
		"1 counts":                         func(a, _ *arrowbn.Node) { a.Counts = []int64{1} },
		"NaN":                              func(a, _ *arrowbn.Node) { a.Probabilities[0] = math.NaN() },
		"sums to":                          func(a, _ *arrowbn.Node) { a.Probabilities[0] = 0.5 },
		"kind":                             func(a, _ *arrowbn.Node) { a.Variable.Kind = "blob" },
		"time zone":                        func(a, _ *arrowbn.Node) { a.Variable.TimeZone = "Mars/Olympus" },
		"0 states":                         func(a, _ *arrowbn.Node) { a.Variable.States = nil },
		"NULL state":                       func(a, _ *arrowbn.Node) { a.Variable.States[0].Null = true },
		"is empty":                         func(a, _ *arrowbn.Node) { a.Variable.Kind = arrowbn.Number },
		"has no state":                     func(a, _ *arrowbn.Node) { a.Variable.Cells[0].State = 2 },
		"out of order":                     func(a, _ *arrowbn.Node) { slices.Reverse(a.Variable.Cells) },
	} {
		nodes := readNetwork(t, "asia").Nodes()
		damage(&nodes[0], &nodes[1])
		if _, err := arrowbn.NewNetwork(nodes); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
