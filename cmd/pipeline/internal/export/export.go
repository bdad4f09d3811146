// Package export writes a model for other programs: as a network, a graph, a program or synthetic rows.
package export

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/export/sqlexport"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/suggest"
	"github.com/tablebayes/tablebayes/pipeline/report"
)

// A Subject is what is exported. A JSON graph has no network, and only a model has a manifest.
type Subject struct {
	Graph    *arrowbn.Graph
	Network  *arrowbn.Network
	Manifest artifacts.Manifest
}

// Options says how to export.
type Options struct {
	Format string
	SQL    sqlexport.Options
}

type format struct {
	extension string
	// graphOnly marks a format that needs no probabilities.
	graphOnly bool
	write     func(ctx context.Context, w io.Writer, s *Subject, o Options) error
}

var formats = map[string]format{
	"bif":     {".bif", false, plain(func(w io.Writer, s *Subject) error { return s.Network.WriteBIF(w) })},
	"xmlbif":  {".xmlbif", false, plain(func(w io.Writer, s *Subject) error { return s.Network.WriteXMLBIF(w) })},
	"dot":     {".dot", true, plain(func(w io.Writer, s *Subject) error { return s.Graph.WriteDOT(w) })},
	"svg":     {".svg", true, plain(func(w io.Writer, s *Subject) error { return report.WriteSVG(w, s.Graph) })},
	"json":    {".json", true, plain(writeJSON)},
	"problog": {".pl", false, plain(writeProbLog)},
	"sql": {".sql", false, func(ctx context.Context, w io.Writer, s *Subject, o Options) error {
		return sqlexport.Write(ctx, w, s.Network, s.Manifest, o.SQL)
	}},
}

func plain(write func(io.Writer, *Subject) error) func(context.Context, io.Writer, *Subject, Options) error {
	return func(ctx context.Context, w io.Writer, s *Subject, _ Options) error {
		return write(untilDone{ctx, w}, s)
	}
}

// untilDone fails once its context has ended.
type untilDone struct {
	ctx context.Context
	w   io.Writer
}

func (u untilDone) Write(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.w.Write(p)
}

// Formats lists the formats' names.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// Settle checks the options, and takes a missing format from the name of the file to write.
func (o *Options) Settle(out string) error {
	for name, f := range formats {
		if o.Format == "" && strings.EqualFold(filepath.Ext(out), f.extension) {
			o.Format = name
		}
	}
	if o.Format == "" {
		return fault.Input("give --format, one of %s", strings.Join(Formats(), ", "))
	}
	if _, ok := formats[o.Format]; !ok {
		return fault.Input("there is no format %q%s", o.Format, suggest.Hint(o.Format, Formats()))
	}
	if s := o.SQL; o.Format != "sql" && s.Target+s.Dialect+s.From+strings.Join(s.Given, "") != "" {
		return fault.Input("--target, --given-columns, --dialect and --from go with --format sql, not %s", o.Format)
	}
	return nil
}

// Write writes the subject with options that are settled.
func Write(ctx context.Context, w io.Writer, s *Subject, o Options) error {
	f := formats[o.Format]
	if s.Network == nil && !f.graphOnly {
		return fault.Input("a JSON graph has no probabilities, and %s needs them; export a model or a BIF file", o.Format)
	}
	return f.write(ctx, w, s, o)
}

func writeJSON(w io.Writer, s *Subject) error {
	if s.Network != nil {
		return s.Network.WriteJSON(w, s.Graph.Edges)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(s.Graph)
}

// Open reads a model's directory, a JSON graph (by its extension) or a BIF file.
func Open(path string) (*Subject, error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return openModel(path)
	}
	if strings.EqualFold(filepath.Ext(path), ".json") {
		graph, err := artifacts.ReadGraph(path)
		return &Subject{Graph: graph}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	defer file.Close()
	network, err := arrowbn.ReadBIF(file)
	if err != nil {
		return nil, fault.Input("%s: %w", path, err)
	}
	return &Subject{Graph: network.Graph(), Network: network}, nil
}

func openModel(path string) (*Subject, error) {
	run, err := artifacts.Open(path)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	network, err := run.Network()
	if err != nil {
		return nil, err
	}
	edges, err := run.Edges()
	if err != nil {
		return nil, err
	}
	graph := &arrowbn.Graph{Edges: edges}
	for _, node := range network.Nodes() {
		graph.Variables = append(graph.Variables, node.Variable.Name)
	}
	return &Subject{Graph: graph, Network: network, Manifest: run.Manifest()}, nil
}
