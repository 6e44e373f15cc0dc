package mcptest

import (
	"os"
	"path/filepath"
	"testing"
)

// NewHome gives the test, and the programs that it starts, a home directory of their own. It returns the
// directory, not yet made, in which the server and the console will keep the user's files.
func NewHome(t testing.TB) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	configuration, err := os.UserConfigDir()
	Must(t, err)
	return filepath.Join(configuration, "kwdb-mcp-server")
}

// NewUnwritableHome is NewHome with a file in that directory's place, which stops root too.
func NewUnwritableHome(t testing.TB) {
	t.Helper()
	directory := NewHome(t)
	Must(t, os.MkdirAll(filepath.Dir(directory), 0o700))
	Must(t, os.WriteFile(directory, nil, 0o600))
}
