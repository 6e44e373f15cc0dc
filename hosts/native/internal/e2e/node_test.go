//go:build e2e

package e2e

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// runNode runs an npm package's program, which can connect only to serverURL.
func runNode(t *testing.T, serverURL, program string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	script := filepath.Join("node_modules", ".bin", program)
	if _, err := os.Stat(script); err != nil {
		t.Fatalf("run `npm ci` in hosts/native/internal/e2e: %v", err)
	}
	server, err := url.Parse(serverURL)
	mcptest.Must(t, err)
	var out, errOut bytes.Buffer
	node := exec.CommandContext(bounded(t), "node", append([]string{"--require", "./confine.cjs", script}, args...)...)
	node.Env = append(environment(t), "E2E_SERVER_ADDRESS="+server.Host,
		"MCP_INSPECTOR_SECRET_STORE=memory") // or it opens the system's keychain
	node.Stdout, node.Stderr, node.WaitDelay = &out, &errOut, patience
	err = node.Run()
	return out.String(), errOut.String(), err
}

func TestNodeClientsAreConfined(t *testing.T) {
	other := listen(t, overHTTP, mcptest.Demo(t))
	for _, command := range [][]string{
		{"mcp-inspector", "--cli", other, "--method", "tools/list"},
		{"conformance", "server", "--url", other, "--scenario", "tools-list"},
	} {
		_, stderr, err := runNode(t, "", command[0], command[1:]...)
		mcptest.Differs(t, err, nil)
		mcptest.Contains(t, stderr, "refused a connection to 127.0.0.1:")
	}
}
