package main

import (
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/pipeline"
)

func init() { commands = append(commands, (*app).updateCommand) }

func (a *app) updateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update MODEL --table TABLE",
		Short: "Add new rows to a model, keeping its graph",
		Long: `Add a table's rows to a model's counts, and publish a new run. Files that the model has already
counted are passed over, so the table may be a folder that grows. Rows that may repeat counted ones
exit 2, and a value that has no state exits 3.`,
		Example: "  pipeline update trips.bn --table lake/trips/day=2024-05-02",
		Args:    cobra.ExactArgs(1),
	}
	config := a.jobFlags(cmd, tableFlags, keepRunsFlag, trustFlag, llmFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := config()
		if err != nil {
			return err
		}
		return a.printResult(pipeline.Update(cmd.Context(), args[0], c))
	}
	return cmd
}
