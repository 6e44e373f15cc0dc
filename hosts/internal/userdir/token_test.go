package userdir_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/internal/userdir"
)

func tokenAndLog(t *testing.T, path string) (string, string) {
	var log strings.Builder
	token, err := userdir.Token(path, slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Error(err)
	}
	return token, log.String()
}

func TestProcessesThatStartTogetherShareAPrivateToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "token")
	var tokens [8]string
	var starts sync.WaitGroup
	for i := range tokens {
		starts.Go(func() { tokens[i], _ = tokenAndLog(t, path) })
	}
	starts.Wait()
	later, log := tokenAndLog(t, path)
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
		path := filepath.Join(t.TempDir(), "new", "token")
		first, _ := tokenAndLog(t, path)
		mcptest.Must(t, change(path))
		second, log := tokenAndLog(t, path)
		mcptest.Contains(t, log, "new token", reason)
		mcptest.Lacks(t, second+log, first)
		third, _ := tokenAndLog(t, path)
		mcptest.Equal(t, third, second)
	}
}
