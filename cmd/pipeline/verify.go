package main

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/lake"
)

func init() { commands = append(commands, (*app).verifyCommand) }

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify MODEL",
		Short: "Check that a model's files are whole",
		Long: `Check every file of a model's current run, or of one run, against its SHA-256, and read each part.
A damaged run exits 2, naming every file at fault. A model in an object store is downloaded afresh.`,
		Example: "  pipeline verify airlines.bn",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			path := args[0]
			if lake.IsURL(path) {
				if path, err = lake.FetchAgain(cmd.Context(), path); err != nil {
					return err
				}
			}
			run, err := artifacts.Open(path)
			if err != nil {
				return err
			}
			defer run.Close()
			if err := run.Verify(cmd.Context()); err != nil {
				return err
			}
			return a.printVerified(lake.Name(args[0]), run.Manifest())
		},
	}
}

func (a *app) printVerified(model string, m artifacts.Manifest) error {
	var bytes int64
	for _, sum := range m.Checksums {
		bytes += sum.Size
	}
	result := map[string]any{"model": model, "run_id": m.RunID, "ok": true, "files": len(m.Checksums), "bytes": bytes}
	return a.print(result, "%s is whole: the %d files of run %s (%s) match their checksums.\n",
		model, len(m.Checksums), m.RunID, humanize.Bytes(uint64(bytes)))
}
