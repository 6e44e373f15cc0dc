package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/internal/flags"
	"kwdb-mcp-server/hosts/native/caller"
)

const loopback = "127.0.0.1"

// ownUsage has the flags that mean something else here than to the server. The server's variables do
// not set them: a console that took KWDB_MCP_PORT would collide with the server beside it.
var ownUsage = map[string]string{
	"port":   "loopback port to listen on; 0 takes a free one",
	"demo":   "serve a throw-away PostgreSQL with smart-meter data",
	"remote": "URL of a running server to look into",
	"header": "'Name: value' to send to --remote; may be repeated",
}

// listenerFlags are taken only to be refused with the reason.
var listenerFlags = []string{"transport", "host", "tls-cert", "tls-key"}

// remoteFlags are all that can apply with --remote. Any other sets up a server.
var remoteFlags = []string{"port", "remote", "header", "admin-base-url", "log-level"}

type config struct{ *flags.Config }

func newConfig() *config {
	c := &config{Config: flags.NewConfig()}
	c.Transport, c.Host, c.Port, c.LogLevel = "http", loopback, 8090, "warn"
	return c
}

func (c *config) flags() (list []cli.Flag) {
	for _, d := range c.Definitions() {
		look := flags.Look{Usage: cmp.Or(ownUsage[d.Name], d.Usage), Hidden: slices.Contains(listenerFlags, d.Name)}
		if ownUsage[d.Name] == "" && !look.Hidden {
			look.Sources = cli.NewValueSourceChain(serverVariable{d.Variable(), c})
		}
		list = append(list, d.Flag(look))
	}
	return list
}

// serverVariable sets up the console's own server. With --remote there is none, and the variable is
// most likely meant for the server that runs in the same shell.
type serverVariable struct {
	flags.Variable
	config *config
}

func (v serverVariable) Lookup() (string, bool) {
	if v.config.Remote != "" {
		return "", false
	}
	return v.Variable.Lookup()
}

// finish checks the flags against each other.
func (c *config) finish(cmd *cli.Command) error {
	sources := cmd.NArg()
	for _, given := range []bool{c.Demo, c.Remote != ""} {
		if given {
			sources++
		}
	}
	if sources > 1 {
		return errors.New("give only one of --demo, --remote and a connection string, which needs quotes around it")
	}
	if err := c.Finish(cmd); err != nil {
		return err
	}
	if name := c.unsupportedListenerFlag(); name != "" {
		return fmt.Errorf("--%s cannot apply: the console serves plain HTTP on %s only. "+
			"Run kwdb-mcp-server with that flag, and look into it with --remote", name, loopback)
	}
	if c.Remote != "" {
		return c.finishRemote(cmd)
	}
	if len(c.Headers) > 0 && !c.Demo {
		c.Server.Logger.Warn("--header has no effect without --remote")
	}
	return nil
}

// unsupportedListenerFlag names a flag that asks for another kind of listener than the console's, or nothing.
func (c *config) unsupportedListenerFlag() string {
	switch {
	case c.Transport != "http":
		return "transport"
	case c.Host != loopback && c.Host != "localhost":
		return "host"
	case c.HTTP.TLSCert != "":
		return "tls-cert"
	case c.HTTP.TLSKey != "":
		return "tls-key"
	}
	return ""
}

func (c *config) finishRemote(cmd *cli.Command) error {
	for _, d := range c.Definitions() {
		switch name := d.Name; {
		case !cmd.IsSet(name) || !setsUpServer(name):
		case name == "auth-token" || name == "read-token":
			return fmt.Errorf("--%s cannot apply with --remote: it guards a server, and the console then runs none. "+
				"To send a token, give --header 'Authorization: Bearer TOKEN'", name)
		default:
			return fmt.Errorf("--%s cannot apply with --remote: the console then runs no server. Set it on the remote server", name)
		}
	}
	if c.Server.AdminURL == "" {
		return nil
	}
	if slices.ContainsFunc(c.Headers, namesAdminAPI) {
		return fmt.Errorf("give only one of --admin-base-url and --header '%s: …'", caller.AdminHeader)
	}
	c.Headers = append(c.Headers, caller.AdminHeader+": "+c.Server.AdminURL)
	return nil
}

// setsUpServer leaves out the listener's flags and --demo, which finish has checked.
func setsUpServer(flag string) bool {
	return !slices.Contains(remoteFlags, flag) && !slices.Contains(listenerFlags, flag) && flag != "demo"
}

func namesAdminAPI(header string) bool {
	name, _, _ := strings.Cut(header, ":")
	return strings.EqualFold(strings.TrimSpace(name), caller.AdminHeader)
}
