package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/version"
)

func init() { commands = append(commands, (*app).versionCommand) }

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the program's version and the model format that it writes",
		Example: "  pipeline version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			about := map[string]any{"version": version.Number, "format_version": artifacts.FormatVersion, "go": runtime.Version()}
			return a.print(about, "pipeline %s (model format %d, %s)\n",
				version.Number, artifacts.FormatVersion, runtime.Version())
		},
	}
}
