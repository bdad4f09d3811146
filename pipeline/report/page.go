// Package report draws a model as one HTML page that needs no network, and its graph as SVG.
package report

import (
	"context"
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
)

//go:embed page
var files embed.FS

// The page's script is these files, joined: the common ones, then one way to show the question, and then start.js.
var (
	commonScripts = []string{"dom.js", "words.js", "view.js", "bars.js", "findings.js", "insights.js", "network.js", "card.js"}
	staticScripts = []string{"declared.js"}
	liveScripts   = []string{"client.js", "given.js", "picker.js", "question.js"}
)

// Write renders report.html, which opens with the findings for each declared target.
func Write(ctx context.Context, w io.Writer, c *artifacts.Contents) error {
	data, err := dataOf(c)
	if err != nil {
		return err
	}
	if data.Findings, err = findingsOf(ctx, c); err != nil {
		return err
	}
	return render(w, data, false)
}

// WriteLive renders the page that asks a server for its findings. It needs only the manifest, the network, the edges
// and the insights.
func WriteLive(w io.Writer, c *artifacts.Contents) error {
	data, err := dataOf(c)
	if err != nil {
		return err
	}
	return render(w, data, true)
}

func render(w io.Writer, data *pageData, live bool) error {
	graph := &arrowbn.Graph{Edges: data.Edges}
	for _, v := range data.Variables {
		graph.Variables = append(graph.Variables, v.Name)
	}
	var svg strings.Builder
	if err := WriteSVG(&svg, graph); err != nil {
		return err
	}
	page, err := template.ParseFS(files, "page/page.html")
	if err != nil {
		return err
	}
	question, connect := staticScripts, "'none'"
	if live {
		question, connect = liveScripts, "'self'"
	}
	style := read("page.css")
	script := read(slices.Concat(commonScripts, question, []string{"start.js"})...)
	// Nothing but the page's own code can run, whatever the table holds.
	policy := "default-src 'none'; img-src data:; style-src " + hash(style) + "; script-src " + hash(script) +
		"; connect-src " + connect
	return page.Execute(w, map[string]any{
		"Title": title(data.Manifest), "Data": data, "Live": live, "Policy": policy,
		"Graph": template.HTML(svg.String()), "Style": template.CSS(style), "Script": template.JS(script),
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

func read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, _ := files.ReadFile("page/" + name) // embedded, so present
		text.Write(content)
	}
	return text.String()
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
