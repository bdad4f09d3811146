package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/lucario"
	"github.com/tablebayes/tablebayes/index"
	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func init() { commands = append(commands, (*app).lucarioCommand) }

func (a *app) lucarioCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lucario",
		Short: "Make a LUCARIO benchmark from a model, and grade methods on it",
		Example: `  pipeline lucario generate airlines.bn --out questions.jsonl
  pipeline lucario evaluate airlines.bn questions.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return fault.Input("lucario needs generate, evaluate or recall") },
	}
	cmd.AddCommand(a.generateCommand(), a.evaluateCommand(), a.recallCommand())
	return cmd
}

// benchTools is what a lucario command works with. All but the model are empty unless an LLM was named.
type benchTools struct {
	model    *infer.Model
	llmName  string
	llm      ask.LLM
	embedder index.Embedder
}

// withBenchTools gives a command the LLM's flags, and runs it on the model that its first argument names.
func (a *app) withBenchTools(cmd *cobra.Command, run func(tools benchTools, args []string) error) *cobra.Command {
	var endpoint llm.Options
	addLLMFlags(cmd.Flags(), &endpoint)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var tools benchTools
		if endpoint.Named() {
			client, err := llm.New(endpoint)
			if err != nil {
				return err
			}
			tools.llmName, tools.llm, tools.embedder = client.Name(), client, client
			defer client.LogUsage(a.log)
		}
		model, err := a.openModel(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		tools.model = model
		return run(tools, args[1:])
	}
	return cmd
}

func (a *app) generateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "generate MODEL",
		Short:   "Write questions of five types in four wordings, with exact answers",
		Example: "  pipeline lucario generate airlines.bn --questions 157 --seed 1 --out questions.jsonl",
		Args:    cobra.ExactArgs(1),
	}
	questions := cmd.Flags().Int("questions", 157, "how many, each in four wordings")
	seed := cmd.Flags().Uint64("seed", 0, "settles the questions")
	out := cmd.Flags().String("out", "", "the JSON Lines file to write (default: stdout)")
	return a.withBenchTools(cmd, func(tools benchTools, _ []string) error {
		items, err := lucario.Generate(cmd.Context(), tools.model, *questions, *seed, tools.llm)
		if err != nil {
			return err
		}
		write := func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			for _, item := range items {
				if err := encoder.Encode(item); err != nil {
					return err
				}
			}
			return nil
		}
		if *out == "" || *out == "-" {
			return write(a.stdout)
		}
		if err := atomicfile.Write(*out, func(f *os.File) error { return write(f) }); err != nil {
			return err
		}
		return a.print(map[string]any{"out": *out, "questions": *questions, "items": len(items)},
			"Wrote %d questions, each in four wordings, to %s.\n", *questions, *out)
	})
}

func (a *app) evaluateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evaluate MODEL QUESTIONS.jsonl",
		Short: "Grade Auto-BN and the paper's baselines",
		Example: `  pipeline lucario evaluate airlines.bn questions.jsonl
  pipeline lucario evaluate airlines.bn questions.jsonl --methods auto-bn-llm,nl2sql --llm-model gpt-4o --out predictions.jsonl`,
		Args: cobra.ExactArgs(2),
	}
	var o lucario.Options
	cmd.Flags().StringSliceVar(&o.Methods, "methods", nil, "some of "+strings.Join(lucario.Methods, ", ")+" (default: all that can run)")
	cmd.Flags().StringVar(&o.Journal, "out", "", "a JSON Lines file of predictions, from which a rerun resumes")
	cmd.Flags().IntVar(&o.ContextTokens, "context-tokens", 16384, "most tokens of rows or premises in a prompt")
	cmd.Flags().Uint64Var(&o.Seed, "seed", 0, "settles the random method and the sampled rows")
	return a.withBenchTools(cmd, func(tools benchTools, args []string) error {
		items, err := lucario.ReadItems(args[0])
		if err != nil {
			return err
		}
		o.LLM, o.LLMName, o.Embedder, o.Progress = tools.llm, tools.llmName, tools.embedder, a.progress.Step
		metrics, err := lucario.Evaluate(cmd.Context(), tools.model, items, o)
		a.progress.Done()
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(map[string]any{"llm": o.LLMName, "scores": metrics})
		}
		w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(w, "method\tquestions\tn\tacc 0.02\tacc 0.05\tMAE\tRMSE\terror rate")
		for _, s := range metrics {
			if s.Headline {
				s.Group += " *"
			}
			fmt.Fprintf(w, "%s\t%s\t%d\t%.1f%%\t%.1f%%\t%.3f\t%.3f\t%.1f%%\n", s.Method, s.Group, s.Questions, 100*s.Acc02, 100*s.Acc05, s.MAE, s.RMSE, 100*s.ErrorRate)
		}
		fmt.Fprintln(w, "* the group that the paper reports")
		return w.Flush()
	})
}

func (a *app) recallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "recall MODEL QUESTIONS.jsonl",
		Short:   "Measure how many relevant premises each retriever finds in its top 40",
		Example: "  pipeline lucario recall airlines.bn questions.jsonl --llm-url http://localhost:11434/v1",
		Args:    cobra.ExactArgs(2),
	}
	return a.withBenchTools(cmd, func(tools benchTools, args []string) error {
		items, err := lucario.ReadItems(args[0])
		if err != nil {
			return err
		}
		recalls, err := lucario.MeasureRecall(cmd.Context(), tools.model, items, tools.embedder)
		if err != nil {
			return err
		} else if a.json {
			return a.printJSON(map[string]any{"retrievers": recalls})
		}
		w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(w, "retriever\tall\texact\tshifted\tcertain\tnatural")
		for _, r := range recalls {
			by := r.Wordings
			fmt.Fprintf(w, "%s\t%.3f\t%.3f\t%.3f\t%.3f\t%.3f\n", r.Mode, by["all"], by["exact"], by["shifted"], by["certain"], by["natural"])
		}
		return w.Flush()
	})
}
