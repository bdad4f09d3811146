// Package report draws a model as one HTML page that needs no network, and its graph as SVG.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/tally"
	"github.com/tablebayes/tablebayes/premises"
)

//go:embed page.html page.css page.js live.js
var files embed.FS

// pageData is what the page's script reads.
type pageData struct {
	Manifest  artifacts.Manifest `json:"manifest"`
	Variables []variableData     `json:"variables"`
	Edges     []arrowbn.Edge     `json:"edges"`
	Insights  []premises.Premise `json:"insights"`
}

type variableData struct {
	Name        string       `json:"name"`
	Kind        arrowbn.Kind `json:"kind"`
	Description string       `json:"description,omitempty"`
	Unit        string       `json:"unit,omitempty"`
	FunctionOf  []string     `json:"function_of,omitempty"`
	States      []stateData  `json:"states"`
}

type stateData struct {
	Label   string  `json:"label"`
	Natural string  `json:"natural"`
	Share   float64 `json:"share"`
	// Condition selects the state in a question. Only the live page has it.
	Condition string `json:"condition,omitempty"`
}

// Write renders a model's page from its manifest, network, edges and insights. A live page also has the
// question panel, which needs the server behind it.
func Write(w io.Writer, c *artifacts.Contents, live bool) error {
	data := pageData{Manifest: c.Manifest, Edges: c.Edges, Insights: c.Insights}
	data.Manifest.Options, data.Manifest.Checksums, data.Manifest.Source.Files = nil, nil, nil
	graph := &arrowbn.Graph{Edges: c.Edges}
	for i, node := range c.Network.Nodes() {
		v := node.Variable
		shares, err := tally.BaseRates(c.Network, i)
		if err != nil {
			return err
		}
		entry := variableData{Name: v.Name, Kind: v.Kind, Description: v.Description, Unit: v.Unit, FunctionOf: v.FunctionOf}
		for s, state := range v.States {
			entry.States = append(entry.States, stateData{Label: state.Label, Natural: state.Natural, Share: shares[s]})
			if live {
				entry.States[s].Condition = v.Condition(s)
			}
		}
		data.Variables, graph.Variables = append(data.Variables, entry), append(graph.Variables, v.Name)
	}
	var svg strings.Builder
	if err := WriteSVG(&svg, graph); err != nil {
		return err
	}
	page, err := template.ParseFS(files, "page.html")
	if err != nil {
		return err
	}
	style, script, connect := read("page.css"), read("page.js"), "'none'"
	if live {
		script, connect = script+read("live.js"), "'self'"
	}
	return page.Execute(w, map[string]any{
		"Title": title(c.Manifest), "Data": data, "Live": live,
		"Graph": template.HTML(svg.String()), "Style": template.CSS(style), "Script": template.JS(script),
		// Nothing but the page's own code can run, whatever the table holds.
		"Policy": "default-src 'none'; img-src data:; style-src " + hash(style) + "; script-src " + hash(script) + "; connect-src " + connect,
	})
}

var isQuery = regexp.MustCompile(`(?i)^\s*(\(|--|/\*.*\*/\s|(select|from|with)\s)`)

// title is the last part of the table's path that is a plain name.
func title(m artifacts.Manifest) string {
	if isQuery.MatchString(m.Source.Table) {
		return "A query's result"
	}
	for _, part := range slices.Backward(strings.Split(m.Source.Table, "/")) {
		if strings.Trim(part, ".-") != "" && !strings.Contains(part, "*") {
			return part
		}
	}
	return "Model"
}

func read(name string) string {
	content, _ := files.ReadFile(name) // embedded, so present
	return string(content)
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
