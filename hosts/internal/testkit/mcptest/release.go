package mcptest

import (
	"testing"

	"kwdb-mcp-server/core/release"
)

// Release is the version of the KWDB at uri, by which a test leaves out what that lacks.
func Release(t testing.TB, uri string) release.Version {
	t.Helper()
	return release.Parse(Exec(t, uri, "SELECT version()"))
}
