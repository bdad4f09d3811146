package artifacts

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/premises"
)

const oddName = "a \"b\", 名.\n<script>"

// sampleContents sets every field of every stored type somewhere.
func sampleContents(tb testing.TB) *Contents {
	tb.Helper()
	inf := math.Inf(1)
	carrier := &arrowbn.Variable{
		Field: arrowbn.Field{
			Name: oddName, Kind: arrowbn.Text, SQLType: "VARCHAR", Source: oddName, Description: "airline",
			Synonyms: []string{"airline", ""}, Labels: map[string]string{"AA": "American", "": "none", "UA": "United"},
		},
		States: []arrowbn.State{
			{Label: "AA or ''", Natural: "American", Members: []string{"", "AA"}, Count: 3},
			{Label: "other", Natural: "another", Other: true, Count: 2},
		},
		Cells: []arrowbn.Cell{{Text: "", Count: 1}, {Text: "AA", Count: 2}, {State: 1, Text: "UA", Count: 1}, {State: 1, Rest: true, Count: 1}},
	}
	delay := &arrowbn.Variable{
		Field: arrowbn.Field{Name: "Delay", Kind: arrowbn.Number, SQLType: "DECIMAL(9,2)", Source: "Delay", Unit: "minutes", Markers: map[string]int64{"NA": 1, "T": 0}},
		States: []arrowbn.State{
			{Label: "below 0", Natural: "low", Low: -inf, Count: 1},
			{Label: "0 or more", Natural: "high", High: inf, Count: 3},
			{Label: "NULL", Natural: "missing", Null: true, Count: 1},
		},
		Cells:      []arrowbn.Cell{{Low: -1.5, High: -1.5, Count: 1}, {State: 1, Count: 2}, {State: 1, Low: 0.07, High: 9, Count: 1}},
		FunctionOf: []string{oddName},
	}
	month := &arrowbn.Variable{
		Field:  arrowbn.Field{Name: "at_month", Kind: arrowbn.Integer, SQLType: "TINYINT", TimeZone: "America/New_York", Source: "at", Derivation: arrowbn.Month},
		States: []arrowbn.State{{Label: "any", Natural: "any", Low: -inf, High: inf}},
	}
	network, err := arrowbn.NewNetwork([]arrowbn.Node{
		{
			Variable: delay, Parents: []int{2, 1}, Counts: []int64{1, 2, 0, 0, 1, 1}, Probabilities: []float64{0.25, 0.75, 0, 0.125, 0.5, 0.375},
			Smoothing: arrowbn.Smoothing{Method: "backoff", Weight: 12},
		},
		{Variable: month, Probabilities: []float64{1}},
		{Variable: carrier, Counts: []int64{3, 2}, Probabilities: []float64{0.625, 0.375}},
	})
	must(tb, err)
	premise := premises.Premise{
		ID: "p1", Target: "Delay", Conditions: []premises.Condition{{Variable: oddName, State: "other"}},
		Distribution: []premises.Outcome{{State: "below 0", Probability: 0}, {State: "0 or more", Probability: 1}},
		Support:      2, KL: 0.5, TextNumeric: "numeric", TextNatural: "natural",
	}
	insight := premise
	insight.ID, insight.Rank = "i1", 1
	return &Contents{
		Manifest: Manifest{
			Created: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Program: "test", Command: "build", TotalRows: 5, NetworkWeight: 20,
			Source: Source{Table: "<a & b>.csv"}, Options: json.RawMessage(`7`), Seed: math.MaxUint64,
		},
		Network: network,
		Edges: []arrowbn.Edge{
			{Parent: oddName, Child: "Delay", Strength: 0.25, Origin: arrowbn.FromLLM, Justification: "because", Confidence: new(0.0), Reversible: true},
			{Parent: "at_month", Child: "Delay"},
		},
		Premises: []premises.Premise{{ID: "p0", Target: "at_month", Conditions: []premises.Condition{}, Distribution: []premises.Outcome{{State: "any", Probability: 1}}}, premise},
		Insights: []premises.Premise{insight},
		Rows: &arrowbn.Table{
			Columns: []*arrowbn.Column{
				{Field: carrier.Field, Texts: []string{"", "AA", "UA", "ZZ"}, Codes: []uint32{1, 2, 2, 3, 4}},
				{Field: delay.Field, Numbers: []float64{-1.5, 0, 0.07}, Codes: []uint32{1, 2, 2, 3, 0}},
				{Field: month.Field, Numbers: []float64{12}, Codes: []uint32{1, 1, 1, 1, 1}},
			},
			Places: []uint64{0, 1, 7, 1 << 40, math.MaxUint64},
		},
		Vectors: []Vector{{ID: "p1", Wording: "natural", Values: []float32{0, 0.1, -1}}},
		Trace: []Step{{
			Step: 1, Choice: -1, Reasoning: "done", Confidence: new(0.5), Score: -10,
			Candidates: []Candidate{{Operation: "add", Parent: "at_month", Child: "Delay", ScoreChange: 2}},
		}},
	}
}

// largeContents has the given number of rows in 19 columns, and about 500,000 table cells.
func largeContents(tb testing.TB, rows int) *Contents {
	tb.Helper()
	const columns, states, cells = 19, 13, 1300
	random := rand.New(rand.NewPCG(1, 2))
	table := &arrowbn.Table{}
	for i := range rows {
		table.Places = append(table.Places, uint64(i))
	}
	var nodes []arrowbn.Node
	for i := range columns {
		v := &arrowbn.Variable{Field: arrowbn.Field{Name: fmt.Sprint("c", i), Kind: arrowbn.Integer, SQLType: "INTEGER"}}
		column := &arrowbn.Column{Field: v.Field}
		for s := range states {
			v.States = append(v.States, arrowbn.State{Label: fmt.Sprint(s), Natural: fmt.Sprint(s), Low: float64(s * 100), High: float64(s*100 + 100)})
		}
		v.States[0].Low, v.States[states-1].High = math.Inf(-1), math.Inf(1)
		for x := range cells {
			v.Cells = append(v.Cells, arrowbn.Cell{State: x / 100, Low: float64(x), High: float64(x), Count: random.Int64N(500)})
			column.Numbers = append(column.Numbers, float64(x))
		}
		for range rows {
			column.Codes = append(column.Codes, random.Uint32N(cells+1))
		}
		node, size := arrowbn.Node{Variable: v}, states
		for parent := max(0, i-3); parent < i; parent++ {
			node.Parents, size = append(node.Parents, parent), size*states
		}
		for range size / states {
			total := 0.0
			for range states {
				n := int64(random.ExpFloat64() * 12)
				node.Counts, total = append(node.Counts, n), total+float64(n+1)
			}
			for _, n := range node.Counts[len(node.Counts)-states:] {
				node.Probabilities = append(node.Probabilities, (float64(n)+0.5+random.Float64()*1e-13)/(total-states*0.5))
			}
		}
		nodes, table.Columns = append(nodes, node), append(table.Columns, column)
	}
	network, err := arrowbn.NewNetwork(nodes)
	must(tb, err)
	return &Contents{Network: network, Rows: table}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal(tb testing.TB, what string, got, want any) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("%s:\n got %.2000s\nwant %.2000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func publish(tb testing.TB, model string, c *Contents, keepRuns int) string {
	tb.Helper()
	path, err := Write(tb.Context(), model, c, keepRuns)
	must(tb, err)
	return path
}

func open(tb testing.TB, path string) *Run {
	tb.Helper()
	run, err := Open(path)
	must(tb, err)
	tb.Cleanup(func() { run.Close() })
	return run
}

// sameContents compares all but the manifests.
func sameContents(tb testing.TB, run *Run, want *Contents) {
	tb.Helper()
	got, err := run.Contents()
	must(tb, err)
	for i, node := range want.Network.Nodes() {
		equal(tb, "variable", got.Network.Nodes()[i].Variable, node.Variable)
	}
	equal(tb, "nodes", got.Network.Nodes(), want.Network.Nodes())
	equal(tb, "edges", got.Edges, want.Edges)
	equal(tb, "premises", got.Premises, want.Premises)
	equal(tb, "insights", got.Insights, want.Insights)
	equal(tb, "rows", got.Rows, want.Rows)
	equal(tb, "vectors", got.Vectors, want.Vectors)
	equal(tb, "trace", got.Trace, want.Trace)
}
