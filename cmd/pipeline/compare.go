package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/inspect"
	"github.com/tablebayes/tablebayes/stages/structure"
)

func init() { commands = append(commands, (*app).compareCommand) }

func (a *app) compareCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compare A B",
		Short: "Measure how two graphs differ",
		Long: `Measure how graph A differs from graph B. Each is a model, a run, a BIF file or a JSON graph.
Precision and recall take B as the truth. For two models or runs, it also lists the insights that came,
went or moved from A to B.`,
		Example: `  pipeline compare asia.bn fixtures/networks/asia.bif
  pipeline compare yesterday.bn today.bn --json`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			var paths [2]string
			var graphs [2]*arrowbn.Graph
			for i, name := range args {
				var err error
				if paths[i], err = a.modelPath(cmd.Context(), name); err != nil {
					return err
				}
				if graphs[i], err = artifacts.ReadGraph(paths[i]); err != nil {
					return err
				}
			}
			comparison, err := structure.Compare(graphs[0], graphs[1])
			if err != nil {
				return err
			}
			insights, err := inspect.CompareInsights(paths[0], paths[1])
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(struct {
					*structure.Comparison
					Insights *inspect.InsightDiff `json:"insights,omitempty"`
				}{comparison, insights})
			}
			_, err = io.WriteString(a.stdout, wordComparison(comparison)+wordInsightDiff(insights))
			return err
		},
	}
}

func wordComparison(c *structure.Comparison) string {
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "%-11s%s\n", label, fmt.Sprintf(format, args...))
	}
	line("variables", "%d", c.Variables)
	if len(c.OnlyInA)+len(c.OnlyInB) > 0 {
		line("", "only in A: %q; only in B: %q", c.OnlyInA, c.OnlyInB)
	}
	line("edges", "%d in A, %d in B", c.EdgesA, c.EdgesB)
	line("SHD", "%d", c.SHD)
	line("NHD", "%.4f", c.NHD)
	const agreement = "precision %.3f, recall %.3f, F1 %.3f"
	line("directed", agreement, c.Directed.Precision, c.Directed.Recall, c.Directed.F1)
	line("skeleton", agreement, c.Skeleton.Precision, c.Skeleton.Recall, c.Skeleton.F1)
	if len(c.Differences) > 0 {
		text.WriteString("\n")
	}
	labels := map[string]string{"only_in_a": "only in A", "only_in_b": "only in B", "reversed": "reversed", "compelled": "compelled"}
	for _, d := range c.Differences {
		remark := ""
		switch {
		case !d.InSHD:
			remark = " (either way is equivalent)"
		case d.Kind == "compelled":
			remark = " (in both, but reversible in one)"
		}
		line(labels[d.Kind], "%q -> %q%s", d.Parent, d.Child, remark)
	}
	return text.String()
}

func wordInsightDiff(d *inspect.InsightDiff) string {
	const shown = 5
	if d == nil {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\ninsights   from A to B, %d came, %d went and %d moved\n", len(d.Came), len(d.Went), len(d.Moved))
	for _, p := range d.Came[:min(shown, len(d.Came))] {
		fmt.Fprintf(&text, "came       #%d %s\n", p.Rank, p.TextNumeric)
	}
	for _, p := range d.Went[:min(shown, len(d.Went))] {
		fmt.Fprintf(&text, "went       #%d %s\n", p.Rank, p.TextNumeric)
	}
	for _, m := range d.Moved[:min(shown, len(d.Moved))] {
		fmt.Fprintf(&text, "moved from #%d %s\n        to #%d %s\n", m.A.Rank, m.A.TextNumeric, m.B.Rank, m.B.TextNumeric)
	}
	return text.String()
}
