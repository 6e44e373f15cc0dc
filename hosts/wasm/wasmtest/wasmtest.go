// Package wasmtest builds WebAssembly modules for tests.
package wasmtest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	building sync.Mutex
	core     []byte
)

// Module returns the core's module, which it builds once a process.
func Module(t testing.TB) []byte {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	if core == nil {
		core = Build(t, "kwdb-mcp-server/hosts/wasm/guest")
	}
	return core
}

// Build compiles a main package as a wasip1 reactor, with the flags of make build.
func Build(t testing.TB, pkg string) []byte {
	t.Helper()
	// No test imports pkg. Listing its files makes go test's cache depend on them.
	_, listErr := os.ReadDir(goTool(t, "list", "-f", "{{.Dir}}", pkg))
	path := filepath.Join(t.TempDir(), "module.wasm")
	goTool(t, "build", "-trimpath", "-ldflags=-s", "-buildmode=c-shared", "-buildvcs=false", "-o", path, pkg)
	module, err := os.ReadFile(path)
	if err := errors.Join(listErr, err); err != nil {
		t.Fatal(err)
	}
	return module
}

func goTool(t testing.TB, args ...string) string {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}
