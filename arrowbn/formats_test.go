package arrowbn_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/arrowbn"
)

var oddNames = []string{`say "hi"`, "a, b", " padded ", "two\nlines", "café", "東京", "日本", "table", "<script>&amp;", "=1+1", `back\`,
	"<5", "lt_5", "9E", "1.5", "-3", "a;b}", "// no", "/*", "100%", "a:b", "it's", "(0,5]"}

// oddNetwork is a chain in which each odd name is a variable and a state.
func oddNetwork(t testing.TB) *arrowbn.Network {
	var nodes []arrowbn.Node
	for i, name := range oddNames {
		v := &arrowbn.Variable{Field: arrowbn.Field{Name: name, Kind: arrowbn.Text}}
		for _, label := range []string{name, oddNames[(i+1)%len(oddNames)], ""} {
			v.States = append(v.States, arrowbn.State{Label: label, Members: []string{label}})
		}
		node := arrowbn.Node{Variable: v, Probabilities: []float64{1e-30, 1.0 / 3, 2.0 / 3}}
		if i > 0 {
			node.Parents, node.Probabilities = []int{i - 1}, append(node.Probabilities, 0.1, 0.2, 0.7, 1, 0, 0)
		}
		nodes = append(nodes, node)
	}
	n, err := arrowbn.NewNetwork(nodes)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func written(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func checkBIFRoundTrip(t *testing.T, n *arrowbn.Network) {
	t.Helper()
	for i, got := range parseNetwork(t, written(t, n.WriteBIF)).Nodes() {
		want := n.Nodes()[i]
		if got.Variable.Name != want.Variable.Name || !slices.Equal(got.Parents, want.Parents) || !slices.Equal(got.Probabilities, want.Probabilities) ||
			!slices.EqualFunc(got.Variable.States, want.Variable.States, func(a, b arrowbn.State) bool { return a.Label == b.Label }) {
			t.Errorf("%+v came back as %+v", want.Variable, got.Variable)
		}
	}
}

func TestBIFRoundTrip(t *testing.T) {
	for _, n := range []*arrowbn.Network{oddNetwork(t), readNetwork(t, "child"), readNetwork(t, "hailfinder")} {
		checkBIFRoundTrip(t, n)
	}
}

const twoVariables = `network unknown {
}
variable a {
  type discrete [ 2 ] { x, y };
}
variable b {
  type discrete [ 3 ] { p, q, r };
}
probability ( a ) {
  table 0.25, 0.75;
}
probability ( b | a ) {
  (x) 0.3333, 0.3333, 0.3333;
  (y) 0.5, 0.5, 0.0;
}
`

var dialects = map[string]string{
	"bnlearn":      twoVariables,
	"Windows":      "\uFEFF" + strings.ReplaceAll(twoVariables, "\n", "\r\n"),
	"UTF-16":       "\xff\xfe" + strings.Join(strings.Split(twoVariables, ""), "\x00") + "\x00",
	"Windows-1252": strings.ReplaceAll(twoVariables, "x", "caf\xe9"),
	"spaces":       strings.ReplaceAll(twoVariables, "x", "Don't know"),
	"brackets":     strings.ReplaceAll(twoVariables, "x", "[0_5)"),
	"pyAgrum": `network "anonymousBN" { // written by aGrUM
		} variable a { type discrete[2] {x, y}; } variable b { type discrete[3] {1, 2, 3}; }
		probability (a) { table 0.25 0.75; } probability (b | a) { (y) 0.5 5e-1 0; (x) 0.33 0.33 0.33; }`,
	"pgmpy": `network unknown { } variable a { type discrete [ 2 ] { x, y }; property weight = None ; }
		variable b { type discrete [ 3 ] { p, q, r }; } probability ( a ) { table 0.25, 0.75 ; }
		probability ( b | a ) { ( x ) 0.3333, 0.3333, 0.3333; ( y ) 0.5, 0.5, 0.0; }`,
	"JavaBayes": `network "n" { property "a; b"; } /* old */ variable "a" { type discrete[2] { "x" "y" }; property "position = (1, 2)" ; }
		variable b { type discrete[3] { p q r }; } probability ( "a" ) { table 0.25 0.75 ; }
		probability ( b a ) { table 0.3333 0.5 0.3333 0.5 0.3333 0 ; }`,
	"default": strings.Replace(twoVariables, "(x)", "default", 1),
}

func TestBIFDialects(t *testing.T) {
	for name, text := range dialects {
		t.Run(name, func(t *testing.T) {
			got, want := parseNetwork(t, text).Nodes()[1].Probabilities, []float64{1.0 / 3, 1.0 / 3, 1.0 / 3, 0.5, 0.5, 0}
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-15 }) {
				t.Errorf("read %v", got)
			}
		})
	}
}

func TestBIFErrors(t *testing.T) {
	for _, c := range [][3]string{
		{twoVariables, "", "line 1: the file ends"},
		{"network", "a,b\n1,2", "line 1: expected"},
		{"[ 3 ]", "[ 4 ]", "line 7: variable \"b\" should have 4 states"},
		{"[ 3 ]", "[ 300 ]", "line 7: variable \"b\" must have 1 to 255"},
		{"p, q", "p, p", "line 7: variable \"b\" has the state \"p\" twice"},
		{"discrete [ 3 ]", "continuous", "line 7: variable \"b\" is of type"},
		{"variable b", "variable a", "line 6: variable \"a\" is declared twice"},
		{"b | a", "b | c", "line 12: variable \"c\" is not declared"},
		{"b | a", "b | b", "line 12: variable \"b\" is named twice"},
		{"b | a", "a | b", "line 12: variable \"a\" has two"},
		{"(y)", "(z)", "line 14: variable \"a\" has no state \"z\""},
		{"(y)", "(x)", "line 14: \"b\" given (x) is given twice"},
		{"(y) 0.5, 0.5, 0.0;", "", "line 12: \"b\" given (y) has no probabilities"},
		{"0.5, 0.5, 0.0", "0.5, 0.4, 0.0", "line 14: the probabilities of \"b\" given (y) sum to 0.9"},
		{"0.5, 0.5, 0.0", "0.5, 0.5", "line 14: \"b\" needs 3"},
		{"0.5, 0.5, 0.0", "0.5, NaN, 0.5", "line 14: expected a probability"},
		{"0.5, 0.5, 0.0", "1, 0.5, -0.5", "line 14: expected a probability"},
		{"0.0;\n}", "0.0;", "the file ends"},
		{"probability ( a ) {\n  table 0.25, 0.75;\n}", "", "line 3: variable \"a\" has no probability block"},
		{"( a ) {\n  table", "( a | b ) { default", "cycle"},
	} {
		_, err := arrowbn.ReadBIF(strings.NewReader(strings.Replace(twoVariables, c[0], c[1], 1)))
		if !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: error %v, want %q", c[1], err, c[2])
		}
	}
}

func TestBIFRefusesAHugeTable(t *testing.T) {
	var text, family string
	for i := range 70 {
		name := "v" + strings.Repeat("i", i)
		text, family = text+"variable "+name+" { type discrete [2] {a, b}; }\n", family+name+" "
	}
	_, err := arrowbn.ReadBIF(strings.NewReader(text + "probability (" + family + ") { default 0.5 0.5; }"))
	if err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("error %v", err)
	}
}

func FuzzReadBIF(f *testing.F) {
	for _, text := range dialects {
		f.Add(text)
	}
	f.Add(written(f, oddNetwork(f).WriteBIF))
	f.Fuzz(func(t *testing.T, text string) {
		n, err := arrowbn.ReadBIF(strings.NewReader(text))
		if err == nil {
			checkBIFRoundTrip(t, n)
		} else if !errors.Is(err, arrowbn.ErrInput) {
			t.Errorf("error %v is not of input", err)
		}
	})
}

func TestXMLBIFKeepsNames(t *testing.T) {
	var got struct {
		Names    []string `xml:"NETWORK>VARIABLE>NAME"`
		Outcomes []string `xml:"NETWORK>VARIABLE>OUTCOME"`
		Given    []string `xml:"NETWORK>DEFINITION>GIVEN"`
		Tables   []string `xml:"NETWORK>DEFINITION>TABLE"`
	}
	if err := xml.Unmarshal([]byte(written(t, oddNetwork(t).WriteXMLBIF)), &got); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Names, oddNames) || !slices.Equal(got.Given, oddNames[:len(oddNames)-1]) || got.Outcomes[9] != oddNames[3] ||
		!slices.Equal(strings.Fields(got.Tables[1])[3:], []string{"0.1", "0.2", "0.7", "1", "0", "0"}) {
		t.Errorf("read back %q", got)
	}
	if err := parseNetwork(t, strings.ReplaceAll(twoVariables, "x", "x\x01")).WriteXMLBIF(io.Discard); !errors.Is(err, arrowbn.ErrInput) {
		t.Errorf("a control character: error %v", err)
	}
}

func TestDOTKeepsNamesAsText(t *testing.T) {
	text := written(t, oddNetwork(t).Graph().WriteDOT)
	for _, want := range []string{`"say \"hi\"" -> "a, b"`, `"two\nlines" -> "café"`, `"back\\" -> "<5"`, `"<script>&amp;amp;"`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
}

func TestJSONGraph(t *testing.T) {
	n := oddNetwork(t)
	var out bytes.Buffer
	if err := n.WriteJSON(&out, nil); err != nil {
		t.Fatal(err)
	}
	if got, err := arrowbn.ReadGraph(&out); err != nil || !reflect.DeepEqual(got, n.Graph()) {
		t.Errorf("read back %+v, %v", got, err)
	}
	const edge = `{"parent": "a", "child": "b"}`
	if g, err := arrowbn.ReadGraph(strings.NewReader(`{"edges": [` + edge + `]}`)); err != nil || !slices.Equal(g.Variables, []string{"a", "b"}) {
		t.Errorf("edges alone: %+v, %v", g, err)
	}
	for text, want := range map[string]string{
		"{\n\n,":                   "line 3",
		`{"links": []}`:            `no "edges"`,
		`{"edges": [["a", "b"]]}`:  "a graph is",
		`{"edges": [{"to": "a"}]}`: "lacks its parent",
		`{"variables": ["a"], "edges": [` + edge + `]}`:            `"b", which is not`,
		`{"edges": [` + edge + `,` + edge + `]}`:                   "twice",
		`{"edges": [` + edge + `, {"parent": "B", "child": "a"}]}`: "cycle",
	} {
		if _, err := arrowbn.ReadGraph(strings.NewReader(text)); !errors.Is(err, arrowbn.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", text, err, want)
		}
	}
}
