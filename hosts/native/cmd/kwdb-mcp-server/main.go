// Command kwdb-mcp-server is an MCP server for KWDB.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/internal/flags"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// version is set by the linker.
var version = "dev"

func main() {
	// With SIGPIPE handled, a client that closes stdout gets a clean stop, and --demo is removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newCommand().Run(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, mcpserver.Name+":", err)
		os.Exit(1)
	}
}

func newCommand() *cli.Command {
	c := newConfig()
	return &cli.Command{
		Name:                      mcpserver.Name,
		Usage:                     "explore, query, change and diagnose KWDB from any MCP client",
		ArgsUsage:                 "[CONNECTION_STRING]",
		Description:               "The connection string may also be given as " + flags.DatabaseVariable + ".",
		Version:                   version,
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		Flags:                     c.flags(),
		Commands:                  []*cli.Command{classifyCommand(c), doctorCommand(c)},
		// The default prints the help on stdout, where a client expects only messages.
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			return fmt.Errorf("%w; see --help", err)
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if err := c.finish(cmd); err != nil {
				return err
			}
			return serve(ctx, c)
		},
	}
}
