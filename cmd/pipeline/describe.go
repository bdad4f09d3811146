package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/llm"
	"github.com/tablebayes/tablebayes/internal/textutil"
	"github.com/tablebayes/tablebayes/stages/ask"
)

func init() { commands = append(commands, (*app).describeCommand) }

func (a *app) describeCommand() *cobra.Command {
	var endpoint llm.Options
	cmd := &cobra.Command{
		Use:   "describe MODEL",
		Short: "Have an LLM draft the job file that teaches a table's words",
		Long: `Describe has an LLM draft a job file's subject, descriptions, synonyms, labels and terms, for you to review.
Build with that file, and ask knows those words with no LLM. What does not fit the model is dropped, with a note.
The LLM sees the columns' names, ranges and commonest values, and no rows.`,
		Example: `  pipeline describe airlines.bn --llm-model gpt-4o --out words.yaml
  pipeline build --table airlines.parquet --config words.yaml`,
		Args: cobra.ExactArgs(1),
	}
	addLLMFlags(cmd.Flags(), &endpoint)
	out := cmd.Flags().String("out", "", "the file to write, which must be new (default: stdout)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !endpoint.Named() {
			return fault.Input("describe needs an LLM; name one with --llm-model or --llm-url")
		}
		toFile := *out != "" && *out != "-"
		if _, err := os.Stat(*out); toFile && err == nil {
			return fault.Input("%s exists, and a draft must not replace a file that you have reviewed; name a new one", *out)
		}
		client, err := llm.New(endpoint)
		if err != nil {
			return err
		}
		defer client.LogUsage(a.log)
		model, err := a.openModel(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		draft, err := ask.Describe(cmd.Context(), model, client)
		if err != nil {
			return err
		}
		text, err := draftText(draft)
		if err != nil {
			return err
		}
		if !toFile {
			return a.print(draft, "%s", text)
		}
		err = atomicfile.Write(*out, func(file *os.File) error {
			_, err := file.Write(text)
			return err
		})
		if err != nil {
			return err
		}
		return a.print(draft, "Wrote %s (columns: %d, terms: %d, notes: %d). Review it, and build with --config.\n",
			*out, len(draft.Columns), len(draft.Terms), len(draft.Notes))
	}
	return cmd
}

// draftText writes a draft as a job file, with its notes as comments.
func draftText(draft *ask.Draft) ([]byte, error) {
	var text bytes.Buffer
	text.WriteString("# An LLM drafted this file. Review it: a wrong label or term gives a wrong answer.\n")
	for _, note := range draft.Notes {
		fmt.Fprintf(&text, "# Note: %s\n", textutil.OneLine(note))
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(draft), encoder.Close())
	return text.Bytes(), err
}
