package flags

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"
)

// Run runs a command that takes a connection string, until it ends or a signal stops it. A failure ends the process.
func Run(cmd *cli.Command) {
	cmd.ArgsUsage, cmd.Description = "[CONNECTION_STRING]", "The connection string may also be given as "+DatabaseVariable+"."
	cmd.HideHelpCommand, cmd.DisableSliceFlagSeparator = true, true
	// The default prints the help on stdout, where a client expects only messages.
	cmd.OnUsageError = func(_ context.Context, _ *cli.Command, err error, _ bool) error {
		return fmt.Errorf("%w; see --help", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := cmd.Run(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, cmd.Name+":", err)
		os.Exit(1)
	}
}
