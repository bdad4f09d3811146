package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/pipeline"
)

func init() { commands = append(commands, (*app).discretizeCommand) }

func (a *app) discretizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discretize --table TABLE --out FILE.parquet",
		Short: "Write a table with each value replaced by its state",
		Example: `  pipeline discretize --table airlines.parquet --out binned.parquet --states-out states.parquet
  pipeline discretize --table airlines.parquet --binning quantile --states 5 --cuts dep_delay=0,15,60 --out binned.parquet`,
		Args: cobra.NoArgs,
	}
	config := a.jobFlags(cmd, tableFlags, stateFlags)
	out := cmd.Flags().String("out", "", "the Parquet file of states, with a row for each of the table's")
	statesOut := cmd.Flags().String("states-out", "", "a Parquet file for each state's bounds, members and count")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := config()
		if err != nil {
			return err
		}
		if *statesOut != "" && atomicfile.Resolve(*statesOut) == atomicfile.Resolve(*out) {
			return fault.Input("--states-out would replace %s; name another file", *out)
		}
		inputs := atomicfile.Inputs{Paths: []string{c.Table}, SQL: c.SQL}
		for _, related := range c.Related.Tables {
			inputs.Paths = append(inputs.Paths, related.Table)
		}
		if err := inputs.Check(*statesOut); err != nil {
			return err
		}
		vars, err := pipeline.Discretize(cmd.Context(), c, *out)
		if err == nil && *statesOut != "" {
			err = inputs.Write(*statesOut, func(f *os.File) error { return artifacts.WriteStates(f, vars) })
		}
		if err != nil {
			return err
		}
		a.progress.Done()
		return a.printStateLabels(*out, vars)
	}
	return cmd
}

func (a *app) printStateLabels(out string, vars []*arrowbn.Variable) error {
	var text strings.Builder
	labels := map[string][]string{}
	for _, v := range vars {
		for _, state := range v.States {
			labels[v.Name] = append(labels[v.Name], state.Label)
		}
		fmt.Fprintf(&text, "%s: %s\n", v.Name, strings.Join(labels[v.Name], " | "))
	}
	if a.json {
		return a.printJSON(map[string]any{"out": out, "states": labels})
	}
	_, err := fmt.Fprintf(a.stdout, "%sWrote %s.\n", text.String(), out)
	return err
}
