package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math"
	"runtime"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/progress"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// app holds what every command shares: the streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	log            *slog.Logger
	progress       *progress.Display

	json        bool
	quiet       bool
	logFormat   string
	threads     int
	memoryLimit string
	memoryBytes int64 // DuckDB's share of the limit, or zero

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
	a.started = true
	if a.logFormat != "text" && a.logFormat != "json" {
		return fault.Input("--log-format is %q; the choices are text and json", a.logFormat)
	}
	a.progress = progress.New(a.stderr, a.logFormat == "json", a.quiet)
	a.log = a.progress.Log
	slog.SetDefault(a.log)
	if err := guardOutputs(cmd); err != nil {
		return err
	}
	return a.limitResources()
}

// limitResources applies --threads and --memory-limit to Go. Each command hands them on to DuckDB.
func (a *app) limitResources() error {
	if a.threads < 0 {
		return fault.Input("--threads is %d; it must be 1 or more", a.threads)
	}
	if a.threads > 0 {
		runtime.GOMAXPROCS(a.threads)
	}
	if a.memoryLimit == "" {
		return nil
	}
	bytes, err := humanize.ParseBytes(a.memoryLimit)
	if err != nil || bytes < leastMemory || bytes > math.MaxInt64 {
		return fault.Input("--memory-limit is %q; give a size of at least 128MB, such as 2GB", a.memoryLimit)
	}
	// DuckDB's memory is outside Go's heap, so each gets half.
	a.memoryBytes = int64(bytes / 2)
	debug.SetMemoryLimit(a.memoryBytes)
	return nil
}

// leastMemory is about what DuckDB and the program need before they read a row.
const leastMemory = 128_000_000

// printJSON writes one value on one line.
func (a *app) printJSON(value any) error {
	a.printed = true
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// print writes a command's result: the value with --json, and otherwise the text.
func (a *app) print(value any, format string, args ...any) error {
	if a.json {
		return a.printJSON(value)
	}
	_, err := fmt.Fprintf(a.stdout, format, args...)
	return err
}

// openModel opens a model, on disk or in an object store, for questions.
func (a *app) openModel(ctx context.Context, name string) (*infer.Model, error) {
	path, err := a.modelPath(ctx, name)
	if err != nil {
		return nil, err
	}
	return infer.Open(path)
}

func usageError(cmd *cobra.Command, err error) error {
	if cmd.Example == "" {
		return fault.Input("%w\nusage: %s", err, cmd.UseLine())
	}
	return fault.Input("%w\nusage: %s\nfor example:\n%s", err, cmd.UseLine(), cmd.Example)
}
