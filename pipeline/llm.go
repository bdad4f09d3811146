package pipeline

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/elicit"
	"github.com/tablebayes/tablebayes/stages/structure"
)

// fellBack starts the note of a run whose LLM failed.
const fellBack = "the graph is from the data alone, since the LLM failed"

func (j *job) searchWithLLM(ctx context.Context, data *arrowbn.Data, o structure.Options, c *artifacts.Contents) (*structure.Result, error) {
	client, err := j.client()
	if err != nil {
		return nil, err
	}
	found, err := elicit.Learn(ctx, client, data, o, j.Elicit)
	if errors.Is(err, elicit.ErrLLM) && j.LLMFallback && ctx.Err() == nil {
		// The cause quotes the URL and the server's reply, which have no place in a report that is passed round.
		c.Manifest.Notes, o.Search = append(c.Manifest.Notes, fellBack+"; the build's log has the cause"), ""
		c.Manifest.LLMFailed = true
		j.Log.Warn("searching the data alone", "cause", err)
		return structure.Learn(ctx, data, o)
	}
	if err != nil {
		return nil, err
	}
	client.LogUsage(j.Log)
	c.Trace = found.Trace
	return &found.Result, nil
}

// Propose asks c.LLM for a graph of the variables in c.Metadata, or else in c.Columns. It reads no table.
func Propose(ctx context.Context, c Config) (*arrowbn.Graph, error) {
	j := newJob(c)
	if !j.LLM.Named() {
		return nil, fault.Input("propose needs an LLM; name one with %s or %s",
			fault.Option("llm.model"), fault.Option("llm.url"))
	}
	if err := j.readFiles(); err != nil {
		return nil, err
	}
	if j.Elicit.Metadata == nil {
		for _, name := range slices.Sorted(maps.Keys(j.Columns)) {
			j.Elicit.Metadata = append(j.Elicit.Metadata, elicit.Variable{Name: name, Description: j.Columns[name].Description})
		}
	}
	client, err := j.client()
	if err != nil {
		return nil, err
	}
	graph, notes, err := elicit.Propose(ctx, client, j.Elicit)
	for _, note := range notes {
		j.Log.Warn(note)
	}
	client.LogUsage(j.Log)
	return graph, err
}
