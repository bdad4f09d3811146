package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/artifacts"
)

func init() { commands = append(commands, (*app).versionCommand) }

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the program's version and the model format that it writes",
		Example: "  pipeline version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			program, format := artifacts.ProgramVersion, artifacts.FormatVersion
			return a.print(map[string]any{"version": program, "format_version": format, "go": runtime.Version()},
				"pipeline %s (model format %d, %s)\n", program, format, runtime.Version())
		},
	}
}
