package flags

import (
	"io"
	"testing"
	"time"

	"github.com/urfave/cli/v3"
)

func TestEveryLengthOfTimeTakesTheSameSpellings(t *testing.T) {
	parse := func(heartbeat string, arguments ...string) (*Config, error) {
		t.Setenv(heartbeatVariable, heartbeat)
		c, cmd := NewConfig(), &cli.Command{Writer: io.Discard, ErrWriter: io.Discard}
		for _, definition := range c.Definitions() {
			cmd.Flags = append(cmd.Flags, definition.Flag(Look{}))
		}
		if err := cmd.Run(t.Context(), append([]string{"server"}, arguments...)); err != nil {
			return c, err
		}
		return c, c.Finish(cmd)
	}
	const week = 7 * 24 * time.Hour
	for _, typed := range []string{"1w", " 7D ", "168h", "10080m", "7 days", "P7D", "168:00:00"} {
		c, err := parse(typed, "--query-timeout", typed, "--write-timeout", typed, "--undo-keep", typed)
		got := [...]time.Duration{c.Server.QueryTimeout, c.Server.WriteTimeout, c.Server.UndoKeep, c.HTTP.Heartbeat}
		if err != nil || got != [...]time.Duration{week, week, week, week} {
			t.Errorf("%q gave %v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"7", "0", "0d", "-1d", "999999999d"} {
		if c, err := parse("", "--undo-keep="+typed); err == nil {
			t.Errorf("%q was read as %v", typed, c.Server.UndoKeep)
		}
	}
	for _, typed := range []string{"0", "0s"} {
		if c, err := parse(typed); err != nil || c.HTTP.Heartbeat != 0 {
			t.Errorf("a heartbeat of %q gave %v, %v", typed, c.HTTP.Heartbeat, err)
		}
	}
}
