// Command kwdb-mcp-console serves a debug console for kwdb-mcp-server, on loopback.
package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/internal/flags"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/wasm"
	"kwdb-mcp-server/hosts/ws"
)

// version may be replaced by the linker.
var version = mcpserver.Version

func main() {
	c := newConfig()
	flags.Run(&cli.Command{
		Name:    ws.ClientName,
		Usage:   "see what an assistant did, and why a statement was refused",
		Version: version,
		Flags:   c.flags(),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if err := c.finish(cmd); err != nil {
				return err
			}
			core, err := wasm.Embedded()
			if err != nil {
				return err
			}
			return serve(ctx, c, core, cmd.Writer)
		},
	})
}
