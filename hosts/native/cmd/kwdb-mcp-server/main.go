// Command kwdb-mcp-server is an MCP server for KWDB.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/internal/flags"
	"kwdb-mcp-server/hosts/native/internal/doctor"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// version may be replaced by the linker.
var version = mcpserver.Version

func main() {
	// With SIGPIPE handled, a client that closes stdout gets a clean stop, and --demo is removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	c := newConfig()
	flags.Run(&cli.Command{
		Name:     "kwdb-mcp-server",
		Usage:    "explore, query, change and diagnose KWDB from any MCP client",
		Version:  version,
		Flags:    c.flags(),
		Commands: []*cli.Command{classifyCommand(c), doctorCommand(c)},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if err := c.finish(cmd); err != nil {
				return err
			}
			return serve(ctx, c)
		},
	})
}

func doctorCommand(c *config) *cli.Command {
	return &cli.Command{
		Name:      "doctor",
		Usage:     "check the connection, nodes, version, settings, privileges and admin API, and print a client configuration",
		ArgsUsage: "CONNECTION_STRING",
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if err := c.finish(cmd); err != nil {
				return err
			}
			program, err := os.Executable()
			if err != nil {
				return err
			}
			return doctor.Run(ctx, cmd.Root().Writer, doctor.Options{
				URI: c.Server.Database.DefaultURI, AdminURL: c.Server.AdminURL, Timeout: c.Server.QueryTimeout,
				Command: program, ReadOnly: c.Server.ReadOnly,
			})
		},
	}
}
