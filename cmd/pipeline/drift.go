package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/pipeline"
)

func init() { commands = append(commands, (*app).driftCommand) }

func (a *app) driftCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift MODEL --table TABLE",
		Short: "Compare a new table with a model",
		Long: `Say, for each variable, whether its distribution has shifted and whether its ties to its neighbours
have changed, and check the number of rows, duplicates, NULLs, ranges and the schema. Exit 3 if any fails.
With --calibrate, learn the limits from past partitions instead, and print them for the job file.`,
		Example: "  pipeline drift trips.bn --table today.parquet --ignore pickup_date --threshold 0.25\n" +
			"  pipeline drift trips.bn --calibrate 'days/*.parquet' >> job.yaml",
		Args: cobra.ExactArgs(1),
	}
	config := a.jobFlags(cmd, tableFlags, driftFlags)
	past := cmd.Flags().String("calibrate", "", "learn the limits from these past partitions, a glob or a folder, and print them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := config()
		if err != nil {
			return err
		}
		path, err := a.modelPath(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if *past != "" {
			c.Table = *past
			return a.calibrate(cmd.Context(), path, c)
		}
		report, err := pipeline.Drift(cmd.Context(), path, c)
		if err != nil {
			return err
		}
		a.progress.Done()
		if err := a.printDrift(report); err != nil {
			return err
		}
		return report.Err()
	}
	return cmd
}

func (a *app) calibrate(ctx context.Context, model string, c pipeline.Config) error {
	options, err := pipeline.Calibrate(ctx, model, c)
	if err != nil {
		return err
	}
	a.progress.Done()
	section := map[string]*pipeline.DriftOptions{"drift": options}
	if a.json {
		return a.printJSON(section)
	}
	encoder := yaml.NewEncoder(a.stdout)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(section), encoder.Close())
}

func (a *app) printDrift(r *pipeline.DriftReport) error {
	if a.json {
		return a.printJSON(r)
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, check := range r.FailedChecks {
		fmt.Fprintf(w, "Failed: %s.\n", textutil.OneLine(check.Message))
	}
	fmt.Fprintln(w, "variable\tshift\tchange\tfinding")
	for _, v := range r.Variables {
		var findings []string
		if v.Shifted {
			findings = append(findings, "distribution shifted")
		}
		if len(v.ChangedWith) > 0 {
			findings = append(findings, "relationship changed with "+strings.Join(v.ChangedWith, ", "))
		}
		if v.NewRows > 0 {
			findings = append(findings, fmt.Sprintf("new values in %s of the rows: %s", humanize.Comma(v.NewRows), strings.Join(v.NewValues, ", ")))
		}
		fmt.Fprintf(w, "%s\t%.3f\t%.3f\t%s\n", v.Name, v.Shift, v.Change, strings.Join(findings, "; "))
	}
	if r.ComparedRows < r.Rows {
		fmt.Fprintf(w, "Only %s of the %s rows were compared in full; the rest hold a value that has no state.\n", humanize.Comma(r.ComparedRows), humanize.Comma(r.Rows))
	}
	for _, change := range r.SchemaChanges {
		fmt.Fprintf(w, "Schema: %s.\n", change)
	}
	for _, name := range r.NewColumns {
		fmt.Fprintf(w, "Schema: column %q is new.\n", name)
	}
	for _, name := range r.NoLongerConstant {
		fmt.Fprintf(w, "Column %q was skipped as constant, and now holds another value.\n", name)
	}
	if len(r.Drifted) == 0 {
		fmt.Fprintf(w, "No drift past %v in %s %s.\n", r.Threshold, humanize.Comma(r.Rows), english.PluralWord(int(r.Rows), "row", ""))
	}
	// Chance alone gives a variable of a dozen states a distance of up to about this over the rows.
	const noise = 40
	if len(r.Drifted) == 0 && r.Threshold > 0 && noise/float64(r.Rows) > r.Threshold {
		fmt.Fprintln(w, "So few rows can show only a much larger change than that.")
	}
	return w.Flush()
}
