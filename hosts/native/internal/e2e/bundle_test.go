//go:build e2e

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// unpackedBundle has `make dist` pack this machine's platform, and mcpb unpack and validate the bundle.
func unpackedBundle(t *testing.T) (directory string) {
	dist, directory := filepath.Join(t.TempDir(), "dist"), filepath.Join(t.TempDir(), "Claude Extensions")
	pack := exec.CommandContext(t.Context(), "make", "-C", "../../../..", "dist", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	if output, err := pack.CombinedOutput(); err != nil {
		t.Fatalf("make dist: %v\n%s", err, output)
	}
	name := fmt.Sprintf("kwdb-mcp-server_%s_%s_%s.mcpb", mcpserver.Version, runtime.GOOS, runtime.GOARCH)
	bundle, err := os.ReadFile(filepath.Join(dist, name))
	mcptest.Must(t, err)
	sums, err := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	mcptest.Must(t, err)
	mcptest.Contains(t, string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(bundle), name))

	for _, args := range [][]string{{"unpack", filepath.Join(dist, name), directory}, {"validate", filepath.Join(directory, "manifest.json")}} {
		if stdout, stderr, err := runNode(t, "", "mcpb", args...); err != nil {
			t.Fatalf("mcpb %s: %v\n%s%s", args[0], err, stdout, stderr)
		}
	}
	return directory
}

// hostCommand is what mcpb's own substitution has a host start. It is nil while a required setting is missing.
func hostCommand(t *testing.T, bundle, settings string) *exec.Cmd {
	node := exec.CommandContext(bounded(t), "node", "--require", "./confine.cjs", "bundle-host.mjs", bundle, settings)
	node.Env, node.Stderr = environment(t), t.Output()
	printed, err := node.Output()
	mcptest.Must(t, err)
	var config *struct {
		Command string
		Args    []string
		Env     map[string]string
	}
	mcptest.Must(t, json.Unmarshal(printed, &config))
	if config == nil {
		return nil
	}
	command := exec.Command(config.Command, config.Args...)
	command.Env, command.Stderr = environment(t), t.Output()
	for name, value := range config.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

func TestTheBundle(t *testing.T) {
	bundle := unpackedBundle(t)
	database := fmt.Sprintf(`"connection_string":%q`, mcptest.Postgres(t, meters))
	start := func(t *testing.T, settings string) *mcp.ClientSession {
		command := hostCommand(t, bundle, settings)
		mcptest.Equal(t, strings.Join(command.Args[1:], " "), "--compact")
		session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(bounded(t), &mcp.CommandTransport{Command: command}, nil)
		mcptest.Must(t, err)
		t.Cleanup(func() { mcptest.Must(t, session.Close()) })
		return session
	}

	t.Run("asks for the connection string as a secret", func(t *testing.T) {
		mcptest.Equal(t, hostCommand(t, bundle, `{}`), nil)
		text, err := os.ReadFile(filepath.Join(bundle, "manifest.json"))
		mcptest.Must(t, err)
		var manifest struct {
			Version  string
			Settings map[string]struct{ Sensitive bool } `json:"user_config"`
		}
		mcptest.Must(t, json.Unmarshal(text, &manifest))
		mcptest.Equal(t, manifest.Settings["connection_string"].Sensitive, true)
		mcptest.Equal(t, manifest.Version, mcpserver.Version)
	})

	for name, settings := range map[string]string{
		"untouched": `{` + database + `}`,
		// mcpb leaves the placeholder in place of an empty list.
		"cleared": `{` + database + `,"read_only":false,"label":"","admin_base_url":" ","export_dir":[]}`,
		"empty":   `{` + database + `,"export_dir":""}`,
	} {
		t.Run("runs with its optional settings "+name, func(t *testing.T) {
			session := start(t, settings)
			mcptest.Contains(t, succeeds(t, session, sqlCall("read-query", metersQuery)), "id,name", "1,电表")
			mcptest.Equal(t, session.InitializeResult().ServerInfo.Title, "")
			tools := toolNames(t, session)
			mcptest.Contains(t, tools, "write-query")
			mcptest.Lacks(t, tools, "export-query", "import-file")
			mcptest.Equal(t, session.InitializeResult().ServerInfo.Version, mcpserver.Version)
		})
	}

	t.Run("imports from and exports to one folder", func(t *testing.T) {
		folder := filepath.Join(t.TempDir(), "My 数据")
		mcptest.Must(t, os.Mkdir(folder, 0o700))
		mcptest.Must(t, os.WriteFile(filepath.Join(folder, "new.csv"), []byte("n\n7\n"), 0o600))
		session := start(t, fmt.Sprintf(`{%s,"export_dir":%q}`, database, folder))
		load := func(path string) {
			succeeds(t, session, &mcp.CallToolParams{Name: "import-file", Arguments: map[string]string{"path": path, "table": "loaded"}})
		}
		succeeds(t, session, sqlCall("write-query", "CREATE TABLE loaded (n int)"))
		load("new.csv")
		var exported struct{ Data struct{ Path string } }
		mcptest.Must(t, json.Unmarshal([]byte(succeeds(t, session, sqlCall("export-query", "SELECT n * 10 AS n FROM loaded"))), &exported))
		mcptest.Contains(t, exported.Data.Path, folder)
		load(exported.Data.Path)
		mcptest.Contains(t, succeeds(t, session, sqlCall("read-query", "SELECT sum(n) FROM loaded")), `sum\n77`)
	})

	t.Run("takes its optional settings", func(t *testing.T) {
		session := start(t, fmt.Sprintf(`{%s,"read_only":true,"label":"staging","export_dir":%q}`, database, t.TempDir()))
		mcptest.Equal(t, session.InitializeResult().ServerInfo.Title, "KWDB (staging)")
		tools := toolNames(t, session)
		mcptest.Contains(t, tools, "export-query")
		mcptest.Lacks(t, tools, "write-query")
	})
}
