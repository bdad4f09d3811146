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
		Short: "Add a probability, a prediction or a surprise to each row of a table, or fill its NULLs",
		Example: `  pipeline score airlines.bn --table today.csv --target "arr_delay > 15" --given-columns carrier,origin,dest,hour --out risk.parquet
  pipeline score airlines.bn --table today.csv --predict air_time --surprise --out checked.arrow
  pipeline score airlines.bn --table today.csv --impute --out filled.parquet`,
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
			_, err = fmt.Fprint(a.stdout, scoreSummary(result, config.Impute))
			return err
		},
	}
	flags := cmd.Flags()
	flags.Var(&oneTable{path: &config.Table}, "table", "the rows to score: a file, a glob, a folder, a bucket's URL, or - for standard input")
	flags.StringVar(&config.SQL, "sql", "", "a SELECT that gives the rows")
	flags.StringVar(&config.Target, "target", "", "add the probability of this condition, or of the declared target with this name")
	flags.IntVar(&config.Reasons, "reasons", 0, "add the `N` columns that move the target's probability most")
	flags.StringVar(&config.Predict, "predict", "", "add the likeliest state of this column")
	flags.BoolVar(&config.Surprise, "surprise", false, "add -ln P(row), and the column that adds most to it")
	flags.BoolVar(&config.Impute, "impute", false, "fill each NULL of a modelled column with its median or likeliest category")
	flags.StringSliceVar(&config.GivenColumns, "given-columns", nil, "use only these columns as evidence (default: all)")
	flags.StringVar(&config.Prefix, "prefix", "", "put this before the name of each added column")
	flags.StringVarP(&config.Out, "out", "o", "", "the file to write: .parquet, .csv, .jsonl, .arrow, or .arrows for a stream")
	flags.StringToStringVar(&config.RelatedTables, "related-table", nil, "NAME=PATH: read a related table from another file than the build did")
	dialectFlags(flags, &config.Dialect)
	cmd.MarkFlagsOneRequired("table", "sql")
	cmd.MarkFlagsOneRequired("target", "predict", "surprise", "impute")
	cmd.MarkFlagsOneRequired("out")
	return cmd
}

func scoreSummary(r *pipeline.ScoreResult, impute bool) string {
	list := func(label string, items []string) string {
		return label + ": " + cmp.Or(strings.Join(items, ", "), "nothing") + "\n"
	}
	summary := fmt.Sprintf("Wrote %s rows to %s\n", humanize.Comma(r.Rows), r.Out)
	if len(r.Added) > 0 {
		summary += list("added", r.Added)
	}
	if impute {
		var filled []string
		for _, column := range r.Imputed {
			filled = append(filled, fmt.Sprintf("%s (%s)", column.Column, humanize.Comma(column.Rows)))
		}
		summary += list("filled", filled)
	}
	return summary + list("given", r.Given)
}
