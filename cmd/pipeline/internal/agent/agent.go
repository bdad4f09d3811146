// Package agent offers models to agents as the tools of a Model Context Protocol server. The answers are package
// api's. This package adds what an agent needs: descriptions that teach the question language, results that fit in
// its context, and errors that say how to mend a call.
package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/api"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// maxResultBytes keeps a result to about 15,000 tokens.
const maxResultBytes = 48_000

// A Server answers from the current run of each of its models.
type Server struct {
	models map[string]*infer.Follower[*api.Service]
}

// New opens some models, whose local paths locate gives. Each is known by its folder's name without .bn or, if
// another has that name too, by its whole path.
func New(models []string, locate func(model string) (string, error)) (*Server, error) {
	models = slices.Compact(slices.Sorted(slices.Values(models)))
	sharing := map[string]int{}
	for _, model := range models {
		sharing[shortName(model)]++
	}
	s := &Server{models: map[string]*infer.Follower[*api.Service]{}}
	for _, model := range models {
		runs := infer.Follow(
			func() (string, error) { return locate(model) },
			func(opened *infer.Model) (*api.Service, error) { return api.New(opened), nil })
		lease, err := runs.AsOf(time.Now())
		if err != nil {
			s.Close()
			return nil, err
		}
		lease.Release()
		name := shortName(model)
		if sharing[name] > 1 {
			name = model
		}
		s.models[name] = runs
	}
	return s, nil
}

func shortName(model string) string { return strings.TrimSuffix(path.Base(model), ".bn") }

// Close closes the models.
func (s *Server) Close() {
	for _, runs := range s.models {
		runs.Rest()
	}
}

func (s *Server) names() []string { return slices.Sorted(maps.Keys(s.models)) }

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// Serve speaks to one client, until its input ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	server := mcp.NewServer(
		&mcp.Implementation{Name: "tablebayes", Version: artifacts.ProgramVersion},
		&mcp.ServerOptions{Instructions: instructions})
	for _, t := range tools {
		server.AddTool(t.declare(s.names()), s.handler(t))
	}
	return server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}})
}

// handler reports a failure as the tool's result, which the agent sees, and not as an error of the protocol.
func (s *Server) handler(t tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result, err := s.call(ctx, t, request.Params.Arguments)
		if err != nil {
			failure := api.FailureOf(err)
			text := strings.TrimSpace(fault.HideSecrets(failure.Message) + "\n" + advice[failure.Kind])
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		}
		content := []mcp.Content{&mcp.TextContent{Text: string(result)}}
		return &mcp.CallToolResult{StructuredContent: result, Content: content}, nil
	}
}

func (s *Server) call(ctx context.Context, t tool, body json.RawMessage) (json.RawMessage, error) {
	args, err := t.read(body)
	if err != nil {
		return nil, err
	}
	lease, err := s.lease(args["model"])
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	delete(args, "model")
	request, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	result, err := t.method(ctx, lease.Value, request)
	if err != nil {
		return nil, err
	}
	encoded, err := encode(result)
	if len(encoded) > maxResultBytes {
		return nil, fault.Input("the result has %d bytes, and may have %d; %s", len(encoded), maxResultBytes, t.narrow)
	}
	return encoded, err
}

// lease finds the current run of the model that an argument names. A server of one model needs no name.
func (s *Server) lease(argument json.RawMessage) (*infer.Lease[*api.Service], error) {
	names := s.names()
	if argument == nil && len(names) == 1 {
		return s.models[names[0]].AsOf(time.Now())
	}
	var name string
	err := json.Unmarshal(argument, &name)
	if err != nil || s.models[name] == nil {
		return nil, fault.Input("%s must be one of %q", fault.Option("model"), names)
	}
	return s.models[name].AsOf(time.Now())
}

// encode leaves < and > as they are, since the agent copies conditions out of results.
func encode(value any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}
