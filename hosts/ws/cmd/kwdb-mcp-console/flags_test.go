package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/hosts/internal/flags"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func parse(t *testing.T, args ...string) (*config, error) {
	c := newConfig()
	command := cli.Command{Flags: c.flags(), DisableSliceFlagSeparator: true, Writer: io.Discard, ErrWriter: io.Discard,
		Action: func(_ context.Context, cmd *cli.Command) error { return c.finish(cmd) }}
	return c, command.Run(t.Context(), append([]string{"console"}, args...))
}

func TestFlagsThatCannotApplyAreRefusedWithTheReason(t *testing.T) {
	const remote = "--remote http://127.0.0.1:1 "
	for args, reason := range map[string]string{
		"--host 0.0.0.0":          "--host cannot apply: the console serves plain HTTP on 127.0.0.1 only",
		"-t stdio":                "--transport cannot apply",
		"--tls-cert c.pem":        "--tls-cert cannot apply",
		"--confirm maybe":         "auto, token, required or off",
		remote + "--demo":         "only one of",
		remote + "--auth-token t": "--header 'Authorization: Bearer TOKEN'",
		remote + "--admin-base-url http://127.0.0.1:2 --header x-admin-base-url:http://127.0.0.1:3": "only one of --admin-base-url",
	} {
		if _, err := parse(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", args, err)
		}
	}
}

func TestNoFlagIsIgnoredWithRemote(t *testing.T) {
	values := map[string]string{
		"read-only": "true", "demo": "true", "no-auth": "true", "compact": "true", "confirm": "off", "row-format": "csv",
		"query-timeout": "1s", "write-timeout": "1s", "undo-keep": "1d",
	}
	for _, d := range flags.NewConfig().Definitions() {
		if slices.Contains(remoteFlags, d.Name) {
			continue
		}
		value, ok := values[d.Name]
		if !ok {
			value = "5"
		}
		if _, err := parse(t, "--"+d.Name+"="+value, "--remote", "http://127.0.0.1:1"); err == nil || !strings.Contains(err.Error(), "--"+d.Name) {
			t.Errorf("--%s: got %v", d.Name, err)
		}
	}
}

func TestTheServersVariablesSetUpOnlyTheConsolesOwnServer(t *testing.T) {
	for name, value := range map[string]string{"READ_ONLY": "true", "AUTH_TOKEN": "t", "PORT": "8080", "HOST": "0.0.0.0", "TRANSPORT": "sse"} {
		t.Setenv("KWDB_MCP_"+name, value)
	}
	c, err := parse(t)
	mcptest.Must(t, err)
	mcptest.Equal(t, c.Server.ReadOnly, true)
	mcptest.Equal(t, c.Port, 8090)

	c, err = parse(t, "--remote", "http://127.0.0.1:1", "--header", "A: b, c", "--admin-base-url", "http://127.0.0.1:2", "-p", "0")
	mcptest.Must(t, err)
	mcptest.Equal(t, strings.Join(c.Headers, "|"), "A: b, c|X-Admin-Base-URL: http://127.0.0.1:2")
}

func TestABlankVariableIsUnsetUnlessItIsAToken(t *testing.T) {
	t.Setenv("KWDB_MCP_CONFIRM", "")
	t.Setenv("KWDB_MCP_LOG_LEVEL", " ")
	c, err := parse(t)
	mcptest.Must(t, err)
	mcptest.Equal(t, string(c.Server.Confirm)+" "+c.LogLevel, "auto warn")

	t.Setenv("KWDB_MCP_AUTH_TOKEN", "")
	_, err = parse(t, "--demo")
	mcptest.Contains(t, fmt.Sprint(err), "KWDB_MCP_AUTH_TOKEN", "it is empty")
}
