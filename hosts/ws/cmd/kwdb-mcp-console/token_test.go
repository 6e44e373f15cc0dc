package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// useNewHome returns where the token will be stored.
func useNewHome(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	if runtime.GOOS == "darwin" {
		t.Setenv("HOME", home)
	}
	directory, err := os.UserConfigDir()
	mcptest.Must(t, err)
	return filepath.Join(directory, "kwdb-mcp-server", "console-token")
}

func tokenAndLog() (string, string) {
	var log strings.Builder
	return token(slog.New(slog.NewTextHandler(&log, nil))), log.String()
}

func TestConsolesThatStartTogetherShareAPrivateToken(t *testing.T) {
	path := useNewHome(t)
	var tokens [8]string
	var starts sync.WaitGroup
	for i := range tokens {
		starts.Go(func() { tokens[i], _ = tokenAndLog() })
	}
	starts.Wait()
	later, log := tokenAndLog()
	mcptest.Equal(t, log, "")
	for _, got := range tokens {
		mcptest.Equal(t, got, later)
	}
	files, err := os.ReadDir(filepath.Dir(path))
	mcptest.Must(t, err)
	mcptest.Equal(t, len(files), 1)
	info, err := os.Stat(path)
	mcptest.Must(t, err)
	if runtime.GOOS != "windows" {
		mcptest.Equal(t, info.Mode().Perm(), 0o600)
	}
}

func TestAnUnusableTokenIsReplaced(t *testing.T) {
	spoil := map[string]func(path string) error{
		"20 to 200": func(path string) error { return os.WriteFile(path, []byte("\n"), 0o600) },
	}
	if runtime.GOOS != "windows" {
		spoil["other users"] = func(path string) error { return os.Chmod(path, 0o644) }
	}
	for reason, change := range spoil {
		path := useNewHome(t)
		first, _ := tokenAndLog()
		mcptest.Must(t, change(path))
		second, log := tokenAndLog()
		mcptest.Contains(t, log, "new token", reason)
		mcptest.Lacks(t, second+log, first)
		third, _ := tokenAndLog()
		mcptest.Equal(t, third, second)
	}
}

func TestWithNowhereToStoreItTheTokenIsRandom(t *testing.T) {
	directory := filepath.Dir(useNewHome(t))
	mcptest.Must(t, os.MkdirAll(filepath.Dir(directory), 0o700))
	mcptest.Must(t, os.WriteFile(directory, nil, 0o600))
	first, log := tokenAndLog()
	second, _ := tokenAndLog()
	mcptest.Contains(t, log, "a restart will change it")
	mcptest.Equal(t, usableToken.FindString(first), first)
	mcptest.Differs(t, first, "")
	mcptest.Differs(t, first, second)
}
