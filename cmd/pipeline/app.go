package main

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// app holds what every command shares: the streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	log            *slog.Logger

	json        bool
	quiet       bool
	logFormat   string
	threads     int
	memoryLimit string
	memoryBytes int64

	started bool // the arguments were accepted, so a later error is not one of usage
	printed bool // JSON has gone to stdout, so an error object must not follow it
}

// commands is filled by each subcommand's file.
var commands []func(*app) *cobra.Command

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "pipeline",
		Short:         "Turn a table into a Bayesian network, and ask it probability questions",
		SilenceErrors: true,
		SilenceUsage:  true,
		Example: `  pipeline build --table airlines.parquet
  pipeline query airlines.bn "arr_delay > 60" --given "dep_delay > 120"`,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.start(cmd) },
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "show no progress")
	flags.StringVar(&a.logFormat, "log-format", "text", "progress and logs as text or json")
	flags.IntVar(&a.threads, "threads", 0, "threads to use (default: all cores)")
	flags.StringVar(&a.memoryLimit, "memory-limit", "", "memory to stay within, such as 2GB")
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	return root
}

func (a *app) start(cmd *cobra.Command) error {
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return err
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	if a.threads > 0 {
		runtime.GOMAXPROCS(a.threads)
	}
	a.log = slog.New(slog.NewTextHandler(a.stderr, nil))
	a.started = true
	return nil
}

// modelPath turns a MODEL argument into a local path.
func (a *app) modelPath(_ context.Context, model string) (string, error) { return model, nil }

// printJSON writes one value on one line.
func (a *app) printJSON(value any) error {
	a.printed = true
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func usageError(cmd *cobra.Command, err error) error {
	if cmd.Example == "" {
		return fault.Input("%w\nusage: %s", err, cmd.UseLine())
	}
	return fault.Input("%w\nusage: %s\nfor example:\n%s", err, cmd.UseLine(), cmd.Example)
}
