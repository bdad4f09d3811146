package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/serve"
	"github.com/tablebayes/tablebayes/internal/fault"
)

func init() { commands = append(commands, (*app).serveCommand) }

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve MODEL",
		Short: "Serve a model's page and its HTTP API",
		Long: `Serve a model's page, and its HTTP API under /v1/, read-only, until interrupted. New runs are picked up as
they are published. Every request but /healthz needs the token in the printed address. It is new at each start,
unless TABLEBAYES_TOKEN sets it.`,
		Example: "  pipeline serve airlines.bn --listen 127.0.0.1:8080",
		Args:    cobra.ExactArgs(1),
	}
	address := cmd.Flags().String("listen", "127.0.0.1:8471", "the address to listen on; port 0 picks a free one")
	noToken := cmd.Flags().Bool("no-token", false, "let anyone who can reach the address read the model")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := serve.New(cmd.Context(), func(ctx context.Context) (string, error) { return a.modelPath(ctx, args[0]) })
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return fault.Input("%w; choose another address with --listen", err)
		}
		token, page := "", "http://"+listener.Addr().String()+"/"
		if *noToken {
			a.log.Warn("anyone who can reach this address can read the model")
		} else {
			token = cmp.Or(strings.TrimSpace(os.Getenv("TABLEBAYES_TOKEN")), rand.Text())
			page += "?token=" + url.QueryEscape(token)
		}
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			a.log.Warn("requests and answers cross the network unencrypted; put a proxy with TLS in front")
		}
		if a.json {
			err = a.printJSON(map[string]string{"url": page})
		} else {
			_, err = fmt.Fprintf(a.stdout, "Serving %s at %s\n", args[0], page)
		}
		if err != nil {
			return err
		}
		return server.Serve(cmd.Context(), listener, token)
	}
	return cmd
}
