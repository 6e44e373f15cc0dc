package main

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/internal/flags"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// parse takes a command line as a shell does: its leading NAME=value words are variables.
func parse(t *testing.T, line string) (*config, error) {
	args := strings.Fields(line)
	for len(args) > 0 && strings.HasPrefix(args[0], "KWDB_MCP_") {
		name, value, _ := strings.Cut(args[0], "=")
		t.Setenv(name, value)
		args = args[1:]
	}
	c := newConfig()
	command := cli.Command{Flags: c.flags(), Writer: io.Discard, ErrWriter: io.Discard,
		Action: func(_ context.Context, cmd *cli.Command) error { return c.finish(cmd) }}
	return c, command.Run(t.Context(), append([]string{"server"}, args...))
}

func TestCompactSetsDefaultsThatFlagsAndVariablesOverride(t *testing.T) {
	type shape struct {
		compact bool
		format  result.Format
		bytes   int
	}
	for line, want := range map[string]shape{
		"":                                         {false, result.Objects, 262_144},
		"--compact":                                {true, result.CSV, 40_000},
		"KWDB_MCP_COMPACT=true":                    {true, result.CSV, 40_000},
		"--row-format objects --compact":           {true, result.Objects, 40_000},
		"--compact --max-result-bytes 262144":      {true, result.CSV, 262_144},
		"KWDB_MCP_ROW_FORMAT=arrays --compact":     {true, result.Arrays, 40_000},
		"KWDB_MCP_MAX_RESULT_BYTES=9000 --compact": {true, result.CSV, 9000},
		"KWDB_MCP_ROW_FORMAT= KWDB_MCP_MAX_RESULT_BYTES= --compact": {true, result.CSV, 40_000},
	} {
		t.Run(line, func(t *testing.T) {
			c, err := parse(t, line)
			mcptest.Must(t, err)
			mcptest.Equal(t, shape{c.Server.Compact, c.Server.RowFormat, c.Server.MaxResultBytes}, want)
		})
	}
}

var blanks = []string{"", " \t\n", "${user_config.setting}"}

func TestABlankVariableIsUnset(t *testing.T) {
	parsed := func() *flags.Config {
		c, err := parse(t, "")
		mcptest.Must(t, err)
		c.Server.Logger, c.HTTP.Logger = nil, nil
		return c.Config
	}
	unset := parsed()
	for _, blank := range blanks {
		t.Setenv(flags.DatabaseVariable, blank)
		for _, definition := range unset.Definitions() {
			if !strings.HasSuffix(definition.Name, "-token") {
				t.Setenv(definition.Variable().Key(), blank)
			}
		}
		if got := parsed(); !reflect.DeepEqual(got, unset) {
			t.Errorf("with %q:\ngot  %+v\nwant %+v", blank, got, unset)
		}
	}
}

func TestABlankTokenVariableStopsTheServer(t *testing.T) {
	for _, name := range []string{"KWDB_MCP_AUTH_TOKEN", "KWDB_MCP_READ_TOKEN"} {
		t.Run(name, func(t *testing.T) {
			for _, blank := range blanks {
				t.Setenv(name, blank)
				_, err := parse(t, "-t http")
				mcptest.Contains(t, fmt.Sprint(err), name, "it is empty: give a secret")
			}
		})
	}
}
