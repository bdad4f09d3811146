package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/batch"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func init() { commands = append(commands, (*app).queryCommand) }

type queryFlags struct {
	given   []string
	batch   string
	explain bool
	do      []string
	adjust  []string
	by      []string
	versus  []string
	order   string
	limit   int
}

func (a *app) queryCommand() *cobra.Command {
	var f queryFlags
	cmd := &cobra.Command{
		Use:   "query MODEL {TARGET [--given CONDITION] | --batch FILE}",
		Short: "Ask for a probability, an aggregate or a distribution",
		Long: `Ask for count(TARGET AND given) / count(given). Both are SQL conditions over the table's own columns
and values. A TARGET may also be an aggregate (count, sum, avg, median, quantile_cont, min or max), or only a
column's name, which gives its distribution. --by answers for each group, and --versus compares two givens.`,
		Example: `  pipeline query airlines.bn "arr_delay > 60" --given "dep_delay > 120"
  pipeline query airlines.bn carrier --given "origin = 'JFK' AND month IN (6, 7)"
  pipeline query airlines.bn "arr_delay > 15" --given "carrier = 'EV' AND hour >= 18" --explain
  pipeline query airlines.bn "avg(arr_delay)" --by carrier,origin --limit 5
  pipeline query airlines.bn "avg(arr_delay)" --given "carrier = 'DL'" --versus "carrier = 'UA'"
  pipeline query airlines.bn "arr_delay > 15" --do hour=7 --versus hour=18 --adjust carrier,origin,month
  pipeline query asia.bn "dysp = 'yes'" --do smoke=no
  pipeline query airlines.bn --batch questions.csv --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(f.given) > 1:
				return errors.New("--given is repeated; write it once, and join the conditions with AND")
			case len(f.versus) > 1:
				return errors.New("--versus is repeated; it compares two sides, and --by lists more")
			case cmd.Flags().Changed("batch"):
				return cobra.ExactArgs(1)(cmd, args)
			case len(args) > 2:
				return errors.New("too many arguments; put each condition in quotes, as one argument")
			}
			return cobra.ExactArgs(2)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.query(cmd.Context(), args, f) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.given, "given", nil, "what is known, as a SQL `CONDITION`")
	flags.StringVar(&f.batch, "batch", "", "answer a CSV, Parquet or JSON Lines `FILE` with columns target and given (- for stdin)")
	flags.BoolVar(&f.explain, "explain", false, "show how much each condition moved the answer, and the premises behind it")
	flags.StringArrayVar(&f.do, "do", nil, "impose `COLUMN=VALUE` instead of observing it (repeatable)")
	flags.StringArrayVar(&f.adjust, "adjust", nil, "with --do, the `COLUMNS` that come before the imposed one and may move the target too")
	flags.StringArrayVar(&f.by, "by", nil, "answer for each group of these `COLUMNS` or expressions, with commas between")
	flags.StringArrayVar(&f.versus, "versus", nil, "compare the given with this other `CONDITION`, or an imposed value with another")
	flags.StringVar(&f.order, "order", "", "list groups or values in this `ORDER`: desc (highest first), asc or group")
	flags.IntVar(&f.limit, "limit", 0, "list only the first `N` groups or values")
	cmd.MarkFlagsMutuallyExclusive("batch", "given")
	cmd.MarkFlagsMutuallyExclusive("explain", "by")
	cmd.MarkFlagsMutuallyExclusive("explain", "versus")
	return cmd
}

func (a *app) query(ctx context.Context, args []string, f queryFlags) error {
	path, err := a.modelPath(ctx, args[0])
	if err != nil {
		return err
	}
	model, err := infer.Open(path)
	if err != nil {
		return err
	}
	defer model.Close()
	request := infer.Request{Do: f.do, Adjust: f.adjust, By: f.by, Order: f.order, Limit: f.limit}
	if len(f.versus) > 0 {
		request.Versus = f.versus[0]
	}
	if f.explain {
		request.Kind = infer.KindExplanation
	}
	if len(args) == 1 {
		return a.queryBatch(ctx, model, request, f.batch)
	}
	request.Target = args[1]
	if len(f.given) > 0 {
		request.Given = f.given[0]
	}
	result, err := model.Answer(ctx, request)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(result)
	}
	_, err = a.stdout.Write(answerText(request, result))
	return err
}

func (a *app) queryBatch(ctx context.Context, model *infer.Model, shared infer.Request, file string) error {
	if err := model.Check(shared); err != nil {
		return err
	}
	questions, err := batch.Open(ctx, file, a.stdin)
	if err != nil {
		return err
	}
	defer questions.Close()
	render := answerLine
	if a.json {
		a.printed, render = true, jsonLine
	}
	out := bufio.NewWriter(a.stdout)
	err = batch.Run(ctx, model, questions, shared, render, out)
	if failure := out.Flush(); failure != nil {
		return failure
	}
	return err
}

func jsonLine(_ infer.Request, value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}
