package infer_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// randomNetwork has variables v0, v1 and so on, each with the states a, b and c, and random tables.
func randomNetwork(t *testing.T, parents [][]int, random *rand.Rand) *arrowbn.Network {
	t.Helper()
	nodes := make([]arrowbn.Node, len(parents))
	for i := range nodes {
		v := &arrowbn.Variable{Field: arrowbn.Field{Name: "v" + strconv.Itoa(i), Kind: arrowbn.Text}}
		for _, label := range []string{"a", "b", "c"} {
			v.States = append(v.States, arrowbn.State{Label: label, Members: []string{label}})
		}
		nodes[i] = arrowbn.Node{Variable: v, Parents: parents[i]}
		for range int(math.Pow(3, float64(len(parents[i])))) {
			a, b := 0.05+0.4*random.Float64(), 0.05+0.4*random.Float64()
			nodes[i].Probabilities = append(nodes[i].Probabilities, a, b, 1-a-b)
		}
	}
	network, err := arrowbn.NewNetwork(nodes)
	if err != nil {
		t.Fatal(err)
	}
	return network
}

func TestDoNeedsAGraphThatTheUserGaveWhole(t *testing.T) {
	const chain = `{"parent":"v0","child":"v1"},{"parent":"v1","child":"v2"}`
	const apart = `{"parent":"v0","child":"v2"},{"parent":"V2","child":"V0"}`
	fixed := func(more string) string { return `{"search":"none","init":{"edges":[` + chain + more + `]}}` }
	network := randomNetwork(t, [][]int{nil, {0}, {1}}, rand.New(rand.NewPCG(1, 1)))
	for _, c := range []struct {
		name, structure string
		origin          arrowbn.Origin
		refusal         string
	}{
		{"learned", `{}`, arrowbn.FromData, "learned from the table"},
		{"in tiers", `{"tiers":[["v0"],["v1"],["v2"]]}`, arrowbn.FromData, ""},
		{"in tiers that lack the column", `{"tiers":[["v0"],["v2"]]}`, arrowbn.FromData, "the tiers do not tell"},
		{"copied from a learned model", fixed(""), arrowbn.FromData, "learned from the table"},
		{"copied from an LLM", fixed(""), arrowbn.FromLLM, "an LLM drew"},
		{"only a start", `{"init":{"edges":[` + chain + `]}}`, arrowbn.FromUser, "a search"},
		{"partly required", `{"required":[` + chain + `]}`, arrowbn.FromUser, "a search"},
		{"silent on the column", `{"search":"none"}`, arrowbn.FromUser, "says nothing"},
		{"less an edge", fixed(`,{"parent":"v0","child":"v2"}`), arrowbn.FromUser, "was dropped"},
		{
			"less a common cause", fixed(`,{"parent":"u","child":"v1"},{"parent":"u","child":"v2"}`),
			arrowbn.FromUser, "was dropped",
		},
		{"less an effect", fixed(`,{"parent":"v1","child":"u"},{"parent":"v2","child":"u"}`), arrowbn.FromUser, ""},
		{"less a constant", fixed(`,{"parent":"k","child":"v1"},{"parent":"k","child":"v2"}`), arrowbn.FromUser, ""},
		{"fixed", fixed(""), arrowbn.FromUser, ""},
		{"required", `{"search":"none","required":[` + chain + `]}`, arrowbn.FromUser, ""},
		{"with no pair left open", `{"required":[` + chain + `],"forbidden":[` + apart + `]}`, arrowbn.FromUser, ""},
	} {
		contents := &artifacts.Contents{Network: network, Edges: network.Graph().Edges}
		contents.Edges[0].Origin, contents.Edges[1].Origin = arrowbn.FromUser, c.origin
		contents.Manifest = artifacts.Manifest{
			TotalRows: 100,
			Options:   json.RawMessage(`{"structure":` + c.structure + `}`),
			Columns:   []artifacts.Treatment{{Column: "k", Action: "skipped", Cause: artifacts.SkipConstant}},
		}
		_, err := modelOf(t, contents).Answer(t.Context(), infer.Request{Target: "v2 = 'a'", Do: []string{"v1=a"}})
		refused := errors.Is(err, arrowbn.ErrNoAnswer) && strings.Contains(err.Error(), c.refusal)
		if (c.refusal == "" && err != nil) || (c.refusal != "" && !refused) {
			t.Errorf("a graph %s: got %v, want %q", c.name, err, c.refusal)
		}
	}
}

// With random tables, an imposed value moves the answer exactly where some path is open.
func TestNoCausalPathMeansNoEffect(t *testing.T) {
	const size = 6
	random := rand.New(rand.NewPCG(4, 4))
	seen := map[bool]int{}
	for range 400 {
		parents := make([][]int, size)
		for child := range size {
			for parent := range child {
				if random.IntN(3) == 0 {
					parents[child] = append(parents[child], parent)
				}
			}
		}
		m := modelOf(t, &artifacts.Contents{Network: randomNetwork(t, parents, random)})
		order := random.Perm(size)
		name := func(i int) string { return "v" + strconv.Itoa(order[i]) }
		request := infer.Request{Target: name(1) + " = 'a'"}
		if random.IntN(4) == 0 {
			request.Target += " AND " + name(2) + " = 'b'"
		}
		var given []string
		for i := range random.IntN(4) {
			given = append(given, name(3+i)+[]string{" = 'a'", " <> 'a'"}[random.IntN(2)])
		}
		request.Given = strings.Join(given, " AND ")
		impose := func(value string) *infer.Answer {
			request.Do = []string{name(0) + "=" + value}
			answer, err := infer.As[*infer.Answer](m.Answer(t.Context(), request))
			if err != nil {
				t.Fatal(err)
			}
			return answer
		}
		first, second := impose("a"), impose("b")
		warned := slices.ContainsFunc(first.Warnings, func(w infer.Warning) bool { return w.Code == "no_causal_path" })
		if unmoved := math.Abs(first.Probability-second.Probability) < 1e-13; warned != unmoved {
			t.Errorf("%v, %s: %v and %v, with %v", parents, request, first.Probability, second.Probability, first.Warnings)
		}
		seen[warned]++
	}
	if seen[true] < 50 || seen[false] < 50 {
		t.Errorf("the cases are one-sided: %v", seen)
	}
}
