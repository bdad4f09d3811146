package main

import (
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/pipe"
)

func init() { commands = append(commands, (*app).pipeCommand) }

// pipeCommand is hidden, since its only client is the Python package, which ships with its own copy of the program.
func (a *app) pipeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "pipe MODEL",
		Short:  "Answer the Python package's requests on standard input",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := a.openModel(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			defer model.Close()
			return pipe.Serve(cmd.Context(), model, a.stdin, a.stdout)
		},
	}
}
