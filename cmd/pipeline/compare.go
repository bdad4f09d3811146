package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/graphfile"
	"github.com/tablebayes/tablebayes/stages/structure"
)

func init() { commands = append(commands, (*app).compareCommand) }

func (a *app) compareCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compare A B",
		Short: "Measure how two graphs differ",
		Long: `Measure how graph A differs from graph B. Each is a model, a run, a BIF file or a JSON graph.
Precision and recall take B as the truth.`,
		Example: `  pipeline compare asia.bn fixtures/networks/asia.bif
  pipeline compare today.bn yesterday.bn --json`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			first, err := a.readGraph(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			second, err := a.readGraph(cmd.Context(), args[1])
			if err != nil {
				return err
			}
			comparison, err := structure.Compare(first, second)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(comparison)
			}
			_, err = io.WriteString(a.stdout, wordComparison(comparison))
			return err
		},
	}
}

func (a *app) readGraph(ctx context.Context, name string) (*arrowbn.Graph, error) {
	path, err := a.modelPath(ctx, name)
	if err != nil {
		return nil, err
	}
	return graphfile.Read(path)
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
