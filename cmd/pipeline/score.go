package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/pipeline"
)

func init() { commands = append(commands, (*app).scoreCommand) }

func (a *app) scoreCommand() *cobra.Command {
	var config pipeline.ScoreConfig
	cmd := &cobra.Command{
		Use:   "score MODEL --table T --target TARGET --out F.parquet",
		Short: "Add a probability, a prediction or a surprise to each row of a table",
		Example: `  pipeline score airlines.bn --table today.csv --target "arr_delay > 15" --given-columns carrier,origin,dest,hour --out risk.parquet
  pipeline score airlines.bn --table today.csv --predict air_time --surprise --out checked.arrow`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := a.modelPath(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			config.Stdin, config.Threads, config.MemoryLimit = a.stdin, a.threads, a.memoryBytes
			config.Progress = a.progress.Step
			result, err := pipeline.Score(cmd.Context(), model, config)
			if err != nil {
				return err
			}
			a.progress.Done()
			for _, note := range result.Notes {
				a.log.Info(note)
			}
			for _, unseen := range result.Unseen {
				a.log.Warn(unseen.String())
			}
			if result.SkippedRows > 0 {
				a.log.Warn("malformed rows were left out", "rows", result.SkippedRows)
			}
			if a.json {
				return a.printJSON(result)
			}
			_, err = fmt.Fprintf(a.stdout, "Wrote %s rows to %s\nadded: %s\ngiven: %s\n",
				humanize.Comma(result.Rows), result.Out, strings.Join(result.Added, ", "), cmp.Or(strings.Join(result.Given, ", "), "nothing"))
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Table, "table", "", "the rows to score: a file, a glob, a folder, a bucket's URL, or - for standard input")
	flags.StringVar(&config.SQL, "sql", "", "a SELECT that gives the rows")
	flags.StringVar(&config.Target, "target", "", "add the probability of this condition")
	flags.StringVar(&config.Predict, "predict", "", "add the likeliest state of this column")
	flags.BoolVar(&config.Surprise, "surprise", false, "add -ln P(row)")
	flags.StringSliceVar(&config.GivenColumns, "given-columns", nil, "use only these columns as evidence (default: all)")
	flags.StringVar(&config.Prefix, "prefix", "", "put this before the name of each added column")
	flags.StringVarP(&config.Out, "out", "o", "", "the file to write: .parquet, .csv, .jsonl, .arrow, or .arrows for a stream")
	dialectFlags(flags, &config.Dialect)
	cmd.MarkFlagsOneRequired("table", "sql")
	cmd.MarkFlagsOneRequired("target", "predict", "surprise")
	cmd.MarkFlagsOneRequired("out")
	return cmd
}
