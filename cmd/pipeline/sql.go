package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/sql/shell"
)

func init() { commands = append(commands, (*app).sqlCommand) }

func (a *app) sqlCommand() *cobra.Command {
	var (
		options shell.Options
		file    string
	)
	cmd := &cobra.Command{
		Use:   "sql [STATEMENT]",
		Short: "Run DuckDB SQL with the bn_ functions",
		Long: `Run DuckDB SQL with the functions bn_prob, bn_value, bn_answer, bn_groups, bn_versus, bn_effect,
bn_why, bn_score, bn_explain, bn_predict, bn_impute, bn_surprise, bn_surprise_column, bn_unseen, bn_distribution,
bn_sample, bn_search and bn_run.
The SQL is the argument, a file, or standard input.`,
		Example: `  pipeline sql "SELECT bn_prob('airlines.bn', 'arr_delay > 60', 'dep_delay > 120')"
  pipeline sql --model airlines.bn "SELECT text_natural FROM insights ORDER BY rank LIMIT 5"
  pipeline sql --file nightly.sql --out risks.parquet`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			script, err := a.readScript(cmd, args, file)
			if err != nil {
				return err
			}
			if options.Model != "" {
				if options.Model, err = a.modelPath(cmd.Context(), options.Model); err != nil {
					return err
				}
			}
			if a.json && options.Out == "" {
				if options.Format != "" && options.Format != shell.JSON {
					return fault.Input("--json and --format %s disagree; give one", options.Format)
				}
				options.Format = shell.JSON
			}
			options.Fetch = func(url string) (string, error) { return a.modelPath(cmd.Context(), url) }
			options.Stdout, options.Threads, options.MemoryLimit = a.stdout, a.threads, a.memoryBytes
			if err := shell.Run(cmd.Context(), script, options); err != nil || !a.json || options.Out == "" {
				return err
			}
			return a.printJSON(map[string]string{"out": options.Out})
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&file, "file", "f", "", "read the SQL from this file")
	flags.StringVar(&options.Model, "model", "", "make views of this model's files: premises, insights, edges, ...")
	flags.StringVar((*string)(&options.Format), "format", "", "table, csv, json, parquet, arrow or arrows (default: by --out's extension, or table)")
	flags.StringVarP(&options.Out, "out", "o", "", "write the result to this file")
	return cmd
}

func (a *app) readScript(cmd *cobra.Command, args []string, file string) (string, error) {
	switch {
	case len(args) == 1 && file != "":
		return "", fault.Input("both a statement and --file were given; give one")
	case len(args) == 1 && args[0] != "-":
		return args[0], nil
	case file != "" && file != "-":
		script, err := os.ReadFile(file)
		if err != nil {
			return "", fault.Input("cannot read the SQL: %w", err)
		}
		return string(script), nil
	}
	if stdin, ok := a.stdin.(*os.File); ok && len(args) == 0 && file == "" && term.IsTerminal(int(stdin.Fd())) {
		return "", usageError(cmd, fault.Input("no SQL was given"))
	}
	script, err := io.ReadAll(a.stdin)
	return string(script), err
}
