// Pipeline turns a raw table into a Bayesian network, and answers probability questions from it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Once the first signal has asked for a clean stop, a second one kills the process.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run executes one command line and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if a.progress != nil {
		a.progress.Done()
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	} else if !a.started {
		err = usageError(cmd, err)
	}
	code, message := exitCode(err), fault.HideSecrets(fault.Spell(err, fault.Flag))
	if a.logFormat == "json" && a.log != nil {
		a.log.Error(message, "exit_code", code)
	} else {
		fmt.Fprintln(stderr, "pipeline:", message)
	}
	if a.json && !a.printed {
		_ = a.printJSON(map[string]any{"error": message, "exit_code": code}) // already failing
	}
	return code
}

func exitCode(err error) int {
	switch {
	case errors.Is(err, arrowbn.ErrNoAnswer):
		return 4
	case errors.Is(err, arrowbn.ErrGate):
		return 3
	case errors.Is(err, arrowbn.ErrInput):
		return 2
	default:
		return 1
	}
}
