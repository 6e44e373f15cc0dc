// Command kwdb-mcp-console serves a debug console for kwdb-mcp-server, on loopback.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/internal/flags"
	"kwdb-mcp-server/hosts/wasm"
	"kwdb-mcp-server/hosts/ws"
)

// version is set by the linker.
var version = "dev"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newCommand(wasm.Embedded).Run(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, ws.ClientName+":", err)
		os.Exit(1)
	}
}

// newCommand takes the source of the core's WebAssembly module.
func newCommand(module func() ([]byte, error)) *cli.Command {
	c := newConfig()
	return &cli.Command{
		Name:                      ws.ClientName,
		Usage:                     "see what an assistant did, and why a statement was refused",
		ArgsUsage:                 "[CONNECTION_STRING]",
		Description:               "The connection string may also be given as " + flags.DatabaseVariable + ".",
		Version:                   version,
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		Flags:                     c.flags(),
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			return fmt.Errorf("%w; see --help", err)
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if err := c.finish(cmd); err != nil {
				return err
			}
			core, err := module()
			if err != nil {
				return err
			}
			return serve(ctx, c, core, cmd.Writer)
		},
	}
}
