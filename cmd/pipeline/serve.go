package main

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/serve"
	"github.com/tablebayes/tablebayes/internal/fault"
)

func init() { commands = append(commands, (*app).serveCommand) }

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve MODEL",
		Short:   "Show a model's report with a live question panel",
		Long:    "Serve a model's page, read-only and with no sign-in, until interrupted. New runs are picked up as they are published.",
		Example: "  pipeline serve airlines.bn --listen 127.0.0.1:8080",
		Args:    cobra.ExactArgs(1),
	}
	address := cmd.Flags().String("listen", "127.0.0.1:8471", "the address to listen on; port 0 picks a free one")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := serve.New(cmd.Context(), func(ctx context.Context) (string, error) { return a.modelPath(ctx, args[0]) })
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return fault.Input("%w; choose another address with --listen", err)
		}
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			a.log.Warn("anyone who can reach this address can read the model")
		}
		url := "http://" + listener.Addr().String() + "/"
		if a.json {
			err = a.printJSON(map[string]string{"url": url})
		} else {
			_, err = fmt.Fprintf(a.stdout, "Serving %s at %s\n", args[0], url)
		}
		if err != nil {
			return err
		}
		return server.Serve(cmd.Context(), listener)
	}
	return cmd
}
