package main

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/internal/llm"
)

func init() { commands = append(commands, (*app).searchCommand) }

func (a *app) searchCommand() *cobra.Command {
	var (
		q        index.Query
		endpoint llm.Options
		natural  bool
	)
	cmd := &cobra.Command{
		Use:   "search MODEL TEXT",
		Short: "Find premises and insights",
		Example: `  pipeline search airlines.bn "very high departure delay" --kind insight
  pipeline search airlines.bn "late flights" --mode hybrid --target arr_delay --llm-url http://localhost:11434/v1`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := a.modelPath(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			x, err := index.Open(path)
			if err != nil {
				return err
			}
			defer x.Close()
			q.Text = strings.Join(args[1:], " ")
			if endpoint.Named() {
				if q.Embedder, err = llm.New(endpoint); err != nil {
					return err
				}
			}
			hits, err := x.Search(cmd.Context(), q)
			if err != nil {
				return err
			}
			return a.printHits(hits, natural)
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&q.Mode), "mode", "bm25", "bm25, vector or hybrid")
	flags.StringVar(&q.Target, "target", "", "only those about this variable")
	flags.StringVar((*string)(&q.Kind), "kind", "", "only this kind: premise or insight")
	flags.IntVar(&q.Limit, "limit", 10, "most to show")
	flags.BoolVar(&natural, "natural", false, "show the wording without numbers")
	addLLMFlags(flags, &endpoint)
	return cmd
}

func (a *app) printHits(hits []index.Hit, natural bool) error {
	if len(hits) == 0 {
		a.log.Info("nothing matches")
	}
	for _, hit := range hits {
		text := hit.TextNumeric
		if natural {
			text = hit.TextNatural
		}
		if hit.Kind == index.Premise && hit.Support > 0 {
			text += " [" + humanize.Comma(hit.Support) + " rows]"
		}
		if err := a.print(hit, "%-7s %s\n", hit.ID, text); err != nil {
			return err
		}
	}
	return nil
}
