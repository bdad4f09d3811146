package main

import (
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/inspect"
)

func init() { commands = append(commands, (*app).inspectCommand) }

func (a *app) inspectCommand() *cobra.Command {
	var options inspect.Options
	cmd := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's columns, variables, edges, report card and insights",
		Example: `  pipeline inspect airlines.bn
  pipeline inspect airlines.bn --variable arr_delay`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := a.modelPath(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			run, err := artifacts.Open(path)
			if err != nil {
				return err
			}
			defer run.Close()
			view, err := inspect.Read(run, options)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(view)
			}
			return view.WriteText(a.stdout)
		},
	}
	cmd.Flags().StringVar(&options.Variable, "variable", "", "show one variable, with its states")
	cmd.Flags().IntVar(&options.Insights, "insights", 10, "how many insights to show")
	return cmd
}
