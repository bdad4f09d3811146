package main

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/export"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
)

func init() { commands = append(commands, (*app).exportCommand) }

func (a *app) exportCommand() *cobra.Command {
	var (
		o   export.Options
		out string
	)
	cmd := &cobra.Command{
		Use:   "export MODEL --format FORMAT [--out FILE]",
		Short: "Write a model for other programs",
		Long: `Write a model as a network (bif, xmlbif, json), a graph (dot, svg), a ProbLog program, or plain SQL that
scores rows. MODEL may also be a BIF file, or a JSON graph where the format needs no probabilities.`,
		Example: `  pipeline export airlines.bn --format bif --out airlines.bif
  pipeline export airlines.bn --format dot | dot -Tpng > airlines.png
  pipeline export airlines.bn --format sql --target "arr_delay > 15" --given-columns carrier,hour --from flights`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.export(cmd.Context(), args[0], out, o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Format, "format", "", strings.Join(export.Formats(), ", ")+" (default: by the extension of --out)")
	flags.StringVar(&out, "out", "", "the `FILE` to write (default: stdout)")
	flags.StringVar(&o.SQL.Target, "target", "", "for sql: the `CONDITION` whose probability is scored")
	flags.StringSliceVar(&o.SQL.Given, "given-columns", nil, "for sql: the `COLUMNS` that each row supplies")
	flags.StringVar(&o.SQL.Dialect, "dialect", "", "for sql: duckdb (the default) or spark")
	flags.StringVar(&o.SQL.From, "from", "", "for sql: the `TABLE` to score, as written after FROM (default: input)")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(export.Formats(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *app) export(ctx context.Context, model, out string, o export.Options) error {
	if err := o.Settle(out); err != nil {
		return err
	}
	path, err := a.modelPath(ctx, model)
	if err != nil {
		return err
	}
	subject, err := export.Open(path)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return export.Write(ctx, w, subject, o) }
	switch {
	case out != "" && out != "-":
		inputs := atomicfile.Inputs{Paths: []string{path}}
		if err := inputs.Write(out, func(w *os.File) error { return write(w) }); err != nil || !a.json {
			return err
		}
		return a.printJSON(map[string]string{"format": o.Format, "path": out})
	case a.json && o.Format != "json":
		var text strings.Builder
		if err := write(&text); err != nil {
			return err
		}
		return a.printJSON(map[string]string{"format": o.Format, "text": text.String()})
	}
	return write(a.stdout)
}
