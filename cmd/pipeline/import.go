package main

import (
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/pipeline"
)

func init() { commands = append(commands, (*app).importCommand) }

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "import NET.bif",
		Short:   "Make a model of a network in a BIF, XMLBIF, Hugin .net or GeNIe .xdsl file",
		Example: "  pipeline import asia.bif --out asia.bn --metadata asia.metadata.csv",
		Args:    cobra.ExactArgs(1),
	}
	config := a.jobFlags(cmd, modelFlags, metadataFlag, keepRunsFlag, llmFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := config()
		if err != nil {
			return err
		}
		return a.printResult(pipeline.Import(cmd.Context(), args[0], c))
	}
	return cmd
}
