package report

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/premises"
)

const markup = `</script><img src=x onerror="alert('1')"><!-- ]]> &amp; %s {{.}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func network(name string) *arrowbn.Network {
	file := must(os.Open("../../fixtures/networks/" + name + ".bif"))
	defer file.Close()
	return must(arrowbn.ReadBIF(file))
}

// contentsWith is asia, with some text in each place that a user or an LLM can fill.
func contentsWith(t *testing.T, text string) *artifacts.Contents {
	nodes := slices.Clone(network("asia").Nodes())
	for i := range nodes {
		v := *nodes[i].Variable
		v.Name, v.Description, v.Unit, v.States = v.Name+text, text, text, slices.Clone(v.States)
		v.States[0].Label, v.States[0].Natural = text, text
		nodes[i].Variable = &v
	}
	c := &artifacts.Contents{Network: must(arrowbn.NewNetwork(nodes))}
	c.Edges, c.Insights = c.Network.Graph().Edges, must(premises.Insights(t.Context(), c.Network, nil, premises.Options{}))
	c.Edges[0].Justification = text
	private := []artifacts.File{{Path: "/private/file"}}
	c.Manifest = artifacts.Manifest{
		Source: artifacts.Source{Table: text, Files: private, Related: private}, Options: json.RawMessage(`"/private/option"`),
		Terms: map[string]string{text: text}, Targets: []artifacts.Target{{Name: text, Condition: text}},
		Notes: []string{text}, Columns: []artifacts.Treatment{{Column: text, Reason: text}},
	}
	return c
}

// parsed is a page as a browser reads it: its tags and attributes outside the drawn names, and its inline code.
type parsed struct {
	structure, code []string
	policy, data    string
}

func parse(page string) (p parsed) {
	for node := range must(html.Parse(strings.NewReader(page))).Descendants() {
		if node.Type == html.TextNode || node.Data == "text" {
			continue
		}
		p.structure = append(p.structure, node.Data)
		values := map[string]string{}
		for _, attribute := range node.Attr {
			p.structure, values[attribute.Key] = append(p.structure, "@"+attribute.Key), attribute.Val
		}
		switch {
		case values["http-equiv"] != "":
			p.policy = values["content"]
		case values["id"] == "data":
			p.data = node.FirstChild.Data
		case node.Data == "script" || node.Data == "style":
			p.code = append(p.code, node.FirstChild.Data)
		}
	}
	return p
}

func TestTextStaysTextInThePage(t *testing.T) {
	for live, connect := range map[bool]string{false: "'none'", true: "'self'"} {
		var plain, marked strings.Builder
		write := WriteLive
		if !live {
			write = func(w io.Writer, c *artifacts.Contents) error { return Write(t.Context(), w, c) }
		}
		must(0, write(&plain, contentsWith(t, "x")))
		must(0, write(&marked, contentsWith(t, markup)))
		got := parse(marked.String())
		if !slices.Equal(got.structure, parse(plain.String()).structure) {
			t.Errorf("the text changed the page's elements: %q", got.structure)
		}
		var data pageData
		must(0, json.Unmarshal([]byte(got.data), &data))
		if v := data.Variables[0]; v.Name != "asia"+markup || v.States[0].Label != markup || data.Edges[0].Justification != markup {
			t.Errorf("the text came back as %+v", v)
		}
		want := fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s; connect-src %s", hash(got.code[0]), hash(got.code[1]), connect)
		if got.policy != want {
			t.Errorf("the policy is %s, want %s", got.policy, want)
		}
		if strings.Contains(marked.String(), "/private/") {
			t.Error("the page holds the files or the options")
		}
	}
}

func TestTextStaysTextInSVG(t *testing.T) {
	names := []string{markup, "two\nlines", "到着の遅れ到着の遅れ到着の遅れ", strings.Repeat("long_", 200)}
	g := &arrowbn.Graph{Variables: append(slices.Clone(names), "nul\x00 \xff"), Edges: []arrowbn.Edge{{Parent: names[0], Child: names[1]}}}
	var out strings.Builder
	must(0, WriteSVG(&out, g))
	var svg struct {
		Names []string `xml:"g>title"`
		Edges []string `xml:"path>title"`
	}
	must(0, xml.Unmarshal([]byte(out.String()), &svg))
	if !slices.Equal(svg.Names[:len(names)], names) || !slices.Equal(svg.Edges, []string{names[0] + " → " + names[1]}) {
		t.Errorf("read back %q", svg)
	}
}

func randomGraph(variables int) *arrowbn.Graph {
	random, g := rand.New(rand.NewPCG(1, 1)), &arrowbn.Graph{}
	for child := range variables {
		g.Variables = append(g.Variables, fmt.Sprint(strings.Repeat("word_", child%7), child))
		for _, parent := range random.Perm(child)[:min(child, random.IntN(5))] {
			g.Edges = append(g.Edges, arrowbn.Edge{Parent: g.Variables[parent], Child: g.Variables[child], Strength: random.Float64()})
		}
	}
	return g
}

var pathPoint = regexp.MustCompile(`[MQCL]\S+ [-.0-9Na]+`)

func TestAllIsInViewAndBoxesAreApart(t *testing.T) {
	for _, g := range []*arrowbn.Graph{randomGraph(1), randomGraph(20), randomGraph(60), randomGraph(300), network("hailfinder").Graph()} {
		d := must(layOut(g))
		inView := func(x, y float64) bool { return x >= d.left && x <= d.right && y >= d.top && y <= d.bottom }
		if len(d.arrows) != len(g.Edges) {
			t.Errorf("%d arrows for %d edges", len(d.arrows), len(g.Edges))
		}
		for _, a := range d.arrows {
			for _, point := range pathPoint.FindAllString(a.path, -1) {
				var x, y float64
				if must(fmt.Sscan(point[1:], &x, &y)); !inView(x, y) {
					t.Errorf("%s is out of view", a.path)
				}
			}
		}
		for i, a := range d.boxes {
			if !inView(a.x-a.width/2, a.y-a.height/2) || !inView(a.x+a.width/2, a.y+a.height/2) {
				t.Errorf("%+v is out of view", a)
			}
			for _, b := range d.boxes[:i] {
				if math.Abs(a.x-b.x) < (a.width+b.width)/2 && math.Abs(a.y-b.y) < (a.height+b.height)/2 {
					t.Errorf("%+v overlaps %+v", a, b)
				}
			}
		}
	}
}

func TestLongNamesWrap(t *testing.T) {
	for name, want := range map[string]string{
		"hour": "hour", "awards_per_state_value": "awards_per_|state_value", "PlainsMountainFcst": "PlainsMountain|Fcst",
		"xxxxxxxxxxxxxxxx": "xxxxxxxxxxxxx|xxx", "enrolment_elsewhere_afterwards_transferred_2013": "enrolment_|elsewhere_|…2013",
	} {
		if got := strings.Join(newBoxes([]string{name}, sidewaysWrap)[0].lines, "|"); got != want {
			t.Errorf("%s is drawn as %s, want %s", name, got, want)
		}
	}
}

func TestNamesThatDifferAreNotDrawnAlike(t *testing.T) {
	names := []string{"enrolment_elsewhere_afterwards_transferred_2013", "enrolment_elsewhere_beforehand_transferred_2013"}
	for i, b := range newBoxes(names, sidewaysWrap) {
		if got := strings.Join(b.lines, ""); got != names[i] {
			t.Errorf("%s is drawn as %s", names[i], got)
		}
	}
}

func TestFindingsOfADeclaredTarget(t *testing.T) {
	c := &artifacts.Contents{Network: network("asia")}
	c.Manifest.Targets = []artifacts.Target{
		{Name: "cancer", Condition: "lung = 'yes'", Evidence: []string{"smoke", "asia"}},
		{Name: "lost", Condition: "unicorn = 1"},
	}
	found := must(findingsOf(t.Context(), c))
	if got := found[0].Answer.Probability; math.Abs(got-0.055) > 1e-9 {
		t.Errorf("the probability is %v, want 0.055", got)
	}
	bySmoke := found[0].Groups[0]
	if found[0].Why.Drivers[0].Column != "smoke" || math.Abs(*bySmoke.Groups[0].Value-0.1) > 1e-9 {
		t.Errorf("the drivers are %+v, and the groups %+v", found[0].Why.Drivers, bySmoke)
	}
	if !strings.Contains(found[1].Refusal, "unicorn") {
		t.Errorf("a target with no answer gives %+v", found[1])
	}
}

func TestTitle(t *testing.T) {
	for table, want := range map[string]string{
		"data/trips.csv": "trips.csv", "s3://lake/trips/": "trips", "lake/trips/*/*.parquet": "trips", "-": "Model",
		"SELECT a / b FROM 'x/y.csv'": "A query's result", "from_2013.csv": "from_2013.csv",
	} {
		if got := title(artifacts.Manifest{Source: artifacts.Source{Table: table}}); got != want {
			t.Errorf("%s is called %q", table, got)
		}
	}
}

func BenchmarkWriteSVG(b *testing.B) {
	for _, variables := range []int{20, 60, 300, 1000} {
		g := randomGraph(variables)
		b.Run(fmt.Sprint(variables), func(b *testing.B) {
			for b.Loop() {
				must(0, WriteSVG(&strings.Builder{}, g))
			}
		})
	}
}
