package pipeline

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
	"github.com/tablebayes/tablebayes/premises"
	"github.com/tablebayes/tablebayes/stages/elicit"
)

// Import publishes the network in a BIF, XMLBIF, NET or XDSL file as a model. Of the config it uses Out,
// Metadata, Subject, Terms, Embed, LLM and KeepRuns.
func Import(ctx context.Context, path string, c Config) (*Result, error) {
	c.Table = path
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if lake.IsURL(c.Out) {
		return inLake(ctx, c, func(ctx context.Context, c Config) (*Result, error) { return Import(ctx, path, c) })
	}
	out, err := c.out()
	if err != nil {
		return nil, err
	}
	j := newJob(c)
	j.Out = out
	if err := j.readFiles(); err != nil {
		return nil, err
	}
	contents := &artifacts.Contents{Manifest: artifacts.Manifest{
		Command: "import", Source: artifacts.Source{Table: path}, TimeZone: "UTC", Subject: j.Subject, Terms: j.Terms,
	}}
	if contents.Network, err = j.readBIF(ctx, path); err != nil {
		return nil, err
	}
	contents.Edges = contents.Network.Graph().Edges
	for i := range contents.Edges {
		contents.Edges[i].Origin = arrowbn.FromUser
	}
	draft, err := artifacts.Begin(ctx, j.Out)
	if err != nil {
		return nil, err
	}
	defer draft.Abort()
	return j.publish(ctx, draft, contents, nil)
}

func (j *job) readBIF(ctx context.Context, path string) (*arrowbn.Network, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	defer file.Close()
	net, err := arrowbn.ReadBIF(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := checkReach(ctx, net); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	nodes := slices.Clone(net.Nodes())
	for i, node := range nodes {
		v := *node.Variable
		if at := slices.IndexFunc(j.Elicit.Metadata, func(m elicit.Variable) bool { return strings.EqualFold(m.Name, v.Name) }); at >= 0 {
			describeField(&v.Field, j.Elicit.Metadata[at])
		}
		nodes[i].Variable = &v
	}
	return arrowbn.NewNetwork(nodes)
}

// checkReach refuses at once a network whose premises cannot be written. They need every variable's base
// rates, and those of the variables without children are the hardest to infer.
func checkReach(ctx context.Context, net *arrowbn.Network) error {
	if err := premises.CheckSize(net); err != nil {
		return err
	}
	isParent := make([]bool, len(net.Nodes()))
	for _, node := range net.Nodes() {
		for _, p := range node.Parents {
			isParent[p] = true
		}
	}
	for i, node := range net.Nodes() {
		if isParent[i] {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := net.Distribution(i, nil); err != nil {
			return fault.Input("the network is too densely connected for exact inference, even of %q with nothing given; remove some edges", node.Variable.Name)
		}
	}
	return nil
}
