package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/stages/ask"
)

func init() { commands = append(commands, (*app).askCommand) }

func (a *app) askCommand() *cobra.Command {
	var endpoint llm.Options
	var options ask.Options
	cmd := &cobra.Command{
		Use:   "ask MODEL QUESTION",
		Short: "Answer a probability question put in English",
		Long: `Ask reads a question in English, shows the formal question that it took it for, and answers that.
The built-in translator needs no LLM, and exits 4 naming any part that it cannot read.
With --llm-model or --llm-url an LLM translates instead. The number always comes from the model.`,
		Example: `  pipeline ask airlines.bn "How likely is a United flight from Newark to arrive more than 15 minutes late?"
  pipeline ask airlines.bn "What share of JetBlue flights leave from JFK?" --json
  pipeline ask airlines.bn "Do Delta's evening flights tend to land late?" --llm-model gpt-4o`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if endpoint.Named() {
				client, err := llm.New(endpoint)
				if err != nil {
					return err
				}
				options.LLM = client
				defer client.LogUsage(a.log)
			} else if options.Wording {
				return fault.Input("--llm-wording needs an LLM; name one with --llm-model or --llm-url")
			}
			model, err := a.openModel(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			defer model.Close()
			result, err := ask.New(model, options).Ask(cmd.Context(), strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			return a.printAsked(result)
		},
	}
	addLLMFlags(cmd.Flags(), &endpoint)
	cmd.Flags().BoolVar(&options.Wording, "llm-wording", false, "let the LLM word the answer too; its numbers are checked")
	return cmd
}

func (a *app) printAsked(result *ask.Result) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Read as %s\n%s\n", ask.Notation(result.Question), result.Answer)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, state := range result.Distribution {
		fmt.Fprintf(table, "  %s\t%.4f\n", state.State, state.Probability)
	}
	_ = table.Flush() // a Builder cannot fail
	for _, warning := range result.Warnings {
		fmt.Fprintf(&text, "warning: %s\n", warning.Message)
	}
	return a.print(result, "%s", text.String())
}
