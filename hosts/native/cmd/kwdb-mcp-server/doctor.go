package main

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/native/internal/doctor"
)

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
