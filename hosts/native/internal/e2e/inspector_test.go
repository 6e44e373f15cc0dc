//go:build e2e

package e2e

import (
	"encoding/json"
	"slices"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestInspector(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, revision string) {
		database := mcptest.Postgres(t, meters)
		server := reach(t, r, database, writeToken)
		inspect := func(args ...string) string {
			t.Helper()
			stdout, stderr, err := runNode(t, server.url, "mcp-inspector", slices.Concat(inspectorTarget(server, revision), args)...)
			if err != nil {
				t.Fatalf("%v: %v\n%s%s", args, err, stdout, stderr)
			}
			return stdout
		}

		// With --strict, a schema that some clients cannot take is an error.
		mcptest.Contains(t, inspect("--method", "tools/list", "--strict"), `"name": "read-query"`, `"name": "write-query"`)

		var read struct{ StructuredContent json.RawMessage }
		mcptest.Must(t, json.Unmarshal([]byte(inspect("--method", "tools/call", "--tool-name", "read-query", "--tool-arg", "sql="+metersQuery)), &read))
		hasMeters(t, read.StructuredContent)

		inspect("--method", "tools/call", "--tool-name", "write-query", "--tool-arg", "sql=INSERT INTO meters VALUES ($1, $2)", `params=[2,"new"]`)
		mcptest.Equal(t, mcptest.Exec(t, database, "SELECT name FROM meters WHERE id = 2"), "new")

		mcptest.Contains(t, inspect("--method", "resources/read", "--uri", "kwdb://table/meters"), `\"meters\"`, `\"name\"`)
		mcptest.Contains(t, inspect("--method", "prompts/get", "--prompt-name", "syntax_guide"), `"role": "user"`, "CREATE TS DATABASE")
	})
}

func inspectorTarget(server target, revision string) []string {
	era := map[string]string{oldRevision: "legacy", newRevision: "modern"}[revision]
	if server.url == "" {
		return slices.Concat([]string{"--cli"}, server.command, []string{"--", "--protocol-era", era})
	}
	return []string{"--cli", server.url, "--transport", string(server.route), "--protocol-era", era,
		"--header", "Authorization: Bearer " + server.token, "--stored-auth-only"}
}
