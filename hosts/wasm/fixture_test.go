package wasm

import (
	"context"
	"sync"
	"testing"

	"kwdb-mcp-server/hosts/wasm/wasmtest"
)

var shared struct {
	once   sync.Once
	runner *Runner
	err    error
}

// coreRunner is shared by the tests, since compiling takes seconds.
func coreRunner(t testing.TB) *Runner {
	t.Helper()
	module := wasmtest.Module(t)
	shared.once.Do(func() { shared.runner, shared.err = NewRunner(context.Background(), module) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.runner
}
