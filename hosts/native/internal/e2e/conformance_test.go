//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// scenarios are those that need no fixture tools. The suite exits with 0 when it skips one, so each has
// the number of checks that must pass.
var scenarios = []struct {
	revision, name string
	checks         int
}{
	{newRevision, "tools-list", 4},
	{newRevision, "resources-list", 2},
	{newRevision, "prompts-list", 2},
	{newRevision, "caching", 8},
	{newRevision, "http-header-validation", 14},
	{newRevision, "dns-rebinding-protection", 2},
	{newRevision, "server-sse-multiple-streams", 1},
	{newRevision, "completion-complete", 2},
	{newRevision, "sep-2164-resource-not-found", 3},
	{oldRevision, "server-initialize", 3},
	{oldRevision, "ping", 2},
	{oldRevision, "tools-list", 3},
	{oldRevision, "resources-list", 2},
	{oldRevision, "prompts-list", 2},
	{oldRevision, "dns-rebinding-protection", 2},
	{oldRevision, "server-sse-multiple-streams", 1},
	{oldRevision, "completion-complete", 2},
}

// The suite speaks only Streamable HTTP, and sends no token.
func TestConformance(t *testing.T) {
	url := listen(t, overHTTP, mcptest.Postgres(t, meters))
	for _, scenario := range scenarios {
		t.Run(scenario.revision+"/"+scenario.name, func(t *testing.T) {
			results := t.TempDir()
			stdout, stderr, err := runNode(t, url, "conformance", "server", "--url", url,
				"--scenario", scenario.name, "--spec-version", scenario.revision, "--output-dir", results)
			if err != nil {
				t.Errorf("%v\n%s%s", err, stdout, stderr)
			}
			passed := 0
			for _, c := range readChecks(t, results) {
				switch c.Status {
				case "SUCCESS":
					passed++
				case "INFO":
				default:
					t.Errorf("%s: %s: %s %s", c.Status, c.ID, c.ErrorMessage, c.Details)
				}
			}
			if passed < scenario.checks {
				t.Errorf("only %d of %d checks passed:\n%s", passed, scenario.checks, stdout)
			}
		})
	}
}

type check struct {
	ID, Status, ErrorMessage string
	Details                  json.RawMessage
}

func readChecks(t *testing.T, results string) (checks []check) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(results, "*", "checks.json"))
	if err != nil || len(files) != 1 {
		t.Fatalf("expected one checks.json, found %v (%v)", files, err)
	}
	text, err := os.ReadFile(files[0])
	mcptest.Must(t, err)
	mcptest.Must(t, json.Unmarshal(text, &checks))
	return checks
}
