// Command kwdb-mcp-console serves a debug console for kwdb-mcp-server, on loopback.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/ws"
)

// version is set by the linker.
var version = "dev"

type config struct {
	port                          int
	demo                          bool
	remote, databaseURI, adminURL string
	headers                       []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newCommand().Run(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, ws.ClientName+":", err)
		os.Exit(1)
	}
}

func newCommand() *cli.Command {
	var c config
	return &cli.Command{
		Name:                      ws.ClientName,
		Usage:                     "see what an assistant did, and why a statement was refused",
		ArgsUsage:                 "[CONNECTION_STRING]",
		Version:                   version,
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "port", Aliases: []string{"p"}, Value: 8090, Destination: &c.port, Usage: "loopback port to listen on; 0 takes a free one"},
			&cli.BoolFlag{Name: "demo", Destination: &c.demo, Usage: "serve a throw-away PostgreSQL with smart-meter data"},
			&cli.StringFlag{Name: "remote", Destination: &c.remote, Usage: "URL of a running server to look into"},
			&cli.StringSliceFlag{Name: "header", Destination: &c.headers, Usage: "'Name: value' to send to --remote"},
			&cli.StringFlag{Name: "admin-base-url", Destination: &c.adminURL, Usage: "KWDB's admin API, if not the database's host on port 8080"},
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			sources := cmd.NArg()
			for _, given := range []bool{c.demo, c.remote != ""} {
				if given {
					sources++
				}
			}
			if sources > 1 {
				return errors.New("give only one of --demo, --remote and a connection string, which needs quotes around it")
			}
			c.databaseURI = cmp.Or(cmd.Args().First(), os.Getenv("KWDB_MCP_DATABASE_URI"))
			return serve(ctx, c, cmd.Writer)
		},
	}
}
