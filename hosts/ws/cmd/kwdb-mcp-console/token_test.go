package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func tokenAndLog() (string, string) {
	var log strings.Builder
	return token(slog.New(slog.NewTextHandler(&log, nil))), log.String()
}

func TestTheTokenIsWhereTheManualSays(t *testing.T) {
	directory := mcptest.NewHome(t)
	made, _ := tokenAndLog()
	stored, err := os.ReadFile(filepath.Join(directory, "console-token"))
	mcptest.Must(t, err)
	mcptest.Equal(t, string(stored), made+"\n")
}

func TestWithNowhereToStoreItTheTokenIsRandom(t *testing.T) {
	mcptest.NewUnwritableHome(t)
	first, log := tokenAndLog()
	second, _ := tokenAndLog()
	mcptest.Contains(t, log, "a restart will change it")
	mcptest.Above(t, len(first), 20)
	mcptest.Differs(t, first, second)
}
