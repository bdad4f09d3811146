package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/export"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/rowfile"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func init() { commands = append(commands, (*app).sampleCommand) }

type sampleFlags struct {
	rows  int64
	given []string
	seed  uint64
	out   string
}

func (a *app) sampleCommand() *cobra.Command {
	var f sampleFlags
	cmd := &cobra.Command{
		Use:   "sample MODEL [--rows N] [--given CONDITION] [--out FILE]",
		Short: "Draw synthetic rows from a model",
		Long: `Draw rows from the network, in the source's types. The extension of --out picks the format: .parquet,
.arrow, .arrows, .csv or .jsonl. Without --out the rows go to stdout as CSV, or with --json as JSON Lines.`,
		Example: `  pipeline sample airlines.bn --rows 100000 --out synthetic.parquet
  pipeline sample airlines.bn --rows 5 --given "dep_delay > 120 AND origin = 'JFK'" --seed 7`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(f.given) > 1:
				return errors.New("--given is repeated; write it once, and join the conditions with AND")
			case f.rows < 0:
				return errors.New("--rows cannot be negative")
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.sample(cmd.Context(), args[0], f) },
	}
	flags := cmd.Flags()
	flags.Int64Var(&f.rows, "rows", 10, "how many rows to draw")
	flags.StringArrayVar(&f.given, "given", nil, "a SQL `CONDITION` that every row meets")
	flags.Uint64Var(&f.seed, "seed", 1, "the same seed gives the same rows")
	flags.StringVar(&f.out, "out", "", "the `FILE` to write (default: stdout)")
	return cmd
}

func (a *app) sample(ctx context.Context, model string, f sampleFlags) error {
	path, err := a.modelPath(ctx, model)
	if err != nil {
		return err
	}
	opened, err := infer.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	sampler, err := opened.Sampler(append(f.given, "")[0], f.seed)
	if err != nil {
		return err
	}
	rows := export.Rows{Network: opened.Network(), Sampler: sampler, Count: f.rows}
	if f.out == "" || f.out == "-" {
		if a.json {
			return rows.Write(ctx, rowfile.JSON, a.stdout)
		}
		return rows.Write(ctx, rowfile.CSV, a.stdout)
	}
	format, err := rowfile.FormatOf(f.out)
	if err != nil {
		return err
	}
	inputs := atomicfile.Inputs{Paths: []string{path}}
	if err := inputs.Write(f.out, func(w *os.File) error { return rows.Write(ctx, format, w) }); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"path": f.out, "rows": f.rows})
	}
	a.log.Info("wrote synthetic rows", "path", f.out, "rows", f.rows)
	return nil
}
