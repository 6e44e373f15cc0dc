//go:build e2e

package e2e

import (
	"testing"

	"kwdb-mcp-server/hosts/native/internal/outagetest"
)

// ReplayOutage lends a recorded outage to the console's browser tests, which cannot import this host's
// internal packages. It gives a connection string, and each node's admin URL.
func ReplayOutage(t testing.TB, path string) (uri string, admins []string) {
	return outagetest.Replay(t, path)
}
