package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/ask"
	"github.com/tablebayes/tablebayes/stages/infer"
)

func init() { commands = append(commands, (*app).askCommand) }

func (a *app) askCommand() *cobra.Command {
	var endpoint llm.Options
	var options ask.Options
	cmd := &cobra.Command{
		Use:   "ask MODEL QUESTION",
		Short: "Answer a question put in English",
		Long: `Ask reads a question in English, shows the formal question that it took it for, and answers that.
It may ask for a probability, a count, an average, groups, a ranking, a comparison, why, or what if.
The built-in translator needs no LLM. It exits 4, naming any part that it cannot read, or the two
likeliest readings if neither is clearly the better.
With --llm-model or --llm-url an LLM translates instead. The number always comes from the model.`,
		Example: `  pipeline ask airlines.bn "How likely is a United flight from Newark to arrive more than 15 minutes late?"
  pipeline ask airlines.bn "average arrival delay by airline"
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
			if tie := (*ask.Tie)(nil); errors.As(err, &tie) {
				tie.Model = args[0]
			}
			if err != nil {
				return err
			}
			return a.printAsked(result)
		},
	}
	addLLMFlags(cmd.Flags(), &endpoint)
	cmd.Flags().BoolVar(&options.Wording, "llm-wording", false, "let the LLM word the answer too; its numbers are checked")
	cmd.Flags().BoolVar(&options.Explain, "explain", false, "show how much each condition moved a probability, and the premises behind it")
	return cmd
}

func (a *app) printAsked(result *ask.Result) error {
	var text bytes.Buffer
	fmt.Fprintf(&text, "Read as %s\n", textutil.OneLine(result.Reading()))
	if len(result.PassedOver) > 0 {
		fmt.Fprintf(&text, "Passed over: %s\n", textutil.OneLine(strings.Join(result.PassedOver, ", ")))
	}
	fmt.Fprintln(&text, textutil.OneLine(result.Answer))
	switch answered := result.Answered.(type) {
	case *infer.Answer, *infer.Aggregate:
		for _, warning := range result.Warnings {
			fmt.Fprintf(&text, "warning (%s): %s\n", warning.Code, textutil.OneLine(warning.Message))
		}
	case *infer.Why:
		text.Write(withoutHeading(whyText(answered, false)))
	default:
		text.Write(withoutHeading(answerText(result.Request, answered)))
	}
	return a.print(result, "%s", text.String())
}

// withoutHeading drops the line that repeats the question.
func withoutHeading(text []byte) []byte {
	_, rest, _ := bytes.Cut(text, []byte("\n"))
	return rest
}
