package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/internal/flags"
)

type config struct{ *flags.Config }

func newConfig() *config { return &config{flags.NewConfig()} }

func (c *config) flags() (list []cli.Flag) {
	for _, definition := range c.Definitions() {
		list = append(list, definition.Flag(flags.Look{Usage: definition.Usage, Sources: cli.NewValueSourceChain(definition.Variable())}))
	}
	return list
}

// finish checks the flags against each other.
func (c *config) finish(cmd *cli.Command) error {
	if err := c.Finish(cmd); err != nil {
		return err
	}
	c.HTTP.SSE, c.HTTP.BaseURL = c.Transport == "sse", os.Getenv("BASE_URL")
	isBridge, namesDatabase := c.Remote != "", c.Demo || cmd.NArg() > 0
	shapesTools := c.Server.ReadOnly || len(c.Server.Tools) > 0 || cmd.IsSet("confirm") || c.Server.Label != "" || c.Server.Compact || c.Server.ChartsAsFiles
	switch {
	case isBridge && (namesDatabase || c.Transport != "stdio"):
		return errors.New("--remote only bridges stdio; name a database with --header 'X-Database-URI: …'")
	case isBridge && shapesTools:
		return errors.New("--read-only, --tools, --label, --compact, --chart-images and --confirm have no effect on a bridge: set them on the remote server")
	case !isBridge && len(c.Headers) > 0:
		return errors.New("--header needs --remote")
	case !slices.Contains([]string{"stdio", "http", "sse"}, c.Transport):
		return fmt.Errorf("unknown transport %q: use stdio, http or sse", c.Transport)
	case (c.HTTP.TLSCert == "") != (c.HTTP.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key must be given together")
	case c.Demo && cmd.NArg() > 0:
		return errors.New("--demo brings its own database: leave out the connection string")
	case c.Demo && !cmd.IsSet("host"):
		c.Host = "127.0.0.1"
	}
	return nil
}
