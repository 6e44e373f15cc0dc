// Package wasmtest builds WebAssembly modules for tests.
package wasmtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var core = sync.OnceValues(func() ([]byte, error) { return Build("kwdb-mcp-server/hosts/wasm/guest") })

// Module returns the core's module, which it builds once a process.
func Module(t testing.TB) []byte {
	t.Helper()
	module, err := core()
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// Build compiles a main package as a wasip1 reactor, with the flags of make build.
func Build(pkg string) ([]byte, error) {
	source, err := goTool("list", "-f", "{{.Dir}}", pkg)
	if err != nil {
		return nil, err
	}
	// No test imports pkg. Listing its files makes go test's cache depend on them.
	if _, err := os.ReadDir(source); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "wasmtest")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "module.wasm")
	if _, err := goTool("build", "-trimpath", "-ldflags=-s", "-buildmode=c-shared", "-buildvcs=false", "-o", path, pkg); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func goTool(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
