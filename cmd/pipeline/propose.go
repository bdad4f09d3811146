package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/internal/atomicfile"
	"github.com/tablebayes/tablebayes/pipeline"
)

func init() { commands = append(commands, (*app).proposeCommand) }

func (a *app) proposeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "propose --metadata FILE.csv",
		Short: "Ask an LLM for a graph, from the variables' descriptions alone",
		Long:  "Run PromptBN with no data, and write a JSON graph that build --init, compare and export read.",
		Example: `  pipeline propose --metadata asia.metadata.csv --llm-model gpt-4o --out asia.json
  pipeline compare asia.json asia.bif`,
		Args: cobra.NoArgs,
	}
	config := a.jobFlags(cmd, metadataFlag, proposalFlags, llmFlags)
	out := cmd.Flags().String("out", "", "the file to write (default: stdout)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := config()
		if err != nil {
			return err
		}
		inputs := atomicfile.Inputs{Paths: []string{c.Metadata}}
		if err := inputs.Check(*out); err != nil {
			return err
		}
		graph, err := pipeline.Propose(cmd.Context(), c)
		if err != nil {
			return err
		}
		text, err := json.MarshalIndent(graph, "", "  ")
		if err != nil {
			return err
		}
		if *out == "" || *out == "-" {
			return a.print(graph, "%s\n", text)
		}
		err = atomicfile.Write(*out, func(file *os.File) error {
			_, err := fmt.Fprintf(file, "%s\n", text)
			return err
		})
		if err != nil {
			return err
		}
		return a.print(graph, "Wrote %d edges among %d variables to %s.\n", len(graph.Edges), len(graph.Variables), *out)
	}
	return cmd
}
