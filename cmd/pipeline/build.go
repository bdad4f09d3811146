package main

import (
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/pipeline"
)

func init() { commands = append(commands, (*app).buildCommand) }

func (a *app) buildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build --table TABLE",
		Short: "Learn a model from a table",
		Long: `Read a table, group its values into states, learn a Bayesian network, and publish it with its
premises, insights, search index and report. If neither the table nor the options have changed
since the current run, nothing is done.`,
		Example: `  pipeline build --table airlines.parquet
  pipeline build --table customers.csv --target "Churn = 'Yes'"
  pipeline build --table 'lake/trips/*.parquet' --exclude driver_name --out trips.bn
  pipeline build --config nightly.yaml --min-gain 0.1 --log-format json --json`,
		Args: cobra.NoArgs,
	}
	config := a.jobFlags(cmd, tableFlags, modelFlags, targetFlag, metadataFlag, stateFlags, searchFlags, proposalFlags, fitFlags,
		keepRunsFlag, forceFlag, llmFlags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := config()
		if err != nil {
			return err
		}
		return a.printResult(pipeline.Build(cmd.Context(), c))
	}
	return cmd
}
