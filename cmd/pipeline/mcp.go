package main

import (
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/agent"
)

func init() { commands = append(commands, (*app).mcpCommand) }

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp MODEL...",
		Short: "Offer models to an agent, over the Model Context Protocol",
		Long: `Speak the Model Context Protocol on standard input and output, until the client leaves. The tools are
describe, query, why, search and score. They only read, and only the models that are named here.
New runs are picked up as they are published.`,
		Example: "  pipeline mcp airlines.bn customers.bn",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			locate := func(model string) (string, error) { return a.modelPath(cmd.Context(), model) }
			server, err := agent.New(args, locate)
			if err != nil {
				return err
			}
			defer server.Close()
			return server.Serve(cmd.Context(), a.stdin, a.stdout)
		},
	}
}
